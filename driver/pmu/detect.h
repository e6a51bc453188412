/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PMU_DETECT_H
#define PMC_PMU_DETECT_H

#include "numbering.h"

struct pmc_extras;
struct pmc_uarch;

/* One kind of core. */
struct pmc_core {
	u32 id;				/* as pmc_core_type.id */
	const char *name;
	const struct pmc_uarch *uarch;	/* its presets and constraints */
	const struct pmc_extras *extras;
	pmc_counters_t missing_extras;	/* not from CPUID: those that failed their probe */
	u64 select_bits;		/* those of PMC_SELECT_UMASK2 and _EQ that CPUID offers */
	u32 arch_events;		/* bit n: architectural event n is available */
	u8 arch_events_length;
};

/* What CPUID says about the PMU. Fields mean what they do in struct pmc_info. */
struct pmc_pmu {
	const char *name;
	u32 reason;
	u32 errata;
	u8 vendor;
	u16 family;
	u8 model;
	u8 stepping;
	u8 version;
	u8 general_width;
	u8 fixed_width;
	pmc_counters_t counters;	/* present on every core type; 0 if @reason is set */
	pmc_counters_t firmware;	/* not from CPUID: those that firmware has enabled */
	pmc_counters_t failed;		/* not from CPUID: those that failed the last probe */
	bool hybrid;
	bool hypervisor;
	bool global_control;
	u8 min_preload;			/* the fewest events from arming to overflow */
	u8 nr_cores;
	struct pmc_core cores[PMC_MAX_CORE_TYPES];
};

/* If all have failed, all stay on offer, so that the next set's claim probes them again. */
static inline pmc_counters_t pmc_usable_counters(const struct pmc_pmu *pmu)
{
	pmc_counters_t counters = pmu->counters & ~pmu->firmware;

	return counters & ~pmu->failed ?: counters;
}

struct pmc_cpuid_regs {
	u32 eax, ebx, ecx, edx;
};

typedef struct pmc_cpuid_regs (*pmc_cpuid_fn)(u32 leaf, u32 subleaf, const void *arg);

/* Describe the one CPU that @cpuid answers for. */
void pmc_detect(struct pmc_pmu *pmu, pmc_cpuid_fn cpuid, const void *arg);

/*
 * Add the core type of @cpu to @pmu unless it is known, changing nothing else
 * in @pmu. Returns its index, or -1 if there is no room or @cpu cannot be
 * programmed as @pmu says.
 */
int pmc_add_core(struct pmc_pmu *pmu, const struct pmc_pmu *cpu);

#endif /* PMC_PMU_DETECT_H */
