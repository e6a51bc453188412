/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SOFTWARE_H
#define PMC_SOFTWARE_H

#include <linux/sched.h>

/* Running totals that the kernel keeps; only their differences mean anything. */
struct pmc_software {
	u64 switches;
	u64 migrations;
	u64 minor_faults;
	u64 major_faults;
};

static inline struct pmc_software pmc_software_of_task(const struct task_struct *task)
{
	return (struct pmc_software) {
		.switches = READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw),
		.migrations = READ_ONCE(task->se.nr_migrations),
		.minor_faults = READ_ONCE(task->min_flt),
		.major_faults = READ_ONCE(task->maj_flt),
	};
}

/* This CPU's totals. They are kept only between a get and its put. */
struct pmc_software pmc_software_of_cpu(void);
int pmc_software_get(void);
void pmc_software_put(void);

#endif /* PMC_SOFTWARE_H */
