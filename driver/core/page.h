/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PAGE_H
#define PMC_PAGE_H

#include "context.h"

void pmc_pages_update(const struct pmc_target *target);

#endif /* PMC_PAGE_H */
