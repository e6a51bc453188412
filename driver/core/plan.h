/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PLAN_H
#define PMC_PLAN_H

#include <linux/ktime.h>

#include "context.h"

/* A phase of the rotation lasts 2^21 ns, or 2.1 ms, and is the same on all targets. */
#define PMC_PHASE_SHIFT		21

/* By scope, the counters that rotating sets may borrow. */
extern pmc_counters_t pmc_rotation_counters[PMC_NR_SCOPES];

/* What there is to share out. No term asks for an extra register that its core lacks. */
static inline pmc_counters_t pmc_plan_everything(void)
{
	return pmc_pmu.counters | PMC_EXTRA_MASK;
}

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
	return target->borrowable != READ_ONCE(pmc_rotation_counters[target->scope]) ||
	       (target->timer_mode == PMC_TIMER_ROTATION && target->phase != pmc_plan_phase());
}

/* These two return the first event that does not fit, or -1. */
int pmc_plan_alone(struct pmc_set *set);
int pmc_plan_reserve(struct pmc_context *context, const struct pmc_target *target,
		     pmc_counters_t available);

void pmc_plan(struct pmc_target *target);

#endif /* PMC_PLAN_H */
