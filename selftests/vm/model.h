/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the test machine's PMU counts, and its odometer. The emulator is built from this header, and
 * tests compute their expected values with it. None of it is a claim about silicon.
 */
#ifndef PMC_VM_MODEL_H
#define PMC_VM_MODEL_H

#include <stdbool.h>
#include <stdint.h>

/*
 * What a CPU has retired. An instruction that faults is not counted, a rep string counts once, and
 * syscall counts in user mode. Branches are near jumps, calls and returns; far transfers (syscall,
 * sysret, int, iret) are not branches.
 */
struct model_work {
	uint64_t instructions;
	uint64_t branches;
	uint64_t taken;
	uint64_t locked;	/* instructions with a lock prefix, and xchg with memory */
};

/* Cores differ in their codes for branch events, and in which events suit which counters. */
enum model_core {
	MODEL_ARCHITECTURAL,	/* intel-v1, intel-unknown */
	MODEL_CORE2,
	MODEL_NEHALEM,
	MODEL_SKYLAKE,		/* also intel-32bit, bare-metal, firmware and lie-* */
	MODEL_GOLDEN_COVE,	/* hybrid, even CPUs */
	MODEL_GRACEMONT,	/* hybrid, odd CPUs */
	MODEL_LION_COVE,	/* intel-v6 */
	MODEL_AMD,
};

/* The bits of a select that name the event: all but mode, pin, interrupt, AnyThread and enable. */
#define MODEL_CODE_MASK		0xff1fff84ffffULL
#define MODEL_MAX_WEIGHT	13

/* On AMD these two say where an event is counted, and are no part of its code. */
#define MODEL_AMD_GUEST_ONLY	(1ULL << 40)
#define MODEL_AMD_HOST_ONLY	(1ULL << 41)

/* Counts locked instructions on zen2-speclock, until the bit is set in the MSR. Otherwise 0. */
#define MODEL_SPEC_LOCK_MAP_EVENT	0x0825
#define MODEL_LS_CFG			0xc0011020
#define MODEL_LS_CFG_NO_SPEC_LOCK_MAP	(1ULL << 54)

/*
 * PERF_METRICS once slots have been counted, in 255ths of them. From the lowest byte: retiring,
 * bad speculation, front end and back end, then a part of each.
 */
#define MODEL_METRICS		0x3322112255331166ULL

/* The lie-crowded profile runs this many of the general counters and fixed counter 1 at once. */
#define MODEL_CROWDED_PLACES	3

/* The lie-low profile reports one event in this many. */
#define MODEL_LIE_LOW_DIVISOR	16

static inline uint64_t model_cycles(struct model_work work)
{
	return work.instructions + work.branches;
}

/* The model predicts that every branch is taken. */
static inline uint64_t model_branch_misses(struct model_work work)
{
	return work.branches - work.taken;
}

/* An event with no meaning here counts this much per instruction. Any one wrong bit changes it. */
static inline uint64_t model_weight(uint64_t select)
{
	return 1 + (select & MODEL_CODE_MASK) % MODEL_MAX_WEIGHT;
}

static inline uint64_t model_fixed_count(unsigned int counter, struct model_work work)
{
	switch (counter) {
	case 0:
		return work.instructions;
	case 1:
		return model_cycles(work);
	case 2:		/* reference cycles */
		return 2 * work.instructions;
	default:	/* top-down slots */
		return 4 * model_cycles(work);
	}
}

static inline uint64_t model_amd_count(uint64_t code, struct model_work work)
{
	switch (code) {
	case 0xc0:
		return work.instructions;
	case 0x76:
		return model_cycles(work);
	case 0xc2:
		return work.branches;
	case 0xc3:
		return model_branch_misses(work);
	case 0xc4:
		return work.taken;
	case 0xc5:		/* taken and missed */
	case 0xf000000ff:	/* Merge */
	case MODEL_SPEC_LOCK_MAP_EVENT:
		return 0;
	default:
		return model_weight(code) * work.instructions;
	}
}

static inline uint64_t model_intel_count(enum model_core core, uint64_t code,
					 struct model_work work)
{
	static const struct {
		uint16_t taken, not_taken;
	} codes[MODEL_AMD] = {
		[MODEL_CORE2]		= { 0x0cc4, 0x03c4 },
		[MODEL_SKYLAKE]		= { 0x20c4, 0x10c4 },
		[MODEL_GOLDEN_COVE]	= { 0x20c4, 0x10c4 },
		[MODEL_GRACEMONT]	= { 0xc0c4 },
		[MODEL_LION_COVE]	= { 0x20c4, 0x10c4 },
	};

	switch (code) {
	case 0x00:
		return 0;
	case 0xc0:
		return work.instructions;
	case 0x3c:
		return model_cycles(work);
	case 0xc4:
		return work.branches;
	case 0xc5:
		return model_branch_misses(work);
	}
	if (code == codes[core].taken)
		return work.taken;
	if (code == codes[core].not_taken)
		return work.branches - work.taken;
	return model_weight(code) * work.instructions;
}

/* What a general counter that may count @select adds for @work. */
static inline uint64_t model_count(enum model_core core, uint64_t select, struct model_work work)
{
	uint64_t code = select & MODEL_CODE_MASK;

	if (core == MODEL_AMD)
		return model_amd_count(code & ~(MODEL_AMD_GUEST_ONLY | MODEL_AMD_HOST_ONLY), work);
	return model_intel_count(core, code, work);
}

/*
 * The odometer: CPUID with EAX = MODEL_LEAF and a reading's number in ECX, in any ring, gives that
 * reading for the current CPU in EDX:EAX and MODEL_SIGNATURE in EBX. Tallies only grow, whatever is
 * programmed, and last through suspend and reboot.
 */
#define MODEL_LEAF	0x4f000000
#define MODEL_SIGNATURE	0x6f646f70

enum model_reading {
	MODEL_INSTRUCTIONS,		/* in all rings */
	MODEL_USER_INSTRUCTIONS,
	MODEL_KERNEL_INSTRUCTIONS,
	MODEL_RDMSR,			/* of the PMU's registers only */
	MODEL_WRMSR,			/* likewise */
	MODEL_RDPMC,
	MODEL_SYSTEM_CALLS,		/* syscall and sysenter */
	MODEL_KERNEL_ENTRIES,		/* those, and interrupts and faults in user mode */
	MODEL_OVERFLOW_INTERRUPTS,	/* raised, even if LVTPC was masked */

	/* These are states, not tallies. Masks have general counter n in bit n, fixed in 32 + n. */
	MODEL_CORE,			/* an enum model_core */
	MODEL_RUNNING,			/* mask of the counters that are enabled now */
	MODEL_RUNNING_AT_RESET,		/* the same, just before the last reboot or wake-up */
	MODEL_FIXED_CONTROL,
	MODEL_FIRMWARE_UPSETS,		/* writes that stopped, changed or set a firmware counter */
	MODEL_SELECT = 0x100,		/* plus n: the select of general counter n */
};

#ifdef __x86_64__
static inline uint64_t model_cpuid(uint32_t reading, uint32_t *signature)
{
	uint32_t low = MODEL_LEAF, high;

	__asm__ volatile("cpuid" : "+a"(low), "=b"(*signature), "+c"(reading), "=d"(high)
			 : : "memory");
	return (uint64_t)high << 32 | low;
}

static inline uint64_t model_read(uint32_t reading)
{
	uint32_t signature;

	return model_cpuid(reading, &signature);
}

/* Is this the test machine? */
static inline bool model_present(void)
{
	uint32_t signature;

	model_cpuid(MODEL_CORE, &signature);
	return signature == MODEL_SIGNATURE;
}
#endif

#endif /* PMC_VM_MODEL_H */
