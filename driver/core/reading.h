/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_READING_H
#define PMC_READING_H

#include "context.h"

/* Of the statuses that apply, a reading carries the highest. */
static inline void pmc_reading_mark(struct pmc_reading *reading, u32 status, u32 reason)
{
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
