/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_MEMBER_H
#define PMC_MEMBER_H

#include "context.h"

/**
 * struct pmc_joining - a context that an attach wants to add
 * @inherit: as in struct pmc_context
 * @from_exec: it starts dormant
 * @privileged: as in struct pmc_context
 * @cpu: the target, or -1 for a thread
 * @available: the counters that sets of the other scope leave
 * @reserved: out: the counters that it took
 * @misfit: out: for -EBUSY, the line that did not fit
 */
struct pmc_joining {
	bool inherit;
	bool from_exec;
	bool privileged;
	int cpu;
	u16 available;
	u16 reserved;
	int misfit;
};

/* The set's mutex serialises these. */
int pmc_member_join(struct pmc_ledger *ledger, struct pmc_target *target,
		    struct pmc_joining *joining);
bool pmc_members_commit(struct pmc_ledger *ledger);
void pmc_members_close(struct pmc_ledger *ledger);
struct pmc_target *pmc_member_evict(struct pmc_ledger *ledger);

/* For the calling thread's own contexts, found under RCU. They return false if it is gone. */
bool pmc_member_inherit(struct pmc_context *parent, struct pmc_target *target);
bool pmc_member_retire(struct pmc_context *context, u32 reason);

#endif /* PMC_MEMBER_H */
