// SPDX-License-Identifier: GPL-2.0-or-later
/* Matching a baseline's events, commands and machine with those of today. */
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "compare/baseline.h"
#include "util/text.h"

static bool measure_the_same(const struct measure *a, const struct measure *b)
{
	return !strcasecmp(a->canonical, b->canonical) && a->mode == b->mode &&
	       a->core_type == b->core_type;
}

static bool spells(const char *text, const struct measure *measure)
{
	struct pmc_events *trial = events_new();
	bool same = false;

	if (!pmc_events_add(trial, text) && pmc_events_count(trial) == 1) {
		struct measure parsed = measure_of(pmc_events_get(trial, 0));

		same = measure_the_same(&parsed, measure);
	}
	pmc_events_free(trial);
	return same;
}

/* The name will not do if it came from name=, or lost its group's modifier. */
static void add_event(const struct baseline *baseline, const struct measure *measure,
		      struct pmc_events *events)
{
	static const char *const modifiers[] = { "", ":u", ":k", ":uk" };
	char *spelt_out = format("%s%s", measure->canonical, modifiers[measure->mode]);

	if (spells(measure->name, measure))
		checked(pmc_events_add(events, measure->name));
	else if (spells(spelt_out, measure))
		checked(pmc_events_add(events, spelt_out));
	else
		fail(EXIT_TROUBLE,
		     "the event '%s' of the baseline %s is unknown here; choose events with -e",
		     measure->name, baseline->path);
	free(spelt_out);
}

void baseline_add_events(const struct baseline *baseline, struct pmc_events *events)
{
	for (size_t i = 0; i < baseline->saved.nr_measures; i++)
		if (strcasecmp(baseline->saved.measures[i].canonical, WALL_TIME))
			add_event(baseline, &baseline->saved.measures[i], events);
}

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

static const struct subject *find_command(const struct comparison *saved, char *const *argv)
{
	for (size_t i = 0; i < saved->nr_subjects; i++)
		if (same_words(saved->subjects[i].command, argv))
			return &saved->subjects[i];
	return NULL;
}

/* Pairing by position is safe only while no command has moved. */
static bool positions_agree(const struct comparison *saved, const struct comparison *comparison)
{
	if (saved->nr_subjects != comparison->nr_subjects)
		return false;
	for (size_t i = 0; i < saved->nr_subjects; i++) {
		const struct subject *found = find_command(saved, comparison->subjects[i].argv);

		if (found && found != &saved->subjects[i])
			return false;
	}
	return true;
}

static const struct subject *counterpart(const struct baseline *baseline,
					 const struct comparison *comparison, size_t index)
{
	const struct comparison *saved = &baseline->saved;
	const struct subject *found = find_command(saved, comparison->subjects[index].argv);

	if (found)
		return found;
	if (saved->nr_subjects == 1)
		return saved->subjects;
	if (positions_agree(saved, comparison))
		return &saved->subjects[index];
	fail(EXIT_USAGE,
	     "none of the %zu commands in %s is '%s'; give them as saved, or as many in the same order",
	     saved->nr_subjects, baseline->path, comparison->subjects[index].command);
}

static struct series find_series(const struct comparison *saved, const struct subject *subject,
				 const struct measure *measure)
{
	struct series missing = { .worst = not_counted(REASON_NOT_IN_BASELINE) };

	for (size_t i = 0; i < saved->nr_measures; i++)
		if (measure_the_same(&saved->measures[i], measure))
			return subject->series[i];
	series_finish(&missing);
	return missing;
}

/* The saved commands, with their series in the order of today's measures. */
static struct subject *align(const struct comparison *saved, const struct comparison *comparison)
{
	struct subject *aligned = new_array(saved->nr_subjects, sizeof(*aligned));

	for (size_t i = 0; i < saved->nr_subjects; i++) {
		aligned[i].command = saved->subjects[i].command;
		aligned[i].series = new_array(comparison->nr_measures, sizeof(struct series));
		for (size_t m = 0; m < comparison->nr_measures; m++)
			aligned[i].series[m] = find_series(saved, &saved->subjects[i],
							   &comparison->measures[m]);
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

static void compare_machines(const struct comparison *saved, struct comparison *comparison)
{
	comparison->differences = allocated(json_object_new_array());
	json_object_object_foreach(comparison->machine, key, now) {
		json_object *then = json_object_object_get(saved->machine, key);

		if (then && !json_object_equal(then, now))
			note_difference(comparison, key, json_object_get_string(then),
					json_object_get_string(now));
	}
	if (saved->stable != comparison->stable)
		note_difference(comparison, "--stable", saved->stable ? "on" : "off",
				comparison->stable ? "on" : "off");
}

void baseline_apply(const struct baseline *baseline, struct comparison *comparison)
{
	const struct comparison *saved = &baseline->saved;
	const struct subject *aligned = align(saved, comparison);

	for (size_t i = 0; i < comparison->nr_subjects; i++)
		comparison->subjects[i].reference =
			&aligned[counterpart(baseline, comparison, i) - saved->subjects];
	compare_machines(saved, comparison);
}
