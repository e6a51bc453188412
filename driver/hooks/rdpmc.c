// SPDX-License-Identifier: GPL-2.0-only
/*
 * Grants a process the right to execute rdpmc.
 *
 * The kernel sets CR4.PCE if mm->context.perf_rdpmc_allowed is not zero, and perf
 * raises that count for each of its mappings. So does this driver. But the kernel
 * reads the count only when a CPU really changes address space, and exports no way
 * to make it look, so a refresh forces such a change on each CPU that needs one.
 */
#include <linux/kthread.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>
#include <linux/smp.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "rdpmc.h"

/* Our grants use the count's upper half, so that a child can lose ours and keep perf's. */
#define GRANT			BIT(16)
#define MAX_GRANTS		16384

/* A real-time task can arrive and starve the worker. Reads then go through the ioctl. */
#define REFRESH_TIMEOUT_MS	100

/* A worker that makes its CPU change address space, and whether a refresh should wait for it. */
struct refresher {
	struct work_struct work;
	bool awaited;
};

static DEFINE_PER_CPU(struct refresher, refreshers);
static DECLARE_WAIT_QUEUE_HEAD(refreshed);

bool pmc_rdpmc_granted(struct mm_struct *mm)
{
	return atomic_read(&mm->context.perf_rdpmc_allowed) >= GRANT;
}

bool pmc_rdpmc_may_grant(struct mm_struct *mm)
{
	return atomic_read(&mm->context.perf_rdpmc_allowed) / GRANT < MAX_GRANTS;
}

void pmc_rdpmc_grant(struct mm_struct *mm)
{
	atomic_add(GRANT, &mm->context.perf_rdpmc_allowed);
}

/* Each CPU drops the right at its next change of address space. */
void pmc_rdpmc_revoke(struct mm_struct *mm)
{
	atomic_sub(GRANT, &mm->context.perf_rdpmc_allowed);
}

/* For a new child: fork() copies the count, but not the mappings that raised it. */
void pmc_rdpmc_revoke_all(struct mm_struct *child)
{
	atomic_and(GRANT - 1, &child->context.perf_rdpmc_allowed);
}

/*
 * A kernel thread keeps the last task's address space loaded, so a return to that
 * task would be no change. Interrupts are off because a TLB flush IPI can drop the
 * address space too, and leave_mm() warns if that happens while it runs.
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

struct grant_check {
	struct task_struct *caller;
	bool stale;
};

/* Ask CR3, because leave_mm() unloads an address space without changing active_mm. */
static bool is_loaded(const struct mm_struct *mm)
{
	return (__native_read_cr3() & CR3_ADDR_MASK) == __pa(mm->pgd);
}

/* In an IPI. If it interrupts a kernel thread, it can unload the address space at once. */
static void check_cpu(void *data)
{
	struct refresher *refresher = this_cpu_ptr(&refreshers);
	struct grant_check *check = data;

	if (!is_loaded(check->caller->mm) || pmc_rdpmc_enabled())
		return;

	/* In Linux 5.10 an exiting thread clears its mm before the CPU's TLB mode is lazy. */
	if (!current->mm && !(current->flags & PF_EXITING)) {
		leave_mm();
		return;
	}

	WRITE_ONCE(check->stale, true);
	WRITE_ONCE(refresher->awaited, current == check->caller || current->prio >= MAX_RT_PRIO);
	queue_work_on(smp_processor_id(), system_highpri_wq, &refresher->work);
}

/* Returns whether no CPU has the caller's address space loaded without the grant. */
static bool check_cpus(void)
{
	struct grant_check check = { .caller = current };

	on_each_cpu_mask(mm_cpumask(current->mm), check_cpu, &check, true);
	return !check.stale;
}

/* Whether a worker has yet to run, so that pmc_rdpmc_refresh() would be in vain. */
bool pmc_rdpmc_refreshing(void)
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
 * task. Returns whether it is now in force on every CPU, as it then stays until
 * it is revoked.
 */
bool pmc_rdpmc_refresh(void)
{
	if (check_cpus())
		return true;

	wait_event_timeout(refreshed, !any_awaited(), msecs_to_jiffies(REFRESH_TIMEOUT_MS));
	return !pmc_rdpmc_refreshing() && check_cpus();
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
void pmc_clear_dirty_counters(void)
{
	struct mm_struct *mm = get_init_process_mm();

	if (!mm)
		return;

	pmc_rdpmc_grant(mm);
	drop_borrowed_mm();
	kthread_use_mm(mm);
	kthread_unuse_mm(mm);
	pmc_rdpmc_revoke(mm);
	drop_borrowed_mm();
	mmput(mm);
}

void __init pmc_rdpmc_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		INIT_WORK(&per_cpu_ptr(&refreshers, cpu)->work, refresh_cpu);
}

void pmc_rdpmc_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		cancel_work_sync(&per_cpu_ptr(&refreshers, cpu)->work);
}
