/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PMU_NUMBERING_H
#define PMC_PMU_NUMBERING_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/pmc.h>
#include <linux/types.h>

#define PMC_NR_PRESETS		(PMC_PRESET_NODE_PREFETCH_MISSES + 1)

/* The driver numbers the general counters from 0, and the fixed ones after them. */
#define PMC_MAX_GENERAL		12
#define PMC_MAX_FIXED		4
#define PMC_MAX_COUNTERS	(PMC_MAX_GENERAL + PMC_MAX_FIXED)
#define PMC_FIXED(n)		(PMC_MAX_GENERAL + (n))
#define PMC_GENERAL_MASK	GENMASK(PMC_MAX_GENERAL - 1, 0)
#define PMC_FIXED_MASK		GENMASK(PMC_MAX_COUNTERS - 1, PMC_MAX_GENERAL)

/* Intel's extra registers, each of which holds the second value of some events. */
enum pmc_extra {
	PMC_OFFCORE_0,
	PMC_OFFCORE_1,
	PMC_FRONTEND,
	PMC_NR_EXTRAS
};

#define PMC_NR_OFFCORE		(PMC_OFFCORE_1 + 1)

/* They are reserved and borrowed as counters are, so they have the numbers that come next. */
#define PMC_EXTRA(n)		(PMC_MAX_COUNTERS + (n))
#define PMC_MAX_REGISTERS	PMC_EXTRA(PMC_NR_EXTRAS)
#define PMC_EXTRA_MASK		GENMASK(PMC_MAX_REGISTERS - 1, PMC_MAX_COUNTERS)

/* A set of counters, by those numbers. What a set or a context holds has extra registers too. */
typedef u32 pmc_counters_t;

static_assert(PMC_MAX_REGISTERS <= 8 * sizeof(pmc_counters_t), "the mask type is too narrow");

/* Convert between the driver's masks and those of the ABI, which are also global control's. */
static inline u64 pmc_counters_to_abi(pmc_counters_t counters)
{
	return (counters & PMC_GENERAL_MASK) |
	       (u64)(counters >> PMC_MAX_GENERAL) << PMC_FIRST_FIXED_BIT;
}

static inline pmc_counters_t pmc_counters_from_abi(u64 counters)
{
	return (counters & PMC_GENERAL_MASK) | (counters >> PMC_FIRST_FIXED_BIT) << PMC_MAX_GENERAL;
}

#endif /* PMC_PMU_NUMBERING_H */
