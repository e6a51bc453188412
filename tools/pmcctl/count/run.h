/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One run of a set: from its start until the command, the targets or the time ends. */
#ifndef PMCCTL_RUN_H
#define PMCCTL_RUN_H

#include "count/control.h"
#include "count/request.h"

struct timing {
	long delay_ms;		/* -1: until --control enables counting */
	long timeout_ms;
	long interval_ms;
	long nr_intervals;
	struct control control;
	struct output *output;	/* for the intervals */
	bool clear;		/* the screen, before each interval */
	bool sync;		/* call sync() before each run */
	char *pre, *post;	/* for the shell, before and after each run; or NULL */
};

/*
 * Counts 'events', the request's or some of them, into a zeroed snapshot. The
 * command's argv may be NULL. Returns false if the command did not start, and its
 * status then says why.
 */
bool run_counted(const struct request *request, const struct pmc_events *events,
		 struct timing *timing, struct command *command, struct snapshot *totals);

#endif
