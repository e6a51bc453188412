/* SPDX-License-Identifier: MIT */
/*
 * Arithmetic on counts, for libpmc and pmcctl. A count carries its value, its times and its
 * marks together. Each function here passes the marks of its inputs on to its result, and gives no
 * value if an input has none, so a figure that is made with them cannot lose its label.
 *
 * This header is not installed. Its functions are inline, so that pmcctl needs no private symbol
 * of the library.
 */
#ifndef LIBPMC_COUNT_H
#define LIBPMC_COUNT_H

#include <math.h>
#include <stdbool.h>

#include "libpmc.h"

/* Reasons that arithmetic gives. No function of libpmc returns them. */
enum {
	REASON_DIVISION_BY_ZERO = 2048,
	REASON_OVERFLOW,
	REASON_DIFFERENT_PASSES,
	REASON_COUNT_END,
};

/* All zero is an exact 0. */
struct count {
	long double value;	/* holds any 64-bit integer exactly; NAN if there is none */
	uint64_t counted;	/* before it was scaled up for rotation */
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint32_t status;
	uint32_t reason;
	uint32_t marks;
	uint32_t pass;		/* which of several runs that may have done different work, or 0 */
	bool is_level;		/* a published gauge or high-water mark, which has no growth */
};

/* These take a pointer to a count, or to the driver's reading. */
#define has_value(count)	((count)->status < PMC_STATUS_INVALID)
#define is_exact(count)		((count)->status == PMC_STATUS_EXACT)

/* Gives @count the status and the marks of @from as well as its own. */
static inline struct count count_merge_marks(struct count count, struct count from)
{
	PMC_MERGE_STATUS(&count, &from);
	if (!has_value(&count))
		count.value = NAN;
	return count;
}

static inline struct count count_mark(struct count count, uint32_t status, uint32_t reason)
{
	return count_merge_marks(count, (struct count){ .status = status, .reason = reason });
}

static inline struct count count_exact(long double value)
{
	return (struct count){ .value = value };
}

static inline struct count count_absent(uint32_t reason)
{
	return count_mark(count_exact(0), PMC_STATUS_NOT_COUNTED, reason);
}

static inline struct count count_from_reading(const struct pmc_reading *reading)
{
	struct count count = {
		.value = has_value(reading) ? (long double)reading->value : NAN,
		.counted = has_value(reading) ? reading->counted : 0,
		.enabled_ns = reading->enabled_ns,
		.running_ns = reading->running_ns,
		.is_level = reading->app_kind == PMC_APP_GAUGE || reading->app_kind == PMC_APP_MARK,
	};

	PMC_MERGE_STATUS(&count, reading);
	return count;
}

/* Starts the result of an operation on @a and @b, with the marks of both. */
static inline struct count count_result(long double value, struct count a, struct count b)
{
	struct count result = { .value = value, .pass = a.pass ?: b.pass };

	result = count_merge_marks(count_merge_marks(result, a), b);
	if (a.pass && b.pass && a.pass != b.pass)
		return count_mark(result, PMC_STATUS_ESTIMATED, REASON_DIFFERENT_PASSES);
	return result;
}

/* One event's count over two threads, regions or runs. */
static inline struct count count_add(struct count a, struct count b)
{
	struct count sum = count_result(a.value + b.value, a, b);

	sum.counted = a.counted + b.counted;
	sum.enabled_ns = a.enabled_ns + b.enabled_ns;
	sum.running_ns = a.running_ns + b.running_ns;
	sum.is_level = a.is_level || b.is_level;
	return sum;
}

/* An event that is one counter minus another can go down, as the two are not read at once. */
static inline uint64_t count_growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

/* What is left of one event's count without a part of it; never negative. */
static inline struct count count_subtract(struct count whole, struct count part)
{
	struct count rest = count_result(whole.value > part.value ? whole.value - part.value : 0,
					 whole, part);

	rest.counted = count_growth(whole.counted, part.counted);
	rest.enabled_ns = count_growth(whole.enabled_ns, part.enabled_ns);
	rest.running_ns = count_growth(whole.running_ns, part.running_ns);
	return rest;
}

/* The value times @multiplier / @divisor, which is not 0. The times stay as they are. */
static inline struct count count_scale(struct count count, long double multiplier,
				       long double divisor)
{
	count.value = count.value * multiplier / divisor;
	return count;
}

static inline struct count count_mean(struct count sum, size_t nr_terms)
{
	sum.counted /= nr_terms;
	sum.enabled_ns /= nr_terms;
	sum.running_ns /= nr_terms;
	return count_scale(sum, 1, nr_terms);
}

/* The value rounded down, as the driver's structs hold one. */
static inline uint64_t count_integer(struct count count)
{
	if (!has_value(&count))
		return PMC_NO_VALUE;
	return count.value < PMC_NO_VALUE ? (uint64_t)count.value : PMC_NO_VALUE - 1;
}

/*
 * The time that a rotated interval's count is scaled up to. It leaves out the time on core types
 * that lack the event, which a reading does not give. A total was scaled by the rest of its time,
 * so that rest is recovered from the scale. A total of 0 shows none, and is taken to have @now's.
 */
static inline long double count_eligible_ns(struct count interval, struct count now,
					    struct count before)
{
	long double scale_now, scale_before, time;

	if (!(interval.marks & PMC_MARK_PARTIAL))
		return interval.enabled_ns;
	scale_now = now.counted ? now.value / now.counted : 1;
	scale_before = before.counted ? before.value / before.counted : scale_now;
	time = scale_now * now.running_ns - scale_before * before.running_ns;
	if (time < interval.running_ns)
		return interval.running_ns;
	return time < interval.enabled_ns ? time : interval.enabled_ns;
}

/* A turn this short can fall wholly into a system call or a fault, where user mode counts 0. */
#define SHORT_TURN_NS	1000000

/* Whether a rotated or partial interval gives nothing to estimate from. */
static inline bool count_had_no_turn(struct count interval)
{
	if (!interval.running_ns)
		return interval.enabled_ns;
	return interval.marks & PMC_MARK_ESTIMATED && !interval.counted &&
	       interval.running_ns < SHORT_TURN_NS && interval.running_ns < interval.enabled_ns;
}

/* What was counted between two totals of one event and target. A level is given as it is now. */
static inline struct count count_since(struct count now, struct count before)
{
	struct count interval;

	/* A total that had not begun to count is the start of the first interval that does. */
	if (before.status == PMC_STATUS_NOT_COUNTED)
		before = (struct count){
			.enabled_ns = before.enabled_ns,
			.running_ns = before.running_ns,
		};
	interval = count_subtract(now, before);
	interval.is_level = now.is_level;
	if (!has_value(&interval))
		return interval;
	if (now.is_level) {
		interval.value = now.value;
	} else if (interval.marks & (PMC_MARK_ESTIMATED | PMC_MARK_PARTIAL) &&
		   count_had_no_turn(interval)) {
		return count_mark(interval, PMC_STATUS_NOT_COUNTED,
				  interval.marks & PMC_MARK_ESTIMATED ? PMC_REASON_ROTATED :
									PMC_REASON_OTHER_CORE_TYPE);
	} else if (interval.marks & PMC_MARK_ESTIMATED) {
		/* The event's share of the time differs between intervals, so scale each one. */
		interval.value = interval.counted;
		if (interval.running_ns)
			interval = count_scale(interval, count_eligible_ns(interval, now, before),
					       interval.running_ns);
		interval.value = count_integer(interval);
	}
	return interval;
}

enum count_operator {
	COUNT_PLUS, COUNT_MINUS, COUNT_TIMES, COUNT_DIVIDED_BY, COUNT_MIN, COUNT_MAX,
	COUNT_RATIO,		/* a division that gives 0 for a divisor of 0 */
	COUNT_REMAINDER,	/* of the whole parts */
	COUNT_LESS, COUNT_GREATER, COUNT_AND, COUNT_OR, COUNT_XOR,	/* these give 1 or 0 */
};

static inline double count_operate(double a, enum count_operator operator, double b)
{
	switch (operator) {
	case COUNT_PLUS:
		return a + b;
	case COUNT_MINUS:
		return a - b;
	case COUNT_TIMES:
		return a * b;
	case COUNT_DIVIDED_BY:
		return a / b;
	case COUNT_MIN:
		return a < b ? a : b;
	case COUNT_MAX:
		return a > b ? a : b;
	case COUNT_RATIO:
		return b ? a / b : 0;
	case COUNT_REMAINDER:
		return fmod(trunc(a), trunc(b));
	case COUNT_LESS:
		return a < b;
	case COUNT_GREATER:
		return a > b;
	case COUNT_AND:
		return a && b;
	case COUNT_OR:
		return a || b;
	default:
		return !a != !b;
	}
}

/* A figure from the counts of any two events, in double precision. It has no times. */
static inline struct count count_derive(struct count a, enum count_operator operator,
					struct count b)
{
	struct count figure = count_result(count_operate(a.value, operator, b.value), a, b);

	if (!has_value(&figure) || isfinite(figure.value))
		return figure;
	return count_mark(figure, PMC_STATUS_NOT_COUNTED,
			  operator == COUNT_REMAINDER || !b.value ? REASON_DIVISION_BY_ZERO :
								    REASON_OVERFLOW);
}

/* One of two figures, with the marks of the condition that chose it. */
static inline struct count count_choose(struct count condition, struct count then,
					struct count otherwise)
{
	struct count chosen = condition.value ? then : otherwise;

	return count_result(chosen.value, condition, chosen);
}

#endif /* LIBPMC_COUNT_H */
