// SPDX-License-Identifier: MIT
/*
 * Regions in a profile. The driver finds a thread's open region in a thread-local word, and the
 * spool says what the word means. Only the markers' slow paths store to it, so a program that is
 * not recorded pays nothing.
 *
 * Nobody is told of a failure here, which must not disturb the counts. A report shows it as
 * regions that have no samples or no name.
 */
#include <stdlib.h>

#include "../profile/sites.h"
#include "thread.h"

__per_thread volatile uint64_t pmc__region_word;

bool pmc__is_recorded(void)
{
	const char *spool = secure_getenv(PMC_SPOOL_VARIABLE);

	return spool && *spool;
}

void pmc__show_regions(void)
{
	static struct tracked_fd device = { .fd = -1 };
	static uint64_t registered_by = NOBODY;

	/* A forked child has its parent's word, and a descriptor for its parent's address space. */
	pmc__region_word = 0;
	if (pmc__is_of_this_process(registered_by) && pmc__fd_is_ours(&device))
		return;
	registered_by = pmc__claim_self();
	pmc__register_word(&device, &pmc__region_word, PMC_IOC_REGIONS);
}

void pmc__name_region(const struct slot *slot)
{
	struct pmc_record_region_name record = {
		.head.tag = PMC_TAG_REGION_NAME,
		.region = pmc__region_number(slot),
		.parent = pmc__region_number(slot->parent),
	};

	pmc__add_name(&record.head, pmc__slot_name(slot));
}
