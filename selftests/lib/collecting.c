// SPDX-License-Identifier: GPL-2.0-only
/* Collecting one's own regions again and again, and counts net of the markers. */
#include "regions.h"

#define NR_ROUNDS	20
#define NR_CALLS	1000

/* For each call, on average: reads begun again, and making its slots. */
#define NET_SLACK	2

static struct pmc_regions *collect_directly(const char *events)
{
	struct pmc_regions *regions = given(pmc_regions_open(list_of(events)));

	must(pmc_regions_collect(regions));
	return regions;
}

static void collect_in_turn(struct __test_metadata *_metadata,
			    struct pmc_regions *(*start)(const char *events))
{
	static const char *const events[] = { "instructions", "branches,task-clock", FOUR_EVENTS };
	int fd = next_descriptor();

	for (size_t i = 0; i < 2 * ARRAY_SIZE(events); i++) {
		uint64_t expected = i % ARRAY_SIZE(events) == 1 ? TURNS : 2 * TURNS;
		struct pmc_regions *regions;
		struct pmc_region_list *list;

		marked_loop("between", 1);
		regions = start(events[i % ARRAY_SIZE(events)]);
		marked_loop("work", TURNS);
		list = tree_of(regions);
		pmc_regions_close(regions);
		EXPECT_REGION(list, 0, "work", 0, 1);
		EXPECT_NEAR(expected, pmc_region_list_reading(list, 0, 0)->inclusive, 1);
		EXPECT_EQ(NULL, pmc_region_list_get(list, 1));
		EXPECT_EQ(fd, next_descriptor());
		wait_until(!driver_stat("sets"));
	}
}

TEST(collectors_follow_each_other)
{
	collect_in_turn(_metadata, collect_directly);
}

TEST(the_same_through_the_variable)
{
	collect_in_turn(_metadata, collect);
}

static pthread_barrier_t barrier;

static void *mark_in_each_round(void *unused)
{
	for (int i = 0; i < 2; i++) {
		pthread_barrier_wait(&barrier);
		marked_loop("work", TURNS);
		pthread_barrier_wait(&barrier);
	}
	pthread_barrier_wait(&barrier);
	return NULL;
}

TEST(threads_that_sleep_give_their_counters_back)
{
	pthread_t threads[NR_THREADS];

	pthread_barrier_init(&barrier, NULL, NR_THREADS + 1);
	for (int i = 0; i < NR_THREADS; i++)
		threads[i] = start_thread(mark_in_each_round, NULL);
	for (int i = 0; i < 2; i++) {
		struct pmc_regions *regions =
			collect_directly(i ? FOUR_EVENTS : "instructions,branches,task-clock");

		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
		EXPECT_REGION(tree_of(regions), 0, "work", 0, NR_THREADS);
		EXPECT_TURNS(tree_of(regions), 0, NR_THREADS * TURNS, NR_THREADS * TURNS);
		pmc_regions_close(regions);
		wait_until(!driver_stat("sets"));
	}
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < NR_THREADS; i++)
		join_thread(threads[i]);
}

static bool finished;

static void *keep_marking(void *unused)
{
	while (!__atomic_load_n(&finished, __ATOMIC_RELAXED)) {
		pmc_region_begin("work");
		pmc_region_end("work");
	}
	return NULL;
}

static bool has_calls(struct pmc_regions *regions)
{
	struct pmc_region_list *list = tree_of(regions);
	bool found = pmc_region_list_get(list, 0) && pmc_region_list_get(list, 0)->calls;

	pmc_region_list_free(list);
	return found;
}

TEST(a_collector_closes_under_a_thread_that_is_marking)
{
	pthread_t thread = start_thread(keep_marking, NULL);

	for (int i = 0; i < NR_ROUNDS; i++) {
		struct pmc_regions *regions = collect_directly(i % 2 ? FOUR_EVENTS : "branches");

		wait_until(has_calls(regions));
		pmc_regions_close(regions);
	}
	wait_until(!driver_stat("sets"));
	__atomic_store_n(&finished, true, __ATOMIC_RELAXED);
	join_thread(thread);
}

TEST(an_outer_collector_is_told_what_it_misses_and_gets_the_rest)
{
	struct pmc_regions *outer = collect("instructions");
	struct pmc_region_list *list;

	IN_CHILD {
		struct pmc_regions *own;

		marked_loop("before", 1);
		own = collect_directly("branches");
		marked_loop("own", 1);
		EXPECT_REGION(tree_of(own), 0, "own", 0, 1);
		pmc_regions_close(own);
		marked_loop("after", 1);
	}
	list = tree_of(outer);
	EXPECT_REGION(list, 0, "before", 0, 1);
	EXPECT_REGION(list, 1, "after", 0, 1);
	EXPECT_EQ(PMC_STATUS_INCOMPLETE, pmc_region_list_reading(list, 0, 0)->status);
	EXPECT_EQ(PMC_REASON_OTHER_COLLECTOR, pmc_region_list_reading(list, 0, 0)->reason);
}

TEST(a_collector_for_children_leaves_the_process_with_its_outer_one)
{
	struct pmc_regions *outer = collect("instructions");

	IN_CHILD {
		must(pmc_region_begin("work"));
		pmc_regions_close(collect("instructions"));
		EXPECT_EQ(0, pmc_region_end("work"));
	}
	EXPECT_REGION(tree_of(outer), 0, "work", 0, 1);
}

static const char outer_name[] __attribute__((__aligned__(64))) = "outer";
static const char inner_name[] __attribute__((__aligned__(64))) = "inner";

static __attribute__((__noipa__)) void mark_no_ops(void)
{
	pmc_region_begin(outer_name);
	asm volatile(".rept 100; nop; .endr");
	pmc_region_begin(inner_name);
	asm volatile(".rept 37; nop; .endr");
	pmc_region_end(inner_name);
	pmc_region_end(outer_name);
	asm volatile("");
}

static void expect_net(struct __test_metadata *_metadata, const char *events)
{
	struct pmc_regions *regions = collect(events);
	const struct pmc_region_count *outer, *inner;
	struct pmc_region_list *list;

	for (int i = 0; i < NR_CALLS; i++)
		mark_no_ops();
	list = given(pmc_regions_read(regions, PMC_REGIONS_NET));
	outer = pmc_region_list_reading(list, 0, 1);
	inner = pmc_region_list_reading(list, 1, 1);
	TH_LOG("%lu and %lu, less %lu inside and %lu for a pair", outer->self, inner->self,
	       pmc_region_list_cost(list, 1)->inside, pmc_region_list_cost(list, 1)->pair);
	EXPECT_BETWEEN(37 * NR_CALLS, (37 + NET_SLACK) * NR_CALLS, inner->inclusive);
	EXPECT_BETWEEN(100 * NR_CALLS, (100 + 2 * NET_SLACK) * NR_CALLS, outer->self);
	EXPECT_EQ(outer->self + inner->inclusive, outer->inclusive);
	EXPECT_EQ(PMC_STATUS_EXACT, outer->status);
	EXPECT_EQ(PMC_NO_VALUE, pmc_region_list_cost(list, 0)->pair);
	EXPECT_EQ(PMC_NO_VALUE, pmc_region_list_reading(list, 0, 0)->self);

	/* Measuring has left no trace in the collection, which goes on. */
	mark_no_ops();
	list = tree_of(regions);
	EXPECT_REGION(list, 1, inner_name, 1, NR_CALLS + 1);
	EXPECT_EQ(NULL, pmc_region_list_get(list, 2));
	EXPECT_EQ(NULL, pmc_region_list_cost(list, 1));
}

TEST(net_counts_are_the_regions_own_instructions)
{
	NEED_TEST_MACHINE();
	expect_net(_metadata, "app:x," FOUR_EVENTS);
}

TEST(net_counts_by_ioctl)
{
	NEED_TEST_MACHINE();
	expect_net(_metadata, "app:x,instructions,task-clock");
}

TEST(a_net_count_stops_at_zero)
{
	struct pmc_regions *regions = collect("instructions");
	const struct pmc_region_count *count;
	struct pmc_region_list *list;

	/* The inner region's markers lie in no call of the outer one that has ended. */
	marked_loop(outer_name, 1);
	must(pmc_region_begin(outer_name));
	for (int i = 0; i < NR_CALLS; i++)
		marked_loop(inner_name, 1);
	list = given(pmc_regions_read(regions, PMC_REGIONS_NET));
	count = pmc_region_list_reading(list, 0, 0);
	EXPECT_EQ(0, count->self);
	EXPECT_EQ(pmc_region_list_reading(list, 1, 0)->inclusive, count->inclusive);
}

TEST_HARNESS_MAIN
