// SPDX-License-Identifier: GPL-2.0-only
/* The driver and perf take turns with the PMU, and agree about a known loop. */
#include "../support/test.h"

static uint64_t count_with_perf(uint64_t turns)
{
	int event = must(perf_open_instructions());

	run_loop(turns);
	return perf_finish(event);
}

/* From Intel's version 6 on, newer kernels reserve nothing for perf; see intel_v6.c. */
static bool perf_may_bypass_reservation(void)
{
	return is_intel() && device_info().version >= 6;
}

TEST(the_nmi_watchdog_keeps_hardware_sets_out)
{
	struct answer answer;

	NEED_TEST_MACHINE();
	set_watchdog(true);
	answer = try_config(KNOWN_CONFIG(0));
	if (answer.refusal.reason != PMC_REASON_PMU_IN_USE || !perf_may_bypass_reservation())
		EXPECT_REFUSED(answer, EBUSY, PMC_REASON_PMU_RESERVED, NO_EVENT);
	EXPECT_STREQ("busy", read_text(PMC_SYSFS "pmu/state"));
	EXPECT_ACCEPTED(try_config(CONFIG(0, SOFTWARE(TASK_CLOCK))));
	EXPECT_EQ(1, read_number("/proc/sys/kernel/nmi_watchdog"));
	set_watchdog(false);
	EXPECT_ACCEPTED(try_config(KNOWN_CONFIG(0)));
}

TEST(a_perf_event_keeps_them_out_and_is_not_harmed)
{
	int event = must(perf_open_instructions());
	struct answer answer = try_config(KNOWN_CONFIG(0));

	if (answer.error || !perf_may_bypass_reservation())
		EXPECT_REFUSED(answer, EBUSY, PMC_REASON_PMU_RESERVED, NO_EVENT);
	run_loop(TURNS);
	EXPECT_COUNT(LOOP_INSTRUCTIONS(TURNS), perf_finish(event));
}

TEST(a_hardware_set_keeps_perf_out_and_a_software_set_does_not)
{
	int set = on_commands(open_known_set(0)), event;

	on_commands(OPEN_SET(0, SOFTWARE(TASK_CLOCK)));
	event = perf_open_instructions();
	if (event >= 0 && perf_may_bypass_reservation())
		close(event);
	else
		EXPECT_EQ(-EBUSY, event);
	run_loop(TURNS);
	EXPECT_KNOWN(set, LOOP, TURNS);
	close(set);
	EXPECT_COUNT(LOOP_INSTRUCTIONS(TURNS), count_with_perf(TURNS));
}

static void count_everywhere(void *unused)
{
	started_on(open_known_set(PMC_CONFIG_CPUS), PMC_TARGET_ALL_CPUS, 0);
}

TEST(a_killed_holder_leaves_the_pmu_to_perf_and_the_module_free_to_go)
{
	pid_t holder;

	NEED_TEST_MACHINE();
	holder = spawn_sleeper(count_everywhere, NULL);
	EXPECT_EQ(2, nr_enabled_counters(SECOND_CPU));
	EXPECT_EQ(EWOULDBLOCK, try_unload_module());
	kill_and_reap(holder);

	for (int n = 0; n < nr_usable_cpus(); n++)
		EXPECT_EQ(0, nr_enabled_counters(usable_cpu(n)));
	EXPECT_COUNT(LOOP_INSTRUCTIONS(TURNS), count_with_perf(TURNS));
	ASSERT_EQ(0, try_unload_module());
	load_module();
}

TEST_HARNESS_MAIN
