/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMCCTL_REPORT_H
#define PMCCTL_REPORT_H

#include "output/output.h"
#include "profile/place.h"
#include "profile/profile.h"

struct report {
	enum grouping by;
	struct output output;
	struct profile_summary summary;
	struct place **rows;	/* the largest share first */
	size_t nr_rows;
};

extern const char *const grouping_names[BY_SITE + 1];

/* As a table, CSV or JSON. */
void report_print_rows(struct report *report);

#endif
