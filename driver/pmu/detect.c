// SPDX-License-Identifier: GPL-2.0-only
/* From one CPU's CPUID registers to a description of its PMU. */
#include <linux/bitfield.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "detect.h"
#include "extra.h"

#define LEAF_VENDOR		0x00
#define LEAF_SIGNATURE		0x01
#define  EAX_STEPPING		GENMASK(3, 0)
#define  EAX_MODEL		GENMASK(7, 4)
#define  EAX_FAMILY		GENMASK(11, 8)
#define  EAX_MODEL_HIGH		GENMASK(19, 16)
#define  EAX_FAMILY_EXTRA	GENMASK(27, 20)
#define  ECX_HYPERVISOR		BIT(31)
#define LEAF_FEATURES		0x07
#define  EDX_RTM_ALWAYS_ABORTS	BIT(11)
#define  EDX_TSX_FORCE_ABORT	BIT(13)
#define  EDX_HYBRID		BIT(15)
#define  EAX_1_PERFMON_EXTENDED	BIT(8)
#define LEAF_PERFMON		0x0a
#define  EAX_VERSION		GENMASK(7, 0)
#define  EAX_NR_GENERAL		GENMASK(15, 8)
#define  EAX_GENERAL_WIDTH	GENMASK(23, 16)
#define  EAX_NR_EVENTS		GENMASK(31, 24)
#define  EDX_NR_FIXED		GENMASK(4, 0)
#define  EDX_FIXED_WIDTH	GENMASK(12, 5)
#define LEAF_CORE_TYPE		0x1a
#define  EAX_CORE_TYPE		GENMASK(31, 24)
#define   CORE_TYPE_ATOM	0x20
#define LEAF_PERFMON_EXTENDED	0x23
#define  EBX_UMASK2		BIT(0)
#define  EBX_EQ			BIT(1)
#define LEAF_EXTENDED		0x80000000
#define LEAF_AMD_FEATURES	0x80000001
#define  ECX_PERFCTR_CORE	BIT(23)
#define LEAF_AMD_PERFMON	0x80000022
#define  EAX_PERFMON_V2		BIT(0)
#define  EBX_NR_CORE_COUNTERS	GENMASK(3, 0)

#define AAJ79_LAST_STEPPING	4
#define INTEL_LEGACY_COUNTERS	8	/* that have an address before version 6 */
#define AMD_LEGACY_COUNTERS	4
#define AMD_EXTENDED_COUNTERS	6
#define AMD_WIDTH		48
/* Some CPUs miss an overflow on the very first event. */
#define MIN_PRELOAD		2

struct model {
	u16 family;
	u8 first, last;			/* @last is 0 for a single model */
	const char *name;
	u8 uarch;			/* of a hybrid, that of the P-cores */
	u8 errata;			/* those that it may have */
	bool mixed;			/* its cores are those of core_types[] */
	u8 atom_uarch;			/* its E-cores, if their native id is not known */
	bool unsupported;
};

#define MODELS(fam, low, high)	.family = (fam), .first = (low), .last = (high)
#define MODEL(fam, model)	MODELS(fam, model, 0)
#define FAMILY(fam)		MODELS(fam, 0x00, 0xff)
#define IS(text, id)		.name = (text), .uarch = (id)

#define NEHALEM_ERRATA		(PMC_ERRATUM_AAJ80 | PMC_ERRATUM_AAK100)

/* In each table the first row that matches holds, and the last matches whatever is left. */
static const struct model intel_models[] = {
	{ MODEL(6, 0x09), .name = "Pentium M", .unsupported = true },
	{ MODEL(6, 0x0d), .name = "Pentium M", .unsupported = true },
	{ FAMILY(0xf), .name = "Pentium 4", .unsupported = true },

	{ MODEL(6, 0x0e), IS("Yonah", PMC_YONAH) },
	{ MODEL(6, 0x0f), IS("Merom", PMC_CORE2) },
	{ MODEL(6, 0x16), IS("Merom", PMC_CORE2) },
	{ MODEL(6, 0x17), IS("Penryn", PMC_CORE2) },
	{ MODEL(6, 0x1d), IS("Dunnington", PMC_CORE2) },
	{ MODEL(6, 0x1a), IS("Nehalem", PMC_NEHALEM), NEHALEM_ERRATA | PMC_ERRATUM_AAJ79 },
	{ MODELS(6, 0x1e, 0x1f), IS("Nehalem", PMC_NEHALEM), NEHALEM_ERRATA },
	{ MODEL(6, 0x2e), IS("Nehalem", PMC_NEHALEM), NEHALEM_ERRATA },
	{ MODEL(6, 0x25), IS("Westmere", PMC_WESTMERE), PMC_ERRATUM_AAK100 },
	{ MODEL(6, 0x2c), IS("Westmere", PMC_WESTMERE), PMC_ERRATUM_AAK100 },
	{ MODEL(6, 0x2f), IS("Westmere", PMC_WESTMERE), PMC_ERRATUM_AAK100 },
	{ MODEL(6, 0x2a), IS("Sandy Bridge", PMC_SANDY_BRIDGE), PMC_ERRATUM_HT_LEAK },
	{ MODEL(6, 0x2d), IS("Sandy Bridge", PMC_SANDY_BRIDGE), PMC_ERRATUM_HT_LEAK },
	{ MODEL(6, 0x3a), IS("Ivy Bridge", PMC_IVY_BRIDGE), PMC_ERRATUM_HT_LEAK },
	{ MODEL(6, 0x3e), IS("Ivy Bridge", PMC_IVY_BRIDGE), PMC_ERRATUM_HT_LEAK },
	{ MODEL(6, 0x3c), IS("Haswell", PMC_HASWELL), PMC_ERRATUM_HT_LEAK },
	{ MODEL(6, 0x3f), IS("Haswell", PMC_HASWELL), PMC_ERRATUM_HT_LEAK },
	{ MODELS(6, 0x45, 0x46), IS("Haswell", PMC_HASWELL), PMC_ERRATUM_HT_LEAK },
	{ MODEL(6, 0x3d), IS("Broadwell", PMC_BROADWELL) },
	{ MODEL(6, 0x47), IS("Broadwell", PMC_BROADWELL) },
	{ MODEL(6, 0x4f), IS("Broadwell", PMC_BROADWELL) },
	{ MODEL(6, 0x56), IS("Broadwell", PMC_BROADWELL) },
	{ MODEL(6, 0x4e), IS("Skylake", PMC_SKYLAKE), PMC_ERRATUM_TSX_PMC3 },
	{ MODEL(6, 0x55), IS("Skylake", PMC_SKYLAKE), PMC_ERRATUM_TSX_PMC3 },
	{ MODEL(6, 0x5e), IS("Skylake", PMC_SKYLAKE), PMC_ERRATUM_TSX_PMC3 },
	{ MODEL(6, 0x8e), IS("Kaby Lake", PMC_SKYLAKE), PMC_ERRATUM_TSX_PMC3 },
	{ MODEL(6, 0x9e), IS("Kaby Lake", PMC_SKYLAKE), PMC_ERRATUM_TSX_PMC3 },
	{ MODELS(6, 0xa5, 0xa6), IS("Comet Lake", PMC_SKYLAKE), PMC_ERRATUM_TSX_PMC3 },
	{ MODEL(6, 0x6a), IS("Ice Lake", PMC_SUNNY_COVE) },
	{ MODEL(6, 0x6c), IS("Ice Lake", PMC_SUNNY_COVE) },
	{ MODELS(6, 0x7d, 0x7e), IS("Ice Lake", PMC_SUNNY_COVE) },
	{ MODELS(6, 0x8c, 0x8d), IS("Tiger Lake", PMC_SUNNY_COVE) },
	{ MODEL(6, 0xa7), IS("Rocket Lake", PMC_SUNNY_COVE) },
	{ MODEL(6, 0x8f), IS("Sapphire Rapids", PMC_GOLDEN_COVE) },
	{ MODEL(6, 0xcf), IS("Emerald Rapids", PMC_GOLDEN_COVE) },
	{ MODELS(6, 0xad, 0xae), IS("Granite Rapids", PMC_REDWOOD_COVE) },
	{ MODEL(0x13, 0x01), IS("Diamond Rapids", PMC_PANTHER_COVE) },

	{ MODEL(6, 0x8a), IS("Lakefield", PMC_SUNNY_COVE), .mixed = true },
	{ MODEL(6, 0x97), IS("Alder Lake", PMC_GOLDEN_COVE), .mixed = true },
	{ MODEL(6, 0x9a), IS("Alder Lake", PMC_GOLDEN_COVE), .mixed = true },
	{ MODEL(6, 0xb7), IS("Raptor Lake", PMC_GOLDEN_COVE), .mixed = true },
	{ MODEL(6, 0xba), IS("Raptor Lake", PMC_GOLDEN_COVE), .mixed = true },
	{ MODEL(6, 0xbf), IS("Raptor Lake", PMC_GOLDEN_COVE), .mixed = true },
	{ MODEL(6, 0xd7), IS("Bartlett Lake", PMC_GOLDEN_COVE), .mixed = true },
	{ MODEL(6, 0xaa), IS("Meteor Lake", PMC_REDWOOD_COVE), .mixed = true },
	{ MODEL(6, 0xac), IS("Meteor Lake", PMC_REDWOOD_COVE), .mixed = true },
	{ MODEL(6, 0xb5), IS("Arrow Lake", PMC_REDWOOD_COVE), .mixed = true },
	{ MODELS(6, 0xc5, 0xc6), IS("Arrow Lake", PMC_LION_COVE), .mixed = true },
	{ MODEL(6, 0xbd), IS("Lunar Lake", PMC_LION_COVE), .mixed = true },
	{ MODEL(6, 0xcc), IS("Panther Lake", PMC_COUGAR_COVE), .mixed = true },
	{ MODEL(6, 0xe5), IS("Panther Lake", PMC_COUGAR_COVE), .mixed = true },
	{ MODEL(6, 0xd5), IS("Wildcat Lake", PMC_COUGAR_COVE), .mixed = true },
	{ MODEL(0x12, 0x01), IS("Nova Lake", PMC_COYOTE_COVE), .atom_uarch = PMC_ARCTIC_WOLF },
	{ MODEL(0x12, 0x03), IS("Nova Lake", PMC_COYOTE_COVE), .atom_uarch = PMC_ARCTIC_WOLF },

	{ MODEL(6, 0x1c), IS("Bonnell", PMC_BONNELL) },
	{ MODEL(6, 0x26), IS("Bonnell", PMC_BONNELL) },
	{ MODEL(6, 0x27), IS("Saltwell", PMC_BONNELL) },
	{ MODELS(6, 0x35, 0x36), IS("Saltwell", PMC_BONNELL) },
	{ MODEL(6, 0x37), IS("Silvermont", PMC_SILVERMONT) },
	{ MODEL(6, 0x4a), IS("Silvermont", PMC_SILVERMONT) },
	{ MODEL(6, 0x4d), IS("Avoton", PMC_SILVERMONT), PMC_ERRATUM_OVERCOUNT },
	{ MODEL(6, 0x4c), IS("Airmont", PMC_SILVERMONT) },
	{ MODEL(6, 0x5a), IS("Airmont", PMC_SILVERMONT) },
	{ MODEL(6, 0x75), IS("Airmont", PMC_SILVERMONT) },
	{ MODEL(6, 0x57), IS("Knights Landing", PMC_KNIGHTS_LANDING) },
	{ MODEL(6, 0x85), IS("Knights Mill", PMC_KNIGHTS_LANDING) },
	{ MODEL(6, 0x5c), IS("Apollo Lake", PMC_GOLDMONT) },
	{ MODEL(6, 0x5f), IS("Denverton", PMC_GOLDMONT), PMC_ERRATUM_OVERCOUNT },
	{ MODEL(6, 0x7a), IS("Gemini Lake", PMC_GOLDMONT_PLUS) },
	{ MODEL(6, 0x86), IS("Jacobsville", PMC_TREMONT), PMC_ERRATUM_OVERCOUNT },
	{ MODEL(6, 0x96), IS("Elkhart Lake", PMC_TREMONT) },
	{ MODEL(6, 0x9c), IS("Jasper Lake", PMC_TREMONT) },
	{ MODEL(6, 0xbe), IS("Alder Lake N", PMC_GRACEMONT) },
	{ MODEL(6, 0xaf), IS("Sierra Forest", PMC_CRESTMONT), PMC_ERRATUM_OVERCOUNT },
	{ MODEL(6, 0xb6), IS("Grand Ridge", PMC_CRESTMONT) },
	{ MODEL(6, 0xdd), IS("Clearwater Forest", PMC_DARKMONT), PMC_ERRATUM_OVERCOUNT },
	{ .name = "unknown" }
};

static const struct model amd_models[] = {
	{ FAMILY(0x0f), IS("K8", PMC_K8) },
	{ FAMILY(0x10), IS("K10", PMC_K10) },
	{ FAMILY(0x11), IS("Griffin", PMC_K8) },
	{ FAMILY(0x12), IS("Llano", PMC_K10) },
	{ FAMILY(0x14), IS("Bobcat", PMC_BOBCAT) },
	{ FAMILY(0x15), IS("Bulldozer", PMC_BULLDOZER) },
	{ FAMILY(0x16), IS("Jaguar", PMC_JAGUAR) },
	{ MODELS(0x17, 0x00, 0x2f), IS("Zen 1", PMC_ZEN1) },
	{ MODELS(0x17, 0x50, 0x5f), IS("Zen 1", PMC_ZEN1) },
	{ MODELS(0x17, 0x30, 0xaf), IS("Zen 2", PMC_ZEN2) },
	{ MODELS(0x19, 0x10, 0x1f), IS("Zen 4", PMC_ZEN4) },
	{ MODELS(0x19, 0x00, 0x5f), IS("Zen 3", PMC_ZEN3) },
	{ MODELS(0x19, 0x60, 0xaf), IS("Zen 4", PMC_ZEN4) },
	{ MODELS(0x1a, 0x00, 0x2f), IS("Zen 5", PMC_ZEN5) },
	{ MODELS(0x1a, 0x40, 0x4f), IS("Zen 5", PMC_ZEN5) },
	{ MODELS(0x1a, 0x60, 0x7f), IS("Zen 5", PMC_ZEN5) },
	{ MODELS(0x1a, 0xd0, 0xd7), IS("Zen 5", PMC_ZEN5) },
	{ MODELS(0x1a, 0x50, 0xaf), IS("Zen 6", PMC_ZEN6) },
	{ MODELS(0x1a, 0xc0, 0xef), IS("Zen 6", PMC_ZEN6) },
	{ IS("unknown", PMC_ZEN) }
};

static const struct model hygon_models[] = {
	{ FAMILY(0x18), IS("Dhyana", PMC_ZEN) },
	{ IS("unknown", PMC_ZEN) }
};

/* These have Intel's registers and leaf 0xA, but give the event numbers other meanings. */
static const struct model zhaoxin_models[] = {
	{ .name = "Zhaoxin", .unsupported = true }
};

static const struct model other_models[] = {
	{ .name = "unknown", .unsupported = true }
};

static const struct vendor {
	const char *signature;
	u8 id;
	const struct model *models;
} vendors[] = {
	{ "GenuineIntel", PMC_VENDOR_INTEL, intel_models },
	{ "AuthenticAMD", PMC_VENDOR_AMD, amd_models },
	{ "HygonGenuine", PMC_VENDOR_HYGON, hygon_models },
	{ "CentaurHauls", PMC_VENDOR_ZHAOXIN, zhaoxin_models },
	{ "  Shanghai  ", PMC_VENDOR_ZHAOXIN, zhaoxin_models },
	{ NULL, PMC_VENDOR_UNKNOWN, other_models }
};

static const struct {
	u32 id;
	u8 uarch;
} core_types[] = {
	{ 0x40000000, PMC_SUNNY_COVE },		{ 0x20000000, PMC_TREMONT },
	{ 0x40000001, PMC_GOLDEN_COVE },	{ 0x20000001, PMC_GRACEMONT },
	{ 0x40000002, PMC_REDWOOD_COVE },	{ 0x20000002, PMC_CRESTMONT },
	{ 0x40000003, PMC_LION_COVE },		{ 0x20000003, PMC_SKYMONT },
	{ 0x40000004, PMC_COUGAR_COVE },	{ 0x20000004, PMC_DARKMONT },
};

struct cpu {
	pmc_cpuid_fn cpuid;
	const void *arg;
};

/* Past its highest leaf a CPU may answer with another leaf's registers, so give zeroes. */
static struct pmc_cpuid_regs read_leaf(const struct cpu *cpu, u32 leaf)
{
	if (leaf > cpu->cpuid(leaf & LEAF_EXTENDED, 0, cpu->arg).eax)
		return (struct pmc_cpuid_regs){};
	return cpu->cpuid(leaf, 0, cpu->arg);
}

static const struct vendor *find_vendor(const struct cpu *cpu)
{
	struct pmc_cpuid_regs regs = read_leaf(cpu, LEAF_VENDOR);
	const u32 signature[] = { regs.ebx, regs.edx, regs.ecx };
	const struct vendor *vendor = vendors;

	while (vendor->signature && memcmp(vendor->signature, signature, sizeof(signature)))
		vendor++;
	return vendor;
}

static void read_signature(struct pmc_pmu *pmu, const struct cpu *cpu)
{
	struct pmc_cpuid_regs regs = read_leaf(cpu, LEAF_SIGNATURE);

	pmu->family = FIELD_GET(EAX_FAMILY, regs.eax);
	if (pmu->family == 0xf)
		pmu->family += FIELD_GET(EAX_FAMILY_EXTRA, regs.eax);
	pmu->model = FIELD_GET(EAX_MODEL, regs.eax);
	if (pmu->family >= 6)
		pmu->model |= FIELD_GET(EAX_MODEL_HIGH, regs.eax) << 4;
	pmu->stepping = FIELD_GET(EAX_STEPPING, regs.eax);
	pmu->hypervisor = regs.ecx & ECX_HYPERVISOR;
}

static const struct model *find_model(const struct model *model, const struct pmc_pmu *pmu)
{
	for (; model->family; model++)
		if (pmu->family == model->family && pmu->model >= model->first &&
		    pmu->model <= (model->last ?: model->first))
			break;
	return model;
}

/* @id is EAX of leaf 0x1A, or 0. */
static enum pmc_uarch_id find_uarch(const struct model *model, u32 id)
{
	unsigned int n;

	if (model->atom_uarch && FIELD_GET(EAX_CORE_TYPE, id) == CORE_TYPE_ATOM)
		return model->atom_uarch;
	if (!model->mixed || !id)
		return model->uarch;

	for (n = 0; n < ARRAY_SIZE(core_types); n++)
		if (core_types[n].id == id)
			return core_types[n].uarch;
	return PMC_UNKNOWN;
}

static void identify_core(struct pmc_pmu *pmu, const struct cpu *cpu, const struct model *model)
{
	struct pmc_core *core = &pmu->cores[0];
	enum pmc_uarch_id uarch;
	u32 id = 0;

	if (pmu->vendor == PMC_VENDOR_INTEL) {
		id = read_leaf(cpu, LEAF_CORE_TYPE).eax;
		pmu->hybrid = id && (read_leaf(cpu, LEAF_FEATURES).edx & EDX_HYBRID);
	}

	uarch = find_uarch(model, id);
	core->id = pmu->hybrid ? id : 0;
	core->uarch = &pmc_uarchs[uarch];
	core->extras = pmc_find_extras(uarch, pmu->model);
	core->name = core->uarch->name;
	pmu->nr_cores = 1;
	pmu->min_preload = core->uarch->min_preload ?: MIN_PRELOAD;
}

/* CPUID can give a count that is too large to shift by. */
static u32 low_bits(unsigned int count, unsigned int limit)
{
	return BIT_ULL(min(count, limit)) - 1;
}

/* A narrower counter could wrap twice between two reads. */
static bool is_usable_width(unsigned int width)
{
	return width >= 32 && width <= 64;
}

static void detect_intel_fixed(struct pmc_pmu *pmu, struct pmc_cpuid_regs perfmon)
{
	unsigned int count = FIELD_GET(EDX_NR_FIXED, perfmon.edx);
	unsigned int width = FIELD_GET(EDX_FIXED_WIDTH, perfmon.edx);
	u32 fixed;

	/* Early Core 2 and Atom parts have three. A hypervisor may really offer fewer. */
	if (count < 3 && pmu->version <= 4 && !pmu->hypervisor) {
		pmu->errata |= PMC_ERRATUM_FIXED_COUNT;
		count = 3;
		width = width ?: pmu->general_width;
	}

	fixed = low_bits(count, PMC_MAX_FIXED);
	if (pmu->version >= 5)
		fixed |= perfmon.ecx & GENMASK(PMC_MAX_FIXED - 1, 0);
	if (fixed && is_usable_width(width)) {
		pmu->counters |= fixed << PMC_FIXED(0);
		pmu->fixed_width = width;
	}
}

/* Those of the model's @errata that this very CPU has. */
static u32 confirm_errata(const struct pmc_pmu *pmu, const struct cpu *cpu, u32 errata)
{
	u32 features = read_leaf(cpu, LEAF_FEATURES).edx;

	if (pmu->stepping > AAJ79_LAST_STEPPING)
		errata &= ~PMC_ERRATUM_AAJ79;
	if (!(features & EDX_TSX_FORCE_ABORT) || (features & EDX_RTM_ALWAYS_ABORTS))
		errata &= ~PMC_ERRATUM_TSX_PMC3;
	/* The reset sequence needs four counters and global control, which a guest may lack. */
	if (!(pmu->counters & BIT(3)) || !pmu->global_control)
		errata &= ~PMC_ERRATUM_AAK100;
	return errata;
}

static void apply_errata(struct pmc_pmu *pmu)
{
	if (pmu->errata & PMC_ERRATUM_AAJ79)
		pmu->cores[0].arch_events &= ~BIT(PMC_ARCH_BUS_CYCLES);
	if (pmu->errata & PMC_ERRATUM_AAJ80)
		pmu->cores[0].arch_events &= ~BIT(PMC_ARCH_BRANCH_MISSES);
	if (pmu->errata & PMC_ERRATUM_TSX_PMC3)
		pmu->counters &= ~BIT(3);
}

/* The version does not tell: Arrow Lake H has version 5, and these on two core types of three. */
static u64 detect_select_bits(const struct cpu *cpu)
{
	u32 bits = read_leaf(cpu, LEAF_PERFMON_EXTENDED).ebx;

	if (!bits || !read_leaf(cpu, LEAF_FEATURES).eax ||
	    !(cpu->cpuid(LEAF_FEATURES, 1, cpu->arg).eax & EAX_1_PERFMON_EXTENDED))
		return 0;
	return (bits & EBX_UMASK2 ? PMC_SELECT_UMASK2 : 0) | (bits & EBX_EQ ? PMC_SELECT_EQ : 0);
}

/* On a hybrid CPU, leaf 0xA gives what every core type has. */
static u32 detect_intel(struct pmc_pmu *pmu, const struct cpu *cpu, const struct model *model)
{
	struct pmc_cpuid_regs perfmon = read_leaf(cpu, LEAF_PERFMON);
	unsigned int version = FIELD_GET(EAX_VERSION, perfmon.eax);
	unsigned int count = FIELD_GET(EAX_NR_GENERAL, perfmon.eax);
	unsigned int width = FIELD_GET(EAX_GENERAL_WIDTH, perfmon.eax);
	struct pmc_core *core = &pmu->cores[0];

	if (!version || !count)
		return PMC_REASON_NO_PMU;
	if (!is_usable_width(width))
		return PMC_REASON_UNSUPPORTED_CPU;

	pmu->version = version;
	pmu->general_width = width;
	pmu->counters = low_bits(count, version >= 6 ? PMC_MAX_GENERAL : INTEL_LEGACY_COUNTERS);
	core->arch_events_length = FIELD_GET(EAX_NR_EVENTS, perfmon.eax);
	core->arch_events = ~perfmon.ebx & low_bits(core->arch_events_length, 32);
	core->select_bits = detect_select_bits(cpu);
	if (version >= 2) {
		pmu->global_control = true;
		detect_intel_fixed(pmu, perfmon);
	}

	pmu->errata |= confirm_errata(pmu, cpu, model->errata);
	apply_errata(pmu);
	return PMC_REASON_NONE;
}

/* No CPUID bit announces the legacy counters: only a probe can show that they are missing. */
static u32 detect_amd(struct pmc_pmu *pmu, const struct cpu *cpu)
{
	struct pmc_cpuid_regs perfmon = read_leaf(cpu, LEAF_AMD_PERFMON);
	unsigned int count = AMD_LEGACY_COUNTERS;

	if (pmu->family < 0xf)
		return PMC_REASON_UNSUPPORTED_CPU;

	if (read_leaf(cpu, LEAF_AMD_FEATURES).ecx & ECX_PERFCTR_CORE) {
		pmu->version = 1;
		count = AMD_EXTENDED_COUNTERS;
	}
	if (pmu->version && (perfmon.eax & EAX_PERFMON_V2)) {
		pmu->version = 2;
		pmu->global_control = true;
		count = FIELD_GET(EBX_NR_CORE_COUNTERS, perfmon.ebx);
	}

	pmu->general_width = AMD_WIDTH;
	pmu->counters = low_bits(count, PMC_MAX_GENERAL);
	return count ? PMC_REASON_NONE : PMC_REASON_NO_PMU;
}

void pmc_detect(struct pmc_pmu *pmu, pmc_cpuid_fn cpuid, const void *arg)
{
	const struct cpu cpu = { cpuid, arg };
	const struct vendor *vendor = find_vendor(&cpu);
	const struct model *model;

	*pmu = (struct pmc_pmu){ .vendor = vendor->id };
	read_signature(pmu, &cpu);
	model = find_model(vendor->models, pmu);
	pmu->name = model->name;
	identify_core(pmu, &cpu, model);

	if (model->unsupported)
		pmu->reason = PMC_REASON_UNSUPPORTED_CPU;
	else if (pmu->vendor == PMC_VENDOR_INTEL)
		pmu->reason = detect_intel(pmu, &cpu, model);
	else
		pmu->reason = detect_amd(pmu, &cpu);
}

static bool is_compatible(const struct pmc_pmu *cpu, const struct pmc_pmu *pmu)
{
	return !cpu->reason && cpu->vendor == pmu->vendor && cpu->version == pmu->version &&
	       cpu->general_width == pmu->general_width && cpu->fixed_width == pmu->fixed_width &&
	       !(pmu->counters & ~cpu->counters) && !(cpu->errata & ~pmu->errata);
}

static bool can_stand_for(const struct pmc_core *core, const struct pmc_core *known)
{
	return core->uarch == known->uarch && !(known->arch_events & ~core->arch_events) &&
	       !(known->select_bits & ~core->select_bits) &&
	       !(core->missing_extras & ~known->missing_extras);
}

int pmc_add_core(struct pmc_pmu *pmu, const struct pmc_pmu *cpu)
{
	const struct pmc_core *core = &cpu->cores[0];
	int type;

	if (!is_compatible(cpu, pmu))
		return -1;

	for (type = 0; type < pmu->nr_cores; type++) {
		const struct pmc_core *known = &pmu->cores[type];

		if (known->id == core->id)
			return can_stand_for(core, known) ? type : -1;
	}

	if (type == PMC_MAX_CORE_TYPES)
		return -1;
	pmu->cores[pmu->nr_cores++] = *core;
	return type;
}
