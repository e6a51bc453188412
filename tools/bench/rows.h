/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rows of the benchmark, and their results. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

#include "meter.h"

/**
 * struct row - one operation in one scenario
 * @name: for the command line and JSON
 * @text: for people
 * @operation: what is done
 * @scenario: its setting. Adjacent rows with the same one share a process.
 * @figure: the quantity to compare: WORK, NANOSECONDS or BYTES
 * @without: mask of the peers that have no such operation, or add nothing to it
 * @rival: the peer that the ratio is taken against; NOBODY for perf
 * @least_ratio: the target for the rival's figure over pmc's, or 0
 * @most: the target for pmc's figure, or 0
 * @most_wrmsr: the target for pmc's wrmsr, if there is one for its rdpmc
 * @most_rdpmc: the target for those, or 0
 */
struct row {
	const char *name;
	const char *text;
	const struct operation *operation;
	const struct scenario *scenario;
	enum quantity figure;
	unsigned int without;
	enum peer_id rival;
	double least_ratio;
	double most;
	double most_wrmsr;
	double most_rdpmc;
};

extern const struct row rows[];
extern const size_t nr_rows;

/* A row's costs. The peers' are what they add to NOBODY's. */
struct result {
	const struct row *row;
	struct cost costs[NR_PEERS];
};

enum verdict { NO_VERDICT, MET, MISSED };

const char *row_unit(const struct row *row);
enum peer_id row_rival(const struct row *row);
double result_ratio(const struct result *result);
enum verdict result_verdict(const struct result *result);

#endif
