/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Printing counts, with the columns and keys of perf stat. */
#ifndef PMCCTL_RESULTS_H
#define PMCCTL_RESULTS_H

#include "count/request.h"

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
	enum period period;
	uint64_t time_ns;		/* of an interval's end */
};

void results_print(const struct results *results, struct output *output);

#endif
