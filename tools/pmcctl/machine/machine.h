/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This machine, as info, check and baselines describe it. */
#ifndef PMCCTL_MACHINE_H
#define PMCCTL_MACHINE_H

#include "output/json.h"
#include "output/output.h"
#include "util/events.h"

#define GENERAL_COUNTERS ((1ULL << PMC_FIRST_FIXED_BIT) - 1)

struct erratum {
	unsigned int bit;
	const char *name;
	const char *fault;
	const char *cure;
};

/* Ends with a NULL name. */
extern const struct erratum errata[];

/* The facts that results depend on: the processor, its counters and the kernel. */
json_object *machine_describe(const struct pmc_info *info);

#endif
