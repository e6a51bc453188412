/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PMU_ENCODE_H
#define PMC_PMU_ENCODE_H

#include "detect.h"
#include "presets.h"

#define PMC_MAX_TERMS		2

/* The select bits that the driver alone sets. */
#define PMC_SELECT_USER		BIT_ULL(16)
#define PMC_SELECT_KERNEL	BIT_ULL(17)
#define PMC_SELECT_INTERRUPT	BIT_ULL(20)
#define PMC_SELECT_ENABLE	BIT_ULL(22)

/* Joins an odd AMD counter to the even one below it. */
#define PMC_SELECT_MERGE	(PMC_SELECT_EVENT_HIGH | PMC_SELECT_EVENT | PMC_SELECT_ENABLE)

/**
 * struct pmc_term - what one counter counts
 * @select: for each core type, with the mode and enable bits; 0 to count nothing
 *	there. A fixed counter takes only the mode from it.
 * @extra: for each core type, the value of its extra register; 0 if it needs none.
 *	An off-core event has the first register's code in @select.
 * @paired: 1 if the next counter must hold PMC_SELECT_MERGE, or else 0
 * @counters: those that can take the term, on every core type
 * @extras: the registers that can take @extra, on every core type; 0 if it needs none
 *
 * All that is programmed goes before @counters, and leaves no padding. Those bytes
 * are the term's identity: two terms share a counter only if they are equal.
 */
struct pmc_term {
	u64 select[PMC_MAX_CORE_TYPES];
	u64 extra[PMC_MAX_CORE_TYPES];
	u32 paired;
	pmc_counters_t counters;
	pmc_counters_t extras;
};

/* A hardware event: one term, or the sum or difference of two that need no extra register. */
struct pmc_encoding {
	struct pmc_term terms[PMC_MAX_TERMS];
	u8 nr_terms;
	u8 core_types;			/* bit n: pmc_pmu.cores[n] has the event */
	bool subtract;
};

/*
 * Encode a preset or raw @event in @mode (PMC_EVENT_USER, PMC_EVENT_KERNEL or
 * both), honouring its config, extra, counters and core_type. @smt says whether
 * cores may have active siblings. Returns a PMC_REASON_*. A wrong request is
 * reported before an absent event.
 */
u32 pmc_encode(const struct pmc_pmu *pmu, const struct pmc_event *event, u32 mode, bool smt,
	       struct pmc_encoding *encoding);

#endif /* PMC_PMU_ENCODE_H */
