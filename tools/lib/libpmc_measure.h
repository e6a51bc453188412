/* SPDX-License-Identifier: MIT */
/* libpmc: a function's net counts, and the cheapest read. <libpmc.h> includes this. */
#ifndef LIBPMC_MEASURE_H
#define LIBPMC_MEASURE_H

#include "libpmc.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Net counts */

#define PMC_MEASURE_WARM_UPS	3
#define PMC_MEASURE_REPEATS	31
#define PMC_MAX_REPEATS		1000000

/**
 * pmc_measure() - count one call of a function, without the cost of counting it
 * @set: a set that counts the calling thread (EPERM if it was opened for another)
 * @function: called PMC_MEASURE_WARM_UPS times, then PMC_MEASURE_REPEATS times
 * @argument: for @function
 * @values: filled with each event's least count, less that of an empty function
 *	and never below 0; PMC_NO_VALUE where there is none
 * @count: room at @values, at least the number of events (ENOSPC)
 *
 * A stopped set is started, and stopped again; a started one goes on counting.
 * Its totals grow by all the calls. @function must return, and leave @set alone.
 *
 * Return: 0 if all are exact, 1 if some are not, or -1.
 */
int pmc_measure(struct pmc_set *set, void (*function)(void *), void *argument, uint64_t *values,
		size_t count);

#define PMC_MEASURE_COLD	(1U << 0)	/* no call to warm up */

/**
 * struct pmc_measure_options - how to measure a function; zero what you do not set
 * @repeats: how many calls to count, up to PMC_MAX_REPEATS; 0 for PMC_MEASURE_REPEATS
 * @flags: PMC_MEASURE_COLD
 * @setup: called with the same argument before each call, and not counted; or NULL
 */
struct pmc_measure_options {
	uint32_t repeats;
	uint32_t flags;
	void (*setup)(void *argument);
};

/**
 * struct pmc_measurement - one event's counts in the calls of a function
 * @least: the lowest, less @overhead and never below 0
 * @median: the middle one, likewise; of two, the lower
 * @most: the highest, likewise
 * @spread: the width of the middle half: the third quartile less the first
 * @overhead: the lowest count of an empty function
 * @status: PMC_STATUS_*. From PMC_STATUS_INVALID on, the above are PMC_NO_VALUE.
 * @reason: PMC_REASON_* for @status
 * @marks: a PMC_MARK_* for each status that applies; 0 if it is exact
 * @padding: zero
 */
struct pmc_measurement {
	uint64_t least;
	uint64_t median;
	uint64_t most;
	uint64_t spread;
	uint64_t overhead;
	uint32_t status;
	uint32_t reason;
	uint32_t marks;
	uint32_t padding;
};

/**
 * pmc_measure_with() - pmc_measure(), with options and more figures
 * @set: the set
 * @function: the function
 * @argument: for it and for &pmc_measure_options.setup
 * @options: the options, or NULL for the usual ones
 * @options_size: sizeof(*options)
 * @results: filled in the order of the events
 * @count: room at @results, at least the number of events (ENOSPC)
 * @size: sizeof(*results)
 *
 * Return: as pmc_measure().
 */
int pmc_measure_with(struct pmc_set *set, void (*function)(void *), void *argument,
		     const struct pmc_measure_options *options, size_t options_size,
		     struct pmc_measurement *results, size_t count, size_t size);

/* The inline read */

/* A read gives up after so many, since a debugger that steps the thread interrupts each. */
#define PMC_PAGE_TRIES		8

/**
 * pmc_get_page() - get the page through which the calling thread can read a set
 * @set: the set
 *
 * Return: a page that lasts as long as the set, never NULL. If the caller cannot
 * use rdpmc on this set, it is one on which every pmc_page_read() gives -1.
 */
const struct pmc_page *pmc_get_page(const struct pmc_set *set);

/**
 * pmc_page_try() - one attempt of pmc_page_read()
 * @page: the page
 * @values: as there; they mean nothing unless it succeeds
 * @count: as there
 *
 * Return: 1 if it succeeded, else 0.
 */
PMC_INLINE __attribute__((__always_inline__))
int pmc_page_try(const struct pmc_page *page, uint64_t *values, uint32_t count)
{
	uint32_t sequence = *(const volatile uint32_t *)&page->sequence, i;

	/* The page changes only while this thread is interrupted, so compiler barriers do. */
	__asm__ __volatile__("" : : : "memory");
	if (__builtin_expect(page->nr_events < count, 0))
		return 0;
	__asm__ __volatile__("lfence" : : : "memory");
#if defined(__clang__) || __GNUC__ >= 8
#pragma GCC unroll 8
#endif
	for (i = 0; i < count; i++) {
		const struct pmc_page_event *event = &page->events[i];
		unsigned long low, high;
		uint64_t counter;

		__asm__ __volatile__("rdpmc" : "=a" (low), "=d" (high) : "c" (event->index));
		counter = high;
		values[i] = event->offset + (((counter << 32 | low) - event->base) & event->mask);
	}
	__asm__ __volatile__("lfence" : : : "memory");
	return sequence == page->sequence;
}

/**
 * pmc_page_read() - get a started set's totals in line, between fences
 * @page: from pmc_get_page() in this thread, or the thread's own mapping
 * @values: filled in the order of the events
 * @count: how many of the first events to read; a constant makes the least code
 *
 * Nothing checks the caller. On another thread, it gives that CPU's counters mixed
 * with this set's totals, which is nonsense. In a forked child the page is not
 * mapped, so it faults, unless something else has been mapped there.
 *
 * Return: 0, and they are exact; or -1 without an errno, if the set has fewer
 * events, pmc_uses_rdpmc() is 0, or PMC_PAGE_TRIES attempts were interrupted.
 * Then call pmc_read().
 */
PMC_INLINE __attribute__((__always_inline__))
int pmc_page_read(const struct pmc_page *page, uint64_t *values, uint32_t count)
{
	int tries;

	/* The first attempt stands apart, so that it does not pay for counting them. */
	if (__builtin_expect(pmc_page_try(page, values, count), 1))
		return 0;
	for (tries = 1; tries < PMC_PAGE_TRIES; tries++)
		if (pmc_page_try(page, values, count))
			return 0;
	return -1;
}

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* LIBPMC_MEASURE_H */
