// SPDX-License-Identifier: GPL-2.0-only
/* Sets that meet on a thread or on a CPU. */
#include "../support/test.h"

static struct pmc_config on_first_counter(uint32_t flags, uint64_t preset)
{
	static struct pmc_event event;

	event = EVENT(PMC_KIND_PRESET, preset, .flags = PMC_EVENT_USER,
		      .counters = GENERAL_COUNTER(0), .label = "event");
	return config_of(flags, &event, 1);
}

static void expect_held(struct __test_metadata *_metadata, struct answer answer, const char *name)
{
	EXPECT_EQ(EBUSY, answer.error);
	EXPECT_EQ(PMC_REASON_COUNTERS_HELD, answer.refusal.reason);
	EXPECT_EQ(getpid(), answer.refusal.holder_pid);
	EXPECT_STREQ(read_text("/proc/self/comm"), answer.refusal.holder_comm);
	EXPECT_STREQ(name, answer.refusal.holder_name);
}

TEST(an_identical_event_shares_its_counter_but_not_its_total)
{
	int outer = on_commands(open_set(on_first_counter(0, PMC_PRESET_INSTRUCTIONS)));
	int inner;

	run_loop(TURNS);
	inner = on_commands(open_set(on_first_counter(0, PMC_PRESET_INSTRUCTIONS)));
	run_loop(1000);
	EXPECT_EXACT(LOOP_INSTRUCTIONS(1000), reading_of(inner, 0));
	reset_set(inner);
	stop_set(inner);
	run_loop(2000);
	EXPECT_EXACT(0, reading_of(inner, 0));
	close(inner);
	run_loop(3000);
	EXPECT_EXACT(LOOP_INSTRUCTIONS(TURNS) + LOOP_INSTRUCTIONS(1000) + LOOP_INSTRUCTIONS(2000) +
		     LOOP_INSTRUCTIONS(3000), reading_of(outer, 0));
}

TEST(a_set_is_exact_while_others_come_and_go_on_its_running_thread)
{
	int set = OPEN_SET(0, PRESET(INSTRUCTIONS));
	struct spinner *spinner = start_spinner(set, SECOND_CPU);
	uint64_t turns;

	pin(0, FIRST_CPU);
	for (int i = 0; i < 20; i++) {
		int other = started_on(open_known_set(0), PMC_TARGET_THREAD, spinner->pid);

		let_spin(spinner, 1000);
		EXPECT_LE(999, exact_value(other, 1));
		reset_set(other);
		close(other);
		close(started_on(OPEN_SET(PMC_CONFIG_CPUS, PRESET(BRANCHES)),
				 PMC_TARGET_CPU, SECOND_CPU));
	}
	turns = finish_spinner(spinner);
	EXPECT_EXACT(SPINNER_INSTRUCTIONS(turns), reading_of(set, 0));
}

TEST(different_events_on_one_thread_get_different_counters)
{
	int instructions = on_commands(OPEN_SET(0, PRESET(INSTRUCTIONS)));
	int branches = on_commands(OPEN_SET(0, PRESET(BRANCHES)));

	run_threads(4, TURNS);
	EXPECT_EXACT(THREADS_INSTRUCTIONS(4, TURNS), reading_of(instructions, 0));
	EXPECT_EXACT(THREADS_BRANCHES(4, TURNS), reading_of(branches, 0));
}

TEST(a_refusal_names_the_holder_and_lasts_until_it_closes)
{
	int holder = on_self(open_set(named("holder", on_first_counter(0, PMC_PRESET_BRANCHES))));
	int later = open_set(on_first_counter(0, PMC_PRESET_INSTRUCTIONS));

	expect_held(_metadata, try_attach(later, PMC_TARGET_THREAD, 0, 0), "holder");
	count_window(holder, 1000);
	EXPECT_EXACT(WINDOW_BRANCHES(1000), reading_of(holder, 0));
	close(holder);
	count_window(on_self(later), 1000);
	EXPECT_EXACT(WINDOW_INSTRUCTIONS(1000), reading_of(later, 0));
}

TEST(a_thread_and_a_cpu_never_share_a_counter)
{
	int cpu = open_set(on_first_counter(PMC_CONFIG_CPUS, PMC_PRESET_BRANCHES));
	int thread = open_set(on_first_counter(0, PMC_PRESET_BRANCHES));

	attach(cpu, PMC_TARGET_CPU, SECOND_CPU, 0);
	expect_held(_metadata, try_attach(thread, PMC_TARGET_THREAD, 0, 0), "");
	close(cpu);

	on_self(thread);
	cpu = open_set(on_first_counter(PMC_CONFIG_CPUS, PMC_PRESET_BRANCHES));
	expect_held(_metadata, try_attach(cpu, PMC_TARGET_CPU, SECOND_CPU, 0), "");
}

TEST(sets_meet_on_one_cpu_but_not_on_two)
{
	int first = open_set(on_first_counter(PMC_CONFIG_CPUS, PMC_PRESET_BRANCHES));
	int second = open_set(on_first_counter(PMC_CONFIG_CPUS, PMC_PRESET_BRANCHES));

	attach(first, PMC_TARGET_CPU, FIRST_CPU, 0);
	expect_held(_metadata, try_attach(second, PMC_TARGET_ALL_CPUS, 0, 0), "");
	EXPECT_EQ(0, read_rows(second, 0).nr_rows);
	EXPECT_ACCEPTED(try_attach(second, PMC_TARGET_CPU, SECOND_CPU, 0));
}

TEST(if_one_thread_of_a_process_is_refused_none_is_added)
{
	int holder = open_set(on_first_counter(0, PMC_PRESET_BRANCHES));
	int later = open_set(on_first_counter(0, PMC_PRESET_INSTRUCTIONS));
	struct gated program = spawn_gated(4, TURNS);
	pid_t tids[4];

	list_threads(program.pid, tids, 4);
	started_on(holder, PMC_TARGET_THREAD, tids[2]);
	start_set(later);
	expect_held(_metadata, try_attach(later, PMC_TARGET_PROCESS, program.pid, 0), "");
	finish_gated(program);
	EXPECT_STATUS(reading_of(later, 0), PMC_STATUS_NOT_COUNTED, PMC_REASON_NO_TARGET);
	EXPECT_EXACT(GATED_BRANCHES(TURNS), reading_of(holder, 0));
}

TEST(more_events_than_counters_are_refused)
{
	unsigned int counters = nr_general_counters();
	struct answer answer = try_config(fillers(0, 0, counters + 1));

	EXPECT_EQ(ENOSPC, answer.error);
	EXPECT_EQ(PMC_REASON_TOO_MANY_EVENTS, answer.refusal.reason);
	on_self(open_set(fillers(0, 0, counters)));
	answer = try_attach(OPEN_SET(0, filler(counters)), PMC_TARGET_THREAD, 0, 0);
	expect_held(_metadata, answer, "");
}

TEST_HARNESS_MAIN
