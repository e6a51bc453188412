// SPDX-License-Identifier: GPL-2.0-only
/*
 * More events than counters. Estimates rest on a steady rate, which the test
 * machine has only when its clock follows its instructions (--icount).
 */
#include "../support/test.h"

#define STEADY_TURNS	100000000ULL

static uint64_t filler_count(unsigned int number, uint64_t instructions)
{
	return model_weight(filler(number).config) * instructions;
}

static void expect_estimates(struct __test_metadata *_metadata, int set, unsigned int count,
			     uint64_t instructions, unsigned int percent)
{
	for (unsigned int i = 0; i < count; i++) {
		struct pmc_reading reading = reading_of(set, i);

		EXPECT_STATUS(reading, PMC_STATUS_ESTIMATED, PMC_REASON_ROTATED);
		EXPECT_NEAR(filler_count(i, instructions), reading.value, percent);
		EXPECT_BETWEEN(1, reading.enabled_ns - 1, reading.running_ns);
		EXPECT_NEAR((double)reading.counted * reading.enabled_ns / reading.running_ns,
			    reading.value, 1);
	}
}

TEST(twice_as_many_events_as_counters_come_within_two_percent)
{
	unsigned int count = 2 * nr_general_counters();
	uint64_t rotations = driver_stat("rotations");
	int set = on_self(open_set(fillers(PMC_CONFIG_ROTATE, 0, count)));

	NEED_TEST_MACHINE();
	count_window(set, STEADY_TURNS);
	expect_estimates(_metadata, set, count, WINDOW_INSTRUCTIONS(STEADY_TURNS), 2);
	EXPECT_LT(rotations, driver_stat("rotations"));
}

TEST(on_a_cpu_too)
{
	unsigned int count = 2 * nr_general_counters();
	int set = open_set(fillers(PMC_CONFIG_ROTATE | PMC_CONFIG_CPUS, 0, count));

	NEED_TEST_MACHINE();
	pin(0, 0);
	attach(set, PMC_TARGET_CPU, 0, 0);
	count_window(set, STEADY_TURNS);
	expect_estimates(_metadata, set, count, WINDOW_INSTRUCTIONS(STEADY_TURNS), 2);
}

/*
 * The debug kernel leaves several phases between two children. Each event then sees a random half
 * of the 400, with a standard error of 5%.
 */
TEST(short_lived_children_see_every_event)
{
	unsigned int count = 2 * nr_general_counters();
	int set = on_commands(open_set(fillers(PMC_CONFIG_ROTATE, 0, count)));

	NEED_TEST_MACHINE();
	run_forks(400, TURNS / 4);
	expect_estimates(_metadata, set, count, FORKS_INSTRUCTIONS(400, TURNS / 4),
			 is_debug_kernel() ? 20 : 5);
}

TEST(a_group_counts_at_the_same_times)
{
	struct pmc_config config = fillers(PMC_CONFIG_ROTATE, 0, 2 * nr_general_counters() + 1);
	struct pmc_event *events = events_of(config);
	int set;

	/* The first event has no partner, so that taking events in order would split a pair. */
	for (unsigned int i = 1; i < config.nr_events; i++)
		events[i].group = (i + 1) / 2;
	NEED_TEST_MACHINE();
	set = on_self(open_set(config));
	count_window(set, STEADY_TURNS);
	for (unsigned int i = 1; i < config.nr_events; i += 2) {
		struct pmc_reading first = reading_of(set, i), second = reading_of(set, i + 1);

		EXPECT_LT(0, first.counted);
		EXPECT_EQ(first.running_ns, second.running_ns);
		EXPECT_EQ(filler_count(i + 1, first.counted), filler_count(i, second.counted));
	}
}

TEST(a_set_that_fits_is_exact)
{
	int set = on_commands(open_known_set(PMC_CONFIG_ROTATE));

	run_loop(MANY_TURNS);
	EXPECT_KNOWN(set, LOOP, MANY_TURNS);
}

TEST(an_event_whose_turn_never_came_has_no_value)
{
	int set = on_self(open_set(fillers(PMC_CONFIG_ROTATE, 0, PMC_MAX_EVENTS)));
	unsigned int missed = 0;

	count_window(set, 10);
	for (unsigned int i = 0; i < PMC_MAX_EVENTS; i++) {
		struct pmc_reading reading = reading_of(set, i);

		if (reading.running_ns)
			continue;
		EXPECT_STATUS(reading, PMC_STATUS_NOT_COUNTED, PMC_REASON_ROTATED);
		missed++;
	}
	EXPECT_LT(0, missed);
}

TEST(a_set_that_does_not_rotate_never_loses_a_counter)
{
	unsigned int count = 2 * nr_general_counters();
	int rotating = on_commands(open_set(fillers(PMC_CONFIG_ROTATE, 0, count)));
	int steady = on_commands(OPEN_SET(0, PRESET(BRANCHES)));

	NEED_TEST_MACHINE();
	run_loop(STEADY_TURNS);
	EXPECT_EXACT(LOOP_BRANCHES(STEADY_TURNS), reading_of(steady, 0));
	expect_estimates(_metadata, rotating, count, LOOP_INSTRUCTIONS(STEADY_TURNS), 2);
}

static struct pmc_config rotating_group(unsigned int size)
{
	struct pmc_config config = fillers(PMC_CONFIG_ROTATE, 0, size + 1);
	struct pmc_event *events = events_of(config);

	for (unsigned int i = 0; i < size; i++)
		events[i].group = 1;
	return config;
}

TEST(the_largest_group_must_fit_and_keeps_its_room)
{
	struct answer answer = try_config(rotating_group(nr_general_counters() + 1));

	EXPECT_EQ(ENOSPC, answer.error);
	EXPECT_EQ(PMC_REASON_TOO_MANY_EVENTS, answer.refusal.reason);

	on_self(open_set(rotating_group(nr_general_counters())));
	answer = try_attach(OPEN_SET(0, PRESET(BRANCHES)), PMC_TARGET_THREAD, 0, 0);
	EXPECT_EQ(EBUSY, answer.error);
	EXPECT_EQ(PMC_REASON_COUNTERS_HELD, answer.refusal.reason);
}

TEST_HARNESS_MAIN
