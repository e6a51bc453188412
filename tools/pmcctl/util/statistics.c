// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/statistics.h"
#include "util/util.h"

#define CONFIDENCE	0.95
#define FENCE		1.5

static int by_value(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return COMPARE(*a, *b);
}

static double quantile(const double *sorted, size_t count, double share)
{
	double position = share * (count - 1);
	size_t below = floor(position), above = ceil(position);

	return sorted[below] + (position - below) * (sorted[above] - sorted[below]);
}

static size_t count_outliers(const double *sorted, size_t count)
{
	double lower = quantile(sorted, count, 0.25), upper = quantile(sorted, count, 0.75);
	double reach = FENCE * (upper - lower);
	size_t outliers = 0;

	for (size_t i = 0; i < count; i++)
		outliers += sorted[i] < lower - reach || sorted[i] > upper + reach;
	return outliers;
}

struct summary summarize(const double *values, size_t count)
{
	double *sorted = new_array(count, sizeof(*sorted));
	struct summary summary = { .count = count };
	double excess = 0, squares = 0;

	memcpy(sorted, values, count * sizeof(*sorted));
	qsort(sorted, count, sizeof(*sorted), by_value);
	summary.min = sorted[0];
	summary.max = sorted[count - 1];
	summary.median = quantile(sorted, count, 0.5);
	summary.outliers = count_outliers(sorted, count);
	free(sorted);

	/* A sum of large counts loses its last digits, so add up their excess over the least. */
	for (size_t i = 0; i < count; i++)
		excess += values[i] - summary.min;
	summary.mean = summary.min + excess / count;
	for (size_t i = 0; i < count; i++)
		squares += pow(values[i] - summary.mean, 2);
	summary.deviation = count > 1 ? sqrt(squares / (count - 1)) : NAN;
	return summary;
}

double standard_error(const struct summary *summary)
{
	return summary->deviation / sqrt(summary->count);
}

/* The probability mass of Student's distribution between -t and t, by Simpson's rule. */
static double student_coverage(double t, double freedom)
{
	const int steps = 1024;
	double peak = exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) / sqrt(freedom * M_PI);
	double step = t / steps, sum = 0;

	for (int i = 0; i <= steps; i++) {
		int weight = i == 0 || i == steps ? 1 : 2 + i % 2 * 2;

		sum += weight * pow(1 + pow(i * step, 2) / freedom, -(freedom + 1) / 2);
	}
	return 2 * peak * sum * step / 3;
}

static double student_critical(double freedom)
{
	/* It falls from 12.71 at one degree of freedom to the normal distribution's 1.96. */
	double low = 1.9, high = 13;

	while (high - low > 0.0000001) {
		double middle = (low + high) / 2;

		if (student_coverage(middle, freedom) < CONFIDENCE)
			low = middle;
		else
			high = middle;
	}
	return high;
}

static double welch_margin(const struct summary *before, const struct summary *after)
{
	double a = pow(standard_error(before), 2), b = pow(standard_error(after), 2);
	double freedom;

	if (a + b == 0)
		return 0;
	freedom = pow(a + b, 2) / (a * a / (before->count - 1) + b * b / (after->count - 1));
	return student_critical(freedom) * sqrt(a + b);
}

struct difference welch_difference(const struct summary *before, const struct summary *after)
{
	double mean = after->mean - before->mean, margin = welch_margin(before, after);

	return (struct difference){
		.mean = mean,
		.low = mean - margin,
		.high = mean + margin,
		.significant = fabs(mean) > margin,
	};
}

double percent_of(double part, double whole)
{
	return part == 0 ? 0 : 100 * part / whole;
}
