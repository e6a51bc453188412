/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What pmcctl leaves with a named set for those who show it. The metrics are compiled, so a reader
 * needs neither /dev/pmc nor the event data.
 */
#ifndef PMCCTL_DESCRIPTION_H
#define PMCCTL_DESCRIPTION_H

#include "metric/metrics.h"

struct description {
	const char **names;	/* of the events, as they were typed */
	struct metrics metrics;
	uint64_t made_ns;	/* by CLOCK_MONOTONIC */
	size_t nr_sets;		/* this one, and those that name_of_set() gives for later cgroups */
};

/* Interned: NAME for the first cgroup's set, then NAME.2 and so on. */
const char *name_of_set(const char *name, size_t index);

/* Allocated text. The metrics are bound to @events. */
char *description_make(const struct pmc_events *events, const struct metrics *metrics,
		       size_t nr_sets);
/* Any user can make a set, so @text is not trusted. Returns false unless it is one of ours. */
bool description_parse(struct description *description, const char *text, size_t nr_events);

#endif
