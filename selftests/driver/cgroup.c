// SPDX-License-Identifier: GPL-2.0-only
/* A cgroup as a target, and the end of a sealed set. */
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/sched.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "../support/cgroups.h"
#include "../support/test.h"

#define USER_CONFIG	CONFIG(PMC_CONFIG_CGROUP,					\
			       PRESET(INSTRUCTIONS, .flags = PMC_EVENT_USER, .label = "i"),	\
			       PRESET(BRANCHES, .flags = PMC_EVENT_USER, .label = "b"))

/* What move_and_exec() runs between its two system calls, with the second. */
#define EXEC_INSTRUCTIONS	5

#define RACING_CHILDREN		30
#define RACING_MOVES		100

/* The set counts "outer", which holds "inner". "other" is beside it. */
FIXTURE(cgroup) {
	int root, own, outer, inner, other;
	char path[32];
	int set;
};

FIXTURE_SETUP(cgroup)
{
	NEED_TEST_MACHINE();
	snprintf(self->path, sizeof(self->path), "%d", getpid());
	self->root = mount_cgroups();
	self->own = make_cgroup(self->root, self->path);
	self->outer = make_cgroup(self->own, "outer");
	self->inner = make_cgroup(self->outer, "inner");
	self->other = make_cgroup(self->own, "other");
	self->set = started_on(open_set(named("box", USER_CONFIG)), PMC_TARGET_CGROUP, self->outer);
}

FIXTURE_TEARDOWN(cgroup)
{
	close(self->set);
	EXPECT_EQ(0, driver_stat("threads"));
}

/* Move the caller, loop, and move it again: a window, as in count_window(). */
static void visit(int cgroup, uint64_t turns, int afterwards)
{
	long number = SYS_write, members = open_members(cgroup);

	asm volatile("syscall; 1: dec %[turns]; jnz 1b;"
		     "mov %[write], %%eax; mov %[next], %%edi; syscall"
		     : "+&a" (number), "+&D" (members), [turns] "+&r" (turns)
		     : "S" ("0"), "d" (1), [next] "r" (open_members(afterwards)),
		       [write] "i" (SYS_write)
		     : "rcx", "r11", "memory");
	check(number == 1);
}

/* As a shell does that writes to cgroup.procs and then runs "exec". */
static void move_and_exec(int cgroup, char *const *arguments)
{
	long number = SYS_write, members = open_members(cgroup), size = 1;
	int program = open_workload(arguments[0]);
	const char *text = "0";

	asm volatile("xor %%r10d, %%r10d; mov %[flags], %%r8d;"
		     "syscall; mov %[exec], %%eax; mov %[program], %%edi; inc %%rsi;"
		     "mov %[arguments], %%rdx; syscall"
		     : "+&a" (number), "+&D" (members), "+&S" (text), "+&d" (size)
		     : [exec] "i" (SYS_execveat), [program] "r" (program),
		       [arguments] "r" (arguments), [flags] "i" (AT_EMPTY_PATH)
		     : "rcx", "r8", "r10", "r11", "memory");
	check(false);
}

TEST_F(cgroup, counts_from_a_move_below_it_and_nothing_outside)
{
	pid_t outside = spawn_loop(MANY_TURNS);

	EXPECT_EXACT(0, reading_of(self->set, 0));
	IN_CHILD
		move_and_exec(self->inner, (char *[]){ "loop", "20000000", NULL });
	IN_CHILD
		move_and_exec(self->other, (char *[]){ "loop", "20000000", NULL });
	reap(outside);
	EXPECT_EXACT(LOOP_INSTRUCTIONS(20000000) + EXEC_INSTRUCTIONS, reading_of(self->set, 0));
	EXPECT_EXACT(LOOP_BRANCHES(20000000), reading_of(self->set, 1));
}

TEST_F(cgroup, keeps_what_a_visitor_counted)
{
	for (int i = 1; i <= 3; i++) {
		visit(i % 2 ? self->inner : self->outer, TURNS, self->other);
		count_window(NO_SET, TURNS);
		EXPECT_EXACT(i * WINDOW_INSTRUCTIONS(TURNS), reading_of(self->set, 0));
		EXPECT_EQ(0, driver_stat("threads"));
	}
}

/* The child runs two instructions to learn that it is the child, the loop, and three to exit. */
static pid_t loop_cloned_into(int cgroup, uint64_t turns)
{
	struct clone_args arguments = {
		.flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = cgroup,
	};
	long result = SYS_clone3;

	asm volatile("syscall; test %%eax, %%eax; jnz 2f; 1: dec %[turns]; jnz 1b;"
		     "xor %%edi, %%edi; mov %[exit], %%eax; syscall; 2:"
		     : "+&a" (result), [turns] "+&r" (turns)
		     : "D" (&arguments), "S" (sizeof(arguments)), [exit] "i" (SYS_exit)
		     : "rcx", "r11", "memory");
	return must(result);
}

TEST_F(cgroup, follows_a_child_that_is_cloned_in_or_out)
{
	reap(loop_cloned_into(self->inner, TURNS));
	EXPECT_EXACT(2 * TURNS + 5, reading_of(self->set, 0));
	IN_CHILD {
		move_to(self->inner, 0);
		reap(loop_cloned_into(self->other, MANY_TURNS));
	}
	EXPECT_BETWEEN(TURNS, TURNS + 10000, exact_value(self->set, 1));
}

TEST_F(cgroup, takes_every_thread_that_is_there_or_is_moved_there)
{
	struct gated before = spawn_gated(3, TURNS), after = spawn_gated(40, TURNS);
	int set;

	move_to(self->inner, before.pid);
	set = started_on(open_set(USER_CONFIG), PMC_TARGET_CGROUP, self->inner);
	move_to(self->inner, after.pid);
	finish_gated(before);
	finish_gated(after);
	EXPECT_EXACT(43 * GATED_INSTRUCTIONS(TURNS), reading_of(set, 0));
	EXPECT_EXACT(43 * GATED_INSTRUCTIONS(TURNS), reading_of(self->set, 0));
}

TEST_F(cgroup, counts_a_running_task_once_its_mover_has_returned)
{
	struct spinner *spinner = start_spinner(open_known_set(0), SECOND_CPU);
	uint64_t turns[4];

	pin(0, FIRST_CPU);
	turns[0] = spinner_turns(spinner);
	move_to(self->inner, spinner->pid);
	turns[1] = spinner_turns(spinner);
	let_spin(spinner, TURNS);
	turns[2] = spinner_turns(spinner);
	move_to(self->other, spinner->pid);
	turns[3] = spinner_turns(spinner);
	let_spin(spinner, 10 * (turns[3] - turns[0]) / 3);
	finish_spinner(spinner);
	EXPECT_BETWEEN(turns[2] - turns[1] - 1, turns[3] - turns[0] + 1, exact_value(self->set, 1));
}

struct race {
	pid_t children[RACING_CHILDREN];
	unsigned int moves;
};

/* Each fork waits for a move, so that the next move runs beside it. */
static void fork_between_moves(struct race *race, int gate)
{
	for (unsigned int i = 0; i < RACING_CHILDREN; i++) {
		pid_t child;

		while (__atomic_load_n(&race->moves, __ATOMIC_RELAXED) < 3 * i)
			sched_yield();
		child = must(fork());
		if (!child) {
			count_waiting_window(NO_SET, gate, TURNS);
			_exit(0);
		}
		race->children[i] = child;
	}
}

/* Whichever side of a move each child was born on, only the members may count afterwards. */
TEST_F(cgroup, a_thousand_moves_race_with_forks)
{
	struct race *race = shared_memory(sizeof(*race));
	int gate = must(eventfd(0, EFD_SEMAPHORE));
	unsigned int all_members = 0;

	must(prctl(PR_SET_CHILD_SUBREAPER, 1));
	for (int round = 0; round < 1000 / RACING_MOVES; round++) {
		unsigned int members = 0;
		pid_t parent;

		race->moves = 0;
		parent = fork_child();
		if (!parent) {
			fork_between_moves(race, gate);
			_exit(0);
		}
		while (race->moves < RACING_MOVES)
			move_to(__atomic_add_fetch(&race->moves, 1, __ATOMIC_RELAXED) % 2 ?
				self->inner : self->other, parent);
		reap(parent);
		for (pid_t *child = race->children; child < race->children + RACING_CHILDREN;
		     child++) {
			wait_until(task_state(*child) == 'S');
			members += !!strstr(read_text("/proc/%d/cgroup", *child), "inner");
		}

		reset_set(self->set);
		must(eventfd_write(gate, RACING_CHILDREN));
		for (int i = 0; i < RACING_CHILDREN; i++)
			reap(race->children[i]);
		EXPECT_BETWEEN(members * TURNS, members * (TURNS + 100), exact_value(self->set, 1));
		all_members += members;
	}
	EXPECT_BETWEEN(1, 1000 / RACING_MOVES * RACING_CHILDREN - 1, all_members);
}

TEST_F(cgroup, ten_thousand_short_tasks_leave_no_memory_behind)
{
	uint64_t memory;

	IN_CHILD
		move_and_exec(self->inner, (char *[]){ "forks", "1000", "10", NULL });
	memory = kernel_memory();
	reset_set(self->set);
	IN_CHILD
		move_and_exec(self->inner, (char *[]){ "forks", "10000", "10", NULL });
	EXPECT_EXACT(FORKS_INSTRUCTIONS(10000, 10) + EXEC_INSTRUCTIONS, reading_of(self->set, 0));
	EXPECT_EQ(0, driver_stat("threads"));
	/* A context alone has several hundred bytes. RCU frees the last tasks a little later. */
	wait_until(kernel_memory() < memory + 10000 * 100);
}

TEST_F(cgroup, counts_both_modes_by_default)
{
	int both = started_on(open_known_set(PMC_CONFIG_CGROUP), PMC_TARGET_CGROUP, self->outer);

	visit(self->inner, 10, self->other);
	EXPECT_LT(WINDOW_INSTRUCTIONS(10) + 100, exact_value(both, 0));
	close(both);
}

TEST_F(cgroup, lives_while_empty_and_keeps_its_totals_once_removed)
{
	char path[64];

	snprintf(path, sizeof(path), "/%s/outer", self->path);
	ASSERT_EQ(0, try_ioctl(self->set, PMC_IOC_SEAL, NULL));
	visit(self->inner, TURNS, self->other);
	must(unlinkat(self->outer, "inner", AT_REMOVEDIR));
	usleep(100000);
	EXPECT_EQ(0, poll_now(self->set));
	EXPECT_EQ(1, read_number(PMC_SYSFS "sets/box/targets"));
	EXPECT_STREQ("claimed", read_text(PMC_SYSFS "pmu/state"));
	visit(self->outer, TURNS, self->other);

	must(unlinkat(self->own, "outer", AT_REMOVEDIR));
	wait_until(!strcmp(read_text(PMC_SYSFS "pmu/state"), "free"));
	EXPECT_EQ(POLLHUP, poll_now(self->set));
	EXPECT_EQ(0, read_number(PMC_SYSFS "sets/box/targets"));
	EXPECT_STREQ("cgroup", read_text(PMC_SYSFS "sets/box/scope"));
	EXPECT_STREQ(path, read_text(PMC_SYSFS "sets/box/cgroup"));
	EXPECT_EXACT(2 * WINDOW_INSTRUCTIONS(TURNS), reading_of(self->set, 0));
}

TEST_F(cgroup, refusals)
{
	int set = open_set(USER_CONFIG), threads = open_known_set(0);
	int directory = must(open("/", O_RDONLY));

	EXPECT_REFUSED(try_attach(set, PMC_TARGET_CGROUP, directory, 0), EBADF,
		       PMC_REASON_NOT_A_CGROUP, NO_EVENT);
	EXPECT_REFUSED(try_attach(set, PMC_TARGET_THREAD, 0, 0), EINVAL, PMC_REASON_WRONG_SCOPE,
		       NO_EVENT);
	EXPECT_REFUSED(try_attach(threads, PMC_TARGET_CGROUP, self->outer, 0), EINVAL,
		       PMC_REASON_WRONG_SCOPE, NO_EVENT);
	EXPECT_REFUSED(try_attach(self->set, PMC_TARGET_CGROUP, self->outer, 0), EEXIST,
		       PMC_REASON_ALREADY_ATTACHED, NO_EVENT);
	EXPECT_REFUSED(try_attach(self->set, PMC_TARGET_CGROUP, self->other, 0), EINVAL,
		       PMC_REASON_WRONG_SCOPE, NO_EVENT);
	use_private_dev();
	IN_CHILD {
		become(ALICE, 1ULL << CAP_PERFMON);
		started_on(open_set(USER_CONFIG), PMC_TARGET_CGROUP, self->outer);
		keep_capabilities(0);
		EXPECT_REFUSED(try_config(USER_CONFIG), EACCES, PMC_REASON_CGROUP_DENIED, NO_EVENT);
		EXPECT_REFUSED(try_attach(set, PMC_TARGET_CGROUP, self->outer, 0), EACCES,
			       PMC_REASON_CGROUP_DENIED, NO_EVENT);
	}
}

TEST(only_a_sealed_set_gives_the_pmu_back)
{
	struct gated gated = spawn_gated(2, TURNS);
	int set = started_on(open_set(named("job", KNOWN_CONFIG(0))), PMC_TARGET_PROCESS,
			     gated.pid);
	int event;

	EXPECT_EQ(2, read_number(PMC_SYSFS "sets/job/targets"));
	finish_gated(gated);
	usleep(100000);
	EXPECT_EQ(0, read_number(PMC_SYSFS "sets/job/targets"));
	EXPECT_EQ(-EBUSY, perf_open_instructions());

	ASSERT_EQ(0, try_ioctl(set, PMC_IOC_SEAL, NULL));
	EXPECT_REFUSED(try_attach(set, PMC_TARGET_THREAD, 0, 0), EBADFD, PMC_REASON_SEALED,
		       NO_EVENT);
	wait_until(!strcmp(read_text(PMC_SYSFS "pmu/state"), "free"));
	EXPECT_STREQ("stopped", read_text(PMC_SYSFS "sets/job/state"));
	event = must(perf_open_instructions());
	start_set(set);
	run_loop(TURNS);
	stop_set(set);
	EXPECT_COUNT(LOOP_INSTRUCTIONS(TURNS), perf_finish(event));
	EXPECT_EXACT(2 * GATED_INSTRUCTIONS(TURNS), reading_of(set, 0));
}

TEST_HARNESS_MAIN
