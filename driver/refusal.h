/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_REFUSAL_H
#define PMC_REFUSAL_H

#include <linux/errno.h>
#include <linux/pmc.h>

/* Record why a request fails, and pass its errno on. */
static inline int pmc_refuse(struct pmc_refusal *refusal, u32 reason, int err)
{
	refusal->reason = reason;
	return err;
}

static inline int pmc_malformed(struct pmc_refusal *refusal)
{
	return pmc_refuse(refusal, PMC_REASON_MALFORMED, -EINVAL);
}

/* Reasons below the first wrong request say that the CPU lacks an event. */
static inline bool pmc_reason_absent(u32 reason)
{
	return reason && reason < PMC_REASON_MALFORMED;
}

#endif /* PMC_REFUSAL_H */
