// SPDX-License-Identifier: GPL-2.0-or-later
/* Matching a baseline's events, commands and machine with those of today. */
#include <errno.h>
#include <json-c/json.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compare/baseline.h"
#include "util/text.h"

#define MAX_MIB		64

static _Noreturn void reject_key(const struct baseline *baseline, const char *key)
{
	fail(EXIT_TROUBLE, "the baseline %s is damaged: \"%s\" is missing or wrong; save it again",
	     baseline->path, key);
}

static char *read_text(const char *path, size_t *length)
{
	const size_t limit = MAX_MIB << 20;
	char *text = new_array(limit + 2, 1);
	FILE *file = fopen(path, "re");

	if (file)
		*length = fread(text, 1, limit + 1, file);
	if (!file || ferror(file))
		fail(EXIT_TROUBLE, "cannot read the baseline %s: %m", path);
	fclose(file);
	if (*length > limit)
		fail(EXIT_TROUBLE, "%s is not a baseline: it is over %d MiB", path, MAX_MIB);
	if (strlen(text) != *length)
		fail(EXIT_TROUBLE, "%s is not a baseline: it is not UTF-8 text", path);
	return text;
}

static json_object *parse_file(const char *path)
{
	json_tokener *tokener = allocated(json_tokener_new());
	size_t length;
	char *text = read_text(path, &length);
	size_t skip = byte_order_mark(text);
	enum json_tokener_error error;
	json_object *document;

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	document = json_tokener_parse_ex(tokener, text + skip, length - skip);
	error = json_tokener_get_error(tokener);
	if (error == json_tokener_continue)
		fail(EXIT_TROUBLE, "the baseline %s is truncated; save it again", path);
	if (error)
		fail(EXIT_TROUBLE, "%s is not a baseline: it is not JSON (%s at byte %zu)", path,
		     json_tokener_error_desc(error), skip + json_tokener_get_parse_end(tokener));
	json_tokener_free(tokener);
	free(text);
	return document;
}

static json_object *member(const struct baseline *baseline, json_object *object, const char *key,
			   json_type type)
{
	json_object *value = json_object_object_get(object, key);

	if (!json_object_is_type(value, type) ||
	    (type == json_type_array && !json_object_array_length(value)))
		reject_key(baseline, key);
	return value;
}

static const char *text_member(const struct baseline *baseline, json_object *object,
			       const char *key)
{
	return json_object_get_string(member(baseline, object, key, json_type_string));
}

static void check_identity(const struct baseline *baseline)
{
	const char *format_name =
		json_object_get_string(json_object_object_get(baseline->document, "format"));
	int version;

	if (!format_name || strcmp(format_name, BASELINE_FORMAT))
		fail(EXIT_TROUBLE, "%s is not a baseline; 'pmcctl compare --save' writes one",
		     baseline->path);
	version = json_object_get_int(member(baseline, baseline->document, "version",
					     json_type_int));
	if (version < 1)
		reject_key(baseline, "version");
	if (version > BASELINE_VERSION)
		fail(EXIT_TROUBLE,
		     "the baseline %s has version %d, newer than this pmcctl's %d; upgrade pmcctl or save it again",
		     baseline->path, version, BASELINE_VERSION);
}

static unsigned int load_mode(const struct baseline *baseline, json_object *event)
{
	json_object *name;

	if (json_object_object_get_ex(event, "mode", &name) && !name)
		return 0;
	for (unsigned int mode = 1; mode <= MODE_BOTH; mode++)
		if (!strcmp(text_member(baseline, event, "mode"), mode_name(mode)))
			return mode;
	reject_key(baseline, "mode");
}

static struct measure load_measure(const struct baseline *baseline, json_object *event)
{
	return (struct measure){
		.name = text_member(baseline, event, "name"),
		.canonical = text_member(baseline, event, "canonical"),
		.mode = load_mode(baseline, event),
		.core_type = json_object_get_int64(member(baseline, event, "core-type",
							  json_type_int)),
	};
}

static double load_value(const struct baseline *baseline, json_object *value)
{
	double number = json_object_get_double(value);

	if (!json_object_is_type(value, json_type_int) &&
	    !json_object_is_type(value, json_type_double))
		reject_key(baseline, "values");
	if (!(number >= 0 && number < (double)PMC_NO_VALUE))
		reject_key(baseline, "values");
	return number;
}

static void load_series(const struct baseline *baseline, json_object *values, struct series *series)
{
	if (!values) {
		series->worst = not_counted(REASON_NOT_IN_BASELINE);
	} else {
		if (!json_object_is_type(values, json_type_array) ||
		    json_object_array_length(values) < MIN_RUNS)
			reject_key(baseline, "values");
		series->count = json_object_array_length(values);
		series->values = new_array(series->count, sizeof(*series->values));
		for (size_t i = 0; i < series->count; i++)
			series->values[i] = load_value(baseline,
						       json_object_array_get_idx(values, i));
	}
	series_finish(series);
}

static struct subject load_subject(const struct baseline *baseline, json_object *command)
{
	json_object *values = member(baseline, command, "values", json_type_array);
	size_t nr_measures = baseline->saved.nr_measures;
	struct subject subject = {
		.command = text_member(baseline, command, "command"),
		.series = new_array(nr_measures, sizeof(*subject.series)),
	};

	if (json_object_array_length(values) != nr_measures)
		reject_key(baseline, "values");
	for (size_t i = 0; i < nr_measures; i++)
		load_series(baseline, json_object_array_get_idx(values, i), &subject.series[i]);
	return subject;
}

void baseline_load(struct baseline *baseline, const char *path)
{
	struct comparison *saved = &baseline->saved;
	json_object *document = parse_file(path), *list;

	*baseline = (struct baseline){ .path = path, .document = document };
	check_identity(baseline);
	saved->machine = member(baseline, document, "machine", json_type_object);
	saved->stable = json_object_get_boolean(member(baseline, document, "stable",
						       json_type_boolean));
	list = member(baseline, document, "events", json_type_array);
	for (size_t i = 0; i < json_object_array_length(list); i++)
		*APPEND(saved->measures, saved->nr_measures) =
			load_measure(baseline, json_object_array_get_idx(list, i));
	list = member(baseline, document, "commands", json_type_array);
	for (size_t i = 0; i < json_object_array_length(list); i++)
		*APPEND(saved->subjects, saved->nr_subjects) =
			load_subject(baseline, json_object_array_get_idx(list, i));
}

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

static void put_measure(json_object *object, const struct measure *measure)
{
	json_put_text(object, "name", measure->name);
	json_put_text(object, "canonical", measure->canonical);
	json_put_text(object, "mode", mode_name(measure->mode));
	json_put_count(object, "core-type", measure->core_type);
	json_put_text(object, "unit", measure->unit);
}

static void put_series(json_object *list, const struct series *series)
{
	json_object *values;

	if (!is_exact(&series->worst)) {
		json_put(list, NULL, NULL);
		return;
	}
	values = json_put_array(list, NULL);
	for (size_t i = 0; i < series->count; i++)
		json_put_count(values, NULL, series->values[i]);
}

static void put_subject(json_object *object, const struct subject *subject, size_t nr_measures)
{
	json_object *list;

	json_put_text(object, "command", subject->command);
	list = json_put_array(object, "values");
	for (size_t i = 0; i < nr_measures; i++)
		put_series(list, &subject->series[i]);
}

static json_object *describe(const struct comparison *comparison)
{
	json_object *document = json_new(), *list;

	json_put_text(document, "format", BASELINE_FORMAT);
	json_put_count(document, "version", BASELINE_VERSION);
	json_put(document, "machine", json_object_get(comparison->machine));
	json_put_bool(document, "stable", comparison->stable);
	list = json_put_array(document, "events");
	for (size_t i = 0; i < comparison->nr_measures; i++)
		put_measure(json_put_object(list, NULL), &comparison->measures[i]);
	list = json_put_array(document, "commands");
	for (size_t i = 0; i < comparison->nr_subjects; i++)
		put_subject(json_put_object(list, NULL), &comparison->subjects[i],
			    comparison->nr_measures);
	return document;
}

static _Noreturn void fail_to_save(const char *path)
{
	fail(EXIT_TROUBLE, "cannot save the baseline as %s: %m", path);
}

/* Renaming over a symbolic link would replace the link. */
static char *final_path(const char *path)
{
	char *resolved = realpath(path, NULL);

	return resolved ? resolved : format("%s", path);
}

void baseline_check_path(const char *path)
{
	char *target = final_path(path);
	struct stat status;

	if (!*path || (!stat(path, &status) && !S_ISREG(status.st_mode)))
		fail(EXIT_USAGE, "--save needs a regular file, and '%s' is not one", path);
	if (access(dirname(target), W_OK))
		fail_to_save(path);
	free(target);
}

static mode_t permissions_for(const char *path)
{
	mode_t mask = umask(0);
	struct stat status;

	umask(mask);
	return stat(path, &status) ? DEFFILEMODE & ~mask : status.st_mode & ACCESSPERMS;
}

void baseline_save(const struct comparison *comparison, const char *path)
{
	char *target = final_path(path), *draft = format("%s.XXXXXX", target);
	int descriptor = mkstemp(draft);
	FILE *file;

	if (descriptor < 0)
		fail_to_save(path);
	/* Live to remove the draft if it outgrows the limit on file size. */
	signal(SIGXFSZ, SIG_IGN);
	file = allocated(fdopen(descriptor, "w"));
	json_print_document(file, describe(comparison));
	if (fflush(file) || ferror(file) || fchmod(descriptor, permissions_for(target)) ||
	    fsync(descriptor) || fclose(file) || rename(draft, target)) {
		int error = errno;

		unlink(draft);
		errno = error;
		fail_to_save(path);
	}
	free(draft);
	free(target);
}
