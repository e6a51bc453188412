/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures computed from counts. */
#ifndef PMCCTL_METRICS_H
#define PMCCTL_METRICS_H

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
	const char *expression;
	size_t *inputs;		/* for each name in the expression, the index of its count */
	size_t nr_inputs;
};

struct metrics {
	struct metric *list;
	size_t count;
};

struct figure {
	double value;		/* NAN if there is none */
	const char *unit;
};

struct metric ratio_metric(const struct ratio *ratio);
/* Takes the argument of -M: built-in names and NAME=EXPRESSION, separated by commas. */
void metrics_parse(struct metrics *metrics, const char *text);
/* Finds the metrics' events in the list, and appends those that it lacks. */
void metrics_bind(struct metrics *metrics, struct pmc_events *events, bool on_cpus);
struct count metric_evaluate(const struct metric *metric, const struct count *counts,
			     struct count elapsed_ns);
/* The figure that perf would print beside an event; with a NULL unit if there is none. */
struct figure derived_figure(const struct pmc_events *events, bool on_cpus,
			     const struct count *counts, size_t index, struct count elapsed_ns);

#endif
