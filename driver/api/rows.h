/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_ROWS_H
#define PMC_ROWS_H

#include "core/set.h"

int pmc_rows_read(struct pmc_set *set, struct pmc_rows *request);

#endif /* PMC_ROWS_H */
