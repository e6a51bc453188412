// SPDX-License-Identifier: GPL-2.0-only
/*
 * Another user's process, which may execute rdpmc. No worker of its rounds may count it or a CPU,
 * so it must find 0 in every counter. The bystander keeps perf off the PMU in those rounds.
 */
#include "fuzz.h"

bool has_spy(void)
{
	return shared->round % 4 == 1;
}

void run_spy(void)
{
	become(BOB, 0);
	while (!load_acquire(shared->round_over)) {
		uint64_t seen;

		if (one_in(16))
			pin(0, below(shared->nr_cpus));
		usleep(below(10000));
		seen = largest_counter(shared->info.counters);
		expect(!seen, "the spy read %lu", seen);
		tally(shared->looks);
	}
}
