/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures computed from counts. */
#ifndef PMCCTL_METRICS_H
#define PMCCTL_METRICS_H

#include "metric/formula.h"
#include "util/events.h"

/*
 * scale * dividend / divisor. With a name it is a built-in metric for -M. With a perf_unit it is
 * printed beside its dividend, as perf does, and both events must have their canonical names.
 */
struct ratio {
	unsigned int scale;
	const char *dividend;
	const char *divisor;
	const char *name;
	const char *description;
	const char *perf_unit;
};

/* Ends with a scale of 0. */
extern const struct ratio ratios[];

/* Among a metric's inputs, the elapsed time. */
#define INPUT_ELAPSED SIZE_MAX

struct metric {
	const char *name;
	const char *unit;	/* such as "%", or "" */
	const char *item;	/* what to give -M for it */
	struct formula formula;
	bool model_specific;	/* a top-down share, or from the vendor's list */
	const struct share *share;	/* if it is one; see topdown.h */
	const struct core *core;	/* of a share */
	size_t *inputs;		/* for each input of the formula, the index of its count */
	size_t nr_inputs;
};

struct metrics {
	struct metric *list;
	size_t count;
	bool may_rotate;	/* the user did not choose the events, so they need not fit */
	size_t first_share_event;
	size_t nr_share_events;
};

const char *ratio_expression(const struct ratio *ratio);
struct metric ratio_metric(const struct ratio *ratio);
struct metric expression_metric(const char *name, const char *expression);

/* These three are in parse.c. */
/* Takes the argument of -M: names of metrics and groups, NAME=EXPRESSION and @FILE, with commas. */
void metrics_parse(struct metrics *metrics, const char *text);
/* Takes one name or NAME=EXPRESSION. */
void metrics_add_item(struct metrics *metrics, const char *item);
/* Appends the metrics that a name stands for. Returns false if there are none. */
bool metrics_add_named(struct metrics *metrics, const char *name);

/* Takes over the metric's formula. A model-specific metric that the list has is left out. */
void metrics_append(struct metrics *metrics, struct metric metric);
/* The first metric of that name, in any letter case; or NULL. */
struct metric *metrics_find(const struct metrics *metrics, const char *name);
/* Finds the metrics' events in the list, and appends those that it lacks. */
void metrics_bind(struct metrics *metrics, struct pmc_events *events, bool system_wide);
/* Whether an event is counted only for top-down shares. */
bool is_share_event(const struct metrics *metrics, size_t event);
/* For people. The parts of a top-down share are indented below it. */
const char *metric_shown_name(const struct metric *metric);
int metric_shown_decimals(const struct metric *metric);
struct count metric_evaluate(const struct metric *metric, const struct count *counts,
			     struct count elapsed_ns);
/* Interned text that is equal for two bound metrics only if they compute the same from the same. */
const char *metric_identity(const struct metric *metric, const struct pmc_events *events);

#endif
