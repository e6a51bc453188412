// SPDX-License-Identifier: GPL-2.0-or-later
/* The format of a baseline: loading one, and saving one. */
#include <errno.h>
#include <json-c/json.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compare/baseline.h"
#include "util/replace.h"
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

static void load_samples(const struct baseline *baseline, struct subject *subject,
			 json_object *command)
{
	const char *wrong = samples_load(&subject->samples,
					 member(baseline, command, "samples", json_type_object));

	if (wrong)
		reject_key(baseline, wrong);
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
	if (json_object_object_get(command, "samples"))
		load_samples(baseline, &subject, command);
	return subject;
}

/* The first release wrote none of these. */
static void load_conditions(struct baseline *baseline)
{
	json_object *document = baseline->document;

	if (json_object_object_get(document, "region"))
		baseline->region = text_member(baseline, document, "region");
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
		if (json_object_get_boolean(json_object_object_get(event, "sampled")))
			baseline->sampled = baseline->identities[i];
	}
	commands = member(baseline, document, "commands", json_type_array);
	for (size_t i = 0; i < json_object_array_length(commands); i++)
		*APPEND(baseline->subjects, baseline->nr_subjects) =
			load_subject(baseline, json_object_array_get_idx(commands, i));
}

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
	if (index == comparison->sampled)
		json_put_bool(object, "sampled", true);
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
			json_put(values, NULL,
				 allocated(json_object_new_double(series->values[i])));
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
	if (subject->samples.tree)
		samples_save(&subject->samples, json_put_object(object, "samples"));
}

static json_object *describe(const struct comparison *comparison)
{
	json_object *document = json_new(), *list;

	json_put_text(document, "format", BASELINE_FORMAT);
	/* A reader of version 1 would take a region's counts for those of whole commands. */
	json_put_count(document, "version", comparison->region ? 2 : 1);
	if (comparison->region)
		json_put_text(document, "region", comparison->region);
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

void baseline_check_path(const char *path)
{
	char *target = final_path(path);

	if (!is_replaceable(path))
		fail(EXIT_USAGE, "--save needs a regular file, and '%s' is not one", path);
	if (access(dirname(target), W_OK))
		fail_to_save(path);
	free(target);
}

void baseline_save(const struct comparison *comparison, const char *path)
{
	size_t size;
	char *text;
	FILE *file = allocated(open_memstream(&text, &size));

	json_print_document(file, describe(comparison));
	allocated(fclose(file) ? NULL : text);
	/* A larger file could not be loaded again. */
	errno = EFBIG;
	if (size > MAX_MIB << 20 || !replace_file(path, text, size))
		fail_to_save(path);
	free(text);
}
