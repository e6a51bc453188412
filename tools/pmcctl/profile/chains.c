// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/chains.h"
#include "util/util.h"

/* A few chains always break, as in a function's prologue, and a short profile proves nothing. */
#define LEAST_PERCENT	10
#define LEAST_BROKEN	10

static const char * const causes[NR_CHAIN_STATES] = {
	[PMC_CHAIN_NO_FRAME_POINTER] =
		"the code keeps no frame pointers; record with --call-graph dwarf, or build it with -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer",
	[PMC_CHAIN_TOO_DEEP] =
		"the stacks are deeper than their snapshots; record with a larger size, up to --call-graph dwarf,65280, or with -g",
	[PMC_CHAIN_NO_TABLE] =
		"the code has no unwind tables; build it with -fasynchronous-unwind-tables, or have generated code keep frame pointers",
	[PMC_CHAIN_OTHER_STACK] = "a signal handler ran on a stack of its own; record with -g",
	[PMC_CHAIN_DENIED] =
		"the process made itself undumpable, so its stacks were not copied; record with -g, or as root",
	[PMC_CHAIN_NO_REGISTERS] =
		"the samples are of 32-bit code, which is not unwound, or of the kernel's entry code",
};

static const char *advice(const struct chain_tally *tally, unsigned int state)
{
	if (state == PMC_CHAIN_TOO_DEEP && tally->by_frame_pointers)
		return "they have more than 127 callers; record with --call-graph dwarf";
	return causes[state] ?:
	       "the stacks do not match the unwind tables, as a coroutine's may not; try -g";
}

void chains_warn(const struct chain_tally *tally)
{
	unsigned int commonest = PMC_CHAIN_BROKEN;
	uint64_t judged = 0, broken = 0;

	for (unsigned int state = PMC_CHAIN_WHOLE; state < NR_CHAIN_STATES; state++) {
		judged += tally->samples[state];
		if (state < PMC_CHAIN_BROKEN)
			continue;
		broken += tally->samples[state];
		if (tally->samples[state] > tally->samples[commonest])
			commonest = state;
	}
	if (broken >= LEAST_BROKEN && 100 * broken >= LEAST_PERCENT * judged)
		warnx("%.0f%% of the call chains are broken, so callers' shares are too low: %s",
		      100.0 * broken / judged, advice(tally, commonest));
}
