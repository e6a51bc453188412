/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What calibrate finds, between its measuring and its printing. */
#ifndef PMCCTL_CALIBRATE_H
#define PMCCTL_CALIBRATE_H

#include "output/output.h"
#include "util/events.h"

#define NR_BINS 12

struct clock_facts {
	const char *name;
	uint64_t rate;
	uint64_t granularity;	/* the least step seen, or 0 if it never moved */
	uint64_t back_to_back;	/* the least difference within bursts */
};

/* The time of one call, without that of timing it. */
struct read_cost {
	char *call;
	const char *route;	/* "rdpmc" or "ioctl"; NULL for a clock of time */
	double least_ns;
	double median_ns;
	double tail_ns;		/* the 99th percentile */
	/* Bin n ends at first_bin_ns << n, but the last has no end. */
	uint64_t first_bin_ns;
	size_t bins[NR_BINS];
};

struct calibration {
	size_t nr_samples;
	struct clock_facts *clocks;
	size_t nr_clocks;
	struct read_cost *costs;
	size_t nr_costs;
	char *left_out;		/* why events are missing, or NULL */
};

void calibration_print(const struct calibration *calibration, struct output *output);

#endif
