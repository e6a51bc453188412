/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures computed from counts. */
#ifndef PMCCTL_METRICS_H
#define PMCCTL_METRICS_H

#include "util/events.h"
#include "util/statistics.h"

/* The value of an event or a metric for one target, over one or more runs. */
struct count {
	long double value;		/* the mean, or NAN */
	struct pmc_reading reading;	/* the worst status, and the mean times */
	struct summary spread;		/* only if there is a value */
};

struct builtin_metric {
	const char *name;
	const char *expression;
	const char *description;
};

/* Ends with a NULL name. */
extern const struct builtin_metric builtin_metrics[];

struct metric {
	const char *name;
	const char *expression;
	size_t *inputs;		/* the event behind each name in the expression, in order */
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

/* Takes the argument of -M: built-in names and NAME=EXPRESSION, separated by commas. */
void metrics_parse(struct metrics *metrics, const char *text);
/* Finds the metrics' events in the list, and appends those that it lacks. */
void metrics_bind(struct metrics *metrics, struct pmc_events *events, bool on_cpus);
struct count metric_evaluate(const struct metric *metric, const struct count *counts,
			     double elapsed_ns);

#endif
