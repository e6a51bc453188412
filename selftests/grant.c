// SPDX-License-Identifier: GPL-2.0-only
/* The right to execute rdpmc: who has it, and that it holds wherever the page relies on it. */
#include "helpers/test.h"

struct sibling {
	int priority;
	bool spinning, finish;
};

/* It keeps the address space loaded on CPU 1, which therefore does not see the grant by itself. */
static void *spin_on_cpu_1(void *argument)
{
	struct sibling *sibling = argument;

	pin(0, 1);
	set_real_time(0, sibling->priority);
	__atomic_store_n(&sibling->spinning, true, __ATOMIC_SEQ_CST);
	while (!__atomic_load_n(&sibling->finish, __ATOMIC_SEQ_CST))
		;
	return NULL;
}

FIXTURE(sibling) {};

FIXTURE_VARIANT(sibling)
{
	int priority;
};

FIXTURE_VARIANT_ADD(sibling, ordinary) { 0 };
FIXTURE_VARIANT_ADD(sibling, real_time) { 1 };

FIXTURE_SETUP(sibling)
{
	pin(0, 0);
}

FIXTURE_TEARDOWN(sibling)
{
}

/* A reader can be moved between its look at the page and its rdpmc. Here it moves itself. */
TEST_F(sibling, once_the_page_offers_rdpmc_it_works_on_every_cpu)
{
	struct sibling sibling = { .priority = variant->priority };
	pthread_t thread = start_thread(spin_on_cpu_1, &sibling);
	const struct pmc_page *page;
	bool offered;
	int set;

	wait_until(__atomic_load_n(&sibling.spinning, __ATOMIC_SEQ_CST));
	set = on_self(open_known_set(0));
	page = map_page(set);
	set_real_time(0, 2);
	start_set(set);
	offered = page->nr_events;
	pin(0, 1);
	EXPECT_FALSE(offered && rdpmc_faults(page->events[0].index));

	pin(0, 0);
	__atomic_store_n(&sibling.finish, true, __ATOMIC_SEQ_CST);
	join_thread(thread);
	await_page(set, page);
	pin(0, 1);
	EXPECT_LT(0, page_total(page, 0));
}

TEST(a_process_without_a_mapping_faults_on_rdpmc)
{
	EXPECT_TRUE(rdpmc_faults(0));
	started_on(open_known_set(0), PMC_TARGET_THREAD, 0);
	EXPECT_TRUE(rdpmc_faults(0));
}

TEST(so_does_one_whose_mapped_set_has_no_counter)
{
	int set = on_self(OPEN_SET(0, SOFTWARE(TASK_CLOCK)));

	map_page(set);
	start_set(set);

	/* A change of address space would bring a grant into force. */
	pin(0, 0);
	run_loop(1);
	EXPECT_TRUE(rdpmc_faults(0));
}

TEST_HARNESS_MAIN
