// SPDX-License-Identifier: GPL-2.0-only
/*
 * A context's totals, and how it joins and leaves its set and its target.
 *
 * An attach adds provisional contexts, which do not count, and then commits or
 * evicts them all. A fork copies the parent's. Whatever a context is credited with
 * goes to its set's totals too, so an exit keeps it only as an exit record.
 *
 * A context whose thread has not run since its last sync dozes: the set's operations
 * pass it over, and it catches up with them when the thread next runs.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "context.h"
#include "hooks/task.h"
#include "hooks/thread.h"
#include "plan.h"
#include "quota.h"
#include "stats.h"

/* Sets share a pmc_thread, so no one quota owns it. Charge its size with every context. */
#define THREAD_CHARGE	512

static size_t context_charge(const struct pmc_set *set)
{
	return roundup_pow_of_two(pmc_context_size(set)) + THREAD_CHARGE;
}

static bool charge_context(struct pmc_set *set)
{
	return pmc_quota_charge(set->quota, context_charge(set));
}

void pmc_context_free(struct pmc_context *context)
{
	pmc_quota_refund(context->set->quota, context_charge(context->set));
	kfree_rcu(context, rcu);
}

/* @context is zeroed memory. */
static void init_context(struct pmc_context *context, struct pmc_set *set)
{
	unsigned int i;

	context->set = set;
	INIT_LIST_HEAD(&context->awake_node);
	context->row.cpu = -1;
	context->row.pid = -1;
	context->row.tid = -1;

	for (i = 0; i < set->nr_events; i++) {
		const struct pmc_set_event *event = &set->events[i];
		struct pmc_entry *entry = &context->entries[i];

		memcpy(entry->slots, event->slots, sizeof(entry->slots));
		entry->extra = event->extra;
		entry->subtract = event->encoding.subtract;
	}
}

/* A child keeps its parent's counters: the contexts that it inherits already fit together. */
static void copy_context(struct pmc_context *child, const struct pmc_context *parent)
{
	struct pmc_set *set = parent->set;
	unsigned int i;

	lockdep_assert_held(&set->lock);

	init_context(child, set);
	child->reserved = parent->reserved;
	child->provisional = parent->provisional;
	child->dormant = parent->dormant;
	child->privileged = parent->privileged;
	child->usual_slots = parent->usual_slots;
	child->inherit = true;

	/* A rotating parent's slots may be changing, and the child's first plan sets its own. */
	if (set->rotates)
		return;
	for (i = 0; i < set->nr_events; i++) {
		memcpy(child->entries[i].slots, parent->entries[i].slots, PMC_MAX_TERMS);
		child->entries[i].extra = parent->entries[i].extra;
	}
}

static __always_inline void credit_entry(struct pmc_entry *entry, struct pmc_total *sum,
					 const u64 *counts)
{
	u64 second = counts[entry->slots[1]], time = counts[PMC_SLOT_TIME];

	if (likely(entry->placement == PMC_PLACED)) {
		u64 count = counts[entry->slots[0]] + (entry->subtract ? -second : second);

		entry->total.count += count;
		sum->count += count;
	} else if (entry->placement == PMC_WAITING) {
		entry->total.waiting_ns += time;
		sum->waiting_ns += time;
	} else {
		entry->total.elsewhere_ns += time;
		sum->elsewhere_ns += time;
	}
}

/* Add a target's @counts, which are indexed by slot, to the context's totals and its set's. */
void pmc_context_credit(struct pmc_context *context, const u64 *counts)
{
	struct pmc_set *set = context->set;
	struct pmc_entry *entry = context->entries;
	const struct pmc_entry *end = entry + set->nr_events;
	struct pmc_set_event *event = set->events;

	lockdep_assert_held(&context->target->lock);

	raw_spin_lock(&set->totals_lock);
	/* Counts from before a reset that has only just begun are dropped. */
	if (likely(context->generation == set->generation)) {
		context->enabled_ns += counts[PMC_SLOT_TIME];
		set->credited_ns += counts[PMC_SLOT_TIME];
		for (; entry < end; entry++, event++)
			credit_entry(entry, &event->credited, counts);
	}
	raw_spin_unlock(&set->totals_lock);
}

/* It goes to the head of the list, where a walk that has begun does not meet it. */
void pmc_context_wake(struct pmc_context *context)
{
	struct pmc_set *set = context->set;

	lockdep_assert_held(&context->target->lock);

	if (!list_empty(&context->awake_node))
		return;

	raw_spin_lock(&set->totals_lock);
	list_add_rcu(&context->awake_node, &set->awake);
	raw_spin_unlock(&set->totals_lock);
}

static void leave_awake_list(struct pmc_context *context)
{
	struct pmc_set *set = context->set;

	pmc_walk_skip(set, &context->awake_node);
	raw_spin_lock(&set->totals_lock);
	list_del_init(&context->awake_node);
	raw_spin_unlock(&set->totals_lock);
}

/* Its target is switched out, and has just been synced. */
void pmc_context_doze(struct pmc_context *context)
{
	lockdep_assert_held(&context->target->lock);

	/* A sampler's losses must be complete when its stop returns. */
	if (context->running && context->set->sampler)
		return;

	leave_awake_list(context);
	context->target->dozing = true;
}

/* Whether some event is going uncounted under the target's plan, or has under an earlier one. */
bool pmc_context_has_gaps(const struct pmc_context *context)
{
	const struct pmc_entry *entry = context->entries;
	const struct pmc_entry *end = entry + context->set->nr_events;

	lockdep_assert_held(&context->target->lock);

	for (; entry < end; entry++)
		if (entry->placement != PMC_PLACED || entry->total.waiting_ns ||
		    entry->total.elsewhere_ns)
			return true;
	return false;
}

void pmc_context_zero(struct pmc_context *context)
{
	unsigned int i;

	lockdep_assert_held(&context->target->lock);

	context->enabled_ns = 0;
	for (i = 0; i < context->set->nr_events; i++)
		context->entries[i].total = (struct pmc_total) {};
}

/* Put the thread's present ids and name in @row. An exec can change all but the pid. */
void pmc_context_identify(const struct pmc_context *context, struct pmc_row *row)
{
	struct pid_namespace *pid_ns = context->set->pid_ns;
	struct task_struct *task = context->target->task;

	lockdep_assert_held(&context->set->lock);

	if (!task)
		return;

	row->pid = task_tgid_nr_ns(task, pid_ns);
	row->tid = task_pid_nr_ns(task, pid_ns);
	strscpy_pad(row->comm, task->comm, sizeof(row->comm));
}

static void link_context(struct pmc_context *context, struct pmc_target *target)
{
	struct pmc_set *set = context->set;

	pmc_target_add(target, context);
	pmc_context_wake(context);
	list_add_tail(&context->set_node,
		      context->provisional ? &set->provisional : &set->contexts);
	set->nr_contexts++;
}

static void unlink_context(struct pmc_context *context)
{
	pmc_target_remove(context);
	leave_awake_list(context);
	pmc_walk_skip(context->set, &context->set_node);
	list_del(&context->set_node);
	context->set->nr_contexts--;
}

static void give_serial(struct pmc_context *context)
{
	struct pmc_set *set = context->set;

	lockdep_assert_held(&set->lock);

	context->row.serial = set->serials + 1;
	WRITE_ONCE(set->serials, context->row.serial);
}

static int try_link(struct pmc_context *context, struct pmc_target *target,
		    struct pmc_context_request *request)
{
	const struct pmc_context *other;
	unsigned int sets = 0;

	lockdep_assert_held(&target->lock);

	/* The exit probe takes this lock after the flag is set, so it sees any context we add. */
	if (target->task && READ_ONCE(target->task->flags) & PF_EXITING)
		return -ESRCH;
	if (pmc_target_find(target, context->set))
		return -EEXIST;

	pmc_for_each_context(other, target)
		sets++;
	if (sets >= PMC_MAX_SETS_PER_TARGET)
		return -E2BIG;

	request->unplaced = pmc_plan_reserve(context, target, request->available);
	if (request->unplaced >= 0)
		return -EBUSY;

	request->reserved = context->reserved;
	context->dormant = target->task ? request->from_exec : target->cpu < 0;
	link_context(context, target);
	return 0;
}

/* Add a provisional context. */
int pmc_context_add(struct pmc_set *set, struct pmc_target *target,
		    struct pmc_context_request *request)
{
	struct pmc_context *context = kzalloc(pmc_context_size(set), GFP_KERNEL_ACCOUNT);
	int err;

	if (!context)
		return -ENOMEM;
	if (!charge_context(set)) {
		kfree(context);
		return -EDQUOT;
	}

	init_context(context, set);
	context->row.cpu = request->cpu;
	context->inherit = request->inherit;
	context->privileged = request->privileged;
	context->provisional = true;

	pmc_set_lock(set);
	raw_spin_lock_irq(&target->lock);
	err = try_link(context, target, request);
	raw_spin_unlock_irq(&target->lock);
	pmc_set_unlock(set);

	if (err)
		pmc_context_free(context);
	return err;
}

/* Let the provisional contexts count. Returns false if all their threads have exited. */
bool pmc_contexts_commit(struct pmc_set *set)
{
	struct pmc_context *context;
	bool any = false, was_alone;

	pmc_set_lock_all(set);
	was_alone = set->serials <= 1;
	while (!list_empty(&set->provisional)) {
		context = list_first_entry(&set->provisional, struct pmc_context, set_node);
		list_move_tail(&context->set_node, &set->contexts);

		raw_spin_lock_irq(&context->target->lock);
		context->provisional = false;
		give_serial(context);
		raw_spin_unlock_irq(&context->target->lock);
		any = true;
		if (!list_empty(&set->provisional))
			pmc_set_yield(set);
	}
	if (any && set->attach_incomplete)
		WRITE_ONCE(set->incomplete, set->attach_incomplete);

	/* Wait for a start or stop on the fast path, which would leave the new contexts out. */
	if (was_alone && set->serials > 1 && !list_empty(&set->contexts))
		pmc_set_sync_one(list_first_entry(&set->contexts, struct pmc_context, set_node));
	pmc_set_sync(set);
	pmc_set_unlock_all(set);
	return any;
}

/*
 * Free one provisional context, or any of a closed set. Returns its target,
 * whose reference passes to the caller, or NULL if there is none.
 */
struct pmc_target *pmc_context_evict(struct pmc_set *set)
{
	struct pmc_target *target = NULL;
	struct pmc_context *context;

	pmc_set_lock(set);
	context = list_first_entry_or_null(set->closed ? &set->contexts : &set->provisional,
					   struct pmc_context, set_node);
	if (context) {
		target = context->target;
		raw_spin_lock_irq(&target->lock);
		unlink_context(context);
		raw_spin_unlock_irq(&target->lock);
		pmc_context_free(context);
	}
	pmc_set_unlock(set);
	return target;
}

/* A thread that only a failed attach has reached is no loss to the set. */
static void note_lost_thread(const struct pmc_context *context, u32 reason)
{
	struct pmc_set *set = context->set;

	lockdep_assert_held(&set->lock);

	if (context->provisional)
		set->attach_incomplete = reason;
	else
		WRITE_ONCE(set->incomplete, reason);
}

/* Returns why the child goes uncounted, or PMC_REASON_NONE. */
static u32 add_child(struct pmc_context *child, struct pmc_context *parent,
		     struct pmc_target *target)
{
	if (!child)
		return PMC_REASON_NO_MEMORY;
	if (!charge_context(parent->set))
		return PMC_REASON_QUOTA;

	copy_context(child, parent);
	if (!child->provisional)
		give_serial(child);

	raw_spin_lock_irq(&target->lock);
	link_context(child, target);
	pmc_target_sync(target);
	raw_spin_unlock_irq(&target->lock);
	return PMC_REASON_NONE;
}

/* @target is the new child, or NULL if there was no memory for it. */
bool pmc_context_inherit(struct pmc_context *parent, struct pmc_target *target)
{
	struct pmc_set *set = parent->set;
	struct pmc_context *child = target ? pmc_fork_alloc(pmc_context_size(set)) : NULL;
	bool added = false;

	pmc_set_lock(set);
	if (parent->target && !set->closed) {
		u32 reason = add_child(child, parent, target);

		added = !reason;
		if (reason)
			note_lost_thread(parent, reason);
		pmc_stat_inc(added ? PMC_STAT_FORKS : PMC_STAT_LOST_CHILDREN);
	}
	pmc_set_unlock(set);

	if (child && !added)
		kfree_rcu(child, rcu);
	return added;
}

/* Returns whether the context lives on as its thread's record. */
static bool keep_record(struct pmc_context *context)
{
	struct pmc_set *set = context->set;

	lockdep_assert_held(&set->lock);

	if (context->provisional || context->dormant)
		return false;

	if (set->nr_exits == set->max_exits) {
		set->lost_exits++;
		if (set->max_exits)
			pmc_stat_inc(PMC_STAT_LOST_EXIT_RECORDS);
		return false;
	}

	context->row.flags |= PMC_ROW_EXITED;
	list_add_tail(&context->set_node, &set->exits);
	set->nr_exits++;
	return true;
}

/* A context of another thread than the caller has been stopped already. */
static void retire(struct pmc_context *context, u32 reason)
{
	struct pmc_set *set = context->set;
	struct pmc_target *target = context->target;

	lockdep_assert_held(&set->lock);

	if (set->max_exits)
		pmc_context_identify(context, &context->row);

	raw_spin_lock_irq(&target->lock);
	context->leaving = true;
	if (target->task == current)
		pmc_target_sync(target);
	unlink_context(context);
	raw_spin_unlock_irq(&target->lock);

	context->incomplete = reason;
	if (reason)
		note_lost_thread(context, reason);
	if (!keep_record(context))
		pmc_context_free(context);

	if ((set->nr_exits || !set->nr_contexts) && wq_has_sleeper(set->wait))
		irq_work_queue(&set->wake);
}

/* Stop counting the thread: for @reason, or with PMC_REASON_NONE because it is exiting. */
bool pmc_context_retire(struct pmc_context *context, u32 reason)
{
	struct pmc_set *set = context->set;
	bool present;

	pmc_set_lock(set);
	present = context->target;
	if (present)
		retire(context, reason);
	pmc_set_unlock(set);
	return present;
}

/*
 * Stop counting a thread that lives on, and may be running elsewhere. Returns its target,
 * whose reference passes to the caller, or NULL if the set has no context there.
 */
struct pmc_target *pmc_context_leave(struct pmc_set *set, struct task_struct *task)
{
	struct pmc_context *context = NULL;
	struct pmc_thread *thread;

	pmc_set_lock(set);
	rcu_read_lock();
	thread = pmc_thread_find(task);
	if (thread) {
		raw_spin_lock_irq(&thread->target.lock);
		context = pmc_target_find(&thread->target, set);
		if (context)
			context->leaving = true;
		raw_spin_unlock_irq(&thread->target.lock);
	}
	rcu_read_unlock();

	if (context) {
		pmc_set_sync_one(context);
		retire(context, PMC_REASON_NONE);
	}
	pmc_set_unlock(set);
	return context ? &thread->target : NULL;
}
