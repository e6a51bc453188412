/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_FAULTS_H
#define PMC_FAULTS_H

/* Page faults are counted between a get and its put. Both sleep. */
int pmc_faults_get(void);
void pmc_faults_put(void);
void pmc_faults_exit(void);

#endif /* PMC_FAULTS_H */
