/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What compare measures and concludes. */
#ifndef PMCCTL_COMPARISON_H
#define PMCCTL_COMPARISON_H

#include "output/json.h"
#include "util/events.h"
#include "util/statistics.h"

#define WALL_TIME	"wall-time"
#define MIN_RUNS	2
#define MAX_RUNS	100000

/* One event of one command, run by run. */
struct series {
	double *values;
	size_t count;
	struct count worst;		/* only its status, reason and marks */
	struct summary summary;		/* only if every run was exact */
};

struct subject {
	const char *command;
	char **argv;			/* NULL for one from a baseline */
	struct series *series;		/* one for each event */
	const struct subject *reference;	/* what it is compared with, or NULL */
};

struct gate {
	const char *text;
	const char *name;
	double limit;			/* in percent */
	size_t event;
};

struct comparison {
	const struct pmc_event_info **events;	/* in their order, then one for the wall time */
	size_t nr_events;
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

/* From the reference's mean, as a percentage of it. All NAN unless both sides are exact. */
struct change {
	double percent;
	double low;
	double high;
	bool significant;
};

/* From better to worse. */
enum outcome { GATE_NONE, GATE_PASSED, GATE_INCONCLUSIVE, GATE_MISSING, GATE_FAILED };

void comparison_set_events(struct comparison *comparison, const struct pmc_events *events);
void series_add(struct series *series, struct count count);
void series_finish(struct series *series);
struct change subject_change(const struct subject *subject, size_t event);

/* Takes the argument of --fail-if. */
struct gate gate_parse(const char *text);
/* Finds each gate's event in the list, and appends those that it lacks. */
void gates_bind(struct comparison *comparison, struct pmc_events *events);
/* The worst outcome of the gates on one event. */
enum outcome gates_outcome(const struct comparison *comparison, const struct subject *subject,
			   size_t event);
/* Explains every gate that did not simply pass, and returns the exit status. */
int gates_judge(const struct comparison *comparison);

#endif
