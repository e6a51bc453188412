/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PMU_PRESETS_H
#define PMC_PMU_PRESETS_H

#include "numbering.h"

/* Bits of CPUID's vector of architectural events. */
enum pmc_arch_event {
	PMC_ARCH_CYCLES,
	PMC_ARCH_INSTRUCTIONS,
	PMC_ARCH_BUS_CYCLES,
	PMC_ARCH_CACHE_REFERENCES,
	PMC_ARCH_CACHE_MISSES,
	PMC_ARCH_BRANCHES,
	PMC_ARCH_BRANCH_MISSES,
	PMC_NR_ARCH_EVENTS
};

/* A name for fixed counter @n. Intel has no event 0, and no select register may get this. */
#define PMC_FIXED_SELECT(n)	(((n) + 1) << 8)

/* What is special about some event numbers. In a list, the first rule that matches holds. */
struct pmc_rule {
	u16 first, last;		/* @last is 0 for a single event */
	u8 umask, umask_bits;		/* it matches if these bits of the unit mask are so */
	pmc_counters_t counters;	/* the general counters that can count the event */
	u8 reason;			/* or why none may; a rule with neither ends the list */
	bool paired;
};

/* A microarchitecture. */
struct pmc_uarch {
	const char *name;
	const u64 *presets;		/* selects beyond the vendor's own; NULL if not known */
	const struct pmc_rule *rules[2]; /* lists or NULL; the first is shared with related cores */
	u8 min_preload;			/* as in struct pmc_pmu; 0 for the usual */
};

/* Each line of cores is in the order of its generations. */
enum pmc_uarch_id {
	PMC_UNKNOWN,
	PMC_YONAH,
	PMC_CORE2,
	PMC_NEHALEM,
	PMC_WESTMERE,
	PMC_SANDY_BRIDGE,
	PMC_IVY_BRIDGE,
	PMC_HASWELL,
	PMC_BROADWELL,
	PMC_SKYLAKE,
	PMC_SUNNY_COVE,
	PMC_GOLDEN_COVE,
	PMC_REDWOOD_COVE,
	PMC_LION_COVE,
	PMC_COUGAR_COVE,
	PMC_PANTHER_COVE,
	PMC_COYOTE_COVE,
	PMC_BONNELL,
	PMC_SILVERMONT,
	PMC_KNIGHTS_LANDING,
	PMC_GOLDMONT,
	PMC_GOLDMONT_PLUS,
	PMC_TREMONT,
	PMC_GRACEMONT,
	PMC_CRESTMONT,
	PMC_SKYMONT,
	PMC_DARKMONT,
	PMC_ARCTIC_WOLF,
	PMC_K8,
	PMC_K10,
	PMC_BOBCAT,
	PMC_BULLDOZER,
	PMC_JAGUAR,
	PMC_ZEN,
	PMC_ZEN1,
	PMC_ZEN2,
	PMC_ZEN3,
	PMC_ZEN4,
	PMC_ZEN5,
	PMC_ZEN6,
	PMC_NR_UARCHS
};

extern const struct pmc_uarch pmc_uarchs[PMC_NR_UARCHS];

/* The selects that mean the same on every Intel core. */
extern const u64 pmc_intel_presets[PMC_NR_PRESETS];

/* The select that counts @preset on @uarch with one counter, or 0. */
u64 pmc_preset_select(u8 vendor, const struct pmc_uarch *uarch, unsigned int preset);

const char *pmc_preset_name(unsigned int preset);

#endif /* PMC_PMU_PRESETS_H */
