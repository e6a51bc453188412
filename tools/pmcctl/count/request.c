// SPDX-License-Identifier: GPL-2.0-or-later
#include "count/request.h"

/* How many threads may exit between two reads of the rows before any row is lost. */
#define EXIT_RECORDS 16384

void request_split(struct request *request, enum split split)
{
	if (request->split != SPLIT_NONE && request->split != split)
		fail(EXIT_USAGE, "choose either -A or --per-thread");
	request->split = split;
}

bool request_option(struct request *request, int option, const char *argument)
{
	switch (option) {
	case 'e':
		checked(pmc_events_add(request->events, argument));
		return true;
	case 'M':
		metrics_parse(&request->metrics, argument);
		return true;
	case 'A':
		request_split(request, SPLIT_CPUS);
		return true;
	case OPTION_ROTATE:
		request->rotate = true;
		return true;
	}
	return targets_option(&request->targets, option, argument);
}

void request_complete(struct request *request, bool has_command)
{
	struct targets *targets = &request->targets;

	if (!has_command && !targets->count)
		targets_option(targets, 'a', NULL);
	if (request->split == SPLIT_CPUS && !targets->on_cpus)
		fail(EXIT_USAGE, "-A needs CPUs to count: add -a or -C");
	if (request->split == SPLIT_THREADS && targets->on_cpus)
		fail(EXIT_USAGE, "--per-thread needs a command, -p or -t, and no CPUs");
	metrics_bind(&request->metrics, request->events, targets->on_cpus);
	if (!pmc_events_count(request->events))
		events_add_defaults(request->events);
}

struct pmc_set *request_open(const struct request *request, const struct pmc_events *events)
{
	struct pmc_options options = {
		.flags = PMC_CONFIG_ALLOW_ABSENT,
		.exit_records = request->split == SPLIT_THREADS ? EXIT_RECORDS : 0,
		.name = request->name,
	};
	struct pmc_set *set;

	if (request->targets.on_cpus)
		options.flags |= PMC_CONFIG_CPUS;
	if (request->rotate)
		options.flags |= PMC_CONFIG_ROTATE;
	set = checked_object(pmc_open_with(events, &options, sizeof(options)));
	targets_attach(&request->targets, set);
	return set;
}
