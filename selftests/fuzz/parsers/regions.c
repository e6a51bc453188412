// SPDX-License-Identifier: GPL-2.0-only
/* The slots that a measured program leaves in its collector's memory. */
#include "../../../tools/lib/regions/arena.h"
#include "harness.h"

#define NR_EVENTS	2

static void read_regions(const struct pmc_regions *regions, unsigned int flags)
{
	struct pmc_region_list *list = pmc_regions_read(regions, flags);
	const struct pmc_region *region;

	for (size_t i = 0; (region = pmc_region_list_get(list, i)); i++) {
		const struct pmc_region_count *count = pmc_region_list_reading(list, i, 0);

		assert(strlen(region->name) < PMC_REGION_NAME_SIZE);
		assert(region->depth < PMC_REGION_MAX_DEPTH && count->self <= count->inclusive);
		assert(count->status <= PMC_STATUS_NOT_SUPPORTED);
		assert(count->marks >> count->status == (count->status != PMC_STATUS_EXACT));
	}
	pmc_region_list_free(list);
}

void parse(const char *input, size_t size)
{
	size_t nr_slots = size / pmc__slot_size(NR_EVENTS);
	size_t length = nr_slots * pmc__slot_size(NR_EVENTS);
	struct arena *arena = aligned_alloc(CACHE_LINE, sizeof(*arena) + length);
	struct pmc_regions regions = { .arena = arena, .nr_events = NR_EVENTS,
				       .nr_counted = NR_EVENTS };

	*arena = (struct arena){ .nr_slots = nr_slots };
	memcpy(arena->slots, input, length);
	read_regions(&regions, 0);
	read_regions(&regions, PMC_REGIONS_PER_THREAD);
	free(arena);
}
