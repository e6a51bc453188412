// SPDX-License-Identifier: GPL-2.0-only
/* What this machine's PMU is, where its registers are, and what each CPU has in them. */
#include "backend.h"

struct pmc_pmu pmc_pmu __read_mostly;
struct pmc_registers pmc_registers __ro_after_init;
const struct pmc_backend *pmc_backend __ro_after_init;

DEFINE_PER_CPU(u8, pmc_core_type) = PMC_NO_CORE_TYPE;
DEFINE_PER_CPU(struct pmc_cpu_counters, pmc_cpu_counters);

void __init pmc_registers_locate(void)
{
	unsigned int counter;

	pmc_backend = pmc_pmu.vendor == PMC_VENDOR_INTEL ? &pmc_intel_backend : &pmc_amd_backend;
	pmc_backend->locate(&pmc_pmu, &pmc_registers);

	pmc_for_each_counter(counter, pmc_pmu.counters) {
		u8 width = counter < PMC_MAX_GENERAL ? pmc_pmu.general_width : pmc_pmu.fixed_width;

		pmc_registers.mask[counter] = GENMASK_ULL(width - 1, 0);
	}
}
