// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>

#include "count/passes.h"

/* The cross-check counts this in every pass, to show whether all passes did the same work. */
#define CHECK_EVENT			"instructions:u"
#define TOLERANCE_PERCENT	0.1

struct group {
	size_t first;
	size_t count;
};

static struct group group_at(const struct pmc_events *events, size_t first)
{
	uint32_t number = pmc_events_get(events, first)->group;
	size_t end = first + 1;

	while (number && end < pmc_events_count(events) &&
	       pmc_events_get(events, end)->group == number)
		end++;
	return (struct group){ first, end - first };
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

static bool try_add_group(struct pass *pass, const struct pmc_events *all, struct group group,
			  bool cross_check)
{
	struct pmc_events *events = events_new();
	int check_index = -1;

	for (size_t i = 0; i < pass->nr_members; i++)
		checked(pmc_events_copy(events, all, pass->members[i]));
	for (size_t i = 0; i < group.count; i++)
		checked(pmc_events_copy(events, all, group.first + i));
	if (cross_check)
		check_index = events_need(events, CHECK_EVENT, false);
	if (!fits(events)) {
		pmc_events_free(events);
		return false;
	}
	for (size_t i = 0; i < group.count; i++)
		*APPEND(pass->members, pass->nr_members) = group.first + i;
	pmc_events_free(pass->events);
	pass->events = events;
	pass->check_index = check_index;
	return true;
}

static bool add_group(struct passes *passes, const struct pmc_events *events, struct group group,
		      bool cross_check)
{
	for (size_t i = 0; i < passes->count; i++)
		if (try_add_group(&passes->list[i], events, group, cross_check))
			return true;
	return try_add_group(APPEND(passes->list, passes->count), events, group, cross_check);
}

void passes_free(struct passes *passes)
{
	for (size_t i = 0; i < passes->count; i++) {
		pmc_events_free(passes->list[i].events);
		free(passes->list[i].members);
	}
	free(passes->list);
	*passes = (struct passes){};
}

/* Gives no passes if some group leaves no counter for CHECK_EVENT. */
static struct passes plan(const struct pmc_events *events, bool cross_check)
{
	struct passes passes = {};
	struct group group;

	for (size_t next = 0; next < pmc_events_count(events); next += group.count) {
		group = group_at(events, next);
		if (add_group(&passes, events, group, cross_check))
			continue;
		if (!cross_check)
			fail(EXIT_TROUBLE,
			     "the group of '%s' needs more counters than this CPU has; split it",
			     pmc_events_get(events, next)->name);
		passes_free(&passes);
		break;
	}
	return passes;
}

struct passes passes_plan(const struct pmc_events *events, bool cross_check)
{
	struct passes plain = plan(events, false), with_check;

	if (!cross_check || plain.count == 1)
		return plain;
	with_check = plan(events, true);
	/* The cross-check takes a counter from each pass. Accept up to 50% more passes for it. */
	if (with_check.count && 2 * with_check.count <= 3 * plain.count) {
		passes_free(&plain);
		return with_check;
	}
	passes_free(&with_check);
	return plain;
}

struct agreement {
	double least, most;	/* instructions */
	int status;
	bool statuses_differ;
};

static void record_pass(struct agreement *agreement, const struct pass *pass, bool first,
			const struct pmc_reading *readings, int status)
{
	if (pass->check_index >= 0 && has_value(&readings[pass->check_index])) {
		agreement->least = fmin(agreement->least, readings[pass->check_index].value);
		agreement->most = fmax(agreement->most, readings[pass->check_index].value);
	}
	agreement->statuses_differ |= !first && status != agreement->status;
	if (!agreement->status)
		agreement->status = status;
}

static void warn_of_differences(const struct agreement *agreement)
{
	double percent = percent_of(agreement->most - agreement->least, agreement->least);

	if (percent > TOLERANCE_PERCENT)
		warnx("the passes differed by %.2f%%: they ran %.0f to %.0f instructions",
		      percent, agreement->least, agreement->most);
	if (agreement->statuses_differ)
		warnx("the passes ended with different exit statuses");
}

bool passes_run(const struct passes *passes, const struct request *request, struct timing *timing,
		struct command *command, struct snapshot *totals)
{
	struct agreement agreement = { .least = NAN, .most = NAN };
	struct pmc_reading *readings;

	totals->nr_events = pmc_events_count(request->events);
	readings = snapshot_add_row(totals)->readings;
	for (size_t i = 0; i < totals->nr_events; i++)
		readings[i] = not_counted(REASON_INTERRUPTED);
	for (size_t i = 0; i < passes->count && !interruption(); i++) {
		const struct pass *pass = &passes->list[i];
		struct snapshot part = {};

		if (!run_counted(request, pass->events, timing, command, &part))
			return false;
		for (size_t member = 0; member < pass->nr_members; member++)
			readings[pass->members[member]] = part.rows->readings[member];
		record_pass(&agreement, pass, !i, part.rows->readings, command->status);
		/*
		 * Use the first pass's elapsed time: the task clock, which is divided by it,
		 * needs no counter and so is counted in that pass.
		 */
		if (!i)
			totals->elapsed_ns = part.elapsed_ns;
		snapshot_free(&part);
	}
	warn_of_differences(&agreement);
	command->status = agreement.status;
	return true;
}
