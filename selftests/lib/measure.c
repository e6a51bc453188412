// SPDX-License-Identifier: GPL-2.0-only
/* A function's net counts, the inline read, and sets that are confined to a thread. */
#include <signal.h>

#include "test.h"

static void no_ops(void *unused)
{
	asm volatile(".rept 37; nop; .endr");
}

static void nothing(void *unused)
{
}

static bool is_counting(struct pmc_set *set)
{
	uint64_t before[4], after[4];

	must(pmc_read(set, before, 4));
	must(pmc_read(set, after, 4));
	return after[0] != before[0];
}

TEST(no_ops_are_counted_exactly_by_rdpmc_and_by_ioctl)
{
	static const char *const lists[] = { FOUR_EVENTS, "instructions,branches,page-faults" };

	NEED_TEST_MACHINE();
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		struct pmc_set *set = given(pmc_open(lists[i]));
		uint64_t values[4];

		ASSERT_EQ(0, pmc_measure(set, no_ops, NULL, values, 4));
		EXPECT_EQ(37, values[0]);
		EXPECT_EQ(0, values[1]);
		EXPECT_FALSE(is_counting(set));
		must(pmc_start(set));
		ASSERT_EQ(0, pmc_measure(set, nothing, NULL, values, 4));
		EXPECT_EQ(0, values[0]);
		EXPECT_TRUE(is_counting(set));
		pmc_close(set);
	}
}

struct calls {
	uint64_t turns;
	unsigned int count;
};

/* Each call is 100 turns longer than the one before. */
static void lengthen(void *argument)
{
	struct calls *calls = argument;

	loop(TURNS);
	calls->turns = 100 * ++calls->count;
}

static void run_turns(void *argument)
{
	loop(((struct calls *)argument)->turns);
}

TEST(the_full_form_sets_up_uncounted_and_gives_the_spread)
{
	struct pmc_measure_options options = { .repeats = 9, .setup = lengthen };
	struct pmc_set *set = given(pmc_open("branches"));
	struct pmc_measurement result;
	struct calls calls = {};

	NEED_TEST_MACHINE();
	ASSERT_EQ(0, pmc_measure_with(set, run_turns, &calls, &options, sizeof(options), &result, 1,
				      sizeof(result)));
	EXPECT_EQ(PMC_MEASURE_WARM_UPS + 9, calls.count);

	/* A read that is begun again adds a few to its call. */
	EXPECT_EQ(4, result.least / 100);
	EXPECT_EQ(8, result.median / 100);
	EXPECT_EQ(12, result.most / 100);
	EXPECT_EQ(4, (result.spread + 50) / 100);
	EXPECT_BETWEEN(1, 20, result.overhead);

	options = (struct pmc_measure_options){ 1, PMC_MEASURE_COLD, lengthen };
	calls.count = 0;
	ASSERT_EQ(0, pmc_measure_with(set, run_turns, &calls, &options, sizeof(options), &result, 1,
				      sizeof(result)));
	EXPECT_EQ(1, calls.count);
	EXPECT_EQ(1, result.most / 100);
}

TEST(an_absent_event_has_no_value_and_spares_the_others)
{
	struct pmc_set *set = given(pmc_open_events(list_of("app:never,instructions"), 0, NULL, 0));
	struct pmc_measurement results[2];
	uint64_t values[2];

	NEED_TEST_MACHINE();
	must(pmc_add_target(set, PMC_TARGET_THREAD, 0, 0));
	ASSERT_EQ(1, pmc_measure(set, no_ops, NULL, values, 2));
	EXPECT_EQ(PMC_NO_VALUE, values[0]);
	EXPECT_EQ(37, values[1]);
	ASSERT_EQ(1, pmc_measure_with(set, no_ops, NULL, NULL, 0, results, 2, sizeof(*results)));
	EXPECT_EQ(PMC_REASON_UNDECLARED, results[0].reason);
	EXPECT_EQ(PMC_NO_VALUE, results[0].spread);
}

TEST(bad_requests_call_nothing)
{
	struct { struct pmc_measure_options known; uint64_t later; } options = { .later = 1 };
	struct pmc_set *set = given(pmc_open("instructions,branches"));
	struct pmc_measurement results[2];
	struct calls calls = {};
	uint64_t values[2];

	EXPECT_FAILURE(pmc_measure(set, lengthen, &calls, values, 1), ENOSPC, PMC_REASON_MALFORMED,
		       "room for 1");
	EXPECT_FAILURE(pmc_measure(set, NULL, NULL, values, 2), EINVAL, PMC_REASON_MALFORMED,
		       "no function");
	EXPECT_FAILURE(pmc_measure_with(set, lengthen, &calls, &options.known, sizeof(options),
					results, 2, sizeof(*results)),
		       E2BIG, PMC_REASON_MALFORMED, "upgrade");
	options.known.repeats = PMC_MAX_REPEATS + 1;
	EXPECT_FAILURE(pmc_measure_with(set, lengthen, &calls, &options.known,
					sizeof(options.known), results, 2, sizeof(*results)),
		       E2BIG, PMC_REASON_LIMIT, "fewer repeats");
	IN_CHILD {
		EXPECT_FAILURE(pmc_measure(set, lengthen, &calls, values, 2), EPERM,
			       PMC_REASON_WRONG_THREAD, "another thread");
	}
	EXPECT_EQ(0, calls.count);
}

static struct pmc_set *mapped(const char *events)
{
	struct pmc_set *set = started(events);
	uint64_t values[4];

	wait_until(!pmc_read(set, values, 4) && pmc_uses_rdpmc(set));
	return set;
}

TEST(the_inline_read_agrees_with_the_driver)
{
	struct pmc_set *set = mapped(FOUR_EVENTS);
	const struct pmc_page *page = pmc_get_page(set);
	uint64_t before[5], after[4], total[4];

	ASSERT_EQ(0, pmc_page_read(page, before, 4));
	loop(TURNS);
	usleep(1);
	ASSERT_EQ(0, pmc_page_read(page, after, 4));
	EXPECT_NEAR(2 * TURNS, after[0] - before[0], 1);
	EXPECT_NEAR(TURNS, after[1] - before[1], 1);
	EXPECT_EQ(-1, pmc_page_read(page, before, 5));
	must(pmc_stop(set));
	EXPECT_EQ(-1, pmc_page_read(page, before, 1));
	must(pmc_read(set, total, 4));
	for (int i = 0; i < 4; i++)
		EXPECT_BETWEEN(after[i], after[i] + TURNS / 10, total[i]);
	EXPECT_EQ(-1, pmc_page_read(pmc_get_page(started("task-clock")), before, 1));
	IN_CHILD {
		EXPECT_EQ(-1, pmc_page_read(pmc_get_page(set), before, 1));
	}
}

/* The signal's handler gives up the CPU, so the driver rewrites the page at each step. */
static void sleep_a_moment(int signal)
{
	switch_out();
}

TEST(the_inline_read_gives_up_when_it_is_single_stepped)
{
	const struct pmc_page *page = pmc_get_page(mapped("instructions"));
	uint64_t value;
	int result;

	signal(SIGTRAP, sleep_a_moment);
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | 0x100);
	result = pmc_page_read(page, &value, 1);
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~0x100);
	EXPECT_EQ(-1, result);
}

static void *read_elsewhere(void *set)
{
	struct pmc_clock *clock = given(pmc_clock_open_event(set, 0));
	uint64_t value;

	check(pmc_read(set, &value, 1) == -1 && errno == EPERM);
	check(pmc_error_reason() == PMC_REASON_WRONG_THREAD);
	check(pmc_clock_read(clock, &value) == -1 && errno == EPERM);
	check(!pmc_read_rows(set, 0) && errno == EPERM);
	return NULL;
}

TEST(a_confined_set_is_read_by_its_thread_alone)
{
	static const char *const lists[] = { "instructions", "task-clock" };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		struct pmc_set *set = given(pmc_open_confined(lists[i]));
		uint64_t value = 0;

		must(pmc_start(set));
		in_threads(1, read_elsewhere, set);
		IN_CHILD {
			read_elsewhere(set);
		}
		EXPECT_EQ(-1, pmc_add_target(set, PMC_TARGET_THREAD, getppid(), 0));
		EXPECT_EQ(0, pmc_read(set, &value, 1));
		EXPECT_LT(0, value);
	}
}

TEST_HARNESS_MAIN
