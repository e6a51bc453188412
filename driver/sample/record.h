/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SAMPLE_H
#define PMC_SAMPLE_H

#include <linux/ptrace.h>

#include "sampler.h"

void pmc_sample_write(struct pmc_sampler *sampler, struct pt_regs *regs, u64 time, u64 periods);

#endif /* PMC_SAMPLE_H */
