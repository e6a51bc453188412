/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_RESERVE_H
#define PMC_RESERVE_H

#include <linux/types.h>

void *pmc_reserve_alloc(size_t size);
void pmc_reserve_prepare(size_t size);
void pmc_reserve_exit(void);

#endif /* PMC_RESERVE_H */
