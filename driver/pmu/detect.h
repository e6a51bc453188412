/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PMU_DETECT_H
#define PMC_PMU_DETECT_H

#include <linux/bits.h>
#include <linux/pmc.h>
#include <linux/types.h>

/* The driver numbers the general counters from 0, and the fixed ones after them. */
#define PMC_MAX_GENERAL		12
#define PMC_MAX_FIXED		4
#define PMC_MAX_COUNTERS	(PMC_MAX_GENERAL + PMC_MAX_FIXED)
#define PMC_FIXED(n)		(PMC_MAX_GENERAL + (n))
#define PMC_GENERAL_MASK	GENMASK(PMC_MAX_GENERAL - 1, 0)

/* Between the driver's masks and those of the ABI, which are also global control's. */
static inline u64 pmc_counters_to_abi(unsigned int counters)
{
	return (counters & PMC_GENERAL_MASK) |
	       (u64)(counters >> PMC_MAX_GENERAL) << PMC_FIRST_FIXED_BIT;
}

static inline u16 pmc_counters_from_abi(u64 counters)
{
	return (counters & PMC_GENERAL_MASK) | (counters >> PMC_FIRST_FIXED_BIT) << PMC_MAX_GENERAL;
}

struct pmc_uarch;

/* One kind of core. */
struct pmc_core {
	u32 id;				/* as pmc_core_type.id */
	const char *name;
	const struct pmc_uarch *uarch;	/* its presets and constraints */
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
	u16 counters;			/* usable on every core type; 0 if @reason is set */
	bool hybrid;
	bool hypervisor;
	bool global_control;
	u8 nr_cores;
	struct pmc_core cores[PMC_MAX_CORE_TYPES];
};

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
