// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "count/request.h"
#include "count/topology.h"
#include "metric/topdown.h"

/* How many threads may exit between two reads of the rows before any row is lost. */
#define EXIT_RECORDS 16384

static const char *const split_options[] = {
	[SPLIT_THREADS] = "--per-thread",
	[SPLIT_CPUS] = "-A",
	[SPLIT_CORES] = "--per-core",
	[SPLIT_DIES] = "--per-die",
	[SPLIT_SOCKETS] = "--per-socket",
	[SPLIT_NODES] = "--per-node",
};

/* What each -d adds, as in perf. */
static const char *const details[][7] = {
	{ "L1-dcache-loads", "L1-dcache-load-misses", "LLC-loads", "LLC-load-misses" },
	{ "L1-icache-loads", "L1-icache-load-misses", "dTLB-loads", "dTLB-load-misses",
	  "iTLB-loads", "iTLB-load-misses" },
	{ "L1-dcache-prefetches", "L1-dcache-prefetch-misses" },
};

void request_split(struct request *request, enum split split)
{
	if (request->split != SPLIT_NONE && request->split != split)
		fail(EXIT_USAGE, "choose either %s or %s", split_options[request->split],
		     split_options[split]);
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
		append_item(&request->typed_metrics, ",", argument);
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

struct pmc_options request_set_options(const struct request *request)
{
	return (struct pmc_options){
		.flags = PMC_CONFIG_ALLOW_ABSENT | targets_config(&request->targets) |
			 (request->rotate ? PMC_CONFIG_ROTATE : 0),
		.exit_records = request->split == SPLIT_THREADS ? EXIT_RECORDS : 0,
	};
}

static void apply_mode(const struct request *request, struct pmc_events *events)
{
	for (size_t i = 0; request->mode && i < pmc_events_count(events); i++) {
		const struct pmc_event_info *event = pmc_events_get(events, i);

		if (event->hardware && !event->mode)
			checked(pmc_events_set_mode(events, i, request->mode));
	}
}

static bool other_sets_are_open(void)
{
	char *state = read_line(SYSFS "/pmu/state");
	bool open = !state || !strcmp(state, "claimed");

	free(state);
	return open;
}

static bool has_room(const struct request *request, const struct pmc_events *defaults,
		     const bool *chosen)
{
	struct pmc_options options = request_set_options(request);
	struct pmc_events *events = events_new();
	struct pmc_set *set;
	bool room;

	for (size_t i = 0; i < pmc_events_count(defaults); i++)
		if (chosen[i])
			checked(pmc_events_copy(events, defaults, i));
	apply_mode(request, events);
	set = checked_object(pmc_open_with(events, &options, sizeof(options)));
	room = targets_have_room(&request->targets, set);
	pmc_close(set);
	pmc_events_free(events);
	return room;
}

/* Offers a counter to each event in turn, and to instructions before cycles. */
static void choose_defaults(const struct request *request, const struct pmc_events *defaults,
			    bool *chosen)
{
	for (int first = 1; first >= 0; first--) {
		for (size_t i = 0; i < pmc_events_count(defaults); i++) {
			const struct pmc_event_info *event = pmc_events_get(defaults, i);

			if (!event->hardware || first != !strcmp(event->name, "instructions"))
				continue;
			chosen[i] = true;
			chosen[i] = has_room(request, defaults, chosen);
		}
	}
}

void request_add_defaults(struct request *request)
{
	/* Each trial takes the PMU, which costs much unless another set has done so. */
	bool crowded = !request->rotate && other_sets_are_open();
	struct pmc_events *defaults = events_new();
	bool chosen[PMC_MAX_EVENTS] = {}, any_chosen = false;

	events_add_defaults(defaults);
	if (crowded)
		choose_defaults(request, defaults, chosen);
	for (size_t i = 0; i < pmc_events_count(defaults); i++) {
		const struct pmc_event_info *event = pmc_events_get(defaults, i);

		if (!crowded || !event->hardware || chosen[i])
			checked(pmc_events_copy(request->events, defaults, i));
		else
			append_item(&request->left_out, ", ", event->name);
		any_chosen |= chosen[i];
	}
	if (request->left_out && !any_chosen)
		warnx("other sets hold every counter, so no hardware event is counted");
	pmc_events_free(defaults);
}

static void add_details(struct request *request)
{
	for (size_t level = 0; level < MIN(request->detail, ARRAY_SIZE(details)); level++)
		for (const char *const *name = details[level]; *name; name++)
			events_need(request->events, *name, is_system_wide(&request->targets));
}

void request_complete(struct request *request, bool has_command)
{
	struct targets *targets = &request->targets;

	if (!has_command && !targets->count)
		targets_option(targets, 'a', NULL);
	if (request->split >= SPLIT_CPUS && targets->scope != SCOPE_CPUS)
		fail(EXIT_USAGE, "%s needs CPUs to count: %s", split_options[request->split],
		     targets->scope == SCOPE_CGROUPS ? "leave -G out" : "add -a or -C");
	if (request->split == SPLIT_THREADS && targets->scope == SCOPE_CPUS)
		fail(EXIT_USAGE, "--per-thread needs a command, -p or -t, and no CPUs");
	if (request->split > SPLIT_CPUS)
		topology_read(request->split);
	request->nr_listed = pmc_events_count(request->events);
	if (request->topdown_level)
		topdown_add(&request->metrics, request->topdown_level);
	metrics_bind(&request->metrics, request->events, is_system_wide(targets));
	if ((request->metrics.may_rotate || request->detail) && !request->in_passes &&
	    !request->regions)
		request->rotate = true;
	if (!pmc_events_count(request->events) && !request->no_defaults)
		request_add_defaults(request);
	add_details(request);
	apply_mode(request, request->events);
}

const char *request_shown_name(const struct request *request, size_t index)
{
	const struct pmc_event_info *event = pmc_events_get(request->events, index);

	if (index < request->nr_listed || !strstr(event->aliases, event->name) ||
	    (request->typed_metrics && strstr(request->typed_metrics, event->name)))
		return event->name;
	return event->canonical;
}

bool request_shows_event(const struct request *request, size_t event, const struct output *output)
{
	return output->form != FORM_PEOPLE || !is_share_event(&request->metrics, event);
}
