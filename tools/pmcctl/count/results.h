/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Printing counts, with the columns and keys of perf stat. */
#ifndef PMCCTL_RESULTS_H
#define PMCCTL_RESULTS_H

#include "count/request.h"

#define TIME_WIDTH	10	/* for people, of an interval's time */
#define VALUE_WIDTH	18	/* and of a count */

enum period {
	PERIOD_WHOLE,
	PERIOD_INTERVAL,
	PERIOD_SUMMARY,		/* the whole, after its intervals */
};

struct results {
	const struct request *request;
	char *const *argv;		/* the command, for the title; or NULL */
	const struct snapshot *runs;
	size_t nr_runs;
	bool repeated;			/* show the spread, even of one run */
	bool list_runs;			/* show people each run's elapsed time */
	bool continued;			/* earlier results have gone to the same output */
	enum period period;
	uint64_t time_ns;		/* of an interval's end */
};

/* Prints the rows of the targets. */
void results_print(const struct results *results, struct output *output);

/* region_table.c: prints the rows of the regions. */
void region_table_print(const struct results *results, struct output *output);

/* metric_table.c: --metric-only, with a line for each target and a column for each metric. */
bool metric_table_is_empty(const struct request *request);
void metric_table_print(const struct results *results, struct output *output);

/* prose.c: what people read above and below the counts. */
void prose_title(const struct results *results, struct output *output);
void prose_times(const struct results *results, struct output *output);

/* advice.c: what people read last under --topdown. */
void advice_print(const struct results *results, struct output *output);

#endif
