/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_HOLDER_H
#define PMC_HOLDER_H

#include "member.h"

/**
 * struct pmc_holder - what other sets need to know of a set
 * @node: in the list of all sets, oldest first
 * @ledger: the set's
 * @counters: reserved by any context that it has had
 * @pid: the process that made it
 * @comm: that process's name
 * @name: the set's name, or empty
 */
struct pmc_holder {
	struct list_head node;
	struct pmc_ledger *ledger;
	u16 counters;
	struct pid *pid;
	char comm[PMC_COMM_SIZE];
	char name[PMC_NAME_SIZE];
};

int pmc_holder_add(struct pmc_holder *holder, struct pmc_ledger *ledger, const char *name,
		   struct pmc_refusal *refusal);
void pmc_holder_remove(struct pmc_holder *holder);
int pmc_holder_join(struct pmc_holder *holder, struct pmc_target *target,
		    struct pmc_joining *joining, struct pmc_refusal *refusal);
void pmc_holder_shrink(struct pmc_holder *holder, u16 counters);
pid_t pmc_holder_of_pmu(void);

#endif /* PMC_HOLDER_H */
