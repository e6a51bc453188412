// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metric/expression.h"
#include "metric/metrics.h"
#include "util/lookup.h"

#define ELAPSED_NAME "duration_time"

const struct ratio ratios[] = {
	{ 1, "instructions", "cycles", "ipc", "Instructions per cycle", "insn per cycle" },
	{ 1, "cycles", "instructions", "cpi", "Cycles per instruction", NULL },
	{ 100, "branch-misses", "branches", "branch-miss-rate",
	  "Percentage of branches that were mispredicted", "% of all branches" },
	{ 100, "cache-misses", "cache-references", "cache-miss-rate",
	  "Percentage of cache references that missed", "% of all cache refs" },
	{ 100, "L1-dcache-load-misses", "L1-dcache-loads", "l1d-miss-rate",
	  "Percentage of loads that missed the level 1 data cache", "% of all L1-dcache accesses" },
	{ 1000, "branch-misses", "instructions", "branch-mpki",
	  "Mispredicted branches per thousand instructions", NULL },
	{ 1000, "cache-misses", "instructions", "cache-mpki",
	  "Cache misses per thousand instructions", NULL },
	{ 1000, "L1-dcache-load-misses", "instructions", "l1d-mpki",
	  "Level 1 data cache misses per thousand instructions", NULL },
	{ 1000, "L1-icache-load-misses", "instructions", "l1i-mpki",
	  "Level 1 instruction cache misses per thousand instructions", NULL },
	{ 1000, "TLB_DM", "instructions", "dtlb-mpki",
	  "Data TLB misses per thousand instructions", NULL },
	{ 1000, "TLB_IM", "instructions", "itlb-mpki",
	  "Instruction TLB misses per thousand instructions", NULL },
	{ 100, "stalled-cycles-frontend", "cycles", NULL, NULL, "% frontend cycles idle" },
	{ 100, "stalled-cycles-backend", "cycles", NULL, NULL, "% backend cycles idle" },
	{}
};

struct binding {
	struct metric *metric;
	struct pmc_events *events;
	bool on_cpus;
};

struct inputs {
	const size_t *next;
	const struct count *counts;
	struct count elapsed_ns;
	bool missing;
};

struct metric ratio_metric(const struct ratio *ratio)
{
	const char *factor = ratio->scale == 1 ? "" : intern_format("%u * ", ratio->scale);

	return (struct metric){
		.name = ratio->name,
		.expression = intern_format("%s%s / %s", factor, ratio->dividend, ratio->divisor),
	};
}

static struct metric find_builtin(const char *name)
{
	for (const struct ratio *ratio = ratios; ratio->scale; ratio++) {
		if (ratio->name && !strcasecmp(ratio->name, name)) {
			struct metric metric = ratio_metric(ratio);

			/* The output has the name as it was typed. */
			metric.name = name;
			return metric;
		}
	}
	fail(EXIT_USAGE,
	     "there is no metric '%s'; see 'pmcctl list metric', or write NAME=EXPRESSION",
	     name);
}

static struct count any_value(const char *name __always_unused, void *context __always_unused)
{
	return count_exact(1);
}

static struct metric define(const char *name, const char *expression)
{
	struct evaluation trial = evaluate(expression, any_value, NULL);

	if (!*name || strchr(name, ':'))
		fail(EXIT_USAGE, "a metric needs a name without ':' before its '='");
	if (trial.expected && *trial.position)
		fail(EXIT_USAGE, "metric '%s' needs %s at '%.20s'", name, trial.expected,
		     trial.position);
	if (trial.expected)
		fail(EXIT_USAGE, "metric '%s' needs %s at its end", name, trial.expected);
	return (struct metric){ .name = name, .expression = expression };
}

/* Up to the first comma outside brackets and quotes. */
static size_t item_length(const char *text)
{
	const char *end = text;
	char quote = 0;
	int depth = 0;

	for (; *end && (*end != ',' || depth > 0 || quote); end++) {
		if (quote)
			quote = *end == quote ? 0 : quote;
		else if (*end == '"' || *end == '\'')
			quote = *end;
		else
			depth += (*end == '(') - (*end == ')');
	}
	return end - text;
}

void metrics_parse(struct metrics *metrics, const char *text)
{
	do {
		size_t length = item_length(text);
		char *expression = allocated(strndup(text, length));
		char *name = trim(strsep(&expression, "="));

		*APPEND(metrics->list, metrics->count) = expression ? define(name, expression) :
								      find_builtin(name);
		text += length;
	} while (*text++);
}

static struct count bind_name(const char *name, void *context)
{
	struct binding *binding = context;
	struct metric *metric = binding->metric;
	size_t input = INPUT_ELAPSED;

	if (strcasecmp(name, ELAPSED_NAME))
		input = events_need(binding->events, name, binding->on_cpus);
	*APPEND(metric->inputs, metric->nr_inputs) = input;
	return count_exact(1);
}

void metrics_bind(struct metrics *metrics, struct pmc_events *events, bool on_cpus)
{
	for (size_t i = 0; i < metrics->count; i++) {
		struct binding binding = { &metrics->list[i], events, on_cpus };

		evaluate(metrics->list[i].expression, bind_name, &binding);
	}
}

static struct count next_input(const char *name __always_unused, void *context)
{
	struct inputs *inputs = context;
	size_t index = *inputs->next++;
	struct count count = index == INPUT_ELAPSED ? inputs->elapsed_ns : inputs->counts[index];

	inputs->missing |= !has_value(&count);
	return count;
}

struct count metric_evaluate(const struct metric *metric, const struct count *counts,
			     struct count elapsed_ns)
{
	struct inputs inputs = {
		.next = metric->inputs,
		.counts = counts,
		.elapsed_ns = elapsed_ns,
	};
	struct evaluation result = evaluate(metric->expression, next_input, &inputs);

	return inputs.missing ? count_absent(REASON_MISSING_INPUT) : result.count;
}

/* The exact count of the event that differs from @like only in its canonical name, or none. */
static struct count exact_count(const struct pmc_events *events, bool on_cpus,
				const struct count *counts, const struct pmc_event_info *like,
				const char *canonical)
{
	struct pmc_event_info wanted = *like;

	wanted.canonical = canonical;
	for (size_t i = 0; i < pmc_events_count(events); i++)
		if (same_event(pmc_events_get(events, i), &wanted, on_cpus) && is_exact(&counts[i]))
			return counts[i];
	return count_absent(REASON_MISSING_INPUT);
}

/* perf's columns leave no room for a figure's label, so one that would need it is left out. */
static struct figure figure(struct count count, const char *unit)
{
	if (!is_exact(&count))
		return (struct figure){ .value = NAN };
	return (struct figure){ .value = count.value, .unit = unit };
}

static struct count multiple(struct count count, double factor)
{
	return count_derive(count, COUNT_TIMES, count_exact(factor));
}

static struct figure rate(struct count per_ns)
{
	static const char *const units[] = { "G/sec", "M/sec", "K/sec", "/sec" };
	double factor = 1;
	size_t unit = 0;

	for (; unit < ARRAY_SIZE(units) - 1 && multiple(per_ns, factor).value < 1; unit++)
		factor *= 1000;
	return figure(multiple(per_ns, factor), units[unit]);
}

struct figure derived_figure(const struct pmc_events *events, bool on_cpus,
			     const struct count *counts, size_t index, struct count elapsed_ns)
{
	static const struct pmc_event_info software;
	const struct pmc_event_info *event = pmc_events_get(events, index);
	struct count count = counts[index], divisor, per_ns;

	if (count.is_level)
		return (struct figure){ .value = NAN };
	if (!strcmp(event->canonical, "task-clock"))
		return figure(count_derive(count, COUNT_DIVIDED_BY, elapsed_ns), "CPUs utilized");
	for (const struct ratio *ratio = ratios; ratio->scale; ratio++) {
		if (!ratio->perf_unit || strcmp(event->canonical, ratio->dividend))
			continue;
		divisor = exact_count(events, on_cpus, counts, event, ratio->divisor);
		count = multiple(count, ratio->scale);
		return figure(count_derive(count, COUNT_DIVIDED_BY, divisor), ratio->perf_unit);
	}
	divisor = exact_count(events, on_cpus, counts, &software, "task-clock");
	per_ns = count_derive(count, COUNT_DIVIDED_BY, divisor);
	/* The task clock runs in both modes, so one mode's cycles do not give the frequency. */
	if (!strcmp(event->canonical, "cycles") && event_mode(event, on_cpus) == MODE_BOTH)
		return figure(per_ns, "GHz");
	return rate(per_ns);
}
