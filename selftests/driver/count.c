// SPDX-License-Identifier: GPL-2.0-only
/* Known loops count exactly. Everything here fits two general counters, so any PMU can run it. */
#include <signal.h>

#include "../support/test.h"

#define NR_THREADS	8
#define NR_CHILDREN	8

TEST(a_window_in_the_caller)
{
	int set = on_self(open_known_set(0));

	count_window(set, TURNS);
	EXPECT_KNOWN(set, WINDOW, TURNS);
}

TEST(a_fresh_set_reads_zero_and_counts_nothing_until_started)
{
	int set = on_self(open_known_set(0));

	count_window(NO_SET, TURNS);
	EXPECT_EXACT(0, reading_of(set, 0));
	EXPECT_EQ(0, reading_of(set, 0).enabled_ns);
}

TEST(a_set_without_a_target_has_no_value)
{
	int set = open_known_set(0);

	count_window(set, TURNS);
	EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_NOT_COUNTED, PMC_REASON_NO_TARGET);
}

TEST(start_resumes_and_totals_outlast_stop)
{
	int set = on_self(open_known_set(0));

	count_window(set, TURNS);
	count_window(NO_SET, TURNS);
	usleep(1000);
	count_window(set, 2 * TURNS);
	stop_set(set);
	EXPECT_EXACT(WINDOW_INSTRUCTIONS(TURNS) + WINDOW_INSTRUCTIONS(2 * TURNS),
		     reading_of(set, 0));
}

TEST(reset_zeroes_totals_and_times)
{
	int set = on_self(open_known_set(0));

	count_window(set, TURNS);
	EXPECT_LT(0, reading_of(set, 0).enabled_ns);
	reset_set(set);
	EXPECT_EXACT(0, reading_of(set, 0));
	EXPECT_EQ(0, reading_of(set, 0).enabled_ns);
	count_window(set, 7);
	EXPECT_KNOWN(set, WINDOW, 7);
}

TEST(reset_leaves_a_started_set_counting_and_a_second_start_does_nothing)
{
	int set = on_commands(open_known_set(0));

	run_loop(TURNS);
	reset_set(set);
	run_loop(1000);
	start_set(set);
	EXPECT_KNOWN(set, LOOP, 1000);
}

TEST(a_command_from_exec_to_exit)
{
	int set = on_commands(open_known_set(0));

	run_loop(TURNS);
	EXPECT_KNOWN(set, LOOP, TURNS);
}

TEST(under_load)
{
	uint64_t turns = turns_lasting(100);
	struct spinner *rivals[2];
	int set;

	pin(0, FIRST_CPU);
	rivals[0] = start_spinner(NO_SET, FIRST_CPU);
	rivals[1] = start_spinner(NO_SET, FIRST_CPU);
	set = on_commands(OPEN_SET(0, PRESET(INSTRUCTIONS), PRESET(BRANCHES),
				   SOFTWARE(CONTEXT_SWITCHES)));
	run_loop(turns);
	finish_spinner(rivals[0]);
	finish_spinner(rivals[1]);
	EXPECT_KNOWN(set, LOOP, turns);
	EXPECT_LT(0, exact_value(set, 2));
}

TEST(while_forced_from_cpu_to_cpu)
{
	int set = OPEN_SET(0, PRESET(INSTRUCTIONS), PRESET(BRANCHES), SOFTWARE(CPU_MIGRATIONS));
	struct spinner *spinner = start_spinner(set, FIRST_CPU);
	const int moves = 40;
	uint64_t turns;

	for (int move = 1; move <= moves; move++) {
		pin(spinner->pid, usable_cpu(move));
		let_spin(spinner, 1000);
	}
	turns = finish_spinner(spinner);
	EXPECT_KNOWN(set, SPINNER, turns);
	EXPECT_EQ(moves, exact_value(set, 2));
}

TEST(while_read_from_another_cpu)
{
	int set = open_known_set(0);
	struct spinner *spinner = start_spinner(set, SECOND_CPU);
	uint64_t turns;

	pin(0, FIRST_CPU);
	for (int i = 0; i < 100; i++) {
		uint64_t before = spinner_turns(spinner), branches = exact_value(set, 1);

		turns = spinner_turns(spinner);
		ASSERT_LE(before - 1, branches);
		ASSERT_GE(turns + tolerance(turns), branches);
	}
	turns = finish_spinner(spinner);
	EXPECT_KNOWN(set, SPINNER, turns);
}

TEST(in_threads)
{
	int set = on_commands(open_known_set(0));

	run_threads(NR_THREADS, TURNS);
	EXPECT_KNOWN(set, THREADS, NR_THREADS, TURNS);
}

TEST(in_forked_children)
{
	int set = on_commands(open_known_set(0));

	run_forks(NR_CHILDREN, TURNS);
	EXPECT_KNOWN(set, FORKS, NR_CHILDREN, TURNS);
}

TEST(two_programs_with_different_events_beside_a_third)
{
	int instructions = OPEN_SET(0, PRESET(INSTRUCTIONS, .counters = GENERAL_COUNTER(0)));
	int branches = OPEN_SET(0, PRESET(BRANCHES, .counters = GENERAL_COUNTER(0)));
	struct spinner *first = start_spinner(instructions, FIRST_CPU);
	struct spinner *second = start_spinner(branches, FIRST_CPU);
	struct spinner *third = start_spinner(NO_SET, FIRST_CPU);
	uint64_t turns;

	for (int round = 0; round < 5; round++) {
		let_spin(first, 1000);
		let_spin(second, 1000);
		let_spin(third, 1000);
	}
	finish_spinner(third);
	turns = finish_spinner(first);
	EXPECT_EXACT(SPINNER_INSTRUCTIONS(turns), reading_of(instructions, 0));
	turns = finish_spinner(second);
	EXPECT_EXACT(SPINNER_BRANCHES(turns), reading_of(branches, 0));
}

TEST(on_every_counter)
{
	uint64_t counters = query_event(PRESET(INSTRUCTIONS)).counters[0];

	ASSERT_EQ(device_info().counters & GENERAL_COUNTERS, counters & GENERAL_COUNTERS);
	for (; counters; counters &= counters - 1) {
		int set = OPEN_SET(0, PRESET(INSTRUCTIONS, .counters = counters & -counters));

		count_window(on_self(set), 1000);
		EXPECT_EXACT(WINDOW_INSTRUCTIONS(1000), reading_of(set, 0));
		close(set);
	}
}

TEST(kernel_mode_leaves_out_the_loop_and_both_modes_hold_it)
{
	int set = on_self(OPEN_SET(0, PRESET(INSTRUCTIONS, .flags = PMC_EVENT_KERNEL),
				   PRESET(INSTRUCTIONS, .flags = BOTH_MODES)));
	uint64_t kernel, user = WINDOW_INSTRUCTIONS(MANY_TURNS);

	count_window(set, MANY_TURNS);
	kernel = exact_value(set, 0);
	EXPECT_BETWEEN(1, user / 2, kernel);

	/* The counters start and stop a few instructions apart, so the sum is not exact. */
	EXPECT_NEAR(user + kernel, exact_value(set, 1), 1);
}

TEST(the_counts_of_a_killed_target_remain)
{
	int set = open_known_set(0);
	struct spinner *spinner = start_spinner(set, SECOND_CPU);
	uint64_t turns;

	let_spin(spinner, TURNS);
	kill_and_reap(spinner->pid);
	turns = spinner_turns(spinner);
	EXPECT_BETWEEN(turns - 1, turns + tolerance(turns), exact_value(set, 1));
}

TEST_HARNESS_MAIN
