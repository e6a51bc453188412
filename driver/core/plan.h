/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PLAN_H
#define PMC_PLAN_H

#include <linux/ktime.h>

#include "context.h"

/* Rotation moves on every 2.1 ms, by one clock for all targets. */
#define PMC_PHASE_SHIFT		21

/* The counters that rotation may borrow on threads ([false]) and on CPUs ([true]). */
extern u16 pmc_rotation_room[2];

static inline u32 pmc_plan_phase(void)
{
	return ktime_get_mono_fast_ns() >> PMC_PHASE_SHIFT;
}

/* Whether @target needs pmc_plan() before it counts on this CPU. */
static inline bool pmc_plan_outdated(const struct pmc_target *target)
{
	if (target->stale || target->core_type != __this_cpu_read(pmc_core_type))
		return true;
	if (likely(!target->rotates))
		return false;
	return target->room != READ_ONCE(pmc_rotation_room[!target->task]) ||
	       (target->urgency == PMC_URGENCY_ROTATION && target->phase != pmc_plan_phase());
}

/* These two return the first line that does not fit, or -1. */
int pmc_plan_alone(struct pmc_ledger *ledger);
int pmc_plan_reserve(struct pmc_context *context, const struct pmc_target *target, u16 available);

void pmc_plan(struct pmc_target *target);

#endif /* PMC_PLAN_H */
