/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_RDPMC_H
#define PMC_RDPMC_H

#include <linux/mm_types.h>
#include <asm/processor-flags.h>
#include <asm/special_insns.h>

/* Whether user space may execute rdpmc on this CPU, in the address space that it has loaded. */
static inline bool pmc_rdpmc_enabled(void)
{
	return native_read_cr4() & X86_CR4_PCE;
}

bool pmc_rdpmc_granted(struct mm_struct *mm);
bool pmc_rdpmc_may_grant(struct mm_struct *mm);
void pmc_rdpmc_grant(struct mm_struct *mm);
void pmc_rdpmc_revoke(struct mm_struct *mm);
void pmc_rdpmc_revoke_all(struct mm_struct *child);
bool pmc_rdpmc_refreshing(void);
bool pmc_rdpmc_refresh(void);
void pmc_clear_dirty_counters(void);

void pmc_rdpmc_init(void);
void pmc_rdpmc_exit(void);

#endif /* PMC_RDPMC_H */
