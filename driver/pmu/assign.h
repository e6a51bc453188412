/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PMU_ASSIGN_H
#define PMC_PMU_ASSIGN_H

#include "encode.h"

/*
 * Terms being matched to counters and extra registers. Call pmc_assign_init(), then
 * pmc_assign_share() for those that are in use already, then pmc_assign_add() for
 * each term. Adding may move earlier terms, so ask pmc_assign_counter() and
 * pmc_assign_extra() last. The struct may be copied, to undo additions.
 *
 * Nothing here allocates or sleeps: rotation runs it with interrupts off.
 */
struct pmc_assignment {
	const struct pmc_term *terms[PMC_MAX_REGISTERS];	/* by counter or register */
	pmc_counters_t available;
	pmc_counters_t shared;
	pmc_counters_t taken;	/* of @available; @terms is stale outside this and @shared */
};

void pmc_assign_init(struct pmc_assignment *assignment, pmc_counters_t available);

/*
 * @counter, which is not available, counts @term; an identical term may use it too.
 * If it is an extra register, any term with the same value may.
 */
void pmc_assign_share(struct pmc_assignment *assignment, unsigned int counter,
		      const struct pmc_term *term);

/*
 * Find room for @term, or return false and change nothing. Identical terms take
 * one counter, and equal values one extra register. Fixed counters are preferred,
 * then the general ones that constrained events want least.
 */
bool pmc_assign_add(struct pmc_assignment *assignment, const struct pmc_term *term);

/* The counter of a term that was added. */
unsigned int pmc_assign_counter(const struct pmc_assignment *assignment,
				const struct pmc_term *term);

/* The extra register of such a term, if it needs one, as PMC_EXTRA() numbers it. */
unsigned int pmc_assign_extra(const struct pmc_assignment *assignment, const struct pmc_term *term);

/* The available counters and extra registers that were taken, upper halves of pairs included. */
pmc_counters_t pmc_assign_taken(const struct pmc_assignment *assignment);

#endif /* PMC_PMU_ASSIGN_H */
