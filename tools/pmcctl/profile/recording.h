/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile being written: the driver's records, and what a report could not find out later. */
#ifndef PMCCTL_RECORDING_H
#define PMCCTL_RECORDING_H

#include "profile/profile.h"
#include "util/lookup.h"

struct recording {
	struct pmc_writer *writer;
	struct profile_summary summary;
	struct spool **spools;
	size_t nr_spools;
	uint64_t start_ns;		/* before the set was started */
	struct hash processes;
	struct hash kernel_addresses;
};

/* Makes a spool, and offers it to the commands that pmcctl runs from now on. */
void recording_offer_spool(struct recording *recording);
/* Any failure to write ends pmcctl. */
void recording_begin(struct recording *recording, const char *path, const char *event,
		     uint64_t period);
/* Empties the rings into the file. */
void recording_drain(struct recording *recording, struct pmc_rings *rings);
void recording_end(struct recording *recording, const struct pmc_reading *total);

#endif
