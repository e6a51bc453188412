// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>

#include "count/passes.h"

/* The cross-check counts this in every pass, to show whether all passes did the same work. */
#define CHECK_EVENT			"instructions:u"
#define TOLERANCE_PERCENT	0.1

#define NOT_FOUND SIZE_MAX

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

/* Puts events into the first pass that has room for them all, or into a new one. */
static bool place(struct passes *passes, const struct pmc_events *all, const size_t *wanted,
		  size_t count, bool cross_check)
{
	struct pass pass = {};

	for (size_t i = 0; i < passes->count; i++)
		if (try_add(&passes->list[i], all, wanted, count, cross_check))
			return true;
	if (!try_add(&pass, all, wanted, count, cross_check)) {
		free(pass.members);
		return false;
	}
	*APPEND(passes->list, passes->count) = pass;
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

/* Returns how many of the metrics fit no single pass. */
static size_t place_metrics(struct passes *passes, const struct pmc_events *events,
			    const struct metrics *metrics, bool cross_check)
{
	size_t nr_split = 0;

	for (size_t i = 0; i < metrics->count; i++) {
		const struct metric *metric = &metrics->list[i];

		if (counts_an_event(metric) &&
		    find_pass(passes, metric->inputs, metric->nr_inputs) == NOT_FOUND)
			nr_split += !place(passes, events, metric->inputs, metric->nr_inputs,
					   cross_check);
	}
	return nr_split;
}

/* Gives no passes if some group leaves no counter for CHECK_EVENT. */
static struct passes plan(const struct pmc_events *events, const struct metrics *metrics,
			  bool cross_check, size_t *nr_split)
{
	struct passes passes = {};

	*nr_split = place_metrics(&passes, events, metrics, cross_check);
	for (size_t event = 0; event < pmc_events_count(events); event++) {
		const struct pmc_event_info *info = pmc_events_get(events, event);
		/* The task clock is divided by the first pass's elapsed time, so it goes there. */
		bool wants_first_pass = !info->hardware && !info->group;

		if (!wants_first_pass && find_pass(&passes, &event, 1) != NOT_FOUND)
			continue;
		if (place(&passes, events, &event, 1, cross_check))
			continue;
		if (!cross_check)
			fail(EXIT_TROUBLE,
			     "the group of '%s' needs more counters than this CPU has; split it",
			     info->name);
		passes_free(&passes);
		break;
	}
	return passes;
}

struct passes passes_plan(const struct pmc_events *events, const struct metrics *metrics,
			  bool cross_check)
{
	size_t split_plain, split_with_check;
	struct passes plain = plan(events, metrics, false, &split_plain), with_check;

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

void passes_bind(struct passes *passes, const struct pmc_events *events, struct metrics *metrics)
{
	for (size_t m = 0; m < metrics->count; m++) {
		struct metric *metric = &metrics->list[m];
		size_t shared = find_pass(passes, metric->inputs, metric->nr_inputs);

		for (size_t i = 0; i < metric->nr_inputs; i++) {
			size_t event = metric->inputs[i];

			metric->inputs[i] = pmc_events_count(events) + passes->nr_sources;
			*APPEND(passes->sources, passes->nr_sources) = (struct source){
				.pass = shared != NOT_FOUND ? shared : find_pass(passes, &event, 1),
				.event = event,
			};
		}
	}
}

struct agreement {
	double least, most;	/* instructions */
	int status;
	bool statuses_differ;
	bool unchecked;		/* some pass has no exact count of instructions */
};

static void record_pass(struct agreement *agreement, const struct pass *pass, bool first,
			const struct count *counts, int status)
{
	const struct count *check = pass->check_index < 0 ? NULL : &counts[pass->check_index];

	if (check && has_value(check)) {
		agreement->least = fmin(agreement->least, check->value);
		agreement->most = fmax(agreement->most, check->value);
	}
	agreement->unchecked |= !check || !is_exact(check);
	agreement->statuses_differ |= !first && status != agreement->status;
	if (!agreement->status)
		agreement->status = status;
}

/* Returns whether there were any. */
static bool warn_of_differences(const struct agreement *agreement)
{
	double percent = percent_of(agreement->most - agreement->least, agreement->least);

	if (percent > TOLERANCE_PERCENT)
		warnx("the passes differed by %.2f%%: they ran %.0f to %.0f instructions",
		      percent, agreement->least, agreement->most);
	if (agreement->statuses_differ)
		warnx("the passes ended with different exit statuses");
	return percent > TOLERANCE_PERCENT || agreement->statuses_differ;
}

/* With @may_differ, any figure that combines the count with another pass's gets a mark. */
static struct count count_from(const struct passes *passes, const struct snapshot *parts,
			       struct source source, bool may_differ)
{
	const struct snapshot *part = &parts[source.pass];
	struct count count;

	if (!part->nr_rows)
		return count_absent(REASON_INTERRUPTED);
	if (source.event == INPUT_ELAPSED)
		count = count_exact(part->elapsed_ns);
	else
		count = part->rows->counts[find_member(&passes->list[source.pass], source.event)];
	count.pass = may_differ ? source.pass + 1 : 0;
	return count;
}

static void join_passes(const struct passes *passes, const struct snapshot *parts, size_t nr_events,
			const struct agreement *agreement, struct snapshot *totals)
{
	bool differ = warn_of_differences(agreement);
	struct count *counts;

	totals->nr_counts = nr_events + passes->nr_sources;
	totals->elapsed_ns = parts->elapsed_ns;
	counts = snapshot_add_row(totals)->counts;
	for (size_t event = 0; event < nr_events; event++) {
		struct source source = { find_pass(passes, &event, 1), event };

		counts[event] = count_from(passes, parts, source, differ);
	}
	for (size_t i = 0; i < passes->nr_sources; i++)
		counts[nr_events + i] = count_from(passes, parts, passes->sources[i],
						   differ || agreement->unchecked);
}

bool passes_run(const struct passes *passes, const struct request *request, struct timing *timing,
		struct command *command, struct snapshot *totals)
{
	struct snapshot *parts = new_array(passes->count, sizeof(*parts));
	struct agreement agreement = { .least = NAN, .most = NAN };
	bool started = true;

	for (size_t i = 0; i < passes->count && started && !interruption(); i++) {
		const struct pass *pass = &passes->list[i];

		started = run_counted(request, pass->events, timing, command, &parts[i]);
		if (started)
			record_pass(&agreement, pass, !i, parts[i].rows->counts, command->status);
	}
	if (started) {
		join_passes(passes, parts, pmc_events_count(request->events), &agreement, totals);
		command->status = agreement.status;
	}
	for (size_t i = 0; i < passes->count; i++)
		snapshot_free(&parts[i]);
	free(parts);
	return started;
}
