// SPDX-License-Identifier: GPL-2.0-only
/* As many regions as a collector holds. They take over 256 MiB. */
#include "test.h"

/* What measuring-inside.rst promises for four events, to within a percent. */
#define PROMISED	1400000

TEST(regions_past_the_last_are_refused_and_the_rest_labelled)
{
	struct pmc_regions *regions = given(pmc_regions_open(list_of(FOUR_EVENTS)));
	struct pmc_region_list *list;
	const char *first_error;
	size_t held = 0;
	char name[16];

	must(setenv(PMC_REGIONS_VARIABLE, pmc_regions_address(regions), true));
	while (held < 2 * PROMISED) {
		snprintf(name, sizeof(name), "%zu", held);
		if (pmc_region_begin(name))
			break;
		must(pmc_region_end(name));
		held++;
	}
	EXPECT_FAILURE(held < 2 * PROMISED, E2BIG, PMC_REASON_LIMIT, "use fewer names");
	EXPECT_NEAR(PROMISED, held, 1);
	EXPECT_EQ(-1, pmc_region_end(name));
	must(pmc_region_begin("0"));
	must(pmc_region_end("0"));

	list = given(pmc_regions_read(regions, 0));
	ASSERT_NE(NULL, pmc_region_list_get(list, held - 1));
	EXPECT_EQ(NULL, pmc_region_list_get(list, held));
	EXPECT_EQ(2, pmc_region_list_get(list, 0)->calls);
	EXPECT_EQ(PMC_STATUS_INCOMPLETE, pmc_region_list_reading(list, 0, 0)->status);
	EXPECT_EQ(1, pmc_region_list_errors(list, &first_error));
}

TEST_HARNESS_MAIN
