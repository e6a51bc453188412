/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set's counts for each target and region: at one moment, over an interval, or over runs. */
#ifndef PMCCTL_COUNTS_H
#define PMCCTL_COUNTS_H

#include "count/sets.h"
#include "metric/metrics.h"
#include "util/statistics.h"

/* Those after SPLIT_CPUS are counted by CPU, and added up when they are printed. */
enum split {
	SPLIT_NONE, SPLIT_THREADS, SPLIT_CPUS, SPLIT_CORES, SPLIT_DIES, SPLIT_SOCKETS, SPLIT_NODES,
};

/* How a region was entered. A mean of several runs need not be whole. */
struct entries {
	double calls;
	double unfinished;
	double threads;
};

/* A row is a target's, or a region's. Its first four fields tell it from the others. */
struct row {
	unsigned int set;		/* which of the sets of several cgroups */
	struct pmc_row target;		/* zero unless the counts are split */
	unsigned int region;		/* a &region.number, or 0 */
	bool self;			/* the region less those within it */
	struct entries entries;		/* of a region */
	unsigned int nr_cpus;		/* of a core, die, socket or node */
	struct count *counts;		/* one for each event; passes_run() adds more */
};

/* A set's counts at one moment, or their growth over an interval. */
struct snapshot {
	/* Each set's targets by CPU or by age, or one row if not split; then any regions. */
	struct row *rows;
	size_t nr_rows;
	size_t nr_counts;
	uint64_t elapsed_ns;
	uint64_t user_ns;
	uint64_t system_ns;
	bool has_cpu_times;		/* the two above are those of what was counted */
	bool markers_failed;		/* so a region without a row may have been entered */
	uint64_t lost_rows;
};

/* In nanoseconds. Each is absent where it is not known. */
struct times {
	struct count elapsed;
	struct count user;
	struct count system;
};

/* One row over several runs. */
struct mean {
	struct count *counts;
	struct summary *spreads;	/* of each count that has a value */
	struct times times;
	struct entries entries;
	bool found;			/* some run has the row */
};

/* Appends a row that is like @like, with counts of 0. Follow with snapshot_sort() if need be. */
struct row *snapshot_add_row(struct snapshot *snapshot, const struct row *like);
void snapshot_sort(struct snapshot *snapshot);
/* The row of the same target or region as @like, or NULL. */
const struct row *snapshot_find(const struct snapshot *snapshot, const struct row *like);

/* Updates a snapshot, zeroed at first but for its times. The rows of exited threads stay in it. */
void snapshot_take(struct snapshot *snapshot, const struct sets *sets, enum split split);
/* Gives duration_time, user_time and system_time their counts, from the snapshot's times. */
void snapshot_count_times(struct snapshot *snapshot, const struct pmc_events *events);
/* Moves the rows of exited threads to the end of another snapshot. */
void snapshot_move_exited(struct snapshot *to, struct snapshot *from);
/* What was counted between two snapshots of a set; 'before' may be empty. */
struct snapshot snapshot_since(const struct snapshot *now, const struct snapshot *before);
struct snapshot snapshot_copy(const struct snapshot *snapshot);
/* Marks every count as not counted, for a time in which the set was stopped. */
void snapshot_mark_disabled(struct snapshot *snapshot);
/* Warns of whatever the set's totals are marked with and the rows are not. */
void snapshot_warn_of_totals(const struct snapshot *snapshot, const struct sets *sets);
void snapshot_free(struct snapshot *snapshot);

struct times mean_times(const struct snapshot *runs, size_t nr_runs, const struct row *like);
struct mean mean_of_runs(const struct snapshot *runs, size_t nr_runs, const struct row *like);
void mean_free(struct mean *mean);

#endif
