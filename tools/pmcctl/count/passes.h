/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Dividing events among several runs of a command, so that none has to be estimated. */
#ifndef PMCCTL_PASSES_H
#define PMCCTL_PASSES_H

#include "count/run.h"

struct pass {
	size_t *members;		/* indices in the whole list */
	size_t nr_members;
	struct pmc_events *events;	/* the members, and any event added for the cross-check */
	int check_index;			/* of user-mode instructions in 'events', or -1 */
};

struct passes {
	struct pass *list;
	size_t count;
};

/* With 'cross_check', every pass counts instructions too if a counter can be spared. */
struct passes passes_plan(const struct pmc_events *events, bool cross_check);
void passes_free(struct passes *passes);
/* As run_counted(), once for each pass. The command's status is the first that is not 0. */
bool passes_run(const struct passes *passes, const struct request *request, struct timing *timing,
		struct command *command, struct snapshot *totals);

#endif
