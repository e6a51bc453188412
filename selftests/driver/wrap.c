// SPDX-License-Identifier: GPL-2.0-only
/* Totals are 64 bits wide, whatever the counters are. */
#include "../support/test.h"

/* Enough to wrap a 32-bit counter twice. */
#define WIDE_TURNS	((2ULL << 32) / 32 + 1000)

TEST(past_32_bits_on_a_thread)
{
	int thread = on_self(open_known_set(0));

	count_wide_window(thread, WIDE_TURNS);
	EXPECT_KNOWN(thread, WIDE, WIDE_TURNS);
}

/* One event each, since some CPUs have only two counters. */
TEST(past_32_bits_on_a_thread_and_on_its_cpu)
{
	int thread = on_self(OPEN_SET(0, PRESET(INSTRUCTIONS)));
	int cpu = OPEN_SET(PMC_CONFIG_CPUS, PRESET(INSTRUCTIONS, .flags = PMC_EVENT_USER));

	pin(0, SECOND_CPU);
	started_on(cpu, PMC_TARGET_CPU, SECOND_CPU);
	count_wide_window(thread, WIDE_TURNS);
	EXPECT_TRUE(is_count(WIDE_INSTRUCTIONS(WIDE_TURNS), exact_value(thread, 0)));
	EXPECT_CPU_HOLDS(WIDE_INSTRUCTIONS(WIDE_TURNS), reading_of(cpu, 0));
}

TEST(past_32_bits_in_the_page)
{
	int set = on_self(OPEN_SET(0, PRESET(INSTRUCTIONS, .counters = GENERAL_COUNTER(1))));
	const struct pmc_page *page = map_page(set);
	uint64_t total, last = 0;

	start_set(set);
	for (int i = 0; i < 16; i++) {
		count_wide_window(NO_SET, WIDE_TURNS / 16);
		if (!read_page(page, 0, &total))
			total = exact_value(set, 0);
		EXPECT_NEAR(WIDE_INSTRUCTIONS(WIDE_TURNS / 16), total - last, 1);
		last = total;
	}
}

/* The driver takes what it finds in a counter as the baseline, so a test can put it at the edge. */
TEST(across_the_top_of_a_counter)
{
	static const int64_t seeds[] = { -1, -1000, -2 * TURNS, 0x7fffff00 };
	uint64_t mask = ~0ULL >> (64 - device_info().general_width);

	NEED_TEST_MACHINE();
	for (int i = 0; i < ARRAY_SIZE(seeds); i++) {
		int set = OPEN_SET(0, PRESET(INSTRUCTIONS, .counters = GENERAL_COUNTER(0)));
		struct gated program = spawn_gated(1, TURNS);

		pin(program.pid, SECOND_CPU);
		started_on(set, PMC_TARGET_THREAD, program.pid);
		write_msr(SECOND_CPU, counter_msr(0), seeds[i] & mask);
		ASSERT_EQ(seeds[i] & mask, read_msr(SECOND_CPU, counter_msr(0)));
		finish_gated(program);
		EXPECT_EXACT(GATED_INSTRUCTIONS(TURNS), reading_of(set, 0));
		close(set);
	}
}

TEST_HARNESS_MAIN
