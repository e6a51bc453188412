// SPDX-License-Identifier: MIT
/* A set's totals. */
#include <sys/ioctl.h>

#include "../error.h"
#include "set.h"

static struct pmc_reading *reading_at(void *readings, size_t index, size_t size)
{
	return (struct pmc_reading *)((char *)readings + index * size);
}

void pmc__explain_absent(const struct pmc_events *events, void *readings, size_t size)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i]->absent)
			reading_at(readings, i, size)->reason = events->items[i]->absent;
}

static __cold int no_room(const struct pmc_set *set, size_t count)
{
	return pmc__fail(ENOSPC, PMC_REASON_MALFORMED,
			 "the set has %zu events, but there is room for %zu", set->events.count,
			 count);
}

int pmc_read_full(struct pmc_set *set, struct pmc_reading *readings, size_t count, size_t size)
{
	struct pmc_totals totals = {
		.size = sizeof(totals),
		.readings = (uintptr_t)readings,
		.nr_readings = set->events.count,
		.reading_size = size <= PMC_MAX_STRUCT_SIZE ? size : UINT32_MAX,
	};
	uint32_t statuses = PMC_STATUS_EXACT;

	if (count < set->events.count)
		return no_room(set, count);
	if (ioctl(set->fd, PMC_IOC_READ, &totals))
		return pmc__fail_system("read the set");
	for (size_t i = 0; i < set->events.count; i++)
		statuses |= reading_at(readings, i, size)->status;
	if (statuses == PMC_STATUS_EXACT)
		return 0;
	pmc__explain_absent(&set->events, readings, size);
	return 1;
}

/* Out of line, so that pmc_read() needs no stack frame. */
static __attribute__((__noinline__)) int read_slowly(struct pmc_set *set, uint64_t *values)
{
	struct pmc_reading readings[PMC_MAX_EVENTS];
	size_t count = set->events.count;
	int result;

	if (pmc__may_read_page(set) && pmc__read_page(set->page, values, count))
		return 0;
	result = pmc_read_full(set, readings, count, sizeof(readings[0]));
	for (size_t i = 0; result >= 0 && i < count; i++)
		values[i] = readings[i].value;
	return result;
}

int pmc_read(struct pmc_set *set, uint64_t *values, size_t count)
{
	size_t nr_events = set->events.count;

	if (unlikely(count < nr_events))
		return no_room(set, count);
	if (likely(pmc__may_read_page(set) && pmc__try_page(set->page, values, nr_events)))
		return 0;
	return read_slowly(set, values);
}

int pmc_uses_rdpmc(const struct pmc_set *set)
{
	return pmc__may_read_page(set) && PAGE_READ(set->page->nr_events);
}
