/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_TASK_H
#define PMC_TASK_H

#include <linux/types.h>

void *pmc_fork_alloc(size_t size);
void pmc_fork_alloc_prepare(size_t size);
void pmc_fork_alloc_exit(void);

int pmc_task_hooks_init(void);
void pmc_task_hooks_exit(void);

#endif /* PMC_TASK_H */
