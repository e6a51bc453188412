/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_UNIT_CHIPS_H
#define PMC_UNIT_CHIPS_H

#include <stddef.h>

#include "pmu/encode.h"

#define INTEL	"GenuineIntel"
#define AMD	"AuthenticAMD"
#define HYGON	"HygonGenuine"
#define CENTAUR	"CentaurHauls"

/* A CPU in the terms of its manual. chip_cpuid() makes the registers from them. */
struct chip {
	const char *vendor;
	unsigned int family, model, stepping;

	/* Intel's leaf 0xA, or on AMD the counter scheme and PerfMonV2's count. */
	unsigned int version, general, width, fixed, fixed_width, nr_events;
	u32 events_missing, fixed_bitmap;
	u32 select_bits;		/* EBX of leaf 0x23 */

	u32 core_type;
	bool hybrid, hypervisor, tsx_force_abort, rtm_always_aborts;
	u32 highest_leaf;		/* 0: as high as the rest needs */
};

/* What pmc_detect() must find beyond what struct chip states outright. */
struct finding {
	const char *name, *core;
	u64 counters;			/* as in the ABI */
	u32 arch_events, errata, reason;
};

struct known_chip {
	const char *id;
	struct chip chip;
	struct finding finding;
};

extern const struct known_chip known_chips[];
extern const size_t nr_known_chips;

struct pmc_cpuid_regs chip_cpuid(u32 leaf, u32 subleaf, const void *chip);
const struct known_chip *find_chip(const char *id);
struct pmc_pmu detect_chip(const struct chip *chip);
struct pmc_pmu detect_known(const char *id);

#endif /* PMC_UNIT_CHIPS_H */
