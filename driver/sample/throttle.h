/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_THROTTLE_H
#define PMC_THROTTLE_H

#include "core/context.h"
#include "sampler.h"

/* Events from one sample to the next: the period, or a multiple while it is throttled. */
static inline s64 pmc_stride(struct pmc_context *context)
{
	return context->ledger->sampler->period << pmc_context_period(context)->skip;
}

void pmc_throttle(struct pmc_context *context, u64 gap_ns, s64 overhead);

void pmc_throttle_init(void);
void pmc_throttle_exit(void);

#endif /* PMC_THROTTLE_H */
