// SPDX-License-Identifier: GPL-2.0-only
#include "solo.h"
#include "target.h"

/* The context has been planned, so it has run before and is neither provisional nor dormant. */
static __always_inline bool is_solo(const struct pmc_target *target,
				    const struct pmc_ledger *ledger)
{
	return target->solo == ledger && READ_ONCE(ledger->serials) == 1 &&
	       /* Pairs with visit_cpus(), so that what its checks found is seen. */
	       smp_load_acquire(&ledger->visit_state) == PMC_VISIT_NONE;
}

static __always_inline bool if_solo(struct pmc_ledger *ledger,
				    bool (*action)(struct pmc_target *, struct pmc_ledger *))
{
	struct pmc_target *target;
	bool done = false;

	local_irq_disable();
	target = pmc_loaded_thread();
	if (likely(target)) {
		raw_spin_lock(&target->lock);
		done = likely(is_solo(target, ledger)) && action(target, ledger);
		raw_spin_unlock(&target->lock);
	}
	local_irq_enable();
	return done;
}

/* The target's timer may have seen the ledger start or stop, and done the work already. */
static __always_inline bool start(struct pmc_target *target, struct pmc_ledger *ledger)
{
	if (likely(!target->active))
		pmc_target_proceed(target);
	return true;
}

static __always_inline bool stop(struct pmc_target *target, struct pmc_ledger *ledger)
{
	if (likely(target->active))
		pmc_target_halt(target);
	return true;
}

static __always_inline bool take_counts(struct pmc_target *target, struct pmc_ledger *ledger)
{
	const struct pmc_context *context = pmc_first_context(target);
	const struct pmc_entry *entry = context->entries;
	struct pmc_line *line = ledger->lines;
	const struct pmc_line *end;

	if (likely(target->active))
		pmc_target_fold(target);

	ledger->solo_ns = context->enabled_ns + target->counts[PMC_SLOT_TIME];
	for (end = line + ledger->nr_lines; line < end; line++, entry++)
		line->solo_count = entry->tally.count + target->counts[entry->slots[0]];
	return pmc_context_sound(context) && !READ_ONCE(ledger->incomplete);
}

bool pmc_solo_start(struct pmc_ledger *ledger)
{
	lockdep_assert_held(&ledger->lock);
	return if_solo(ledger, start);
}

bool pmc_solo_stop(struct pmc_ledger *ledger)
{
	lockdep_assert_held(&ledger->lock);
	return if_solo(ledger, stop);
}

/* Fill in solo_ns and each line's solo_count, if they are exact. It takes no lock of the set's. */
bool pmc_solo_read(struct pmc_ledger *ledger)
{
	return if_solo(ledger, take_counts);
}
