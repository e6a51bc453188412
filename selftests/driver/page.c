// SPDX-License-Identifier: GPL-2.0-only
/* A set's totals through its mapped page and rdpmc, and the life of that mapping. */
#include "../support/test.h"

/* More than page_total() and the calls around it can run. */
#define READ_COST	200

FIXTURE(mapped)
{
	const struct pmc_page *page;
	int set;
};

FIXTURE_SETUP(mapped)
{
	self->set = on_self(open_known_set(0));
	self->page = map_page(self->set);
	start_set(self->set);
	await_page(self->set, self->page);
	ASSERT_EQ(2, self->page->nr_events);
}

FIXTURE_TEARDOWN(mapped)
{
}

static uint64_t branches_around_loop(const struct pmc_page *page, uint64_t turns)
{
	uint64_t before = page_total(page, 1);

	count_window(NO_SET, turns);
	return page_total(page, 1) - before;
}

TEST(starting_again_fills_a_page_that_was_mapped_late)
{
	int set = on_self(open_known_set(0));
	const struct pmc_page *page;
	uint32_t sequence;

	start_set(set);
	page = map_page(set);
	/* A switch fills the page too, so demand that every start writes it. */
	for (int i = 0; i < 10; i++) {
		sequence = *(volatile uint32_t *)&page->sequence;
		start_set(set);
		ASSERT_NE(sequence, *(volatile uint32_t *)&page->sequence);
	}
	EXPECT_EQ(2, page->nr_events);
}

TEST_F(mapped, lies_between_two_reads_by_ioctl)
{
	for (int i = 0; i < 100; i++) {
		uint64_t before = exact_value(self->set, i % 2);
		uint64_t total = page_total(self->page, i % 2);

		EXPECT_BETWEEN(before + 1, exact_value(self->set, i % 2) - 1, total);
		usleep(i % 10 ? 0 : 1000);
	}
}

TEST_F(mapped, a_difference_around_a_known_loop)
{
	EXPECT_BETWEEN(TURNS, TURNS + READ_COST + tolerance(TURNS),
		       branches_around_loop(self->page, TURNS));
}

TEST_F(mapped, a_read_makes_no_system_call)
{
	uint64_t calls, reads;

	NEED_TEST_MACHINE();
	pin(0, SECOND_CPU);
	calls = model_read(MODEL_SYSTEM_CALLS);
	reads = model_read(MODEL_RDPMC);
	for (int i = 0; i < 1000; i++)
		page_total(self->page, 0);

	/*
	 * The odometer counts the whole CPU, so allow for the calls of a task that preempts this.
	 */
	EXPECT_GT(calls + 100, model_read(MODEL_SYSTEM_CALLS));
	EXPECT_LE(reads + 1000, model_read(MODEL_RDPMC));
}

TEST_F(mapped, never_falls_or_jumps_under_preemption_and_migration)
{
	pid_t reader = getpid(), mover = fork_child();
	uint64_t last, total;

	if (!mover) {
		for (int move = 0; move < 100; move++) {
			pin(reader, usable_cpu(move));
			usleep(2000);
		}
		_exit(0);
	}
	while (!has_exited(mover)) {
		last = page_total(self->page, 0);
		for (int i = 0; i < 10000; i++, last = total) {
			total = page_total(self->page, 0);
			ASSERT_LT(last, total);
			ASSERT_GT(last + 5 * READ_COST, total);
		}
	}
	reap(mover);
}

/* On Nehalem each rotation runs an erratum's reset sequence, which zeroes every general counter. */
TEST_F(mapped, stays_right_while_a_set_of_its_cpu_rotates)
{
	int cpu = open_set(fillers(PMC_CONFIG_CPUS | PMC_CONFIG_ROTATE, 0,
				   2 * nr_general_counters()));
	uint64_t goal = driver_stat("rotations") + 20;

	pin(0, SECOND_CPU);
	started_on(cpu, PMC_TARGET_CPU, SECOND_CPU);
	while (driver_stat("rotations") < goal && _metadata->passed)
		EXPECT_BETWEEN(TURNS, TURNS + READ_COST + tolerance(TURNS),
			       branches_around_loop(self->page, TURNS));
}

TEST_F(mapped, follows_reset_and_stop)
{
	uint64_t total;

	count_window(NO_SET, TURNS);
	reset_set(self->set);
	EXPECT_GT(READ_COST, page_total(self->page, 0));
	stop_set(self->set);
	if (read_page(self->page, 0, &total))
		EXPECT_EQ(exact_value(self->set, 0), total);
}

TEST_F(mapped, defers_to_the_ioctl_when_a_second_target_is_added)
{
	struct gated program = spawn_gated(1, 1);

	attach(self->set, PMC_TARGET_THREAD, program.pid, 0);
	EXPECT_EQ(0, self->page->nr_events);
	finish_gated(program);
}

TEST_F(mapped, a_forked_child_has_neither_the_page_nor_rdpmc)
{
	uint32_t index = self->page->events[0].index;

	IN_CHILD {
		EXPECT_EQ(-1, msync((void *)self->page, PAGE_BYTES, MS_ASYNC));
		EXPECT_TRUE(rdpmc_faults(index));
		EXPECT_EQ(EINVAL, try_map(self->set, PAGE_BYTES, PROT_READ, MAP_SHARED, 0));
	}
	EXPECT_FALSE(rdpmc_faults(index));
}

TEST_F(mapped, cannot_be_made_writable_or_larger_but_can_move)
{
	void *page = (void *)self->page, *elsewhere = shared_memory(PAGE_BYTES);

	EXPECT_EQ(-1, mprotect(page, PAGE_BYTES, PROT_READ | PROT_WRITE));
	EXPECT_EQ(MAP_FAILED, mremap(page, PAGE_BYTES, 2 * PAGE_BYTES, MREMAP_MAYMOVE));
	ASSERT_EQ(elsewhere, mremap(page, PAGE_BYTES, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED,
				    elsewhere));
	pin(0, SECOND_CPU);
	pin(0, FIRST_CPU);
	EXPECT_NEAR(TURNS, branches_around_loop(elsewhere, TURNS), 1);
}

TEST_F(mapped, comes_back_after_madvise_has_dropped_it)
{
	must(madvise((void *)self->page, PAGE_BYTES, MADV_DONTNEED));
	EXPECT_BETWEEN(TURNS, TURNS + READ_COST, branches_around_loop(self->page, TURNS));
}

TEST_F(mapped, keeps_the_set_until_it_is_unmapped)
{
	const struct pmc_page *second = map_page(self->set);

	close(self->set);
	munmap((void *)self->page, PAGE_BYTES);
	usleep(1000);
	EXPECT_NEAR(TURNS, branches_around_loop(second, TURNS), 1);
	munmap((void *)second, PAGE_BYTES);
	EXPECT_STREQ("free", read_text(PMC_SYSFS "pmu/state"));
}

/* With its own set stopped, a thread with rdpmc rights must find nothing of its neighbour's. */
TEST_F(mapped, another_threads_counts_never_stay_in_a_register)
{
	int other = open_set(fillers(0, 0, nr_general_counters() - 2 ?: 1));
	struct spinner *spinner = start_spinner(other, SECOND_CPU);

	pin(0, SECOND_CPU);
	stop_set(self->set);
	for (int round = 0; round < 5; round++) {
		let_spin(spinner, 1000);
		EXPECT_EQ(0, largest_counter(device_info().counters));
	}
	finish_spinner(spinner);
}

TEST(a_new_owner_reads_nothing_of_the_last_ones)
{
	struct pmc_config config = fillers(PMC_CONFIG_CPUS, 0, nr_general_counters());
	int keeper = OPEN_SET(0, PRESET(INSTRUCTIONS)), last = open_set(config);

	pin(0, SECOND_CPU);
	attach(last, PMC_TARGET_CPU, SECOND_CPU, 0);
	count_window(last, TURNS);
	start_set(last);
	close(last);

	map_page(on_self(keeper));
	count_window(keeper, 1);
	EXPECT_EXACT(WINDOW_INSTRUCTIONS(1), reading_of(keeper, 0));
	/* The thread's own counter runs on until it is switched out. */
	switch_out();
	EXPECT_EQ(0, largest_counter(device_info().counters));
}

TEST(nor_of_what_the_counters_held_before_the_claim)
{
	int set;

	NEED_TEST_MACHINE();
	pin(0, SECOND_CPU);
	for (unsigned int i = 0; i < nr_general_counters(); i++)
		write_msr(SECOND_CPU, counter_msr(i), 12345);

	set = on_self(OPEN_SET(0, PRESET(INSTRUCTIONS)));
	map_page(set);
	count_window(set, 1);
	switch_out();
	EXPECT_EQ(0, largest_counter(device_info().counters));
}

static uint32_t events_in_page(struct pmc_config config)
{
	int set = on_self(open_set(config));
	const struct pmc_page *page = map_page(set);
	uint32_t count;

	start_set(set);
	count = page->nr_events;
	munmap((void *)page, PAGE_BYTES);
	close(set);
	return count;
}

TEST(what_rdpmc_cannot_give_is_left_to_the_ioctl)
{
	EXPECT_EQ(0, events_in_page(CONFIG(0, PRESET(INSTRUCTIONS), SOFTWARE(PAGE_FAULTS))));
	EXPECT_EQ(0, events_in_page(fillers(PMC_CONFIG_ROTATE, 0, nr_general_counters() + 1)));
}

TEST(every_read_is_left_to_the_ioctl_while_rdpmc_is_off)
{
	NEED_TEST_MACHINE();
	set_rdpmc_right(RDPMC_FOR_NONE);
	EXPECT_EQ(0, events_in_page(KNOWN_CONFIG(0)));
	set_rdpmc_right(RDPMC_IF_MAPPED);
}

TEST(only_one_read_only_shared_page_of_a_set_on_the_caller_can_be_mapped)
{
	int set = open_known_set(0), inherited = on_commands(open_known_set(0));

	EXPECT_EQ(EBADFD, try_map(open_device(), PAGE_BYTES, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(EINVAL, try_map(inherited, PAGE_BYTES, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(EINVAL, try_map(set, PAGE_BYTES, PROT_READ, MAP_SHARED, 0));
	on_self(set);
	EXPECT_EQ(EINVAL, try_map(set, 2 * PAGE_BYTES, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(EINVAL, try_map(set, PAGE_BYTES, PROT_READ, MAP_PRIVATE, 0));
	EXPECT_EQ(EINVAL, try_map(set, PAGE_BYTES, PROT_READ, MAP_SHARED, PAGE_BYTES));
	EXPECT_EQ(EINVAL, try_map(set, PAGE_BYTES, PROT_READ, MAP_SHARED, 1ULL << 44));
	EXPECT_NE(0, try_map(set, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, 0));
	EXPECT_NE(0, try_map(set, PAGE_BYTES, PROT_READ, MAP_SHARED, PMC_MMAP_APP));
	EXPECT_EQ(0, try_map(set, PAGE_BYTES, PROT_READ, MAP_SHARED, 0));
}

/* perf zeroes the counter that its watchdog used when a process with rdpmc rights next arrives. */
TEST(perfs_clearing_of_dirty_counters_does_not_damage_a_cpu_set)
{
	int cpu, own;

	NEED_TEST_MACHINE();
	pin(0, FIRST_CPU);
	set_watchdog(true);
	set_watchdog(false);
	cpu = OPEN_SET(PMC_CONFIG_CPUS, PRESET(CYCLES, .flags = PMC_EVENT_USER,
					       .counters = is_intel() ? FIXED_COUNTER(1) : 1));
	started_on(cpu, PMC_TARGET_CPU, SECOND_CPU);
	pin(0, SECOND_CPU);
	count_window(NO_SET, MANY_TURNS / 4);

	own = on_self(OPEN_SET(0, PRESET(BRANCHES)));
	map_page(own);
	start_set(own);
	run_loop(1);
	EXPECT_FALSE(rdpmc_faults(0));
	count_window(NO_SET, MANY_TURNS / 4);
	EXPECT_CPU_HOLDS(3ULL * MANY_TURNS / 2, reading_of(cpu, 0));
}

TEST_HARNESS_MAIN
