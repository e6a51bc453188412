/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_GRANT_H
#define PMC_GRANT_H

#include <linux/mm_types.h>
#include <asm/processor-flags.h>
#include <asm/special_insns.h>

/* Whether user space may execute rdpmc on this CPU, in the address space that it has loaded. */
static inline bool pmc_grant_in_force(void)
{
	return native_read_cr4() & X86_CR4_PCE;
}

bool pmc_grant_held(struct mm_struct *mm);
bool pmc_grant_has_room(struct mm_struct *mm);
void pmc_grant_get(struct mm_struct *mm);
void pmc_grant_put(struct mm_struct *mm);
void pmc_grant_disinherit(struct mm_struct *child);
bool pmc_grant_refreshing(void);
bool pmc_grant_refresh(void);
void pmc_grant_sweep(void);

void pmc_grant_init(void);
void pmc_grant_exit(void);

#endif /* PMC_GRANT_H */
