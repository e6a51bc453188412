/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_NMI_H
#define PMC_NMI_H

#include "core/context.h"

/* In place of pmc_counters_load() and _save(), for a program that samples. */
void pmc_periods_load(struct pmc_target *target);
void pmc_periods_save(struct pmc_target *target);

void pmc_period_stop(struct pmc_context *context);

int pmc_nmi_init(void);
void pmc_nmi_exit(void);

#endif /* PMC_NMI_H */
