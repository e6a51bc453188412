/* SPDX-License-Identifier: GPL-2.0-only */
/* Sampling, and a reader of the rings that shares no code with libpmc's. */
#ifndef PMC_SUPPORT_RINGS_H
#define PMC_SUPPORT_RINGS_H

#include <linux/pmc_record.h>
#include <stddef.h>

#include "set.h"

#define RING_SIZE	0x100000

/* Further arguments are designated initialisers. */
#define SAMPLING(of_period, of_ring_size, ...)						\
	((struct pmc_sampling){ .size = sizeof(struct pmc_sampling), .period = (of_period),	\
				.ring_size = (of_ring_size), __VA_ARGS__ })

struct rings {
	int set;
	char *memory;
	size_t length;
	unsigned int count, ring_size;

	/* Since the rings were opened. drain() brings these up to date. */
	uint64_t samples, periods, lost, throttled;
	uint64_t by_tag[PMC_TAG_REGION + 1];
	uint64_t unknown_lists;		/* of mappings: one empty mapping */
	unsigned int flags;		/* of all records */
	uint64_t kernel_addresses;	/* as sites and as callers */

	/* The last sample of the last CPU that had one. */
	struct pmc_record_sample *last;
	struct pmc_record_snapshot *snapshot;	/* that came with it, or NULL */
};

struct answer try_sample(int set, struct pmc_sampling sampling);
struct rings open_rings(int set, struct pmc_sampling sampling);
struct pmc_ring *ring_of(const struct rings *rings, unsigned int cpu);

/* Takes every record, and checks its form. */
void drain(struct rings *rings);

/* Unmaps the rings and closes their set. */
void close_rings(struct rings *rings);

static inline uint64_t accounted_periods(const struct rings *rings)
{
	return rings->samples + rings->lost + rings->throttled;
}

static inline size_t nr_callers(const struct pmc_record_sample *sample)
{
	return (sample->head.size - sizeof(*sample)) / sizeof(*sample->callers);
}

#endif /* PMC_SUPPORT_RINGS_H */
