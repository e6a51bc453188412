/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Completing a sample's chain of callers. The history must have the mappings of its time. */
#ifndef PMCCTL_UNWIND_H
#define PMCCTL_UNWIND_H

#include <libpmc_profile.h>

/* A copy of @sample with the callers in @snapshot and their state. It lasts until the next call. */
const struct pmc_record_sample *unwind(const struct pmc_record_sample *sample,
				       const struct pmc_record_snapshot *snapshot);

/* The PMC_CHAIN_* state of a chain that the driver has found by frame pointers. */
unsigned int judge_frame_pointers(const struct pmc_record_sample *sample);

#endif
