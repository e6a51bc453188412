// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metric/expression.h"
#include "metric/topdown.h"

#define ELAPSED_NAME	"duration_time"
#define MAX_METRICS	4096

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

static size_t resolve_event(struct compiler *compiler, const char *name)
{
	return formula_input(&compiler->formula, strcasecmp(name, ELAPSED_NAME) ? name : NULL);
}

struct metric expression_metric(const char *name, const char *expression)
{
	struct compiler compiler = {};
	size_t root = compile(&compiler, expression, resolve_event);

	if (!*name || strchr(name, ':'))
		fail(EXIT_USAGE, "a metric needs a name without ':' before its '='");
	if (compiler.expected && *compiler.position)
		fail(EXIT_USAGE, "metric '%s' needs %s at '%.20s'", name, compiler.expected,
		     compiler.position);
	if (compiler.expected)
		fail(EXIT_USAGE, "metric '%s' needs %s at its end", name, compiler.expected);
	return (struct metric){
		.name = name,
		.unit = "",
		.item = intern_format("%s=%s", name, expression),
		.formula = compiler_finish(&compiler, root),
	};
}

const char *ratio_expression(const struct ratio *ratio)
{
	const char *factor = ratio->scale == 1 ? "" : intern_format("%u * ", ratio->scale);

	return intern_format("%s%s / %s", factor, ratio->dividend, ratio->divisor);
}

struct metric ratio_metric(const struct ratio *ratio)
{
	return expression_metric(ratio->name, ratio_expression(ratio));
}

struct metric *metrics_find(const struct metrics *metrics, const char *name)
{
	for (size_t i = 0; i < metrics->count; i++)
		if (!strcasecmp(metrics->list[i].name, name))
			return &metrics->list[i];
	return NULL;
}

void metrics_append(struct metrics *metrics, struct metric metric)
{
	const struct metric *namesake = metrics_find(metrics, metric.name);

	/* Groups overlap. */
	if (metric.model_specific && namesake && namesake->model_specific &&
	    !namesake->share == !metric.share) {
		formula_free(&metric.formula);
		return;
	}
	if (metrics->count == MAX_METRICS)
		fail(EXIT_USAGE, "there can be at most %d metrics", MAX_METRICS);
	metrics->may_rotate |= metric.model_specific;
	*APPEND(metrics->list, metrics->count) = metric;
}

static void bind(struct metric *metric, struct pmc_events *events, bool system_wide)
{
	for (size_t i = 0; i < metric->formula.count; i++) {
		const struct node *node = &metric->formula.nodes[i];

		if (node->kind == NODE_INPUT)
			*APPEND(metric->inputs, metric->nr_inputs) =
				node->event ? events_need(events, node->event, system_wide) :
					      INPUT_ELAPSED;
	}
}

void metrics_bind(struct metrics *metrics, struct pmc_events *events, bool system_wide)
{
	for (size_t i = 0; i < metrics->count; i++)
		if (!metrics->list[i].share)
			bind(&metrics->list[i], events, system_wide);
	metrics->first_share_event = pmc_events_count(events);
	for (size_t i = 0; i < metrics->count; i++)
		if (metrics->list[i].share)
			bind(&metrics->list[i], events, system_wide);
	metrics->nr_share_events = pmc_events_count(events) - metrics->first_share_event;
}

bool is_share_event(const struct metrics *metrics, size_t event)
{
	return event - metrics->first_share_event < metrics->nr_share_events;
}

const char *metric_shown_name(const struct metric *metric)
{
	return intern_format("%*s%s", metric->share ? 2 * (metric->share->level - 1) : 0, "",
			     metric->name);
}

int metric_shown_decimals(const struct metric *metric)
{
	return metric->share ? 1 : 3;
}

struct count metric_evaluate(const struct metric *metric, const struct count *counts,
			     struct count elapsed_ns)
{
	struct count *inputs = new_array(metric->nr_inputs, sizeof(*inputs));
	struct count result;
	bool missing = false;

	for (size_t i = 0; i < metric->nr_inputs; i++) {
		size_t index = metric->inputs[i];

		inputs[i] = index == INPUT_ELAPSED ? elapsed_ns : counts[index];
		missing |= !has_value(&inputs[i]);
	}
	result = formula_evaluate(&metric->formula, inputs);
	free(inputs);
	/* The user has not chosen a model-specific metric's events, so it takes their reason. */
	return missing && !metric->model_specific ? count_absent(REASON_MISSING_INPUT) : result;
}

static struct key digest_text(struct key digest, const char *text)
{
	do
		digest = fingerprint(digest, (unsigned char)*text);
	while (*text++);
	return digest;
}

const char *metric_identity(const struct metric *metric, const struct pmc_events *events)
{
	const size_t *input = metric->inputs;
	struct key digest = {};

	for (size_t i = 0; i < metric->formula.count; i++) {
		const struct node *node = &metric->formula.nodes[i];
		char *text = format("%d %d %zu %zu %zu %.17Lg", node->kind, node->operator,
				    node->operands[0], node->operands[1], node->operands[2],
				    node->constant.value);

		if (node->event)
			append_item(&text, " ",
				    event_identity(pmc_events_get(events, *input), false));
		input += node->kind == NODE_INPUT;
		digest = digest_text(digest, text);
		free(text);
	}
	return intern_format("%016" PRIx64 "%016" PRIx64, digest.major, digest.minor);
}
