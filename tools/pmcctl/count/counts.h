/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set's counts for each target: at one moment, over an interval, or over several runs. */
#ifndef PMCCTL_COUNTS_H
#define PMCCTL_COUNTS_H

#include "metric/metrics.h"
#include "util/statistics.h"

enum split { SPLIT_NONE, SPLIT_CPUS, SPLIT_THREADS };

struct row {
	struct pmc_row target;		/* zero unless the counts are split */
	struct count *counts;		/* one for each event; passes_run() adds more */
};

/* A set's counts at one moment, or their growth over an interval. */
struct snapshot {
	struct row *rows;		/* by CPU or by the threads' age; one if not split */
	size_t nr_rows;
	size_t nr_counts;
	uint64_t elapsed_ns;
	uint64_t lost_rows;
};

struct row *snapshot_add_row(struct snapshot *snapshot);
/* Updates a snapshot, zeroed at first. The rows of exited threads stay in it. */
void snapshot_take(struct snapshot *snapshot, struct pmc_set *set, enum split split);
/* What was counted between two snapshots of a set; 'before' may be empty. */
struct snapshot snapshot_since(const struct snapshot *now, const struct snapshot *before);
struct snapshot snapshot_copy(const struct snapshot *snapshot);
/* Marks every count as not counted, for a time in which the set was stopped. */
void snapshot_mark_disabled(struct snapshot *snapshot);
/* Warns of whatever the set's totals are marked with and the rows are not. */
void snapshot_warn_of_totals(const struct snapshot *snapshot, struct pmc_set *set);
void snapshot_free(struct snapshot *snapshot);

/*
 * The mean of one count over the runs' rows for the same target as @row. If it has a value,
 * @spread is filled in.
 */
struct count combine_runs(const struct snapshot *runs, size_t nr_runs, const struct row *row,
			  size_t index, struct summary *spread);

#endif
