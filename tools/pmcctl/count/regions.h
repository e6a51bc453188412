/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Collecting the regions that a command marks, as rows of a run's snapshot. */
#ifndef PMCCTL_REGIONS_H
#define PMCCTL_REGIONS_H

#include "count/counts.h"
#include "util/lookup.h"

/* A region that some run has entered. It keeps its number in every run and pass. */
struct region {
	const char *name;
	const char *path;	/* the names from the top down, with '/' between them */
	const char *thread;	/* "comm-tid" if each thread has its own regions; else NULL */
	unsigned int number;	/* from 1 */
	unsigned int depth;
	struct region *parent;	/* NULL at the top */
	struct region *next;	/* with the same parent */
	struct region *first_child, *last_child;
};

/* Zeroed at first, but for the options. */
struct regions {
	bool flat;		/* add up by name, whatever the path */
	bool net;		/* less the markers' cost */
	bool per_thread;

	struct region top;	/* its children are the outermost regions */
	struct hash known;	/* the regions, by parent, name and thread */
	struct pmc_regions *collector;
	uint64_t nr_errors;	/* of markers, since regions_warn() */
	char *first_error;
};

/* Takes the argument of --regions, which may be NULL. */
void regions_configure(struct regions *regions, const char *argument);
/* The reverse, with the '=' before it; or "". */
const char *regions_argument(const struct regions *regions);

/* Puts a new collector of these events into the environment, for the next command. */
void regions_begin_run(struct regions *regions, const struct pmc_events *events);
/* Closes the collector. Unless @snapshot is NULL, it gains two rows for each region. */
void regions_end_run(struct regions *regions, struct snapshot *snapshot);
/* Warns of markers that failed, or that there was no region. */
void regions_warn(struct regions *regions);
/* If there are regions but none with that path, says which there are. */
void regions_warn_if_unknown(const struct regions *regions, const char *path);

/* Each region comes before those within it. Start with NULL; gives NULL after the last. */
const struct region *regions_next(const struct regions *regions, const struct region *region);
/* The inclusive count of the region with that path; absent if the run has no such region. */
struct count regions_count(const struct regions *regions, const struct snapshot *run,
			   const char *path, size_t event);

#endif
