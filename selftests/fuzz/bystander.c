// SPDX-License-Identifier: GPL-2.0-only
/* A plain user who counts a known loop, while the players count, sample and move it. */
#include "../helpers/loops.h"
#include "fuzz.h"

/* Returns -1 if the players' sets or perf are in the way. */
static int try_known_set(void)
{
	int set = open_device();
	int error = try_configure(set, KNOWN_CONFIG(0)).error ?:
		    try_attach(set, PMC_TARGET_THREAD, 0, 0).error;

	if (!error)
		return set;
	expect(error == EBUSY || error == E2BIG, "the bystander was refused with errno %d", error);
	close(set);
	return -1;
}

static void count_once(int set)
{
	uint64_t turns = 1 + below(500000), instructions, branches;

	reset_set(set);
	count_window(set, turns);
	instructions = exact_value(set, 0);
	branches = exact_value(set, 1);
	expect(instructions == WINDOW_INSTRUCTIONS(turns) && branches == WINDOW_BRANCHES(turns),
	       "%lu turns gave %lu instructions and %lu branches", turns, instructions, branches);
	tally(world->windows);
}

/* In every fourth round it often lets go of its set, so that the PMU changes hands. */
void stand_by(int ready)
{
	bool restless = world->round % 4 == 3;
	int set;

	use_private_dev();
	become(ALICE, 0);
	set = on_self(open_known_set(0));
	close(ready);

	do {
		if (set >= 0)
			count_once(set);
		if (restless && set >= 0 && one_in(4)) {
			close(set);
			set = -1;
		}
		usleep(below(4000));
		if (set < 0)
			set = try_known_set();
	} while (!peek(world->round_over));
}
