/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_WORK_H
#define PMC_WORK_H

#include <linux/sched.h>

void pmc_work_begin(void);
void pmc_work_end(void);
void pmc_task_work_add(struct task_struct *task, struct callback_head *work,
		       void (*function)(struct callback_head *));
void pmc_work_exit(void);

#endif /* PMC_WORK_H */
