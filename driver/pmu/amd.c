// SPDX-License-Identifier: GPL-2.0-only
/* AMD's and Hygon's core counters: legacy, PerfCtrExtCore and PerfMonV2. */
#include "compat.h"
#include "backend.h"

static void amd_locate(const struct pmc_pmu *pmu, struct pmc_registers *registers)
{
	bool extended = pmu->version >= 1;
	u32 select = extended ? MSR_F15H_PERF_CTL : MSR_K7_EVNTSEL0;
	u32 counter = extended ? MSR_F15H_PERF_CTR : MSR_K7_PERFCTR0;
	u32 stride = extended ? 2 : 1;
	unsigned int n;

	for (n = 0; n < PMC_MAX_GENERAL; n++) {
		registers->select[n] = select + stride * n;
		registers->counter[n] = counter + stride * n;
		registers->rdpmc[n] = n;
	}

	if (pmu->global_control) {
		registers->global_control = MSR_AMD64_PERF_CNTR_GLOBAL_CTL;
		registers->status_clear = MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR;
	}

	registers->reserve_select = select;
	registers->reserve_counter = counter;
	registers->reserve_stride = stride;
}

const struct pmc_backend pmc_amd_backend = {
	.locate = amd_locate,
};
