/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Dividing events among several runs of a command, so that none has to be estimated. */
#ifndef PMCCTL_PASSES_H
#define PMCCTL_PASSES_H

#include "count/run.h"

struct pass {
	size_t *members;		/* indices in the whole list */
	size_t nr_members;
	struct pmc_events *events;	/* the members, and any event added for the cross-check */
	int check_index;		/* of user-mode instructions in 'events', or -1 */
};

/* Where an event, or one input of a metric, is counted. */
struct count_source {
	size_t pass;
	size_t member;		/* of that pass, or INPUT_ELAPSED */
};

struct passes {
	struct pass *list;
	size_t count;
	struct count_source *sources;	/* of each event, then of each input of each metric */
	size_t nr_sources;
	size_t nr_events;
};

/*
 * A metric's inputs share a pass if they fit one, so an event may be in several. With
 * @cross_check, every pass counts instructions too if a counter can be spared.
 */
struct passes passes_plan(const struct pmc_events *events, const struct metrics *metrics,
			  bool cross_check);
/* Points the metrics at their own inputs, which passes_run() puts after the events' counts. */
void passes_bind(struct passes *passes, const struct pmc_events *events, struct metrics *metrics);
void passes_free(struct passes *passes);
/* Makes one snapshot, with a count for each source, from those of all the passes. */
struct snapshot passes_join(const struct passes *passes, const struct snapshot *list);
/* As run_counted(), once for each pass. The command's status is the first that is not 0. */
bool passes_run(const struct passes *passes, const struct request *request, struct timing *timing,
		struct command *command, struct snapshot *totals);

#endif
