/* SPDX-License-Identifier: GPL-2.0-or-later */
/* stat --regions: the tree that a command's own markers make. */
#ifndef PMCCTL_REGIONS_H
#define PMCCTL_REGIONS_H

#include "output/output.h"
#include "util/events.h"

struct regions;

/* Puts the collector into the environment, for the commands started from now on. */
struct regions *regions_open(const struct pmc_events *events);
/* Also warns of markers that failed, and frees the collector. */
void regions_print(struct regions *regions, struct output *output, bool per_thread);

#endif
