// SPDX-License-Identifier: GPL-2.0-only
/*
 * How contexts join and leave a ledger.
 *
 * An attach adds provisional contexts, which do not count, and then commits or
 * evicts them all. A fork adds a copy; an exit leaves its totals with the ledger.
 */
#include <linux/slab.h>

#include "ledger.h"
#include "member.h"
#include "plan.h"
#include "hooks/reserve.h"
#include "stats.h"
#include "target.h"

static void enlist(struct pmc_context *context, struct pmc_target *target)
{
	struct pmc_ledger *ledger = context->ledger;

	pmc_target_add(target, context);
	list_add_tail(&context->ledger_node, &ledger->contexts);
	ledger->nr_contexts++;
}

static void delist(struct pmc_context *context)
{
	pmc_target_remove(context);
	list_del(&context->ledger_node);
	context->ledger->nr_contexts--;
}

static void give_serial(struct pmc_context *context)
{
	struct pmc_ledger *ledger = context->ledger;

	lockdep_assert_held(&ledger->lock);

	context->row.serial = ledger->serials + 1;
	WRITE_ONCE(ledger->serials, context->row.serial);
}

static int admit(struct pmc_context *context, struct pmc_target *target,
		 struct pmc_joining *joining)
{
	const struct pmc_context *other;
	unsigned int sets = 0;

	lockdep_assert_held(&target->lock);

	/* The exit probe takes the target's lock after this flag is set. */
	if (target->task && READ_ONCE(target->task->flags) & PF_EXITING)
		return -ESRCH;
	if (pmc_target_find(target, context->ledger))
		return -EEXIST;

	pmc_for_each_context(other, target)
		sets++;
	if (sets >= PMC_MAX_SETS_PER_TARGET)
		return -E2BIG;

	joining->misfit = pmc_plan_reserve(context, target, joining->available);
	if (joining->misfit >= 0)
		return -EBUSY;

	joining->reserved = context->reserved;
	context->dormant = target->task ? joining->from_exec : target->cpu < 0;
	enlist(context, target);
	return 0;
}

/* Add a provisional context. */
int pmc_member_join(struct pmc_ledger *ledger, struct pmc_target *target,
		    struct pmc_joining *joining)
{
	struct pmc_context *context = kzalloc(pmc_context_size(ledger), GFP_KERNEL_ACCOUNT);
	int err;

	if (!context)
		return -ENOMEM;
	if (!pmc_ledger_charge_context(ledger)) {
		kfree(context);
		return -EDQUOT;
	}

	pmc_context_init(context, ledger);
	context->row.cpu = joining->cpu;
	context->inherit = joining->inherit;
	context->privileged = joining->privileged;
	context->provisional = true;

	pmc_ledger_lock(ledger);
	raw_spin_lock_irq(&target->lock);
	err = admit(context, target, joining);
	raw_spin_unlock_irq(&target->lock);
	pmc_ledger_unlock(ledger);

	if (err)
		pmc_ledger_free_context(context);
	return err;
}

/* Returns false if all the provisional contexts' threads have exited. */
bool pmc_members_commit(struct pmc_ledger *ledger)
{
	struct pmc_context *context;
	bool any = false;

	pmc_ledger_lock(ledger);
	list_for_each_entry(context, &ledger->contexts, ledger_node) {
		if (!context->provisional)
			continue;

		raw_spin_lock_irq(&context->target->lock);
		context->provisional = false;
		give_serial(context);
		raw_spin_unlock_irq(&context->target->lock);
		any = true;
	}
	pmc_ledger_sync(ledger);
	pmc_ledger_unlock(ledger);
	return any;
}

/* Stop the ledger for good, so that all its contexts can be evicted. */
void pmc_members_close(struct pmc_ledger *ledger)
{
	pmc_ledger_lock(ledger);
	ledger->closed = true;
	WRITE_ONCE(ledger->running, false);
	pmc_ledger_sync(ledger);
	pmc_ledger_unlock(ledger);
}

/*
 * Free one provisional context, or any of a closed ledger. Returns its target,
 * whose reference passes to the caller, or NULL if there is none.
 */
struct pmc_target *pmc_member_evict(struct pmc_ledger *ledger)
{
	struct pmc_target *target = NULL;
	struct pmc_context *context;

	pmc_ledger_lock(ledger);
	list_for_each_entry_reverse(context, &ledger->contexts, ledger_node) {
		if (!ledger->closed && !context->provisional)
			continue;

		target = context->target;
		raw_spin_lock_irq(&target->lock);
		delist(context);
		raw_spin_unlock_irq(&target->lock);
		pmc_ledger_free_context(context);
		break;
	}
	pmc_ledger_unlock(ledger);
	return target;
}

/* Returns why the child goes uncounted, or PMC_REASON_NONE. */
static u32 adopt(struct pmc_context *child, struct pmc_context *parent, struct pmc_target *target)
{
	if (!child)
		return PMC_REASON_NO_MEMORY;
	if (!pmc_ledger_charge_context(parent->ledger))
		return PMC_REASON_QUOTA;

	pmc_context_copy(child, parent);
	if (!child->provisional)
		give_serial(child);

	raw_spin_lock_irq(&target->lock);
	enlist(child, target);
	pmc_target_sync(target);
	raw_spin_unlock_irq(&target->lock);
	return PMC_REASON_NONE;
}

/* @target is the new child, or NULL if there was no memory for it. */
bool pmc_member_inherit(struct pmc_context *parent, struct pmc_target *target)
{
	struct pmc_ledger *ledger = parent->ledger;
	struct pmc_context *child = target ? pmc_reserve_alloc(pmc_context_size(ledger)) : NULL;
	bool added = false;

	pmc_ledger_lock(ledger);
	if (parent->target && !ledger->closed) {
		u32 reason = adopt(child, parent, target);

		added = !reason;
		if (reason)
			WRITE_ONCE(ledger->incomplete, reason);
		pmc_stat_inc(added ? PMC_STAT_FORKS : PMC_STAT_LOST_CHILDREN);
	}
	pmc_ledger_unlock(ledger);

	if (child && !added)
		kfree_rcu(child, rcu);
	return added;
}

static void keep_totals(const struct pmc_context *context)
{
	struct pmc_ledger *ledger = context->ledger;
	unsigned int i;

	lockdep_assert_held(&ledger->lock);

	ledger->retired_ns += context->enabled_ns;
	for (i = 0; i < ledger->nr_lines; i++)
		pmc_sum_add(&ledger->lines[i].retired, &context->entries[i].tally);
}

/* Returns whether the context lives on as its thread's record. */
static bool keep_record(struct pmc_context *context)
{
	struct pmc_ledger *ledger = context->ledger;

	lockdep_assert_held(&ledger->lock);

	if (context->provisional || context->dormant)
		return false;

	if (ledger->nr_exits == ledger->max_exits) {
		ledger->lost_exits++;
		if (ledger->max_exits)
			pmc_stat_inc(PMC_STAT_LOST_EXIT_RECORDS);
		return false;
	}

	context->row.flags |= PMC_ROW_EXITED;
	list_add_tail(&context->ledger_node, &ledger->exits);
	ledger->nr_exits++;
	return true;
}

static void retire(struct pmc_context *context, u32 reason)
{
	struct pmc_ledger *ledger = context->ledger;
	struct pmc_target *target = context->target;

	lockdep_assert_held(&ledger->lock);

	if (ledger->max_exits)
		pmc_context_identify(context, &context->row);

	raw_spin_lock_irq(&target->lock);
	context->leaving = true;
	pmc_target_sync(target);
	delist(context);
	raw_spin_unlock_irq(&target->lock);

	context->incomplete = reason;
	if (reason)
		WRITE_ONCE(ledger->incomplete, reason);
	keep_totals(context);
	if (!keep_record(context))
		pmc_ledger_free_context(context);

	if ((ledger->nr_exits || !ledger->nr_contexts) && wq_has_sleeper(&ledger->wait))
		irq_work_queue(&ledger->wake);
}

/* @reason says why the thread is no longer counted, unless it is exiting. */
bool pmc_member_retire(struct pmc_context *context, u32 reason)
{
	struct pmc_ledger *ledger = context->ledger;
	bool present;

	pmc_ledger_lock(ledger);
	present = context->target;
	if (present)
		retire(context, reason);
	pmc_ledger_unlock(ledger);
	return present;
}
