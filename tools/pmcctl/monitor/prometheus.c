// SPDX-License-Identifier: GPL-2.0-or-later
/* Prometheus's text format, in which all the samples of one family stand together. */
#include "monitor/named.h"

struct family {
	const char *name, *type, *help;
	enum entry_kind kind;
	/* NAN for an entry that has no sample in this family. */
	long double (*value)(const struct count *count);
	bool has_status;
};

/* Prometheus takes any fall of a counter for a reset, and an estimate can fall. */
static bool only_grows(const struct count *count)
{
	return !count->is_level && !(count->marks & PMC_MARK_ESTIMATED);
}

static long double total(const struct count *count)
{
	return only_grows(count) ? count->value : NAN;
}

static long double estimate(const struct count *count)
{
	return only_grows(count) || count->is_level ? NAN : count->value;
}

static long double level(const struct count *count)
{
	return count->is_level ? count->value : NAN;
}

static long double any_value(const struct count *count)
{
	return count->value;
}

static long double one(__always_unused const struct count *count)
{
	return 1;
}

static long double enabled_seconds(const struct count *count)
{
	return (long double)count->enabled_ns / NSEC_PER_SEC;
}

static long double running_seconds(const struct count *count)
{
	return (long double)count->running_ns / NSEC_PER_SEC;
}

static const struct family families[] = {
	{ "pmc_events_total", "counter", "Events that a set has counted.",
	  ENTRY_EVENT, total, false },
	{ "pmc_estimated_events", "gauge", "Events, scaled up from a part of the time.",
	  ENTRY_EVENT, estimate, false },
	{ "pmc_level", "gauge", "A published gauge or high-water mark.",
	  ENTRY_EVENT, level, false },
	{ "pmc_event_status", "gauge", "Whether an event's value is exact, and why not.",
	  ENTRY_EVENT, one, true },
	{ "pmc_event_enabled_seconds_total", "counter", "Time that the set's targets ran.",
	  ENTRY_EVENT, enabled_seconds, false },
	{ "pmc_event_running_seconds_total", "counter", "Time in which the event was counted.",
	  ENTRY_EVENT, running_seconds, false },
	{ "pmc_metric", "gauge", "A metric over all that a set has counted.",
	  ENTRY_METRIC, any_value, false },
	{ "pmc_metric_status", "gauge", "Whether a metric's value is exact, and why not.",
	  ENTRY_METRIC, one, true },
};

static void print_header(FILE *file, const char *name, const char *type, const char *help)
{
	fprintf(file, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* A set's name has no character that needs an escape. */
static void start_sample(FILE *file, const char *family, const struct named_set *set)
{
	fprintf(file, "%s{set=\"%s\"", family, set->name);
}

static void add_label(FILE *file, const char *label, const char *text)
{
	if (!text)
		return;
	fprintf(file, ",%s=\"", label);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\' || *text == '\n')
			fputc('\\', file);
		fputc(*text == '\n' ? 'n' : *text, file);
	}
	fputc('"', file);
}

/* A count keeps all its digits. Anything else has those of a double, which Prometheus stores. */
static void end_sample(FILE *file, long double value)
{
	fprintf(file, "} %.*Lg\n", value == floorl(value) ? 20 : 15, value);
}

static void print_entry(FILE *file, const struct family *family, const struct named_set *set,
			const struct set_entry *entry)
{
	long double value = family->value(&entry->count);

	if (entry->kind != family->kind || !isfinite((double)value))
		return;
	start_sample(file, family->name, set);
	add_label(file, entry->kind == ENTRY_EVENT ? "event" : "metric", entry->name);
	if (family->has_status) {
		add_label(file, "status", pmc_status_name(entry->count.status));
		add_label(file, "reason", reason_or_null(entry->count.reason));
	}
	end_sample(file, value);
}

static void print_sets(FILE *file, const struct named_set *sets, size_t count)
{
	print_header(file, "pmc_set_info", "gauge", "What a set counts, and its state.");
	for (const struct named_set *set = sets; set < sets + count; set++) {
		start_sample(file, "pmc_set_info", set);
		add_label(file, "scope", set->scope);
		add_label(file, "cgroup", set->cgroup);
		add_label(file, "state", set->state);
		end_sample(file, 1);
	}
	print_header(file, "pmc_set_targets", "gauge", "How many of a set's targets are alive.");
	for (const struct named_set *set = sets; set < sets + count; set++) {
		start_sample(file, "pmc_set_targets", set);
		end_sample(file, set->nr_targets);
	}
}

void prometheus_print(FILE *file, const struct named_set *sets, size_t count)
{
	print_sets(file, sets, count);
	for (const struct family *family = families; family < families + ARRAY_SIZE(families);
	     family++) {
		print_header(file, family->name, family->type, family->help);
		for (const struct named_set *set = sets; set < sets + count; set++)
			for (size_t i = 0; i < set->nr_entries; i++)
				print_entry(file, family, set, &set->entries[i]);
	}
}
