// SPDX-License-Identifier: GPL-2.0-only
/* Threads that sleep through their set's starts, stops and resets, and then catch up. */
#include <sys/eventfd.h>

#include "../support/test.h"

#define NR_THREADS	(is_debug_kernel() ? 50 : 1000)
#define SHORT_TURNS	1000

static int known_set_on(pid_t pid)
{
	int set = open_set(with_exit_records(NR_THREADS, KNOWN_CONFIG(0)));

	attach(set, PMC_TARGET_PROCESS, pid, 0);
	return set;
}

TEST(the_last_start_or_stop_of_each_set_decides)
{
	struct gated gated = spawn_gated(3, TURNS);
	int started = known_set_on(gated.pid), stopped = known_set_on(gated.pid);

	for (int i = 0; i < 3; i++) {
		stop_set(started);
		start_set(stopped);
		EXPECT_EXACT(0, reading_of(i % 2 ? started : stopped, 0));
		start_set(started);
		stop_set(stopped);
	}
	finish_gated(gated);
	EXPECT_EXACT(3 * GATED_INSTRUCTIONS(TURNS), reading_of(started, 0));
	EXPECT_EXACT(0, reading_of(stopped, 0));
}

TEST(a_reset_reaches_the_total_the_row_and_the_later_counts)
{
	int set = open_set(with_exit_records(1, KNOWN_CONFIG(0))), gate = must(eventfd(0, 0));
	pid_t child;

	for (int look = 0; look < 2; look++) {
		child = fork_child();
		if (!child) {
			count_window(on_self(set), TURNS);
			count_waiting_window(set, gate, SHORT_TURNS);
			_exit(0);
		}
		wait_until(!strncmp(read_text("/proc/%d/syscall", child), "0 ", 2));
		EXPECT_LT(WINDOW_INSTRUCTIONS(TURNS), exact_value(set, 0));
		reset_set(set);
		EXPECT_EXACT(0, reading_of(set, 0));
		if (look)
			EXPECT_EXACT(0, read_rows(set, 0).readings[0]);
		must(eventfd_write(gate, 1));
		reap(child);
		EXPECT_EXACT(WINDOW_BRANCHES(SHORT_TURNS), reading_of(set, 1));
		EXPECT_EXACT(WINDOW_BRANCHES(SHORT_TURNS), read_rows(set, 0).readings[1]);
	}
}

static uint64_t cost_of_calls(unsigned int threads)
{
	struct gated gated = spawn_gated(threads, 1);
	int set = known_set_on(gated.pid);
	uint64_t least = ~0ULL;

	for (int i = 0; i < 20; i++) {
		uint64_t before = model_read(MODEL_INSTRUCTIONS), cost;

		start_set(set);
		reading_of(set, 0);
		stop_set(set);
		reset_set(set);
		cost = model_read(MODEL_INSTRUCTIONS) - before;
		least = cost < least ? cost : least;
	}
	finish_gated(gated);
	close(set);
	return least;
}

TEST(no_call_costs_more_for_them)
{
	NEED_TEST_MACHINE();
	pin(0, FIRST_CPU);
	EXPECT_NEAR(cost_of_calls(1), cost_of_calls(NR_THREADS), 5);
}

/* The driver lets exits in between two rows. The reader keeps a CPU of its own. */
TEST(each_has_one_row_while_they_exit)
{
	struct gated gated = spawn_gated(NR_THREADS, SHORT_TURNS);
	int set = known_set_on(gated.pid);
	struct table table;
	uint64_t sum = 0;

	start_set(set);
	pin(0, FIRST_CPU);
	set_real_time(0, 1);
	open_gate(gated);
	do {
		table = read_rows(set, 0);
		ASSERT_EQ(NR_THREADS, table.nr_rows);
	} while (!(table.rows[NR_THREADS - 1].flags & PMC_ROW_EXITED));
	reap(gated.pid);
	for (unsigned int i = 0; i < table.nr_rows; i++)
		sum += table.readings[2 * i].value;
	EXPECT_COUNT(NR_THREADS * GATED_INSTRUCTIONS(SHORT_TURNS), sum);
	EXPECT_EXACT(sum, reading_of(set, 0));
}

TEST_HARNESS_MAIN
