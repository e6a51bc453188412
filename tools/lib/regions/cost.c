// SPDX-License-Identifier: MIT
/* Measures what markers add to the counts, by running an empty region inside another. */
#include <stdlib.h>

#include "../error.h"
#include "thread.h"

#define NR_TRIES	101

/* Of a usual length, and placed where strcmp() costs what it mostly does. */
static const char outer_name[] __attribute__((__aligned__(CACHE_LINE))) = "outer";
static const char inner_name[] __attribute__((__aligned__(CACHE_LINE))) = "inner";

struct tries {
	uint64_t outer[NR_TRIES];
	uint64_t inner[NR_TRIES];
};

/* Only the calls lie between the reads, as in a program that ignores their results. */
static __attribute__((__noinline__)) int mark(void)
{
	pmc_region_begin(outer_name);
	pmc_region_begin(inner_name);
	pmc_region_end(inner_name);
	return pmc_region_end(outer_name) ? -1 : 0;
}

static uint64_t take_count(struct slot *slot, size_t event)
{
	uint64_t count = slot->counts[event];

	slot->counts[event] = 0;
	return count;
}

static struct count median(const struct thread *thread, size_t event, uint64_t *values)
{
	struct status status = pmc__load_status(thread->root, thread->nr_events, event);
	struct count count;

	pmc__sort_values(values, NR_TRIES);
	count = count_exact(values[NR_TRIES / 2]);
	PMC_MERGE_STATUS(&count, &status);
	return count;
}

static int try_markers(struct thread *thread, struct tries *tries)
{
	struct slot *outer, *inner;

	for (size_t try = 0; try < NR_TRIES; try++) {
		if (mark())
			return -1;
		outer = pmc__find_region(thread, thread->root, outer_name);
		inner = outer ? pmc__find_region(thread, outer, inner_name) : NULL;
		if (!inner)
			return -1;
		for (size_t i = 0; i < thread->nr_events; i++) {
			tries[i].outer[try] = take_count(outer, i);
			tries[i].inner[try] = take_count(inner, i);
		}
	}
	return 0;
}

static int measure(struct thread *thread, void *argument)
{
	struct tries *tries = calloc(thread->nr_events, sizeof(*tries));
	int result = tries ? try_markers(thread, tries) : no_memory();
	struct marker_cost *costs = argument;

	for (size_t i = 0; !result && i < thread->nr_events; i++) {
		costs[i].inside = median(thread, i, tries[i].inner);
		costs[i].pair = count_subtract(median(thread, i, tries[i].outer), costs[i].inside);
	}
	free(tries);
	return result;
}

int pmc__measure_markers(const struct pmc_regions *regions, struct marker_cost *costs)
{
	if (regions->nr_counted && pmc__run_trial(regions, measure, costs))
		return pmc__prefix_error("cannot measure the markers' cost");
	return 0;
}
