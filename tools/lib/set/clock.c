// SPDX-License-Identifier: MIT
/* Clocks: time, the TSC and events, behind one interface. */
#include <stdlib.h>
#include <time.h>

#include "../error.h"
#include "set.h"

#define NSEC_PER_MSEC	1000000ULL
#define NSEC_PER_SEC	1000000000ULL

#define RATE_SPAN_NS	(20 * NSEC_PER_MSEC)
#define RATE_TRIES	16

#define SOURCE_EVENT	0

struct pmc_clock {
	unsigned int source;
	struct pmc_set *set;
	size_t event;
};

/* Returns PMC_NO_VALUE, with the error set, if it fails. */
typedef uint64_t reader_t(const struct pmc_clock *clock);

/* CPUs' TSCs may disagree. Readings are clamped to this, so they never fall after a migration. */
static __per_thread uint64_t last_tsc;

static __inlined uint64_t time_of(clockid_t id)
{
	struct timespec now;

	clock_gettime(id, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static __inlined uint64_t read_nanoseconds(const struct pmc_clock *clock __always_unused)
{
	return time_of(CLOCK_MONOTONIC);
}

static __inlined uint64_t read_milliseconds(const struct pmc_clock *clock __always_unused)
{
	return time_of(CLOCK_MONOTONIC) / NSEC_PER_MSEC;
}

static __inlined uint64_t read_tsc(const struct pmc_clock *clock __always_unused)
{
	uint64_t ticks;

	asm volatile("lfence; rdtsc; shl $32, %%rdx; or %%rdx, %0"
		     : "=a" (ticks) : : "rdx", "cc", "memory");
	return ticks;
}

static __inlined uint64_t read_counter(uint32_t index)
{
	uint64_t counter;

	asm volatile("lfence; rdpmc; shl $32, %%rdx; or %%rdx, %0"
		     : "=a" (counter) : "c" (index) : "rdx", "cc", "memory");
	return counter;
}

static uint64_t read_by_ioctl(const struct pmc_clock *clock)
{
	const char *name = clock->set->events.items[clock->event]->name;
	struct pmc_reading readings[PMC_MAX_EVENTS], *reading = &readings[clock->event];

	if (pmc_read_full(clock->set, readings, ARRAY_SIZE(readings), sizeof(*reading)) < 0)
		return PMC_NO_VALUE;
	if (reading->status != PMC_STATUS_EXACT)
		pmc__fail(ENODATA, reading->reason, "'%s' is no clock: %s", name,
			  pmc_reason_text(reading->reason));
	else if (reading->app_kind == PMC_APP_GAUGE)
		pmc__fail(ENODATA, PMC_REASON_MALFORMED, "'%s' is no clock: a gauge may fall",
			  name);
	else
		return reading->value;
	return PMC_NO_VALUE;
}

static __inlined uint64_t total_of(const struct pmc_page_event *event, uint64_t counter)
{
	return ((counter - event->base) & event->mask) + event->offset;
}

static __inlined void read_total(const struct pmc_page *page, uint64_t *total, size_t index)
{
	const struct pmc_page_event *event = &page->events[index];

	*total = total_of(event, read_counter(event->index));
	asm volatile("lfence" : "+r" (*total) : : "memory");
}

static __inlined uint64_t read_event(const struct pmc_clock *clock)
{
	const struct pmc_set *set = clock->set;
	uint64_t total;

	if (pmc__may_read_page(set) && pmc__read_page(read_total, set->page, &total, clock->event))
		return total;
	return read_by_ioctl(clock);
}

/* Inline @sampler once for each source, so that no call or branch comes between its readings. */
#define FOR_SOURCE(sampler, clock, ...)						\
	((clock)->source == PMC_CLOCK_TSC ? sampler(read_tsc, clock, __VA_ARGS__) :	\
	 (clock)->source == SOURCE_EVENT ? sampler(read_event, clock, __VA_ARGS__) :	\
	 (clock)->source == PMC_CLOCK_NANOSECONDS ?					\
		sampler(read_nanoseconds, clock, __VA_ARGS__) :				\
		sampler(read_milliseconds, clock, __VA_ARGS__))

static __inlined int take_one(reader_t *read, const struct pmc_clock *clock, uint64_t *ticks)
{
	*ticks = read(clock);
	return *ticks == PMC_NO_VALUE ? -1 : 0;
}

static __inlined int take_differences(reader_t *read, const struct pmc_clock *clock,
				      uint64_t *differences, size_t count)
{
	uint64_t previous = read(clock);

	for (size_t i = 0; i < count; i++) {
		uint64_t now = read(clock);

		now = now > previous ? now : previous;
		differences[i] = now - previous;
		previous = now;
	}
	return previous == PMC_NO_VALUE ? -1 : 0;
}

/* The empty asm makes the compiler hold all five readings in registers before it stores any. */
#define TAKE_FIVE(ticks, reading) do {							\
	uint64_t a = reading, b = reading, c = reading, d = reading, e = reading;	\
											\
	asm volatile("" : "+r" (a), "+r" (b), "+r" (c), "+r" (d), "+r" (e));		\
	ticks[0] = a;									\
	ticks[1] = b;									\
	ticks[2] = c;									\
	ticks[3] = d;									\
	ticks[4] = e;									\
} while (0)

static __inlined int take_burst(reader_t *read, const struct pmc_clock *clock, uint64_t *ticks)
{
	TAKE_FIVE(ticks, read(clock));
	for (size_t i = 0; i < PMC_CLOCK_BURST; i++)
		if (ticks[i] == PMC_NO_VALUE)
			return -1;
	return 0;
}

/* The counter's raw values become totals only after all five have been read. */
static __inlined void read_five_totals(const struct pmc_page *page, uint64_t *ticks, size_t index)
{
	const struct pmc_page_event *event = &page->events[index];
	uint32_t counter = event->index;

	TAKE_FIVE(ticks, read_counter(counter));
	for (size_t i = 0; i < PMC_CLOCK_BURST; i++)
		ticks[i] = total_of(event, ticks[i]);
	asm volatile("lfence" ::: "memory");
}

static void keep_monotonic(const struct pmc_clock *clock, uint64_t *ticks, size_t count)
{
	for (size_t i = 0; clock->source == PMC_CLOCK_TSC && i < count; i++) {
		if (ticks[i] < last_tsc)
			ticks[i] = last_tsc;
		last_tsc = ticks[i];
	}
}

int pmc_clock_read(struct pmc_clock *clock, uint64_t *ticks)
{
	int result = FOR_SOURCE(take_one, clock, ticks);

	keep_monotonic(clock, ticks, 1);
	return result;
}

int pmc_clock_differences(struct pmc_clock *clock, uint64_t *differences, size_t count)
{
	/* Touch the buffer first, so that its page faults do not show in the differences. */
	for (size_t i = 0; i < count; i++)
		differences[i] = 0;
	return FOR_SOURCE(take_differences, clock, differences, count);
}

int pmc_clock_burst(struct pmc_clock *clock, uint64_t ticks[PMC_CLOCK_BURST])
{
	int result;

	if (clock->set && pmc__may_read_page(clock->set) &&
	    pmc__read_page(read_five_totals, clock->set->page, ticks, clock->event))
		return 0;
	result = FOR_SOURCE(take_burst, clock, ticks);
	keep_monotonic(clock, ticks, PMC_CLOCK_BURST);
	return result;
}

struct instant {
	uint64_t tsc;
	uint64_t ns;
};

/* Read both clocks together. Keep the quickest try, as the least likely to be interrupted. */
static struct instant take_instant(void)
{
	uint64_t narrowest = UINT64_MAX;
	struct instant best = {};

	for (int i = 0; i < RATE_TRIES; i++) {
		uint64_t before = read_tsc(NULL);
		uint64_t ns = time_of(CLOCK_MONOTONIC_RAW);
		uint64_t width = read_tsc(NULL) - before;

		if (width < narrowest) {
			narrowest = width;
			best = (struct instant){ .tsc = before + width / 2, .ns = ns };
		}
	}
	return best;
}

/* Spin instead of sleeping, because an old processor's TSC stops in deep C-states. */
static uint64_t measure_tsc_rate(void)
{
	struct instant first = take_instant(), last;

	do {
		last = take_instant();
	} while (last.ns - first.ns < RATE_SPAN_NS);
	return (double)(last.tsc - first.tsc) * NSEC_PER_SEC / (last.ns - first.ns);
}

static uint64_t tsc_rate(void)
{
	static uint64_t rate;
	uint64_t unknown = 0;

	if (!__atomic_load_n(&rate, __ATOMIC_RELAXED))
		__atomic_compare_exchange_n(&rate, &unknown, measure_tsc_rate(), false,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	return __atomic_load_n(&rate, __ATOMIC_RELAXED);
}

uint64_t pmc_clock_rate(const struct pmc_clock *clock)
{
	switch (clock->source) {
	case PMC_CLOCK_NANOSECONDS:
		return NSEC_PER_SEC;
	case PMC_CLOCK_MILLISECONDS:
		return NSEC_PER_SEC / NSEC_PER_MSEC;
	case PMC_CLOCK_TSC:
		return tsc_rate();
	default:
		return *clock->set->events.items[clock->event]->unit ? NSEC_PER_SEC : 0;
	}
}

static struct pmc_clock *new_clock(struct pmc_clock model)
{
	struct pmc_clock *clock = malloc(sizeof(*clock));

	if (!clock) {
		no_memory();
		return NULL;
	}
	*clock = model;
	if (clock->set)
		__atomic_fetch_add(&clock->set->nr_clocks, 1, __ATOMIC_RELAXED);
	return clock;
}

struct pmc_clock *pmc_clock_open(unsigned int source)
{
	if (source >= PMC_CLOCK_NANOSECONDS && source <= PMC_CLOCK_TSC)
		return new_clock((struct pmc_clock){ .source = source });
	misuse("there is no clock %u; pass a PMC_CLOCK_*", source);
	return NULL;
}

struct pmc_clock *pmc_clock_open_event(struct pmc_set *set, size_t event)
{
	if (!pmc__event_at(&set->events, event))
		return NULL;
	return new_clock((struct pmc_clock){ .source = SOURCE_EVENT, .set = set, .event = event });
}

void pmc_clock_close(struct pmc_clock *clock)
{
	if (clock && clock->set)
		__atomic_fetch_sub(&clock->set->nr_clocks, 1, __ATOMIC_RELAXED);
	free(clock);
}
