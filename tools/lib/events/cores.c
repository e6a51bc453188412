// SPDX-License-Identifier: MIT
/* Which processor this is, and which of its cores each of perf's PMUs stands for. */
#include <cpuid.h>
#include <string.h>

#include "events.h"

#define LEAF_CACHES	0x04
#define LEAF_FEATURES	0x07
#define  EDX_HYBRID	(1U << 15)
#define LEAF_CORE_TYPE	0x1a

#define ARROW_LAKE_H	0xc5
#define CRESTMONT_ID	0x20000002

const char *const pmc__pmu_names[NR_PMUS] = PMU_NAMES;

void pmc__read_cpu_id(struct cpu_id *cpu)
{
	unsigned int signature, vendor[3], unused;

	__cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused, unused, unused);
	memcpy(cpu->vendor, vendor, VENDOR_LENGTH);
	cpu->family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
	cpu->model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
	cpu->stepping = signature & 0xf;
}

/* A P-core alone may not give its type. */
unsigned int pmc__only_core_type(void)
{
	unsigned int id = 0, features = 0, unused;

	__get_cpuid_count(LEAF_FEATURES, 0, &unused, &unused, &unused, &features);
	__get_cpuid_count(LEAF_CORE_TYPE, 0, &id, &unused, &unused, &unused);
	if (id && features & EDX_HYBRID)
		return 0;
	return id >> CORE_TYPE_SHIFT ?: CORE_TYPE_CORE;
}

/* The fourth cache, after the two of level 1 and that of level 2. AMD's leaf is empty. */
bool pmc__has_intel_l3(void)
{
	unsigned int cache = 0, unused;

	__get_cpuid_count(LEAF_CACHES, 3, &cache, &unused, &unused, &unused);
	return (cache >> 5 & 7) == 3;
}

void pmc__describe_machine(struct machine *machine)
{
	const struct pmc_info *info = &machine->info;

	machine->has_driver = !pmc_get_info(&machine->info, sizeof(machine->info));
	if (!machine->has_driver ||
	    (info->vendor != PMC_VENDOR_INTEL && info->vendor != PMC_VENDOR_AMD)) {
		pmc__read_cpu_id(&machine->cpu);
		return;
	}
	machine->cpu = (struct cpu_id){
		.family = info->family, .model = info->model, .stepping = info->stepping,
	};
	memcpy(machine->cpu.vendor,
	       info->vendor == PMC_VENDOR_INTEL ? "GenuineIntel" : "AuthenticAMD", VENDOR_LENGTH);
}

unsigned int pmc__pmu_core_type(enum core_pmu pmu)
{
	return pmu == PMU_CPU ? 0 : pmu == PMU_CORE ? CORE_TYPE_CORE : CORE_TYPE_ATOM;
}

/* Arrow Lake H has two kinds of E-core, and Linux calls its Crestmonts cpu_lowpower. */
static bool is_low_power(const struct pmc_info *info, uint32_t id)
{
	return info->family == 6 && info->model == ARROW_LAKE_H && id == CRESTMONT_ID;
}

uint32_t pmc__core_type_id(const struct pmc_info *info, enum core_pmu pmu)
{
	bool low_power = pmu == PMU_LOW_POWER;

	for (unsigned int i = 0; i < info->nr_core_types; i++) {
		uint32_t id = info->core_types[i].id;

		if (id >> CORE_TYPE_SHIFT == pmc__pmu_core_type(pmu) &&
		    is_low_power(info, id) == low_power)
			return id;
	}
	return 0;
}

static unsigned int pmus_by_cpuid(const struct machine *machine)
{
	unsigned int only = pmc__only_core_type();

	if (only)
		return 1U << (only == CORE_TYPE_ATOM ? PMU_ATOM : PMU_CORE);
	return 1U << PMU_CORE | 1U << PMU_ATOM |
	       (machine->cpu.model == ARROW_LAKE_H) << PMU_LOW_POWER;
}

unsigned int pmc__present_pmus(const struct machine *machine)
{
	unsigned int pmus = 0;

	for (enum core_pmu pmu = PMU_CORE; pmu < NR_PMUS; pmu++)
		if (pmc__core_type_id(&machine->info, pmu))
			pmus |= 1U << pmu;
	return 1U << PMU_CPU | (pmus ?: pmus_by_cpuid(machine));
}
