// SPDX-License-Identifier: GPL-2.0-only
/*
 * The off-core values of Intel's LLC and node presets. Each is a kind of request, in the low
 * bits, with the responses to it that are counted. They select what perf does in Linux 7.3.
 */
#include <linux/kernel.h>

#include "extra.h"

#define DEMAND_READ	BIT(0)
#define DEMAND_RFO	BIT(1)	/* a read for ownership, which precedes a store */
#define ANY_RESPONSE	BIT(16)

enum operation { LOAD, STORE, PREFETCH, NR_OPERATIONS };
enum outcome { LLC_ACCESS, LLC_MISS, NODE_ACCESS, NODE_MISS, NR_OUTCOMES };

static const u8 presets[NR_OPERATIONS][NR_OUTCOMES] = {
	[LOAD]		= { PMC_PRESET_LLC_LOADS, PMC_PRESET_LLC_LOAD_MISSES,
			    PMC_PRESET_NODE_LOADS, PMC_PRESET_NODE_LOAD_MISSES },
	[STORE]		= { PMC_PRESET_LLC_STORES, PMC_PRESET_LLC_STORE_MISSES,
			    PMC_PRESET_NODE_STORES, PMC_PRESET_NODE_STORE_MISSES },
	[PREFETCH]	= { PMC_PRESET_LLC_PREFETCHES, PMC_PRESET_LLC_PREFETCH_MISSES,
			    PMC_PRESET_NODE_PREFETCHES, PMC_PRESET_NODE_PREFETCH_MISSES },
};

/* The responses follow @request in the order of enum outcome. 0 is one that the core lacks. */
#define REQUEST(request, ...)	{ (request), { __VA_ARGS__ } }
#define DEMAND(...)		{ REQUEST(DEMAND_READ, __VA_ARGS__), \
				  REQUEST(DEMAND_RFO, __VA_ARGS__) }
#define ALL(load, store, ...)	{ REQUEST(load, __VA_ARGS__), REQUEST(store, __VA_ARGS__), \
				  REQUEST(0x30, __VA_ARGS__) }

/* What several rows have. */
#define NEHALEM		ALL(0x01, 0x0a, 0xf700, 0xf000, 0x7000, 0x2000)
#define BRIDGE		ALL(0x81, 0x102, ANY_RESPONSE, 0x3fffc00000, 0x1fffc00000, 0x1fff800000)
#define SKYLAKE		DEMAND(0x3fc0010000, 0x3ffc020000, 0x1fc4000000, 0x1ff8000000)
#define XEON_LOCAL	0x104000000
#define XEON_REMOTE	0x730000000
#define XEON(...)	{ REQUEST(DEMAND_READ, ANY_RESPONSE, 0x3fbfc00000, \
				  XEON_LOCAL, XEON_REMOTE), \
			  REQUEST(DEMAND_RFO, 0x3f3ffc0000, 0x3f3fc00000, __VA_ARGS__) }

/* The first row that matches holds. */
static const struct row {
	u8 uarch;
	u8 models[2];	/* zeroes for all */
	struct {
		u16 request;
		u64 responses[NR_OUTCOMES];
	} operations[NR_OPERATIONS];
} rows[] = {
	{ PMC_NEHALEM, {}, NEHALEM },
	{ PMC_WESTMERE, {}, NEHALEM },
	{ PMC_SANDY_BRIDGE, {}, BRIDGE },
	{ PMC_IVY_BRIDGE, {}, BRIDGE },
	{ PMC_HASWELL, {}, DEMAND(ANY_RESPONSE, 0x3fb8400000, 0x1f80400000, 0x1fb8000000) },
	{ PMC_BROADWELL, {}, DEMAND(ANY_RESPONSE, 0x1fbc000000, 0x1f84000000, 0x1fb8000000) },
	{ PMC_SKYLAKE, {}, SKYLAKE },

	{ PMC_SUNNY_COVE, { 0x6a, 0x6c }, XEON(XEON_LOCAL, XEON_REMOTE) },
	{ PMC_GOLDEN_COVE, { 0x8f, 0xcf }, XEON(0) },
	{ PMC_REDWOOD_COVE, { 0xad, 0xae }, XEON(0) },

	{ PMC_SUNNY_COVE, {}, SKYLAKE },
	{ PMC_GOLDEN_COVE, {}, DEMAND(ANY_RESPONSE, 0x3fbfc00000) },
	{ PMC_REDWOOD_COVE, {}, DEMAND(ANY_RESPONSE, 0x3fbfc00000) },
	{ PMC_LION_COVE, { 0xc5, 0xc6 }, DEMAND(ANY_RESPONSE, 0xfe7f8000000) },
	{ PMC_LION_COVE, {}, DEMAND(ANY_RESPONSE, 0x9e7fa000000) },
	{ PMC_COUGAR_COVE, {}, DEMAND(ANY_RESPONSE, 0x9e7fa000000) },

	{ PMC_SILVERMONT, {},
	  { REQUEST(DEMAND_READ, ANY_RESPONSE), REQUEST(DEMAND_RFO, ANY_RESPONSE, 0x3680000000),
	    REQUEST(0x30, ANY_RESPONSE, 0x3680000000) } },
	{ PMC_KNIGHTS_LANDING, {}, DEMAND(ANY_RESPONSE) },
	{ PMC_GOLDMONT, {}, ALL(DEMAND_READ, DEMAND_RFO, ANY_RESPONSE, 0x3600000000) },
	{ PMC_GOLDMONT_PLUS, {}, DEMAND(ANY_RESPONSE, 0x3600000000) },
	{ PMC_TREMONT, {}, DEMAND(ANY_RESPONSE, 0x3f04000000) },
	{ PMC_GRACEMONT, {}, DEMAND(ANY_RESPONSE, 0x3f84400000) },
	{ PMC_CRESTMONT, {}, DEMAND(ANY_RESPONSE, 0x3fbfc00000) },
	{ PMC_SKYMONT, {}, DEMAND(ANY_RESPONSE, 0x13fbfc00000) },
	{ PMC_DARKMONT, { 0xdd }, DEMAND(ANY_RESPONSE, 0x33fbfc00000) },
	{ PMC_DARKMONT, {}, DEMAND(ANY_RESPONSE, 0x13fbfc00000) },

	/* These are for registers that extra.c leaves out, so the presets are absent for that. */
	{ PMC_PANTHER_COVE, {}, DEMAND(BIT_ULL(62), 0xfffff000000000) },
	{ PMC_COYOTE_COVE, {}, DEMAND(BIT_ULL(62), 0xff03f000000000) },
	{ PMC_ARCTIC_WOLF, {}, { REQUEST(0x09, BIT_ULL(62), 0xff03f000000000),
				 REQUEST(0x0a, BIT_ULL(62), 0xff03f000000000) } },
};

static u64 find_value(const struct row *row, unsigned int preset)
{
	enum operation operation;
	enum outcome outcome;

	for (operation = 0; operation < NR_OPERATIONS; operation++) {
		for (outcome = 0; outcome < NR_OUTCOMES; outcome++) {
			u64 responses = row->operations[operation].responses[outcome];

			if (presets[operation][outcome] == preset && responses)
				return row->operations[operation].request | responses;
		}
	}
	return 0;
}

u64 pmc_offcore_preset(enum pmc_uarch_id uarch, u8 model, unsigned int preset)
{
	const struct row *row;

	for (row = rows; row < rows + ARRAY_SIZE(rows); row++)
		if (row->uarch == uarch &&
		    (!row->models[0] || row->models[0] == model || row->models[1] == model))
			return find_value(row, preset);
	return 0;
}
