/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running the commands of a comparison. */
#ifndef PMCCTL_BENCH_H
#define PMCCTL_BENCH_H

#include "compare/comparison.h"

struct bench {
	struct pmc_events *events;
	long runs;
	long warmups;
	const char *prepare;
	char **prepare_argv;
	char **environment;
	bool show_output;
	bool ignore_failure;
};

/* For --stable. Returns the name of the core type that the commands will run on. */
const char *bench_stabilize(const struct pmc_info *info);
/* Fills the subjects' series. Ends pmcctl if a command fails or it is interrupted. */
void bench_run(const struct bench *bench, struct comparison *comparison);
/* Afterwards, runs a command some more times to take samples of the comparison's sampled event. */
void bench_sample(const struct bench *bench, const struct comparison *comparison,
		  struct subject *subject);

#endif
