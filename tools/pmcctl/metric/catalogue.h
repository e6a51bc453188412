/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that -M takes by name, for the command list. */
#ifndef PMCCTL_CATALOGUE_H
#define PMCCTL_CATALOGUE_H

#include "util/util.h"

struct catalogue_entry {
	const char *name;
	const char *kind;	/* "metric" or "metric-group" */
	const char *description;
	unsigned int reason;	/* why this machine cannot give it, or 0 */
};

struct catalogue {
	struct catalogue_entry *entries;
	size_t count;
};

/* @pattern, which may be NULL, is searched for as pmc_events_find() does. */
struct catalogue metrics_catalogue(const char *pattern, bool with_vendors);

#endif
