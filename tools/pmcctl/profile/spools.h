/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Collecting the names and records that runtimes have spooled. */
#ifndef PMCCTL_SPOOLS_H
#define PMCCTL_SPOOLS_H

#include <libpmc_profile.h>

#include "util/lookup.h"

struct spools {
	struct spool **list;
	size_t count;
};

/* Makes a spool, and offers it to the commands that pmcctl runs from now on. */
void spools_offer(struct spools *spools);
/* Takes hold of a process's spool, which then outlives it. Returns false if it has none. */
bool spools_adopt(struct spools *spools, uint64_t pid);
/* @start is when the driver began to record forks. */
void spools_copy(const struct spools *spools, struct pmc_writer *writer, uint64_t start);

#endif
