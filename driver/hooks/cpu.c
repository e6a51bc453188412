// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPUs as targets: their software counts, and hotplug, suspend and reboot. A CPU's
 * target lasts as long as the module, and is loaded whenever the CPU is online.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/mutex.h>
#include <linux/reboot.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "core/context.h"
#include "cpu.h"
#include "parking.h"
#include "rdpmc.h"
#include "sample/sampler.h"
#include "tracepoint.h"

/* Longer than the scheduler lets a real-time task starve a worker by default. */
#define CLEAR_TIMEOUT		(3 * HZ / 2)

struct pmc_cpu {
	struct pmc_target target;
	struct work_struct clear_work;
};

/*
 * The kernel exports no software counts for a CPU, so tracepoint probes keep them.
 * A task's faults are subtracted as it is switched in and added as it is switched
 * out, so adding those of the current task gives the CPU's total.
 */
struct cpu_software {
	u64 switches;
	u64 minor_faults;
	u64 major_faults;
	atomic64_t migrations;
};

static DEFINE_PER_CPU(struct pmc_cpu, cpus);
static enum cpuhp_state hotplug_state;

static struct cpumask dirty_cpus;
static DECLARE_WAIT_QUEUE_HEAD(cleared);

static DEFINE_PER_CPU(struct cpu_software, cpu_software);
static DEFINE_MUTEX(software_mutex);
static unsigned int software_users;

static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      PMC_SWITCH_PARAMS(struct task_struct *next))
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

static struct pmc_probe software_probes[] = {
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

	mutex_lock(&software_mutex);
	if (!software_users)
		err = pmc_probes_register(software_probes, ARRAY_SIZE(software_probes));
	if (!err)
		software_users++;
	mutex_unlock(&software_mutex);
	return err;
}

void pmc_software_put(void)
{
	mutex_lock(&software_mutex);
	if (!--software_users)
		pmc_probes_unregister(software_probes, ARRAY_SIZE(software_probes));
	mutex_unlock(&software_mutex);
}

struct pmc_target *pmc_cpu_target(int cpu)
{
	return &per_cpu_ptr(&cpus, cpu)->target;
}

static void clear_cpu(struct work_struct *work)
{
	pmc_clear_dirty_counters();
	cpumask_clear_cpu(raw_smp_processor_id(), &dirty_cpus);
	wake_up_all(&cleared);
}

/*
 * perf zeroes the counters that it has left dirty at a change of address space. A
 * thread's counters are loaded after that change, but a CPU's keep running through
 * it. So make perf do it on @mask before a set counts there; it dirties no counter
 * while we have the claim. Returns false if the worker never ran on some CPU.
 */
bool pmc_cpus_clear_dirty(const struct cpumask *mask)
{
	int cpu;

	cpus_read_lock();
	for_each_cpu_and(cpu, mask, cpu_online_mask) {
		cpumask_set_cpu(cpu, &dirty_cpus);
		queue_work_on(cpu, system_highpri_wq, &per_cpu_ptr(&cpus, cpu)->clear_work);
	}
	cpus_read_unlock();

	return wait_event_timeout(cleared, !cpumask_intersects(&dirty_cpus, mask), CLEAR_TIMEOUT);
}

/* With interrupts off, after a CPU has come online or resumed and may have lost its registers. */
static void take_registers(void)
{
	pmc_claim_cpu_up();
	pmc_targets_resume();
}

/* With interrupts off, before a CPU goes offline or is suspended. */
static void give_up_registers(void)
{
	pmc_targets_pause();
	pmc_claim_cpu_down();
}

static void load_cpu_target(struct pmc_target *target)
{
	struct pmc_context *context;

	raw_spin_lock(&target->lock);
	target->software = pmc_software_of_cpu();
	pmc_target_load(target);
	pmc_for_each_context(context, target)
		context->dormant = false;
	pmc_target_sync(target);
	raw_spin_unlock(&target->lock);
}

static int cpu_online_callback(unsigned int cpu)
{
	pmc_pmu_identify_cpu();
	pmc_samplers_add_cpu(cpu);
	pmc_timer_enable();
	if (pmc_claimed())
		pmc_clear_dirty_counters();

	local_irq_disable();
	pmc_targets_pause();
	take_registers();
	load_cpu_target(pmc_cpu_target(cpu));
	local_irq_enable();
	return 0;
}

/*
 * Threads may still run here for a moment, and go on being counted, but no longer park their
 * counters. Unloading calls this too, on each CPU.
 */
static int cpu_offline_callback(unsigned int cpu)
{
	struct pmc_target *target = pmc_cpu_target(cpu);

	flush_work(&per_cpu_ptr(&cpus, cpu)->clear_work);
	pmc_timer_disable();

	local_irq_disable();
	raw_spin_lock(&target->lock);
	pmc_target_sync(target);
	pmc_target_save(target);
	raw_spin_unlock(&target->lock);
	give_up_registers();
	pmc_parking_end();
	pmc_targets_resume();
	local_irq_enable();
	return 0;
}

/* Only the boot CPU is left by now. */
static int on_suspend(PMC_SYSCORE_PARAMS)
{
	give_up_registers();
	return 0;
}

static void on_resume(PMC_SYSCORE_PARAMS)
{
	take_registers();
	/* An overflow just before the suspend may have queued irq_work, whose IPI is now lost. */
	irq_work_run();
}

static struct syscore_ops syscore_ops = {
	.suspend = on_suspend,
	.resume = on_resume,
};

static struct syscore syscore = { .ops = &syscore_ops };

static void halt_cpu(void *unused)
{
	pmc_targets_pause();
	pmc_claim_cpu_halt();
	pmc_targets_resume();
}

/* kexec runs these notifiers too, but not always syscore's shutdown. */
static int on_reboot(struct notifier_block *block, unsigned long action, void *data)
{
	on_each_cpu(halt_cpu, NULL, true);
	return NOTIFY_DONE;
}

static struct notifier_block reboot_notifier = { .notifier_call = on_reboot };

int __init pmc_cpus_init(void)
{
	int cpu, state;

	pmc_timers_init();
	for_each_possible_cpu(cpu) {
		pmc_target_init(pmc_cpu_target(cpu), NULL);
		INIT_WORK(&per_cpu_ptr(&cpus, cpu)->clear_work, clear_cpu);
	}

	state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pmc:online", cpu_online_callback,
				  cpu_offline_callback);
	if (state < 0)
		return state;

	hotplug_state = state;
	register_syscore(&syscore);
	register_reboot_notifier(&reboot_notifier);
	return 0;
}

void pmc_cpus_exit(void)
{
	unregister_reboot_notifier(&reboot_notifier);
	unregister_syscore(&syscore);
	cpuhp_remove_state(hotplug_state);
}
