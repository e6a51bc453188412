/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_DESCRIBE_H
#define PMC_DESCRIBE_H

#include <linux/pmc.h>

void pmc_describe_pmu(struct pmc_info *info);
int pmc_describe_event(const struct pmc_event *event, struct pmc_query *query);

#endif /* PMC_DESCRIBE_H */
