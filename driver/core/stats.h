/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_STATS_H
#define PMC_STATS_H

#include <linux/percpu.h>

/* The driver's own work and trouble; Documentation/ABI/ describes each. */
enum pmc_stat {
	PMC_STAT_SETS,
	PMC_STAT_THREADS,
	PMC_STAT_FORKS,
	PMC_STAT_EXITS,
	PMC_STAT_IPIS,
	PMC_STAT_ROTATIONS,
	PMC_STAT_LOST_CHILDREN,
	PMC_STAT_LOST_EXIT_RECORDS,
	PMC_STAT_REFUSALS,
	PMC_NR_STATS
};

DECLARE_PER_CPU(s64 [PMC_NR_STATS], pmc_stats);

static inline void pmc_stat_inc(enum pmc_stat stat)
{
	this_cpu_inc(pmc_stats[stat]);
}

static inline void pmc_stat_dec(enum pmc_stat stat)
{
	this_cpu_dec(pmc_stats[stat]);
}

#endif /* PMC_STATS_H */
