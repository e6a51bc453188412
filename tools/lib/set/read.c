// SPDX-License-Identifier: MIT
/* Reading a set: its totals, and its rows, which are the totals of each thread or CPU. */
#include <stdlib.h>
#include <sys/ioctl.h>

#include "../error.h"
#include "set.h"

#define MIN_CAPACITY	16

struct pmc_row_list {
	struct pmc_row *rows;
	struct pmc_reading *readings;
	size_t nr_rows;
	size_t nr_events;
	uint64_t lost;
};

static struct pmc_reading *reading_at(void *readings, size_t index, size_t size)
{
	return (struct pmc_reading *)((char *)readings + index * size);
}

int pmc__no_room(const struct pmc_set *set, size_t count)
{
	return pmc__fail(ENOSPC, PMC_REASON_MALFORMED,
			 "the set has %zu events, but there is room for %zu", set->nr_events,
			 count);
}

int pmc_read_full(struct pmc_set *set, struct pmc_reading *readings, size_t count, size_t size)
{
	struct pmc_totals totals = {
		.size = sizeof(totals),
		.readings = (uintptr_t)readings,
		.nr_readings = set->nr_events,
		.reading_size = size <= PMC_MAX_STRUCT_SIZE ? size : UINT32_MAX,
	};
	uint32_t statuses = PMC_STATUS_EXACT;

	if (count < set->nr_events)
		return pmc__no_room(set, count);
	if (unlikely(set->confined) && pmc__check_thread(set))
		return -1;
	if (ioctl(set->fd, PMC_IOC_READ, &totals))
		return pmc__fail_system("read the set");
	for (size_t i = 0; i < set->nr_events; i++)
		statuses |= reading_at(readings, i, size)->status;
	return statuses != PMC_STATUS_EXACT;
}

/* Out of line, so that pmc_read() needs no stack frame. */
static __attribute__((__noinline__)) int read_slowpath(struct pmc_set *set, uint64_t *values)
{
	struct pmc_reading readings[PMC_MAX_EVENTS];
	size_t count = set->nr_events;
	int result;

	if (pmc__may_read_page(set) &&
	    pmc__read_page(pmc__read_counters, set->page, values, count))
		return 0;
	result = pmc_read_full(set, readings, count, sizeof(readings[0]));
	for (size_t i = 0; result >= 0 && i < count; i++)
		values[i] = readings[i].value;
	return result;
}

int pmc_read(struct pmc_set *set, uint64_t *values, size_t count)
{
	size_t nr_events = set->nr_events;

	if (unlikely(count < nr_events))
		return pmc__no_room(set, count);
	if (likely(pmc__may_read_page(set) &&
		   pmc__try_page(pmc__read_counters, set->page, values, nr_events)))
		return 0;
	return read_slowpath(set, values);
}

int pmc_uses_rdpmc(const struct pmc_set *set)
{
	return pmc__may_read_page(set) && PAGE_READ(set->page->nr_events);
}

const struct pmc_page *pmc_get_page(const struct pmc_set *set)
{
	static const struct pmc_page empty_page;

	return pmc__may_read_page(set) ? set->page : &empty_page;
}

/* Sets the list's nr_rows on success, and also on ENOSPC, to the number needed. */
static int fetch(struct pmc_row_list *list, int fd, unsigned int flags, size_t capacity)
{
	struct pmc_rows request = {
		.size = sizeof(request),
		.flags = flags,
		.row_size = sizeof(*list->rows),
		.reading_size = sizeof(*list->readings),
		.nr_rows = capacity,
	};
	int result;

	free(list->rows);
	list->rows = calloc(capacity, request.row_size + list->nr_events * request.reading_size);
	if (!list->rows)
		return -1;
	list->readings = (struct pmc_reading *)(list->rows + capacity);
	request.rows = (uintptr_t)list->rows;
	request.readings = (uintptr_t)list->readings;
	result = ioctl(fd, PMC_IOC_READ_ROWS, &request);
	list->nr_rows = request.nr_rows;
	list->lost = request.lost;
	return result;
}

struct pmc_row_list *pmc_read_rows(struct pmc_set *set, unsigned int flags)
{
	struct pmc_row_list *list;

	if (set->confined && pmc__check_thread(set))
		return NULL;
	list = calloc(1, sizeof(*list));
	if (!list) {
		no_memory();
		return NULL;
	}
	list->nr_events = set->nr_events;

	/* Ask for more than the last count, since threads may be created between tries. */
	while (fetch(list, set->fd, flags, list->nr_rows + list->nr_rows / 4 + MIN_CAPACITY)) {
		if (errno != ENOSPC) {
			pmc__fail_system("read the set's rows");
			pmc_rows_free(list);
			return NULL;
		}
	}
	return list;
}

size_t pmc_rows_count(const struct pmc_row_list *rows)
{
	return rows->nr_rows;
}

uint64_t pmc_rows_lost(const struct pmc_row_list *rows)
{
	return rows->lost;
}

const struct pmc_row *pmc_rows_get(const struct pmc_row_list *rows, size_t row)
{
	return row < rows->nr_rows ? &rows->rows[row] : NULL;
}

const struct pmc_reading *pmc_rows_reading(const struct pmc_row_list *rows, size_t row,
					   size_t event)
{
	if (row >= rows->nr_rows || event >= rows->nr_events)
		return NULL;
	return &rows->readings[row * rows->nr_events + event];
}

void pmc_rows_free(struct pmc_row_list *rows)
{
	if (rows)
		free(rows->rows);
	free(rows);
}
