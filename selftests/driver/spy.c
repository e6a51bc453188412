// SPDX-License-Identifier: GPL-2.0-only
/*
 * Anyone may execute rdpmc here, and shares a CPU with a counted thread. Whatever comes between
 * the two, the spy must find nothing of that thread's counts in any counter.
 */
#include <sched.h>

#include "../support/test.h"

#define EXEC_VARIABLE	"PMC_TEST_SPY"

/* The victim counts over 1,000,000 at a time, and the spy itself far less. */
#define SECRET_TURNS	TURNS
#define OWN_COUNTS	(TURNS / 4)
#define ROUNDS		60

struct scene {
	uint64_t counters;
	uint64_t seen;		/* the largest value in any counter */
	uint64_t looks;
	bool own_set, spins, over;
};

static void look(struct scene *scene)
{
	uint64_t value = largest_counter(scene->counters);

	scene->seen = value > scene->seen ? value : scene->seen;
	scene->looks++;
}

static void *spy(void *argument)
{
	struct scene *scene = argument;

	if (scene->own_set)
		started_on(open_known_set(0), PMC_TARGET_THREAD, 0);
	must(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}));
	while (!__atomic_load_n(&scene->over, __ATOMIC_RELAXED)) {
		if (!scene->spins)
			usleep(700);
		look(scene);
	}
	return NULL;
}

/* Gives way in turn to the idle task, to a worker of the kernel, and after a stop. */
static void run_victim(int set, struct scene *scene)
{
	start_set(set);
	for (int round = 0; round < ROUNDS; round++) {
		count_window(NO_SET, SECRET_TURNS);
		if (round % 3 == 1)
			write_text("1", "/proc/sys/vm/stat_refresh");
		if (round % 3 == 2)
			stop_set(set);
		usleep(2000);
		start_set(set);
	}
	__atomic_store_n(&scene->over, true, __ATOMIC_RELAXED);
}

FIXTURE(spy) {
	struct scene *scene;
};

FIXTURE_SETUP(spy)
{
	NEED_TEST_MACHINE();
	pin(0, 0);
	set_rdpmc_right(RDPMC_FOR_ALL);
	self->scene = shared_memory(sizeof(*self->scene));
	self->scene->counters = device_info().counters;
}

FIXTURE_TEARDOWN(spy)
{
	set_rdpmc_right(RDPMC_IF_MAPPED);
}

static void watch_from_thread(struct scene *scene)
{
	int set = on_self(open_known_set(0));
	pthread_t thread = start_thread(spy, scene);

	run_victim(set, scene);
	join_thread(thread);
	check(scene->looks > ROUNDS / 2);
}

static void watch_from_child(struct scene *scene, uint32_t flags)
{
	int set = open_known_set(0);
	pid_t child;

	attach(set, PMC_TARGET_THREAD, 0, flags);
	child = fork_child();
	if (!child) {
		spy(scene);
		_exit(0);
	}
	run_victim(set, scene);
	reap(child);
	check(scene->looks > ROUNDS / 2);
}

TEST_F(spy, a_thread_that_wakes)
{
	watch_from_thread(self->scene);
	EXPECT_EQ(0, self->scene->seen);
}

TEST_F(spy, a_thread_that_spins)
{
	self->scene->spins = true;
	watch_from_thread(self->scene);
	EXPECT_EQ(0, self->scene->seen);
}

TEST_F(spy, a_thread_that_counts_the_same_events_in_another_set)
{
	self->scene->own_set = true;
	watch_from_thread(self->scene);
	EXPECT_GT(OWN_COUNTS, self->scene->seen);
}

TEST_F(spy, a_child_that_wakes)
{
	watch_from_child(self->scene, 0);
	EXPECT_EQ(0, self->scene->seen);
}

TEST_F(spy, a_child_that_spins)
{
	self->scene->spins = true;
	watch_from_child(self->scene, 0);
	EXPECT_EQ(0, self->scene->seen);
}

TEST_F(spy, another_process_in_the_same_set)
{
	watch_from_child(self->scene, PMC_ATTACH_INHERIT);
	EXPECT_GT(OWN_COUNTS, self->scene->seen);
}

/* Other sets keep the PMU and the thread, or the close would clear the registers anyway. */
TEST_F(spy, the_thread_itself_once_its_stopped_set_is_closed)
{
	int set = on_self(open_known_set(0));

	open_known_set(0);
	count_window(set, SECRET_TURNS);
	count_window(set, SECRET_TURNS);
	on_self(OPEN_SET(0, SOFTWARE(TASK_CLOCK)));
	close(set);
	look(self->scene);
	EXPECT_EQ(0, self->scene->seen);
}

static __attribute__((constructor)) void look_after_exec(void)
{
	struct scene scene = {};

	if (!getenv(EXEC_VARIABLE))
		return;
	scene.counters = device_info().counters;
	look(&scene);
	_exit(scene.seen > OWN_COUNTS);
}

TEST_F(spy, the_next_program_of_the_thread)
{
	IN_CHILD {
		int set = dup(on_self(open_known_set(0)));

		must(setenv(EXEC_VARIABLE, "1", true));
		set_real_time(0, 1);
		start_set(set);
		count_window(NO_SET, SECRET_TURNS);
		must(execl("/proc/self/exe", "spy", NULL));
	}
}

TEST_HARNESS_MAIN
