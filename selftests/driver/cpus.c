// SPDX-License-Identifier: GPL-2.0-only
/* Sets that count CPUs. */
#include <limits.h>

#include "../support/test.h"

#define USER_INSTRUCTIONS	PRESET(INSTRUCTIONS, .flags = PMC_EVENT_USER)

TEST(a_cpu_holds_every_loop_that_ran_there_and_a_thread_beside_it_stays_exact)
{
	int cpu = OPEN_SET(PMC_CONFIG_CPUS, USER_INSTRUCTIONS), thread = open_known_set(0);
	struct gated counted, uncounted;

	pin(0, SECOND_CPU);
	counted = spawn_gated(1, MANY_TURNS);
	uncounted = spawn_gated(2, TURNS);
	pin(0, FIRST_CPU);
	started_on(thread, PMC_TARGET_THREAD, counted.pid);
	started_on(cpu, PMC_TARGET_CPU, SECOND_CPU);
	open_gate(counted);
	finish_gated(uncounted);
	reap(counted.pid);
	count_window(NO_SET, MANY_TURNS);
	stop_set(cpu);

	EXPECT_KNOWN(thread, GATED, MANY_TURNS);
	EXPECT_CPU_HOLDS(GATED_INSTRUCTIONS(MANY_TURNS) + 2 * GATED_INSTRUCTIONS(TURNS),
			 reading_of(cpu, 0));
}

TEST(a_cpu_counts_both_modes_by_default)
{
	int set = OPEN_SET(PMC_CONFIG_CPUS, PRESET(INSTRUCTIONS),
			   PRESET(INSTRUCTIONS, .flags = PMC_EVENT_KERNEL));
	uint64_t user = WINDOW_INSTRUCTIONS(TURNS);

	pin(0, FIRST_CPU);
	attach(set, PMC_TARGET_CPU, FIRST_CPU, 0);
	count_window(set, TURNS);
	EXPECT_LT(0, exact_value(set, 1));
	EXPECT_BETWEEN(user - user / 100, is_emulated() ? user + user / 100 : ~0ULL,
		       exact_value(set, 0) - exact_value(set, 1));
}

/* Neighbours get different loops, so that a row cannot pass for the next. */
static uint64_t turns_on(int cpu)
{
	return (cpu % 3 + 1) * MANY_TURNS / 4;
}

TEST(all_cpus_have_a_row_each)
{
	int set = OPEN_SET(PMC_CONFIG_CPUS, USER_INSTRUCTIONS);
	struct table table;
	static bool looped[MAX_CPUS];
	uint64_t sum = 0;

	started_on(set, PMC_TARGET_ALL_CPUS, 0);
	for (int n = 0; n < nr_usable_cpus(); n++) {
		int cpu = usable_cpu(n);

		pin(0, cpu);
		count_window(NO_SET, turns_on(cpu));
		looped[cpu] = true;
	}
	stop_set(set);

	table = read_rows(set, 0);
	ASSERT_EQ(nr_online_cpus(), table.nr_rows);
	for (int i = 0; i < table.nr_rows; i++) {
		EXPECT_EQ(-1, table.rows[i].pid);
		EXPECT_EQ(-1, table.rows[i].tid);
		if (looped[table.rows[i].cpu])
			EXPECT_CPU_HOLDS(WINDOW_INSTRUCTIONS(turns_on(table.rows[i].cpu)),
					 table.readings[i]);
		sum += table.readings[i].value;
	}
	EXPECT_EQ(sum, exact_value(set, 0));
}

TEST(stop_and_reset_reach_other_cpus)
{
	int set = started_on(open_known_set(PMC_CONFIG_CPUS), PMC_TARGET_CPU, SECOND_CPU);
	struct spinner *spinner = start_spinner(NO_SET, SECOND_CPU);
	uint64_t total;

	pin(0, FIRST_CPU);
	stop_set(set);
	total = exact_value(set, 0);
	let_spin(spinner, 1000);
	EXPECT_LT(0, total);
	EXPECT_EQ(total, exact_value(set, 0));
	reset_set(set);
	EXPECT_EXACT(0, reading_of(set, 0));
	finish_spinner(spinner);
}

TEST(each_cpu_is_attached_once)
{
	int set = started_on(open_known_set(PMC_CONFIG_CPUS), PMC_TARGET_CPU, SECOND_CPU);

	EXPECT_REFUSED(try_attach(set, PMC_TARGET_CPU, SECOND_CPU, 0),
		       EEXIST, PMC_REASON_ALREADY_ATTACHED, NO_EVENT);
	EXPECT_ACCEPTED(try_attach(set, PMC_TARGET_ALL_CPUS, 0, 0));
	EXPECT_REFUSED(try_attach(set, PMC_TARGET_ALL_CPUS, 0, 0),
		       EEXIST, PMC_REASON_ALREADY_ATTACHED, NO_EVENT);
	EXPECT_EQ(nr_online_cpus(), read_rows(set, 0).nr_rows);
}

TEST(wrong_targets_add_nothing)
{
	int cpus = open_known_set(PMC_CONFIG_CPUS), threads = open_known_set(0);
	int absent[] = { nr_cpus(), 8192, 1 << 16, INT_MAX };

	for (int i = 0; i < ARRAY_SIZE(absent); i++)
		EXPECT_REFUSED(try_attach(cpus, PMC_TARGET_CPU, absent[i], 0),
			       ENODEV, PMC_REASON_NO_SUCH_TARGET, NO_EVENT);
	EXPECT_REFUSED(try_attach(cpus, PMC_TARGET_ALL_CPUS, 1, 0),
		       EINVAL, PMC_REASON_MALFORMED, NO_EVENT);
	EXPECT_REFUSED(try_attach(cpus, PMC_TARGET_CPU, FIRST_CPU, PMC_ATTACH_INHERIT),
		       EINVAL, PMC_REASON_MALFORMED, NO_EVENT);
	EXPECT_REFUSED(try_attach(cpus, PMC_TARGET_THREAD, 0, 0),
		       EINVAL, PMC_REASON_WRONG_SCOPE, NO_EVENT);
	EXPECT_REFUSED(try_attach(threads, PMC_TARGET_CPU, FIRST_CPU, 0),
		       EINVAL, PMC_REASON_WRONG_SCOPE, NO_EVENT);
	EXPECT_STATUS(reading_of(cpus, 0), PMC_STATUS_NOT_COUNTED, PMC_REASON_NO_TARGET);
	EXPECT_STATUS(reading_of(threads, 0), PMC_STATUS_NOT_COUNTED, PMC_REASON_NO_TARGET);
}

TEST_HARNESS_MAIN
