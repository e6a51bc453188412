// SPDX-License-Identifier: GPL-2.0-or-later
/* From the JSON files of one CPU to its events, the names of its uncore events, and its metrics. */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

#include "events/events.h"
#include "list.h"

#define LATENCY_MSR	0x3f6
#define MAX_COUNTER	31

static const char *const pmu_names[NR_PMUS] = PMU_NAMES;

/*
 * The lists give no code for the event of a fixed counter, and number those counters in more than
 * one way. These are the same events on a general counter, which the driver may still put on the
 * fixed one. Reference cycles have no other code than their counter's.
 */
static const struct {
	const char *name;
	uint16_t code;
	uint16_t flags;
} fixed_events[] = {
	{ "INST_RETIRED.ANY", 0x00c0, DATA_FIXED },
	{ "INST_RETIRED.PREC_DIST", 0x00c0, 0 },
	{ "CPU_CLK_UNHALTED.CORE", 0x003c, DATA_FIXED },
	{ "CPU_CLK_UNHALTED.THREAD", 0x003c, DATA_FIXED },
	{ "CPU_CLK_UNHALTED.THREAD_ANY", 0x003c, 0 },
	{ "CPU_CLK_UNHALTED.REF", SELECT_REF_CYCLES, DATA_FIXED },
	{ "CPU_CLK_UNHALTED.REF_TSC", SELECT_REF_CYCLES, DATA_FIXED },
	{ "TOPDOWN.SLOTS", 0x01a4, 0 },
	{ "TOPDOWN_BAD_SPECULATION.ALL", 0x0073, 0 },
	{ "TOPDOWN_FE_BOUND.ALL", 0x019c, 0 },
	{ "TOPDOWN_RETIRING.ALL", 0x02c2, 0 },
};

static const struct {
	const char *key;
	uint64_t bits;
} select_fields[] = {
	{ "EventCode", PMC_SELECT_EVENT | PMC_SELECT_EVENT_HIGH },
	{ "UMask", PMC_SELECT_UMASK | PMC_SELECT_UMASK2 },
	{ "EdgeDetect", PMC_SELECT_EDGE },
	{ "AnyThread", SELECT_ANY_THREAD },
	{ "Invert", PMC_SELECT_INVERT },
	{ "CounterMask", PMC_SELECT_CMASK },
	{ "Equal", PMC_SELECT_EQ },
};

/* For messages. */
static const char *current_folder;

static const char *text_of(struct json_object *entry, const char *key)
{
	return json_object_get_string(json_object_object_get(entry, key)) ?: "";
}

static const char *name_of(struct json_object *entry)
{
	return text_of(entry, *text_of(entry, "EventName") ? "EventName" : "MetricName");
}

static __attribute__((__noreturn__)) void bad_field(struct json_object *entry, const char *key)
{
	errx(EXIT_FAILURE, "%s: %s has the %s '%s', which makes no sense to pmc", current_folder,
	     name_of(entry), key, text_of(entry, key));
}

/* Of a list, such as the two codes of an off-core event, the first. 0 if there is no such field. */
static uint64_t number_of(struct json_object *entry, const char *key)
{
	const char *text = text_of(entry, key);
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	end += strspn(end, " ");
	if (errno || *text == '-' || (*end && *end != ','))
		bad_field(entry, key);
	return number;
}

/* NR_PMUS for an uncore unit. */
static enum core_pmu pmu_of(struct json_object *entry)
{
	const char *unit = text_of(entry, "Unit");
	enum core_pmu pmu = PMU_CPU;

	while (*unit && pmu < NR_PMUS && strcmp(unit, pmu_names[pmu]))
		pmu++;
	return pmu;
}

static uint64_t select_of(struct json_object *entry)
{
	uint64_t select = 0;

	for (size_t i = 0; i < ARRAY_SIZE(select_fields); i++) {
		uint64_t number = number_of(entry, select_fields[i].key);

		for (uint64_t bits = select_fields[i].bits; bits; bits &= bits - 1, number >>= 1)
			select |= number & 1 ? bits & -bits : 0;
		if (number)
			bad_field(entry, select_fields[i].key);
	}
	return select;
}

/* The general counters. Some lists write a fixed one in words, and some number them from 32. */
static uint32_t counters_of(struct json_object *entry)
{
	const char *at = text_of(entry, "Counter");
	uint32_t counters = 0;

	while (*at >= '0' && *at <= '9') {
		char *end;
		unsigned long counter = strtoul(at, &end, 10);

		counters |= counter <= MAX_COUNTER ? 1U << counter : 0;
		at = end + strspn(end, ", ");
	}
	return counters;
}

static void recode_fixed(struct json_object *entry, struct data_event *event)
{
	if (event->select & PMC_SELECT_EVENT && !strstr(text_of(entry, "Counter"), "Fixed"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(fixed_events); i++) {
		if (strcasecmp(fixed_events[i].name, name_of(entry)))
			continue;
		event->select &= ~(PMC_SELECT_EVENT | PMC_SELECT_UMASK);
		event->select |= fixed_events[i].code;
		event->flags = fixed_events[i].flags;
	}
}

static struct data_event make_event(struct json_object *entry, struct draft *draft)
{
	uint64_t msr = number_of(entry, "MSRIndex");
	struct data_event event = {
		.select = select_of(entry),
		.extra = msr ? number_of(entry, "MSRValue") : 0,
		.counters = counters_of(entry),
		.pmu = pmu_of(entry),
		.flags = msr == LATENCY_MSR ? DATA_LATENCY : 0,
	};

	event.name = draft_string(draft, name_of(entry));
	event.description = draft_string(draft, text_of(entry, "BriefDescription"));
	recode_fixed(entry, &event);
	return event;
}

/*
 * An event for every counter that its list knows is not constrained: with SMT off, Sandy Bridge
 * to Skylake have four more counters than the lists name.
 */
static struct data_part write_events(struct json_object *entries, FILE *file)
{
	size_t count = json_object_array_length(entries);
	uint32_t all_counters[NR_PMUS] = {};
	struct draft draft;

	for (size_t i = 0; i < count; i++) {
		struct json_object *entry = json_object_array_get_idx(entries, i);

		all_counters[pmu_of(entry)] |= counters_of(entry);
	}
	draft_init(&draft, count, sizeof(struct data_event));
	for (size_t i = 0; i < count; i++) {
		struct data_event event = make_event(json_object_array_get_idx(entries, i), &draft);

		if (event.counters == all_counters[event.pmu])
			event.counters = 0;
		draft_record(&draft, i, &event, sizeof(event));
	}
	return draft_write(&draft, file);
}

static struct data_part write_uncore(struct json_object *entries, FILE *file)
{
	struct draft draft;

	draft_init(&draft, json_object_array_length(entries), sizeof(struct data_uncore));
	for (size_t i = 0; i < draft.count; i++) {
		struct data_uncore uncore = {
			draft_string(&draft, name_of(json_object_array_get_idx(entries, i)))
		};

		draft_record(&draft, i, &uncore, sizeof(uncore));
	}
	return draft_write(&draft, file);
}

/* ScaleUnit is a factor and a unit, as "100%". A metric of an uncore unit is every core's. */
static struct data_metric make_metric(struct json_object *entry, struct draft *draft)
{
	static const char *const keys[METRIC_UNIT] = {
		[METRIC_NAME] = "MetricName",
		[METRIC_EXPRESSION] = "MetricExpr",
		[METRIC_THRESHOLD] = "MetricThreshold",
		[METRIC_GROUPS] = "MetricGroup",
		[METRIC_DESCRIPTION] = "BriefDescription",
	};
	const char *scale = text_of(entry, "ScaleUnit");
	struct data_metric metric = { .pmu = pmu_of(entry) % NR_PMUS };
	char *unit;

	metric.scale = strtod(scale, &unit);
	if (unit == scale)
		metric.scale = 1;
	if (!isfinite(metric.scale))
		bad_field(entry, "ScaleUnit");
	for (size_t text = 0; text < ARRAY_SIZE(keys); text++)
		metric.texts[text] = draft_string(draft, text_of(entry, keys[text]));
	metric.texts[METRIC_UNIT] = draft_string(draft, unit);
	return metric;
}

static struct data_part write_metrics(struct json_object *entries, FILE *file)
{
	struct draft draft;

	draft_init(&draft, json_object_array_length(entries), sizeof(struct data_metric));
	for (size_t i = 0; i < draft.count; i++) {
		struct data_metric metric = make_metric(json_object_array_get_idx(entries, i),
							&draft);

		draft_record(&draft, i, &metric, sizeof(metric));
	}
	return draft_write(&draft, file);
}

static void sort_entry(struct json_object *entry, struct json_object *entries[NR_PART_KINDS])
{
	if (*text_of(entry, "EventName"))
		json_object_array_add(entries[pmu_of(entry) < NR_PMUS ? PART_EVENTS : PART_UNCORE],
				      json_object_get(entry));
	if (*text_of(entry, "MetricName") && *text_of(entry, "MetricExpr"))
		json_object_array_add(entries[PART_METRICS], json_object_get(entry));
}

/* A file that is no array, such as metricgroups.json, has neither events nor metrics. */
static void read_file(const char *name, struct json_object *entries[NR_PART_KINDS])
{
	char *path = format("%s/%s", current_folder, name);
	struct json_object *all = json_object_from_file(path);

	if (!all)
		errx(EXIT_FAILURE, "%s is not a readable file of JSON", path);
	if (json_object_is_type(all, json_type_array))
		for (size_t i = 0; i < json_object_array_length(all); i++)
			sort_entry(json_object_array_get_idx(all, i), entries);
	json_object_put(all);
	free(path);
}

static int is_json(const struct dirent *file)
{
	return !fnmatch("*.json", file->d_name, FNM_PERIOD);
}

static int compare_events(const void *first, const void *second)
{
	struct json_object *const *a = first, *const *b = second;

	return strcasecmp(name_of(*a), name_of(*b)) ?: (int)pmu_of(*a) - (int)pmu_of(*b);
}

void write_list(const char *folder, FILE *file, struct data_part parts[NR_PART_KINDS])
{
	struct json_object *entries[NR_PART_KINDS];
	struct dirent **names;
	int count = scandir(folder, &names, is_json, alphasort);

	if (count < 0)
		err(EXIT_FAILURE, "cannot read %s", folder);
	current_folder = folder;
	for (int kind = 0; kind < NR_PART_KINDS; kind++)
		entries[kind] = allocated(json_object_new_array());
	for (int i = 0; i < count; i++) {
		read_file(names[i]->d_name, entries);
		free(names[i]);
	}
	free(names);

	json_object_array_sort(entries[PART_EVENTS], compare_events);
	parts[PART_EVENTS] = write_events(entries[PART_EVENTS], file);
	parts[PART_UNCORE] = write_uncore(entries[PART_UNCORE], file);
	parts[PART_METRICS] = write_metrics(entries[PART_METRICS], file);
	for (int kind = 0; kind < NR_PART_KINDS; kind++)
		json_object_put(entries[kind]);
}
