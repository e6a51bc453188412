// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metric/expression.h"
#include "metric/metrics.h"

#define ELAPSED_NAME "duration_time"

const struct builtin_metric builtin_metrics[] = {
	{ "ipc", "instructions / cycles", "Instructions per cycle" },
	{ "cpi", "cycles / instructions", "Cycles per instruction" },
	{ "branch-miss-rate", "100 * branch-misses / branches",
	  "Percentage of branches that were mispredicted" },
	{ "cache-miss-rate", "100 * cache-misses / cache-references",
	  "Percentage of cache references that missed" },
	{ "l1d-miss-rate", "100 * L1-dcache-load-misses / L1-dcache-loads",
	  "Percentage of loads that missed the level 1 data cache" },
	{ "branch-mpki", "1000 * branch-misses / instructions",
	  "Mispredicted branches per thousand instructions" },
	{ "cache-mpki", "1000 * cache-misses / instructions",
	  "Cache misses per thousand instructions" },
	{ "l1d-mpki", "1000 * L1-dcache-load-misses / instructions",
	  "Level 1 data cache misses per thousand instructions" },
	{ "l1i-mpki", "1000 * L1-icache-load-misses / instructions",
	  "Level 1 instruction cache misses per thousand instructions" },
	{ "dtlb-mpki", "1000 * TLB_DM / instructions",
	  "Data TLB misses per thousand instructions" },
	{ "itlb-mpki", "1000 * TLB_IM / instructions",
	  "Instruction TLB misses per thousand instructions" },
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

static struct metric find_builtin(const char *name)
{
	for (const struct builtin_metric *metric = builtin_metrics; metric->name; metric++)
		if (!strcasecmp(metric->name, name))
			return (struct metric){ .name = name, .expression = metric->expression };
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
	keep_worst_status(&inputs->worst, &count->reading);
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
