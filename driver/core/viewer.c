// SPDX-License-Identifier: GPL-2.0-only
/* Gives a set's only thread its page, and sees that the thread may execute rdpmc. */
#include <linux/gfp.h>

#include "hooks/rdpmc.h"
#include "page.h"
#include "viewer.h"

/* If root has switched rdpmc off, no number of tries will do. */
#define MAX_REFRESHES	8

/* Returns the context, if the caller is the only target that the ledger has ever had. */
static struct pmc_context *own_context(struct pmc_ledger *ledger)
{
	struct pmc_context *context;

	lockdep_assert_held(&ledger->lock);

	context = list_first_entry_or_null(&ledger->contexts, struct pmc_context, ledger_node);
	if (!context || ledger->serials != 1 || context->row.serial != 1 ||
	    context->target->task != current || context->inherit || context->dormant)
		return NULL;
	return context;
}

/* Start afresh: any earlier mapping's grant has lapsed. */
static void await_grant(struct pmc_viewer *viewer, struct pmc_context *context)
{
	struct pmc_target *target = context->target;

	viewer->refreshes = 0;
	viewer->exec_id = current->self_exec_id;
	WRITE_ONCE(viewer->ungranted, current);
	WRITE_ONCE(context->ledger->granted, false);

	raw_spin_lock_irq(&target->lock);
	target->mapped = true;
	pmc_pages_update(target);
	raw_spin_unlock_irq(&target->lock);
}

/* The struct pmc_page for the caller to map, or an ERR_PTR(). It lasts as long as @ledger. */
void *pmc_viewer_page(struct pmc_viewer *viewer, struct pmc_ledger *ledger)
{
	struct pmc_page *spare = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	struct pmc_context *context;

	if (!spare)
		return ERR_PTR(-ENOMEM);

	pmc_ledger_lock(ledger);
	context = own_context(ledger);
	if (context && !ledger->page) {
		WRITE_ONCE(ledger->page, spare);
		spare = NULL;
	}
	if (context && ledger->plain &&
	    (!atomic_read(&viewer->mappings) || viewer->exec_id != current->self_exec_id))
		await_grant(viewer, context);
	pmc_ledger_unlock(ledger);

	free_page((unsigned long)spare);
	return context ? ledger->page : ERR_PTR(-EINVAL);
}

void pmc_viewer_refresh(struct pmc_viewer *viewer, struct pmc_ledger *ledger)
{
	bool granted;

	if (!pmc_grant_held(current->mm) || pmc_grant_refreshing())
		return;

	granted = pmc_grant_refresh();
	WRITE_ONCE(ledger->granted, granted);
	if (granted || ++viewer->refreshes >= MAX_REFRESHES)
		WRITE_ONCE(viewer->ungranted, NULL);
}
