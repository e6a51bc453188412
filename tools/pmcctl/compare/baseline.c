// SPDX-License-Identifier: GPL-2.0-or-later
/* Loading a baseline, matching it with today's comparison, and saving one. */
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

/* Loading */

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
	errno = 0;
	document = json_tokener_parse_ex(tokener, text + skip, length - skip);
	/* Before 0.17, json-c has no error for this, and gives another or a part of the text. */
	if (errno == ENOMEM)
		fail(EXIT_TROUBLE, "cannot read the baseline %s: out of memory", path);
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

static void check_format(const struct baseline *baseline)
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

/* An event's identity as far as the keys "canonical", "mode" and "core-type" tell it. */
static const char *basic_identity(const char *canonical, unsigned int mode, uint32_t core_type)
{
	struct pmc_event_info event = {
		.canonical = canonical,
		.mode = mode,
		.core_type = core_type,
		.hardware = !!mode,
	};

	return event_identity(&event, false);
}

static const char *basic_identity_of(const struct pmc_event_info *event)
{
	return basic_identity(event->canonical, event_mode(event, false), event->core_type);
}

static const char *load_identity(const struct baseline *baseline, json_object *event)
{
	const char *canonical = text_member(baseline, event, "canonical");
	unsigned int mode = load_mode(baseline, event);
	json_object *core_type = member(baseline, event, "core-type", json_type_int);

	if (json_object_object_get_ex(event, "identity", NULL))
		return text_member(baseline, event, "identity");
	return basic_identity(canonical, mode, json_object_get_int64(core_type));
}

static bool is_metric(json_object *event)
{
	return json_object_object_get(event, "metric");
}

static double load_value(const struct baseline *baseline, json_object *value, bool of_metric)
{
	double number = json_object_get_double(value);

	if (!json_object_is_type(value, json_type_int) &&
	    !json_object_is_type(value, json_type_double))
		reject_key(baseline, "values");
	if (of_metric ? !isfinite(number) : !(number >= 0 && number < (double)PMC_NO_VALUE))
		reject_key(baseline, "values");
	return number;
}

static struct series load_series(const struct baseline *baseline, json_object *values,
				 bool of_metric)
{
	struct series series = {};

	if (!values)
		return (struct series){ .mean = count_absent(REASON_NOT_IN_BASELINE) };
	if (!json_object_is_type(values, json_type_array) ||
	    json_object_array_length(values) < MIN_RUNS)
		reject_key(baseline, "values");
	for (size_t i = 0; i < json_object_array_length(values); i++) {
		json_object *value = json_object_array_get_idx(values, i);

		series_add(&series, count_exact(load_value(baseline, value, of_metric)));
	}
	series_finish(&series);
	return series;
}

static struct subject load_subject(const struct baseline *baseline, json_object *command)
{
	json_object *values = member(baseline, command, "values", json_type_array);
	size_t nr_events = baseline->nr_events;
	struct subject subject = {
		.command = text_member(baseline, command, "command"),
		.series = new_array(nr_events, sizeof(*subject.series)),
	};

	if (json_object_array_length(values) != nr_events)
		reject_key(baseline, "values");
	for (size_t i = 0; i < nr_events; i++) {
		json_object *event = json_object_array_get_idx(baseline->events, i);

		subject.series[i] = load_series(baseline, json_object_array_get_idx(values, i),
						is_metric(event));
	}
	return subject;
}

/* The first release wrote neither of these. */
static void load_conditions(struct baseline *baseline)
{
	json_object *document = baseline->document;

	if (json_object_object_get(document, "core-type"))
		baseline->core_type = text_member(baseline, document, "core-type");
	if (json_object_object_get(document, "environment")) {
		baseline->environment = member(baseline, document, "environment", json_type_object);
		member(baseline, baseline->environment, "variables", json_type_int);
		member(baseline, baseline->environment, "bytes", json_type_int);
		text_member(baseline, baseline->environment, "digest");
	}
}

void baseline_load(struct baseline *baseline, const char *path)
{
	json_object *document = parse_file(path), *commands;

	*baseline = (struct baseline){ .path = path, .document = document };
	check_format(baseline);
	baseline->machine = member(baseline, document, "machine", json_type_object);
	baseline->stable = json_object_get_boolean(member(baseline, document, "stable",
							  json_type_boolean));
	load_conditions(baseline);
	baseline->events = member(baseline, document, "events", json_type_array);
	for (size_t i = 0; i < json_object_array_length(baseline->events); i++) {
		json_object *event = json_object_array_get_idx(baseline->events, i);

		text_member(baseline, event, "name");
		*APPEND(baseline->identities, baseline->nr_events) = load_identity(baseline, event);
	}
	commands = member(baseline, document, "commands", json_type_array);
	for (size_t i = 0; i < json_object_array_length(commands); i++)
		*APPEND(baseline->subjects, baseline->nr_subjects) =
			load_subject(baseline, json_object_array_get_idx(commands, i));
}

/* Matching with today's events, commands and machine */

/* Appends the event that @text names, if it is the saved one. */
static bool add_if_same(struct pmc_events *events, const char *text, const char *identity)
{
	struct pmc_events *parsed = events_new();
	bool same = false;

	if (!pmc_events_add(parsed, text) && pmc_events_count(parsed) == 1) {
		const struct pmc_event_info *event = pmc_events_get(parsed, 0);

		/* A file from before the "identity" key holds only the basic identity. */
		same = !strcasecmp(event_identity(event, false), identity) ||
		       !strcasecmp(basic_identity_of(event), identity);
	}
	pmc_events_free(parsed);
	if (same)
		checked(pmc_events_add(events, text));
	return same;
}

/* The saved name does not give the event if it came from name=, or if its group had a modifier. */
static void add_event(const struct baseline *baseline, size_t index, struct pmc_events *events)
{
	static const char *const modifiers[] = { "", ":u", ":k", ":uk" };
	json_object *event = json_object_array_get_idx(baseline->events, index);
	const char *canonical = text_member(baseline, event, "canonical");
	const char *name = text_member(baseline, event, "name");
	const char *identity = baseline->identities[index];
	char *spelt_out;

	if (!strcasecmp(canonical, WALL_TIME) || add_if_same(events, name, identity))
		return;
	spelt_out = format("%s%s", canonical, modifiers[load_mode(baseline, event)]);
	if (!add_if_same(events, spelt_out, identity))
		fail(EXIT_TROUBLE,
		     "the event '%s' of the baseline %s is unknown here; choose events with -e",
		     name, baseline->path);
	free(spelt_out);
}

void baseline_add_events(const struct baseline *baseline, struct pmc_events *events,
			 struct metrics *metrics)
{
	for (size_t i = 0; i < baseline->nr_events; i++) {
		json_object *event = json_object_array_get_idx(baseline->events, i);

		if (is_metric(event))
			metrics_add_item(metrics, text_member(baseline, event, "metric"));
		else if (!json_object_get_boolean(json_object_object_get(event, "input")))
			add_event(baseline, i, events);
	}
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

/* The saved commands, with their series in the order of today's events. */
static struct subject *align(const struct baseline *baseline, const struct comparison *comparison)
{
	struct subject *aligned = new_array(baseline->nr_subjects, sizeof(*aligned));

	for (size_t i = 0; i < baseline->nr_subjects; i++) {
		aligned[i].command = baseline->subjects[i].command;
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

void baseline_apply(const struct baseline *baseline, struct comparison *comparison)
{
	const struct subject *aligned = align(baseline, comparison);

	for (size_t i = 0; i < comparison->nr_subjects; i++)
		comparison->subjects[i].reference =
			&aligned[find_reference(baseline, comparison, i) - baseline->subjects];
	compare_machines(baseline, comparison);
	compare_environments(baseline->environment, comparison);
	check_page_faults(baseline, comparison);
}

/* Saving */

static void put_event(json_object *object, const struct comparison *comparison, size_t index)
{
	const struct metric *metric = comparison_metric(comparison, index);
	const struct pmc_event_info *event = comparison->events[index];
	const char *identity = event_identity(event, false);

	json_put_text(object, "name", event->name);
	json_put_text(object, "canonical", event->canonical);
	json_put_text(object, "mode", mode_name(event_mode(event, false)));
	json_put_count(object, "core-type", event->core_type);
	json_put_text(object, "unit", event->unit);
	if (strcmp(identity, basic_identity_of(event)))
		json_put_text(object, "identity", identity);
	if (metric)
		json_put_text(object, "metric", metric->item);
	if (index >= comparison->first_input && index < comparison->first_metric)
		json_put_bool(object, "input", true);
}

static void put_series(json_object *list, const struct series *series, bool of_metric)
{
	json_object *values;

	if (!is_exact(&series->mean)) {
		json_put(list, NULL, NULL);
		return;
	}
	values = json_put_array(list, NULL);
	for (size_t i = 0; i < series->count; i++) {
		if (of_metric)
			json_put(values, NULL, allocated(json_object_new_double(series->values[i])));
		else
			json_put_count(values, NULL, series->values[i]);
	}
}

static void put_subject(json_object *object, const struct subject *subject,
			const struct comparison *comparison)
{
	json_object *list;

	json_put_text(object, "command", subject->command);
	list = json_put_array(object, "values");
	for (size_t i = 0; i < comparison->nr_events; i++)
		put_series(list, &subject->series[i], comparison_metric(comparison, i));
}

static json_object *describe(const struct comparison *comparison)
{
	json_object *document = json_new(), *list;

	json_put_text(document, "format", BASELINE_FORMAT);
	json_put_count(document, "version", BASELINE_VERSION);
	json_put(document, "machine", json_object_get(comparison->machine));
	json_put_bool(document, "stable", comparison->stable);
	json_put_text(document, "core-type", comparison->core_type);
	json_put(document, "environment", json_object_get(comparison->environment));
	list = json_put_array(document, "events");
	for (size_t i = 0; i < comparison->nr_events; i++)
		put_event(json_put_object(list, NULL), comparison, i);
	list = json_put_array(document, "commands");
	for (size_t i = 0; i < comparison->nr_subjects; i++)
		put_subject(json_put_object(list, NULL), &comparison->subjects[i], comparison);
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
	return stat(path, &status) ? 0666 & ~mask : status.st_mode & 0777;
}

void baseline_save(const struct comparison *comparison, const char *path)
{
	char *target = final_path(path), *temporary = format("%s.XXXXXX", target);
	int descriptor = mkstemp(temporary);
	FILE *file;

	if (descriptor < 0)
		fail_to_save(path);
	/* Past RLIMIT_FSIZE, let the write fail, so that the temporary file is still removed. */
	signal(SIGXFSZ, SIG_IGN);
	file = allocated(fdopen(descriptor, "w"));
	json_print_document(file, describe(comparison));
	if (fflush(file) || ferror(file) || fchmod(descriptor, permissions_for(target)) ||
	    fsync(descriptor) || fclose(file) || rename(temporary, target)) {
		int error = errno;

		unlink(temporary);
		errno = error;
		fail_to_save(path);
	}
	free(temporary);
	free(target);
}
