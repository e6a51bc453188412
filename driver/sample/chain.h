/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_CHAIN_H
#define PMC_CHAIN_H

#include <linux/pmc_record.h>
#include <linux/ptrace.h>

/* These append callers to @sample, which has room for PMC_MAX_CALLERS. */
void pmc_chain_kernel(struct pmc_record_sample *sample, struct pt_regs *regs);
void pmc_chain_user(struct pmc_record_sample *sample, struct pt_regs *regs, bool with_ip);

#endif /* PMC_CHAIN_H */
