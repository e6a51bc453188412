// SPDX-License-Identifier: GPL-2.0-only
/* Lists of events, as an argument and as @FILE. */
#include <libpmc.h>
#include <stdio.h>

#include "harness.h"

static void check_canonical(const struct pmc_event_info *event)
{
	struct pmc_events *again = pmc_events_new();
	const struct pmc_event_info *same;

	assert(!pmc_events_add(again, event->canonical) && pmc_events_count(again) == 1);
	same = pmc_events_get(again, 0);
	assert(same->kind == event->kind && same->config == event->config);
	assert(!strcmp(same->canonical, event->canonical));
	pmc_events_free(again);
}

static size_t count_events(const char *text)
{
	struct pmc_events *events = pmc_events_new();
	int error = pmc_events_add(events, text);
	size_t count = pmc_events_count(events);

	assert(error ? !count && *pmc_error() : count);
	for (size_t i = 0; i < count; i++)
		if (!pmc_events_get(events, i)->absent)
			check_canonical(pmc_events_get(events, i));
	pmc_events_free(events);
	return count;
}

void parse(const char *input, size_t size)
{
	size_t count = count_events(input), in_file;
	char reference[64];

	snprintf(reference, sizeof(reference), "@%s", as_file(input, size));
	in_file = count_events(reference);
	assert(!count || strlen(input) < size || in_file == count);
}
