/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What hooks.patch calls. QEMU's cpu.h includes this, so a change here rebuilds much. */
#ifndef PMC_PMU_HOOKS_H
#define PMC_PMU_HOOKS_H

enum pmu_ring {
	PMU_KERNEL,
	PMU_USER,
	PMU_RINGS,
};

/* What translated code updates inline, one for each ring of each CPU. */
struct pmu_tally {
	int64_t budget;		/* instructions left until a counter might overflow */
	uint64_t taken;
	uint64_t not_taken;
	uint64_t locked;
	uint64_t system_calls;
};

enum pmu_access {
	PMU_DONE,
	PMU_FAULT,
	PMU_NOT_MINE,
};

void pmu_realize(CPUState *cs);
void pmu_cpuid(CPUState *cs, uint32_t leaf, uint32_t subleaf);
enum pmu_access pmu_rdmsr(CPUState *cs, uint32_t msr, uint64_t *value);
enum pmu_access pmu_wrmsr(CPUState *cs, uint32_t msr, uint64_t value);
enum pmu_access pmu_rdpmc(CPUState *cs, uint32_t index, uint64_t *value);
void pmu_note_interrupt(CPUState *cs);

/* Bring the counters up to date. Call it before EFER.SVME or guest mode changes. */
void pmu_settle(CPUState *cs);

#endif
