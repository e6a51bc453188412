// SPDX-License-Identifier: GPL-2.0-only
/* Clocks and their samplers. */
#include "test.h"

#define NR_DIFFERENCES	1000

/* lfence, rdpmc, and two to join the halves. */
#define BURST_INSTRUCTIONS	4

static uint64_t now(struct pmc_clock *clock)
{
	uint64_t ticks;

	must(pmc_clock_read(clock, &ticks));
	return ticks;
}

static uint64_t least_of(const uint64_t *values, size_t count)
{
	uint64_t least = UINT64_MAX;

	while (count--)
		least = values[count] < least ? values[count] : least;
	return least;
}

/* However it is read and wherever the thread runs, no reading is behind an earlier one. */
static void check_rising(struct pmc_clock *clock)
{
	uint64_t ticks[PMC_CLOCK_BURST], differences[NR_DIFFERENCES], last = 0;

	for (int turn = 0; turn < 20; turn++) {
		uint64_t before = now(clock), sum = 0;

		pin(0, turn % nr_cpus());
		check(before >= last);
		must(pmc_clock_differences(clock, differences, NR_DIFFERENCES));
		for (int i = 0; i < NR_DIFFERENCES; i++)
			sum += differences[i];
		must(pmc_clock_burst(clock, ticks));
		last = before + sum;
		for (int i = 0; i < PMC_CLOCK_BURST; last = ticks[i++])
			check(ticks[i] >= last);
	}
}

TEST(each_clock_of_time_keeps_its_rate_and_never_falls)
{
	for (int source = PMC_CLOCK_NANOSECONDS; source <= PMC_CLOCK_TSC; source++) {
		struct pmc_clock *clock = given(pmc_clock_open(source));
		uint64_t rate = pmc_clock_rate(clock), outer, inner, ticks, ns;

		outer = clock_ns(CLOCK_MONOTONIC);
		ticks = now(clock);
		inner = clock_ns(CLOCK_MONOTONIC);
		usleep(300000);
		inner = clock_ns(CLOCK_MONOTONIC) - inner;
		ticks = now(clock) - ticks;
		outer = clock_ns(CLOCK_MONOTONIC) - outer;
		ns = (double)ticks / rate * NSEC_PER_SEC;
		EXPECT_BETWEEN(inner - inner / 100, outer + outer / 100, ns);
		check_rising(clock);
		pmc_clock_close(clock);
	}
	EXPECT_FAILURE(!pmc_clock_open(0), EINVAL, PMC_REASON_MALFORMED, "no clock 0");
}

TEST(an_event_is_a_clock_by_either_route)
{
	struct pmc_set *fast = started("branches,instructions");
	struct pmc_set *slow = started("task-clock,instructions");
	struct pmc_set *sets[] = { fast, slow };

	for (int i = 0; i < 2; i++) {
		struct pmc_clock *clock = given(pmc_clock_open_event(sets[i], 1));
		uint64_t before = now(clock);

		loop(TURNS);
		EXPECT_NEAR(2 * TURNS, now(clock) - before, 1);
		EXPECT_EQ(0, pmc_clock_rate(clock));
		check_rising(clock);
	}
	EXPECT_EQ(NSEC_PER_SEC, pmc_clock_rate(given(pmc_clock_open_event(slow, 0))));
	EXPECT_FAILURE(!pmc_clock_open_event(fast, 2), EINVAL, PMC_REASON_MALFORMED, "no event 2");
}

TEST(a_burst_has_nothing_between_its_readings)
{
	struct pmc_set *set = started("instructions,branches");
	struct pmc_clock *instructions = given(pmc_clock_open_event(set, 0));
	uint64_t ticks[PMC_CLOCK_BURST], differences[NR_DIFFERENCES];

	NEED_TEST_MACHINE();
	must(pmc_clock_burst(given(pmc_clock_open_event(set, 1)), ticks));
	EXPECT_EQ(ticks[0], ticks[PMC_CLOCK_BURST - 1]);

	/* One more moves each reading to a register of its own. */
	must(pmc_clock_burst(instructions, ticks));
	for (int i = 1; i < PMC_CLOCK_BURST; i++)
		EXPECT_BETWEEN(BURST_INSTRUCTIONS, BURST_INSTRUCTIONS + 1, ticks[i] - ticks[i - 1]);
	must(pmc_clock_differences(instructions, differences, NR_DIFFERENCES));
	EXPECT_BETWEEN(BURST_INSTRUCTIONS + 1, 50, least_of(differences, NR_DIFFERENCES));
}

TEST(a_set_cannot_be_reset_under_its_clock)
{
	struct pmc_set *set = started("instructions");
	struct pmc_clock *clock = given(pmc_clock_open_event(set, 0));

	EXPECT_FAILURE(pmc_reset(set), EBUSY, PMC_REASON_CONFIGURED, "close them first");
	pmc_clock_close(clock);
	EXPECT_EQ(0, pmc_reset(set));
}

TEST(what_may_fall_or_is_missing_is_no_clock)
{
	struct pmc_set *set = started("app:level,app:missing");
	struct pmc_clock *missing = given(pmc_clock_open_event(set, 1));
	uint64_t ticks[PMC_CLOCK_BURST];

	pmc_gauge_set(given(pmc_publish("level", PMC_APP_GAUGE)), 5);
	EXPECT_FAILURE(pmc_clock_read(given(pmc_clock_open_event(set, 0)), ticks), ENODATA,
		       PMC_REASON_MALFORMED, "a gauge may fall");
	EXPECT_FAILURE(pmc_clock_burst(missing, ticks), ENODATA, PMC_REASON_UNDECLARED,
		       "'app:missing' is no clock");
	EXPECT_EQ(-1, pmc_clock_differences(missing, ticks, PMC_CLOCK_BURST));
}

TEST_HARNESS_MAIN
