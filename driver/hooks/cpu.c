// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPUs as targets, through hotplug, suspend and reboot. A CPU's target lasts as
 * long as the module, and is loaded whenever the CPU is online.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/reboot.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "cpu.h"
#include "rdpmc.h"
#include "core/target.h"

/* Longer than the scheduler lets a real-time task starve a worker by default. */
#define SWEEP_TIMEOUT		(3 * HZ / 2)

struct pmc_cpu {
	struct pmc_target target;
	struct work_struct sweep;
};

static DEFINE_PER_CPU(struct pmc_cpu, cpus);
static struct cpumask unswept;
static DECLARE_WAIT_QUEUE_HEAD(swept);
static enum cpuhp_state hotplug_state;

struct pmc_target *pmc_cpu_target(int cpu)
{
	return &per_cpu_ptr(&cpus, cpu)->target;
}

static void sweep_cpu(struct work_struct *work)
{
	pmc_grant_sweep();
	cpumask_clear_cpu(raw_smp_processor_id(), &unswept);
	wake_up_all(&swept);
}

/*
 * A thread's counters are loaded after the change of address space in which perf
 * zeroes its old ones, but a CPU's run straight through it. So have that over
 * with before a set counts on @mask. perf dirties nothing while we have the claim.
 * Returns false if some CPU never got round to it.
 */
bool pmc_cpus_sweep(const struct cpumask *mask)
{
	int cpu;

	cpus_read_lock();
	for_each_cpu_and(cpu, mask, cpu_online_mask) {
		cpumask_set_cpu(cpu, &unswept);
		queue_work_on(cpu, system_highpri_wq, &per_cpu_ptr(&cpus, cpu)->sweep);
	}
	cpus_read_unlock();

	return wait_event_timeout(swept, !cpumask_intersects(&unswept, mask), SWEEP_TIMEOUT);
}

/* The registers may lose their contents between these two. Interrupts are off. */
static void take_registers(void)
{
	pmc_claim_cpu_up();
	pmc_targets_resume();
}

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
	pmc_timer_enable();
	if (pmc_claimed())
		pmc_grant_sweep();

	local_irq_disable();
	pmc_targets_pause();
	take_registers();
	load_cpu_target(pmc_cpu_target(cpu));
	local_irq_enable();
	return 0;
}

/* Threads may still run here for a moment, and go on being counted. */
static int cpu_offline_callback(unsigned int cpu)
{
	struct pmc_target *target = pmc_cpu_target(cpu);

	flush_work(&per_cpu_ptr(&cpus, cpu)->sweep);
	pmc_timer_disable();

	local_irq_disable();
	raw_spin_lock(&target->lock);
	pmc_target_sync(target);
	pmc_target_save(target);
	raw_spin_unlock(&target->lock);
	give_up_registers();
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
	/* A last overflow may have queued work, whose IPI the sleep has lost. */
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
		INIT_WORK(&per_cpu_ptr(&cpus, cpu)->sweep, sweep_cpu);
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
