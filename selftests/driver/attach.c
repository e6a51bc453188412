// SPDX-License-Identifier: GPL-2.0-only
/* Attaching to threads and processes that exist already. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/uio.h>

#include "../support/test.h"

#define NR_THREADS	8

TEST(a_sleeping_program)
{
	struct gated program = spawn_gated(1, TURNS);
	int set = started_on(open_known_set(0), PMC_TARGET_THREAD, program.pid);

	EXPECT_EXACT(0, reading_of(set, 0));
	EXPECT_EQ(0, poll_now(set));
	finish_gated(program);
	EXPECT_KNOWN(set, GATED, TURNS);
	EXPECT_EQ(POLLHUP, poll_now(set));
}

TEST(every_thread_of_a_process_or_only_one)
{
	struct gated program = spawn_gated(NR_THREADS, TURNS);
	int all = open_known_set(0), one = open_known_set(0);
	pid_t tids[NR_THREADS];

	list_threads(program.pid, tids, NR_THREADS);
	started_on(one, PMC_TARGET_THREAD, tids[3]);
	started_on(all, PMC_TARGET_PROCESS, program.pid);
	finish_gated(program);
	EXPECT_KNOWN(one, GATED, TURNS);
	EXPECT_EXACT(NR_THREADS * GATED_INSTRUCTIONS(TURNS), reading_of(all, 0));
}

TEST(a_stopped_program_stays_stopped)
{
	struct gated program = spawn_gated(1, TURNS);
	int set;

	stop_child(program.pid);
	set = started_on(open_known_set(0), PMC_TARGET_PROCESS, program.pid);
	EXPECT_EQ('T', task_state(program.pid));
	must(kill(program.pid, SIGCONT));
	finish_gated(program);

	/* The signal restarted its system call, which is one more instruction. */
	EXPECT_EXACT(GATED_INSTRUCTIONS(TURNS) + 1, reading_of(set, 0));
}

TEST(a_program_that_is_running_on_another_cpu)
{
	struct spinner *spinner = start_spinner(NO_SET, SECOND_CPU);

	pin(0, FIRST_CPU);
	for (int i = 0; i < 20; i++) {
		uint64_t outer = spinner_turns(spinner), inner, branches;
		int set = started_on(open_known_set(0), PMC_TARGET_THREAD, spinner->pid);

		inner = spinner_turns(spinner);
		let_spin(spinner, 1000);
		inner = spinner_turns(spinner) - inner;
		stop_set(set);
		outer = spinner_turns(spinner) - outer;
		branches = exact_value(set, 1);
		EXPECT_BETWEEN(inner - 1, outer + 1 + tolerance(outer), branches);
		EXPECT_BETWEEN(3 * branches - 2 - tolerance(outer), 3 * branches + 2,
			       exact_value(set, 0));
		close(set);
	}
	finish_spinner(spinner);
}

/* Unlike read(), epoll_wait() fails if anything wakes its thread as a signal would. */
TEST(a_system_call_in_progress_is_not_disturbed)
{
	struct epoll_event event = { .events = EPOLLIN };
	int channel[2], poller = must(epoll_create1(0)), set;
	pid_t pid;

	must(pipe(channel));
	must(epoll_ctl(poller, EPOLL_CTL_ADD, channel[0], &event));
	pid = fork_child();
	if (!pid)
		_exit(epoll_wait(poller, &event, 1, -1) != 1);
	wait_until(task_state(pid) == 'S');

	set = started_on(open_known_set(0), PMC_TARGET_PROCESS, pid);
	usleep(20000);
	EXPECT_EXACT(0, reading_of(set, 0));
	close(set);
	usleep(20000);
	must(write(channel[1], "", 1));
	reap(pid);
}

TEST(threads_born_during_the_attach_count_once_each)
{
	const unsigned int threads = 200, turns = 10000;

	for (unsigned int born = 2; born < 40; born *= 4) {
		struct gated program = launch_gated(getuid(), threads, turns);
		int set = open_known_set(0);

		while (list_threads(program.pid, NULL, 0) < born)
			;
		attach(set, PMC_TARGET_PROCESS, program.pid, PMC_ATTACH_INHERIT);
		await_gated(program);
		EXPECT_EQ(threads, read_rows(set, 0).nr_rows);
		start_set(set);
		finish_gated(program);
		EXPECT_EXACT(threads * GATED_INSTRUCTIONS(turns), reading_of(set, 0));
		close(set);
	}
}

/* On PREEMPT_RT they are more than the fork probe's pool holds. */
TEST(many_children_count_and_are_let_go_as_they_exit)
{
	int set = on_commands(open_known_set(0));
	uint64_t threads = driver_stat("threads");

	run_forks(300, 10);
	EXPECT_KNOWN(set, FORKS, 300, 10);
	EXPECT_EQ(threads, driver_stat("threads"));
}

TEST(children_count_only_if_inherited)
{
	int set = open_known_set(0);

	IN_CHILD {
		attach(set, PMC_TARGET_THREAD, 0, PMC_ATTACH_FROM_EXEC);
		start_set(set);
		run_loop(TURNS);
		exec_loop(1000);
	}
	EXPECT_KNOWN(set, LOOP, 1000);
}

static void *exec_from_thread(void *set)
{
	attach(*(int *)set, PMC_TARGET_THREAD, 0, PMC_ATTACH_FROM_EXEC);
	exec_loop(TURNS);
}

TEST(an_exec_that_changes_the_threads_id)
{
	int set = open_known_set(0);

	start_set(set);
	IN_CHILD {
		join_thread(start_thread(exec_from_thread, &set));
	}
	EXPECT_KNOWN(set, LOOP, TURNS);
}

TEST(targets_add_up_and_none_counts_twice)
{
	struct gated first = spawn_gated(2, TURNS), second = spawn_gated(1, TURNS);
	int set = started_on(open_known_set(0), PMC_TARGET_THREAD, first.pid);

	EXPECT_REFUSED(try_attach(set, PMC_TARGET_THREAD, first.pid, 0),
		       EEXIST, PMC_REASON_ALREADY_ATTACHED, NO_EVENT);
	EXPECT_ACCEPTED(try_attach(set, PMC_TARGET_PROCESS, first.pid, 0));
	EXPECT_REFUSED(try_attach(set, PMC_TARGET_PROCESS, first.pid, 0),
		       EEXIST, PMC_REASON_ALREADY_ATTACHED, NO_EVENT);
	finish_gated(first);
	EXPECT_ACCEPTED(try_attach(set, PMC_TARGET_PROCESS, second.pid, 0));
	EXPECT_EQ(0, poll_now(set));
	finish_gated(second);
	EXPECT_EXACT(3 * GATED_INSTRUCTIONS(TURNS), reading_of(set, 0));
}

TEST(tasks_that_do_not_exist)
{
	pid_t zombie = spawn_loop(1), absent[] = { zombie, 1 << 22, INT_MAX };
	int set = open_known_set(0);

	wait_until(has_exited(zombie));
	for (int i = 0; i < ARRAY_SIZE(absent); i++) {
		EXPECT_REFUSED(try_attach(set, PMC_TARGET_THREAD, absent[i], 0),
			       ESRCH, PMC_REASON_NO_SUCH_TARGET, NO_EVENT);
		EXPECT_REFUSED(try_attach(set, PMC_TARGET_PROCESS, absent[i], 0),
			       ESRCH, PMC_REASON_NO_SUCH_TARGET, NO_EVENT);
	}
	EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_NOT_COUNTED, PMC_REASON_NO_TARGET);
	reap(zombie);
}

/* The check of the caller's rights takes the lock that an exec needs. */
TEST(a_task_that_was_denied_can_still_exec)
{
	int set = open_known_set(0);
	pid_t child = fork_child();

	if (!child) {
		raise(SIGSTOP);
		exec_loop(1);
	}
	wait_until(task_state(child) == 'T');
	IN_CHILD {
		become(ALICE, 0);
		EXPECT_REFUSED(try_attach(set, PMC_TARGET_THREAD, child, 0),
			       EACCES, PMC_REASON_TASK_DENIED, NO_EVENT);
	}
	must(kill(child, SIGCONT));
	wait_until(has_exited(child));
	reap(child);
}

TEST(ids_are_those_of_the_callers_pid_namespace)
{
	pid_t outside = getpid();

	must(unshare(CLONE_NEWPID));
	IN_CHILD {
		int set = open_set(with_exit_records(1, KNOWN_CONFIG(0)));
		struct gated program = launch_gated(getuid(), 1, TURNS);

		ASSERT_EQ(2, program.pid);
		EXPECT_REFUSED(try_attach(set, PMC_TARGET_PROCESS, outside, 0),
			       ESRCH, PMC_REASON_NO_SUCH_TARGET, NO_EVENT);
		started_on(set, PMC_TARGET_PROCESS, 2);
		finish_gated(program);
		EXPECT_LE(GATED_INSTRUCTIONS(TURNS), exact_value(set, 0));
		EXPECT_EQ(2, read_rows(set, 0).rows[0].pid);
		EXPECT_EQ(2, read_rows(set, 0).rows[0].tid);
	}
}

TEST(closing_lets_go_of_targets_that_live_on)
{
	uint64_t threads = driver_stat("threads");
	struct gated program = spawn_gated(NR_THREADS, TURNS);
	int set = started_on(open_known_set(0), PMC_TARGET_PROCESS, program.pid);

	EXPECT_EQ(threads + NR_THREADS, driver_stat("threads"));
	close(set);
	EXPECT_EQ(threads, driver_stat("threads"));
	finish_gated(program);
}

/* Each call fills a gigabyte, so an IPI all but never finds this in user mode. */
static void __attribute__((noreturn)) stay_in_the_kernel(void)
{
	static char buffer[1 << 20];
	struct iovec parts[1024];
	int zero = must(open("/dev/zero", O_RDONLY));

	for (int i = 0; i < ARRAY_SIZE(parts); i++)
		parts[i] = (struct iovec){ buffer, sizeof(buffer) };
	for (;;)
		must(readv(zero, parts, ARRAY_SIZE(parts)));
}

TEST(a_thread_that_stays_in_the_kernel_is_attached_and_detached)
{
	uint64_t threads = driver_stat("threads");
	pid_t child = fork_child();

	if (!child)
		stay_in_the_kernel();
	pin(child, SECOND_CPU);
	pin(0, FIRST_CPU);
	for (int i = 0; i < 50; i++) {
		int set = OPEN_SET(0, PRESET(INSTRUCTIONS, .flags = PMC_EVENT_KERNEL));

		started_on(set, PMC_TARGET_THREAD, child);
		while (!exact_value(set, 0))
			;
		close(set);
		ASSERT_EQ(threads, driver_stat("threads"));
	}
	kill_and_reap(child);
}

TEST_HARNESS_MAIN
