/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The emulated PMU's state, shared by its own files. */
#ifndef PMC_PMU_H
#define PMC_PMU_H

#include "qemu/osdep.h"
#include "cpu.h"
#include "model.h"

#define MAX_GENERAL	10
#define MAX_FIXED	7
#define FIRST_FIXED	32	/* counters are numbered as in the global registers */

#define SELECT_CYCLES		0x3c	/* on Intel */
#define SELECT_USER		BIT_ULL(16)
#define SELECT_KERNEL		BIT_ULL(17)
#define SELECT_INTERRUPT	BIT_ULL(20)
#define SELECT_ANY_THREAD	BIT_ULL(21)
#define SELECT_ENABLE		BIT_ULL(22)

#define STATUS_FROZEN		BIT_ULL(59)
#define CONTROL_METRICS		BIT_ULL(48)

#define NR_METRICS		8	/* bytes of PERF_METRICS */

#define CYCLES_COUNTER		(FIRST_FIXED + 1)
#define SLOTS_COUNTER		(FIRST_FIXED + 3)

/* What HP's firmware leaves enabled: fixed counters 1 and 2, in all rings, without interrupts. */
#define FIRMWARE_FIXED_CONTROL	0x330
#define FIRMWARE_FIXED_FIELDS	0xff0
#define FIRMWARE_COUNTERS	(0x6ULL << FIRST_FIXED)

/* Ways in which hypervisors get a PMU wrong. */
enum lie {
	LIE_NONE,
	LIE_ZERO,	/* registers keep what is written, and nothing counts */
	LIE_LOW,	/* most events are missed */
	LIE_IGNORE,	/* writes are dropped, and reads give 0 */
	LIE_ABSENT,	/* likewise, and rdpmc faults: an AMD guest of KVM without a PMU */
	LIE_CROWDED,	/* the host has too few counters to back all of the guest's */
	LIE_FILTER,	/* only the architectural events count */
	LIE_NO_NMI,	/* an overflow sets its status bit, and never interrupts */
	LIE_NO_EXTRA,	/* the off-core and front-end registers fault, as under KVM */
	LIE_ZERO_EXTRA,	/* they drop writes and read 0, as with KVM's ignore_msrs */
};

struct profile {
	const char *name;
	enum model_core core;
	unsigned int family, model, stepping;
	unsigned int version;		/* Intel's; on AMD, 2 means PerfMonV2 */
	unsigned int general, fixed, width;
	uint32_t absent_events;		/* CPUID 0xA, EBX */
	bool full_width_writes;
	enum model_core atom;		/* on a hybrid, the core of the odd CPUs; otherwise 0 */
	bool bare_metal;		/* CPUID shows no hypervisor */
	bool firmware;			/* a reset leaves FIRMWARE_COUNTERS running */
	bool spec_lock_map;
	bool jitter;			/* cycles include model_stalls() */
	enum lie lie;
};

/* Plain data, so that a snapshot can hold it as it is. */
struct pmu {
	enum model_core core;
	unsigned int general;
	uint32_t fixed;		/* a mask, since Skymont lacks fixed counter 3 */

	struct {
		uint64_t count[FIRST_FIXED + MAX_FIXED];
		uint64_t select[MAX_GENERAL];
		uint64_t fixed_control, global_control, global_status;
		uint64_t extra[MODEL_NR_EXTRAS];
		uint64_t metrics[NR_METRICS];	/* in slots */
		uint64_t ls_cfg;
		uint64_t starved;	/* enabled counters that the host does not back */
	} regs;

	int64_t granted[PMU_RINGS];		/* less the budget, the instructions retired */
	struct model_work settled[PMU_RINGS];	/* the work that regs.count includes */
	uint64_t rdmsr, wrmsr, rdpmc, user_interrupts, overflow_interrupts;
	uint64_t running_at_reset, firmware_upsets;
};

extern const struct profile *pmu_profile;

static inline bool pmu_is_amd(void)
{
	return model_is_amd(pmu_profile->core);
}

static inline bool pmu_has_global_registers(void)
{
	return pmu_profile->version >= 2;
}

static inline bool pmu_has_metrics(const struct pmu *pmu)
{
	return pmu->fixed & BIT(SLOTS_COUNTER - FIRST_FIXED);
}

static inline uint64_t pmu_width_mask(void)
{
	return BIT_ULL(pmu_profile->width) - 1;
}

static inline uint64_t pmu_general_mask(const struct pmu *pmu)
{
	return BIT_ULL(pmu->general) - 1;
}

static inline uint64_t pmu_counter_mask(const struct pmu *pmu)
{
	return pmu_general_mask(pmu) | (uint64_t)pmu->fixed << FIRST_FIXED;
}

/* pmu-count.c */
struct pmu *pmu_of(CPUState *cs);
uint64_t pmu_running(const struct pmu *pmu);
void pmu_share_host_counters(struct pmu *pmu, uint64_t were_running);
void pmu_set_deadline(CPUState *cs);
uint64_t pmu_odometer(CPUState *cs, uint32_t reading);

/* pmu-profiles.c */
void pmu_apply_profile(CPUState *cs);
bool pmu_event_fits(enum model_core core, uint64_t select, unsigned int counter);
uint64_t pmu_extra_bits(enum model_core core, enum model_extra extra);

#endif
