/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this directory share; nothing outside it uses this. */
#ifndef PMC_PMU_BACKEND_H
#define PMC_PMU_BACKEND_H

#include "pmu.h"

/* Retired instructions have this code on Intel and on AMD. */
#define PMC_SELECT_INSTRUCTIONS	0xc0

/* The registers' addresses. They are worked out at load, so a switch makes no indirect call. */
struct pmc_registers {
	u32 select[PMC_MAX_GENERAL];	/* MSRs */
	u32 counter[PMC_MAX_COUNTERS];	/* MSRs */
	u32 rdpmc[PMC_MAX_COUNTERS];	/* ECX */
	u64 mask[PMC_MAX_COUNTERS];
	u32 global_control;	/* 0 if there is none */
	u32 fixed_control;	/* 0 if there is none */
	u32 status_clear;	/* 0 if there is none */
	/* The addresses by which the kernel's reservation bitmap knows counter 0. */
	u32 reserve_select;
	u32 reserve_counter;
	u32 reserve_stride;
};

/**
 * struct pmc_backend - a vendor's PMU
 * @locate: fill in the addresses of @pmu's counters
 * @flush: the sequence that PMC_ERRATUM_AAK100 asks for before new events
 *	count. It leaves selects 0-3 zero, and every counter disabled but those
 *	whose bits of global control are in @keep.
 */
struct pmc_backend {
	void (*locate)(const struct pmc_pmu *pmu, struct pmc_registers *registers);
	void (*flush)(const struct pmc_registers *registers, u64 keep);
};

/**
 * struct pmc_parked - counters that run on although their program is not loaded
 * @counters: which they are; if there are none, the other fields mean nothing
 * @fixed_control: the program's
 * @id: likewise
 * @space: the address space of the threads whose counts they hold
 */
struct pmc_parked {
	pmc_counters_t counters;
	u32 fixed_control;
	u64 id;
	u64 space;
};

/**
 * struct pmc_cpu_counters - what this driver has put in one CPU's registers
 * @baseline: each loaded counter's value when its count was last taken
 * @global_control: the loaded and the parked counters, and @firmware_global_control
 * @fixed_control: as last written
 * @loaded_fixed_control: their fields, and the firmware's
 * @unchecked: counters that have been loaded since the last check and keep their selects,
 *	and extra registers likewise
 * @loaded: counters and extra registers that are loaded now
 * @interrupting: counters that are armed to overflow
 * @vector_ready: the local APIC delivers overflows
 * @keep_selects: selects may stay enabled while their counters are not loaded
 * @taken: the claim has made the registers ours, so counters may be parked
 * @resumed: counters have been resumed since they were last enabled or checked
 * @halted: the machine is going down; load nothing more
 * @found_global_control: what the claim found, to be put back
 * @firmware_global_control: its bits for the firmware's counters, which every write keeps
 * @written: the id of the last program to be loaded; 0 if a select has been written since
 * @parked: what a thread has left running
 * @select: as last written
 * @extra: as last written; 0 for one that has not been, which may not even exist
 */
struct pmc_cpu_counters {
	u64 baseline[PMC_MAX_COUNTERS];
	u64 global_control;
	u32 fixed_control;
	u32 loaded_fixed_control;
	pmc_counters_t unchecked;
	pmc_counters_t loaded;
	pmc_counters_t interrupting;
	bool vector_ready;
	bool keep_selects;
	bool taken;
	bool resumed;
	bool halted;
	u64 found_global_control;
	u64 firmware_global_control;
	u64 written;
	struct pmc_parked parked;
	u64 select[PMC_MAX_GENERAL];
	u64 extra[PMC_NR_EXTRAS];
};

DECLARE_PER_CPU(struct pmc_cpu_counters, pmc_cpu_counters);

extern const struct pmc_backend pmc_intel_backend;
extern const struct pmc_backend pmc_amd_backend;
extern const u32 pmc_extra_msrs[PMC_NR_EXTRAS];

extern const struct pmc_backend *pmc_backend;
extern struct pmc_registers pmc_registers;

#define for_each_general_counter(counter) \
	pmc_for_each_counter(counter, pmc_pmu.counters & PMC_GENERAL_MASK)

/* This gives an enum pmc_extra for each extra register in @mask. */
#define for_each_extra(extra, mask)	pmc_for_each_counter(extra, (mask) >> PMC_EXTRA(0))

/* Without the tracing hook of native_read_pmc(). */
static __always_inline u64 pmc_read_counter(unsigned long counter)
{
	u64 low, high;

	asm volatile("rdpmc" : "=a" (low), "=d" (high)
		     : "c" (pmc_registers.rdpmc[counter]));
	return high << 32 | low;
}

static inline bool pmc_cpu_usable(void)
{
	return __this_cpu_read(pmc_core_type) != PMC_NO_CORE_TYPE;
}

void pmc_pmu_withhold(pmc_counters_t firmware, pmc_counters_t failed);
bool pmc_counters_in_use(pmc_counters_t *firmware);
void pmc_counters_take(void);
void pmc_counters_return(void);
bool pmc_claim_probe(void);
pmc_counters_t pmc_claim_probe_extras(const struct pmc_pmu *pmu);
pmc_counters_t pmc_probe_counters(pmc_counters_t counters);

#endif /* PMC_PMU_BACKEND_H */
