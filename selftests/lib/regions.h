/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of regions share. */
#ifndef PMC_LIB_REGIONS_H
#define PMC_LIB_REGIONS_H

#include "test.h"

/* For each call: its markers and those within it, reads begun again, and making its slots. */
#define CALL_SLACK	3000

#define EXPECT_REGION(list, index, its_name, its_depth, its_calls) do {		\
	const struct pmc_region *__region = pmc_region_list_get(list, index);	\
										\
	ASSERT_NE(NULL, __region);						\
	EXPECT_STREQ(its_name, __region->name);					\
	EXPECT_EQ(its_depth, __region->depth);					\
	EXPECT_EQ(its_calls, __region->calls);					\
} while (0)

/* The first two events are instructions and branches. */
#define EXPECT_TURNS(list, index, inclusive_turns, self_turns) do {			\
	uint64_t __slack = pmc_region_list_get(list, index)->calls * CALL_SLACK;	\
											\
	for (int __event = 0; __event < 2; __event++) {					\
		struct pmc_region_count __count = *pmc_region_list_reading(list, index, __event); \
		uint64_t __all = (2 - __event) * (inclusive_turns);			\
		uint64_t __own = (2 - __event) * (self_turns);				\
											\
		EXPECT_EQ(PMC_STATUS_EXACT, __count.status);				\
		EXPECT_EQ(0, __count.marks);						\
		EXPECT_BETWEEN(__all, __all + tolerance(__all) + __slack, __count.inclusive); \
		EXPECT_BETWEEN(__own, __own + tolerance(__own) + __slack, __count.self); \
	}										\
} while (0)

static inline struct pmc_region_list *tree_of(struct pmc_regions *regions)
{
	return given(pmc_regions_read(regions, 0));
}

static __attribute__((__noipa__, __unused__)) void marked_loop(const char *name, uint64_t turns)
{
	check(!pmc_region_begin(name));
	loop(turns);
	check(!pmc_region_end(name));
}

#endif /* PMC_LIB_REGIONS_H */
