// SPDX-License-Identifier: GPL-2.0-or-later
/* The CPUs that the machine can be, chosen by PMC_PROFILE, and how CPUID describes them. */
#include "pmu.h"

#include "qapi/error.h"
#include "qemu/error-report.h"

#define FULL_WIDTH	.full_width_writes = true
#define SKYLAKE(bits)	MODEL_SKYLAKE, 6, 0x5e, 3, 4, 4, 3, (bits), FULL_WIDTH

/* selftests/vm/run reads the names from this table. */
static const struct profile profiles[] = {
	/* name, core, family, model, stepping, version, general, fixed, width */
	{ "intel-v1",	   MODEL_ARCHITECTURAL, 6, 0x0e, 8, 1, 2, 0, 40 },
	{ "core2",	   MODEL_CORE2,		6, 0x17, 10, 2, 2, 3, 40 },
	{ "nehalem-s4",	   MODEL_NEHALEM,	6, 0x1a, 4, 3, 4, 3, 48, .absent_events = 0x40 },
	{ "nehalem-s5",	   MODEL_NEHALEM,	6, 0x1a, 5, 3, 4, 3, 48, .absent_events = 0x44 },
	{ "skylake",	   SKYLAKE(48) },
	{ "intel-32bit",   SKYLAKE(32) },
	{ "intel-unknown", MODEL_ARCHITECTURAL, 6, 0xfe, 0, 4, 4, 3, 48,
	  .full_width_writes = true },
	{ "hybrid",	   MODEL_GOLDEN_COVE,	6, 0x97, 2, 5, 8, 4, 48,
	  .full_width_writes = true, .atom = MODEL_GRACEMONT },
	{ "intel-v6",	   MODEL_LION_COVE,	6, 0xbd, 1, 6, 10, 4, 48,
	  .full_width_writes = true, .absent_events = 0x280 },
	{ "lunar-lake",	   MODEL_LION_COVE,	6, 0xbd, 1, 6, 10, 4, 48,
	  .full_width_writes = true, .absent_events = 0x280, .atom = MODEL_SKYMONT },
	{ "emerald-rapids", MODEL_GOLDEN_COVE,	6, 0xcf, 2, 5, 8, 4, 48, FULL_WIDTH },
	{ "ice-lake",	   MODEL_SUNNY_COVE,	6, 0x6a, 6, 5, 8, 4, 48, FULL_WIDTH },
	{ "haswell",	   MODEL_HASWELL,	6, 0x3c, 3, 3, 4, 3, 48, FULL_WIDTH },
	{ "goldmont",	   MODEL_GOLDMONT,	6, 0x5c, 9, 4, 4, 3, 48, FULL_WIDTH },
	{ "tremont",	   MODEL_TREMONT,	6, 0x96, 1, 5, 4, 3, 48, FULL_WIDTH },
	{ "sierra-forest", MODEL_CRESTMONT,	6, 0xaf, 3, 5, 8, 3, 48, FULL_WIDTH },
	{ "k10",	   MODEL_AMD,		0x10, 0x04, 2, 0, 4, 0, 48 },
	{ "zen2",	   MODEL_AMD,		0x17, 0x71, 0, 0, 6, 0, 48 },
	{ "zen4",	   MODEL_ZEN4,		0x19, 0x61, 2, 2, 6, 0, 48 },
	{ "zen5",	   MODEL_ZEN5,		0x1a, 0x44, 0, 2, 6, 0, 48 },
	{ "zen2-speclock", MODEL_AMD,		0x17, 0x71, 0, 0, 6, 0, 48, .spec_lock_map = true },
	{ "bare-metal",	   SKYLAKE(48), .bare_metal = true },
	{ "jitter",	   SKYLAKE(48), .jitter = true },
	{ "firmware",	   SKYLAKE(48), .firmware = true },
	{ "firmware-nhm",  MODEL_NEHALEM,	6, 0x1a, 5, 3, 4, 3, 48, .absent_events = 0x44,
	  .firmware = true },
	{ "none",	   MODEL_SKYLAKE,	6, 0x5e, 3 },
	{ "none-amd",	   MODEL_AMD,		0x17, 0x71, 0, 0, 4, 0, 48, .lie = LIE_ABSENT },
	{ "lie-zero",	   SKYLAKE(48), .lie = LIE_ZERO },
	{ "lie-low",	   SKYLAKE(48), .lie = LIE_LOW },
	{ "lie-ignore",	   SKYLAKE(48), .lie = LIE_IGNORE },
	{ "lie-crowded",   SKYLAKE(48), .lie = LIE_CROWDED },
	{ "lie-filter",	   SKYLAKE(48), .lie = LIE_FILTER },
	{ "lie-no-nmi",	   SKYLAKE(48), .lie = LIE_NO_NMI },
	{ "lie-no-extra",  SKYLAKE(48), .lie = LIE_NO_EXTRA },
	{ "lie-zero-extra", SKYLAKE(48), .lie = LIE_ZERO_EXTRA },
};

/* The bits of each second register that do not raise #GP; 0 if the core lacks it. */
static const uint64_t extra_bits[MODEL_NR_CORES][MODEL_NR_EXTRAS] = {
	[MODEL_NEHALEM]		= { 0xffff },
	[MODEL_HASWELL]		= { 0x3fffff8fff, 0x3fffff8fff },
	[MODEL_SKYLAKE]		= { 0x3fffff8fff, 0x3fffff8fff, 0x7fff17 },
	[MODEL_SUNNY_COVE]	= { 0x3fffffbfff, 0x3fffffbfff, 0x7fff17 },
	[MODEL_GOLDEN_COVE]	= { 0x3fffffffff, 0x3fffffffff, 0x7fff1f },
	[MODEL_LION_COVE]	= { 0xfffffffffff, 0xfffffffffff, 0x7fff1f },
	[MODEL_GOLDMONT]	= { 0x760005ffbf, 0x360005ffbf },
	[MODEL_TREMONT]		= { 0x800ff0ffffff9fff, 0xff0ffffff9fff },
	[MODEL_GRACEMONT]	= { 0x8003f03fffffffff, 0x3f03fffffffff },
	[MODEL_CRESTMONT]	= { 0x800ff3ffffffffff, 0xff3ffffffffff },
	[MODEL_SKYMONT]		= { 0x800ff3ffffffffff, 0xff3ffffffffff },
};

#define GRACEMONT_GENERAL	6
#define GRACEMONT_FIXED		0x07
#define SKYMONT_GENERAL		8
#define SKYMONT_FIXED		0x77

/* What leaf 0xA shows of a family that has hybrids, unless that is Gracemont's count. */
#define COMMON_GENERAL		8
#define COMMON_FIXED		3

/* Events @first to @last count only on @counters. A @umask of 0 stands for all. The first rules. */
static const struct constraint {
	enum model_core core;
	uint8_t first, last, umask;
	uint16_t counters;
} constraints[] = {
	{ MODEL_CORE2,		0x10, 0x10, 0,    0x1 },
	{ MODEL_CORE2,		0x11, 0x13, 0,    0x2 },
	{ MODEL_CORE2,		0x14, 0x14, 0,    0x1 },
	{ MODEL_CORE2,		0x18, 0x18, 0,    0x1 },
	{ MODEL_CORE2,		0x19, 0x19, 0,    0x2 },
	{ MODEL_CORE2,		0xa1, 0xa1, 0,    0x1 },
	{ MODEL_CORE2,		0xc9, 0xc9, 0,    0x1 },
	{ MODEL_CORE2,		0xcb, 0xcb, 0,    0x1 },
	{ MODEL_NEHALEM,	0x40, 0x43, 0,    0x3 },
	{ MODEL_NEHALEM,	0x48, 0x48, 0,    0x3 },
	{ MODEL_NEHALEM,	0x4e, 0x4e, 0,    0x3 },
	{ MODEL_NEHALEM,	0x51, 0x51, 0,    0x3 },
	{ MODEL_NEHALEM,	0x63, 0x63, 0,    0x3 },
	{ MODEL_SKYLAKE,	0xc0, 0xc0, 0x01, 0x2 },
	{ MODEL_GOLDEN_COVE,	0x2e, 0x2e, 0,    0xff },
	{ MODEL_GOLDEN_COVE,	0x3c, 0x3c, 0,    0xff },
	{ MODEL_GOLDEN_COVE,	0x01, 0x8f, 0,    0xf },
	{ MODEL_GOLDEN_COVE,	0xa3, 0xa3, 0x01, 0xf },
	{ MODEL_GOLDEN_COVE,	0xa3, 0xa3, 0x02, 0xf },
	{ MODEL_GOLDEN_COVE,	0xa3, 0xa3, 0x08, 0xf },
	{ MODEL_GOLDEN_COVE,	0xa4, 0xa4, 0x04, 0x1 },
	{ MODEL_GOLDEN_COVE,	0xa4, 0xa4, 0x08, 0x1 },
	{ MODEL_GOLDEN_COVE,	0xce, 0xce, 0,    0x1 },
	{ MODEL_GOLDEN_COVE,	0xd0, 0xdf, 0,    0xf },
	{ MODEL_LION_COVE,	0x20, 0x20, 0,    0xf },
	{ MODEL_LION_COVE,	0x48, 0x48, 0x01, 0x4 },
	{ MODEL_LION_COVE,	0x75, 0x75, 0x01, 0x4 },
	{ MODEL_LION_COVE,	0xa3, 0xa3, 0x08, 0x4 },
	{ MODEL_LION_COVE,	0xa3, 0xa3, 0x0c, 0x4 },
	{ MODEL_LION_COVE,	0xa4, 0xa4, 0x04, 0x1 },
	{ MODEL_LION_COVE,	0xa4, 0xa4, 0x08, 0x1 },
	{ MODEL_LION_COVE,	0xa4, 0xa4, 0x10, 0x8 },
	{ MODEL_LION_COVE,	0xb1, 0xb1, 0x01, 0x8 },
	{ MODEL_LION_COVE,	0xd0, 0xd0, 0x87, 0x3ff },
	{ MODEL_LION_COVE,	0xd0, 0xdf, 0,    0xf },
	{ MODEL_HASWELL,	0x48, 0x48, 0x01, 0x4 },
	{ MODEL_HASWELL,	0xc0, 0xc0, 0x01, 0x2 },
	{ MODEL_SUNNY_COVE,	0x03, 0x0a, 0,    0xf },
	{ MODEL_SUNNY_COVE,	0x1f, 0x28, 0,    0xf },
	{ MODEL_SUNNY_COVE,	0x48, 0x56, 0,    0xf },
	{ MODEL_SUNNY_COVE,	0x60, 0x8b, 0,    0xf },
	{ MODEL_SUNNY_COVE,	0xb7, 0xbd, 0,    0xf },
	{ MODEL_SUNNY_COVE,	0xd0, 0xe6, 0,    0xf },
};

const struct profile *pmu_profile;

bool pmu_event_fits(enum model_core core, uint64_t select, unsigned int counter)
{
	const struct constraint *rule;
	uint8_t event = select, umask = select >> 8;

	for (rule = constraints; rule < constraints + ARRAY_SIZE(constraints); rule++)
		if (rule->core == core && event >= rule->first && event <= rule->last &&
		    (!rule->umask || rule->umask == umask))
			return rule->counters & BIT(counter);
	return true;
}

uint64_t pmu_extra_bits(enum model_core core, enum model_extra extra)
{
	return pmu_profile->lie == LIE_NO_EXTRA ? 0 : extra_bits[core][extra];
}

static const struct profile *find_profile(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		if (!g_strcmp0(name, profiles[i].name))
			return &profiles[i];

	error_report("PMC_PROFILE does not name a profile");
	exit(EXIT_FAILURE);
}

static void set_identity(Object *cpu)
{
	g_autofree char *name = g_strdup_printf("pmc test machine (%s)", pmu_profile->name);

	object_property_set_str(cpu, "vendor", pmu_is_amd() ? CPUID_VENDOR_AMD : CPUID_VENDOR_INTEL,
				&error_abort);
	object_property_set_int(cpu, "family", pmu_profile->family, &error_abort);
	object_property_set_int(cpu, "model", pmu_profile->model, &error_abort);
	object_property_set_int(cpu, "stepping", pmu_profile->stepping, &error_abort);
	object_property_set_str(cpu, "model-id", name, &error_abort);
	object_property_set_bool(cpu, "svm", pmu_is_amd(), &error_abort);
	object_property_set_bool(cpu, "npt", pmu_is_amd(), &error_abort);
	object_property_set_bool(cpu, "hypervisor", !pmu_profile->bare_metal, &error_abort);
	object_property_set_bool(cpu, "tcg-cpuid", !pmu_profile->bare_metal, &error_abort);
}

void pmu_apply_profile(CPUState *cs)
{
	struct pmu *pmu = pmu_of(cs);

	pmu_profile = find_profile(getenv("PMC_PROFILE"));
	set_identity(OBJECT(cs));

	if (pmu_profile->atom && cs->cpu_index % 2) {
		pmu->core = pmu_profile->atom;
		pmu->general = pmu->core == MODEL_SKYMONT ? SKYMONT_GENERAL : GRACEMONT_GENERAL;
		pmu->fixed = pmu->core == MODEL_SKYMONT ? SKYMONT_FIXED : GRACEMONT_FIXED;
	} else {
		pmu->core = pmu_profile->core;
		pmu->general = pmu_profile->general;
		pmu->fixed = BIT(pmu_profile->fixed) - 1;
	}
}

static void answer(target_ulong *regs, uint32_t eax, uint32_t ebx, uint32_t ecx, uint32_t edx)
{
	regs[R_EAX] = eax;
	regs[R_EBX] = ebx;
	regs[R_ECX] = ecx;
	regs[R_EDX] = edx;
}

/* Linux expects it of Lunar Lake, even if it sees only P-cores. */
static bool is_hybrid(void)
{
	return pmu_profile->atom || pmu_profile->version >= 6;
}

/* Leaf 0xA shows only what every core type of the family has. */
static void describe_common_pmu(target_ulong *regs)
{
	const struct profile *p = pmu_profile;
	unsigned int general = p->atom == MODEL_GRACEMONT ? GRACEMONT_GENERAL :
							    MIN(p->general, COMMON_GENERAL);
	unsigned int fixed = is_hybrid() ? COMMON_FIXED : p->fixed;
	unsigned int events = p->version >= 6 ? 13 : fixed > COMMON_FIXED ? 8 : 7;

	answer(regs, p->version | general << 8 | p->width << 16 | events << 24, p->absent_events,
	       p->version >= 5 ? BIT(fixed) - 1 : 0,
	       (fixed ? fixed | p->width << 5 : 0) | (p->version >= 5 ? BIT(15) : 0));
}

static void describe_own_pmu(const struct pmu *pmu, uint32_t subleaf, target_ulong *regs)
{
	bool atom = pmu->core == MODEL_SKYMONT;

	if (subleaf == 0)	/* subleaves 0, 1 and 3; the second unit mask and EQ */
		answer(regs, 0xb, 0x3, atom ? model_width(pmu->core) : 0, 0);
	else if (subleaf == 1)
		answer(regs, pmu_general_mask(pmu), pmu->fixed, 0, 0);
	else if (subleaf == 3)
		answer(regs, atom ? 0x1f7f : 0x1dff, 0, 0, 0);
	else
		answer(regs, 0, 0, 0, 0);
}

static uint32_t core_type(enum model_core core)
{
	static const uint32_t types[MODEL_NR_CORES] = {
		[MODEL_GOLDEN_COVE] = 0x40000001, [MODEL_GRACEMONT] = 0x20000001,
		[MODEL_LION_COVE] = 0x40000003, [MODEL_SKYMONT] = 0x20000003,
	};

	return is_hybrid() ? types[core] : 0;
}

static void intel_cpuid(const struct pmu *pmu, uint32_t leaf, uint32_t subleaf, target_ulong *regs)
{
	unsigned int version = pmu_profile->version;

	if (leaf == 0 && version >= 5) {
		regs[R_EAX] = version >= 6 ? 0x23 : 0x1a;
	} else if (leaf == 1 && version >= 2) {
		regs[R_ECX] |= CPUID_EXT_PDCM;
	} else if (leaf == 7 && subleaf == 0) {
		regs[R_EAX] = version >= 6;
		regs[R_EDX] |= is_hybrid() ? BIT(15) : 0;
	} else if (leaf == 7 && subleaf == 1 && version >= 6) {
		regs[R_EAX] |= BIT(8);
	} else if (leaf == 0xa && version) {
		describe_common_pmu(regs);
	} else if (leaf == 0x1a && version >= 5) {
		answer(regs, core_type(pmu->core), 0, 0, 0);
	} else if (leaf == 0x23 && version >= 6) {
		describe_own_pmu(pmu, subleaf, regs);
	} else if (leaf > 0xd && leaf < 0x23 && version >= 5) {
		answer(regs, 0, 0, 0, 0);
	}
}

static void amd_cpuid(const struct pmu *pmu, uint32_t leaf, target_ulong *regs)
{
	bool v2 = pmu_profile->version >= 2;

	if (leaf == 0x80000000 && v2)
		regs[R_EAX] = 0x80000022;
	else if (leaf == 0x80000001 && pmu->general > 4)
		regs[R_ECX] |= CPUID_EXT3_PERFCORE;
	else if (leaf == 0x80000022 && v2)
		answer(regs, 1, pmu->general, 0, 0);
	else if (leaf > 0x8000000a && leaf < 0x80000022 && v2)
		answer(regs, 0, 0, 0, 0);
}

/* TCG filters out the PMU's feature bits, so QEMU's answer is finished here. */
void pmu_cpuid(CPUState *cs, uint32_t leaf, uint32_t subleaf)
{
	target_ulong *regs = cpu_env(cs)->regs;

	if (leaf == MODEL_LEAF) {
		uint64_t reading = pmu_odometer(cs, subleaf);

		answer(regs, reading, MODEL_SIGNATURE, 0, reading >> 32);
	} else if (pmu_is_amd()) {
		amd_cpuid(pmu_of(cs), leaf, regs);
	} else {
		intel_cpuid(pmu_of(cs), leaf, subleaf, regs);
	}
}
