/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PACE_H
#define PMC_PACE_H

#include "core/context.h"

void pmc_pace_load(struct pmc_context *context);
void pmc_pace_save(struct pmc_context *context);
void pmc_pace_sample(struct pmc_context *context, u64 events, u64 now, u64 least);

#endif /* PMC_PACE_H */
