/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_REFUSAL_H
#define PMC_REFUSAL_H

#include <linux/errno.h>
#include <linux/pmc.h>

/*
 * Record why a request fails, and pass its errno on. Where an errno has one usual
 * reason, returning it is enough: ioctl.c adds that reason.
 */
static inline int pmc_refuse(struct pmc_refusal *refusal, u32 reason, int err)
{
	refusal->reason = reason;
	return err;
}

static inline int pmc_refuse_event(struct pmc_refusal *refusal, int event, u32 reason, int err)
{
	refusal->event = event;
	return pmc_refuse(refusal, reason, err);
}

/* Whether @reason says that the CPU lacks an event. */
static inline bool pmc_reason_absent(u64 reason)
{
	return reason && reason < PMC_REASON_MALFORMED;
}

#endif /* PMC_REFUSAL_H */
