/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMCCTL_STATISTICS_H
#define PMCCTL_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

/* Of the normal distribution, for a two-sided interval of 95%. */
#define NORMAL_QUANTILE	1.96

struct summary {
	size_t count;
	double mean;
	double deviation;	/* of the sample; NAN for a single value */
	double median;
	double min;
	double max;
	size_t outliers;	/* more than 1.5 interquartile ranges outside the quartiles */
};

/* The difference of two means, and Welch's 95% confidence interval for it. */
struct difference {
	double mean;
	double low;
	double high;
	bool significant;	/* the interval leaves out zero */
};

/* Takes at least one value. */
struct summary summarize(const double *values, size_t count);
double standard_error(const struct summary *summary);
/* Takes summaries of at least two values each. */
struct difference welch_difference(const struct summary *before, const struct summary *after);
/* With a whole of 0, gives 0 if the part is 0 too, and otherwise infinity. */
double percent_of(double part, double whole);

#endif
