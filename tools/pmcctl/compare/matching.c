// SPDX-License-Identifier: GPL-2.0-or-later
/* Matching a loaded baseline with today's commands, events and machine. */
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "compare/baseline.h"
#include "util/text.h"

static bool same_words(const char *line, char *const *argv)
{
	const char *problem;
	char **words = split_words(line, &problem);
	size_t i = 0;
	bool same;

	while (words && words[i] && argv[i] && !strcmp(words[i], argv[i]))
		i++;
	same = words && !words[i] && !argv[i];
	free(words);
	return same;
}

static const struct subject *find_command(const struct baseline *baseline, char *const *argv)
{
	for (size_t i = 0; i < baseline->nr_subjects; i++)
		if (same_words(baseline->subjects[i].command, argv))
			return &baseline->subjects[i];
	return NULL;
}

/* Commands may be paired by position only if each one that matches is in its saved position. */
static bool positions_agree(const struct baseline *baseline, const struct comparison *comparison)
{
	if (baseline->nr_subjects != comparison->nr_subjects)
		return false;
	for (size_t i = 0; i < baseline->nr_subjects; i++) {
		const struct subject *found = find_command(baseline, comparison->subjects[i].argv);

		if (found && found != &baseline->subjects[i])
			return false;
	}
	return true;
}

static const struct subject *find_reference(const struct baseline *baseline,
					    const struct comparison *comparison, size_t index)
{
	const struct subject *found = find_command(baseline, comparison->subjects[index].argv);

	if (found)
		return found;
	if (baseline->nr_subjects == 1 || positions_agree(baseline, comparison)) {
		found = &baseline->subjects[baseline->nr_subjects == 1 ? 0 : index];
		warnx("'%s' is compared with another command, the baseline's '%s'",
		      printable(comparison->subjects[index].command), printable(found->command));
		return found;
	}
	fail(EXIT_USAGE,
	     "none of the %zu commands in %s is '%s'; give them as saved, or as many in the same order",
	     baseline->nr_subjects, baseline->path, comparison->subjects[index].command);
}

/*
 * In a file with no "identity" keys, an event that was absent looks like the plain one. It has no
 * counts, so the search goes past it.
 */
static struct series find_series(const struct baseline *baseline, const struct subject *subject,
				 const struct pmc_event_info *event)
{
	const char *identity = event_identity(event, false);

	for (size_t i = 0; i < baseline->nr_events; i++)
		if (!strcasecmp(baseline->identities[i], identity) && subject->series[i].count)
			return subject->series[i];
	return (struct series){ .mean = count_absent(REASON_NOT_IN_BASELINE) };
}

size_t baseline_sampled_event(const struct baseline *baseline, const struct comparison *comparison)
{
	for (size_t i = 0; baseline->sampled && i < comparison->first_metric; i++)
		if (!strcasecmp(baseline->sampled, event_identity(comparison->events[i], false)))
			return i;
	return NO_EVENT;
}

/* The saved commands, with their series in the order of today's events. */
static struct subject *align(const struct baseline *baseline, const struct comparison *comparison)
{
	struct subject *aligned = new_array(baseline->nr_subjects, sizeof(*aligned));

	for (size_t i = 0; i < baseline->nr_subjects; i++) {
		aligned[i].command = baseline->subjects[i].command;
		if (comparison->sampled != NO_EVENT &&
		    comparison->sampled == baseline_sampled_event(baseline, comparison))
			aligned[i].samples = baseline->subjects[i].samples;
		aligned[i].series = new_array(comparison->nr_events, sizeof(struct series));
		for (size_t m = 0; m < comparison->nr_events; m++)
			aligned[i].series[m] = find_series(baseline, &baseline->subjects[i],
							   comparison->events[m]);
	}
	return aligned;
}

static void note_difference(struct comparison *comparison, const char *key, const char *then,
			    const char *now)
{
	char *sentence = format("%s was %s and is now %s", key, then, now);

	warnx("the baseline's machine differs: %s", sentence);
	json_put_text(comparison->differences, NULL, sentence);
	free(sentence);
}

static void compare_machines(const struct baseline *baseline, struct comparison *comparison)
{
	comparison->differences = allocated(json_object_new_array());
	json_object_object_foreach(comparison->machine, key, now) {
		json_object *then = json_object_object_get(baseline->machine, key);

		if (then && !json_object_equal(then, now))
			note_difference(comparison, key, json_object_get_string(then),
					json_object_get_string(now));
	}
	if (baseline->stable != comparison->stable)
		note_difference(comparison, "--stable", baseline->stable ? "on" : "off",
				comparison->stable ? "on" : "off");
	if (baseline->core_type && comparison->core_type &&
	    strcmp(baseline->core_type, comparison->core_type))
		note_difference(comparison, "the core type", baseline->core_type,
				comparison->core_type);
}

static const char *member_as_text(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static void compare_environments(json_object *then, struct comparison *comparison)
{
	json_object *now = comparison->environment;
	char *sentence;

	if (!then || !now || !strcmp(member_as_text(then, "digest"), member_as_text(now, "digest")))
		return;
	sentence = format("the environment differs: it had %s variables in %s bytes, now %s in %s",
			  member_as_text(then, "variables"), member_as_text(then, "bytes"),
			  member_as_text(now, "variables"), member_as_text(now, "bytes"));
	warnx("%s; that changes counts, so save and compare with --clean-env and the same --env",
	      sentence);
	json_put_text(comparison->differences, NULL, sentence);
	free(sentence);
}

/* Version 1.0, whose baselines have no environment, took page faults from getrusage(). */
static void check_page_faults(const struct baseline *baseline, const struct comparison *comparison)
{
	for (size_t i = 0; !baseline->environment && i < comparison->nr_events; i++) {
		const struct pmc_event_info *event = comparison->events[i];

		if (!strcmp(event->canonical, "page-faults") &&
		    comparison->subjects->reference->series[i].count) {
			warnx("the baseline's pmc counted page-faults differently; save it again");
			return;
		}
	}
}

static const char *describe_region(const char *path)
{
	return path ? intern_format("the region '%s'", printable(path)) : "whole commands";
}

static void match_region(const struct baseline *baseline, struct comparison *comparison)
{
	if (comparison->region && strcmp(comparison->region, baseline->region ?: ""))
		fail(EXIT_USAGE, "the baseline %s measured %s, not %s; save it with this --region",
		     baseline->path, describe_region(baseline->region),
		     describe_region(comparison->region));
	comparison->region = baseline->region;
}

void baseline_apply(const struct baseline *baseline, struct comparison *comparison)
{
	struct subject *aligned = align(baseline, comparison);

	match_region(baseline, comparison);
	for (size_t i = 0; i < comparison->nr_subjects; i++)
		comparison->subjects[i].reference =
			&aligned[find_reference(baseline, comparison, i) - baseline->subjects];
	compare_machines(baseline, comparison);
	compare_environments(baseline->environment, comparison);
	check_page_faults(baseline, comparison);
}
