// SPDX-License-Identifier: GPL-2.0-only
/* Sampling at a rate. The test machine's clock must follow its instructions: use --icount. */
#include "../support/rings.h"
#include "../support/test.h"

#define FIRST_STRIDE	10007

#define AT_RATE(of_rate, ring_size) \
	SAMPLING(FIRST_STRIDE, ring_size, .flags = PMC_SAMPLE_RATE, .rate = (of_rate))

static struct rings sample_at(unsigned int rate, unsigned int ring_size)
{
	return open_rings(open_known_set(0), AT_RATE(rate, ring_size));
}

/* The samples for each second of running, once the stride has settled. */
static uint64_t measure_rate(struct rings *rings, unsigned int rate, unsigned int sleep_us)
{
	uint64_t turns = turns_lasting(10) * 100 / rate, samples, start;

	count_window(on_self(rings->set), 20 * turns);
	drain(rings);
	samples = rings->samples;
	start = reading_of(rings->set, 0).enabled_ns;
	start_set(rings->set);
	for (int i = 0; i < 50; i++) {
		count_window(NO_SET, turns);
		if (sleep_us)
			usleep(sleep_us);
	}
	stop_set(rings->set);
	drain(rings);
	return (rings->samples - samples) * 1000000000 /
	       (reading_of(rings->set, 0).enabled_ns - start);
}

TEST(requests_are_checked)
{
	int set = open_known_set(0);

	EXPECT_TRUE(device_info().features & PMC_FEATURE_RATE);
	EXPECT_REFUSED(try_sample(set, AT_RATE(PMC_MAX_RATE + 1, RING_SIZE)), EINVAL,
		       PMC_REASON_BAD_RATE, NO_EVENT);
	EXPECT_REFUSED(try_sample(set, AT_RATE(0, RING_SIZE)), EINVAL, PMC_REASON_MALFORMED,
		       NO_EVENT);
	EXPECT_REFUSED(try_sample(set, SAMPLING(FIRST_STRIDE, RING_SIZE, .rate = 1)), EINVAL,
		       PMC_REASON_MALFORMED, NO_EVENT);
	EXPECT_ACCEPTED(try_sample(set, AT_RATE(PMC_MAX_RATE, RING_SIZE)));
}

TEST(the_rate_is_kept_and_the_weights_add_up)
{
	for (unsigned int rate = 1000; rate <= PMC_MAX_RATE; rate *= 10) {
		struct rings rings = sample_at(rate, RING_SIZE);
		uint64_t total;

		EXPECT_NEAR(rate, measure_rate(&rings, rate, 0), 10);
		total = exact_value(rings.set, 0);
		EXPECT_BETWEEN(total - 2 * rings.last->periods, total + FIRST_STRIDE,
			       rings.periods);
		EXPECT_EQ(0, rings.lost + rings.throttled + rings.flags);
		close_rings(&rings);
	}
}

TEST(time_asleep_does_not_count)
{
	struct rings rings = sample_at(1000, RING_SIZE);

	EXPECT_NEAR(1000, measure_rate(&rings, 1000, 5000), 15);
}

TEST(totals_stay_exact)
{
	struct rings rings = sample_at(1000, RING_SIZE);

	count_window(on_self(rings.set), TURNS);
	EXPECT_KNOWN(rings.set, WINDOW, TURNS);
}

/* Each child runs for a quarter of a stride. */
TEST(short_lived_children_get_their_share)
{
	struct rings rings = sample_at(1000, RING_SIZE);
	uint64_t turns = turns_lasting(10) / 40, periods, total;

	attach(rings.set, PMC_TARGET_THREAD, 0, PMC_ATTACH_INHERIT);
	count_window(rings.set, 80 * turns);
	drain(&rings);
	periods = rings.periods;
	total = exact_value(rings.set, 0);
	start_set(rings.set);
	for (int i = 0; i < 120; i++)
		IN_CHILD
			count_window(NO_SET, turns);
	stop_set(rings.set);
	drain(&rings);
	EXPECT_NEAR(exact_value(rings.set, 0) - total, rings.periods - periods, 25);
}

TEST(losses_are_counted_in_samples)
{
	struct rings rings = sample_at(PMC_MAX_RATE, PMC_MIN_RING_SIZE);

	pin(0, FIRST_CPU);
	count_window(on_self(rings.set), turns_lasting(30));
	drain(&rings);
	EXPECT_LT(0, rings.lost);
	EXPECT_NEAR(reading_of(rings.set, 0).enabled_ns / (1000000000 / PMC_MAX_RATE),
		    rings.samples + rings.lost, 15);
}

TEST_HARNESS_MAIN
