// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpumask.h>
#include <linux/minmax.h>

#include "stats.h"

DEFINE_PER_CPU(s64 [PMC_NR_STATS], pmc_stats);

u64 pmc_stat_read(enum pmc_stat stat)
{
	s64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(pmc_stats, cpu)[stat]);

	/* The walk can see a decrement on one CPU without its increment on another. */
	return max_t(s64, sum, 0);
}
