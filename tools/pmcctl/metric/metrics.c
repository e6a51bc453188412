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
	double elapsed_ns;
	struct pmc_reading worst;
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

static double any_value(const char *name __always_unused, void *context __always_unused)
{
	return 1;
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

static double bind_name(const char *name, void *context)
{
	struct binding *binding = context;
	struct metric *metric = binding->metric;

	if (strcasecmp(name, ELAPSED_NAME))
		*APPEND(metric->inputs, metric->nr_inputs) =
			events_need(binding->events, name, binding->on_cpus);
	return 1;
}

void metrics_bind(struct metrics *metrics, struct pmc_events *events, bool on_cpus)
{
	for (size_t i = 0; i < metrics->count; i++) {
		struct binding binding = { &metrics->list[i], events, on_cpus };

		evaluate(metrics->list[i].expression, bind_name, &binding);
	}
}

static double next_input(const char *name, void *context)
{
	struct inputs *inputs = context;
	const struct count *count;

	if (!strcasecmp(name, ELAPSED_NAME))
		return inputs->elapsed_ns;
	count = &inputs->counts[*inputs->next++];
	PMC_MERGE_STATUS(&inputs->worst, &count->reading);
	return count->value;
}

static struct count no_value(unsigned int reason)
{
	return (struct count){ .value = NAN, .reading = not_counted(reason) };
}

struct count metric_evaluate(const struct metric *metric, const struct count *counts,
			     double elapsed_ns)
{
	struct inputs inputs = {
		.next = metric->inputs,
		.counts = counts,
		.elapsed_ns = elapsed_ns,
	};
	struct evaluation result = evaluate(metric->expression, next_input, &inputs);

	if (!has_value(&inputs.worst))
		return no_value(REASON_MISSING_INPUT);
	if (result.divided_by_zero)
		return no_value(REASON_DIVISION_BY_ZERO);
	if (!isfinite(result.value))
		return no_value(REASON_OVERFLOW);
	return (struct count){ .value = result.value, .reading = inputs.worst };
}

/* The exact count of the event that differs from @like only in its canonical name, or NAN. */
static double exact_count(const struct pmc_events *events, bool on_cpus, const struct count *counts,
			  const struct pmc_event_info *like, const char *canonical)
{
	struct pmc_event_info wanted = *like;

	wanted.canonical = canonical;
	for (size_t i = 0; i < pmc_events_count(events); i++)
		if (same_event(pmc_events_get(events, i), &wanted, on_cpus) &&
		    is_exact(&counts[i].reading))
			return counts[i].value;
	return NAN;
}

static struct figure figure(double value, const char *unit)
{
	if (!isfinite(value))
		return (struct figure){ .value = NAN };
	return (struct figure){ .value = value, .unit = unit };
}

static struct figure rate(double per_ns)
{
	if (per_ns >= 1)
		return figure(per_ns, "G/sec");
	if (per_ns * 1e3 >= 1)
		return figure(per_ns * 1e3, "M/sec");
	if (per_ns * 1e6 >= 1)
		return figure(per_ns * 1e6, "K/sec");
	return figure(per_ns * 1e9, "/sec");
}

struct figure derived_figure(const struct pmc_events *events, bool on_cpus,
			     const struct count *counts, size_t index, double elapsed_ns)
{
	static const struct pmc_event_info software;
	const struct pmc_event_info *event = pmc_events_get(events, index);
	double value = counts[index].value, per_ns;

	if (!is_exact(&counts[index].reading) || is_level(&counts[index].reading))
		return figure(NAN, NULL);
	if (!strcmp(event->canonical, "task-clock"))
		return figure(value / elapsed_ns, "CPUs utilized");
	for (const struct ratio *ratio = ratios; ratio->scale; ratio++)
		if (ratio->perf_unit && !strcmp(event->canonical, ratio->dividend))
			return figure(ratio->scale * value /
				      exact_count(events, on_cpus, counts, event, ratio->divisor),
				      ratio->perf_unit);
	per_ns = value / exact_count(events, on_cpus, counts, &software, "task-clock");
	/* The task clock runs in both modes, so one mode's cycles do not give the frequency. */
	if (!strcmp(event->canonical, "cycles") && event_mode(event, on_cpus) == MODE_BOTH)
		return figure(per_ns, "GHz");
	return rate(per_ns);
}
