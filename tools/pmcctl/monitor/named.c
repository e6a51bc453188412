// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/description.h"
#include "monitor/named.h"
#include "util/lookup.h"
#include "util/text.h"

/* A later driver's structs are longer, and each starts with the fields that are known here. */
#define ELEMENT(file, count, index) ((const void *)((file).bytes + (file).size / (count) * (index)))

struct contents {
	char *bytes;		/* followed by a NUL */
	size_t size;
};

/* A set can end and its name be used again, but an open directory stays the first one's. */
struct reader {
	int directory;
	int error;		/* the first */
	struct contents events, readings, description;
	size_t nr_events;
	struct hash names;
};

static struct contents read_file(struct reader *reader, const char *name)
{
	int descriptor = openat(reader->directory, name, O_RDONLY | O_CLOEXEC);
	struct contents file = { .bytes = new_array(PMC_MAX_DESCRIPTION + 1, 1) };
	ssize_t got = -1;

	while (descriptor >= 0 && (got = read(descriptor, file.bytes + file.size,
					      PMC_MAX_DESCRIPTION - file.size)) > 0)
		file.size += got;
	if (got < 0 && !reader->error)
		reader->error = errno == ENODEV ? -ENOENT : -errno;
	if (descriptor >= 0)
		close(descriptor);
	return file;
}

/* Interned, and without its line end. */
static const char *read_word(struct reader *reader, const char *name)
{
	char *text = read_file(reader, name).bytes;
	const char *word;

	text[strcspn(text, "\n")] = '\0';
	replace_stray_bytes(text);
	word = intern(text);
	free(text);
	return word;
}

/* Prometheus rejects a file in which two samples have the same labels. */
static const char *claim_name(struct reader *reader, enum entry_kind kind, const char *wanted)
{
	char *text = format("%s", wanted);
	const char *name;
	size_t *uses;

	replace_stray_bytes(text);
	name = intern(text);
	uses = hash_obtain(&reader->names, KEY(name, kind), sizeof(*uses));
	free(text);
	if (++*uses == 1)
		return name;
	return claim_name(reader, kind, intern_format("%s (%zu)", name, *uses));
}

static unsigned int mode_of(const struct pmc_event *event, const struct named_set *set)
{
	const struct pmc_event_info info = {
		.hardware = event->kind != PMC_KIND_SOFTWARE && event->kind != PMC_KIND_APP,
		.mode = event->flags & MODE_BOTH,
	};

	return event_mode(&info, strcmp(set->scope, "threads"));
}

static void add_entries(struct named_set *set, struct reader *reader,
			const struct description *description)
{
	struct count *counts = new_array(reader->nr_events, sizeof(*counts));
	struct count elapsed = count_exact(count_growth(now_ns(), description->made_ns));

	for (size_t i = 0; i < reader->nr_events; i++) {
		const struct pmc_event *event = ELEMENT(reader->events, reader->nr_events, i);
		bool is_time = event->kind == PMC_KIND_SOFTWARE &&
			       event->config == PMC_SOFTWARE_TASK_CLOCK;

		counts[i] = count_from_reading(ELEMENT(reader->readings, reader->nr_events, i));
		*APPEND(set->entries, set->nr_entries) = (struct set_entry){
			.kind = ENTRY_EVENT,
			.name = claim_name(reader, ENTRY_EVENT, description->names ?
					   description->names[i] : event->label),
			.unit = is_time ? "ns" : "",
			.mode = mode_of(event, set),
			.count = counts[i],
		};
	}
	for (size_t i = 0; i < description->metrics.count; i++) {
		const struct metric *metric = &description->metrics.list[i];

		*APPEND(set->entries, set->nr_entries) = (struct set_entry){
			.kind = ENTRY_METRIC,
			.name = claim_name(reader, ENTRY_METRIC, metric->name),
			.unit = metric->unit,
			.count = metric_evaluate(metric, counts, elapsed),
		};
	}
	free(counts);
}

static void read_set(struct named_set *set, struct reader *reader)
{
	struct description description;

	/* The driver makes this file last. */
	reader->readings = read_file(reader, "readings");
	reader->events = read_file(reader, "events");
	reader->nr_events = strtoul(read_word(reader, "nr_events"), NULL, 10);
	if (!faccessat(reader->directory, "description", F_OK, 0))
		reader->description = read_file(reader, "description");
	set->scope = read_word(reader, "scope");
	set->cgroup = strcmp(set->scope, "cgroup") ? NULL : read_word(reader, "cgroup");
	set->state = read_word(reader, "state");
	set->nr_targets = strtoul(read_word(reader, "targets"), NULL, 10);
	if (reader->error)
		return;
	description_parse(&description, reader->description.bytes ?: "", reader->nr_events);
	set->nr_sets = description.nr_sets;
	add_entries(set, reader, &description);
}

int named_set_read(struct named_set *set, const char *name)
{
	struct reader reader = {};

	*set = (struct named_set){ .name = intern(name) };
	if (!*name || *name == '.' || strchr(name, '/'))
		return -ENOENT;
	reader.directory = open(intern_format(SYSFS "/sets/%s", name), O_PATH | O_CLOEXEC);
	if (reader.directory < 0)
		return -errno;
	read_set(set, &reader);
	close(reader.directory);
	free(reader.events.bytes);
	free(reader.readings.bytes);
	free(reader.description.bytes);
	free(reader.names.slots);
	return reader.error;
}
