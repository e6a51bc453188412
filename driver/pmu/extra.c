// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which of Intel's events need an extra register, and which bits each may put there.
 *
 * Load latency belongs to PEBS and is left out. So are the four registers that take the
 * place of the off-core pair from Panther Cove and Arctic Wolf on.
 */
#include "extra.h"

#define SANDY_BRIDGE_SERVER	0x2d
#define IVY_BRIDGE_SERVER	0x3e

#define FIRST_FOUR		GENMASK(3, 0)

#define OFFCORE(...) \
	.offcore = { __VA_ARGS__ }, .offcore_counters = FIRST_FOUR
#define ATOM_OFFCORE(first_bits, second_bits) \
	.offcore = { { 0x01b7, (first_bits) }, { 0x02b7, (second_bits) } }, \
	.offcore_counters = PMC_GENERAL_MASK
#define FRONTEND(counters, ...) \
	.frontend = { __VA_ARGS__ }, .frontend_counters = (counters)

#define LION_COVE_FRONTEND \
	FRONTEND(PMC_GENERAL_MASK, { 0x03c6, 0x7fff1f }, { 0x02c6, 0x9 }, { 0x40ad, 0xf }, \
		 { 0x04c2, 0x8 })

static const struct pmc_extras none;

static const struct pmc_extras nehalem = {
	OFFCORE({ 0x01b7, 0xffff }), .shared = true,
};

static const struct pmc_extras westmere = {
	OFFCORE({ 0x01b7, 0xffff }, { 0x01bb, 0xffff }), .shared = true,
};

static const struct pmc_extras bridge_client = {
	OFFCORE({ 0x01b7, 0x3f807f8fff }, { 0x01bb, 0x3f807f8fff }),
};

static const struct pmc_extras bridge_server = {
	OFFCORE({ 0x01b7, 0x3fffff8fff }, { 0x01bb, 0x3fffff8fff }),
};

static const struct pmc_extras skylake = {
	OFFCORE({ 0x01b7, 0x3fffff8fff }, { 0x01bb, 0x3fffff8fff }),
	FRONTEND(FIRST_FOUR, { 0x01c6, 0x7fff17 }),
};

static const struct pmc_extras sunny_cove = {
	OFFCORE({ 0x01b7, 0x3fffffbfff }, { 0x01bb, 0x3fffffbfff }),
	FRONTEND(PMC_GENERAL_MASK, { 0x01c6, 0x7fff17 }),
};

static const struct pmc_extras golden_cove = {
	OFFCORE({ 0x012a, 0x3fffffffff }, { 0x012b, 0x3fffffffff }),
	FRONTEND(PMC_GENERAL_MASK, { 0x01c6, 0x7fff1f }, { 0x40ad, 0x7 }, { 0x04c2, 0x8 }),
};

static const struct pmc_extras redwood_cove = {
	OFFCORE({ 0x012a, 0x3fffffffff }, { 0x012b, 0x3fffffffff }),
	FRONTEND(PMC_GENERAL_MASK, { 0x03c6, 0x7fff1f }, { 0x02c6, 0x9 }, { 0x40ad, 0x7 },
		 { 0x04c2, 0x8 }),
};

static const struct pmc_extras lion_cove = {
	OFFCORE({ 0x012a, 0xfffffffffff }, { 0x012b, 0xfffffffffff }), LION_COVE_FRONTEND,
};

static const struct pmc_extras panther_cove = { LION_COVE_FRONTEND };
static const struct pmc_extras silvermont = { ATOM_OFFCORE(0x768005ffff, 0x368005ffff) };
static const struct pmc_extras knights_landing = { ATOM_OFFCORE(0x799ffbb6e7, 0x399ffbffe7) };
static const struct pmc_extras goldmont = { ATOM_OFFCORE(0x760005ffbf, 0x360005ffbf) };
static const struct pmc_extras tremont = { ATOM_OFFCORE(0x800ff0ffffff9fff, 0xff0ffffff9fff) };
static const struct pmc_extras gracemont = { ATOM_OFFCORE(0x8003f03fffffffff, 0x3f03fffffffff) };
static const struct pmc_extras crestmont = { ATOM_OFFCORE(0x800ff3ffffffffff, 0xff3ffffffffff) };

static const struct pmc_extras *const extras[PMC_NR_UARCHS] = {
	[PMC_NEHALEM]		= &nehalem,
	[PMC_WESTMERE]		= &westmere,
	[PMC_SANDY_BRIDGE]	= &bridge_client,
	[PMC_IVY_BRIDGE]	= &bridge_client,
	[PMC_HASWELL]		= &bridge_server,
	[PMC_BROADWELL]		= &bridge_server,
	[PMC_SKYLAKE]		= &skylake,
	[PMC_SUNNY_COVE]	= &sunny_cove,
	[PMC_GOLDEN_COVE]	= &golden_cove,
	[PMC_REDWOOD_COVE]	= &redwood_cove,
	[PMC_LION_COVE]		= &lion_cove,
	[PMC_COUGAR_COVE]	= &lion_cove,
	[PMC_PANTHER_COVE]	= &panther_cove,
	[PMC_COYOTE_COVE]	= &panther_cove,
	[PMC_SILVERMONT]	= &silvermont,
	[PMC_KNIGHTS_LANDING]	= &knights_landing,
	[PMC_GOLDMONT]		= &goldmont,
	[PMC_GOLDMONT_PLUS]	= &goldmont,
	[PMC_TREMONT]		= &tremont,
	[PMC_GRACEMONT]		= &gracemont,
	[PMC_CRESTMONT]		= &crestmont,
	[PMC_SKYMONT]		= &crestmont,
	[PMC_DARKMONT]		= &crestmont,
};

const struct pmc_extras *pmc_find_extras(enum pmc_uarch_id uarch, u8 model)
{
	if (extras[uarch] == &bridge_client &&
	    (model == SANDY_BRIDGE_SERVER || model == IVY_BRIDGE_SERVER))
		return &bridge_server;
	return extras[uarch] ?: &none;
}
