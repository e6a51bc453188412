/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_VIEWER_H
#define PMC_VIEWER_H

#include <linux/sched.h>

#include "context.h"

/**
 * struct pmc_viewer - the thread that has mapped a set's page
 * @mappings: of the page, each with a grant
 * @refreshes: attempts to bring the rdpmc grant into force
 * @exec_id: of the program that made them; a mapping can outlive an exec
 * @ungranted: the thread, until those end; only ever compared
 */
struct pmc_viewer {
	atomic_t mappings;
	u8 refreshes;
	u64 exec_id;
	const struct task_struct *ungranted;
};

/* Whether the caller is that thread, and should call pmc_viewer_refresh(). */
static inline bool pmc_viewer_lacks_grant(const struct pmc_viewer *viewer)
{
	return READ_ONCE(viewer->ungranted) == current;
}

void *pmc_viewer_page(struct pmc_viewer *viewer, struct pmc_ledger *ledger);
void pmc_viewer_refresh(struct pmc_viewer *viewer, struct pmc_ledger *ledger);

#endif /* PMC_VIEWER_H */
