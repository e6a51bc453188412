// SPDX-License-Identifier: GPL-2.0-only
/*
 * The page through which a set's only thread reads its totals with rdpmc.
 *
 * That thread is the page's only reader, and is never running in user space while
 * the page is written, so the writes need no ordering.
 */
#include <linux/gfp.h>

#include "compat.h"
#include "context.h"
#include "hooks/rdpmc.h"
#include "page.h"

/* Attempts to enable rdpmc before giving up. If root has disabled it, all of them fail. */
#define MAX_REFRESHES	8

/* Fill in the events. Returns their number, or 0 if rdpmc cannot give them all exactly. */
static u32 fill_page(const struct pmc_context *context, struct pmc_page *page)
{
	const struct pmc_set *set = context->set;
	const struct pmc_target *target = context->target;
	const struct pmc_entry *entry = context->entries;
	const struct pmc_entry *end = entry + set->nr_events;
	struct pmc_page_event *event = page->events;

	if (!context->running || !target->active || target->cpu < 0 || !set->plain ||
	    READ_ONCE(set->serials) != 1 || !pmc_context_valid(context))
		return 0;
	/* The thread can migrate between reading the page and rdpmc, so all CPUs must allow it. */
	if (!READ_ONCE(set->page.granted) || !pmc_rdpmc_enabled())
		return 0;
	if (target->fast_set != set && pmc_context_has_gaps(context))
		return 0;

	for (; entry < end; entry++, event++) {
		event->offset = entry->total.count + target->counts[entry->slots[0]];
		pmc_counters_describe(entry->slots[0], event);
	}
	return set->nr_events;
}

/* @target is loaded on this CPU, or on none. */
void pmc_pages_update(struct pmc_target *target)
{
	const struct pmc_context *context;

	lockdep_assert_held(&target->lock);

	pmc_for_each_context(context, target) {
		struct pmc_page *page = READ_ONCE(context->set->page.data);

		if (page && context->row.serial == 1) {
			page->nr_events = fill_page(context, page);
			page->sequence++;
		}
	}
}

/* Returns the context, if the caller is the only target that the set has ever had. */
static struct pmc_context *own_context(struct pmc_set *set)
{
	struct pmc_context *context;

	lockdep_assert_held(&set->lock);

	context = list_first_entry_or_null(&set->contexts, struct pmc_context, set_node);
	if (!context || set->serials != 1 || context->row.serial != 1 ||
	    context->target->task != current || context->inherit || context->dormant)
		return NULL;
	return context;
}

/* This is the program's first mapping, or the grant of its earlier ones has been revoked. */
static void await_grant(struct pmc_context *context)
{
	struct pmc_target *target = context->target;
	struct pmc_set *set = context->set;

	set->page.refreshes = 0;
	set->page.exec_id = current->self_exec_id;
	WRITE_ONCE(set->page.waiting, current);
	WRITE_ONCE(set->page.granted, false);

	raw_spin_lock_irq(&target->lock);
	target->mapped = true;
	pmc_pages_update(target);
	raw_spin_unlock_irq(&target->lock);
}

/* The struct pmc_page for the caller to map, or an ERR_PTR(). It lasts as long as @set. */
void *pmc_page_get(struct pmc_set *set)
{
	struct pmc_page *spare = (void *)get_zeroed_page(PMC_GFP_MAPPED);
	struct pmc_context *context;

	if (!spare)
		return ERR_PTR(-ENOMEM);

	pmc_set_lock(set);
	context = own_context(set);
	if (context && !set->page.data) {
		WRITE_ONCE(set->page.data, spare);
		spare = NULL;
	}
	if (context && set->plain &&
	    (!atomic_read(&set->page.mappings) || set->page.exec_id != current->self_exec_id))
		await_grant(context);
	pmc_set_unlock(set);

	free_page((unsigned long)spare);
	return context ? set->page.data : ERR_PTR(-EINVAL);
}

/* Try to bring the rdpmc grant into force on every CPU that the caller may be moved to. */
void pmc_page_refresh_grant(struct pmc_set *set)
{
	bool granted;

	if (!pmc_rdpmc_granted(current->mm) || pmc_rdpmc_refreshing())
		return;

	granted = pmc_rdpmc_refresh();
	WRITE_ONCE(set->page.granted, granted);
	if (granted || ++set->page.refreshes >= MAX_REFRESHES)
		WRITE_ONCE(set->page.waiting, NULL);
}
