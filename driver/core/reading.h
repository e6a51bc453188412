/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_READING_H
#define PMC_READING_H

#include "context.h"

/* A reading has the marks of all the statuses that apply, and the reason of the highest. */
static inline void pmc_reading_mark(struct pmc_reading *reading, u32 status, u32 reason)
{
	reading->marks |= BIT(status);
	if (status <= reading->status)
		return;

	reading->status = status;
	reading->reason = reason;
	if (status >= PMC_STATUS_INVALID) {
		reading->value = PMC_NO_VALUE;
		reading->counted = PMC_NO_VALUE;
	}
}

void pmc_reading_make(struct pmc_reading *reading, const struct pmc_ledger *ledger,
		      const struct pmc_spec *spec, const struct pmc_sum *tally, u64 enabled_ns);

const char *pmc_status_name(u32 status);
const char *pmc_reason_name(u32 reason);

#endif /* PMC_READING_H */
