// SPDX-License-Identifier: GPL-2.0-only
/* CPUs come and go. With three or more, CPU 1 leaves a gap in the numbers. */
#include "../support/test.h"

#define NR_CYCLES	50

FIXTURE(hotplug) {};

FIXTURE_SETUP(hotplug)
{
	NEED_TEST_MACHINE();
	set_all_cpus_online();
}

FIXTURE_TEARDOWN(hotplug)
{
	set_all_cpus_online();
}

static int open_cpu_set(void)
{
	return OPEN_SET(PMC_CONFIG_CPUS, PRESET(INSTRUCTIONS, .flags = PMC_EVENT_USER),
			SOFTWARE(TASK_CLOCK));
}

static void loop_on(int cpu)
{
	pin(0, cpu);
	count_window(NO_SET, MANY_TURNS);
	pin(0, 0);
}

TEST_F(hotplug, a_thread_is_exact_through_fifty_cycles_of_its_cpu)
{
	int set = open_known_set(0);
	struct spinner *spinner = start_spinner(set, 1);
	uint64_t turns;

	for (int i = 0; i < NR_CYCLES; i++) {
		set_cpu_online(1, false);
		let_spin(spinner, 1000);
		set_cpu_online(1, true);
		pin(spinner->pid, 1);
		let_spin(spinner, 1000);
	}
	turns = finish_spinner(spinner);
	EXPECT_KNOWN(set, SPINNER, turns);
}

TEST_F(hotplug, a_cpu_keeps_its_counts_while_offline_and_then_goes_on)
{
	int set = open_cpu_set();
	uint64_t online_ns;

	pin(0, 0);
	started_on(set, PMC_TARGET_CPU, 1);
	loop_on(1);
	set_cpu_online(1, false);
	online_ns = exact_value(set, 1);
	loop_on(0);
	EXPECT_CPU_HOLDS(WINDOW_INSTRUCTIONS(MANY_TURNS), reading_of(set, 0));
	EXPECT_EQ(online_ns, exact_value(set, 1));

	stop_set(set);
	start_set(set);
	set_cpu_online(1, true);
	loop_on(1);
	EXPECT_CPU_HOLDS(2 * WINDOW_INSTRUCTIONS(MANY_TURNS), reading_of(set, 0));
}

TEST_F(hotplug, all_cpus_takes_in_one_that_comes_later)
{
	int set, last = nr_cpus() - 1;
	struct table table;

	set_cpu_online(1, false);
	set = open_cpu_set();
	EXPECT_REFUSED(try_attach(set, PMC_TARGET_CPU, 1, 0),
		       ENODEV, PMC_REASON_NO_SUCH_TARGET, NO_EVENT);
	started_on(set, PMC_TARGET_ALL_CPUS, 0);
	table = read_rows(set, 0);
	ASSERT_EQ(last, table.nr_rows);
	for (int i = 0; i < table.nr_rows; i++)
		EXPECT_NE(1, table.rows[i].cpu);

	loop_on(last == 1 ? 0 : last);
	set_cpu_online(1, true);
	loop_on(1);
	EXPECT_CPU_HOLDS(2 * WINDOW_INSTRUCTIONS(MANY_TURNS), reading_of(set, 0));
	EXPECT_EQ(nr_cpus(), read_rows(set, 0).nr_rows);
}

TEST_F(hotplug, a_set_that_closes_while_its_cpu_is_offline_leaves_nothing_there)
{
	int set = started_on(open_cpu_set(), PMC_TARGET_CPU, 1);

	set_cpu_online(1, false);
	close(set);
	set_cpu_online(1, true);
	EXPECT_EQ(0, nr_enabled_counters(1));
}

TEST_F(hotplug, a_cpu_that_was_offline_when_the_module_loaded_counts)
{
	int set;

	set_cpu_online(1, false);
	ASSERT_EQ(0, try_unload_module());
	load_module();
	set = on_self(open_known_set(0));
	set_cpu_online(1, true);
	pin(0, 1);
	count_window(set, TURNS);
	EXPECT_KNOWN(set, WINDOW, TURNS);
}

TEST_HARNESS_MAIN
