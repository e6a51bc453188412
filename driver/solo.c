// SPDX-License-Identifier: GPL-2.0-only
#include "solo.h"
#include "target.h"

static __always_inline void unlock_solo(struct pmc_target *target)
{
	raw_spin_unlock(&target->lock);
	local_irq_enable();
}

/*
 * Returns the caller's target, locked and with interrupts off, or NULL. Its context
 * has been planned, so it has run before and is neither provisional nor dormant.
 */
static __always_inline struct pmc_target *lock_solo(const struct pmc_ledger *ledger)
{
	struct pmc_target *target;

	local_irq_disable();
	target = pmc_loaded_thread();
	if (unlikely(!target)) {
		local_irq_enable();
		return NULL;
	}

	raw_spin_lock(&target->lock);
	if (likely(target->solo == ledger && READ_ONCE(ledger->serials) == 1 &&
		   !READ_ONCE(ledger->visit_due)))
		return target;

	unlock_solo(target);
	return NULL;
}

bool pmc_solo_start(struct pmc_ledger *ledger)
{
	struct pmc_target *target;

	lockdep_assert_held(&ledger->lock);

	target = lock_solo(ledger);
	if (!target)
		return false;

	/* The target's timer may have seen the ledger start, and done this already. */
	if (likely(!target->active))
		pmc_target_proceed(target);
	unlock_solo(target);
	return true;
}

bool pmc_solo_stop(struct pmc_ledger *ledger)
{
	struct pmc_target *target;

	lockdep_assert_held(&ledger->lock);

	target = lock_solo(ledger);
	if (!target)
		return false;

	if (likely(target->active))
		pmc_target_halt(target);
	unlock_solo(target);
	return true;
}

static __always_inline void take_counts(struct pmc_ledger *ledger, const struct pmc_target *target)
{
	const struct pmc_context *context = pmc_first_context(target);
	const struct pmc_entry *entry = context->entries;
	struct pmc_line *line = ledger->lines;
	const struct pmc_line *end = line + ledger->nr_lines;

	ledger->solo_ns = context->enabled_ns + target->counts[PMC_SLOT_TIME];
	for (; line < end; line++, entry++)
		line->solo_count = entry->tally.count + target->counts[entry->slots[0]];
}

/* Fill in solo_ns and each line's solo_count, if they are exact. It takes no lock of the set's. */
bool pmc_solo_read(struct pmc_ledger *ledger)
{
	struct pmc_target *target = lock_solo(ledger);
	bool exact;

	if (!target)
		return false;

	if (likely(target->active))
		pmc_target_fold(target);
	take_counts(ledger, target);
	exact = pmc_first_context(target)->generation == READ_ONCE(ledger->generation) &&
		pmc_ledger_sound(ledger) && !READ_ONCE(ledger->incomplete);
	unlock_solo(target);
	return exact;
}
