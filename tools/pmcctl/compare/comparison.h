/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What compare measures and concludes. */
#ifndef PMCCTL_COMPARISON_H
#define PMCCTL_COMPARISON_H

#include "compare/samples.h"
#include "metric/metrics.h"
#include "output/output.h"
#include "util/statistics.h"

#define WALL_TIME	"wall-time"
#define MIN_RUNS	2
#define MAX_RUNS	100000
#define NO_EVENT	SIZE_MAX

/* One event or metric of one command, run by run. Only series_add() adds to it. */
struct series {
	double *values;
	size_t count;
	struct count mean;		/* its marks, those of every run, go for all the figures */
	struct summary summary;		/* if the mean has a value */
};

struct subject {
	const char *command;
	char **argv;			/* NULL for one from a baseline */
	struct series *series;		/* one for each event */
	struct subject *reference;	/* what it is compared with, or NULL */
	size_t failures;		/* starts that gave a status other than 0 */
	struct samples samples;		/* of the comparison's sampled event */
	double whole_count, whole_ns;	/* that event and the time in one whole run */
};

struct gate {
	const char *text;
	const char *name;
	double limit;			/* in percent; negative or 0 if it is on a fall */
	bool on_fall;
	size_t event;			/* among the comparison's */
};

struct comparison {
	const struct pmc_event_info **events;	/* in their order, the metrics, the wall time */
	size_t nr_events;
	size_t first_input;		/* of the events that are there only for the metrics */
	size_t first_metric;
	size_t sampled;			/* the event that is explained, or NO_EVENT */
	const char *region;		/* the path of the one that is measured, or NULL */
	struct metrics metrics;
	struct subject *subjects;
	size_t nr_subjects;
	struct gate *gates;
	size_t nr_gates;
	json_object *machine;
	bool stable;
	const char *core_type;		/* that the commands are pinned to, or NULL */
	json_object *environment;	/* see environment_describe() */
	json_object *differences;	/* sentences on how the baseline's machine differs */
};

/* From the reference's mean, as a percentage of its size; infinite from a mean of 0. */
struct change {
	struct count percent;		/* its marks, those of both sides, go for all the figures */
	double low;
	double high;
	bool significant;
};

/* From better to worse. */
enum outcome { GATE_NONE, GATE_PASSED, GATE_INCONCLUSIVE, GATE_MISSING, GATE_FAILED };

/* Appends the events that the gates and the metrics need, and gives each subject its series. */
void comparison_set_events(struct comparison *comparison, struct pmc_events *events);
/* The metric that an entry of comparison->events stands for, or NULL. */
const struct metric *comparison_metric(const struct comparison *comparison, size_t event);
void series_add(struct series *series, struct count count);
void series_finish(struct series *series);
/* Only for a subject that has a reference. */
struct change subject_change(const struct subject *subject, size_t event);
void comparison_print(struct output *output, const struct comparison *comparison);

/* Takes the argument of --fail-if. */
struct gate gate_parse(const char *text);
/* The worst outcome of the gates on one event. */
enum outcome gates_outcome(const struct comparison *comparison, const struct subject *subject,
			   size_t event);
/* Explains every gate that did not simply pass, and returns the exit status. */
int gates_judge(const struct comparison *comparison);

#endif
