// SPDX-License-Identifier: GPL-2.0-only
/*
 * Overflows at the worst moments. The emulator counts the kernel's branches exactly, so a loop of
 * the right length puts an overflow on any branch of the ioctl that stops it. Needs --icount.
 */
#include "../support/nmi.h"
#include "../support/rings.h"
#include "../support/test.h"

#define PERIOD		100000

/* More branches than the driver runs between giving up a counter's overflows and stopping it. */
#define FURTHEST	200

#define SELECT_INTERRUPT	(1ULL << 20)

static struct rings sample_branches(uint32_t modes, uint64_t period)
{
	struct rings rings = open_rings(OPEN_SET(0, PRESET(BRANCHES, .flags = modes)),
					SAMPLING(period, 16 * PMC_MIN_RING_SIZE));

	on_self(rings.set);
	return rings;
}

static bool accounts_for_every_period(struct rings *rings, uint64_t period)
{
	drain(rings);
	return accounted_periods(rings) == exact_value(rings->set, 0) / period;
}

/* The branches that the ioctls add to a window, if no timer interrupts it. */
static uint64_t overhead_of(int set)
{
	uint64_t least = ~0ULL;

	for (int i = 0; i < 4; i++) {
		uint64_t before = exact_value(set, 0), branches;

		count_window(set, 1);
		branches = exact_value(set, 0) - before - WINDOW_BRANCHES(1);
		least = branches < least ? branches : least;
	}
	return least;
}

/* Count a window that ends @distance branches after a period does. */
static void stop_after_overflow(int set, uint64_t overhead, unsigned int distance)
{
	count_window(set, PERIOD - (exact_value(set, 0) + overhead) % PERIOD + distance);
}

TEST(a_stop_at_any_distance_from_an_overflow_loses_no_period)
{
	struct nmi_counts nmis;
	struct rings rings;
	uint64_t overhead;

	NEED_TEST_MACHINE();
	rings = sample_branches(BOTH_MODES, PERIOD);
	overhead = overhead_of(rings.set);
	watch_nmis();
	for (unsigned int distance = 0; distance <= FURTHEST; distance++) {
		stop_after_overflow(rings.set, overhead, distance);
		ASSERT_TRUE(accounts_for_every_period(&rings, PERIOD)) {
			TH_LOG("at a distance of %u", distance);
		}
	}
	nmis = end_nmi_watch();

	/* Both outcomes occurred, so the distances span the point where sampling ends. */
	EXPECT_LT(0, rings.lost);
	EXPECT_LT(0, rings.samples);
	EXPECT_LE(rings.samples + rings.lost, nmis.claimed);
	EXPECT_EQ(0, nmis.passed_on);
}

/* Raise a PMU NMI from a counter that the driver does not own. */
static void raise_empty_nmi(void)
{
	write_msr(0, counter_msr(0), -1000ULL & ((1ULL << device_info().general_width) - 1));
	write_msr(0, select_msr(0),
		  SELECT_INSTRUCTIONS | SELECT_USER | SELECT_INTERRUPT | SELECT_ENABLE);
	count_window(NO_SET, 1000);
	write_msr(0, select_msr(0), 0);
}

/* Silicon can deliver an NMI this late, but the emulator cannot, so a spare counter raises it. */
TEST(an_nmi_that_comes_after_its_set_has_closed_is_claimed)
{
	struct nmi_counts nmis;
	struct rings rings;
	uint64_t overhead;

	NEED_TEST_MACHINE();
	pin(0, 0);
	rings = sample_branches(BOTH_MODES, PERIOD);
	overhead = overhead_of(rings.set);
	watch_nmis();
	for (int tries = 0; !rings.lost; tries++) {
		ASSERT_GT(10, tries);
		stop_after_overflow(rings.set, overhead, 0);
		drain(&rings);
	}
	close_rings(&rings);
	raise_empty_nmi();
	nmis = end_nmi_watch();
	EXPECT_EQ(rings.samples + 2, nmis.claimed);
	EXPECT_EQ(0, nmis.passed_on);
}

static uint64_t irq_works_on_first_cpu(void)
{
	return strtoull(strstr(read_text("/proc/interrupts"), "IWI:") + 4, NULL, 10);
}

/* An irq_work starts the wait for a late NMI, during which the driver hides unknown ones. */
TEST(no_late_nmi_is_expected_after_an_ordinary_sample)
{
	struct rings rings;
	uint64_t before;

	NEED_TEST_MACHINE();
	pin(0, 0);
	rings = sample_branches(PMC_EVENT_USER, PERIOD);
	before = irq_works_on_first_cpu();
	count_window(rings.set, 100 * PERIOD + PERIOD / 2);
	drain(&rings);
	EXPECT_EQ(100, rings.samples);
	EXPECT_GT(before + 20, irq_works_on_first_cpu());
}

/*
 * The inner set counts kernel mode, which is mostly the NMI handler serving the outer set. Each
 * period puts the inner overflow at another point of that handler, and uses a new set so as not to
 * be throttled.
 */
TEST(an_overflow_inside_the_handler_is_served_and_its_nmi_claimed)
{
	struct rings outer;

	NEED_TEST_MACHINE();
	outer = sample_branches(PMC_EVENT_USER, PERIOD);
	watch_nmis();
	for (uint64_t period = PMC_MIN_PERIOD; period < PMC_MIN_PERIOD + 300; period += 10) {
		struct rings inner = sample_branches(PMC_EVENT_KERNEL, period);

		start_set(inner.set);
		count_window(outer.set, 20 * PERIOD);
		stop_set(inner.set);
		EXPECT_TRUE(accounts_for_every_period(&inner, period));
		EXPECT_LT(0, inner.samples);
		close_rings(&inner);
	}
	EXPECT_EQ(0, end_nmi_watch().passed_on);
	EXPECT_TRUE(accounts_for_every_period(&outer, PERIOD));
}

/* Under --icount a turn takes 2 ns. Returns the samples that @period was denied beside @other. */
static uint64_t throttled_beside(uint64_t period, uint64_t other, struct rings *others)
{
	struct rings rings = sample_branches(PMC_EVENT_USER, period);

	*others = sample_branches(PMC_EVENT_USER, other);
	start_set(others->set);
	count_window(rings.set, 200 * period);
	stop_set(others->set);
	drain(others);
	drain(&rings);
	check(accounted_periods(&rings) == 200);
	close_rings(&rings);
	return rings.throttled;
}

TEST(two_samplers_within_the_budget_keep_every_sample)
{
	struct rings others;

	NEED_TEST_MACHINE();
	EXPECT_EQ(0, throttled_beside(166667, 50000, &others));
	EXPECT_EQ(0, others.throttled);
}

TEST(a_greedy_sampler_is_throttled_alone)
{
	struct rings others;

	NEED_TEST_MACHINE();
	EXPECT_EQ(0, throttled_beside(166667, PMC_MIN_PERIOD, &others));
	EXPECT_LE(others.samples + others.lost, 2 * 200 * 166667 / PMC_MIN_SAMPLE_GAP_NS);
}

TEST_HARNESS_MAIN
