// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows counted threads through fork, exec and exit. Each probe runs in the
 * thread itself, while a set may be closing on another CPU: a context that is
 * found here is only a candidate until its ledger is locked.
 */
#include <linux/rculist.h>

#include "compat.h"
#include "cpu.h"
#include "rdpmc.h"
#include "task.h"
#include "core/member.h"
#include "sample/sampler.h"
#include "core/stats.h"
#include "core/target.h"
#include "thread.h"
#include "tracepoint.h"

/* Returns NULL if the caller is not counted. Either way, end with leave_probe(). */
static struct pmc_thread *enter_probe(void)
	__acquires(RCU)
{
	preempt_disable();
	rcu_read_lock();
	return pmc_thread_find(current);
}

static void leave_probe(void)
	__releases(RCU)
{
	rcu_read_unlock();
	preempt_enable();
}

/* Tell the sets that sample @target of a new process, or else of the caller's exec. */
static void tell_samplers(struct pmc_target *target, struct task_struct *child)
{
	struct pmc_context *context;

	list_for_each_entry_rcu(context, &target->contexts, target_node) {
		struct pmc_sampler *sampler = context->ledger->sampler;

		if (!sampler || !READ_ONCE(context->running))
			continue;
		if (child)
			pmc_sampler_note_fork(sampler, child);
		else
			pmc_sampler_note_exec(sampler);
	}
}

static void tell_all_samplers(struct pmc_thread *thread, struct task_struct *child)
{
	if (thread)
		tell_samplers(&thread->target, child);
	tell_samplers(pmc_cpu_target(smp_processor_id()), child);
}

static void inherit_context(struct pmc_context *context, struct pmc_thread *heir)
{
	if (!heir) {
		pmc_member_inherit(context, NULL);
		return;
	}

	refcount_inc(&heir->references);
	if (!pmc_member_inherit(context, &heir->target))
		pmc_thread_put_own(heir);
}

static void inherit(struct pmc_thread *parent, struct task_struct *child)
{
	struct pmc_thread *heir = NULL;
	struct pmc_context *context;

	list_for_each_entry_rcu(context, &parent->target.contexts, target_node) {
		if (!context->inherit)
			continue;
		if (!heir)
			heir = pmc_thread_get_child(child);
		inherit_context(context, heir);
	}
	if (heir)
		pmc_thread_put_own(heir);
}

static void on_fork(void *data, struct task_struct *child, pmc_clone_flags_t flags)
{
	struct pmc_thread *thread = enter_probe();

	if (child->mm && child->mm != current->mm)
		pmc_grant_disinherit(child->mm);
	if (thread)
		inherit(thread, child);
	if (!(flags & CLONE_THREAD))
		tell_all_samplers(thread, child);
	leave_probe();
}

static void retire(struct pmc_thread *thread, struct pmc_context *context, u32 reason)
{
	if (pmc_member_retire(context, reason))
		pmc_thread_put_own(thread);
}

static void follow_exec(struct pmc_thread *thread)
{
	struct pmc_target *target = &thread->target;
	struct pmc_context *context;

	raw_spin_lock_irq(&target->lock);
	pmc_for_each_context(context, target)
		context->dormant = false;
	if (!list_empty(&target->contexts))
		pmc_target_sync(target);
	raw_spin_unlock_irq(&target->lock);

	if (pmc_task_dumpable(current))
		return;
	list_for_each_entry_rcu(context, &target->contexts, target_node)
		if (!context->privileged)
			retire(thread, context, PMC_REASON_PRIVILEGED_EXEC);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	struct pmc_thread *thread = enter_probe();

	if (thread)
		follow_exec(thread);
	tell_all_samplers(thread, NULL);
	leave_probe();
}

static void follow_exit(struct pmc_thread *thread)
{
	struct pmc_context *context;

	/* An attach that missed PF_EXITING has added its context once this lock is free. */
	raw_spin_lock_irq(&thread->target.lock);
	raw_spin_unlock_irq(&thread->target.lock);

	list_for_each_entry_rcu(context, &thread->target.contexts, target_node) {
		pmc_stat_inc(PMC_STAT_EXITS);
		retire(thread, context, PMC_REASON_NONE);
	}
}

/* This comes before the parent is told, so totals are final when wait() returns. */
static void on_exit(void *data, PMC_EXIT_PARAMS(struct task_struct *task))
{
	struct pmc_thread *thread = enter_probe();

	if (thread)
		follow_exit(thread);
	leave_probe();
}

/* sched_process_fork would miss io_uring's workers. */
static struct pmc_probe probes[] = {
	PMC_PROBE(task_newtask, on_fork),
	PMC_PROBE(sched_process_exec, on_exec),
	PMC_PROBE(sched_process_exit, on_exit),
};

int __init pmc_lifecycle_init(void)
{
	return pmc_probes_register(probes, ARRAY_SIZE(probes));
}

void pmc_lifecycle_exit(void)
{
	pmc_probes_unregister(probes, ARRAY_SIZE(probes));
}
