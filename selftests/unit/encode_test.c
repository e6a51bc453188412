// SPDX-License-Identifier: GPL-2.0-only
/* Encodings and refusals, against known values. */
#include <linux/kernel.h>

#include "chips.h"
#include "pmu/extra.h"
#include "unit.h"

#define USER_ENABLED	0x410000
#define P_CORE		0x40000001
#define E_CORE		0x20000001

#define PRESET(name)	.kind = PMC_KIND_PRESET, .config = PMC_PRESET_##name
#define RAW(select)	.kind = PMC_KIND_RAW, .config = (select)
#define BECAUSE(why)	.reason = PMC_REASON_##why

/* An event of one term on a chip with one core type. */
static const struct single {
	const char *chip;
	struct pmc_event event;
	u64 select, counters;
	u32 reason;
} singles[] = {
	{ "broadwell", { PRESET(CYCLES) }, 0x003c, 0x20000000f },
	{ "broadwell", { PRESET(INSTRUCTIONS) }, 0x00c0, 0x10000000f },
	{ "broadwell", { PRESET(CACHE_REFERENCES) }, 0x4f2e, 0xf },
	{ "broadwell", { PRESET(CACHE_MISSES) }, 0x412e, 0xf },
	{ "broadwell", { PRESET(BRANCHES) }, 0x00c4, 0xf },
	{ "broadwell", { PRESET(BRANCH_MISSES) }, 0x00c5, 0xf },
	{ "broadwell", { PRESET(BUS_CYCLES) }, 0x013c, 0xf },
	{ "broadwell", { PRESET(REF_CYCLES) }, 0x0300, 0x400000000 },
	{ "broadwell", { PRESET(FP_INSTRUCTIONS) }, BECAUSE(NO_SUCH_EVENT) },
	{ "broadwell", { PRESET(BRANCH_MISSES_NOT_TAKEN) }, BECAUSE(NO_SUCH_EVENT) },
	{ "skylake-tfa", { PRESET(L1D_LOADS) }, 0x81d0, 0x7 },
	{ "yonah", { PRESET(CYCLES) }, 0x003c, 0x3 },
	{ "yonah", { PRESET(REF_CYCLES) }, BECAUSE(NO_SUCH_EVENT) },
	{ "yonah", { PRESET(BRANCHES_TAKEN) }, BECAUSE(UNKNOWN_MODEL) },
	{ "yonah", { PRESET(TLB_MISSES) }, BECAUSE(UNKNOWN_MODEL) },
	{ "atom-goldmont", { PRESET(TLB_MISSES) }, BECAUSE(NO_SUCH_EVENT) },
	{ "nehalem-ep-step2", { PRESET(BRANCH_MISSES) }, BECAUSE(ERRATUM) },
	{ "nehalem-bloomfield-step4", { PRESET(BUS_CYCLES) }, BECAUSE(ERRATUM) },
	{ "nehalem-bloomfield-step4", { RAW(0x013c) }, BECAUSE(ERRATUM) },
	{ "nehalem-bloomfield-step4", { PRESET(REF_CYCLES) }, 0x0300, 0x400000000 },
	{ "nehalem-bloomfield-step5", { PRESET(BUS_CYCLES) }, BECAUSE(CPUID_BIT) },
	{ "nehalem-lynnfield", { PRESET(STALLED_CYCLES_FRONTEND) }, 0x180010e, 0xf },
	{ "nehalem-lynnfield", { PRESET(STALLED_CYCLES_BACKEND) }, 0x1803fb1, 0xf },
	{ "nehalem-lynnfield", { PRESET(L1D_LOAD_MISSES) }, 0x0151, 0x3 },
	{ "sapphirerapids", { PRESET(CACHE_MISSES) }, 0x412e, 0xff },
	{ "sapphirerapids", { PRESET(DTLB_MISSES) }, 0x0e12, 0xf },
	{ "lunarlake-e", { PRESET(BRANCHES_NOT_TAKEN) }, 0x7fc4, 0xff },
	{ "pantherlake-p", { PRESET(BRANCHES_TAKEN) }, 0xfbc4, 0xff },
	{ "alderlake-n", { PRESET(L1D_LOAD_MISSES) }, 0x08d1, 0x3f },
	{ "lunarlake-e", { PRESET(L1D_LOAD_MISSES) }, 0x40d1, 0xff },
	{ "clearwaterforest", { PRESET(L1D_LOAD_MISSES) }, 0x40d1, 0xff },
	{ "diamondrapids", { PRESET(L1D_LOADS) }, 0x81d0, 0xf },
	{ "diamondrapids", { PRESET(BRANCHES_TAKEN) }, BECAUSE(NO_SUCH_EVENT) },
	{ "novalake-p", { PRESET(BRANCHES_TAKEN) }, 0xfbc4, 0xff },
	{ "novalake-e", { PRESET(BRANCHES_NOT_TAKEN) }, 0x04c4, 0xff },
	{ "k10-deneb", { PRESET(CYCLES) }, 0x76, 0xf },
	{ "k10-deneb", { PRESET(CACHE_MISSES) }, 0x077e, 0xf },
	{ "k10-deneb", { PRESET(BUS_CYCLES) }, BECAUSE(NO_SUCH_EVENT) },
	{ "bulldozer-zambezi", { PRESET(CYCLES) }, 0x76, 0x7 },
	{ "bulldozer-zambezi", { PRESET(INSTRUCTIONS) }, 0xc0, 0x3f },
	{ "jaguar-kabini", { PRESET(CACHE_MISSES) }, BECAUSE(NO_SUCH_EVENT) },
	{ "zen2-matisse", { PRESET(CACHE_REFERENCES) }, 0xff60, 0x3f },
	{ "zen2-matisse", { PRESET(CACHE_MISSES) }, 0x0964, 0x3f },
	{ "zen2-matisse", { PRESET(L1D_LOAD_MISSES) }, 0xc860, 0x3f },
	{ "zen3-vermeer", { PRESET(REF_CYCLES) }, BECAUSE(NO_SUCH_EVENT) },
	{ "zen4-raphael", { PRESET(REF_CYCLES) }, 0x100000120, 0x3f },
	{ "zen6", { PRESET(REF_CYCLES) }, 0x100000120, 0x3f },
	{ "zen6", { PRESET(FP_INSTRUCTIONS) }, BECAUSE(NO_SUCH_EVENT) },
	{ "core2-penryn", { PRESET(LLC_LOAD_MISSES) }, 0x4129, 0x3 },
	{ "sandybridge-4gp", { PRESET(LLC_LOAD_MISSES) }, BECAUSE(NO_SUCH_EVENT) },
	{ "alderlake-p", { PRESET(NODE_LOADS) }, BECAUSE(NO_SUCH_EVENT) },
	{ "diamondrapids", { PRESET(LLC_LOADS) }, BECAUSE(EXTRA_MSR) },
	{ "haswell", { PRESET(LLC_LOADS), .extra = 1 }, BECAUSE(EXTRA_BITS) },
	{ "zen4-raphael", { PRESET(LLC_LOADS) }, BECAUSE(NO_SUCH_EVENT) },
	{ "zen4-raphael", { PRESET(DTLB_LOADS) }, 0xff45, 0x3f },
	{ "hygon-dhyana", { PRESET(BRANCHES) }, 0xc2, 0x3f },
	{ "hygon-dhyana", { PRESET(CACHE_MISSES) }, BECAUSE(UNKNOWN_MODEL) },

	/* Fixed counters take plain events only, and event 0 names them. */
	{ "icelake-sp", { RAW(0x00c0) }, 0x00c0, 0x1000000ff },
	{ "icelake-sp", { RAW(0x010000c0) }, 0x010000c0, 0xff },
	{ "icelake-sp", { RAW(0x0004003c) }, 0x0004003c, 0xff },
	{ "icelake-sp", { RAW(0x0100) }, 0x0100, 0x100000000 },
	{ "icelake-sp", { RAW(0x0400) }, 0x0400, 0x800000000 },
	{ "icelake-sp", { RAW(0x01000300) }, BECAUSE(NO_SUCH_EVENT) },
	{ "icelake-sp", { RAW(0x8000) }, BECAUSE(NO_SUCH_EVENT) },
	{ "broadwell", { RAW(0x0400) }, BECAUSE(NO_SUCH_EVENT) },
	{ "alderlake-p", { RAW(0x0400) }, 0x01a4, 0x3f },
	{ "alderlake-e", { RAW(0x0400) }, BECAUSE(NO_SUCH_EVENT) },
	{ "alderlake-e", { RAW(0x0500) }, BECAUSE(NO_SUCH_EVENT) },
	{ "lunarlake-p", { RAW(0x0500) }, BECAUSE(NO_SUCH_EVENT) },
	{ "lunarlake-e", { RAW(0x0500) }, 0x0073, 0xff },
	{ "lunarlake-e", { RAW(0x0600) }, 0x019c, 0xff },
	{ "lunarlake-e", { RAW(0x0700) }, 0x02c2, 0xff },
	{ "lunarlake-p", { RAW(0x100000000c0) }, 0x100000000c0, 0xff },
	{ "lunarlake-p", { RAW(0x10000000c0) }, 0x10000000c0, 0xff },
	{ "k10-deneb", { RAW(0x0300) }, 0x0300, 0xf },

	{ "core2-penryn", { RAW(0x0010) }, 0x0010, 0x1 },
	{ "core2-penryn", { RAW(0x0012) }, 0x0012, 0x2 },
	{ "nehalem-lynnfield", { RAW(0x0153) }, 0x0153, 0x3 },
	{ "westmere-gulftown", { RAW(0x014e) }, 0x014e, 0x3 },
	{ "westmere-gulftown", { RAW(0x0160) }, 0x0160, 0x1 },
	{ "sandybridge-8gp", { RAW(0x0148) }, 0x0148, 0x4 },
	{ "broadwell", { RAW(0x0c000ca3) }, 0x0c000ca3, 0x4 },
	{ "broadwell", { RAW(0x01c0) }, 0x01c0, 0x2 },
	{ "icelake-sp", { RAW(0x04a3) }, 0x04a3, 0xff },
	{ "icelake-sp", { RAW(0x05a3) }, 0x05a3, 0xf },
	{ "sapphirerapids", { RAW(0x06a3) }, 0x06a3, 0xf },
	{ "lunarlake-p", { RAW(0x10a4) }, 0x10a4, 0x8 },
	{ "diamondrapids", { RAW(0x0148) }, 0x0148, 0xf },
	{ "novalake-e", { RAW(0x0275) }, 0x0275, 0x2 },
	{ "bulldozer-zambezi", { RAW(0x002e) }, 0x002e, 0x9 },
	{ "bulldozer-zambezi", { RAW(0x1000000c0) }, 0x1000000c0, 0x38 },
	{ "haswell", { RAW(0x01b7) }, BECAUSE(EXTRA_MSR) },
	{ "sapphirerapids", { RAW(0x012a) }, BECAUSE(EXTRA_MSR) },
	{ "novalake-p", { RAW(0x01d6) }, BECAUSE(EXTRA_MSR) },
	{ "alderlake-n", { RAW(0x02b7) }, BECAUSE(EXTRA_MSR) },
	{ "haswell", { RAW(0x01cd), .extra = 4 }, BECAUSE(EXTRA_MSR) },
	{ "novalake-p", { RAW(0x012a), .extra = 1 }, BECAUSE(EXTRA_MSR) },
	{ "graniterapids", { RAW(0x01c6), .extra = 1 }, BECAUSE(EXTRA_MSR) },
	{ "haswell", { RAW(0x01c6), .extra = 1 }, BECAUSE(EXTRA_BITS) },
	{ "haswell", { RAW(0x0300), .extra = 1 }, BECAUSE(EXTRA_BITS) },
	{ "nehalem-lynnfield", { RAW(0x01bb), .extra = 1 }, BECAUSE(EXTRA_BITS) },
	{ "zen4-raphael", { RAW(0x01b7), .extra = 1 }, BECAUSE(EXTRA_BITS) },
	{ "sandybridge-8gp", { RAW(0x010001bb), .extra = 1 }, 0x010001b7, 0xf },
	{ "alderlake-n", { RAW(0x02b7), .extra = 1 }, 0x01b7, 0x3f },
	{ "sapphirerapids", { RAW(0x012b), .extra = 1 }, 0x012a, 0xf },
	{ "sapphirerapids", { RAW(0x04c2), .extra = 8 }, 0x04c2, 0xff },
	{ "k10-deneb", { RAW(0x07e0) }, BECAUSE(NOT_PER_CORE) },
	{ "k10-deneb", { RAW(0x40000f7e0) }, BECAUSE(NOT_PER_CORE) },
	{ "zen2-matisse", { RAW(0xf000000ff) }, BECAUSE(SELECT_BITS) },
	{ "zen2-matisse", { RAW(0xf000001ff) }, BECAUSE(SELECT_BITS) },

	{ "broadwell", { PRESET(CYCLES), .counters = 0x2 }, 0x3c, 0x2 },
	{ "broadwell", { PRESET(CYCLES), .counters = ~0xfULL }, 0x3c, 0x200000000 },
	{ "broadwell", { PRESET(CYCLES), .counters = 0x100000000 }, BECAUSE(BAD_COUNTERS) },
	{ "broadwell", { PRESET(CYCLES), .counters = 0x2000 }, BECAUSE(BAD_COUNTERS) },
	{ "broadwell", { PRESET(CYCLES), .core_type = P_CORE }, BECAUSE(NO_SUCH_CORE_TYPE) },
	{ "alderlake-ecores-off", { RAW(0x0151) }, 0x0151, 0xf },

	/* A wrong request is reported before an absent PMU. */
	{ "pentium4-prescott", { PRESET(CYCLES) }, BECAUSE(UNSUPPORTED_CPU) },
	{ "zhaoxin-kx6000", { RAW(0xc0) }, BECAUSE(UNSUPPORTED_CPU) },
	{ "nehalem-ex-hypervisor", { PRESET(CYCLES) }, BECAUSE(NO_PMU) },
	{ "nehalem-ex-hypervisor", { RAW(0x2000c0) }, BECAUSE(SELECT_BITS) },
	{ "nehalem-ex-hypervisor", { PMC_KIND_PRESET, 0, PMC_NR_PRESETS }, BECAUSE(MALFORMED) },
	{ "broadwell", { PMC_KIND_PRESET, 0, 1ULL << 32 }, BECAUSE(MALFORMED) },
	{ "broadwell", { PMC_KIND_SOFTWARE }, BECAUSE(MALFORMED) },
};

static struct pmc_encoding encoding;

#define encode(pmu, ...) \
	pmc_encode(pmu, &(struct pmc_event){ __VA_ARGS__ }, PMC_EVENT_USER, false, &encoding)

static void singles_have_known_encodings(void **state)
{
	const struct single *row;

	for (row = singles; row < singles + ARRAY_SIZE(singles); row++) {
		struct pmc_pmu pmu = detect_known(row->chip);
		u32 reason = pmc_encode(&pmu, &row->event, PMC_EVENT_USER, false, &encoding);
		u64 counters = pmc_counters_to_abi(encoding.terms[0].counters);
		u64 select = encoding.terms[0].select[0];

		if (reason != row->reason || counters != row->counters ||
		    select != (reason ? 0 : row->select | USER_ENABLED))
			fail_msg("%s, config %#llx: reason %u, select %#llx, counters %#llx",
				 row->chip, row->event.config, reason, select, counters);
		assert_int_equal(encoding.nr_terms, !reason);
		assert_int_equal(encoding.core_types, !reason);
		assert_false(encoding.terms[0].paired);
	}
}

/* One core can have different values in different models. These are perf's. */
static void off_core_presets_have_their_models_values(void **state)
{
	static const struct {
		const char *chip;
		struct pmc_event event;
		u64 select, extra;
	} rows[] = {
		{ "westmere-gulftown", { PRESET(NODE_STORE_MISSES) }, 0x01b7, 0x200a },
		{ "ivybridge", { PRESET(LLC_STORES) }, 0x01b7, 0x10102 },
		{ "haswell", { PRESET(LLC_LOAD_MISSES) }, 0x01b7, 0x3fb8400001 },
		{ "broadwell", { PRESET(LLC_LOAD_MISSES) }, 0x01b7, 0x1fbc000001 },
		{ "icelake-sp", { PRESET(NODE_LOAD_MISSES) }, 0x01b7, 0x730000001 },
		{ "rocketlake-hypervisor", { PRESET(NODE_LOAD_MISSES) }, 0x01b7, 0x1ff8000001 },
		{ "graniterapids", { PRESET(LLC_STORES) }, 0x012a, 0x3f3ffc0002 },
		{ "meteorlake-p", { PRESET(LLC_STORES) }, 0x012a, 0x10002 },
		{ "lunarlake-p", { PRESET(LLC_LOAD_MISSES) }, 0x012a, 0x9e7fa000001 },
		{ "arrowlake-s-p", { PRESET(LLC_LOAD_MISSES) }, 0x012a, 0xfe7f8000001 },
		{ "atom-silvermont", { PRESET(LLC_PREFETCH_MISSES) }, 0x01b7, 0x3680000030 },
		{ "pantherlake-e", { PRESET(LLC_STORE_MISSES) }, 0x01b7, 0x13fbfc00002 },
		{ "clearwaterforest", { PRESET(LLC_STORE_MISSES) }, 0x01b7, 0x33fbfc00002 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct pmc_pmu pmu = detect_known(rows[i].chip);
		u32 reason = pmc_encode(&pmu, &rows[i].event, PMC_EVENT_USER, false, &encoding);
		const struct pmc_term *term = encoding.terms;

		if (term->select[0] != (rows[i].select | USER_ENABLED) ||
		    term->extra[0] != rows[i].extra)
			fail_msg("%s: reason %u, select %#llx, value %#llx", rows[i].chip, reason,
				 term->select[0], term->extra[0]);
	}
}

static void modes_reach_the_select(void **state)
{
	static const u64 selects[] = { 0, 0x4100c4, 0x4200c4, 0x4300c4 };
	const struct pmc_event event = { PRESET(BRANCHES) };
	struct pmc_pmu pmu = detect_known("haswell");
	u32 mode;

	for (mode = PMC_EVENT_USER; mode <= (PMC_EVENT_USER | PMC_EVENT_KERNEL); mode++) {
		assert_int_equal(pmc_encode(&pmu, &event, mode, false, &encoding), 0);
		assert_int_equal(encoding.terms[0].select[0], selects[mode]);
	}
}

static void check_selects(unsigned int term, u64 type_0, u64 type_1)
{
	assert_int_equal(encoding.terms[term].select[0], type_0 ? type_0 | USER_ENABLED : 0);
	assert_int_equal(encoding.terms[term].select[1], type_1 ? type_1 | USER_ENABLED : 0);
}

static void check_formula(u64 first, u64 second, bool subtract)
{
	assert_int_equal(encoding.nr_terms, 2);
	assert_int_equal(encoding.subtract, subtract);
	check_selects(0, first, 0);
	check_selects(1, second, 0);
}

static void formulas_take_two_terms(void **state)
{
	struct pmc_pmu intel = detect_known("haswell"), amd = detect_known("k10-deneb");

	assert_int_equal(encode(&intel, PRESET(TLB_MISSES)), 0);
	check_formula(0x0e08, 0x0e85, false);
	assert_int_equal(encode(&amd, PRESET(BRANCHES_NOT_TAKEN)), 0);
	check_formula(0xc2, 0xc4, true);
	assert_int_equal(encode(&amd, PRESET(BRANCH_MISSES_NOT_TAKEN)), 0);
	check_formula(0xc3, 0xc5, true);
}

static void short_vector_withholds_events(void **state)
{
	struct chip chip = find_chip("haswell")->chip;
	struct pmc_pmu pmu;

	chip.nr_events = 6;
	pmu = detect_chip(&chip);
	assert_int_equal(encode(&pmu, PRESET(BRANCHES)), 0);
	assert_int_equal(encode(&pmu, PRESET(BRANCH_MISSES)), PMC_REASON_VECTOR_LENGTH);
}

static void leaking_events_need_smt_off(void **state)
{
	struct pmc_pmu haswell = detect_known("haswell"), broadwell = detect_known("broadwell");
	struct pmc_event event = { RAW(0) };

	for (event.config = 0x81cf; event.config <= 0x81d4; event.config++) {
		bool leaks = event.config >= 0x81d0 && event.config <= 0x81d3;

		assert_int_equal(pmc_encode(&haswell, &event, PMC_EVENT_USER, true, &encoding),
				 leaks ? PMC_REASON_ERRATUM : 0);
		assert_false(pmc_encode(&haswell, &event, PMC_EVENT_USER, false, &encoding));
		assert_false(pmc_encode(&broadwell, &event, PMC_EVENT_USER, true, &encoding));
	}
}

static void flops_take_a_pair(void **state)
{
	struct chip chip = find_chip("zen4-raphael")->chip;
	struct pmc_pmu pmu = detect_chip(&chip);

	assert_int_equal(encode(&pmu, RAW(0x1f03)), 0);
	assert_true(encoding.terms[0].paired);
	assert_int_equal(encoding.terms[0].counters, 0x15);
	assert_int_equal(encode(&pmu, RAW(0x1f03), .counters = 0x2), PMC_REASON_BAD_COUNTERS);

	chip.general = 5;
	pmu = detect_chip(&chip);
	assert_int_equal(encode(&pmu, RAW(0x1f03)), 0);
	assert_int_equal(encoding.terms[0].counters, 0x5);
}

static struct pmc_pmu alder_lake(void)
{
	struct pmc_pmu pmu = detect_known("alderlake-p"), small = detect_known("alderlake-e");

	assert_int_equal(pmc_add_core(&pmu, &small), 1);
	return pmu;
}

static void hybrid_presets_follow_the_core_type(void **state)
{
	struct pmc_pmu pmu = alder_lake();

	assert_int_equal(encode(&pmu, PRESET(TLB_MISSES)), 0);
	assert_int_equal(encoding.core_types, 0x3);
	assert_int_equal(encoding.terms[0].counters, 0xf);
	check_selects(0, 0x0e12, 0x0e08);
	check_selects(1, 0x0e11, 0x0e85);

	assert_int_equal(encode(&pmu, PRESET(BRANCHES_NOT_TAKEN)), 0);
	assert_int_equal(encoding.core_types, 0x1);
	check_selects(0, 0x10c4, 0);

	assert_int_equal(encode(&pmu, PRESET(BRANCHES_NOT_TAKEN), .core_type = E_CORE),
			 PMC_REASON_NO_SUCH_EVENT);
}

static void hybrid_raw_events_name_a_core_type(void **state)
{
	struct pmc_pmu pmu = alder_lake();

	assert_int_equal(encode(&pmu, RAW(0x0e08)), PMC_REASON_NEEDS_CORE_TYPE);
	assert_int_equal(encode(&pmu, RAW(0x0e08), .core_type = 1), PMC_REASON_NO_SUCH_CORE_TYPE);
	assert_int_equal(encode(&pmu, RAW(0x0e08), .core_type = E_CORE), 0);
	assert_int_equal(encoding.core_types, 0x2);
	assert_int_equal(encoding.terms[0].counters, 0x3f);
	check_selects(0, 0, 0x0e08);

	assert_int_equal(encode(&pmu, RAW(0x00c4)), 0);
	check_selects(0, 0x00c4, 0x00c4);
	assert_int_equal(encode(&pmu, RAW(0x0300)), 0);
	check_selects(0, 0x0300, 0x0300);
}

static void walk_select_bits(const char *chip, u64 allowed)
{
	struct pmc_pmu pmu = detect_known(chip);
	unsigned int bit;

	for (bit = 0; bit < 64; bit++) {
		u64 select = 0x04 | BIT_ULL(bit);

		if (allowed & BIT_ULL(bit)) {
			assert_int_equal(encode(&pmu, RAW(select)), 0);
			check_selects(0, select, 0);
		} else {
			assert_int_equal(encode(&pmu, RAW(select)), PMC_REASON_SELECT_BITS);
		}
	}
}

static void only_listed_select_bits_pass(void **state)
{
	walk_select_bits("core2-penryn", 0xff84ffff);
	walk_select_bits("arrowlake-h-lpe", 0xff84ffff);
	walk_select_bits("arrowlake-h-e", 0xff10ff84ffff);
	walk_select_bits("lunarlake-p", 0xff10ff84ffff);
	walk_select_bits("k8-clawhammer", 0xff84ffff);
	walk_select_bits("k10-deneb", 0xfff84ffff);
	walk_select_bits("zen4-raphael", 0xfff84ffff);
	walk_select_bits("hygon-dhyana", 0xfff84ffff);
}

static void newer_select_bits_follow_each_core_types_cpuid(void **state)
{
	struct pmc_pmu pmu = detect_known("arrowlake-h-p"), small = detect_known("arrowlake-h-lpe");
	struct chip guest = find_chip("lunarlake-p")->chip;

	assert_int_equal(pmc_add_core(&pmu, &small), 1);
	assert_int_equal(encode(&pmu, RAW(0x100000000c4)), PMC_REASON_NEEDS_CORE_TYPE);
	assert_int_equal(encode(&pmu, RAW(0x100000000c4), .core_type = 0x40000003), 0);
	assert_int_equal(encode(&pmu, RAW(0x100000000c4), .core_type = 0x20000002),
			 PMC_REASON_CPUID_BIT);

	guest.select_bits = 0x2;
	pmu = detect_chip(&guest);
	assert_int_equal(encode(&pmu, RAW(0x100000000c4)), PMC_REASON_CPUID_BIT);
	assert_int_equal(encode(&pmu, RAW(0x10000000c4)), 0);
}

/* From Linux's perf driver: the bits that each of the three registers takes with an event. */
static const struct valid {
	const char *chip;
	u16 select;
	u64 bits[PMC_NR_EXTRAS];
} valid_bits[] = {
	{ "nehalem-lynnfield", 0x01b7, { 0xffff } },
	{ "westmere-gulftown", 0x01bb, { 0xffff, 0xffff } },
	{ "sandybridge-4gp", 0x01b7, { 0x3f807f8fff, 0x3f807f8fff } },
	{ "ivybridge", 0x01b7, { 0x3f807f8fff, 0x3f807f8fff } },
	{ "haswell", 0x01b7, { 0x3fffff8fff, 0x3fffff8fff } },
	{ "broadwell", 0x01b7, { 0x3fffff8fff, 0x3fffff8fff } },
	{ "skylake-tfa", 0x01c6, { [PMC_FRONTEND] = 0x7fff17 } },
	{ "icelake-sp", 0x01bb, { 0x3fffffbfff, 0x3fffffbfff } },
	{ "sapphirerapids", 0x40ad, { [PMC_FRONTEND] = 0x7 } },
	{ "graniterapids", 0x012b, { 0x3fffffffff, 0x3fffffffff } },
	{ "graniterapids", 0x02c6, { [PMC_FRONTEND] = 0x9 } },
	{ "graniterapids", 0x03c6, { [PMC_FRONTEND] = 0x7fff1f } },
	{ "pantherlake-p", 0x012a, { 0xfffffffffff, 0xfffffffffff } },
	{ "lunarlake-p", 0x40ad, { [PMC_FRONTEND] = 0xf } },
	{ "novalake-p", 0x04c2, { [PMC_FRONTEND] = 0x8 } },
	{ "atom-silvermont", 0x02b7, { 0x768005ffff, 0x368005ffff } },
	{ "atom-goldmont", 0x01b7, { 0x760005ffbf, 0x360005ffbf } },
	{ "lakefield-e", 0x01b7, { 0x800ff0ffffff9fff, 0x000ff0ffffff9fff } },
	{ "alderlake-e", 0x01b7, { 0x8003f03fffffffff, 0x0003f03fffffffff } },
	{ "meteorlake-e", 0x01b7, { 0x800ff3ffffffffff, 0x000ff3ffffffffff } },
	{ "clearwaterforest", 0x02b7, { 0x800ff3ffffffffff, 0x000ff3ffffffffff } },
};

static void check_valid_bits(const struct pmc_pmu *pmu, const struct valid *row)
{
	unsigned int bit, extra;

	for (bit = 0; bit < 64; bit++) {
		u32 reason = encode(pmu, RAW(row->select), .extra = BIT_ULL(bit));
		pmc_counters_t extras = 0;

		for (extra = 0; extra < PMC_NR_EXTRAS; extra++)
			extras |= (row->bits[extra] >> bit & 1) << PMC_EXTRA(extra);
		if (encoding.terms[0].extras != extras ||
		    encoding.terms[0].extra[0] != (extras ? BIT_ULL(bit) : 0) ||
		    reason != (extras ? 0 : PMC_REASON_EXTRA_BITS))
			fail_msg("%s, event %#x, bit %u: reason %u, registers %#x", row->chip,
				 row->select, bit, reason, encoding.terms[0].extras);
	}
}

static void each_register_takes_only_its_valid_bits(void **state)
{
	struct chip server = find_chip("ivybridge")->chip;
	const struct valid *row;
	struct pmc_pmu pmu;

	for (row = valid_bits; row < valid_bits + ARRAY_SIZE(valid_bits); row++) {
		pmu = detect_known(row->chip);
		check_valid_bits(&pmu, row);
	}

	server.model = 0x3e;
	pmu = detect_chip(&server);
	check_valid_bits(&pmu, &(struct valid){ "server", 0x01b7, { 0x3fffff8fff, 0x3fffff8fff } });
}

static void extra_registers_may_be_out_of_reach(void **state)
{
	struct pmc_pmu westmere = detect_known("westmere-gulftown"), pmu = detect_known("haswell");
	const struct pmc_event event = { RAW(0x01b7), .extra = 1 };
	struct chip unknown = find_chip("haswell")->chip;

	assert_int_equal(pmc_encode(&westmere, &event, PMC_EVENT_USER, true, &encoding),
			 PMC_REASON_NOT_PER_CORE);

	pmu.cores[0].missing_extras = BIT(PMC_EXTRA(PMC_OFFCORE_0));
	assert_int_equal(pmc_encode(&pmu, &event, PMC_EVENT_USER, true, &encoding), 0);
	assert_int_equal(encoding.terms[0].extras, BIT(PMC_EXTRA(PMC_OFFCORE_1)));
	pmu.cores[0].missing_extras = PMC_EXTRA_MASK;
	assert_int_equal(encode(&pmu, RAW(0x01b7), .extra = 1), PMC_REASON_NO_EXTRA_MSR);

	unknown.model = 0xfe;
	pmu = detect_chip(&unknown);
	assert_int_equal(encode(&pmu, RAW(0x01b7), .extra = 1), PMC_REASON_UNKNOWN_MODEL);
}

/* Otherwise it would count through whatever another thread has left in the register. */
static void no_event_of_an_extra_register_passes_without_a_value(void **state)
{
	for (size_t n = 0; n < nr_known_chips; n++) {
		struct pmc_pmu pmu = detect_chip(&known_chips[n].chip);
		const struct pmc_extras *extras = pmu.cores[0].extras;
		const struct pmc_extra_event events[] = {
			extras->offcore[0], extras->offcore[1], extras->frontend[0],
			extras->frontend[1], extras->frontend[2], extras->frontend[3],
		};

		for (size_t i = 0; i < ARRAY_SIZE(events); i++)
			if (events[i].code)
				assert_int_equal(encode(&pmu, RAW(events[i].code)),
						 pmu.reason ?: PMC_REASON_EXTRA_MSR);
	}
}

static void check_safe(const struct pmc_pmu *pmu, const struct pmc_term *term)
{
	u64 code = term->select[0] & ~USER_ENABLED;

	assert_true(term->counters);
	assert_false(term->counters & ~pmu->counters);
	if (pmu->vendor == PMC_VENDOR_INTEL && !(code & PMC_SELECT_EVENT))
		assert_false(term->counters & PMC_GENERAL_MASK);
	else if (code != 0x3c && code != 0xc0)
		assert_false(term->counters & ~PMC_GENERAL_MASK);
}

static void every_code_lands_on_a_real_counter(void **state)
{
	size_t n;
	u64 code;

	for (n = 0; n < nr_known_chips; n++) {
		struct pmc_pmu pmu = detect_chip(&known_chips[n].chip);

		for (code = 0; code <= 0xffff; code++)
			if (!encode(&pmu, RAW(code)))
				check_safe(&pmu, &encoding.terms[0]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(singles_have_known_encodings),
		cmocka_unit_test(off_core_presets_have_their_models_values),
		cmocka_unit_test(modes_reach_the_select),
		cmocka_unit_test(formulas_take_two_terms),
		cmocka_unit_test(short_vector_withholds_events),
		cmocka_unit_test(leaking_events_need_smt_off),
		cmocka_unit_test(flops_take_a_pair),
		cmocka_unit_test(hybrid_presets_follow_the_core_type),
		cmocka_unit_test(hybrid_raw_events_name_a_core_type),
		cmocka_unit_test(only_listed_select_bits_pass),
		cmocka_unit_test(newer_select_bits_follow_each_core_types_cpuid),
		cmocka_unit_test(each_register_takes_only_its_valid_bits),
		cmocka_unit_test(extra_registers_may_be_out_of_reach),
		cmocka_unit_test(no_event_of_an_extra_register_passes_without_a_value),
		cmocka_unit_test(every_code_lands_on_a_real_counter),
	};

	return run_unit_tests(tests);
}
