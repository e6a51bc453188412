// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "compare/causes.h"
#include "compare/explain.h"
#include "output/table.h"
#include "util/events.h"
#include "util/text.h"

#define SHOWN_CALLERS	6

static bool can_be_sampled(const struct comparison *comparison, size_t event)
{
	return comparison->events[event]->hardware && !comparison->events[event]->absent;
}

/* The first gate's event, since that is the question asked; or else the steadiest one. */
static size_t default_event(const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->nr_gates; i++)
		if (can_be_sampled(comparison, comparison->gates[i].event))
			return comparison->gates[i].event;
	for (size_t i = 0; i < comparison->nr_events; i++)
		if (can_be_sampled(comparison, i) &&
		    !strcmp(comparison->events[i]->canonical, "instructions"))
			return i;
	for (size_t i = 0; i < comparison->nr_events; i++)
		if (can_be_sampled(comparison, i))
			return i;
	fail(EXIT_USAGE, "--explain needs a hardware event to sample; add -e instructions");
}

void explain_choose_event(struct comparison *comparison)
{
	if (comparison->sampled == NO_EVENT)
		comparison->sampled = default_event(comparison);
	if (!can_be_sampled(comparison, comparison->sampled))
		fail(EXIT_USAGE,
		     "--explain cannot sample %s, which is no hardware event of this CPU",
		     comparison->events[comparison->sampled]->name);
}

static const char *why_not_due(const struct comparison *comparison, const struct subject *subject)
{
	struct change change = subject_change(subject, comparison->sampled);

	if (!is_exact(&change.percent))
		return "there is no exact count to compare";
	if (!change.significant)
		return "the count did not change by more than it varies";
	if (!subject->reference->argv && !subject->reference->samples.tree)
		return "the baseline has no samples of this event; save it with --explain";
	return NULL;
}

bool explain_is_due(const struct comparison *comparison, const struct subject *subject)
{
	return subject->reference && !why_not_due(comparison, subject);
}

static const char *whole_name(const struct place *place)
{
	return place->function && strcmp(place->function, UNKNOWN) ? place->function : place->label;
}

static const char *short_name(const struct place *place)
{
	return whole_name(place) == place->function ? place->short_function : place->label;
}

static void put_step(json_object *object, const struct step *step)
{
	json_put_text(object, "function", whole_name(step->place));
	json_put_text(object, "object", step->place->object);
	json_put_text(object, "line", step->line);
}

static void put_path(json_object *object, const struct path *path, double whole)
{
	json_object *callers;

	put_step(object, path->steps);
	json_put_real(object, "change", path->change, 0);
	json_put_real(object, "error", path->error, 0);
	json_put_real(object, "share", percent_of(path->change, whole), 1);
	json_put_bool(object, "inclusive", path->inclusive);
	json_put_text(object, "callee", path->library ? whole_name(path->library) : NULL);
	json_put_text(object, "thread", path->thread ? path->thread->label : NULL);
	callers = json_put_array(object, "callers");
	for (size_t i = 1; i < path->nr_steps; i++)
		put_step(json_put_object(callers, NULL), &path->steps[i]);
}

enum { COL_SHARE, COL_CHANGE, COL_RELATION, COL_FUNCTION, COL_WHERE };

static const struct column columns[] = {
	[COL_SHARE] = { .heading = "SHARE", .type = COLUMN_PERCENT },
	[COL_CHANGE] = { .heading = "CHANGE", .flags = ALIGN_RIGHT },
	[COL_RELATION] = { .heading = "", .flags = ALIGN_RIGHT },
	[COL_FUNCTION] = { .heading = "FUNCTION" },
	[COL_WHERE] = { .heading = "WHERE" },
};

static void show_step(struct table *table, const char *relation, struct step step)
{
	const char *where = step.line ?: step.place->object;

	table_text(table, COL_RELATION, relation);
	table_text(table, COL_FUNCTION, short_name(step.place));
	table_text(table, COL_WHERE, where ? base_name(where) : NULL);
	table_end_row(table);
}

static void show_path(struct table *table, const struct path *path, double whole)
{
	table_number(table, COL_SHARE, percent_of(path->change, whole), 0);
	table_printf(table, COL_CHANGE, "%s +- %s", rounded_events(path->change, true),
		     rounded_events(path->error, false));
	show_step(table, path->inclusive ? "below" : "in", path->steps[0]);
	if (path->library)
		show_step(table, "calling", (struct step){ path->library, NULL });
	for (size_t i = 1; i < path->nr_steps && i <= SHOWN_CALLERS; i++)
		show_step(table, "called by", path->steps[i]);
	if (path->thread && path->thread != path->steps->place)
		show_step(table, "run by", (struct step){ path->thread, NULL });
}

static void print_causes(struct output *output, const struct causes *causes, double whole,
			 json_object *object)
{
	struct table *table = table_new(output, columns, ARRAY_SIZE(columns), NULL);
	json_object *paths = json_put_array(object, "paths");
	double covered = 0;

	for (const struct path *path = causes->paths; path < causes->paths + causes->nr_paths;
	     path++) {
		put_path(json_put_object(paths, NULL), path, whole);
		show_path(table, path, whole);
		covered += percent_of(path->change, whole);
	}
	table_end(table);
	json_put_real(object, "covered", covered, 1);
	if (causes->nr_paths)
		output_prose(output, "%s about %.0f%% of the change.\n",
			     causes->nr_paths == 1 ? "This path covers" : "These paths cover",
			     covered);
}

static struct causes causes_of(const struct subject *subject, size_t event, double *whole)
{
	const struct samples *samples[] = {
		[NEW] = &subject->samples,
		[OLD] = &subject->reference->samples,
	};
	const struct summary *counts[] = {
		[NEW] = &subject->series[event].summary,
		[OLD] = &subject->reference->series[event].summary,
	};

	*whole = counts[NEW]->mean - counts[OLD]->mean;
	return find_causes(samples, counts);
}

static uint64_t nr_samples(const struct subject *subject)
{
	return subject->samples.tree ? subject->samples.tree->root.total[NEW].samples : 0;
}

void explain_print(struct output *output, const struct comparison *comparison,
		   const struct subject *subject, json_object *command)
{
	const char *event = comparison->events[comparison->sampled]->name;
	const char *why = why_not_due(comparison, subject);
	json_object *object = json_put_object(command, "explanation");
	struct causes causes = {};
	double whole = 0;

	if (!why)
		causes = causes_of(subject, comparison->sampled, &whole);
	if (!why && !causes.nr_paths)
		why = "no function changed by more than the sampling error; more --runs narrow it";
	json_put_text(object, "event", event);
	json_put_count(object, "samples", nr_samples(subject));
	json_put_count(object, "reference-samples", nr_samples(subject->reference));
	json_put_text(object, "reason", why);
	if (why)
		output_prose(output, "No call path for %s: %s.\n", output_quote(output, event),
			     why);
	else
		output_prose(output, "Where %s changed by %s, estimated from %s samples:\n",
			     output_quote(output, event), rounded_events(whole, true),
			     rounded_events(nr_samples(subject) + nr_samples(subject->reference),
					    false));
	print_causes(output, &causes, whole, object);
	output_prose(output, "\n");
}
