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
	MODEL_SKYLAKE,		/* also intel-32bit, bare-metal, firmware, jitter and lie-* */
	MODEL_GOLDEN_COVE,	/* emerald-rapids; hybrid, even CPUs */
	MODEL_GRACEMONT,	/* hybrid, odd CPUs */
	MODEL_LION_COVE,	/* intel-v6; lunar-lake, even CPUs */
	MODEL_AMD,		/* before Zen 4 */
	MODEL_ZEN4,
	MODEL_ZEN5,
	MODEL_HASWELL,
	MODEL_SUNNY_COVE,	/* ice-lake */
	MODEL_GOLDMONT,
	MODEL_TREMONT,
	MODEL_CRESTMONT,	/* sierra-forest */
	MODEL_SKYMONT,		/* lunar-lake, odd CPUs */
	MODEL_NR_CORES
};

static inline bool model_is_amd(enum model_core core)
{
	return core == MODEL_AMD || core == MODEL_ZEN4 || core == MODEL_ZEN5;
}

/* The bits of a select that name the event: all but mode, pin, interrupt, AnyThread and enable. */
#define MODEL_CODE_MASK		0xff1fff84ffffULL
#define MODEL_MAX_WEIGHT	13

/* No event adds more than this for one instruction: the slots of a branch on the widest core. */
#define MODEL_MAX_RATE		16

/* On AMD these two say where an event is counted, and are no part of its code. */
#define MODEL_AMD_GUEST_ONLY	(1ULL << 40)
#define MODEL_AMD_HOST_ONLY	(1ULL << 41)

/* Counts locked instructions on zen2-speclock, until the bit is set in the MSR. Otherwise 0. */
#define MODEL_SPEC_LOCK_MAP_EVENT	0x0825
#define MODEL_LS_CFG			0xc0011020
#define MODEL_LS_CFG_NO_SPEC_LOCK_MAP	(1ULL << 54)

/* The lie-crowded profile runs this many of the general counters and fixed counter 1 at once. */
#define MODEL_CROWDED_PLACES	3

/* The lie-low profile reports one event in this many. */
#define MODEL_LIE_LOW_DIVISOR	16

static inline uint64_t model_cycles(struct model_work work)
{
	return work.instructions + work.branches;
}

/*
 * The jitter profile adds stalls to the cycles. A CPU's instructions in one ring fall into phases,
 * and in each phase they stall for a share of a cycle, up to a quarter, that a fixed seed decides.
 */
#define MODEL_PHASE		(1ULL << 21)
#define MODEL_JITTER_SEED	0x9e3779b97f4a7c15ULL

/* The stalls of the instructions numbered from @first up to @end. */
static inline uint64_t model_stalls(uint64_t first, uint64_t end)
{
	uint64_t stalls = 0;

	while (first < end) {
		uint64_t phase = first / MODEL_PHASE, next = (phase + 1) * MODEL_PHASE;
		uint64_t draw = (phase + 1) * MODEL_JITTER_SEED, in_256;

		in_256 = (draw ^ draw >> 29) * MODEL_JITTER_SEED >> 58;
		next = next < end ? next : end;
		stalls += next * in_256 / 256 - first * in_256 / 256;
		first = next;
	}
	return stalls;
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

/* Issue slots a cycle. */
static inline uint64_t model_width(enum model_core core)
{
	switch (core) {
	case MODEL_GOLDMONT:
		return 3;
	case MODEL_SUNNY_COVE:
	case MODEL_GRACEMONT:
		return 5;
	case MODEL_GOLDEN_COVE:
	case MODEL_CRESTMONT:
	case MODEL_ZEN4:
		return 6;
	case MODEL_LION_COVE:
	case MODEL_SKYMONT:
	case MODEL_ZEN5:
		return 8;
	default:
		return 4;
	}
}

/* Issue slots, by their use. The four shares add up to @slots, and each is followed by a part. */
struct model_topdown {
	uint64_t slots;
	uint64_t retiring, heavy;
	uint64_t bad_speculation, mispredicts;
	uint64_t frontend, fetch_latency;
	uint64_t backend, memory;
};

/*
 * Each instruction retires in one slot, and a taken branch in a second, which is heavy. The other
 * slots of an instruction's cycles are lost: a taken branch's in the front end, one whole cycle of
 * them to latency; a missed branch's to bad speculation, with one machine clear to four misses;
 * and any other instruction's in the back end, all but one of them to memory.
 */
static inline struct model_topdown model_topdown(enum model_core core, struct model_work work)
{
	uint64_t width = model_width(core), others = work.instructions - work.branches;
	uint64_t bad_speculation = (2 * width - 1) * model_branch_misses(work);

	return (struct model_topdown) {
		.slots = width * model_cycles(work),
		.retiring = work.instructions + work.taken,
		.heavy = work.taken,
		.bad_speculation = bad_speculation,
		.mispredicts = bad_speculation * 4 / 5,
		.frontend = (2 * width - 2) * work.taken,
		.fetch_latency = width * work.taken,
		.backend = (width - 1) * others,
		.memory = (width - 2) * others,
	};
}

#define MODEL_ON(core, code)	((uint64_t)MODEL_##core << 56 | (code))

/*
 * The events from which each vendor's formulas give those shares. A missed branch takes one cycle
 * of recovery, which Sunny and Golden Cove also count as an empty fetch and as dropped slots.
 */
static inline uint64_t model_specific_count(enum model_core core, uint64_t code,
					    struct model_work work)
{
	struct model_topdown slots = model_topdown(core, work);
	uint64_t width = model_width(core), recovery = model_branch_misses(work);

	switch ((uint64_t)core << 56 | code) {
	case MODEL_ON(SUNNY_COVE, 0x01a4):	case MODEL_ON(GOLDEN_COVE, 0x01a4):
	case MODEL_ON(LION_COVE, 0x01a4):
		return slots.slots;

	case MODEL_ON(HASWELL, 0x02c2):		case MODEL_ON(SKYLAKE, 0x02c2):
	case MODEL_ON(SUNNY_COVE, 0x02c2):	case MODEL_ON(GOLDEN_COVE, 0x02c2):
	case MODEL_ON(LION_COVE, 0x02c2):	case MODEL_ON(GOLDMONT, 0x00c2):
	case MODEL_ON(TREMONT, 0x00c2):		case MODEL_ON(GRACEMONT, 0x00c2):
	case MODEL_ON(CRESTMONT, 0x0072):	case MODEL_ON(SKYMONT, 0x02c2):
	case MODEL_ON(ZEN4, 0x00c1):		case MODEL_ON(ZEN5, 0x00c1):
		return slots.retiring;
	case MODEL_ON(GOLDEN_COVE, 0x01c2):	case MODEL_ON(LION_COVE, 0x01c2):
	case MODEL_ON(ZEN4, 0x1000000c2):	case MODEL_ON(ZEN5, 0x1000000c2):
		return slots.heavy;

	case MODEL_ON(GOLDEN_COVE, 0x04a4):	case MODEL_ON(LION_COVE, 0x04a4):
	case MODEL_ON(TREMONT, 0x0673):		case MODEL_ON(GRACEMONT, 0x0073):
	case MODEL_ON(CRESTMONT, 0x0073):	case MODEL_ON(SKYMONT, 0x0073):
		return slots.bad_speculation;
	case MODEL_ON(GOLDEN_COVE, 0x08a4):	case MODEL_ON(LION_COVE, 0x08a4):
	case MODEL_ON(GRACEMONT, 0x0473):	case MODEL_ON(CRESTMONT, 0x0473):
	case MODEL_ON(SKYMONT, 0x0473):
		return slots.mispredicts;
	case MODEL_ON(GRACEMONT, 0x0373):	case MODEL_ON(CRESTMONT, 0x0373):
	case MODEL_ON(SKYMONT, 0x0373):		/* slots lost to machine clears */
		return slots.bad_speculation - slots.mispredicts;
	case MODEL_ON(HASWELL, 0x10401c3):	case MODEL_ON(SKYLAKE, 0x10401c3):
	case MODEL_ON(ZEN4, 0x0096):		case MODEL_ON(ZEN5, 0x019f):	/* the clears */
		return model_branch_misses(work) / 4;
	case MODEL_ON(HASWELL, 0x010e):		case MODEL_ON(SKYLAKE, 0x010e):
	case MODEL_ON(GOLDMONT, 0x000e):	/* issued */
		return slots.retiring + slots.bad_speculation - width * recovery;
	case MODEL_ON(ZEN4, 0x07aa):		case MODEL_ON(ZEN5, 0x07aa):	/* dispatched */
		return slots.retiring + slots.bad_speculation;
	case MODEL_ON(HASWELL, 0x100030d):	case MODEL_ON(SKYLAKE, 0x010d):
		return recovery;
	case MODEL_ON(GOLDMONT, 0x02ca):	case MODEL_ON(SUNNY_COVE, 0x100d):
	case MODEL_ON(GOLDEN_COVE, 0x10ad):
		return width * recovery;

	case MODEL_ON(HASWELL, 0x019c):		case MODEL_ON(SKYLAKE, 0x019c):
	case MODEL_ON(LION_COVE, 0x019c):	case MODEL_ON(GOLDMONT, 0x009c):
	case MODEL_ON(TREMONT, 0x0071):		case MODEL_ON(GRACEMONT, 0x0071):
	case MODEL_ON(CRESTMONT, 0x0071):	case MODEL_ON(SKYMONT, 0x019c):
	case MODEL_ON(ZEN4, 0x1000001a0):	case MODEL_ON(ZEN5, 0x1000001a0):
		return slots.frontend;
	case MODEL_ON(SUNNY_COVE, 0x019c):	case MODEL_ON(GOLDEN_COVE, 0x019c):
		return slots.frontend + width * recovery;
	case MODEL_ON(GRACEMONT, 0x7271):	case MODEL_ON(CRESTMONT, 0x7271):
	case MODEL_ON(SKYMONT, 0x7271):
		return slots.fetch_latency;
	case MODEL_ON(GRACEMONT, 0x8d71):	case MODEL_ON(CRESTMONT, 0x8d71):
	case MODEL_ON(SKYMONT, 0x8d71):		/* fetch bandwidth */
		return slots.frontend - slots.fetch_latency;
	case MODEL_ON(HASWELL, 0x400019c):	case MODEL_ON(SKYLAKE, 0x400019c):
	case MODEL_ON(ZEN4, 0x1060001a0):	case MODEL_ON(ZEN5, 0x1080001a0):
	case MODEL_ON(LION_COVE, 0x049c):	/* cycles with an empty fetch */
		return slots.fetch_latency / width;
	case MODEL_ON(SUNNY_COVE, 0x500019c):	case MODEL_ON(GOLDEN_COVE, 0x600019c):
		return slots.fetch_latency / width + recovery;

	case MODEL_ON(GOLDEN_COVE, 0x02a4):	case MODEL_ON(LION_COVE, 0x02a4):
	case MODEL_ON(GOLDMONT, 0x01ca):	case MODEL_ON(TREMONT, 0x0074):
	case MODEL_ON(GRACEMONT, 0x0074):	case MODEL_ON(CRESTMONT, 0x0074):
	case MODEL_ON(SKYMONT, 0x02a4):		case MODEL_ON(ZEN4, 0x100001ea0):
	case MODEL_ON(ZEN5, 0x100001ea0):
		return slots.backend;
	case MODEL_ON(SUNNY_COVE, 0x02a4):	/* leaves out the cycle of each clear */
		return slots.backend * 15 / 16;
	case MODEL_ON(SUNNY_COVE, 0x104010d):	/* those clears */
		return slots.backend / 16 / width;
	case MODEL_ON(GOLDEN_COVE, 0x10a4):	case MODEL_ON(LION_COVE, 0x10a4):
		return slots.memory;
	case MODEL_ON(GRACEMONT, 0x0174):	case MODEL_ON(CRESTMONT, 0x0174):
	case MODEL_ON(SKYMONT, 0x0174):		/* core bound */
		return slots.backend - slots.memory;
	case MODEL_ON(ZEN4, 0x02d6):		case MODEL_ON(ZEN5, 0x02d6):
	case MODEL_ON(SKYLAKE, 0x40004a3):	/* stalled cycles */
		return slots.backend / width;
	case MODEL_ON(ZEN4, 0xa2d6):		case MODEL_ON(ZEN5, 0xa2d6):
	case MODEL_ON(SKYLAKE, 0x140014a3):	/* those that wait for a load */
		return slots.memory / width;

	case MODEL_ON(HASWELL, 0x023c):		case MODEL_ON(SKYLAKE, 0x023c):
		return model_weight(0x013c) * work.instructions; /* the sibling is always idle */
	case MODEL_ON(ZEN4, 0x1000060a0):	case MODEL_ON(ZEN5, 0x1000060a0):
	case MODEL_ON(SKYLAKE, 0x04c2):		case MODEL_ON(SKYLAKE, 0x02a6):
	case MODEL_ON(SKYLAKE, 0x04a6):		case MODEL_ON(SKYLAKE, 0x40a6):
		return 0;	/* no slot goes to a sibling, to fusion, to ports or to stores */
	default:
		return model_weight(code) * work.instructions;
	}
}

static inline uint64_t model_fixed_count(enum model_core core, unsigned int counter,
					 struct model_work work)
{
	switch (counter) {
	case 0:
		return work.instructions;
	case 1:
		return model_cycles(work);
	case 2:		/* reference cycles */
		return 2 * work.instructions;
	case 3:
		return model_topdown(core, work).slots;
	case 4:
		return model_topdown(core, work).bad_speculation;
	case 5:
		return model_topdown(core, work).frontend;
	default:
		return model_topdown(core, work).retiring;
	}
}

static inline uint64_t model_amd_count(enum model_core core, uint64_t code, struct model_work work)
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
		return model_specific_count(core, code, work);
	}
}

static inline uint64_t model_intel_count(enum model_core core, uint64_t code,
					 struct model_work work)
{
	static const struct {
		uint16_t taken, not_taken;
	} codes[MODEL_NR_CORES] = {
		[MODEL_CORE2]		= { 0x0cc4, 0x03c4 },
		[MODEL_SKYLAKE]		= { 0x20c4, 0x10c4 },
		[MODEL_GOLDEN_COVE]	= { 0x20c4, 0x10c4 },
		[MODEL_GRACEMONT]	= { 0xc0c4 },
		[MODEL_LION_COVE]	= { 0x20c4, 0x10c4 },
		[MODEL_HASWELL]		= { 0x20c4, 0x10c4 },
		[MODEL_SUNNY_COVE]	= { 0x20c4, 0x10c4 },
		[MODEL_GOLDMONT]	= { 0x80c4 },
		[MODEL_CRESTMONT]	= { 0xc0c4 },
		[MODEL_SKYMONT]		= { 0xc0c4, 0x7fc4 },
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
	return model_specific_count(core, code, work);
}

/* What a general counter that may count @select adds for @work, if it needs no second register. */
static inline uint64_t model_count(enum model_core core, uint64_t select, struct model_work work)
{
	uint64_t code = select & MODEL_CODE_MASK;

	if (model_is_amd(core))
		return model_amd_count(core, code & ~(MODEL_AMD_GUEST_ONLY | MODEL_AMD_HOST_ONLY),
				       work);
	return model_intel_count(core, code, work);
}

/* Intel's second registers. */
enum model_extra {
	MODEL_OFFCORE_0,
	MODEL_OFFCORE_1,
	MODEL_FRONTEND,
	MODEL_NR_EXTRAS
};

/* The one that @select counts through, or MODEL_NR_EXTRAS. */
static inline enum model_extra model_extra_of(enum model_core core, uint64_t select)
{
	switch ((uint64_t)core << 56 | (select & 0xffff)) {
	case MODEL_ON(NEHALEM, 0x01b7):		case MODEL_ON(HASWELL, 0x01b7):
	case MODEL_ON(SKYLAKE, 0x01b7):		case MODEL_ON(SUNNY_COVE, 0x01b7):
	case MODEL_ON(GOLDEN_COVE, 0x012a):	case MODEL_ON(LION_COVE, 0x012a):
	case MODEL_ON(GOLDMONT, 0x01b7):	case MODEL_ON(TREMONT, 0x01b7):
	case MODEL_ON(GRACEMONT, 0x01b7):	case MODEL_ON(CRESTMONT, 0x01b7):
	case MODEL_ON(SKYMONT, 0x01b7):
		return MODEL_OFFCORE_0;
	case MODEL_ON(HASWELL, 0x01bb):		case MODEL_ON(SKYLAKE, 0x01bb):
	case MODEL_ON(SUNNY_COVE, 0x01bb):	case MODEL_ON(GOLDEN_COVE, 0x012b):
	case MODEL_ON(LION_COVE, 0x012b):	case MODEL_ON(GOLDMONT, 0x02b7):
	case MODEL_ON(TREMONT, 0x02b7):		case MODEL_ON(GRACEMONT, 0x02b7):
	case MODEL_ON(CRESTMONT, 0x02b7):	case MODEL_ON(SKYMONT, 0x02b7):
		return MODEL_OFFCORE_1;
	case MODEL_ON(SKYLAKE, 0x01c6):		case MODEL_ON(SUNNY_COVE, 0x01c6):
	case MODEL_ON(GOLDEN_COVE, 0x01c6):	case MODEL_ON(GOLDEN_COVE, 0x40ad):
	case MODEL_ON(GOLDEN_COVE, 0x04c2):	case MODEL_ON(LION_COVE, 0x02c6):
	case MODEL_ON(LION_COVE, 0x03c6):	case MODEL_ON(LION_COVE, 0x40ad):
	case MODEL_ON(LION_COVE, 0x04c2):
		return MODEL_FRONTEND;
	default:
		return MODEL_NR_EXTRAS;
	}
}

/*
 * What such an event adds while its register holds @value: nothing for 0, and otherwise an amount
 * that any one wrong bit changes. It is the same through either off-core register.
 */
static inline uint64_t model_extra_count(uint64_t value, struct model_work work)
{
	return value ? (1 + value % MODEL_MAX_WEIGHT) * work.instructions : 0;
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
	MODEL_EXTRA = 0x200,		/* plus an enum model_extra: that register */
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
