/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Readings taken from a set, and the arithmetic on them. */
#ifndef PMCCTL_COUNTS_H
#define PMCCTL_COUNTS_H

#include "metric/metrics.h"

enum split { SPLIT_NONE, SPLIT_CPUS, SPLIT_THREADS };

struct row {
	struct pmc_row target;		/* zero unless the counts are split */
	struct pmc_reading *readings;	/* one for each event */
};

/* A set's readings at one moment, or their growth over an interval. */
struct snapshot {
	struct row *rows;		/* by CPU or by the threads' age; one if not split */
	size_t nr_rows;
	size_t nr_events;
	uint64_t elapsed_ns;
	uint64_t lost_rows;
};

struct row *snapshot_add_row(struct snapshot *snapshot);
/* Updates a snapshot, zeroed at first. The rows of exited threads stay in it. */
void snapshot_take(struct snapshot *snapshot, struct pmc_set *set, enum split split);
/* What was counted between two snapshots of a set; 'before' may be empty. */
struct snapshot snapshot_since(const struct snapshot *now, const struct snapshot *before);
struct snapshot snapshot_copy(const struct snapshot *snapshot);
/* Marks every reading as not counted, for a time in which the set was stopped. */
void snapshot_mark_disabled(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

/* Combines an event's readings in the runs' rows for the same target as 'row'. */
struct count combine_runs(const struct snapshot *runs, size_t nr_runs, const struct row *row,
			  size_t event);

#endif
