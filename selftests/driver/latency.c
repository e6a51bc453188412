// SPDX-License-Identifier: GPL-2.0-only
/*
 * How long each call on a set of 10,000 threads keeps a real-time task from its CPU, and what the
 * 5,000th named set costs. With --icount and one CPU, a nanosecond is an instruction.
 */
#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "../support/cgroups.h"
#include "../support/test.h"

#define NR_THREADS	10000
#define NR_NAMES	5000
#define STACK_BYTES	1024
#define NAP_NS		20000

/* A timer tick on top of the kernel's own longest stretch. All the threads take 3 million. */
#define MOST_NS		100000

static struct shared {
	uint32_t bed, asleep;
	uint64_t longest;
	bool watching;
} *shared;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void watch(void)
{
	set_real_time(0, 90);
	for (;;) {
		uint64_t due = now_ns() + NAP_NS, late;

		if (!__atomic_load_n(&shared->watching, __ATOMIC_RELAXED)) {
			usleep(1000);
			continue;
		}
		nanosleep(&(struct timespec){ .tv_nsec = NAP_NS }, NULL);
		late = now_ns() - due;
		shared->longest = late > shared->longest ? late : shared->longest;
	}
}

/* This thread has no thread-local storage and almost no stack, so it cannot call libc. */
static int sleep_again_and_again(void *unused)
{
	for (;;) {
		register long timeout asm("r10") = 0;
		long call = SYS_futex;

		__atomic_fetch_add(&shared->asleep, 1, __ATOMIC_RELAXED);
		asm volatile("syscall" : "+a" (call)
			     : "D" (&shared->bed), "S" (FUTEX_WAIT), "d" (0), "r" (timeout)
			     : "rcx", "r11", "memory");
	}
	return 0;
}

static void make_sleepers(void *unused)
{
	char *stacks = malloc(NR_THREADS * STACK_BYTES);

	for (size_t i = 1; i <= NR_THREADS; i++)
		must(clone(sleep_again_and_again, stacks + i * STACK_BYTES,
			   CLONE_VM | CLONE_SIGHAND | CLONE_THREAD, NULL));
}

static void await_sleepers(void)
{
	wait_until(__atomic_load_n(&shared->asleep, __ATOMIC_RELAXED) == NR_THREADS);
	usleep(10000);
}

static void stir(void)
{
	shared->asleep = 0;
	check(syscall(SYS_futex, &shared->bed, FUTEX_WAKE, NR_THREADS) == NR_THREADS);
	await_sleepers();
}

static void begin_watch(void)
{
	__atomic_store_n(&shared->watching, true, __ATOMIC_RELAXED);
	usleep(2000);
	shared->longest = 0;
}

static uint64_t end_watch(const char *call)
{
	uint64_t longest = shared->longest;

	__atomic_store_n(&shared->watching, false, __ATOMIC_RELAXED);
	dprintf(STDERR_FILENO, "# %lu ns: %s\n", longest, call);
	return longest;
}

#define EXPECT_PREEMPTIBLE(call) do {					\
	begin_watch();							\
	call;								\
	EXPECT_GT(MOST_NS, end_watch(#call));				\
} while (0)

TEST(the_first_call_after_all_threads_have_run)
{
	struct pmc_reading *readings = shared_memory(2 * (NR_THREADS + 1) * sizeof(*readings));
	struct pmc_row *rows = shared_memory((NR_THREADS + 1) * sizeof(*rows));
	struct pmc_rows request = rows_request(rows, readings, NR_THREADS + 1);
	int set, cgroup = make_cgroup(mount_cgroups(), "latency");
	pid_t sleepers;

	NEED_TEST_MACHINE();
	shared = shared_memory(sizeof(*shared));
	if (!fork_child())
		watch();
	sleepers = spawn_sleeper(make_sleepers, NULL);
	await_sleepers();
	move_to(cgroup, sleepers);

	/* No child has this descriptor, so the close is the last. */
	set = open_known_set(0);
	EXPECT_PREEMPTIBLE(attach(set, PMC_TARGET_PROCESS, sleepers, PMC_ATTACH_INHERIT));
	stir();
	EXPECT_PREEMPTIBLE(start_set(set));
	stir();
	EXPECT_PREEMPTIBLE(reading_of(set, 0));
	stir();
	EXPECT_PREEMPTIBLE(must(-try_ioctl(set, PMC_IOC_READ_ROWS, &request)));
	stir();
	EXPECT_PREEMPTIBLE(reset_set(set));
	stir();
	EXPECT_PREEMPTIBLE(stop_set(set));
	stir();
	EXPECT_PREEMPTIBLE(close(set));
	set = open_known_set(PMC_CONFIG_CGROUP);
	EXPECT_PREEMPTIBLE(attach(set, PMC_TARGET_CGROUP, cgroup, 0));
	EXPECT_PREEMPTIBLE(close(set));
	kill_and_reap(sleepers);
}

/* The cheapest of a hundred, from the set with this number on. */
static uint64_t cost_of_naming(unsigned int first)
{
	uint64_t least = ~0ULL;

	for (unsigned int i = first; i < first + 100; i++) {
		uint64_t before, cost;
		char name[16];

		snprintf(name, sizeof(name), "set%u", i);
		before = model_read(MODEL_INSTRUCTIONS);
		open_set(named(name, CONFIG(0, SOFTWARE(TASK_CLOCK, .label = "clock"))));
		cost = model_read(MODEL_INSTRUCTIONS) - before;
		least = cost < least ? cost : least;
	}
	return least;
}

TEST(the_last_named_set_costs_as_much_as_the_first)
{
	uint64_t first, last = 0;

	NEED_TEST_MACHINE();
	must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2 * NR_NAMES, 2 * NR_NAMES }));
	first = cost_of_naming(0);
	for (unsigned int i = 100; i < NR_NAMES; i += 100)
		last = cost_of_naming(i);
	dprintf(STDERR_FILENO, "# %lu instructions at first, and %lu at last\n", first, last);
	EXPECT_NEAR(first, last, 10);
}

TEST_HARNESS_MAIN
