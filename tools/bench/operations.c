// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <unistd.h>

#include "operations.h"
#include "threads.h"

#define THREADS_PER_STEP	1000

static void begin_switching(struct fixture *fixture)
{
	wake_partner();
}

static void switch_twice(struct fixture *fixture)
{
	sched_yield();
}

static void end_switching(struct fixture *fixture)
{
	rest_partner();
}

const struct operation switch_out_and_in = {
	.begin = begin_switching, .step = switch_twice, .end = end_switching,
};

const struct operation one_switch = {
	.begin = begin_switching, .step = switch_twice, .end = end_switching, .per_step = 2,
};

/* Long enough that the thread really blocks. */
static void sleep_briefly(struct fixture *fixture)
{
	usleep(20);
}

const struct operation block_and_resume = { .step = sleep_briefly };

static void stop_and_start(struct fixture *fixture)
{
	fixture->peer.stop(fixture->counters);
	fixture->peer.start(fixture->counters);
}

const struct operation start_and_stop = { .step = stop_and_start };

static void read_totals(struct fixture *fixture)
{
	fixture->peer.read(fixture->counters);
}

const struct operation read_by_call = { .step = read_totals };
const struct operation first_read = { .before = stir_sleepers, .step = read_totals };

static void read_mapped(struct fixture *fixture)
{
	fixture->peer.read_mapped(fixture->counters);
}

const struct operation read_in_user_space = { .step = read_mapped };

static void read_one(struct fixture *fixture)
{
	fixture->peer.read_one(fixture->counters);
}

const struct operation read_one_in_line = { .step = read_one };

static void read_four(struct fixture *fixture)
{
	fixture->peer.read_four(fixture->counters);
}

const struct operation read_four_in_line = { .step = read_four };

static void open_regions(struct fixture *fixture)
{
	fixture->peer.open_regions();
}

static void begin_and_end_region(struct fixture *fixture)
{
	fixture->peer.region();
}

const struct operation mark_region = { .begin = open_regions, .step = begin_and_end_region };

static void open_then_close(struct fixture *fixture)
{
	fixture->peer.close(fixture->peer.open(&fixture->request));
}

const struct operation open_and_close = { .step = open_then_close };
const struct operation first_open = { .step = open_then_close, .rest_ms = COOLING_MS };

/* vfork() copies no page tables, whose size would differ from peer to peer. */
static void run_child(struct fixture *fixture)
{
	pid_t child = vfork();

	if (!child)
		_exit(EXIT_SUCCESS);
	succeeded(must(child, "fork"));
}

const struct operation fork_and_exit = { .step = run_child };

static const char *command[6];
static posix_spawn_file_actions_t quiet;

/*
 * Turn address randomisation off. With it, each run's cost would differ, and the emulator would
 * translate the code again.
 */
static void prepare_stat(struct fixture *fixture)
{
	must(personality(ADDR_NO_RANDOMIZE), "fix the addresses");
	command[0] = fixture->peer.stat ? fixture->peer.stat() : NULL;
	command[1] = "stat";
	command[2] = "-e";
	command[3] = event_list(fixture->request.nr_events);
	command[4] = beside_program("empty");
	posix_spawn_file_actions_init(&quiet);
	posix_spawn_file_actions_addopen(&quiet, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
}

static void run_stat(struct fixture *fixture)
{
	pid_t child;

	if (!command[0])
		return;
	errno = posix_spawnp(&child, command[0], &quiet, NULL, (char **)command, environ);
	if (errno)
		err(EXIT_FAILURE, "cannot run %s", command[0]);
	if (!succeeded(child))
		errx(EXIT_FAILURE, "'%s stat -e %s %s' failed", command[0], command[3], command[4]);
}

const struct operation whole_stat = { .begin = prepare_stat, .step = run_stat };

static uint64_t periods_run;

static void run_one_period(struct fixture *fixture)
{
	uint64_t turns = SAMPLE_PERIOD / 2;

	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
	periods_run++;
}

static void check_samples(struct fixture *fixture)
{
	if (fixture->peer.samples && fixture->peer.samples(fixture->counters) < periods_run)
		errx(EXIT_FAILURE, "%s missed some samples", fixture->peer.name);
}

const struct operation take_sample = { .step = run_one_period, .end = check_samples };

static char fault_page[PAGE_SIZE] __attribute__((__aligned__(PAGE_SIZE)));

static void drop_and_touch_page(struct fixture *fixture)
{
	madvise(fault_page, sizeof(fault_page), MADV_DONTNEED);
	*(volatile char *)fault_page = 1;
}

const struct operation take_fault = { .step = drop_and_touch_page };

static void add_threads(struct fixture *fixture)
{
	add_sleepers(THREADS_PER_STEP);
}

const struct operation add_thread = { .step = add_threads, .per_step = THREADS_PER_STEP };
