/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SEAL_H
#define PMC_SEAL_H

#include "set.h"

/* This needs the set's mutex. */
int pmc_seal_add(struct pmc_set *set, struct pmc_listener listener);
void pmc_seal_remove(struct pmc_set *set);

unsigned int pmc_live_targets(struct pmc_set *set);

#endif /* PMC_SEAL_H */
