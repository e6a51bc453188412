/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_CPU_H
#define PMC_CPU_H

#include <linux/sched.h>

struct pmc_target;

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

/* This CPU's totals. They grow only between pmc_software_get() and its put. */
struct pmc_software pmc_software_of_cpu(void);
int pmc_software_get(void);
void pmc_software_put(void);

struct pmc_target *pmc_cpu_target(int cpu);
bool pmc_cpus_clear_dirty(const struct cpumask *cpus);

int pmc_cpus_init(void);
void pmc_cpus_exit(void);

#endif /* PMC_CPU_H */
