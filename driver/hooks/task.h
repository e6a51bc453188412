/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_LIFECYCLE_H
#define PMC_LIFECYCLE_H

int pmc_lifecycle_init(void);
void pmc_lifecycle_exit(void);

#endif /* PMC_LIFECYCLE_H */
