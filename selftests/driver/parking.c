// SPDX-License-Identifier: GPL-2.0-only
/* Counters that a switch or a stop leaves running: what that saves, and how they are cleared. */
#include <glob.h>
#include <sched.h>
#include <sys/eventfd.h>

#include "../support/test.h"

#define TRIES	20

/* The fewest writes of the PMU's registers that a call took. Another task may come between. */
static uint64_t writes_of(void (*step)(int set), int set)
{
	uint64_t least = ~0ULL;

	for (int i = 0; i < TRIES; i++) {
		uint64_t before = model_read(MODEL_WRMSR), writes;

		step(set);
		writes = model_read(MODEL_WRMSR) - before;
		least = writes < least ? writes : least;
	}
	return least;
}

static void block(int set)
{
	switch_out();
}

static void stop_and_start(int set)
{
	stop_set(set);
	start_set(set);
}

static void yield(int set)
{
	sched_yield();
}

static void *yield_for_ever(void *unused)
{
	for (;;)
		sched_yield();
	return NULL;
}

TEST(blocking_stopping_and_handing_over_write_no_register)
{
	int set = open_known_set(0);

	NEED_TEST_MACHINE();
	pin(0, 1);
	attach(set, PMC_TARGET_THREAD, 0, PMC_ATTACH_INHERIT);
	start_set(set);
	EXPECT_EQ(0, writes_of(block, set));
	EXPECT_EQ(0, writes_of(stop_and_start, set));
	set_real_time(0, 1);
	start_thread(yield_for_ever, NULL);
	EXPECT_EQ(0, writes_of(yield, set));
}

/* The kernel's work for other tasks would be there for the thread to read. */
TEST(counters_of_kernel_mode_are_never_left_running)
{
	int set = on_self(OPEN_SET(0, PRESET(INSTRUCTIONS, .flags = BOTH_MODES)));

	NEED_TEST_MACHINE();
	pin(0, 1);
	start_set(set);
	EXPECT_LT(0, writes_of(block, set));
	EXPECT_LT(0, writes_of(stop_and_start, set));
}

/* Any process that ran on CPU 1, such as the one that passes our output on, would end a parking. */
static void pin_all_processes(int cpu)
{
	glob_t programs;
	char byte;

	check(!glob("/proc/[0-9]*/exe", GLOB_NOSORT, NULL, &programs));
	for (char **path = programs.gl_pathv; *path; path++)
		if (readlink(*path, &byte, 1) > 0)
			pin(atoi(*path + strlen("/proc/")), cpu);
	globfree(&programs);
}

/* A child that has counted a loop on CPU 1, and sleeps in a second window until it is let go. */
FIXTURE(parked) {
	int set, gate;
	pid_t child;
};

FIXTURE_SETUP(parked)
{
	NEED_TEST_MACHINE();
	pin_all_processes(0);
	self->set = OPEN_SET(0, PRESET(INSTRUCTIONS, .counters = GENERAL_COUNTER(0)));
	self->gate = must(eventfd(0, 0));
}

FIXTURE_TEARDOWN(parked)
{
	set_all_cpus_online();
	pin_all_processes(ANY_CPU);
}

static bool is_running(void)
{
	return read_msr(1, select_msr(0)) & SELECT_ENABLE &&
	       (!global_control_msr() || read_msr(1, global_control_msr()) & 1);
}

static void park(FIXTURE_DATA(parked) * self)
{
	self->child = fork_child();
	if (!self->child) {
		pin(0, 1);
		on_self(self->set);
		count_window(self->set, TURNS);
		count_waiting_window(self->set, self->gate, TURNS);
		_exit(0);
	}
	wait_until(!strncmp(read_text("/proc/%d/syscall", self->child), "0 ", 2));
}

static struct pmc_reading finish(FIXTURE_DATA(parked) * self)
{
	must(eventfd_write(self->gate, 1));
	reap(self->child);
	return reading_of(self->set, 0);
}

#define BOTH_WINDOWS	(WINDOW_INSTRUCTIONS(TURNS) + WAITING_INSTRUCTIONS(TURNS))

#define EXPECT_CLEAN() do {						\
	EXPECT_FALSE(is_running());					\
	EXPECT_EQ(0, read_msr(1, counter_msr(0)));			\
} while (0)

TEST_F(parked, until_another_task_runs_in_user_mode)
{
	park(self);
	EXPECT_TRUE(is_running());
	pin(0, 1);
	EXPECT_CLEAN();
	EXPECT_EXACT(BOTH_WINDOWS, finish(self));
}

TEST_F(parked, through_hotplug)
{
	park(self);
	set_cpu_online(1, false);
	set_cpu_online(1, true);
	EXPECT_CLEAN();
	pin(self->child, 1);
	EXPECT_EXACT(BOTH_WINDOWS, finish(self));
}

/* The freezer interrupts the child's read, which then runs its syscall instruction again. */
TEST_F(parked, through_a_suspend)
{
	park(self);
	suspend_to_ram();
	EXPECT_EXACT(BOTH_WINDOWS + 1, finish(self));
	EXPECT_CLEAN();
}

/* A notifier that was left on CPU 1 would now call into freed memory. */
TEST_F(parked, until_the_last_close_and_unloading)
{
	park(self);
	pin(self->child, 0);
	kill_and_reap(self->child);
	EXPECT_TRUE(is_running());
	close(self->set);
	EXPECT_CLEAN();
	ASSERT_EQ(0, try_unload_module());
	pin(0, 1);
	load_module();
}

TEST_F(parked, until_a_set_of_the_cpu_needs_the_counter)
{
	int cpu = OPEN_SET(PMC_CONFIG_CPUS, PRESET(BRANCHES, .flags = PMC_EVENT_USER,
						   .counters = GENERAL_COUNTER(0)));

	park(self);
	pin(self->child, 0);
	kill_and_reap(self->child);
	close(self->set);
	started_on(cpu, PMC_TARGET_CPU, 1);
	pin(0, 1);
	count_window(NO_SET, MANY_TURNS);
	EXPECT_CPU_HOLDS(WINDOW_BRANCHES(MANY_TURNS), reading_of(cpu, 0));
}

TEST_F(parked, a_foreign_stop_is_found_although_a_later_switch_undoes_it)
{
	struct spinner *spinner = start_spinner(self->set, 1);
	struct pmc_reading reading;
	uint64_t turns;

	stop_child(spinner->pid);
	wait_until(strcmp(read_text("/proc/%d/syscall", spinner->pid), "running"));
	write_msr(1, global_control_msr() ?: select_msr(0), 0);
	must(kill(spinner->pid, SIGCONT));
	let_spin(spinner, 1000);
	pin(0, 1);
	let_spin(spinner, 1000);
	turns = finish_spinner(spinner);
	reading = reading_of(self->set, 0);
	if (reading.status != PMC_STATUS_INVALID)
		EXPECT_EXACT(SPINNER_INSTRUCTIONS(turns), reading);
}

static int gate_of_dirty_cpu;

/* This gives the process the right to rdpmc, so that perf clears its counters as it comes back. */
static void *map_page_and_open_gate(void *unused)
{
	int own = OPEN_SET(0, PRESET(INSTRUCTIONS));

	pin(0, 0);
	usleep(50000);
	map_page(on_self(own));
	count_window(own, 1);
	must(eventfd_write(gate_of_dirty_cpu, 1));
	return NULL;
}

TEST(counts_are_right_after_the_watchdog_has_left_counters_dirty)
{
	int set;

	NEED_TEST_MACHINE();
	set_watchdog(true);
	pin(0, 1);
	count_window(NO_SET, TURNS);
	set_watchdog(false);
	set = on_self(OPEN_SET(0, PRESET(CYCLES), PRESET(INSTRUCTIONS)));
	gate_of_dirty_cpu = must(eventfd(0, 0));
	start_thread(map_page_and_open_gate, NULL);
	count_window(set, TURNS);
	count_waiting_window(set, gate_of_dirty_cpu, TURNS);
	EXPECT_EXACT(BOTH_WINDOWS, reading_of(set, 1));
	EXPECT_EXACT(BOTH_WINDOWS + 2 * TURNS, reading_of(set, 0));
}

TEST_HARNESS_MAIN
