// SPDX-License-Identifier: GPL-2.0-only
/* Holds what pmcctl printed against perf's counts and the known answers. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <json.h>

#include "differential.h"

/*
 * Where the stack lies, which pages of the program are mapped ahead, and which pages a fork takes
 * from running threads all vary. Each task and each image may differ by this many faults.
 */
#define FAULT_TOLERANCE		4
#define REGION_FAULT_TOLERANCE	12
#define ESTIMATE_TOLERANCE	0.1
/* The share of the time that an event ran is printed in hundredths of a percent. */
#define SHARE_STEP		0.0001
#define CLOCK_TOLERANCE		1.05

/* The rows of one quantity, over threads or over threads and intervals. */
struct sum {
	double value;
	double least_counted;	/* before it was scaled up */
	unsigned int nr_rows;
	bool is_estimate;
};

struct reading {
	struct sum total, intervals;
	double min, max;
	double regions[REGION_DEPTH];
	unsigned int nr_region_rows;
};

#define wrong(format, ...)	(printf("# " format "\n", ##__VA_ARGS__), false)

/* perf adds the PMU and the modifiers to a name. */
static bool perf_names(const char *text, const char *name)
{
	const char *found = strstr(text, name);

	return found && (found == text || found[-1] == '/') && strchr(":/", found[strlen(name)]);
}

bool read_perf(const struct outcome *outcome, struct quantity **quantities, size_t count)
{
	char line[512], name[128];
	unsigned int seen = 0;
	double value;

	for (size_t i = 0; i < count; i++)
		quantities[i]->reference = 0;
	/* A hybrid CPU has a row for each core type, with no number where nothing ran. */
	while (fgets(line, sizeof(line), outcome->output)) {
		value = 0;
		if (sscanf(line, "%lf;;%127[^;]", &value, name) != 2 &&
		    sscanf(line, "<not counted>;;%127[^;]", name) != 1)
			continue;
		for (size_t i = 0; i < count; i++) {
			if (perf_names(name, quantities[i]->name)) {
				quantities[i]->reference += value;
				seen |= 1 << i;
			}
		}
	}
	return (!outcome->status && seen == (1U << count) - 1) || wrong("perf did not count");
}

static const char *text_of(json_object *row, const char *key)
{
	return json_object_get_string(json_object_object_get(row, key)) ?: "";
}

static double number_of(json_object *row, const char *key)
{
	return strtod(text_of(row, key), NULL);
}

/* Labelling everything would be a way to pass, so a label needs a cause. */
static bool label_has_cause(json_object *row, const struct trial *trial,
			    const struct quantity *quantity)
{
	const char *reason = text_of(row, "reason");

	if (!strcmp(text_of(row, "status"), "exact"))
		return true;
	if (!strcmp(reason, "rotated") || !strcmp(reason, "missing-input"))
		return trial->rotates &&
		       (quantity->kind <= ONE_CORE_TYPE || quantity->kind == METRIC);
	if (!strcmp(reason, "other-core-type"))
		return quantity->kind == ONE_CORE_TYPE;
	return !strcmp(reason, "disabled") && *text_of(row, "interval");
}

static bool message_has_cause(const char *line, const struct trial *trial)
{
	bool may_be_marked = trial->rotates;

	for (size_t i = 0; i < trial->nr_quantities; i++)
		may_be_marked |= trial->quantities[i]->kind == ONE_CORE_TYPE;
	return !strncmp(line, "Events ", 7) || strstr(line, "passes, so the command runs") ||
	       (may_be_marked && strstr(line, "the rows do not show that their total"));
}

static void add_row(struct reading *reading, json_object *row, const struct quantity *quantity)
{
	struct sum *sum = *text_of(row, "interval") ? &reading->intervals : &reading->total;
	double value = number_of(row, quantity->kind == METRIC ? "metric-value" : "counter-value");
	double share = number_of(row, "pcnt-running") / 100 - SHARE_STEP;
	bool is_rotated = strstr(text_of(row, "marks"), "estimated") ||
			  !strcmp(text_of(row, "reason"), "rotated") ||
			  !strcmp(text_of(row, "reason"), "missing-input");

	sum->nr_rows++;
	sum->value += value;
	/* The product of two means says nothing about what was counted. */
	if (!*text_of(row, "min"))
		sum->least_counted += is_rotated ? floor(value * fmax(share, 0)) : value;
	sum->is_estimate |= is_rotated;
	reading->min = *text_of(row, "min") ? number_of(row, "min") : NAN;
	reading->max = *text_of(row, "max") ? number_of(row, "max") : NAN;
}

static bool read_row(json_object *row, const struct trial *trial, struct reading *readings)
{
	const char *name = text_of(row, *text_of(row, "event") ? "event" : "metric-unit");
	json_object *path = json_object_object_get(row, "path");

	for (size_t i = 0; i < trial->nr_quantities; i++) {
		const struct quantity *quantity = trial->quantities[i];

		if (strcmp(name, quantity->name) && strcmp(name, quantity->spelling))
			continue;
		if (!path) {
			add_row(&readings[i], row, quantity);
		} else if (json_object_array_length(path) <= REGION_DEPTH) {
			readings[i].regions[json_object_array_length(path) - 1] +=
				number_of(row, "inclusive");
			readings[i].nr_region_rows++;
		}
		return label_has_cause(row, trial, quantity) ||
		       wrong("%s is labelled without cause", name);
	}
	return wrong("nobody asked for %s", name);
}

static bool within(const char *name, const char *what, double value, double least, double most)
{
	return (value >= least && value <= most) ||
	       wrong("%s: %s is %.2f, not from %.2f to %.2f", name, what, value, least, most);
}

struct range {
	double least, most;
};

/* What an exact count may be. Switches and time depend on the scheduler, so they have bounds. */
static struct range right_range(const struct workload *workload, const struct quantity *quantity,
				const struct outcome *outcome)
{
	double faults = FAULT_TOLERANCE * (workload->nr_tasks + workload->nr_images);
	const struct work *work = &workload->counted;

	switch (quantity->kind) {
	case PAGE_FAULTS:
		return (struct range){ fmax(quantity->reference - faults, work->faults),
				       quantity->reference + faults };
	case CONTEXT_SWITCHES:
		return (struct range){ work->moves, outcome->switches + workload->nr_tasks };
	case CPU_MIGRATIONS:
		return (struct range){ work->moves,
				       workload->is_pinned ? work->moves : outcome->switches };
	case TASK_CLOCK:
		return (struct range){ 0.000001, outcome->cpu_ms * CLOCK_TOLERANCE };
	default:
		return (struct range){ quantity->reference, quantity->reference };
	}
}

static bool judge_sum(const struct workload *workload, const char *name, const char *what,
		      const struct sum *sum, struct range range, struct tally *tally)
{
	if (!sum->nr_rows)
		return wrong("%s: %s is missing", name, what);
	if (!sum->is_estimate) {
		++*(range.least == range.most ? &tally->equal : &tally->bounded);
		return within(name, what, sum->value, range.least, range.most);
	}
	tally->bounded++;
	return within(name, "the part that was counted", sum->least_counted, 0, range.most);
}

/*
 * Only then can an estimate be near. A CPU also idles, a thread has few turns on the counters,
 * and the emulator's branches miss where a loop ends.
 */
static bool is_spread_evenly(const struct workload *workload, const struct trial *trial,
			     const struct quantity *quantity)
{
	return workload->is_steady && workload->target != TARGET_CPU && !trial->has_rows &&
	       quantity->kind != ONE_CORE_TYPE && strcmp(quantity->name, "branch-misses");
}

static bool judge_counts(const struct workload *workload, const struct trial *trial,
			 const struct quantity *quantity, const struct reading *reading,
			 struct range range, struct tally *tally)
{
	unsigned int nr_rows = trial->has_rows && workload->target != TARGET_CPU ?
			       workload->nr_tasks : 1;
	const struct sum *total = &reading->total;
	const char *name = quantity->name;
	bool right = judge_sum(workload, name, "the total", total, range, tally);

	right &= within(name, "the number of rows", total->nr_rows, nr_rows, nr_rows);
	if (trial->has_intervals)
		right &= judge_sum(workload, name, "the sum of the intervals", &reading->intervals,
				   range, tally);
	if (trial->has_intervals && !total->is_estimate && !reading->intervals.is_estimate)
		right &= within(name, "the total less the intervals",
				total->value - reading->intervals.value, -0.01, 0.01);
	if (trial->repeats && !total->is_estimate && !isnan(reading->min))
		right &= within(name, "the least run", reading->min, range.least, range.most) &
			 within(name, "the greatest run", reading->max, range.least, range.most);
	if (total->is_estimate && is_spread_evenly(workload, trial, quantity)) {
		right &= within(name, "the estimate", total->value,
				range.least * (1 - ESTIMATE_TOLERANCE),
				range.most * (1 + ESTIMATE_TOLERANCE));
		tally->near++;
	}
	return right;
}

/* A program with markers has libc in it, so only its regions have known answers. */
static bool judge_regions(const struct workload *workload, const struct quantity *quantity,
			  const struct reading *reading, struct tally *tally)
{
	bool right = true;

	for (size_t depth = 0; depth < REGION_DEPTH; depth++) {
		const struct work *work = &workload->regions[depth];
		struct range range = { 0, INFINITY };

		if (!strcmp(quantity->name, "instructions"))
			range = (struct range){ 2 * work->turns, 2 * work->turns + work->overhead };
		else if (!strcmp(quantity->name, "branches"))
			range = (struct range){ work->turns, work->turns + work->overhead };
		else if (quantity->kind == PAGE_FAULTS)
			range = (struct range){ work->faults, work->faults +
						REGION_FAULT_TOLERANCE * work->regions };
		else if (quantity->kind == CPU_MIGRATIONS && workload->is_pinned)
			range = (struct range){ work->moves, work->moves };
		tally->regions += work->regions && isfinite(range.most);
		right &= within(quantity->name, depth ? "the inner region" : "the outer region",
				reading->regions[depth], range.least, range.most);
	}
	return right && (reading->nr_region_rows || wrong("%s has no region", quantity->name));
}

bool judge(const struct workload *workload, const struct trial *trial,
	   const struct outcome *outcome, struct tally *tally)
{
	struct reading readings[sizeof(trial->quantities) / sizeof(*trial->quantities)] = {};
	bool right = !outcome->status || wrong("the wait status is %#x", outcome->status);
	char line[1024];

	while (right && fgets(line, sizeof(line), outcome->output)) {
		json_object *row = json_tokener_parse(line);

		if (row)
			right = read_row(row, trial, readings);
		else
			right = message_has_cause(line, trial) || wrong("there is a warning");
		json_object_put(row);
	}
	for (size_t i = 0; right && i < trial->nr_quantities; i++) {
		const struct quantity *quantity = trial->quantities[i];

		if (trial->has_regions)
			right = judge_regions(workload, quantity, &readings[i], tally);
		else
			right = judge_counts(workload, trial, quantity, &readings[i],
					     right_range(workload, quantity, outcome), tally);
	}
	return right;
}
