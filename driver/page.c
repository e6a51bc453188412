// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps struct pmc_page true. Its only reader is the target thread, which is
 * never running in user space while this does, so no ordering is needed.
 */
#include "grant.h"
#include "page.h"

static bool describe_entry(const struct pmc_target *target, const struct pmc_entry *entry,
			   struct pmc_page_event *event)
{
	unsigned int counter = entry->slots[0];

	if (entry->placement != PMC_PLACED || entry->tally.elsewhere_ns)
		return false;

	event->offset = entry->tally.count + target->counts[counter];
	pmc_counters_describe(counter, event);
	return true;
}

/* Returns the number of events, or 0 if rdpmc cannot give them all exactly. */
static u32 describe(const struct pmc_context *context, struct pmc_page *page)
{
	const struct pmc_ledger *ledger = context->ledger;
	const struct pmc_target *target = context->target;
	unsigned int i;

	if (!context->running || target->cpu < 0 || !ledger->plain ||
	    READ_ONCE(ledger->serials) != 1 || !pmc_ledger_sound(ledger))
		return 0;
	/* The thread can be moved between its look at the page and its rdpmc. */
	if (!READ_ONCE(ledger->granted) || !pmc_grant_in_force())
		return 0;

	for (i = 0; i < ledger->nr_lines; i++)
		if (!describe_entry(target, &context->entries[i], &page->events[i]))
			return 0;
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
