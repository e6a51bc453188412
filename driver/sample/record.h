/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_RECORD_H
#define PMC_RECORD_H

#include <linux/ptrace.h>

#include "sampler.h"

void pmc_record_sample(struct pmc_context *context, struct pt_regs *regs, u64 time, u64 periods);

#endif /* PMC_RECORD_H */
