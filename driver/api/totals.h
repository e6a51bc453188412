/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_TOTALS_H
#define PMC_TOTALS_H

#include "core/set.h"

int pmc_totals_read(struct pmc_set *set, const struct pmc_totals __user *arg);

#endif /* PMC_TOTALS_H */
