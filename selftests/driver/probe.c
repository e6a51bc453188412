// SPDX-License-Identifier: GPL-2.0-only
/* Under a hypervisor the driver tries a known loop, and uses the counters that count it. */
#include "../support/test.h"

#define MSR_STATUS_CLEAR	0x390
#define MSR_STATUS_SET		0x391
#define STATUS_FROZEN		(1ULL << 59)

#define SKYLAKE_COUNTERS	0x70000000fULL

static uint64_t expected_failures(void)
{
	return is_profile("lie-crowded") ? GENERAL_COUNTER(3) | FIXED_COUNTER(1) : 0;
}

/* How often a claim runs the loop, which is on CPU 0. Each time it reads every counter twice. */
static uint64_t loops_in_a_claim(void)
{
	uint64_t before, reads;

	pin(0, 0);
	before = model_read(MODEL_RDPMC);
	try_config(KNOWN_CONFIG(0));
	reads = model_read(MODEL_RDPMC) - before;
	return reads / (2 * __builtin_popcountll(SKYLAKE_COUNTERS));
}

/* With the watchdog on, loading cannot claim the PMU, and the probe is left to the first set. */
FIXTURE(unprobed)
{
};

FIXTURE_SETUP(unprobed)
{
	NEED_TEST_MACHINE();
	ASSERT_EQ(0, try_unload_module());
	set_watchdog(true);
	load_module();
	set_watchdog(false);
	ASSERT_EQ(SKYLAKE_COUNTERS, device_info().counters);
}

FIXTURE_TEARDOWN(unprobed)
{
	write_msr(0, MSR_STATUS_CLEAR, STATUS_FROZEN);
}

TEST_F(unprobed, the_first_set_is_placed_on_counters_that_work)
{
	int set = on_self(OPEN_SET(0, PRESET(INSTRUCTIONS), PRESET(BRANCHES), PRESET(CYCLES)));

	count_window(set, TURNS);
	EXPECT_KNOWN(set, WINDOW, TURNS);
	EXPECT_EXACT(WINDOW_INSTRUCTIONS(TURNS) + WINDOW_BRANCHES(TURNS), reading_of(set, 2));
	EXPECT_EQ(SKYLAKE_COUNTERS & ~expected_failures(), device_info().counters);
	EXPECT_EQ(expected_failures(), device_info().failed_counters);
	EXPECT_EQ(expected_failures(), read_number(PMC_SYSFS "pmu/failed_mask"));
	close(set);
}

TEST_F(unprobed, a_first_set_that_needs_a_failed_counter_is_refused)
{
	struct answer answer = try_config(fillers(0, 0, 4));

	if (expected_failures())
		EXPECT_REFUSED(answer, ENOSPC, PMC_REASON_TOO_MANY_EVENTS, 3);
	else
		EXPECT_ACCEPTED(answer);
	EXPECT_STREQ("free", read_text(PMC_SYSFS "pmu/state"));
}

TEST_F(unprobed, a_failed_probe_has_three_tries_and_runs_again_at_the_next_claim)
{
	write_msr(0, MSR_STATUS_SET, STATUS_FROZEN);
	if (is_profile("bare-metal")) {
		EXPECT_ACCEPTED(try_config(KNOWN_CONFIG(0)));
		return;
	}
	EXPECT_REFUSED(try_config(KNOWN_CONFIG(0)), EOPNOTSUPP, PMC_REASON_PMU_UNRESPONSIVE, 0);
	EXPECT_EQ(3, loops_in_a_claim());

	write_msr(0, MSR_STATUS_CLEAR, STATUS_FROZEN);
	EXPECT_ACCEPTED(try_config(KNOWN_CONFIG(0)));
	EXPECT_EQ(expected_failures(), device_info().failed_counters);
	EXPECT_EQ(0, loops_in_a_claim());
}

TEST(loading_probes_a_free_pmu_and_all_counters_on_offer_count_together)
{
	struct pmc_config config;
	int set;

	NEED_TEST_MACHINE();
	ASSERT_EQ(0, try_unload_module());
	load_module();
	ASSERT_EQ(SKYLAKE_COUNTERS & ~expected_failures(), device_info().counters);

	config = fillers(0, 0, nr_general_counters());
	set = on_self(open_set(config));
	count_window(set, TURNS);
	for (unsigned int i = 0; i < config.nr_events; i++)
		EXPECT_EXACT(model_weight(filler(i).config) * WINDOW_INSTRUCTIONS(TURNS),
			     reading_of(set, i));
}

TEST_HARNESS_MAIN
