/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_ACCESS_H
#define PMC_ACCESS_H

#include <linux/sched.h>

int pmc_access_begin(struct task_struct *task, bool privileged);
void pmc_access_end(struct task_struct *task);

#endif /* PMC_ACCESS_H */
