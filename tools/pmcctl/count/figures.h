/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures that perf prints beside events: ratios, rates and the clock's frequency. */
#ifndef PMCCTL_FIGURES_H
#define PMCCTL_FIGURES_H

#include "count/request.h"

/* What one row's figures are made from. */
struct figures {
	const struct request *request;
	const struct mean *mean;
	struct count task_clock;	/* absent unless it is among the events */
};

struct derived {
	struct count count;		/* has the marks of its inputs */
	const char *unit;		/* NULL if there is no figure */
	bool approximate;		/* for a reason that the unit gives */
};

struct figures figures_of(const struct request *request, const struct mean *mean);
/* For CSV and JSON. Their columns have no room for a label, so the figure is exact or none. */
struct derived figure_for_programs(const struct figures *figures, size_t event);
/* Also gives estimates, and the frequency from the cycles of one mode. */
struct derived figure_for_people(const struct figures *figures, size_t event);
/* The heading of an event's figure under --metric-only, or NULL if it has none there. */
const char *figure_heading(const struct request *request, size_t event);

#endif
