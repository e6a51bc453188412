/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PMU_EXTRA_H
#define PMC_PMU_EXTRA_H

#include "presets.h"

#define PMC_MAX_FRONTEND_EVENTS	4

/* An event that counts through an extra register. Any other bit there may raise #GP. */
struct pmc_extra_event {
	u16 code;	/* unit mask and event; 0 if the core has no such event */
	u64 bits;
};

/**
 * struct pmc_extras - a core's extra registers
 * @offcore: by register. Both count the same, so either may take a value that suits it.
 * @frontend: the events of the one front-end register
 * @offcore_counters: those that can count @offcore
 * @frontend_counters: those that can count @frontend
 * @shared: SMT siblings have the registers in common
 */
struct pmc_extras {
	struct pmc_extra_event offcore[PMC_NR_OFFCORE];
	struct pmc_extra_event frontend[PMC_MAX_FRONTEND_EVENTS];
	pmc_counters_t offcore_counters;
	pmc_counters_t frontend_counters;
	bool shared;
};

/* Those of a core of @uarch in CPU model @model. It has no events if there are none. */
const struct pmc_extras *pmc_find_extras(enum pmc_uarch_id uarch, u8 model);

/* The off-core value that counts @preset on such a core, or 0. */
u64 pmc_offcore_preset(enum pmc_uarch_id uarch, u8 model, unsigned int preset);

#endif /* PMC_PMU_EXTRA_H */
