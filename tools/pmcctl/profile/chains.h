/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many of a profile's call chains are broken, and what to do about it. */
#ifndef PMCCTL_CHAINS_H
#define PMCCTL_CHAINS_H

#include <libpmc_profile.h>
#include <stdbool.h>

#define NR_CHAIN_STATES	(PMC_CHAIN_STATE(UINT16_MAX) + 1)

struct chain_tally {
	uint64_t samples[NR_CHAIN_STATES];	/* by PMC_CHAIN_STATE() */
	bool by_frame_pointers;			/* some were cut short by the driver */
};

static inline bool chain_is_broken(unsigned int flags)
{
	return PMC_CHAIN_STATE(flags) >= PMC_CHAIN_BROKEN;
}

static inline void chains_add(struct chain_tally *tally, const struct pmc_record *sample)
{
	tally->samples[PMC_CHAIN_STATE(sample->flags)]++;
	if (PMC_CHAIN_STATE(sample->flags) == PMC_CHAIN_TOO_DEEP)
		tally->by_frame_pointers = sample->flags & PMC_RECORD_CUT;
}

/* If many are broken, says so on standard error, with the commonest cause and its cure. */
void chains_warn(const struct chain_tally *tally);

#endif
