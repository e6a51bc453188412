// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps struct pmc_page true. Its only reader is the target thread, which is
 * never running in user space while this does, so no ordering is needed.
 */
#include "hooks/rdpmc.h"
#include "page.h"

/* Returns the number of events, or 0 if rdpmc cannot give them all exactly. */
static u32 describe(const struct pmc_context *context, struct pmc_page *page)
{
	const struct pmc_ledger *ledger = context->ledger;
	const struct pmc_target *target = context->target;
	const struct pmc_entry *entry = context->entries;
	const struct pmc_entry *end = entry + ledger->nr_lines;
	struct pmc_page_event *event = page->events;

	if (!context->running || !target->active || target->cpu < 0 || !ledger->plain ||
	    READ_ONCE(ledger->serials) != 1 || !pmc_context_sound(context))
		return 0;
	/* The thread can be moved between its look at the page and its rdpmc. */
	if (!READ_ONCE(ledger->granted) || !pmc_grant_in_force())
		return 0;
	if (target->solo != ledger && pmc_context_has_gaps(context))
		return 0;

	for (; entry < end; entry++, event++) {
		event->offset = entry->tally.count + target->counts[entry->slots[0]];
		pmc_counters_describe(entry->slots[0], event);
	}
	return ledger->nr_lines;
}

/* @target is loaded on this CPU, or on none. */
void pmc_pages_update(const struct pmc_target *target)
{
	const struct pmc_context *context;

	lockdep_assert_held(&target->lock);

	pmc_for_each_context(context, target) {
		struct pmc_page *page = READ_ONCE(context->ledger->page);

		if (page && context->row.serial == 1) {
			page->nr_events = describe(context, page);
			page->sequence++;
		}
	}
}
