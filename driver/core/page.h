/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PAGE_H
#define PMC_PAGE_H

#include <linux/sched.h>

#include "set.h"
#include "target.h"

/* Whether the caller has mapped the set's page, and should call pmc_page_refresh_grant(). */
static inline bool pmc_page_awaits_grant(const struct pmc_set *set)
{
	return READ_ONCE(set->page.waiting) == current;
}

void *pmc_page_get(struct pmc_set *set);
void pmc_page_refresh_grant(struct pmc_set *set);
void pmc_pages_update(struct pmc_target *target);

#endif /* PMC_PAGE_H */
