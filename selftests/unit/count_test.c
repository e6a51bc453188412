// SPDX-License-Identifier: GPL-2.0-only
/* Properties of the arithmetic on counts, over seeded random inputs. */
#include <stdlib.h>

#include "count.h"
#include "unit.h"

#define TRIALS		20000
#define NR_INTERVALS	12

enum { ADD = COUNT_MAX + 1, SUBTRACT, SINCE, NR_OPERATIONS };

static uint64_t below(uint64_t limit)
{
	return ((uint64_t)lrand48() << 31 | lrand48()) % limit;
}

/* A third of them are 0, where most of the special cases are. */
static uint64_t amount(uint64_t limit)
{
	return below(3) ? below(limit) : 0;
}

static void mark(struct pmc_reading *reading, uint32_t status, uint32_t reason)
{
	struct pmc_reading from = { .status = status, .reason = reason };

	PMC_MERGE_STATUS(reading, &from);
	if (!has_value(reading)) {
		reading->value = PMC_NO_VALUE;
		reading->counted = PMC_NO_VALUE;
	}
}

static struct count random_count(void)
{
	struct pmc_reading reading = {
		.value = amount(1ULL << 61),
		.counted = amount(1ULL << 61),
		.running_ns = amount(1000000),
		.app_kind = below(8) ? 0 : PMC_APP_GAUGE,
	};

	reading.enabled_ns = reading.running_ns + amount(1000000);
	for (uint32_t status = 1; status <= PMC_STATUS_NOT_SUPPORTED; status++)
		if (!below(6))
			mark(&reading, status, status);
	return count_from_reading(&reading);
}

static struct count operate(struct count a, int operation, struct count b)
{
	switch (operation) {
	case ADD:
		return count_add(a, b);
	case SUBTRACT:
		return count_subtract(a, b);
	case SINCE:
		return count_since(a, b);
	default:
		return count_derive(a, operation, b);
	}
}

/* Checks a result against one of its inputs. */
static void assert_follows(struct count result, struct count input)
{
	assert_int_equal(result.marks & input.marks, input.marks);
	assert_int_equal(result.status, result.marks ? 31 - __builtin_clz(result.marks) : 0);
	assert_int_equal(!result.reason, is_exact(&result));
	assert_int_equal(has_value(&result), !!isfinite(result.value));
	assert_int_equal(has_value(&result), count_integer(result) != PMC_NO_VALUE);
	if (!has_value(&input))
		assert_true(isnan(result.value));
}

static void marks_accumulate_and_an_absent_input_gives_no_number(void **state)
{
	srand48(1);
	for (int trial = 0; trial < TRIALS; trial++) {
		struct count a = random_count(), b = random_count();

		assert_follows(count_scale(a, below(10), 1 + below(10)), a);
		assert_follows(count_mean(a, 1 + below(10)), a);
		for (int operation = 0; operation < NR_OPERATIONS; operation++) {
			assert_follows(operate(a, operation, b), a);
			/* An interval may start from a total that has not begun to count. */
			if (operation != SINCE || b.status != PMC_STATUS_NOT_COUNTED)
				assert_follows(operate(a, operation, b), b);
		}
	}
}

static void sums_are_exact_to_64_bits(void **state)
{
	srand48(2);
	for (int trial = 0; trial < TRIALS; trial++) {
		uint64_t a = 3 * below(1ULL << 62), b = below(1ULL << 62);
		struct count sum = count_add(count_exact(a), count_exact(b));

		assert_true(is_exact(&sum));
		assert_int_equal(count_integer(sum), a + b);
		assert_int_equal(count_integer(count_subtract(sum, count_exact(b))), a);
	}
}

/* What happened to an event over some time. */
struct history {
	uint64_t counted, running_ns, waiting_ns, elsewhere_ns;
};

/* The reading that <linux/pmc.h> promises for it. */
static struct count read_history(struct history history)
{
	uint64_t eligible_ns = history.running_ns + history.waiting_ns;
	struct pmc_reading reading = {
		.value = history.counted,
		.counted = history.counted,
		.enabled_ns = eligible_ns + history.elsewhere_ns,
		.running_ns = history.running_ns,
	};

	if (reading.enabled_ns && !reading.running_ns) {
		mark(&reading, PMC_STATUS_NOT_COUNTED, PMC_REASON_ROTATED);
		return count_from_reading(&reading);
	}
	if (history.waiting_ns) {
		reading.value = (__uint128_t)history.counted * eligible_ns / history.running_ns;
		mark(&reading, PMC_STATUS_ESTIMATED, PMC_REASON_ROTATED);
	}
	if (history.elsewhere_ns)
		mark(&reading, PMC_STATUS_PARTIAL, PMC_REASON_OTHER_CORE_TYPE);
	return count_from_reading(&reading);
}

static struct history random_step(bool rotates, bool migrates)
{
	struct history step = {
		.running_ns = amount(1000) * 1000,
		.waiting_ns = rotates ? amount(3000000) : 0,
		.elsewhere_ns = migrates ? amount(3000000) : 0,
	};

	step.counted = step.running_ns * (1 + below(20));
	return step;
}

static void check_intervals(bool rotates, bool migrates)
{
	struct count before = {}, sum = {};
	struct history total = {};

	for (int i = 0; i < NR_INTERVALS; i++) {
		struct history step = random_step(rotates, migrates);
		struct count alone = read_history(step), now, interval;
		bool scale_is_known = !migrates || has_value(&before);

		total.counted += step.counted;
		total.running_ns += step.running_ns;
		total.waiting_ns += step.waiting_ns;
		total.elsewhere_ns += step.elsewhere_ns;
		now = read_history(total);
		interval = count_since(now, before);
		before = now;
		sum = count_add(sum, has_value(&interval) ? interval : (struct count){
			.enabled_ns = interval.enabled_ns,
			.running_ns = interval.running_ns,
		});

		/* An interval is what a set that counted only then would give, but for rounding. */
		assert_int_equal(has_value(&interval), has_value(&alone) && has_value(&now));
		if (has_value(&interval) && scale_is_known)
			assert_true(fabsl(interval.value - alone.value) <= (migrates ? 50 : 0));
	}
	assert_int_equal(sum.counted, total.counted);
	assert_int_equal(sum.enabled_ns, before.enabled_ns);
	assert_int_equal(sum.running_ns, before.running_ns);
	if (!rotates)
		assert_true(sum.value == total.counted);
}

static void intervals_add_up_and_each_has_its_own_scale(void **state)
{
	srand48(3);
	for (int trial = 0; trial < TRIALS; trial++)
		check_intervals(trial & 1, trial & 2);
}

static void nothing_in_a_short_turn_is_no_estimate_of_zero(void **state)
{
	struct history brief = { .running_ns = 19013, .waiting_ns = 612000 };
	struct history whole = { .running_ns = 2097152, .waiting_ns = 612000 };
	struct count none = {};

	assert_int_equal(count_since(read_history(brief), none).status, PMC_STATUS_NOT_COUNTED);
	assert_int_equal(count_since(read_history(whole), none).status, PMC_STATUS_ESTIMATED);
	brief.counted = 1;
	assert_int_equal(count_since(read_history(brief), none).status, PMC_STATUS_ESTIMATED);
}

static void a_level_has_no_growth(void **state)
{
	struct pmc_reading before = { .value = 9, .app_kind = PMC_APP_GAUGE }, now = before;
	struct count level, earlier = count_from_reading(&before);

	now.value = 4;
	level = count_from_reading(&now);
	assert_true(count_since(level, earlier).value == 4);
	assert_true(count_since(count_add(count_exact(0), level), earlier).value == 4);
}

static void only_counts_of_one_pass_give_an_exact_figure(void **state)
{
	struct count first = { .value = 6, .pass = 1 }, second = { .value = 3, .pass = 2 };
	struct count scaled = count_derive(count_exact(1000), COUNT_TIMES, first);

	assert_int_equal(count_derive(scaled, COUNT_DIVIDED_BY, first).status, PMC_STATUS_EXACT);
	assert_int_equal(count_derive(scaled, COUNT_DIVIDED_BY, second).reason,
			 REASON_DIFFERENT_PASSES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(marks_accumulate_and_an_absent_input_gives_no_number),
		cmocka_unit_test(sums_are_exact_to_64_bits),
		cmocka_unit_test(intervals_add_up_and_each_has_its_own_scale),
		cmocka_unit_test(nothing_in_a_short_turn_is_no_estimate_of_zero),
		cmocka_unit_test(a_level_has_no_growth),
		cmocka_unit_test(only_counts_of_one_pass_give_an_exact_figure),
	};

	return run_unit_tests(tests);
}
