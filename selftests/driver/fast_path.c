// SPDX-License-Identifier: GPL-2.0-only
/*
 * A thread that starts, stops and reads its own set takes a fast path, which defers work to the
 * general path. Whichever operation follows must see every count exactly once.
 */
#include "../support/test.h"

#define WINDOWS		2

/* The first start takes the general path, so count two windows. */
static int after_fast_path(uint32_t attach_flags)
{
	int set = open_known_set(0);

	attach(set, PMC_TARGET_THREAD, 0, attach_flags);
	for (int i = 0; i < WINDOWS; i++)
		count_window(set, TURNS);
	return set;
}

static void expect_windows(struct __test_metadata *_metadata, int set, unsigned int windows)
{
	EXPECT_EXACT(windows * WINDOW_INSTRUCTIONS(TURNS), reading_of(set, 0));
	EXPECT_EXACT(windows * WINDOW_BRANCHES(TURNS), reading_of(set, 1));
}

TEST(the_thread_another_process_and_the_rows_read_the_same)
{
	int set = after_fast_path(0);
	uint64_t enabled_ns = reading_of(set, 0).enabled_ns;

	expect_windows(_metadata, set, WINDOWS);
	IN_CHILD {
		expect_windows(_metadata, set, WINDOWS);
		EXPECT_EQ(enabled_ns, reading_of(set, 0).enabled_ns);
	}
	expect_windows(_metadata, set, WINDOWS);
	EXPECT_EXACT(WINDOWS * WINDOW_INSTRUCTIONS(TURNS), read_rows(set, 0).readings[0]);
}

TEST(another_process_can_start_the_set_again)
{
	int set = after_fast_path(0);

	IN_CHILD
		start_set(set);
	count_window(NO_SET, TURNS);
	stop_set(set);
	EXPECT_BETWEEN((WINDOWS + 1) * TURNS, (WINDOWS + 2) * TURNS, exact_value(set, 1));
}

TEST(a_second_set_gets_none_of_the_firsts_counts_and_gives_it_none)
{
	int first = after_fast_path(0);
	int second = on_self(open_known_set(0));

	count_window(second, TURNS);
	expect_windows(_metadata, second, 1);
	close(second);
	expect_windows(_metadata, first, WINDOWS);
	count_window(first, TURNS);
	expect_windows(_metadata, first, WINDOWS + 1);
}

TEST(the_set_can_close_beside_a_child_that_inherited_it)
{
	int set = after_fast_path(PMC_ATTACH_INHERIT);
	struct gated child = spawn_gated(1, TURNS);

	close(set);
	finish_gated(child);
	EXPECT_EQ(0, driver_stat("threads"));
}

TEST(an_exit_keeps_the_counts)
{
	int set = open_known_set(0);

	IN_CHILD {
		on_self(set);
		for (int i = 0; i < WINDOWS; i++)
			count_window(set, TURNS);
	}
	expect_windows(_metadata, set, WINDOWS);
}

/*
 * The driver skips writing the selects when the same thread returns to a CPU. It must not if that
 * thread's events have changed meanwhile.
 */
TEST(new_events_are_programmed_on_a_cpu_that_ran_the_old_ones)
{
	int instructions = OPEN_SET(0, PRESET(INSTRUCTIONS, .counters = GENERAL_COUNTER(0)));
	int keeps_the_thread = on_self(OPEN_SET(0, SOFTWARE(TASK_CLOCK)));
	int branches = OPEN_SET(0, PRESET(BRANCHES, .counters = GENERAL_COUNTER(0)));

	pin(0, 0);
	count_window(on_self(instructions), TURNS);
	pin(0, 1);
	close(instructions);
	count_window(on_self(branches), TURNS);
	pin(0, 0);
	count_window(branches, TURNS);
	EXPECT_EXACT(2 * WINDOW_BRANCHES(TURNS), reading_of(branches, 0));
	close(keeps_the_thread);
}

TEST_HARNESS_MAIN
