/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_QUOTA_H
#define PMC_QUOTA_H

#include <linux/types.h>

/* One user's share. NULL stands for a caller with CAP_PERFMON, who has no limit. */
struct pmc_quota;

struct pmc_quota *pmc_quota_get(size_t bytes);
struct pmc_quota *pmc_quota_hold(struct pmc_quota *quota);
void pmc_quota_put(struct pmc_quota *quota, size_t bytes);

/* These two work in any context. */
bool pmc_quota_charge(struct pmc_quota *quota, size_t bytes);
void pmc_quota_refund(struct pmc_quota *quota, size_t bytes);

#endif /* PMC_QUOTA_H */
