/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_ACCESS_H
#define PMC_ACCESS_H

#include <linux/sched.h>

/* Kernel memory that one user without CAP_PERFMON may tie up. */
#define PMC_USER_QUOTA	(64UL << 20)

struct pmc_quota;

struct pmc_charge {
	struct pmc_quota *quota;	/* NULL if nothing was charged */
	size_t bytes;
};

bool pmc_may_count_task(struct task_struct *task);
int pmc_charge(struct pmc_charge *charge, size_t bytes);
void pmc_uncharge(struct pmc_charge *charge);

#endif /* PMC_ACCESS_H */
