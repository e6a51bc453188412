// SPDX-License-Identifier: GPL-2.0-only
/* Software counts for a CPU. The kernel exports none, so they are tallied as tasks pass. */
#include <linux/mutex.h>
#include <linux/percpu.h>

#include "software.h"
#include "tracepoint.h"

/* The faults leave out those of the current task, from its birth on. */
struct cpu_software {
	u64 switches;
	u64 minor_faults;
	u64 major_faults;
	atomic64_t migrations;
};

static DEFINE_PER_CPU(struct cpu_software, cpu_software);
static DEFINE_MUTEX(users_mutex);
static unsigned int users;

static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	struct cpu_software *cpu = this_cpu_ptr(&cpu_software);

	cpu->switches++;
	cpu->minor_faults += prev->min_flt - next->min_flt;
	cpu->major_faults += prev->maj_flt - next->maj_flt;
}

static void on_migrate(void *data, struct task_struct *task, int to)
{
	if (task_cpu(task) != to)
		atomic64_inc(&per_cpu_ptr(&cpu_software, to)->migrations);
}

static struct pmc_probe probes[] = {
	PMC_PROBE(sched_switch, on_switch),
	PMC_PROBE(sched_migrate_task, on_migrate),
};

struct pmc_software pmc_software_of_cpu(void)
{
	const struct cpu_software *cpu = this_cpu_ptr(&cpu_software);

	lockdep_assert_irqs_disabled();
	return (struct pmc_software) {
		.switches = cpu->switches,
		.migrations = atomic64_read(&cpu->migrations),
		.minor_faults = cpu->minor_faults + current->min_flt,
		.major_faults = cpu->major_faults + current->maj_flt,
	};
}

int pmc_software_get(void)
{
	int err = 0;

	mutex_lock(&users_mutex);
	if (!users)
		err = pmc_probes_register(probes, ARRAY_SIZE(probes));
	if (!err)
		users++;
	mutex_unlock(&users_mutex);
	return err;
}

void pmc_software_put(void)
{
	mutex_lock(&users_mutex);
	if (!--users)
		pmc_probes_unregister(probes, ARRAY_SIZE(probes));
	mutex_unlock(&users_mutex);
}
