// SPDX-License-Identifier: GPL-2.0-only
/*
 * Real processors, and what detection must make of them. The figures agree
 * with the CPUID dumps that the libcpuid and InstLatx64 projects collect.
 */
#include <linux/kernel.h>
#include <string.h>

#include "chips.h"
#include "unit.h"

#define PERFMON(v, n, bits, nr_fixed, fixed_bits, events) \
	.version = (v), .general = (n), .width = (bits), .fixed = (nr_fixed), \
	.fixed_width = (fixed_bits), .nr_events = (events)
#define V3(n)		PERFMON(3, n, 48, 3, 48, 7)
#define V4		PERFMON(4, 4, 48, 3, 48, 7)
#define V5(n)		PERFMON(5, n, 48, 3, 48, 7), .fixed_bitmap = 0x7
#define V5_SLOTS	PERFMON(5, 8, 48, 4, 48, 8), .fixed_bitmap = 0xf
#define V6		PERFMON(6, 8, 48, 3, 48, 13), .fixed_bitmap = 0x7, \
			.events_missing = 0x280, .select_bits = 0x3
#define P_CORE(n)	.hybrid = true, .core_type = 0x40000000 + (n)
#define E_CORE(n)	.hybrid = true, .core_type = 0x20000000 + (n)

#define REFUSED(name)	{ name, "unknown", .reason = PMC_REASON_UNSUPPORTED_CPU }
#define NEHALEM		(PMC_ERRATUM_AAJ80 | PMC_ERRATUM_AAK100)

const struct known_chip known_chips[] = {
	{ "pentium-m-dothan", { INTEL, 6, 0x0d, 8, .highest_leaf = 2 }, REFUSED("Pentium M") },
	{ "pentium4-prescott", { INTEL, 0xf, 4, 3, .highest_leaf = 5 }, REFUSED("Pentium 4") },
	{ "yonah", { INTEL, 6, 0x0e, 8, PERFMON(1, 2, 40, 0, 0, 7) },
	  { "Yonah", "Yonah", 0x3, 0x7f } },
	{ "core2-conroe-b2", { INTEL, 6, 0x0f, 6, PERFMON(2, 2, 40, 0, 0, 7) },
	  { "Merom", "Core 2", 0x700000003, 0x7f, PMC_ERRATUM_FIXED_COUNT } },
	{ "core2-penryn", { INTEL, 6, 0x17, 10, PERFMON(2, 2, 40, 3, 40, 7) },
	  { "Penryn", "Core 2", 0x700000003, 0x7f } },
	{ "atom-diamondville", { INTEL, 6, 0x1c, 2, PERFMON(3, 2, 40, 1, 40, 7) },
	  { "Bonnell", "Bonnell", 0x700000003, 0x7f, PMC_ERRATUM_FIXED_COUNT } },
	{ "atom-silvermont", { INTEL, 6, 0x37, 8, PERFMON(3, 2, 40, 3, 40, 7) },
	  { "Silvermont", "Silvermont", 0x700000003, 0x7f } },
	{ "atom-goldmont", { INTEL, 6, 0x5c, 9, V4 },
	  { "Apollo Lake", "Goldmont", 0x70000000f, 0x7f } },
	{ "nehalem-ep-step2", { INTEL, 6, 0x1a, 2, V3(4) },
	  { "Nehalem", "Nehalem", 0x70000000f, 0x3b, NEHALEM | PMC_ERRATUM_AAJ79 } },
	{ "nehalem-bloomfield-step4", { INTEL, 6, 0x1a, 4, V3(4), .events_missing = 0x40 },
	  { "Nehalem", "Nehalem", 0x70000000f, 0x3b, NEHALEM | PMC_ERRATUM_AAJ79 } },
	{ "nehalem-bloomfield-step5", { INTEL, 6, 0x1a, 5, V3(4), .events_missing = 0x44 },
	  { "Nehalem", "Nehalem", 0x70000000f, 0x3b, NEHALEM } },
	{ "nehalem-lynnfield", { INTEL, 6, 0x1e, 5, V3(4), .events_missing = 0x44 },
	  { "Nehalem", "Nehalem", 0x70000000f, 0x3b, NEHALEM } },
	{ "nehalem-ex-hypervisor", { INTEL, 6, 0x2e, 6, .hypervisor = true },
	  { "Nehalem", "Nehalem", .reason = PMC_REASON_NO_PMU } },
	{ "westmere-gulftown", { INTEL, 6, 0x2c, 2, V3(4), .events_missing = 0x04 },
	  { "Westmere", "Westmere", 0x70000000f, 0x7b, PMC_ERRATUM_AAK100 } },
	{ "sandybridge-4gp", { INTEL, 6, 0x2a, 7, V3(4) },
	  { "Sandy Bridge", "Sandy Bridge", 0x70000000f, 0x7f, PMC_ERRATUM_HT_LEAK } },
	{ "sandybridge-8gp", { INTEL, 6, 0x2a, 7, V3(8) },
	  { "Sandy Bridge", "Sandy Bridge", 0x7000000ff, 0x7f, PMC_ERRATUM_HT_LEAK } },
	{ "ivybridge", { INTEL, 6, 0x3a, 9, V3(4) },
	  { "Ivy Bridge", "Ivy Bridge", 0x70000000f, 0x7f, PMC_ERRATUM_HT_LEAK } },
	{ "haswell", { INTEL, 6, 0x3c, 3, V3(4) },
	  { "Haswell", "Haswell", 0x70000000f, 0x7f, PMC_ERRATUM_HT_LEAK } },
	{ "broadwell", { INTEL, 6, 0x3d, 4, V3(4) },
	  { "Broadwell", "Broadwell", 0x70000000f, 0x7f } },
	{ "skylake-tfa", { INTEL, 6, 0x5e, 3, V4, .tsx_force_abort = true },
	  { "Skylake", "Skylake", 0x700000007, 0x7f, PMC_ERRATUM_TSX_PMC3 } },
	{ "icelake-sp", { INTEL, 6, 0x6a, 6, V5_SLOTS },
	  { "Ice Lake", "Sunny Cove", 0xf000000ff, 0xff } },
	{ "rocketlake-hypervisor",
	  { INTEL, 6, 0xa7, 1, PERFMON(5, 8, 48, 4, 48, 8), .hypervisor = true },
	  { "Rocket Lake", "Sunny Cove", 0xf000000ff, 0xff } },
	{ "sapphirerapids", { INTEL, 6, 0x8f, 8, V5_SLOTS },
	  { "Sapphire Rapids", "Golden Cove", 0xf000000ff, 0xff } },
	{ "graniterapids", { INTEL, 6, 0xad, 1, V5_SLOTS, .core_type = 0x40000002 },
	  { "Granite Rapids", "Redwood Cove", 0xf000000ff, 0xff } },

	{ "lakefield-p", { INTEL, 6, 0x8a, 1, V5(4), .events_missing = 0x04, P_CORE(0) },
	  { "Lakefield", "Sunny Cove", 0x70000000f, 0x7b } },
	{ "lakefield-e", { INTEL, 6, 0x8a, 1, V5(4), .events_missing = 0x04, E_CORE(0) },
	  { "Lakefield", "Tremont", 0x70000000f, 0x7b } },
	{ "alderlake-p", { INTEL, 6, 0x97, 2, V5(6), P_CORE(1) },
	  { "Alder Lake", "Golden Cove", 0x70000003f, 0x7f } },
	{ "alderlake-e", { INTEL, 6, 0x97, 2, V5(6), E_CORE(1) },
	  { "Alder Lake", "Gracemont", 0x70000003f, 0x7f } },
	{ "alderlake-ecores-off", { INTEL, 6, 0x97, 2, V5_SLOTS, P_CORE(1) },
	  { "Alder Lake", "Golden Cove", 0xf000000ff, 0xff } },
	{ "alderlake-n", { INTEL, 6, 0xbe, 0, V5(6), .core_type = 0x20000001 },
	  { "Alder Lake N", "Gracemont", 0x70000003f, 0x7f } },
	{ "meteorlake-p", { INTEL, 6, 0xaa, 4, V5(8), P_CORE(2) },
	  { "Meteor Lake", "Redwood Cove", 0x7000000ff, 0x7f } },
	{ "meteorlake-e", { INTEL, 6, 0xaa, 4, V5(8), E_CORE(2) },
	  { "Meteor Lake", "Crestmont", 0x7000000ff, 0x7f } },
	{ "lunarlake-p", { INTEL, 6, 0xbd, 1, V6, P_CORE(3) },
	  { "Lunar Lake", "Lion Cove", 0x7000000ff, 0x1d7f } },
	{ "lunarlake-e", { INTEL, 6, 0xbd, 1, V6, E_CORE(3) },
	  { "Lunar Lake", "Skymont", 0x7000000ff, 0x1d7f } },
	{ "arrowlake-s-p", { INTEL, 6, 0xc6, 2, V6, P_CORE(3) },
	  { "Arrow Lake", "Lion Cove", 0x7000000ff, 0x1d7f } },
	{ "arrowlake-s-e", { INTEL, 6, 0xc6, 2, V6, E_CORE(3) },
	  { "Arrow Lake", "Skymont", 0x7000000ff, 0x1d7f } },
	{ "arrowlake-h-p", { INTEL, 6, 0xc5, 2, V5(8), P_CORE(3), .select_bits = 0x3 },
	  { "Arrow Lake", "Lion Cove", 0x7000000ff, 0x7f } },
	{ "arrowlake-h-e", { INTEL, 6, 0xc5, 2, V5(8), E_CORE(3), .select_bits = 0x3 },
	  { "Arrow Lake", "Skymont", 0x7000000ff, 0x7f } },
	{ "arrowlake-h-lpe", { INTEL, 6, 0xc5, 2, V5(8), E_CORE(2) },
	  { "Arrow Lake", "Crestmont", 0x7000000ff, 0x7f } },
	{ "pantherlake-p", { INTEL, 6, 0xcc, 3, V6, P_CORE(4) },
	  { "Panther Lake", "Cougar Cove", 0x7000000ff, 0x1d7f } },
	{ "pantherlake-e", { INTEL, 6, 0xcc, 3, V6, E_CORE(4) },
	  { "Panther Lake", "Darkmont", 0x7000000ff, 0x1d7f } },

	/* Only the models of these are known; the rest, native ids of 0x77 too, stands in. */
	{ "pantherlake-r-e", { INTEL, 6, 0xe5, 0, V6, E_CORE(4) },
	  { "Panther Lake", "Darkmont", 0x7000000ff, 0x1d7f } },
	{ "wildcatlake-p", { INTEL, 6, 0xd5, 0, V6, P_CORE(4) },
	  { "Wildcat Lake", "Cougar Cove", 0x7000000ff, 0x1d7f } },
	{ "clearwaterforest", { INTEL, 6, 0xdd, 0, V6 },
	  { "Clearwater Forest", "Darkmont", 0x7000000ff, 0x1d7f, PMC_ERRATUM_OVERCOUNT } },
	{ "diamondrapids", { INTEL, 0x13, 0x01, 0, V6 },
	  { "Diamond Rapids", "Panther Cove", 0x7000000ff, 0x1d7f } },
	{ "novalake-p", { INTEL, 0x12, 0x01, 0, V6, P_CORE(0x77) },
	  { "Nova Lake", "Coyote Cove", 0x7000000ff, 0x1d7f } },
	{ "novalake-e", { INTEL, 0x12, 0x03, 0, V6, E_CORE(0x77) },
	  { "Nova Lake", "Arctic Wolf", 0x7000000ff, 0x1d7f } },
	{ "zen6", { AMD, 0x1a, 0x50, 0, .version = 2, .general = 6 }, { "Zen 6", "Zen 6", 0x3f } },

	{ "k8-clawhammer", { AMD, 0x0f, 0x04, 10, .highest_leaf = 1 }, { "K8", "K8", 0xf } },
	{ "k10-deneb", { AMD, 0x10, 0x04, 2, .highest_leaf = 5 }, { "K10", "K10", 0xf } },
	{ "bulldozer-zambezi", { AMD, 0x15, 0x01, 2, .version = 1 },
	  { "Bulldozer", "Bulldozer", 0x3f } },
	{ "jaguar-kabini", { AMD, 0x16, 0x00, 1 }, { "Jaguar", "Jaguar", 0xf } },
	{ "zen1", { AMD, 0x17, 0x01, 1, .version = 1 }, { "Zen 1", "Zen 1", 0x3f } },
	{ "zen1-hypervisor", { AMD, 0x17, 0x01, 2, .hypervisor = true },
	  { "Zen 1", "Zen 1", 0xf } },
	{ "zen2-matisse", { AMD, 0x17, 0x71, 0, .version = 1 }, { "Zen 2", "Zen 2", 0x3f } },
	{ "zen3-vermeer", { AMD, 0x19, 0x21, 0, .version = 1 }, { "Zen 3", "Zen 3", 0x3f } },
	{ "zen4-raphael", { AMD, 0x19, 0x61, 2, .version = 2, .general = 6 },
	  { "Zen 4", "Zen 4", 0x3f } },
	{ "zen5-graniteridge", { AMD, 0x1a, 0x44, 0, .version = 2, .general = 6 },
	  { "Zen 5", "Zen 5", 0x3f } },
	{ "hygon-dhyana", { HYGON, 0x18, 0x00, 2, .version = 1 }, { "Dhyana", "Zen", 0x3f } },

	{ "zhaoxin-zxc", { CENTAUR, 6, 0x0f, 14, PERFMON(2, 2, 40, 3, 40, 6) },
	  REFUSED("Zhaoxin") },
	{ "zhaoxin-kx6000", { CENTAUR, 7, 0x3b, 2, PERFMON(2, 4, 48, 3, 48, 7) },
	  REFUSED("Zhaoxin") },
	{ "zhaoxin-kh40000", { CENTAUR, 7, 0x5b, 3, PERFMON(2, 4, 48, 3, 48, 7) },
	  REFUSED("Zhaoxin") },
};

const size_t nr_known_chips = ARRAY_SIZE(known_chips);

static u32 signature(const struct chip *chip)
{
	unsigned int base = min(chip->family, 0xfU);

	return (chip->family - base) << 20 | (chip->model >> 4) << 16 | base << 8 |
	       (chip->model & 0xf) << 4 | chip->stepping;
}

static struct pmc_cpuid_regs basic_leaf(const struct chip *chip, u32 leaf)
{
	struct pmc_cpuid_regs regs = {};

	switch (leaf) {
	case 0x00:
		regs.eax = chip->highest_leaf ?: chip->select_bits ? 0x23 : 0x1a;
		memcpy(&regs.ebx, chip->vendor, 4);
		memcpy(&regs.edx, chip->vendor + 4, 4);
		memcpy(&regs.ecx, chip->vendor + 8, 4);
		break;
	case 0x01:
		regs.eax = signature(chip);
		regs.ecx = (u32)chip->hypervisor << 31;
		break;
	case 0x07:
		regs.eax = !!chip->select_bits;
		regs.edx = chip->hybrid << 15 | chip->tsx_force_abort << 13 |
			   chip->rtm_always_aborts << 11;
		break;
	case 0x0a:
		regs.eax = chip->nr_events << 24 | chip->width << 16 | chip->general << 8 |
			   chip->version;
		regs.ebx = chip->events_missing;
		regs.ecx = chip->fixed_bitmap;
		/* Old Atoms set the bits above the width. */
		regs.edx = 3 << 13 | chip->fixed_width << 5 | chip->fixed;
		break;
	case 0x1a:
		regs.eax = chip->core_type;
		break;
	case 0x23:
		regs.ebx = chip->select_bits;
		break;
	}
	return regs;
}

static struct pmc_cpuid_regs extended_leaf(const struct chip *chip, u32 leaf)
{
	switch (leaf) {
	case 0x80000000:
		return (struct pmc_cpuid_regs){ chip->version == 2 ? 0x80000022 : 0x80000008 };
	case 0x80000001:
		return (struct pmc_cpuid_regs){ .ecx = (chip->version >= 1) << 23 };
	case 0x80000022:
		return (struct pmc_cpuid_regs){ .eax = 1, .ebx = 0xfff0 | chip->general };
	}
	return (struct pmc_cpuid_regs){};
}

struct pmc_cpuid_regs chip_cpuid(u32 leaf, u32 subleaf, const void *chip)
{
	u32 first = leaf & 0x80000000;
	struct pmc_cpuid_regs (*read)(const struct chip *chip, u32 leaf) =
		first ? extended_leaf : basic_leaf;

	assert_in_range(leaf, first, read(chip, first).eax);
	assert_in_range(subleaf, 0, leaf == 0x07 ? read(chip, leaf).eax : 0);
	return subleaf ? (struct pmc_cpuid_regs){ .eax = 1 << 8 } : read(chip, leaf);
}

const struct known_chip *find_chip(const char *id)
{
	size_t n;

	for (n = 0; n < nr_known_chips; n++)
		if (!strcmp(known_chips[n].id, id))
			return &known_chips[n];
	fail_msg("no chip is called %s", id);
	return NULL;
}

struct pmc_pmu detect_chip(const struct chip *chip)
{
	struct pmc_pmu pmu;

	memset(&pmu, 0xff, sizeof(pmu));
	pmc_detect(&pmu, chip_cpuid, chip);
	return pmu;
}

struct pmc_pmu detect_known(const char *id)
{
	return detect_chip(&find_chip(id)->chip);
}
