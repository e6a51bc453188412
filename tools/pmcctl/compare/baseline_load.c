// SPDX-License-Identifier: GPL-2.0-or-later
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "compare/baseline.h"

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
