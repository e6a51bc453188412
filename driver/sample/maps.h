/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_MAPS_H
#define PMC_MAPS_H

#include "sampler.h"

void pmc_maps_follow_sample(struct pmc_sampler_cpu *cpu, const struct pmc_record *sample);
bool pmc_maps_unchecked(struct pmc_sampler *sampler);
void pmc_maps_work(struct irq_work *work);
void pmc_maps_open(struct pmc_sampler *sampler);
void pmc_maps_close(struct pmc_sampler *sampler);

#endif /* PMC_MAPS_H */
