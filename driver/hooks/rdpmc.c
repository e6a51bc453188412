// SPDX-License-Identifier: GPL-2.0-only
/*
 * The right to execute rdpmc.
 *
 * The kernel sets CR4.PCE from a count in the address space, which perf raises
 * for each of its mappings, but only when a CPU really changes address space.
 */
#include <linux/kthread.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>
#include <linux/smp.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "rdpmc.h"

/* Ours are counted above perf's, so that a child can be stripped of ours alone. */
#define GRANT			BIT(16)
#define MAX_GRANTS		16384

/* For a real-time task that arrives just then; reads go through the ioctl meanwhile. */
#define REFRESH_TIMEOUT_MS	100

struct refresher {
	struct work_struct work;
	bool awaited;
};

static DEFINE_PER_CPU(struct refresher, refreshers);
static DECLARE_WAIT_QUEUE_HEAD(refreshed);

bool pmc_grant_held(struct mm_struct *mm)
{
	return atomic_read(&mm->context.perf_rdpmc_allowed) >= GRANT;
}

bool pmc_grant_has_room(struct mm_struct *mm)
{
	return atomic_read(&mm->context.perf_rdpmc_allowed) / GRANT < MAX_GRANTS;
}

void pmc_grant_get(struct mm_struct *mm)
{
	atomic_add(GRANT, &mm->context.perf_rdpmc_allowed);
}

/* Each CPU drops the right at its next change of address space. */
void pmc_grant_put(struct mm_struct *mm)
{
	atomic_sub(GRANT, &mm->context.perf_rdpmc_allowed);
}

/* fork() copies the count, but not the mappings that it stands for. */
void pmc_grant_disinherit(struct mm_struct *child)
{
	atomic_and(GRANT - 1, &child->context.perf_rdpmc_allowed);
}

/*
 * A kernel thread borrows the last address space; without this, a return to it is
 * no change. An IPI can drop it too, and leave_mm() warns if that comes midway.
 */
static void drop_borrowed_mm(void)
{
	local_irq_disable();
	leave_mm();
	local_irq_enable();
}

static void refresh_cpu(struct work_struct *work)
{
	struct refresher *refresher = container_of(work, struct refresher, work);

	drop_borrowed_mm();
	WRITE_ONCE(refresher->awaited, false);
	wake_up_all(&refreshed);
}

struct survey {
	struct task_struct *caller;
	bool stale;
};

/* active_mm would not tell, since leave_mm() leaves it alone. */
static bool is_loaded(const struct mm_struct *mm)
{
	return (__native_read_cr3() & CR3_ADDR_MASK) == __pa(mm->pgd);
}

/* A kernel thread can drop a borrowed address space here, as it does for a TLB flush. */
static void survey_cpu(void *data)
{
	struct refresher *refresher = this_cpu_ptr(&refreshers);
	struct survey *survey = data;

	if (!is_loaded(survey->caller->mm) || pmc_grant_in_force())
		return;

	if (!current->mm) {
		leave_mm();
		return;
	}

	WRITE_ONCE(survey->stale, true);
	WRITE_ONCE(refresher->awaited, current == survey->caller || current->prio >= MAX_RT_PRIO);
	queue_work_on(smp_processor_id(), system_highpri_wq, &refresher->work);
}

/* Returns whether no CPU has the caller's address space loaded without the grant. */
static bool survey_cpus(void)
{
	struct survey survey = { .caller = current };

	on_each_cpu_mask(mm_cpumask(current->mm), survey_cpu, &survey, true);
	return !survey.stale;
}

/* Whether a worker has yet to get its turn, so that pmc_grant_refresh() would be in vain. */
bool pmc_grant_refreshing(void)
{
	int cpu;

	for_each_cpu(cpu, mm_cpumask(current->mm))
		if (work_pending(&per_cpu_ptr(&refreshers, cpu)->work))
			return true;
	return false;
}

static bool any_awaited(void)
{
	int cpu;

	for_each_cpu(cpu, mm_cpumask(current->mm))
		if (READ_ONCE(per_cpu_ptr(&refreshers, cpu)->awaited))
			return true;
	return false;
}

/*
 * Bring the caller's grant into force, waiting for no CPU that runs a real-time
 * task. Returns whether it now holds wherever the caller may be moved, and so
 * until it is put.
 */
bool pmc_grant_refresh(void)
{
	if (survey_cpus())
		return true;

	wait_event_timeout(refreshed, !any_awaited(), msecs_to_jiffies(REFRESH_TIMEOUT_MS));
	return !pmc_grant_refreshing() && survey_cpus();
}

static struct mm_struct *get_init_process_mm(void)
{
	struct mm_struct *mm = NULL;
	struct task_struct *init;

	rcu_read_lock();
	init = pid_task(find_pid_ns(1, &init_pid_ns), PIDTYPE_PID);
	if (init)
		mm = get_task_mm(init);
	rcu_read_unlock();
	return mm;
}

/*
 * perf remembers the counters that it has used, the NMI watchdog's too, and
 * zeroes them when a CPU next enters an address space that has a grant. Make
 * that happen now, on the CPU of the calling kernel thread. Any address space
 * would do, and that of process 1 is always there.
 */
void pmc_grant_sweep(void)
{
	struct mm_struct *mm = get_init_process_mm();

	if (!mm)
		return;

	pmc_grant_get(mm);
	drop_borrowed_mm();
	kthread_use_mm(mm);
	kthread_unuse_mm(mm);
	pmc_grant_put(mm);
	drop_borrowed_mm();
	mmput(mm);
}

void __init pmc_grant_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		INIT_WORK(&per_cpu_ptr(&refreshers, cpu)->work, refresh_cpu);
}

void pmc_grant_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		cancel_work_sync(&per_cpu_ptr(&refreshers, cpu)->work);
}
