// SPDX-License-Identifier: MIT
/*
 * Event code 0 is meant to stand for a fixed counter, but the code alone does
 * not say which event it is: 0x0200 is cycles and also back-end slots, 0x0100 is
 * instructions and on Goldmont bus cycles. So everything here goes by name.
 */
#include "corrections.h"

#define CODE_BITS	(PMC_SELECT_EVENT | PMC_SELECT_UMASK)

/* libpfm4 rejects some of these on some models, and gives each several codes on others. */
static const struct {
	const char *name;
	unsigned int preset;
} fixed_events[] = {
	{ "INST_RETIRED.ANY", PMC_PRESET_INSTRUCTIONS },
	{ "CPU_CLK_UNHALTED.THREAD", PMC_PRESET_CYCLES },
	{ "CPU_CLK_UNHALTED.CORE", PMC_PRESET_CYCLES },
	{ "CPU_CLK_UNHALTED.REF_TSC", PMC_PRESET_REF_CYCLES },
	{ "UNHALTED_REFERENCE_CYCLES", PMC_PRESET_REF_CYCLES },
};

/* libpfm4 4.13 against Intel's lists. A later release that has the right code is left alone. */
static const struct correction {
	const char *name;
	uint16_t wrong;
	uint16_t right;		/* on a general counter; 0 if it needs a second MSR */
} corrections[] = {
	{ "INST_RETIRED.PREC_DIST", 0x0100, 0x00c0 },
	{ "CPU_CLK_UNHALTED.THREAD", 0x0200, 0x003c },
	{ "CPU_CLK_UNHALTED.CORE", 0x0200, 0x003c },
	{ "CPU_CLK_UNHALTED.CORE_P", 0x0000, 0x003c },
	{ "CPU_CLK_UNHALTED.REF", 0x0100, 0x013c },
	{ "TOPDOWN.SLOTS", 0x0400, 0x01a4 },
	{ "TOPDOWN.BACKEND_BOUND_SLOTS", 0x0200, 0x02a4 },
	{ "TOPDOWN.BAD_SPEC_SLOTS", 0x0400, 0x04a4 },
	{ "TOPDOWN.BR_MISPREDICT_SLOTS", 0x0800, 0x08a4 },
	{ "TOPDOWN.MEMORY_BOUND_SLOTS", 0x1000, 0x10a4 },
	/* Nehalem */
	{ "MACRO_INSTS.FUSIONS_DECODED", 0x01d0, 0x01a6 },
	/* Ivy Bridge */
	{ "MOVE_ELIMINATION.INT_ELIMINATED", 0x0458, 0x0158 },
	{ "MOVE_ELIMINATION.INT_NOT_ELIMINATED", 0x0158, 0x0458 },
	/* Ice Lake server */
	{ "MEM_LOAD_MISC_RETIRED.UC", 0x04c4, 0x04d4 },
	/* Sapphire Rapids */
	{ "MEM_TRANS_RETIRED.STORE_SAMPLE", 0x03cd, 0x02cd },
	{ "INT_MISC.UNKNOWN_BRANCH_CYCLES", 0x07ad, 0 },
	{ "UOPS_RETIRED.MS", 0x08c2, 0 },
};

static bool same_name(const char *known, const char *name)
{
	for (; *known; known++, name++)
		if (pmc__fold(*known) != pmc__fold(*name == ':' ? '.' : *name))
			return false;
	return !*name;
}

const struct pmc_event_info *pmc__fixed_event(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(fixed_events); i++)
		if (same_name(fixed_events[i].name, name))
			return pmc__preset(fixed_events[i].preset);
	return NULL;
}

unsigned int pmc__correct_select(const char *name, uint64_t *select)
{
	for (size_t i = 0; i < ARRAY_SIZE(corrections); i++) {
		const struct correction *correction = &corrections[i];

		if ((*select & CODE_BITS) != correction->wrong ||
		    !same_name(correction->name, name))
			continue;
		if (!correction->right)
			return PMC_REASON_EXTRA_MSR;
		*select = (*select & ~CODE_BITS) | correction->right;
		break;
	}

	/* Where AMD has the event's high bits, Intel filters by transaction. */
	return !(*select & PMC_SELECT_EVENT) || *select >> 32 ? PMC_REASON_NO_SUCH_EVENT : 0;
}
