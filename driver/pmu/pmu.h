/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMU as the rest of the driver sees it. */
#ifndef PMC_PMU_H
#define PMC_PMU_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/percpu.h>

#include "encode.h"

/* For a CPU whose counters cannot be used as the others' are. */
#define PMC_NO_CORE_TYPE	PMC_MAX_CORE_TYPES

/* In hot paths make @counter an unsigned long, which indexes an array without being extended. */
#define pmc_for_each_counter(counter, mask)				\
	for (unsigned long left = (mask);				\
	     left && ((counter) = __ffs(left), true); left &= left - 1)

/* The register values for one target. Programs loaded together share none of them. */
struct pmc_program {
	pmc_counters_t counters;
	pmc_counters_t used;	/* those, and its extra registers */
	pmc_counters_t merged;	/* upper halves of pairs */
	pmc_counters_t sampled;	/* those that interrupt */
	u32 fixed_control;
	bool may_park;		/* it counts, in user mode only, with no pair or interrupt */
	u64 id;			/* equal only for equal values that count for the same sets */
	u64 space;		/* its thread's address space */
	u64 select[PMC_MAX_GENERAL];
	u64 extra[PMC_NR_EXTRAS];
};

/*
 * Constant after load, except that hotplug may append a core type, and that
 * @firmware and @failed may change while no set holds the claim.
 */
extern struct pmc_pmu pmc_pmu;

/* Incremented when those two change. Older encodings may then name the wrong counters. */
extern unsigned int pmc_pmu_generation;

DECLARE_PER_CPU(u8, pmc_core_type);

/* Incremented whenever someone else is found to have written the registers. */
extern atomic64_t pmc_foreign_writes;

void pmc_pmu_init(void);
void pmc_pmu_identify_cpu(void);
unsigned int pmc_pmu_nr_core_types(void);
u32 pmc_pmu_encode(const struct pmc_event *event, u32 mode, struct pmc_encoding *encoding);

/* The claim against perf_events. These sleep; pmc_claim_get() returns a PMC_REASON_*. */
void pmc_claim_init(void);
u32 pmc_claim_get(void);
void pmc_claim_put(void);
const char *pmc_claim_state(void);

/* The answer cannot change during a hotplug callback; elsewhere it can. */
bool pmc_claimed(void);

/* Everything below acts on this CPU, with interrupts off. */
void pmc_claim_cpu_up(void);
void pmc_claim_cpu_down(void);
void pmc_claim_cpu_halt(void);

/* Never 0. The caller may use the next PMC_NO_CORE_TYPE numbers too. */
u64 pmc_program_new_id(void);
void pmc_program_clear(struct pmc_program *program);
void pmc_program_add(struct pmc_program *program, unsigned int counter,
		     const struct pmc_term *term, unsigned int core_type);
void pmc_program_add_extra(struct pmc_program *program, unsigned int counter, unsigned int extra,
			   const struct pmc_term *term, unsigned int core_type);

void pmc_counters_load(const struct pmc_program *program);
void pmc_counters_save(const struct pmc_program *program, u64 *counts);
void pmc_counters_unpark(void);
void pmc_counters_check(void);
void pmc_counters_describe(unsigned int counter, struct pmc_page_event *event);

void pmc_overflow_arm(unsigned int counter, s64 distance);
bool pmc_overflow_outstanding(unsigned int counter);
void pmc_overflow_disarm(pmc_counters_t counters);
pmc_counters_t pmc_overflow_pending(void);
void pmc_overflow_acknowledge(void);
u64 pmc_overflow_elapsed(unsigned int counter);
void pmc_overflow_rearm(unsigned int counter, u64 due);
void pmc_overflow_unmask(void);

#endif /* PMC_PMU_H */
