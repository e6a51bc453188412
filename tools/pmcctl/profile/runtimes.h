/* SPDX-License-Identifier: GPL-2.0-or-later */
/* While recording: the spools in which language runtimes leave their names and records. */
#ifndef PMCCTL_RUNTIMES_H
#define PMCCTL_RUNTIMES_H

#include <libpmc_profile.h>
#include <stdbool.h>

struct runtimes {
	struct spool **spools;
	size_t nr_spools;
};

/* Makes a spool, and offers it to the commands that pmcctl runs from now on. */
void runtimes_offer_spool(struct runtimes *runtimes);
/* Holds a process's spool open, so that it outlives the process. False if it has none. */
bool runtimes_adopt_spool(struct runtimes *runtimes, uint64_t pid);
/* Adds their records to a profile whose set was started at @start. */
void runtimes_copy(const struct runtimes *runtimes, struct pmc_writer *writer, uint64_t start);

#endif
