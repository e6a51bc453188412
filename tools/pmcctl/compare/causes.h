/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The few call paths that account for the change in a count. */
#ifndef PMCCTL_CAUSES_H
#define PMCCTL_CAUSES_H

#include "compare/samples.h"
#include "util/statistics.h"

#define MAX_PATHS	5

struct step {
	const struct place *place;
	const char *line;		/* "FILE:NUMBER" in this function, or NULL */
};

struct path {
	struct step *steps;		/* the function, and then its callers */
	size_t nr_steps;
	const struct place *library;	/* the foreign callee with most of the change */
	const struct place *thread;	/* if there are several, the one with most of the change */
	bool inclusive;			/* the change is spread over the function's own callees */
	double change, error;		/* in events; the error is half of the 95% interval */
};

struct causes {
	struct path paths[MAX_PATHS];	/* those that go the way of the whole change come first */
	size_t nr_paths;
};

/* Each array has both sides. @counts are of the measured runs, and their means must differ. */
struct causes find_causes(const struct samples *const *samples,
			  const struct summary *const *counts);

#endif
