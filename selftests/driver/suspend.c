// SPDX-License-Identifier: GPL-2.0-only
/* Suspend to RAM, which resets the PMU. */
#include "../support/test.h"

/* The thread that asks for the suspend is the only one that is not frozen. */
TEST(a_frozen_thread_the_suspending_thread_and_the_cpus_count_on)
{
	int frozen, awake, cpus;
	struct spinner *spinner;
	uint64_t turns, before;

	NEED_TEST_MACHINE();
	must(mlockall(MCL_CURRENT | MCL_FUTURE));
	frozen = open_known_set(0);
	spinner = start_spinner(frozen, 1);
	awake = started_on(open_known_set(0), PMC_TARGET_THREAD, 0);
	cpus = OPEN_SET(PMC_CONFIG_CPUS, PRESET(INSTRUCTIONS, .flags = PMC_EVENT_USER));
	started_on(cpus, PMC_TARGET_ALL_CPUS, 0);
	before = spinner_turns(spinner);

	count_window(NO_SET, MANY_TURNS);
	suspend_to_ram();
	count_window(NO_SET, MANY_TURNS);
	stop_set(awake);
	pin(spinner->pid, 1);
	let_spin(spinner, TURNS);
	turns = finish_spinner(spinner);

	EXPECT_EQ(1, read_number("/sys/power/suspend_stats/success"));
	EXPECT_KNOWN(frozen, SPINNER, turns);
	EXPECT_CPU_HOLDS(2 * WINDOW_INSTRUCTIONS(MANY_TURNS), reading_of(awake, 0));
	EXPECT_LE(2 * WINDOW_INSTRUCTIONS(MANY_TURNS) + 3 * (turns - before), exact_value(cpus, 0));
	EXPECT_GE(exact_value(awake, 0) + exact_value(frozen, 0) + TURNS, exact_value(cpus, 0));
}

TEST_HARNESS_MAIN
