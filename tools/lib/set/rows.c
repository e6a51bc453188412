// SPDX-License-Identifier: MIT
/* The totals of each thread or CPU of a set. */
#include <stdlib.h>
#include <sys/ioctl.h>

#include "../error.h"
#include "set.h"

#define FIRST_ROOM	16

struct pmc_row_list {
	struct pmc_row *rows;
	struct pmc_reading *readings;
	size_t nr_rows;
	size_t nr_events;
	uint64_t lost;
};

/* On success, or with ENOSPC, the list says how many rows there are. */
static int fetch(struct pmc_row_list *list, int fd, unsigned int flags, size_t room)
{
	struct pmc_rows request = {
		.size = sizeof(request),
		.flags = flags,
		.row_size = sizeof(*list->rows),
		.reading_size = sizeof(*list->readings),
		.nr_rows = room,
	};
	int result;

	free(list->rows);
	list->rows = calloc(room, request.row_size + list->nr_events * request.reading_size);
	if (!list->rows)
		return -1;
	list->readings = (struct pmc_reading *)(list->rows + room);
	request.rows = (uintptr_t)list->rows;
	request.readings = (uintptr_t)list->readings;
	result = ioctl(fd, PMC_IOC_READ_ROWS, &request);
	list->nr_rows = request.nr_rows;
	list->lost = request.lost;
	return result;
}

struct pmc_row_list *pmc_read_rows(struct pmc_set *set, unsigned int flags)
{
	struct pmc_row_list *list = calloc(1, sizeof(*list));

	if (!list) {
		no_memory();
		return NULL;
	}
	list->nr_events = set->events.count;

	/* Threads may be born between one try and the next. */
	while (fetch(list, set->fd, flags, list->nr_rows + list->nr_rows / 4 + FIRST_ROOM)) {
		if (errno != ENOSPC) {
			pmc__fail_system("read the set's rows");
			pmc_rows_free(list);
			return NULL;
		}
	}
	for (size_t row = 0; row < list->nr_rows; row++)
		pmc__explain_absent(&set->events, &list->readings[row * list->nr_events],
				    sizeof(*list->readings));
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
