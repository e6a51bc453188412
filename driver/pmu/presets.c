// SPDX-License-Identifier: GPL-2.0-only
/*
 * What each microarchitecture counts, and on which counters. A select reads
 * 0xUUEE, unit mask then event, as in perf's raw syntax.
 */
#include <linux/kernel.h>

#include "presets.h"

static const char *const preset_names[PMC_NR_PRESETS] = {
	[PMC_PRESET_CYCLES]			= "cycles",
	[PMC_PRESET_INSTRUCTIONS]		= "instructions",
	[PMC_PRESET_CACHE_REFERENCES]		= "cache-references",
	[PMC_PRESET_CACHE_MISSES]		= "cache-misses",
	[PMC_PRESET_BRANCHES]			= "branches",
	[PMC_PRESET_BRANCH_MISSES]		= "branch-misses",
	[PMC_PRESET_BUS_CYCLES]			= "bus-cycles",
	[PMC_PRESET_STALLED_CYCLES_FRONTEND]	= "stalled-cycles-frontend",
	[PMC_PRESET_STALLED_CYCLES_BACKEND]	= "stalled-cycles-backend",
	[PMC_PRESET_REF_CYCLES]			= "ref-cycles",
	[PMC_PRESET_BRANCHES_TAKEN]		= "branches-taken",
	[PMC_PRESET_BRANCHES_NOT_TAKEN]		= "branches-not-taken",
	[PMC_PRESET_BRANCH_MISSES_TAKEN]	= "branch-misses-taken",
	[PMC_PRESET_BRANCH_MISSES_NOT_TAKEN]	= "branch-misses-not-taken",
	[PMC_PRESET_FP_INSTRUCTIONS]		= "fp-instructions",
	[PMC_PRESET_DTLB_MISSES]		= "dTLB-load-misses",
	[PMC_PRESET_ITLB_MISSES]		= "iTLB-load-misses",
	[PMC_PRESET_TLB_MISSES]			= "tlb-misses",
	[PMC_PRESET_L1D_LOADS]			= "L1-dcache-loads",
	[PMC_PRESET_L1D_LOAD_MISSES]		= "L1-dcache-load-misses",
	[PMC_PRESET_L1D_STORES]			= "L1-dcache-stores",
	[PMC_PRESET_L1I_MISSES]			= "L1-icache-load-misses",
	[PMC_PRESET_L1D_STORE_MISSES]		= "L1-dcache-store-misses",
	[PMC_PRESET_L1D_PREFETCHES]		= "L1-dcache-prefetches",
	[PMC_PRESET_L1D_PREFETCH_MISSES]	= "L1-dcache-prefetch-misses",
	[PMC_PRESET_L1I_LOADS]			= "L1-icache-loads",
	[PMC_PRESET_L1I_PREFETCHES]		= "L1-icache-prefetches",
	[PMC_PRESET_LLC_LOADS]			= "LLC-loads",
	[PMC_PRESET_LLC_LOAD_MISSES]		= "LLC-load-misses",
	[PMC_PRESET_LLC_STORES]			= "LLC-stores",
	[PMC_PRESET_LLC_STORE_MISSES]		= "LLC-store-misses",
	[PMC_PRESET_LLC_PREFETCHES]		= "LLC-prefetches",
	[PMC_PRESET_LLC_PREFETCH_MISSES]	= "LLC-prefetch-misses",
	[PMC_PRESET_DTLB_LOADS]			= "dTLB-loads",
	[PMC_PRESET_DTLB_STORES]		= "dTLB-stores",
	[PMC_PRESET_DTLB_STORE_MISSES]		= "dTLB-store-misses",
	[PMC_PRESET_ITLB_LOADS]			= "iTLB-loads",
	[PMC_PRESET_NODE_LOADS]			= "node-loads",
	[PMC_PRESET_NODE_LOAD_MISSES]		= "node-load-misses",
	[PMC_PRESET_NODE_STORES]		= "node-stores",
	[PMC_PRESET_NODE_STORE_MISSES]		= "node-store-misses",
	[PMC_PRESET_NODE_PREFETCHES]		= "node-prefetches",
	[PMC_PRESET_NODE_PREFETCH_MISSES]	= "node-prefetch-misses",
};

const u64 pmc_intel_presets[PMC_NR_PRESETS] = {
	[PMC_PRESET_CYCLES]		= 0x003c,
	[PMC_PRESET_INSTRUCTIONS]	= 0x00c0,
	[PMC_PRESET_CACHE_REFERENCES]	= 0x4f2e,
	[PMC_PRESET_CACHE_MISSES]	= 0x412e,
	[PMC_PRESET_BRANCHES]		= 0x00c4,
	[PMC_PRESET_BRANCH_MISSES]	= 0x00c5,
	[PMC_PRESET_BUS_CYCLES]		= 0x013c,
	[PMC_PRESET_REF_CYCLES]		= PMC_FIXED_SELECT(2),
};

static const u64 amd_presets[PMC_NR_PRESETS] = {
	[PMC_PRESET_CYCLES]		= 0x0076,
	[PMC_PRESET_INSTRUCTIONS]	= 0x00c0,
	[PMC_PRESET_BRANCHES]		= 0x00c2,
	[PMC_PRESET_BRANCH_MISSES]	= 0x00c3,
};

/*
 * The groups that make up a table of presets. 0 is an event that the core lacks. From Nehalem
 * on, Intel's LLC and node presets are off-core events, and are in offcore.c.
 */
#define CACHE(refcount, misses) \
	[PMC_PRESET_CACHE_REFERENCES] = (refcount), [PMC_PRESET_CACHE_MISSES] = (misses)
#define STALLS(frontend, backend) \
	[PMC_PRESET_STALLED_CYCLES_FRONTEND] = (frontend), \
	[PMC_PRESET_STALLED_CYCLES_BACKEND] = (backend)
#define TAKEN(all, missed) \
	[PMC_PRESET_BRANCHES_TAKEN] = (all), [PMC_PRESET_BRANCH_MISSES_TAKEN] = (missed)
#define NOT_TAKEN(all, missed) \
	[PMC_PRESET_BRANCHES_NOT_TAKEN] = (all), [PMC_PRESET_BRANCH_MISSES_NOT_TAKEN] = (missed)
#define TLB(data, code) \
	[PMC_PRESET_DTLB_MISSES] = (data), [PMC_PRESET_ITLB_MISSES] = (code)
#define L1D(loads, load_misses, stores) \
	[PMC_PRESET_L1D_LOADS] = (loads), [PMC_PRESET_L1D_LOAD_MISSES] = (load_misses), \
	[PMC_PRESET_L1D_STORES] = (stores)
#define L1I(misses) \
	[PMC_PRESET_L1I_MISSES] = (misses)
#define L1D_STORE_MISSES(misses) \
	[PMC_PRESET_L1D_STORE_MISSES] = (misses)
#define L1D_PREFETCHES(all, misses) \
	[PMC_PRESET_L1D_PREFETCHES] = (all), [PMC_PRESET_L1D_PREFETCH_MISSES] = (misses)
#define L1I_PREFETCHES(all) \
	[PMC_PRESET_L1I_PREFETCHES] = (all)
#define FETCHES(cache, tlb) \
	[PMC_PRESET_L1I_LOADS] = (cache), [PMC_PRESET_ITLB_LOADS] = (tlb)
#define DTLB(loads, stores, store_misses) \
	[PMC_PRESET_DTLB_LOADS] = (loads), [PMC_PRESET_DTLB_STORES] = (stores), \
	[PMC_PRESET_DTLB_STORE_MISSES] = (store_misses)
#define LLC(loads, load_misses, stores, store_misses) \
	[PMC_PRESET_LLC_LOADS] = (loads), [PMC_PRESET_LLC_LOAD_MISSES] = (load_misses), \
	[PMC_PRESET_LLC_STORES] = (stores), [PMC_PRESET_LLC_STORE_MISSES] = (store_misses)
#define FP(instructions) \
	[PMC_PRESET_FP_INSTRUCTIONS] = (instructions)
#define REFERENCE(cycles) \
	[PMC_PRESET_REF_CYCLES] = (cycles)

/* The cycles in which @select does not occur: counter mask 1, inverted. */
#define WITHOUT(select)		((select) | BIT_ULL(24) | PMC_SELECT_INVERT)
#define STARTS_OF(select)	((select) | PMC_SELECT_EDGE)

static const u64 core2_presets[PMC_NR_PRESETS] = {
	TAKEN(0x0cc4, 0x08c4), NOT_TAKEN(0x03c4, 0x02c4),
	TLB(0x0208, 0x1282), L1D(0x0f40, 0x0140, 0x0f41), L1I(0x0081),
	L1D_STORE_MISSES(0x0141), L1D_PREFETCHES(0x104e, 0), FETCHES(0x0080, 0x00c0),
	DTLB(0x0f40, 0x0f41, 0x0808), LLC(0x4f29, 0x4129, 0x4f2a, 0x412a),
};

static const u64 nehalem_presets[PMC_NR_PRESETS] = {
	STALLS(WITHOUT(0x010e), WITHOUT(0x3fb1)),
	TLB(0x0208, 0x0285), L1D(0x010b, 0x0151, 0x020b), L1I(0x0280),
	L1D_STORE_MISSES(0x0251), L1D_PREFETCHES(0x014e, 0x024e), FETCHES(0x0380, 0x01c0),
	DTLB(0x010b, 0x020b, 0x010c),
};

static const u64 sandy_bridge_presets[PMC_NR_PRESETS] = {
	STALLS(WITHOUT(0x010e), WITHOUT(0x01b1)), TAKEN(0x20c4, 0x20c5), NOT_TAKEN(0x10c4, 0x10c5),
	TLB(0x0208, 0x0285), L1D(0x81d0, 0x0151, 0x82d0), L1I(0x0280),
	L1D_STORE_MISSES(0x0851), L1D_PREFETCHES(0, 0x024e), FETCHES(0, 0x1085),
	DTLB(0x81d0, 0x82d0, 0x0149),
};

static const u64 ivy_bridge_presets[PMC_NR_PRESETS] = {
	STALLS(WITHOUT(0x010e), 0), TAKEN(0x20c4, 0x20c5), NOT_TAKEN(0x10c4, 0),
	TLB(0x8208, 0x0285), L1D(0x81d0, 0x0151, 0x82d0), L1I(0x0280),
	L1D_STORE_MISSES(0x0851), L1D_PREFETCHES(0, 0x024e), FETCHES(0, 0x1085),
	DTLB(0x81d0, 0x82d0, 0x0149),
};

static const u64 haswell_presets[PMC_NR_PRESETS] = {
	TAKEN(0x20c4, 0x20c5), NOT_TAKEN(0x10c4, 0),
	TLB(0x0e08, 0x0e85), L1D(0x81d0, 0x0151, 0x82d0), L1I(0x0280),
	FETCHES(0, 0x6085), DTLB(0x81d0, 0x82d0, 0x0149),
};

static const u64 skylake_presets[PMC_NR_PRESETS] = {
	TAKEN(0x20c4, 0x20c5), NOT_TAKEN(0x10c4, 0),
	TLB(0x0e08, 0x0e85), L1D(0x81d0, 0x0151, 0x82d0), L1I(0x0283),
	FETCHES(0, 0x2085), DTLB(0x81d0, 0x82d0, 0x0e49),
};

static const u64 sunny_cove_presets[PMC_NR_PRESETS] = {
	TAKEN(0x20c4, 0x20c5), NOT_TAKEN(0x10c4, 0x10c5),
	TLB(0x0e08, 0x0e85), L1D(0x81d0, 0x0151, 0x82d0), L1I(0x0283),
	DTLB(0x81d0, 0x82d0, 0x0e49),
};

static const u64 golden_cove_presets[PMC_NR_PRESETS] = {
	TAKEN(0x20c4, 0x20c5), NOT_TAKEN(0x10c4, 0x10c5),
	TLB(0x0e12, 0x0e11), L1D(0x81d0, 0xe124, 0x82d0), L1I(0xe424),
	DTLB(0x81d0, 0x82d0, 0x0e13),
};

static const u64 cougar_cove_presets[PMC_NR_PRESETS] = {
	TAKEN(0xfbc4, 0xfbc5), NOT_TAKEN(0x04c4, 0x04c5),
	TLB(0x0e12, 0x0e11), L1D(0x81d0, 0xe124, 0x82d0), L1I(0xe424),
	DTLB(0x81d0, 0x82d0, 0x0e13),
};

static const u64 panther_cove_presets[PMC_NR_PRESETS] = {
	TLB(0x0e12, 0x0e11), L1D(0x81d0, 0xe124, 0x82d0), L1I(0xe424),
	DTLB(0x81d0, 0x82d0, 0x0e13),
};

static const u64 bonnell_presets[PMC_NR_PRESETS] = {
	TAKEN(0x0cc4, 0x08c4), NOT_TAKEN(0x03c4, 0x02c4),
	TLB(0x0508, 0x0282), L1D(0xa140, 0, 0xa240), L1I(0x0280),
	FETCHES(0x0380, 0x00c0), DTLB(0xa140, 0xa240, 0x0608), LLC(0x4f29, 0x4129, 0x4f2a, 0x412a),
};

static const u64 silvermont_presets[PMC_NR_PRESETS] = {
	TAKEN(0x80c4, 0),
	TLB(STARTS_OF(0x0105), STARTS_OF(0x0205)), L1D(0x4004, 0x0104, 0x8004), L1I(0x0280),
	FETCHES(0x0380, 0x00c0),
};

static const u64 knights_landing_presets[PMC_NR_PRESETS] = {
	TLB(STARTS_OF(0x0105), STARTS_OF(0x0205)), L1D(0x4004, 0x0104, 0x8004), L1I(0x0280),
	FETCHES(0x0380, 0x00c0),
};

static const u64 goldmont_presets[PMC_NR_PRESETS] = {
	TAKEN(0x80c4, 0), TLB(0, 0x0481), L1D(0x81d0, 0x08d1, 0x82d0), L1I(0x0280),
	FETCHES(0x0380, 0x00c0), DTLB(0x81d0, 0x82d0, 0),
};

static const u64 goldmont_plus_presets[PMC_NR_PRESETS] = {
	TAKEN(0x80c4, 0), TLB(0x0e08, 0x0e85), L1D(0x81d0, 0x08d1, 0x82d0), L1I(0x0280),
	FETCHES(0x0380, 0x00c0), DTLB(0x81d0, 0x82d0, 0x0e49),
};

static const u64 tremont_presets[PMC_NR_PRESETS] = {
	TLB(0x0e08, 0x0e85), L1D(0x81d0, 0x08d1, 0x82d0), L1I(0x0280),
	FETCHES(0x0380, 0), DTLB(0x81d0, 0x82d0, 0x0e49),
};

static const u64 gracemont_presets[PMC_NR_PRESETS] = {
	TAKEN(0xc0c4, 0x80c5), TLB(0x0e08, 0x0e85), L1D(0x81d0, 0x08d1, 0x82d0), L1I(0x0280),
	FETCHES(0x0380, 0), DTLB(0x81d0, 0x82d0, 0x0e49),
};

static const u64 crestmont_presets[PMC_NR_PRESETS] = {
	TAKEN(0xc0c4, 0x80c5), TLB(0x0e08, 0x0e85), L1D(0x81d0, 0x40d1, 0x82d0), L1I(0x0280),
	FETCHES(0x0380, 0), DTLB(0x81d0, 0x82d0, 0x0e49),
};

static const u64 skymont_presets[PMC_NR_PRESETS] = {
	TAKEN(0xc0c4, 0x80c5), NOT_TAKEN(0x7fc4, 0x7fc5),
	TLB(0x0e08, 0x0e85), L1D(0x81d0, 0x40d1, 0x82d0), L1I(0x0280),
	FETCHES(0x0380, 0), DTLB(0x81d0, 0x82d0, 0x0e49),
};

static const u64 darkmont_presets[PMC_NR_PRESETS] = {
	TAKEN(0xfbc4, 0), NOT_TAKEN(0x04c4, 0x04c5),
	TLB(0x0e08, 0x0e85), L1D(0x81d0, 0x40d1, 0x82d0), L1I(0x0280),
	FETCHES(0x0380, 0), DTLB(0x81d0, 0x82d0, 0x0e49),
};

static const u64 arctic_wolf_presets[PMC_NR_PRESETS] = {
	NOT_TAKEN(0x04c4, 0), TLB(0x0e08, 0), L1D(0x81d0, 0, 0x82d0), L1I(0x0280),
	FETCHES(0x0380, 0), DTLB(0x81d0, 0x82d0, 0x0e49),
};

static const u64 k8_presets[PMC_NR_PRESETS] = {
	CACHE(0x077d, 0x077e), STALLS(0x00d0, 0x00d1), TAKEN(0x00c4, 0x00c5), FP(0x0fcb),
	TLB(0x0046, 0x0085), L1D(0x0040, 0x0041, 0), L1I(0x0081),
	L1D_PREFETCHES(0x0267, 0x0167), L1I_PREFETCHES(0x014b), FETCHES(0x0080, 0x0080),
	DTLB(0x0040, 0, 0), LLC(0x037d, 0x037e, 0x017f, 0),
};

static const u64 k10_presets[PMC_NR_PRESETS] = {
	CACHE(0x077d, 0x077e), STALLS(0x00d0, 0x00d1), TAKEN(0x00c4, 0x00c5), FP(0x07cb),
	TLB(0x0746, 0x0385), L1D(0x0040, 0x0041, 0), L1I(0x0081),
	L1D_PREFETCHES(0x0267, 0x0167), L1I_PREFETCHES(0x014b), FETCHES(0x0080, 0x0080),
	DTLB(0x0040, 0, 0), LLC(0x037d, 0x037e, 0x017f, 0),
};

static const u64 bobcat_presets[PMC_NR_PRESETS] = {
	CACHE(0x037d, 0x037e), TAKEN(0x00c4, 0x00c5), FP(0x03cb),
	TLB(0x0846, 0x0385), L1D(0x0040, 0x0041, 0), L1I(0x0081),
	L1I_PREFETCHES(0x014b), FETCHES(0x0080, 0x0080), DTLB(0x0040, 0, 0),
	LLC(0x037d, 0x037e, 0x017f, 0),
};

/* Its L2 cache is shared, and has counters of its own. */
static const u64 jaguar_presets[PMC_NR_PRESETS] = {
	TAKEN(0x00c4, 0x00c5), FP(0x03cb), TLB(0x0846, 0x0385), L1D(0x0040, 0x0041, 0), L1I(0x0081),
	L1I_PREFETCHES(0x014b), FETCHES(0x0080, 0x0080), DTLB(0x0040, 0, 0),
};

static const u64 bulldozer_presets[PMC_NR_PRESETS] = {
	CACHE(0x077d, 0x077e), STALLS(0x00d0, 0x00d1), TAKEN(0x00c4, 0x00c5), FP(0x07cb),
	TLB(0x0746, 0x0785), L1D(0x0040, 0x0141, 0), L1I(0x0081),
	L1D_PREFETCHES(0x0267, 0), L1I_PREFETCHES(0x014b), FETCHES(0x0080, 0x0080),
	DTLB(0x0040, 0, 0), LLC(0x037d, 0x037e, 0x017f, 0),
};

static const u64 zen1_presets[PMC_NR_PRESETS] = {
	CACHE(0xff60, 0x0964), STALLS(0x0287, 0x0187), TAKEN(0x00c4, 0x00c5), FP(0x07cb),
	TLB(0xf045, 0xff85), L1D(0x0040, 0xc860, 0), L1I(0x0081),
	L1D_PREFETCHES(0xff5a, 0), FETCHES(0x0080, 0x0084), DTLB(0xff45, 0, 0),
};

static const u64 zen2_presets[PMC_NR_PRESETS] = {
	CACHE(0xff60, 0x0964), STALLS(0x00a9, 0), TAKEN(0x00c4, 0x00c5), FP(0x07cb),
	TLB(0xf045, 0xff85), L1D(0x0040, 0xc860, 0), L1I(0x0081),
	L1D_PREFETCHES(0xff5a, 0), FETCHES(0x0080, 0x0084), DTLB(0xff45, 0, 0),
};

static const u64 zen4_presets[PMC_NR_PRESETS] = {
	CACHE(0xff60, 0x0964), STALLS(0x00a9, 0), TAKEN(0x00c4, 0x00c5), FP(0x07cb),
	TLB(0xf045, 0x0f85), L1D(0x0040, 0xc860, 0), L1I(0x0081), REFERENCE(0x100000120),
	L1D_PREFETCHES(0xff5a, 0), FETCHES(0x0080, 0x0084), DTLB(0xff45, 0, 0),
};

static const u64 zen6_presets[PMC_NR_PRESETS] = {
	CACHE(0xff60, 0x0964), STALLS(0x00a9, 0), TAKEN(0x00c4, 0x00c5),
	TLB(0xf045, 0x0f85), L1D(0x0040, 0xc860, 0), L1I(0x0081), REFERENCE(0x100000120),
	L1D_PREFETCHES(0xff5a, 0), FETCHES(0x0080, 0x0084), DTLB(0xff45, 0, 0),
};

/* The events that a rule is about. */
#define EVENTS(from, to)	.first = (from), .last = (to)
#define EVENT(number)		.first = (number)
#define UMASK(value)		.umask = (value), .umask_bits = 0xff

#define ONLY(counter)		.counters = BIT(counter)
#define AMONG(low, high)	.counters = GENMASK(high, low)
#define ANYWHERE		.counters = PMC_GENERAL_MASK
#define EXTRA_MSR		.reason = PMC_REASON_EXTRA_MSR
#define NORTHBRIDGE		.reason = PMC_REASON_NOT_PER_CORE

static const struct pmc_rule core2_rules[] = {
	{ EVENT(0x10), ONLY(0) },
	{ EVENTS(0x11, 0x13), ONLY(1) },
	{ EVENT(0x14), ONLY(0) },
	{ EVENT(0x18), ONLY(0) },
	{ EVENT(0x19), ONLY(1) },
	{ EVENT(0xa1), ONLY(0) },
	{ EVENT(0xc9), ONLY(0) },
	{ EVENT(0xcb), ONLY(0) },
	{}
};

static const struct pmc_rule nehalem_rules[] = {
	{ EVENT(0x0b), UMASK(0x10), EXTRA_MSR },
	{ EVENTS(0x40, 0x43), AMONG(0, 1) },
	{ EVENT(0x48), AMONG(0, 1) },
	{ EVENTS(0x4c, 0x53), AMONG(0, 1) },
	{ EVENT(0x63), AMONG(0, 1) },
	{ EVENT(0xb7), EXTRA_MSR },
	{}
};

static const struct pmc_rule westmere_rules[] = {
	{ EVENT(0x0b), UMASK(0x10), EXTRA_MSR },
	{ EVENTS(0x4c, 0x4e), AMONG(0, 1) },
	{ EVENTS(0x51, 0x52), AMONG(0, 1) },
	{ EVENT(0x60), ONLY(0) },
	{ EVENT(0x63), AMONG(0, 1) },
	{ EVENT(0xb3), ONLY(0) },
	{ EVENT(0xb7), EXTRA_MSR },
	{ EVENT(0xbb), EXTRA_MSR },
	{}
};

/* What holds from Sandy Bridge to Skylake. These have eight counters when SMT is off. */
static const struct pmc_rule bridge_rules[] = {
	{ EVENT(0xb7), EXTRA_MSR },
	{ EVENT(0xbb), EXTRA_MSR },
	{ EVENT(0xc0), UMASK(0x01), ONLY(1) },
	{ EVENT(0xcd), UMASK(0x01), EXTRA_MSR },
	{ EVENTS(0xd0, 0xd3), AMONG(0, 3) },
	{}
};

static const struct pmc_rule sandy_bridge_rules[] = {
	{ EVENT(0x48), ONLY(2) },
	{ EVENT(0xa3), UMASK(0x02), ONLY(2) },
	{ EVENT(0xa3), UMASK(0x06), ONLY(2) },
	{ EVENT(0xa3), AMONG(0, 3) },
	{ EVENT(0xcd), ONLY(3) },
	{}
};

/* Also for Haswell and Broadwell, whose own limits these include. */
static const struct pmc_rule ivy_bridge_rules[] = {
	{ EVENT(0x48), UMASK(0x01), ONLY(2) },
	{ EVENT(0x79), UMASK(0x02), AMONG(0, 3) },
	{ EVENT(0x9c), UMASK(0x01), AMONG(0, 3) },
	{ EVENT(0xa3), .umask = 0x08, .umask_bits = 0x08, ONLY(2) },
	{ EVENT(0xa3), AMONG(0, 3) },
	{ EVENT(0xcd), ONLY(3) },
	{}
};

static const struct pmc_rule skylake_rules[] = {
	{ EVENT(0xc6), EXTRA_MSR },
	{ EVENT(0xcd), AMONG(0, 3) },
	{}
};

static const struct pmc_rule sunny_cove_rules[] = {
	{ EVENTS(0x03, 0x0a), AMONG(0, 3) },
	{ EVENTS(0x1f, 0x28), AMONG(0, 3) },
	{ EVENT(0x32), AMONG(0, 3) },
	{ EVENTS(0x48, 0x56), AMONG(0, 3) },
	{ EVENTS(0x60, 0x8b), AMONG(0, 3) },
	{ EVENT(0xa3), UMASK(0x04), ANYWHERE },
	{ EVENT(0xa3), UMASK(0x10), ANYWHERE },
	{ EVENT(0xa3), UMASK(0x14), ANYWHERE },
	{ EVENT(0xa3), AMONG(0, 3) },
	{ EVENTS(0xa8, 0xb0), AMONG(0, 3) },
	{ EVENT(0xb7), EXTRA_MSR },
	{ EVENT(0xbb), EXTRA_MSR },
	{ EVENTS(0xb8, 0xbd), AMONG(0, 3) },
	{ EVENT(0xc6), EXTRA_MSR },
	{ EVENT(0xcd), UMASK(0x01), EXTRA_MSR },
	{ EVENTS(0xd0, 0xe6), AMONG(0, 3) },
	{ EVENTS(0xef, 0xf4), AMONG(0, 3) },
	{}
};

/* What holds from Golden Cove on. */
static const struct pmc_rule cove_rules[] = {
	{ EVENTS(0x2a, 0x2b), EXTRA_MSR },
	{ EVENT(0xa4), UMASK(0x04), ONLY(0) },
	{ EVENT(0xa4), UMASK(0x08), ONLY(0) },
	{ EVENT(0xad), UMASK(0x40), EXTRA_MSR },
	{ EVENT(0xc2), UMASK(0x04), EXTRA_MSR },
	{ EVENT(0xc6), EXTRA_MSR },
	{ EVENT(0xcd), UMASK(0x01), EXTRA_MSR },
	{}
};

static const struct pmc_rule golden_cove_rules[] = {
	{ EVENT(0x2e), ANYWHERE },
	{ EVENT(0x3c), ANYWHERE },
	{ EVENTS(0x01, 0x8f), AMONG(0, 3) },
	{ EVENT(0xa3), UMASK(0x04), ANYWHERE },
	{ EVENT(0xa3), UMASK(0x10), ANYWHERE },
	{ EVENT(0xa3), AMONG(0, 3) },
	{ EVENT(0xcd), UMASK(0x02), ONLY(0) },
	{ EVENT(0xce), ONLY(0) },
	{ EVENTS(0xd0, 0xdf), AMONG(0, 3) },
	{}
};

static const struct pmc_rule lion_cove_rules[] = {
	{ EVENT(0x20), AMONG(0, 3) },
	{ EVENT(0x48), UMASK(0x01), ONLY(2) },
	{ EVENT(0x75), UMASK(0x01), ONLY(2) },
	{ EVENT(0xa3), UMASK(0x08), ONLY(2) },
	{ EVENT(0xa3), UMASK(0x0c), ONLY(2) },
	{ EVENT(0xa4), UMASK(0x10), ONLY(3) },
	{ EVENT(0xb1), UMASK(0x01), ONLY(3) },
	{ EVENT(0xcd), UMASK(0x02), AMONG(0, 1) },
	{ EVENT(0xd0), UMASK(0x87), ANYWHERE },
	{ EVENTS(0xd0, 0xdf), AMONG(0, 3) },
	{ EVENT(0xe0), UMASK(0x00), AMONG(0, 3) },
	{}
};

/* Also for Coyote Cove. */
static const struct pmc_rule panther_cove_rules[] = {
	{ EVENT(0x20), AMONG(0, 3) },
	{ EVENT(0x46), UMASK(0x04), AMONG(0, 3) },
	{ EVENTS(0x46, 0x47), UMASK(0x08), AMONG(0, 3) },
	{ EVENT(0x48), UMASK(0x01), AMONG(0, 3) },
	{ EVENT(0x4f), EXTRA_MSR },
	{ EVENT(0x75), UMASK(0x02), AMONG(0, 3) },
	{ EVENT(0x76), UMASK(0x01), AMONG(0, 3) },
	{ EVENT(0x79), AMONG(0, 3) },
	{ EVENT(0xa4), UMASK(0x10), ONLY(3) },
	{ EVENT(0xb1), UMASK(0x01), ONLY(3) },
	{ EVENT(0xb2), AMONG(0, 3) },
	{ EVENT(0xcd), UMASK(0x02), AMONG(0, 1) },
	{ EVENT(0xce), ONLY(0) },
	{ EVENTS(0xd0, 0xd1), AMONG(0, 3) },
	{ EVENT(0xd4), AMONG(0, 3) },
	{ EVENT(0xd6), EXTRA_MSR },
	{ EVENT(0xdf), AMONG(0, 3) },
	{}
};

static const struct pmc_rule atom_rules[] = {
	{ EVENT(0x27), EXTRA_MSR },
	{ EVENT(0xb7), EXTRA_MSR },
	{ EVENT(0xd0), UMASK(0x05), EXTRA_MSR },
	{}
};

static const struct pmc_rule arctic_wolf_rules[] = {
	{ EVENT(0x75), UMASK(0x01), ONLY(0) },
	{ EVENT(0x75), UMASK(0x02), ONLY(1) },
	{ EVENT(0xd3), UMASK(0x21), ONLY(0) },
	{ EVENT(0xd3), UMASK(0x22), ONLY(0) },
	{}
};

static const struct pmc_rule northbridge_rules[] = {
	{ EVENTS(0x0e0, 0x0ff), NORTHBRIDGE },
	{ EVENTS(0x1e0, 0x1ff), NORTHBRIDGE },
	{ EVENTS(0x4e0, 0x4ff), NORTHBRIDGE },
	{}
};

/* Events 000 and 004 suit more counters with some unit masks; counter 3 is right for all. */
static const struct pmc_rule bulldozer_rules[] = {
	{ EVENT(0x000), ONLY(3) },
	{ EVENTS(0x003, 0x004), ONLY(3) },
	{ EVENT(0x00b), ONLY(3) },
	{ EVENT(0x00d), ONLY(3) },
	{ EVENTS(0x001, 0x01f), AMONG(3, 5) },
	{ EVENT(0x023), AMONG(0, 2) },
	{ EVENT(0x02d), ONLY(3) },
	{ EVENT(0x02e), .counters = BIT(0) | BIT(3) },
	{ EVENT(0x031), AMONG(0, 2) },
	{ EVENT(0x043), AMONG(0, 2) },
	{ EVENTS(0x045, 0x046), AMONG(0, 2) },
	{ EVENTS(0x054, 0x055), AMONG(0, 2) },
	{ EVENT(0x08f), ONLY(0) },
	{ EVENTS(0x060, 0x09f), AMONG(0, 2) },
	{ EVENTS(0x0d0, 0x0da), AMONG(0, 2) },
	{ EVENTS(0x187, 0x188), ONLY(0) },
	{ EVENTS(0x160, 0x19f), AMONG(0, 2) },
	{ EVENT(0x1c0), AMONG(3, 5) },
	{ EVENT(0x1d6), ANYWHERE },
	{ EVENT(0x1d8), ANYWHERE },
	{ EVENTS(0x1d0, 0x1df), AMONG(0, 2) },
	{}
};

/* More floating-point operations can retire in a cycle than one counter can add. */
static const struct pmc_rule zen_rules[] = {
	{ EVENT(0x003), ANYWHERE, .paired = true },
	{}
};

/*
 * Nehalem and Haswell flood the CPU with interrupts if a counter is armed fewer than 32 events
 * from its overflow. Haswell and Broadwell need over 100 for event C0/01 (HSW11, BDM11).
 */
const struct pmc_uarch pmc_uarchs[PMC_NR_UARCHS] = {
	[PMC_UNKNOWN]		= { "unknown", NULL },
	[PMC_YONAH]		= { "Yonah", NULL },
	[PMC_CORE2]		= { "Core 2", core2_presets, { core2_rules } },
	[PMC_NEHALEM]		= { "Nehalem", nehalem_presets, { nehalem_rules },
				    .min_preload = 32 },
	[PMC_WESTMERE]		= { "Westmere", nehalem_presets, { westmere_rules } },
	[PMC_SANDY_BRIDGE]	= { "Sandy Bridge", sandy_bridge_presets,
				    { bridge_rules, sandy_bridge_rules } },
	[PMC_IVY_BRIDGE]	= { "Ivy Bridge", ivy_bridge_presets,
				    { bridge_rules, ivy_bridge_rules } },
	[PMC_HASWELL]		= { "Haswell", haswell_presets,
				    { bridge_rules, ivy_bridge_rules }, .min_preload = 128 },
	[PMC_BROADWELL]		= { "Broadwell", haswell_presets,
				    { bridge_rules, ivy_bridge_rules }, .min_preload = 128 },
	[PMC_SKYLAKE]		= { "Skylake", skylake_presets, { bridge_rules, skylake_rules } },
	[PMC_SUNNY_COVE]	= { "Sunny Cove", sunny_cove_presets, { sunny_cove_rules } },
	[PMC_GOLDEN_COVE]	= { "Golden Cove", golden_cove_presets,
				    { cove_rules, golden_cove_rules } },
	[PMC_REDWOOD_COVE]	= { "Redwood Cove", golden_cove_presets,
				    { cove_rules, golden_cove_rules } },
	[PMC_LION_COVE]		= { "Lion Cove", golden_cove_presets,
				    { cove_rules, lion_cove_rules } },
	[PMC_COUGAR_COVE]	= { "Cougar Cove", cougar_cove_presets,
				    { cove_rules, lion_cove_rules } },
	[PMC_PANTHER_COVE]	= { "Panther Cove", panther_cove_presets,
				    { cove_rules, panther_cove_rules } },
	[PMC_COYOTE_COVE]	= { "Coyote Cove", cougar_cove_presets,
				    { cove_rules, panther_cove_rules } },
	[PMC_BONNELL]		= { "Bonnell", bonnell_presets },
	[PMC_SILVERMONT]	= { "Silvermont", silvermont_presets, { atom_rules } },
	[PMC_KNIGHTS_LANDING]	= { "Knights Landing", knights_landing_presets, { atom_rules } },
	[PMC_GOLDMONT]		= { "Goldmont", goldmont_presets, { atom_rules } },
	[PMC_GOLDMONT_PLUS]	= { "Goldmont Plus", goldmont_plus_presets, { atom_rules } },
	[PMC_TREMONT]		= { "Tremont", tremont_presets, { atom_rules } },
	[PMC_GRACEMONT]		= { "Gracemont", gracemont_presets, { atom_rules } },
	[PMC_CRESTMONT]		= { "Crestmont", crestmont_presets, { atom_rules } },
	[PMC_SKYMONT]		= { "Skymont", skymont_presets, { atom_rules } },
	[PMC_DARKMONT]		= { "Darkmont", darkmont_presets, { atom_rules } },
	[PMC_ARCTIC_WOLF]	= { "Arctic Wolf", arctic_wolf_presets,
				    { atom_rules, arctic_wolf_rules } },
	[PMC_K8]		= { "K8", k8_presets, { northbridge_rules } },
	[PMC_K10]		= { "K10", k10_presets, { northbridge_rules } },
	[PMC_BOBCAT]		= { "Bobcat", bobcat_presets, { northbridge_rules } },
	[PMC_BULLDOZER]		= { "Bulldozer", bulldozer_presets,
				    { northbridge_rules, bulldozer_rules } },
	[PMC_JAGUAR]		= { "Jaguar", jaguar_presets, { northbridge_rules } },
	[PMC_ZEN]		= { "Zen", NULL, { zen_rules } },
	[PMC_ZEN1]		= { "Zen 1", zen1_presets, { zen_rules } },
	[PMC_ZEN2]		= { "Zen 2", zen2_presets, { zen_rules } },
	[PMC_ZEN3]		= { "Zen 3", zen2_presets, { zen_rules } },
	[PMC_ZEN4]		= { "Zen 4", zen4_presets, { zen_rules } },
	[PMC_ZEN5]		= { "Zen 5", zen4_presets, { zen_rules } },
	[PMC_ZEN6]		= { "Zen 6", zen6_presets, { zen_rules } },
};

u64 pmc_preset_select(u8 vendor, const struct pmc_uarch *uarch, unsigned int preset)
{
	if (uarch->presets && uarch->presets[preset])
		return uarch->presets[preset];
	return vendor == PMC_VENDOR_INTEL ? pmc_intel_presets[preset] : amd_presets[preset];
}

const char *pmc_preset_name(unsigned int preset)
{
	return preset < PMC_NR_PRESETS ? preset_names[preset] : NULL;
}
