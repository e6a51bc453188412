// SPDX-License-Identifier: GPL-2.0-only
/* The module comes and goes, while sets are opened on tasks that run, sleep and die. */
#include <fcntl.h>

#include "../support/test.h"

#define NR_CYCLES	(is_debug_kernel() ? 10 : 500)

/* A leak of one page in each cycle would exceed this. */
#define FLAT_BYTES	(1536 * 1024)

/* Use the device whenever it is there. */
static void *keep_opening(void *argument)
{
	uint64_t *opened = argument;

	for (;; usleep(20000)) {
		int fd = open("/dev/pmc", O_RDWR);

		if (fd < 0)
			continue;
		check_accepted(try_configure(fd, KNOWN_CONFIG(0)), "configure");
		started_on(fd, PMC_TARGET_PROCESS, 0);
		close(fd);
		++*opened;
	}
	return NULL;
}

static void start_opening(void *opened)
{
	start_thread(keep_opening, opened);
}

static void cycle(struct __test_metadata *_metadata, pid_t running, pid_t sleeping)
{
	int set = on_self(open_known_set(0));
	pid_t dying;

	count_window(set, 1000);
	EXPECT_KNOWN(set, WINDOW, 1000);
	dying = spawn_loop(0);
	attach(set, PMC_TARGET_THREAD, running, 0);
	attach(set, PMC_TARGET_THREAD, sleeping, 0);
	started_on(set, PMC_TARGET_THREAD, dying);
	must(kill(dying, SIGKILL));
	close(set);

	wait_until(!try_unload_module());
	kill_and_reap(dying);
	load_module();
}

TEST(cycles_leave_nothing_behind)
{
	uint64_t memory = 0, *opened = shared_memory(sizeof(*opened));
	struct spinner *running;
	struct gated sleeping;
	pid_t opener;
	int set;

	NEED_TEST_MACHINE();
	running = start_spinner(NO_SET, 1);
	sleeping = spawn_gated(1, TURNS);
	opener = spawn_sleeper(start_opening, opened);
	for (int i = 0; i < NR_CYCLES; i++) {
		cycle(_metadata, running->pid, sleeping.pid);
		if (!((i + 1) % 50))
			TH_LOG("%d cycles", i + 1);
		if (i == NR_CYCLES / 25)
			memory = kernel_memory();
	}
	kill_and_reap(opener);
	finish_spinner(running);
	EXPECT_LT(0, *opened);
	wait_until(is_debug_kernel() || kernel_memory() < memory + FLAT_BYTES);
	TH_LOG("%lu sets opened meanwhile; slab grew by %ld KiB", *opened,
	       (long)(kernel_memory() - memory) / 1024);

	set = started_on(open_known_set(0), PMC_TARGET_THREAD, sleeping.pid);
	finish_gated(sleeping);
	EXPECT_KNOWN(set, GATED, TURNS);
}

TEST_HARNESS_MAIN
