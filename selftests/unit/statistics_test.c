// SPDX-License-Identifier: GPL-2.0-only
#include "util/statistics.c"
#include "util/util.c"
#include "unit.h"

#define EXACTLY 0.000000000001
#define SUMMARY(...) \
	summarize((double[]){ __VA_ARGS__ }, sizeof((double[]){ __VA_ARGS__ }) / sizeof(double))

static void assert_near(double value, double expected, double tolerance)
{
	if (!(fabs(value - expected) <= tolerance))
		fail_msg("got %.9g, expected %.9g", value, expected);
}

static void summary_of_a_small_sample(void **state)
{
	struct summary summary = SUMMARY(9, 2, 4, 4, 5, 4, 5, 7);

	assert_near(summary.mean, 5, 0);
	assert_near(summary.deviation, sqrt(32.0 / 7), EXACTLY);
	assert_near(standard_error(&summary), 0.755929, 0.000001);
	assert_near(summary.median, 4.5, 0);
	assert_near(summary.min, 2, 0);
	assert_near(summary.max, 9, 0);
	assert_near(SUMMARY(3, 1, 2).median, 2, 0);
	assert_true(isnan(SUMMARY(1).deviation));
}

static void large_counts_keep_their_last_digit(void **state)
{
	struct summary summary = SUMMARY(8e15 + 1, 8e15 + 3, 8e15 + 2);

	assert_near(summary.mean, 8e15 + 2, 0);
	assert_near(summary.deviation, 1, 0);
}

/* The quartiles are 2 and 4, so the fences stand at -1 and 7. */
static void outliers_lie_beyond_the_fences(void **state)
{
	assert_int_equal(SUMMARY(-1, 2, 3, 4, 7).outliers, 0);
	assert_int_equal(SUMMARY(-1, 2, 3, 4, 7.1).outliers, 1);
	assert_int_equal(SUMMARY(-1.1, 2, 3, 4, 7.1).outliers, 2);
}

static void critical_values_match_the_t_table(void **state)
{
	static const double table[][2] = {
		{ 1, 12.706 }, { 2, 4.303 }, { 3, 3.182 }, { 5, 2.571 }, { 10, 2.228 },
		{ 18, 2.101 }, { 30, 2.042 }, { 120, 1.980 }, { 200000, 1.960 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		assert_near(student_critical(table[i][0]), table[i][1], 0.0005);
}

/* The usual worked example of Welch's test: t = 1.8608 with 17.776 degrees of freedom. */
static void interval_of_students_sleep_data(void **state)
{
	struct summary first = SUMMARY(0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0);
	struct summary second = SUMMARY(1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4);
	struct difference difference = welch_difference(&first, &second);

	assert_near(difference.mean, 1.58, EXACTLY);
	assert_near(difference.low, -0.2054832, 0.000001);
	assert_near(difference.high, 3.3654832, 0.000001);
	assert_false(difference.significant);
}

/* With no spread on one side, the other's two degrees of freedom remain. */
static void interval_against_a_constant(void **state)
{
	struct summary constant = SUMMARY(10, 10, 10, 10), varying = SUMMARY(6, 7, 8);
	struct difference difference = welch_difference(&constant, &varying);

	assert_near(difference.high, -3 + 4.303 / sqrt(3), 0.001);
	assert_true(difference.significant);
}

static void exact_counts_differ_or_do_not(void **state)
{
	struct summary base = SUMMARY(1e9, 1e9), more = SUMMARY(1e9 + 1, 1e9 + 1);

	assert_false(welch_difference(&base, &base).significant);
	assert_true(welch_difference(&base, &more).significant);
	assert_near(percent_of(0, 0), 0, 0);
	assert_true(isinf(percent_of(1, 0)));
}

static struct summary normal_sample(size_t count, double deviation)
{
	double values[16];

	for (size_t i = 0; i < count; i++)
		values[i] = deviation * sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
	return summarize(values, count);
}

static void one_equal_pair_in_twenty_is_significant(void **state)
{
	int alarms = 0;

	srand48(1);
	for (int trial = 0; trial < 1000; trial++) {
		struct summary a = normal_sample(10, 1), b = normal_sample(5, 3);

		alarms += welch_difference(&a, &b).significant;
	}
	assert_in_range(alarms, 30, 70);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(summary_of_a_small_sample),
		cmocka_unit_test(large_counts_keep_their_last_digit),
		cmocka_unit_test(outliers_lie_beyond_the_fences),
		cmocka_unit_test(critical_values_match_the_t_table),
		cmocka_unit_test(interval_of_students_sleep_data),
		cmocka_unit_test(interval_against_a_constant),
		cmocka_unit_test(exact_counts_differ_or_do_not),
		cmocka_unit_test(one_equal_pair_in_twenty_is_significant),
	};

	return run_unit_tests(tests);
}
