// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "count/passes.h"
#include "util/lookup.h"

/* The cross-check counts this in every pass, to show whether all passes did the same work. */
#define CHECK_EVENT			"instructions:u"
#define TOLERANCE_PERCENT	0.1

#define NOT_FOUND SIZE_MAX

/* How many passes that refused a similar metric are still tried, as they may have its events. */
#define LOOK_BACK 8

struct planner {
	struct passes passes;
	const struct pmc_events *events;
	bool cross_check;
	bool *placed;		/* for each event */
	struct hash first_open;	/* by demand_of(), the first pass that has not refused it */
	size_t nr_split;	/* the metrics that fit no single pass */
};

static size_t find_member(const struct pass *pass, size_t event)
{
	for (size_t i = 0; i < pass->nr_members; i++)
		if (pass->members[i] == event)
			return i;
	return NOT_FOUND;
}

/* The first pass that counts all these events. Every pass has an elapsed time. */
static size_t find_pass(const struct passes *passes, const size_t *events, size_t count)
{
	for (size_t pass = 0; pass < passes->count; pass++) {
		size_t i = 0;

		while (i < count && (events[i] == INPUT_ELAPSED ||
				     find_member(&passes->list[pass], events[i]) != NOT_FOUND))
			i++;
		if (i == count)
			return pass;
	}
	return NOT_FOUND;
}

/* Adds an event with the rest of its group, unless the pass has it. */
static void add_member(struct pass *pass, const struct pmc_events *all, size_t event)
{
	uint32_t group;

	if (event == INPUT_ELAPSED || find_member(pass, event) != NOT_FOUND)
		return;
	group = pmc_events_get(all, event)->group;
	while (group && event && pmc_events_get(all, event - 1)->group == group)
		event--;
	do {
		*APPEND(pass->members, pass->nr_members) = event++;
	} while (group && event < pmc_events_count(all) &&
		 pmc_events_get(all, event)->group == group);
}

/* Only the driver knows which events can share the counters, so try to open them. */
static bool fits(const struct pmc_events *events)
{
	const struct pmc_options options = { .flags = PMC_CONFIG_ALLOW_ABSENT };
	struct pmc_set *set;

	if (pmc_events_count(events) > PMC_MAX_EVENTS)
		return false;
	set = pmc_open_with(events, &options, sizeof(options));
	if (!set && pmc_error_reason() != PMC_REASON_TOO_MANY_EVENTS)
		fail_pmc();
	pmc_close(set);
	return set;
}

static bool try_add(struct pass *pass, const struct pmc_events *all, const size_t *wanted,
		    size_t count, bool cross_check)
{
	struct pmc_events *events = events_new();
	size_t nr_before = pass->nr_members;
	int check_index = -1;

	for (size_t i = 0; i < count; i++)
		add_member(pass, all, wanted[i]);
	for (size_t i = 0; i < pass->nr_members; i++)
		checked(pmc_events_copy(events, all, pass->members[i]));
	if (cross_check)
		check_index = events_need(events, CHECK_EVENT, false);
	if (!fits(events)) {
		pass->nr_members = nr_before;
		pmc_events_free(events);
		return false;
	}
	pmc_events_free(pass->events);
	pass->events = events;
	pass->check_index = check_index;
	return true;
}

/* Sums up what events ask of the counters. A pass with no room for them has none for their like. */
static struct key demand_of(const struct pmc_events *all, const size_t *wanted, size_t count)
{
	uint64_t counters = UINT64_MAX, nr_terms = 0, registers = 0;
	struct pass whole = {};

	for (size_t i = 0; i < count; i++)
		add_member(&whole, all, wanted[i]);
	for (size_t i = 0; i < whole.nr_members; i++) {
		const struct pmc_event_info *event = pmc_events_get(all, whole.members[i]);
		struct pmc_query query;

		/* The event's code tells which second register it takes. */
		if (event->extra)
			registers += event->config & PMC_SELECT_EVENT;
		checked(pmc_events_query(all, whole.members[i], &query, sizeof(query)));
		for (size_t term = 0; !query.reason && term < query.nr_terms; term++, nr_terms++)
			counters &= query.counters[term];
	}
	free(whole.members);
	return KEY(counters, registers << 32 | nr_terms);
}

/* Returns the first pass from @first on that has room for all the events, or a new one. */
static size_t add_from(struct planner *planner, size_t first, const size_t *wanted, size_t count)
{
	struct passes *passes = &planner->passes;
	struct pass pass = {};

	for (size_t i = first; i < passes->count; i++)
		if (try_add(&passes->list[i], planner->events, wanted, count, planner->cross_check))
			return i;
	if (!try_add(&pass, planner->events, wanted, count, planner->cross_check)) {
		free(pass.members);
		return NOT_FOUND;
	}
	*APPEND(passes->list, passes->count) = pass;
	return passes->count - 1;
}

/* Each try opens a set, so no pass is asked again for what it has refused. */
static bool place(struct planner *planner, const size_t *wanted, size_t count)
{
	struct key demand = demand_of(planner->events, wanted, count);
	size_t *open = hash_obtain(&planner->first_open, demand, sizeof(*open));
	size_t index = add_from(planner, *open - (count > 1 ? MIN(*open, LOOK_BACK) : 0), wanted,
				count);

	if (index == NOT_FOUND)
		return false;
	*open = MAX(*open, index);
	for (size_t i = 0; i < planner->passes.list[index].nr_members; i++)
		planner->placed[planner->passes.list[index].members[i]] = true;
	return true;
}

void passes_free(struct passes *passes)
{
	for (size_t i = 0; i < passes->count; i++) {
		pmc_events_free(passes->list[i].events);
		free(passes->list[i].members);
	}
	free(passes->list);
	free(passes->sources);
	*passes = (struct passes){};
}

static bool counts_an_event(const struct metric *metric)
{
	for (size_t i = 0; i < metric->nr_inputs; i++)
		if (metric->inputs[i] != INPUT_ELAPSED)
			return true;
	return false;
}

static void place_metrics(struct planner *planner, const struct metrics *metrics)
{
	for (size_t i = 0; i < metrics->count; i++) {
		const struct metric *metric = &metrics->list[i];

		if (counts_an_event(metric) &&
		    find_pass(&planner->passes, metric->inputs, metric->nr_inputs) == NOT_FOUND)
			planner->nr_split += !place(planner, metric->inputs, metric->nr_inputs);
	}
}

/* Returns false if some group leaves no counter for CHECK_EVENT. */
static bool place_events(struct planner *planner)
{
	for (size_t event = 0; event < pmc_events_count(planner->events); event++) {
		const struct pmc_event_info *info = pmc_events_get(planner->events, event);
		/* The task clock is divided by the first pass's elapsed time, so it goes there. */
		bool wants_first_pass = !info->hardware && !info->group;

		if ((planner->placed[event] && !wants_first_pass) || place(planner, &event, 1))
			continue;
		if (planner->cross_check)
			return false;
		fail(EXIT_TROUBLE,
		     "the group of '%s' needs more counters than this CPU has; split it",
		     info->name);
	}
	return true;
}

/* Gives no passes if some group leaves no counter for CHECK_EVENT. */
static struct passes plan(const struct pmc_events *events, const struct metrics *metrics,
			  bool cross_check, size_t *nr_split)
{
	struct planner planner = {
		.events = events,
		.cross_check = cross_check,
		.placed = new_array(pmc_events_count(events), sizeof(*planner.placed)),
	};

	place_metrics(&planner, metrics);
	if (!place_events(&planner))
		passes_free(&planner.passes);
	free(planner.placed);
	*nr_split = planner.nr_split;
	return planner.passes;
}

struct passes passes_plan(const struct pmc_events *events, const struct metrics *metrics,
			  bool cross_check)
{
	size_t split_plain, split_with_check;
	struct passes plain = plan(events, metrics, false, &split_plain), with_check;

	/* A metric of the time alone still needs a run. */
	if (!plain.count)
		*APPEND(plain.list, plain.count) = (struct pass){
			.events = events_new(),
			.check_index = -1,
		};
	if (!cross_check || plain.count == 1)
		return plain;
	with_check = plan(events, metrics, true, &split_with_check);
	/* The cross-check takes a counter from each pass. Accept up to 50% more passes for it. */
	if (with_check.count && 2 * with_check.count <= 3 * plain.count &&
	    split_with_check == split_plain) {
		passes_free(&plain);
		return with_check;
	}
	passes_free(&with_check);
	return plain;
}

/* An event's own count is that of the first pass that has it. */
static void find_sources(struct passes *passes, size_t nr_events)
{
	passes->sources = new_array(nr_events, sizeof(*passes->sources));
	passes->nr_events = nr_events;
	passes->nr_sources = nr_events;
	for (size_t pass = passes->count; pass--;)
		for (size_t i = 0; i < passes->list[pass].nr_members; i++)
			passes->sources[passes->list[pass].members[i]] =
				(struct count_source){ pass, i };
}

/* @shared is the pass that has all of the metric's inputs, or NOT_FOUND. */
static struct count_source source_of(const struct passes *passes, size_t shared, size_t input)
{
	if (input == INPUT_ELAPSED)
		return (struct count_source){ shared == NOT_FOUND ? 0 : shared, INPUT_ELAPSED };
	if (shared == NOT_FOUND)
		return passes->sources[input];
	return (struct count_source){ shared, find_member(&passes->list[shared], input) };
}

void passes_bind(struct passes *passes, const struct pmc_events *events, struct metrics *metrics)
{
	find_sources(passes, pmc_events_count(events));
	for (size_t m = 0; m < metrics->count; m++) {
		struct metric *metric = &metrics->list[m];
		size_t shared = find_pass(passes, metric->inputs, metric->nr_inputs);

		for (size_t i = 0; i < metric->nr_inputs; i++) {
			struct count_source source = source_of(passes, shared, metric->inputs[i]);

			metric->inputs[i] = passes->nr_sources;
			*APPEND(passes->sources, passes->nr_sources) = source;
		}
	}
}

/* The passes of one run. After an interrupt, only the first few have been made. */
struct parts {
	const struct passes *passes;
	const struct snapshot *list;
	size_t count;
	bool statuses_differ;
};

/* Whether the passes did the same work in one row. */
struct agreement {
	double least, most;	/* instructions */
	bool calls_differ;	/* of a region */
	bool unchecked;		/* some pass has no exact count of instructions */
};

static struct agreement check_agreement(const struct parts *parts, const struct row *like)
{
	struct agreement agreement = { .least = NAN, .most = NAN };

	for (size_t i = 0; i < parts->count; i++) {
		const struct row *row = snapshot_find(&parts->list[i], like);
		int index = parts->passes->list[i].check_index;
		const struct count *check = row && index >= 0 ? &row->counts[index] : NULL;

		if (check && has_value(check)) {
			agreement.least = fmin(agreement.least, check->value);
			agreement.most = fmax(agreement.most, check->value);
		}
		agreement.unchecked |= !check || !is_exact(check);
		agreement.calls_differ |= !row || row->entries.calls != like->entries.calls;
	}
	return agreement;
}

static double percent_difference(const struct agreement *agreement)
{
	return percent_of(agreement->most - agreement->least, agreement->least);
}

static void warn_of_differences(const struct parts *parts)
{
	struct agreement whole = check_agreement(parts, parts->list->rows);

	if (percent_difference(&whole) > TOLERANCE_PERCENT)
		warnx("the passes differed by %.2f%%: they ran %.0f to %.0f instructions",
		      percent_difference(&whole), whole.least, whole.most);
	if (parts->statuses_differ)
		warnx("the passes ended with different exit statuses");
}

/* With @may_differ, any figure that combines the count with another pass's gets a mark. */
static struct count count_from(const struct parts *parts, const struct row *like,
			       struct count_source source, bool may_differ)
{
	const struct snapshot *part = &parts->list[source.pass];
	const struct row *row = snapshot_find(part, like);
	struct count count;

	if (source.pass >= parts->count)
		return count_absent(REASON_INTERRUPTED);
	if (!row)
		return count_absent(REASON_NO_SUCH_REGION);
	count = source.member == INPUT_ELAPSED ? mean_times(part, 1, row).elapsed :
						 row->counts[source.member];
	count.pass = may_differ ? source.pass + 1 : 0;
	return count;
}

/* Returns whether the passes entered a region equally often. */
static bool join_row(const struct parts *parts, const struct row *like, struct snapshot *totals)
{
	struct agreement agreement = check_agreement(parts, like);
	struct count *counts = snapshot_add_row(totals, like)->counts;
	bool differ = percent_difference(&agreement) > TOLERANCE_PERCENT ||
		      agreement.calls_differ || parts->statuses_differ;

	for (size_t i = 0; i < totals->nr_counts; i++) {
		bool of_metric = i >= parts->passes->nr_events;

		counts[i] = count_from(parts, like, parts->passes->sources[i],
				       differ || (of_metric && agreement.unchecked));
	}
	return !agreement.calls_differ;
}

static bool is_in_earlier_pass(const struct parts *parts, size_t pass, const struct row *row)
{
	for (size_t i = 0; i < pass; i++)
		if (snapshot_find(&parts->list[i], row))
			return true;
	return false;
}

/* The times are those of the first pass. Returns whether the passes entered the same regions. */
static bool join_passes(const struct parts *parts, struct snapshot *totals)
{
	bool same_calls = true;

	*totals = parts->list[0];
	totals->rows = NULL;
	totals->nr_rows = 0;
	totals->nr_counts = parts->passes->nr_sources;
	for (size_t pass = 0; pass < parts->count; pass++) {
		const struct snapshot *part = &parts->list[pass];

		for (size_t i = 0; i < part->nr_rows; i++)
			if (!is_in_earlier_pass(parts, pass, &part->rows[i]))
				same_calls &= join_row(parts, &part->rows[i], totals);
		totals->markers_failed |= part->markers_failed;
	}
	snapshot_sort(totals);
	return same_calls;
}

struct snapshot passes_join(const struct passes *passes, const struct snapshot *list)
{
	struct parts parts = { .passes = passes, .list = list, .count = passes->count };
	struct snapshot totals;

	join_passes(&parts, &totals);
	return totals;
}

bool passes_run(const struct passes *passes, const struct request *request, struct timing *timing,
		struct command *command, struct snapshot *totals)
{
	struct snapshot *list = new_array(passes->count, sizeof(*list));
	struct parts parts = { .passes = passes, .list = list };
	int status = 0;
	bool started;

	do {
		started = run_counted(request, passes->list[parts.count].events, timing, command,
				      &list[parts.count]);
		parts.statuses_differ |= parts.count && command->status != status;
		status = status ?: command->status;
	} while (started && ++parts.count < passes->count && !interruption());
	if (started) {
		warn_of_differences(&parts);
		if (!join_passes(&parts, totals))
			warnx("the passes did not enter the same regions equally often");
		command->status = status;
	}
	for (size_t i = 0; i < passes->count; i++)
		snapshot_free(&list[i]);
	free(list);
	return started;
}
