// SPDX-License-Identifier: GPL-2.0-only
/* Intel's architectural performance monitoring, versions 1 to 6. */
#include "compat.h"
#include "backend.h"

#define V6_GENERAL_COUNTER(n)	(0x1900 + 4 * (n))
#define V6_GENERAL_SELECT(n)	(0x1901 + 4 * (n))
#define V6_FIXED_COUNTER(n)	(0x1980 + 4 * (n))

#define RDPMC_FIXED		BIT(30)

const u32 pmc_extra_msrs[PMC_NR_EXTRAS] = {
	[PMC_OFFCORE_0]	= MSR_OFFCORE_RSP_0,
	[PMC_OFFCORE_1]	= MSR_OFFCORE_RSP_1,
	[PMC_FRONTEND]	= MSR_PEBS_FRONTEND,
};

static void intel_locate(const struct pmc_pmu *pmu, struct pmc_registers *registers)
{
	bool v6 = pmu->version >= 6;
	unsigned int n;

	for (n = 0; n < PMC_MAX_GENERAL; n++) {
		registers->select[n] = v6 ? V6_GENERAL_SELECT(n) : MSR_P6_EVNTSEL0 + n;
		registers->counter[n] = v6 ? V6_GENERAL_COUNTER(n) : MSR_IA32_PERFCTR0 + n;
		registers->rdpmc[n] = n;
	}
	for (n = 0; n < PMC_MAX_FIXED; n++) {
		registers->counter[PMC_FIXED(n)] = v6 ? V6_FIXED_COUNTER(n) :
							MSR_CORE_PERF_FIXED_CTR0 + n;
		registers->rdpmc[PMC_FIXED(n)] = RDPMC_FIXED | n;
	}

	if (pmu->global_control) {
		registers->global_control = MSR_CORE_PERF_GLOBAL_CTRL;
		registers->status_clear = MSR_CORE_PERF_GLOBAL_OVF_CTRL;
	}
	if (pmu->counters & ~PMC_GENERAL_MASK)
		registers->fixed_control = MSR_CORE_PERF_FIXED_CTR_CTRL;

	registers->reserve_select = MSR_P6_EVNTSEL0;
	registers->reserve_counter = MSR_IA32_PERFCTR0;
	registers->reserve_stride = 1;
}

/* Nehalem and Westmere may miscount new events unless these four have run first. */
static void intel_flush(const struct pmc_registers *registers, u64 keep)
{
	static const u32 selects[] = { 0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1 };
	unsigned int n;

	native_wrmsrq(registers->global_control, keep);
	for (n = 0; n < ARRAY_SIZE(selects); n++) {
		native_wrmsrq(registers->select[n], selects[n]);
		native_wrmsrq(registers->counter[n], 0);
	}

	native_wrmsrq(registers->global_control, keep | GENMASK(ARRAY_SIZE(selects) - 1, 0));
	native_wrmsrq(registers->global_control, keep);

	for (n = 0; n < ARRAY_SIZE(selects); n++) {
		native_wrmsrq(registers->select[n], 0);
		native_wrmsrq(registers->counter[n], 0);
	}
}

const struct pmc_backend pmc_intel_backend = {
	.locate = intel_locate,
	.flush = intel_flush,
};
