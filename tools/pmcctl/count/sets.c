// SPDX-License-Identifier: GPL-2.0-or-later
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "count/request.h"
#include "monitor/description.h"

/* The metrics' inputs are numbered by the request's events, so a pass's set has none. */
static char *describe(const struct request *request, const struct pmc_events *events, size_t index)
{
	size_t nr_sets = index ? 1 : targets_nr_sets(&request->targets);
	const struct metrics none = {};
	char *text = description_make(events, events == request->events ? &request->metrics : &none,
				      nr_sets);

	if (strlen(text) <= PMC_MAX_DESCRIPTION)
		return text;
	if (!index)
		warnx("the metrics take over %d KiB, so 'pmcctl show' will leave them out",
		      PMC_MAX_DESCRIPTION >> 10);
	free(text);
	return description_make(events, &none, nr_sets);
}

static struct pmc_set *open_one(const struct request *request, const struct pmc_events *events,
				size_t index)
{
	struct pmc_options options = request_set_options(request);
	struct targets targets = targets_of_set(&request->targets, index);
	char *description = NULL;
	struct pmc_set *set;

	if (request->name) {
		description = describe(request, events, index);
		options.name = name_of_set(request->name, index);
		options.description = description;
		options.description_size = strlen(description);
		options.flags |= request->has_readers ? PMC_CONFIG_READERS : 0;
		options.readers = request->readers;
	}
	set = checked_object(pmc_open_with(events, &options, sizeof(options)));
	free(description);
	targets_attach(&targets, set);
	return set;
}

struct sets sets_open(const struct request *request, const struct pmc_events *events)
{
	struct pmc_events *stand_in = NULL;
	struct sets sets = {};

	/* A set follows the targets even if only time is measured, and it needs an event. */
	if (!pmc_events_count(events)) {
		stand_in = events_new();
		checked(pmc_events_add(stand_in, "task-clock"));
	}
	for (size_t i = 0; i < targets_nr_sets(&request->targets); i++)
		*APPEND(sets.list, sets.count) = open_one(request, stand_in ?: events, i);
	pmc_events_free(stand_in);
	return sets;
}

void sets_start(const struct sets *sets)
{
	for (size_t i = 0; i < sets->count; i++)
		checked(pmc_start(sets->list[i]));
}

void sets_stop(const struct sets *sets)
{
	for (size_t i = 0; i < sets->count; i++)
		checked(pmc_stop(sets->list[i]));
}

void sets_seal(const struct sets *sets)
{
	for (size_t i = 0; i < sets->count; i++)
		checked(pmc_seal(sets->list[i]));
}

bool sets_have_exits(const struct sets *sets)
{
	for (size_t i = 0; i < sets->count; i++) {
		struct pollfd exits = { .fd = pmc_get_fd(sets->list[i]), .events = POLLIN };

		if (poll(&exits, 1, 0) > 0 && exits.revents & POLLIN)
			return true;
	}
	return false;
}

void sets_close(struct sets *sets)
{
	for (size_t i = 0; i < sets->count; i++)
		pmc_close(sets->list[i]);
	free(sets->list);
}
