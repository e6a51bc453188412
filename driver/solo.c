// SPDX-License-Identifier: GPL-2.0-only
#include "solo.h"
#include "target.h"

/*
 * With the caller's target locked. A context that has been planned has run
 * before, so it is neither provisional nor dormant.
 */
static __always_inline struct pmc_context *solo_context(struct pmc_target *target,
							const struct pmc_ledger *ledger)
{
	struct pmc_context *context;

	if (!list_is_singular(&target->contexts))
		return NULL;

	context = list_first_entry(&target->contexts, struct pmc_context, target_node);
	if (context->ledger != ledger || !context->planned || !ledger->plain ||
	    READ_ONCE(ledger->serials) != 1 || READ_ONCE(ledger->visit_due))
		return NULL;
	return context;
}

/* On success, the context's target is locked and interrupts are off. */
static __always_inline struct pmc_context *lock_solo(const struct pmc_ledger *ledger)
{
	struct pmc_context *context = NULL;
	struct pmc_target *target;

	local_irq_disable();
	target = pmc_loaded_thread();
	if (target) {
		raw_spin_lock(&target->lock);
		context = solo_context(target, ledger);
		if (!context)
			raw_spin_unlock(&target->lock);
	}
	if (!context)
		local_irq_enable();
	return context;
}

static __always_inline void unlock_solo(struct pmc_context *context)
{
	raw_spin_unlock(&context->target->lock);
	local_irq_enable();
}

bool pmc_solo_start(struct pmc_ledger *ledger)
{
	struct pmc_context *context;

	lockdep_assert_held(&ledger->lock);

	context = lock_solo(ledger);
	if (!context)
		return false;

	/* The target's timer may have seen the ledger start, and done this already. */
	if (!context->running)
		pmc_target_start_only(context);
	unlock_solo(context);
	return true;
}

bool pmc_solo_stop(struct pmc_ledger *ledger)
{
	struct pmc_context *context;

	lockdep_assert_held(&ledger->lock);

	context = lock_solo(ledger);
	if (!context)
		return false;

	if (context->running)
		pmc_target_stop_only(context);
	unlock_solo(context);
	return true;
}

static __always_inline bool take_values(struct pmc_context *context, u64 *values)
{
	const struct pmc_entry *entry = context->entries;
	const struct pmc_entry *end = entry + context->ledger->nr_lines;
	const u64 *counts = context->target->counts;
	u64 gaps = 0;

	for (; entry < end; entry++) {
		gaps |= entry->placement | entry->tally.elsewhere_ns;
		*values++ = entry->tally.count + counts[entry->slots[0]];
	}
	return !gaps;
}

/* It takes no lock of the set's, and gives only readings that are exact. */
bool pmc_solo_read(struct pmc_ledger *ledger, u64 *values, u64 *enabled_ns)
{
	struct pmc_context *context = lock_solo(ledger);
	bool exact;

	if (!context)
		return false;

	exact = context->running && context->generation == READ_ONCE(ledger->generation);
	if (exact) {
		pmc_target_fold(context->target);
		*enabled_ns = context->enabled_ns + context->target->counts[PMC_SLOT_TIME];
		exact = take_values(context, values) && pmc_ledger_sound(ledger) &&
			!READ_ONCE(ledger->incomplete);
	}
	unlock_solo(context);
	return exact;
}
