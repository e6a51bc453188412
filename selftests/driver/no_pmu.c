// SPDX-License-Identifier: GPL-2.0-only
/* A machine without counters, or whose counters ignore writes, shows no hardware number. */
#include "../support/test.h"

static uint32_t expected_reason(void)
{
	return is_profile("lie-ignore") ? PMC_REASON_PMU_UNRESPONSIVE : PMC_REASON_NO_PMU;
}

TEST(the_driver_says_why)
{
	EXPECT_EQ(expected_reason(), device_info().reason);
	EXPECT_EQ(0, device_info().counters);
	EXPECT_STREQ("absent", read_text(PMC_SYSFS "pmu/state"));
	EXPECT_STREQ("", list_directory(PMC_SYSFS "events"));
	for (unsigned int preset = 0; preset < device_info().nr_presets; preset++)
		EXPECT_EQ(expected_reason(), query_event(EVENT(PMC_KIND_PRESET, preset)).reason);
}

TEST(a_hardware_event_refuses_the_set)
{
	EXPECT_REFUSED(try_config(CONFIG(0, SOFTWARE(TASK_CLOCK), PRESET(INSTRUCTIONS))),
		       EOPNOTSUPP, expected_reason(), 1);
	EXPECT_REFUSED(try_config(CONFIG(0, RAW(SELECT_INSTRUCTIONS))),
		       EOPNOTSUPP, expected_reason(), 0);
}

TEST(if_allowed_it_has_no_value_and_the_others_count)
{
	int set = on_commands(OPEN_SET(PMC_CONFIG_ALLOW_ABSENT, PRESET(CYCLES),
				       SOFTWARE(TASK_CLOCK), RAW(SELECT_INSTRUCTIONS)));

	run_loop(TURNS);
	EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_NOT_SUPPORTED, expected_reason());
	EXPECT_LT(0, exact_value(set, 1));
	EXPECT_STATUS(reading_of(set, 2), PMC_STATUS_NOT_SUPPORTED, expected_reason());
}

TEST(its_page_offers_no_counter)
{
	int set = on_self(OPEN_SET(PMC_CONFIG_ALLOW_ABSENT, PRESET(CYCLES)));
	const struct pmc_page *page = map_page(set);

	start_set(set);
	EXPECT_EQ(0, page->nr_events);
}

TEST_HARNESS_MAIN
