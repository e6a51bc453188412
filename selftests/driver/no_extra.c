// SPDX-License-Identifier: GPL-2.0-only
/* A Skylake whose hypervisor faults on the off-core and front-end registers, or ignores them. */
#include "../support/test.h"

TEST(their_events_are_absent_and_others_count)
{
	struct pmc_event offcore = RAW(0x01b7, .extra = 0x10001);
	struct pmc_event frontend = RAW(0x01c6, .extra = 1);
	int set;

	NEED_TEST_MACHINE();
	EXPECT_REFUSED(try_config(CONFIG(0, offcore)), EOPNOTSUPP, PMC_REASON_NO_EXTRA_MSR, 0);
	set = on_self(OPEN_SET(PMC_CONFIG_ALLOW_ABSENT, offcore, frontend, PRESET(BRANCHES)));
	count_window(set, 1000);
	EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_NOT_SUPPORTED, PMC_REASON_NO_EXTRA_MSR);
	EXPECT_STATUS(reading_of(set, 1), PMC_STATUS_NOT_SUPPORTED, PMC_REASON_NO_EXTRA_MSR);
	EXPECT_EXACT(WINDOW_BRANCHES(1000), reading_of(set, 2));
}

TEST_HARNESS_MAIN
