// SPDX-License-Identifier: GPL-2.0-only
/* Many threads at once, and many children in turn. */
#include "../support/test.h"

#define NR_THREADS	(is_debug_kernel() ? 100 : 1000)
#define NR_CHILDREN	(is_debug_kernel() ? 100 : 10000)

/* A leak of 64 bytes for each child would exceed this. */
#define FLAT_BYTES	(512 * 1024)

TEST(many_live_threads)
{
	int inherited = on_commands(open_known_set(0)), attached = open_known_set(0);
	struct gated program = spawn_gated(NR_THREADS, 1000);

	started_on(attached, PMC_TARGET_PROCESS, program.pid);
	EXPECT_EQ(NR_THREADS, read_rows(inherited, 0).nr_rows);
	finish_gated(program);
	EXPECT_KNOWN(inherited, THREADS, NR_THREADS, 1000);
	EXPECT_EXACT(NR_THREADS * GATED_INSTRUCTIONS(1000), reading_of(attached, 0));
}

TEST(many_children_leave_memory_flat)
{
	int set = on_commands(open_known_set(0));
	uint64_t memory, threads = driver_stat("threads");

	/* Fill the allocator's caches first. */
	run_forks(NR_CHILDREN / 20, 1000);
	reset_set(set);
	memory = kernel_memory();

	run_forks(NR_CHILDREN, 1000);
	EXPECT_KNOWN(set, FORKS, NR_CHILDREN, 1000);
	EXPECT_EQ(threads, driver_stat("threads"));
	wait_until(is_debug_kernel() || kernel_memory() < memory + FLAT_BYTES);
	TH_LOG("slab grew by %ld KiB", (long)(kernel_memory() - memory) / 1024);
}

TEST_HARNESS_MAIN
