/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SHARING_H
#define PMC_SHARING_H

#include "context.h"

int pmc_sharing_add(struct pmc_set *set, struct pmc_refusal *refusal);
void pmc_sharing_remove(struct pmc_set *set);
int pmc_sharing_add_context(struct pmc_set *set, struct pmc_target *target,
			    struct pmc_context_request *request, struct pmc_refusal *refusal);
void pmc_sharing_shrink(struct pmc_set *set, pmc_counters_t counters);
pid_t pmc_pmu_holder(void);

#endif /* PMC_SHARING_H */
