// SPDX-License-Identifier: GPL-2.0-only
/* pmc_read(): by rdpmc where it can be, and with the same answers where it cannot. */
#include <sched.h>
#include <sys/ptrace.h>

#include "test.h"

#define NR_READS	1000000
#define READ_BUDGET	80
#define INNER_VARIABLE	"PMC_TEST_INNER"

/* A read that is interrupted starts again, and its own instructions count. */
#define RETRY_SLACK	2000

struct step {
	uint64_t instructions;
	uint64_t branches;
};

static __attribute__((__noipa__)) struct step around_loop(struct pmc_set *set, uint64_t turns)
{
	uint64_t before[4], after[4];

	check(!pmc_read(set, before, 4));
	loop(turns);
	check(!pmc_read(set, after, 4));
	return (struct step){ after[0] - before[0], after[1] - before[1] };
}

static struct step least_around_loop(struct pmc_set *set, uint64_t turns)
{
	struct step least = around_loop(set, turns);

	for (int i = 0; i < TRIES; i++) {
		struct step step = around_loop(set, turns);

		least = step.instructions < least.instructions ? step : least;
	}
	return least;
}

/* The reads cost the same around any loop, so two loops differ by their turns alone. */
static void check_differences(struct pmc_set *set)
{
	uint64_t turns = TURNS / 100;
	struct step one = least_around_loop(set, 1), many = least_around_loop(set, 1 + turns);

	check(is_count(2 * turns, many.instructions - one.instructions));
	check(is_count(turns, many.branches - one.branches));
}

static uint64_t first_value(struct pmc_set *set)
{
	uint64_t values[4];

	check(!pmc_read(set, values, 4));
	return values[0];
}

TEST(differences_around_a_loop_are_exact)
{
	struct pmc_set *set = started(FOUR_EVENTS);

	EXPECT_TRUE(pmc_uses_rdpmc(set));
	check_differences(set);
}

TEST(rdpmc_and_the_ioctl_give_one_rising_count)
{
	struct pmc_set *set = started(FOUR_EVENTS);
	uint64_t before[4], after[4];
	struct pmc_reading full[4];

	loop(TURNS);
	ASSERT_EQ(0, pmc_read(set, before, 4));
	ASSERT_EQ(0, pmc_read_full(set, full, 4, sizeof(full[0])));
	ASSERT_EQ(0, pmc_read(set, after, 4));
	for (int i = 0; i < 4; i++)
		EXPECT_BETWEEN(before[i], after[i], full[i].value);
	EXPECT_BETWEEN(2 * TURNS, 2 * TURNS + RETRY_SLACK, after[0]);
}

TEST(a_read_enters_no_kernel_and_keeps_its_budget)
{
	struct pmc_set *set;
	uint64_t values[4], cost;

	NEED_TEST_MACHINE();
	pin(0, 0);
	set = started(FOUR_EVENTS);
	EXPECT_EQ(0, LEAST_COST(MODEL_KERNEL_ENTRIES, pmc_read(set, values, 4)));
	EXPECT_EQ(4, LEAST_COST(MODEL_RDPMC, pmc_read(set, values, 4)));
	cost = INSTRUCTIONS_OF(pmc_read(set, values, 4));
	TH_LOG("pmc_read() of four events: %lu instructions", cost);
	EXPECT_GE(READ_BUDGET, cost);
}

TEST(the_first_read_takes_no_fault)
{
	uint64_t least = UINT64_MAX;

	NEED_TEST_MACHINE();
	pin(0, 0);
	for (int i = 0; i < TRIES; i++) {
		struct pmc_set *set = started(FOUR_EVENTS);
		uint64_t entries = odometer(MODEL_KERNEL_ENTRIES);

		first_value(set);
		entries = odometer(MODEL_KERNEL_ENTRIES) - entries;
		least = entries < least ? entries : least;
		pmc_close(set);
	}
	EXPECT_EQ(0, least);
}

static struct {
	pid_t tids[NR_THREADS];
	unsigned int started, finished;
	pthread_barrier_t released;
} readers;

static void *read_a_million_times(void *unused)
{
	struct pmc_set *set = started(FOUR_EVENTS);
	uint64_t last[4], now[4], most = is_emulated() ? 2 * RETRY_SLACK : UINT64_MAX;

	readers.tids[__atomic_fetch_add(&readers.started, 1, __ATOMIC_SEQ_CST)] = gettid();
	check(!pmc_read(set, last, 4));
	for (int i = 0; i < NR_READS; i++) {
		check(!pmc_read(set, now, 4));
		for (int event = 0; event < 4; event++) {
			check(now[event] >= last[event]);
			check(now[event] - last[event] < most);
			last[event] = now[event];
		}
	}
	check(pmc_uses_rdpmc(set));
	check_differences(set);
	__atomic_fetch_add(&readers.finished, 1, __ATOMIC_SEQ_CST);
	pthread_barrier_wait(&readers.released);
	pmc_close(set);
	return NULL;
}

static void *move_readers(void *moves)
{
	for (int turn = 0; __atomic_load_n(&readers.finished, __ATOMIC_SEQ_CST) < NR_THREADS;
	     turn++) {
		pid_t tid = __atomic_load_n(&readers.tids[turn % NR_THREADS], __ATOMIC_SEQ_CST);

		if (tid) {
			pin(tid, (turn + turn / NR_THREADS) % nr_cpus());
			++*(unsigned int *)moves;
		}
		usleep(2000);
	}
	pthread_barrier_wait(&readers.released);
	return NULL;
}

TEST(reads_in_moving_threads_never_fall_or_jump)
{
	unsigned int moves = 0;
	pthread_t mover;

	pthread_barrier_init(&readers.released, NULL, NR_THREADS + 1);
	ASSERT_EQ(0, pthread_create(&mover, NULL, move_readers, &moves));
	in_threads(NR_THREADS, read_a_million_times, NULL);
	pthread_join(mover, NULL);
	TH_LOG("%u forced moves", moves);
	EXPECT_LT(20, moves);
}

struct foreign_read {
	struct pmc_set *set;
	uint64_t value;
};

/* It has counters of its own running, which a careless read would return. */
static void *read_as_another(void *argument)
{
	struct pmc_set *own = started(FOUR_EVENTS);
	struct foreign_read *read = argument;

	loop(10 * TURNS);
	check(!pmc_uses_rdpmc(read->set));
	read->value = first_value(read->set);
	pmc_close(own);
	return NULL;
}

TEST(another_thread_gets_the_owners_count)
{
	struct foreign_read read = { .set = started(FOUR_EVENTS) };
	uint64_t before = first_value(read.set);

	in_threads(1, read_as_another, &read);
	EXPECT_BETWEEN(before, first_value(read.set), read.value);
}

static void *count_and_exit(void *read)
{
	((struct foreign_read *)read)->set = started(FOUR_EVENTS);
	loop(TURNS);
	return NULL;
}

TEST(a_thread_on_a_dead_owners_stack_is_not_the_owner)
{
	struct foreign_read read;

	in_threads(1, count_and_exit, &read);
	in_threads(1, read_as_another, &read);
	EXPECT_NEAR(2 * TURNS, read.value, 1);
}

/* _Fork() runs no fork handlers. */
TEST(a_forked_child_gets_the_parents_count)
{
	struct foreign_read *read = shared_memory(sizeof(*read));

	read->set = started(FOUR_EVENTS);
	for (int i = 0; i < 2; i++) {
		uint64_t before = first_value(read->set);
		pid_t child = must(i ? _Fork() : fork());

		if (!child) {
			check(first_value(read->set) >= before);
			read_as_another(read);
			pmc_close(read->set);
			_exit(0);
		}
		reap(child);
		EXPECT_BETWEEN(before, first_value(read->set), read->value);
	}
}

TEST(a_set_opened_after_fork_is_exact_and_outlives_the_inherited_one)
{
	struct pmc_set *inherited = started(FOUR_EVENTS);

	IN_CHILD {
		struct pmc_set *set = started(FOUR_EVENTS);

		pmc_close(inherited);
		EXPECT_TRUE(pmc_uses_rdpmc(set));
		check_differences(set);
	}
	check_differences(inherited);
}

TEST(a_read_ends_under_a_debugger_that_steps_it)
{
	pid_t child = fork_child();
	int status, steps = 0;

	if (!child) {
		struct pmc_set *set = started("instructions");
		struct pmc_clock *clock = given(pmc_clock_open_event(set, 0));
		uint64_t before = first_value(set), ticks;

		check(pmc_uses_rdpmc(set));
		must(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
		raise(SIGSTOP);
		_exit(first_value(set) <= before || pmc_clock_read(clock, &ticks));
	}
	while (must(waitpid(child, &status, 0)) && WIFSTOPPED(status) && steps++ < 5000)
		must(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL));
	EXPECT_EQ(0, status);
}

TEST(a_software_event_takes_the_ioctl)
{
	struct pmc_set *set = started("instructions,branches,task-clock");

	EXPECT_FALSE(pmc_uses_rdpmc(set));
	check_differences(set);
}

TEST(a_second_target_is_not_left_out)
{
	struct gated other = spawn_gated(1, TURNS);
	struct pmc_set *set = started(FOUR_EVENTS);

	must(pmc_add_target(set, PMC_TARGET_PROCESS, other.pid, 0));
	finish_gated(other);
	EXPECT_LE(GATED_INSTRUCTIONS(TURNS), first_value(set));
}

TEST(with_rdpmc_switched_off_beforehand)
{
	NEED_TEST_MACHINE();
	set_rdpmc_right(RDPMC_FOR_NONE);
	IN_CHILD {
		struct pmc_set *set = started(FOUR_EVENTS);

		EXPECT_FALSE(pmc_uses_rdpmc(set));
		check_differences(set);
	}
	set_rdpmc_right(RDPMC_IF_MAPPED);
}

static void *spin_in_real_time(void *state)
{
	pin(0, 1);
	must(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 50 }));
	__atomic_store_n((int *)state, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n((int *)state, __ATOMIC_SEQ_CST) == 1)
		;
	return NULL;
}

/* With real-time throttling off, nothing else ever runs on the spinner's CPU. */
TEST(beside_a_real_time_spinner_of_the_same_process)
{
	static const char runtime[] = "/proc/sys/kernel/sched_rt_runtime_us";
	char *usual;

	NEED_TEST_MACHINE();
	usual = strdup(read_text(runtime));
	pin(0, 0);
	write_text("-1", runtime);
	IN_CHILD {
		struct pmc_set *set;
		pthread_t spinner;
		int state = 0;

		alarm(60);
		check(!pthread_create(&spinner, NULL, spin_in_real_time, &state));
		wait_until(__atomic_load_n(&state, __ATOMIC_SEQ_CST));
		set = started(FOUR_EVENTS);
		check_differences(set);
		__atomic_store_n(&state, 2, __ATOMIC_SEQ_CST);
		pthread_join(spinner, NULL);

		/* Once that CPU is free, a read enables rdpmc, which changes what reads cost. */
		wait_until(first_value(set) && pmc_uses_rdpmc(set));
		check_differences(set);
	}
	write_text(usual, runtime);
}

static __attribute__((__constructor__)) void run_if_inner(void)
{
	if (getenv(INNER_VARIABLE)) {
		struct pmc_set *set = started(FOUR_EVENTS);

		check(pmc_uses_rdpmc(set));
		check_differences(set);
		exit(0);
	}
}

TEST(inside_pmcctl_stat)
{
	char *self = given(realpath("/proc/self/exe", NULL));
	pid_t child = fork_child();

	if (!child) {
		setenv(INNER_VARIABLE, "1", true);
		must(execlp("pmcctl", "pmcctl", "stat", "-o/dev/null", "-e", FOUR_EVENTS, self,
			    NULL));
	}
	reap(child);
}

TEST(a_process_with_no_set_faults_on_rdpmc)
{
	int *opened = shared_memory(sizeof(*opened));
	pid_t neighbour = fork_child();

	if (!neighbour) {
		pin(0, 0);
		__atomic_store_n(opened, pmc_uses_rdpmc(started(FOUR_EVENTS)), __ATOMIC_SEQ_CST);
		pause();
	}
	pin(0, 0);
	wait_until(__atomic_load_n(opened, __ATOMIC_SEQ_CST));
	EXPECT_TRUE(rdpmc_faults(0));
	kill_and_reap(neighbour);
}

TEST(nor_does_a_child_keep_its_parents_right)
{
	EXPECT_TRUE(pmc_uses_rdpmc(started(FOUR_EVENTS)));
	IN_CHILD
		EXPECT_TRUE(rdpmc_faults(0));
}

/* perf zeroes the counter that the watchdog used, once a process that may use rdpmc arrives. */
TEST(perfs_clearing_of_dirty_counters_spares_a_cpu_set)
{
	struct pmc_reading readings[2];
	struct pmc_set *set;

	NEED_TEST_MACHINE();
	pin(0, 0);
	set_watchdog(true);
	set_watchdog(false);
	set = given(pmc_open_events(list_of("cycles:u,instructions:u"), PMC_CONFIG_CPUS, NULL, 0));
	must(pmc_add_target(set, PMC_TARGET_CPU, 1, 0));
	must(pmc_start(set));
	IN_CHILD {
		struct pmc_set *own;

		pin(0, 1);
		loop(MANY_TURNS);
		pin(0, 0);
		own = started("branches");
		pin(0, 1);
		EXPECT_TRUE(pmc_uses_rdpmc(own));
		loop(MANY_TURNS);
	}
	must(pmc_read_full(set, readings, 2, sizeof(readings[0])));
	EXPECT_CPU_HOLDS(2 * 3ULL * MANY_TURNS, readings[0]);
	EXPECT_CPU_HOLDS(2 * 2ULL * MANY_TURNS, readings[1]);
}

TEST_HARNESS_MAIN
