// SPDX-License-Identifier: GPL-2.0-only
/* The right to execute rdpmc: who has it, and that it holds wherever the page relies on it. */
#include <signal.h>
#include <sys/prctl.h>

#include "../support/test.h"

/* What a test passes to itself across an exec. */
#define KEPT_SET		100
#define PRIORITY_VARIABLE	"PMC_TEST_PRIORITY"

struct sibling {
	int priority;
	bool spinning, finish;
};

/*
 * Keep the address space loaded on that CPU. The kernel updates CR4.PCE when it switches address
 * space, so rdpmc stays disabled there unless the driver intervenes.
 */
static void *spin_on_second_cpu(void *argument)
{
	struct sibling *sibling = argument;

	pin(0, SECOND_CPU);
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
	pin(0, FIRST_CPU);
}

FIXTURE_TEARDOWN(sibling)
{
}

/* A reader can migrate between reading the page and its rdpmc. This one does so on purpose. */
static bool rdpmc_works_once_offered(int set, int priority)
{
	struct sibling sibling = { .priority = priority };
	pthread_t thread = start_thread(spin_on_second_cpu, &sibling);
	const struct pmc_page *page;
	bool offered, faulted;

	wait_until(__atomic_load_n(&sibling.spinning, __ATOMIC_SEQ_CST));
	page = map_page(set);
	set_real_time(0, 2);
	start_set(set);
	offered = page->nr_events;
	pin(0, SECOND_CPU);
	faulted = offered && rdpmc_faults(page->events[0].index);

	pin(0, FIRST_CPU);
	__atomic_store_n(&sibling.finish, true, __ATOMIC_SEQ_CST);
	join_thread(thread);
	await_page(set, page);
	pin(0, SECOND_CPU);
	return !faulted && page_total(page, 0) > 0;
}

TEST_F(sibling, once_the_page_offers_rdpmc_it_works_on_every_cpu)
{
	EXPECT_TRUE(rdpmc_works_once_offered(on_self(open_known_set(0)), variant->priority));
}

TEST_F(sibling, also_if_an_earlier_mapping_has_gone)
{
	int set = on_self(open_known_set(0));
	const struct pmc_page *page = map_page(set);

	start_set(set);
	await_page(set, page);
	stop_set(set);
	must(munmap((void *)page, PAGE_BYTES));
	EXPECT_TRUE(rdpmc_works_once_offered(set, variant->priority));
}

static __attribute__((constructor)) void resume_after_exec(void)
{
	if (getenv(PRIORITY_VARIABLE))
		_exit(!rdpmc_works_once_offered(KEPT_SET, atoi(getenv(PRIORITY_VARIABLE))));
}

static int keep_address_space(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pause();
}

static void exec_beside_old_mapping(int priority)
{
	static char stack[65536];
	int set = on_self(open_known_set(0));
	const struct pmc_page *page = map_page(set);

	start_set(set);
	await_page(set, page);
	stop_set(set);
	must(clone(keep_address_space, stack + sizeof(stack), CLONE_VM, NULL));
	must(dup2(set, KEPT_SET));
	must(setenv(PRIORITY_VARIABLE, priority ? "1" : "0", true));
	must(execl("/proc/self/exe", "grant", NULL));
}

TEST_F(sibling, also_if_a_mapping_from_before_an_exec_lives_on)
{
	pid_t child = fork_child();

	if (!child)
		exec_beside_old_mapping(variant->priority);
	reap(child);
}

TEST(a_process_without_a_mapping_faults_on_rdpmc)
{
	EXPECT_TRUE(rdpmc_faults(0));
	started_on(open_known_set(0), PMC_TARGET_THREAD, 0);
	EXPECT_TRUE(rdpmc_faults(0));
}

TEST(a_mapped_set_without_counters_gives_no_rdpmc)
{
	int set = on_self(OPEN_SET(0, SOFTWARE(TASK_CLOCK)));

	map_page(set);
	start_set(set);

	/* Switch address space on this CPU, which would put a wrong grant into effect. */
	pin(0, FIRST_CPU);
	run_loop(1);
	EXPECT_TRUE(rdpmc_faults(0));
}

TEST_HARNESS_MAIN
