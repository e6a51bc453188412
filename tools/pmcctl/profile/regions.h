/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The region that was open at each sample. It is part of the history. */
#ifndef PMCCTL_PROFILE_REGIONS_H
#define PMCCTL_PROFILE_REGIONS_H

#include <libpmc_profile.h>
#include <stdbool.h>

/* Regions with the same names from the top down are the same pointer. Texts are interned. */
struct open_region {
	const char *name;
	const char *path;			/* the names from the top down, joined by '/' */
	const struct open_region *parent;	/* NULL at the top */
	unsigned int depth;
};

/* For history.c. */
void region_history_add(const struct pmc_record *record);
void region_history_reset(void);

/* The innermost, or NULL if there is none. */
const struct open_region *region_of_sample(const struct pmc_record_sample *sample);
/* Whether the sample is in the region with this path, or in one within it. */
bool sample_in_region(const struct pmc_record_sample *sample, const char *path);
/* Says on standard error if no sample is in a region, and why that may be. */
void warn_if_no_regions(void);

#endif
