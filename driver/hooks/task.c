// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows counted threads through fork, exec and exit. Each probe runs in the
 * thread itself, while a set may be closing on another CPU. So a context that is
 * found here may be gone already, which shows once its set is locked.
 */
#include <linux/log2.h>
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "core/context.h"
#include "core/stats.h"
#include "cpu.h"
#include "rdpmc.h"
#include "sample/sampler.h"
#include "task.h"
#include "thread.h"
#include "tracepoint.h"

#define POOL_BLOCKS	256

/*
 * The fork probe allocates with preemption off. PREEMPT_RT forbids even an atomic
 * allocation there, so on such a kernel a worker keeps a pool of blocks filled for
 * each power of two that is in use.
 */
struct pool {
	struct list_head blocks;
	unsigned int count;
	bool in_use;
};

static struct pool pools[PAGE_SHIFT + 1];
static DEFINE_RAW_SPINLOCK(pools_lock);

static void fill_pool(unsigned int order)
{
	struct pool *pool = &pools[order];
	struct list_head *block;

	while (READ_ONCE(pool->in_use) && READ_ONCE(pool->count) < POOL_BLOCKS) {
		block = kmalloc(BIT(order), GFP_KERNEL);
		if (!block)
			return;

		raw_spin_lock(&pools_lock);
		list_add(block, &pool->blocks);
		WRITE_ONCE(pool->count, pool->count + 1);
		raw_spin_unlock(&pools_lock);
	}
}

static void fill_pools(struct work_struct *work)
{
	unsigned int order;

	for (order = 0; order < ARRAY_SIZE(pools); order++)
		fill_pool(order);
}

static DECLARE_WORK(fill_work, fill_pools);

/* Announce, from a context that may sleep, that blocks of @size will be asked for. */
void pmc_fork_alloc_prepare(size_t size)
{
	unsigned int order = order_base_2(size);
	struct pool *pool = &pools[order];

	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return;

	raw_spin_lock(&pools_lock);
	if (!pool->in_use)
		INIT_LIST_HEAD(&pool->blocks);
	WRITE_ONCE(pool->in_use, true);
	raw_spin_unlock(&pools_lock);
	fill_pool(order);
}

/* For the fork probe: zeroed memory that kfree_rcu() can free, or NULL. */
void *pmc_fork_alloc(size_t size)
{
	struct pool *pool = &pools[order_base_2(size)];
	struct list_head *block = NULL;

	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return kzalloc(size, GFP_NOWAIT | __GFP_HIGH | __GFP_ACCOUNT | __GFP_NOWARN);

	raw_spin_lock(&pools_lock);
	if (pool->count) {
		block = pool->blocks.next;
		list_del(block);
		WRITE_ONCE(pool->count, pool->count - 1);
	}
	raw_spin_unlock(&pools_lock);

	queue_work(system_highpri_wq, &fill_work);
	return block ? memset(block, 0, size) : NULL;
}

void pmc_fork_alloc_exit(void)
{
	struct list_head *block, *next;
	unsigned int order;

	cancel_work_sync(&fill_work);
	for (order = 0; order < ARRAY_SIZE(pools); order++)
		if (pools[order].in_use)
			list_for_each_safe(block, next, &pools[order].blocks)
				kfree(block);
}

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

/* Record the fork of @child, or without one the caller's exec, for the samplers of @target. */
static void notify_samplers(struct pmc_target *target, struct task_struct *child)
{
	struct pmc_context *context;

	list_for_each_entry_rcu(context, &target->contexts, target_node) {
		struct pmc_sampler *sampler = context->set->sampler;

		if (!sampler || !READ_ONCE(context->running))
			continue;
		if (child)
			pmc_sampler_record_fork(sampler, child);
		else
			pmc_sampler_record_exec(sampler);
	}
}

static void notify_all_samplers(struct pmc_thread *thread, struct task_struct *child)
{
	if (thread)
		notify_samplers(&thread->target, child);
	notify_samplers(pmc_cpu_target(smp_processor_id()), child);
}

static void inherit_context(struct pmc_context *context, struct pmc_thread *child_thread)
{
	if (!child_thread) {
		pmc_context_inherit(context, NULL);
		return;
	}

	refcount_inc(&child_thread->refcount);
	if (!pmc_context_inherit(context, &child_thread->target))
		pmc_thread_put_own(child_thread);
}

static void inherit(struct pmc_thread *parent, struct task_struct *child)
{
	struct pmc_thread *child_thread = NULL;
	struct pmc_context *context;

	list_for_each_entry_rcu(context, &parent->target.contexts, target_node) {
		if (!context->inherit)
			continue;
		if (!child_thread)
			child_thread = pmc_thread_get_child(child);
		inherit_context(context, child_thread);
	}
	if (child_thread)
		pmc_thread_put_own(child_thread);
}

static void on_fork(void *data, struct task_struct *child, pmc_clone_flags_t flags)
{
	struct pmc_thread *thread = enter_probe();

	if (child->mm && child->mm != current->mm)
		pmc_rdpmc_revoke_all(child->mm);
	if (thread)
		inherit(thread, child);
	if (!(flags & CLONE_THREAD))
		notify_all_samplers(thread, child);
	leave_probe();
}

static void retire(struct pmc_thread *thread, struct pmc_context *context, u32 reason)
{
	if (pmc_context_retire(context, reason))
		pmc_thread_put_own(thread);
}

static void follow_exec(struct pmc_thread *thread)
{
	struct pmc_target *target = &thread->target;
	struct pmc_context *context;

	raw_spin_lock_irq(&target->lock);
	pmc_for_each_context(context, target)
		context->dormant = false;
	/* The counters may hold counts of the old address space, and a new plan zeroes them. */
	target->stale = true;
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
	notify_all_samplers(thread, NULL);
	leave_probe();
}

static void follow_exit(struct pmc_thread *thread)
{
	struct pmc_context *context;

	/* Wait for an attach that tested PF_EXITING too early, to see its context. */
	raw_spin_lock_irq(&thread->target.lock);
	raw_spin_unlock_irq(&thread->target.lock);

	list_for_each_entry_rcu(context, &thread->target.contexts, target_node) {
		pmc_stat_inc(PMC_STAT_EXITS);
		retire(thread, context, PMC_REASON_NONE);
	}
}

/* The tracepoint fires before the parent is notified, so totals are final when wait() returns. */
static void on_exit(void *data, PMC_EXIT_PARAMS(struct task_struct *task))
{
	struct pmc_thread *thread = enter_probe();

	if (thread)
		follow_exit(thread);
	leave_probe();
}

/* task_newtask sees io_uring's workers too, which sched_process_fork would miss. */
static struct pmc_probe probes[] = {
	PMC_PROBE(task_newtask, on_fork),
	PMC_PROBE(sched_process_exec, on_exec),
	PMC_PROBE(sched_process_exit, on_exit),
};

int __init pmc_task_hooks_init(void)
{
	return pmc_probes_register(probes, ARRAY_SIZE(probes));
}

void pmc_task_hooks_exit(void)
{
	pmc_probes_unregister(probes, ARRAY_SIZE(probes));
}
