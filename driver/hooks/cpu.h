/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_CPU_H
#define PMC_CPU_H

#include "core/context.h"

struct pmc_target *pmc_cpu_target(int cpu);
bool pmc_cpus_sweep(const struct cpumask *cpus);

int pmc_cpus_init(void);
void pmc_cpus_exit(void);

#endif /* PMC_CPU_H */
