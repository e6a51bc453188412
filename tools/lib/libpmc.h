/* SPDX-License-Identifier: MIT */
/*
 * libpmc: exact performance counters through /dev/pmc.
 *
 * A function that fails returns -1 or NULL, sets errno, and leaves a sentence
 * for pmc_error(). Functions that free or close accept NULL. Threads may share any
 * object, except while one of them frees it or changes an event list.
 *
 * Structs grow at their end in later releases. So a struct that the caller
 * provides comes with its size, and a pointer that the library returns must not
 * be indexed as an array. The PMC_* constants and the structs that are not
 * defined here are the driver's, from <linux/pmc.h>.
 */
#ifndef LIBPMC_H
#define LIBPMC_H

#include <stddef.h>
#include <stdint.h>

#include "linux/pmc.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Bind a function when the program loads, so that its first call does not count the lookup. */
#if defined(__GNUC__) && __GNUC__ >= 6 && !defined(__clang__)
#define PMC_NOPLT	__attribute__((__noplt__))
#else
#define PMC_NOPLT
#endif

/* The library exports each inline function too, for callers that cannot use a C header. */
#ifndef PMC_INLINE
#define PMC_INLINE	static inline
#endif

struct pmc_clock;
struct pmc_events;
struct pmc_row_list;
struct pmc_set;

/* Errors */

/* Reasons that only the library gives, beside the driver's PMC_REASON_*. */
#define PMC_REASON_SYSTEM		1024	/* a system call failed; see errno */
#define PMC_REASON_NO_MODULE		1025	/* ENOENT, ENODEV or ENXIO */
#define PMC_REASON_NO_ACCESS		1026	/* EACCES or EPERM, opening /dev/pmc */
#define PMC_REASON_UNKNOWN_EVENT	1027	/* EINVAL */
#define PMC_REASON_SYNTAX		1028	/* EINVAL */
#define PMC_REASON_UNBALANCED		1029	/* a region lacks its begin (EINVAL) or end */
#define PMC_REASON_OTHER_COLLECTOR	1030	/* a program collected its own regions */
#define PMC_REASON_WRONG_THREAD		1031	/* EPERM: the set counts another thread */

/**
 * pmc_error() - describe the calling thread's last failure
 *
 * Return: one sentence with the cause and the cure, without a capital or a
 * full stop. It lasts until the thread's next failure.
 */
const char *pmc_error(void);

/**
 * pmc_error_reason() - classify the calling thread's last failure
 *
 * Return: a PMC_REASON_*.
 */
unsigned int pmc_error_reason(void);

/**
 * pmc_error_event() - find the event behind the calling thread's last failure
 *
 * Return: its index in the list, or -1.
 */
int pmc_error_event(void);

/**
 * pmc_status_name() - name a status for programs
 * @status: a PMC_STATUS_*
 *
 * Return: a word that never changes, such as "not-supported", or "unknown".
 */
const char *pmc_status_name(unsigned int status);

/**
 * pmc_status_text() - explain a status to people
 * @status: a PMC_STATUS_*
 *
 * Return: a clause, never NULL.
 */
const char *pmc_status_text(unsigned int status);

/**
 * pmc_mark_name() - name one of a count's marks for programs
 * @mark: one PMC_MARK_*
 *
 * Return: the pmc_status_name() of its status; "unknown" for none or several.
 */
const char *pmc_mark_name(unsigned int mark);

/**
 * PMC_MERGE_STATUS() - label a figure with what is wrong with one of its inputs
 * @into: points to a struct with a status, a reason and marks, such as a
 *	&struct pmc_reading or a &struct pmc_region_count; all zero at first
 * @from: points to another such struct, of any type
 *
 * @into keeps the higher status with its reason, and gains the marks of @from,
 * including the one for its status. No other field changes.
 */
#define PMC_MERGE_STATUS(into, from) do {					\
	__typeof__(*(into)) *pmc_into_ = (into);				\
	const __typeof__(*(from)) *pmc_from_ = (from);				\
										\
	pmc_into_->marks |= pmc_from_->marks | (1U << pmc_from_->status & ~1U);	\
	if (pmc_from_->status > pmc_into_->status) {				\
		pmc_into_->status = pmc_from_->status;				\
		pmc_into_->reason = pmc_from_->reason;				\
	}									\
} while (0)

/**
 * pmc_reason_name() - name a reason for programs
 * @reason: a PMC_REASON_*
 *
 * Return: a word that never changes, such as "no-pmu", or "unknown".
 */
const char *pmc_reason_name(unsigned int reason);

/**
 * pmc_reason_text() - explain a reason to people
 * @reason: a PMC_REASON_*
 *
 * Return: a clause, never NULL.
 */
const char *pmc_reason_text(unsigned int reason);

/* Counting the calling thread */

/**
 * pmc_open() - make a stopped set that counts the calling thread alone
 * @events: as for pmc_events_add(); one that this CPU lacks is an error
 *
 * Return: the set, or NULL.
 */
struct pmc_set *pmc_open(const char *events);

/**
 * pmc_open_confined() - pmc_open(), for a set that no other thread may read
 * @events: as for pmc_open()
 *
 * A read by another thread, or in a forked child, fails with EPERM. This suits
 * a runtime that moves its tasks between threads: the totals would no longer
 * be those of the task that reads them.
 *
 * Return: the set, or NULL.
 */
struct pmc_set *pmc_open_confined(const char *events);

/**
 * pmc_start() - start or resume counting
 * @set: the set
 *
 * Return: 0 or -1.
 */
PMC_NOPLT int pmc_start(struct pmc_set *set);

/**
 * pmc_stop() - stop counting and keep the totals
 * @set: the set
 *
 * Return: 0 or -1.
 */
PMC_NOPLT int pmc_stop(struct pmc_set *set);

/**
 * pmc_reset() - zero the totals; a started set goes on counting
 * @set: the set, with no clock open on it (EBUSY)
 *
 * Return: 0 or -1.
 */
PMC_NOPLT int pmc_reset(struct pmc_set *set);

/**
 * pmc_read() - get the totals, without a system call where that is possible
 * @set: the set, started or stopped
 * @values: filled in the order of the events; PMC_NO_VALUE where there is none
 * @count: room at @values, at least the number of events (ENOSPC)
 *
 * Return: 0 if all are exact, 1 if some are not (see pmc_read_full()), or -1.
 */
PMC_NOPLT int pmc_read(struct pmc_set *set, uint64_t *values, size_t count);

/**
 * pmc_uses_rdpmc() - tell whether pmc_read() would now stay out of the kernel
 * @set: the set
 *
 * Return: 1 if it would, for the calling thread; else 0.
 */
int pmc_uses_rdpmc(const struct pmc_set *set);

/**
 * pmc_close() - free a set and give its counters back
 * @set: the set
 */
void pmc_close(struct pmc_set *set);

/* Event lists */

/**
 * struct pmc_event_info - one event of a list
 * @name: as typed, without spaces and its group's modifier; or its name= term
 * @canonical: the one spelling of the event, without modifiers: "cycles" for
 *	"TOT_CYC:u", "r1a8" for "cpu/event=0xa8,umask=1/"
 * @aliases: its other names, separated by ", "; or ""
 * @description: what it counts, or ""
 * @unit: "ns" for a time, otherwise ""
 * @config: PMC_PRESET_*, PMC_SOFTWARE_* or PMC_SELECT_* bits, by @kind
 * @counters: the counters that it is pinned to, or that its vendor allows; or 0
 * @kind: PMC_KIND_*
 * @mode: PMC_EVENT_USER and PMC_EVENT_KERNEL as asked for. 0 is the default:
 *	user mode on a thread, both on a CPU, none unless @hardware.
 * @group: the events of one {group} share a non-zero number
 * @core_type: the &pmc_core_type.id that it is confined to, or 0
 * @hardware: 1 if it needs a counter, else 0
 * @absent: a PMC_REASON_* if its name alone shows that it cannot be counted;
 *	for the other events, ask pmc_events_query()
 * @extra: the value of its off-core or front-end register, or 0
 */
struct pmc_event_info {
	const char *name;
	const char *canonical;
	const char *aliases;
	const char *description;
	const char *unit;
	uint64_t config;
	uint64_t counters;
	uint32_t kind;
	uint32_t mode;
	uint32_t group;
	uint32_t core_type;
	uint32_t hardware;
	uint32_t absent;
	uint64_t extra;
};

/**
 * pmc_events_new() - make an empty list
 *
 * Return: the list, or NULL.
 */
struct pmc_events *pmc_events_new(void);

/**
 * pmc_events_free() - free a list; sets opened from it do not need it
 * @events: the list
 */
void pmc_events_free(struct pmc_events *events);

/**
 * pmc_events_add() - parse events and append them
 * @events: the list
 * @text: in perf's syntax, as "cycles:u,{branches,branch-misses},r1a8". It may
 *	also hold the vendor's names, libpfm4's, "app:NAME" and "@FILE".
 *
 * The error for an unknown name offers the nearest known ones. On a hybrid CPU,
 * a vendor's name without a PMU gives an event for each core type that has it.
 *
 * Return: 0, or -1 with the list unchanged.
 */
int pmc_events_add(struct pmc_events *events, const char *text);

/**
 * pmc_is_event() - tell whether pmc_events_add() would take a name
 * @text: one event, without white space
 *
 * This does not search for similar names, and so is much quicker to say no.
 *
 * Return: 1 if it would, even as an absent event; else 0.
 */
int pmc_is_event(const char *text);

/**
 * pmc_events_copy() - append one event of another list, to build a subset
 * @events: the list
 * @from: the other list
 * @index: the event, which keeps its group number
 *
 * Return: 0 or -1.
 */
int pmc_events_copy(struct pmc_events *events, const struct pmc_events *from, size_t index);

/**
 * pmc_events_count() - count a list's events
 * @events: the list
 *
 * Return: their number.
 */
size_t pmc_events_count(const struct pmc_events *events);

/**
 * pmc_events_get() - look at an event
 * @events: the list
 * @index: the event
 *
 * Return: its description, which lasts as long as the list; NULL past the end.
 */
const struct pmc_event_info *pmc_events_get(const struct pmc_events *events, size_t index);

/**
 * pmc_events_pin() - confine a hardware event to some counters or one core type
 * @events: the list
 * @index: the event
 * @counters: a mask as &pmc_info.counters, or 0 for any
 * @core_type: a &pmc_core_type.id, or 0 for all
 *
 * Return: 0 or -1.
 */
int pmc_events_pin(struct pmc_events *events, size_t index, uint64_t counters, uint32_t core_type);

/**
 * pmc_events_set_mode() - choose the modes in which a hardware event counts
 * @events: the list
 * @index: the event
 * @mode: as &pmc_event_info.mode, which it replaces
 *
 * Return: 0 or -1.
 */
int pmc_events_set_mode(struct pmc_events *events, size_t index, unsigned int mode);

/**
 * pmc_events_query() - ask whether and how this machine would count an event
 * @events: the list
 * @index: the event
 * @query: filled in; an absent event has a &pmc_query.reason and is no failure
 * @size: sizeof(*query)
 *
 * Return: 0 or -1.
 */
int pmc_events_query(const struct pmc_events *events, size_t index, struct pmc_query *query,
		     size_t size);

#define PMC_FIND_MODEL	(1U << 0)	/* the vendor's and libpfm4's events for this CPU too */

/**
 * pmc_events_find() - list known events, whether or not this CPU has them
 * @pattern: text to find in a name, alias or description, in any letter case,
 *	with the shell's wildcards; NULL for all
 * @flags: PMC_FIND_*
 *
 * The order is presets, software events, standard published counters, then
 * model-specific events. It needs no module.
 *
 * Return: a new list, perhaps empty; or NULL.
 */
struct pmc_events *pmc_events_find(const char *pattern, unsigned int flags);

/**
 * pmc_events_nearest() - list the known events that a name may have meant
 * @name: the misspelt name
 *
 * Return: a new list of at most three, the nearest first; or NULL.
 */
struct pmc_events *pmc_events_nearest(const char *name);

/**
 * struct pmc_metric_info - one of the vendor's metrics, as perf's lists have it
 * @name: as "tma_retiring". A hybrid CPU may have it once for each @pmu.
 * @expression: in perf's grammar
 * @threshold: an expression that is true if the value deserves attention, or ""
 * @groups: the groups that it is in, separated by ';'; or ""
 * @description: what it shows, or ""
 * @unit: of the value once it is multiplied by @scale, or ""
 * @pmu: "cpu"; or on a hybrid's model "cpu_core", "cpu_atom" or "cpu_lowpower"
 * @scale: as 100 for the unit "%"
 * @core_type: the &pmc_core_type.id of the cores of @pmu, or 0
 * @absent: PMC_REASON_NO_SUCH_CORE_TYPE if the machine has no such cores, or 0
 */
struct pmc_metric_info {
	const char *name;
	const char *expression;
	const char *threshold;
	const char *groups;
	const char *description;
	const char *unit;
	const char *pmu;
	double scale;
	uint32_t core_type;
	uint32_t absent;
};

/**
 * pmc_vendor_metric() - look at one of this CPU's metrics in the event data
 * @index: which
 *
 * Return: the metric, which lasts as long as the process; NULL past the end,
 * and without event data.
 */
const struct pmc_metric_info *pmc_vendor_metric(size_t index);

/**
 * pmc_event_data_advice() - tell whether the event data has a list for this CPU
 *
 * Return: NULL if it has; else pmc_error(), which says why not and how to get one.
 */
const char *pmc_event_data_advice(void);

/* Counting anything */

/**
 * pmc_get_info() - describe the PMU and the driver
 * @info: filled in
 * @size: sizeof(*info)
 *
 * Return: 0 or -1.
 */
int pmc_get_info(struct pmc_info *info, size_t size);

/**
 * struct pmc_options - how to open a set and its rings
 * @flags: PMC_CONFIG_*
 * @exit_records: keep the rows of up to this many exited threads
 * @name: show the set in sysfs under this name, or NULL. An event's file has
 *	its &pmc_event_info.name, with '!' for '/'.
 * @sample_event: the index of the event to sample
 * @sample_period: PMC_MIN_PERIOD to PMC_MAX_PERIOD
 * @ring_size: bytes for each CPU; see &struct pmc_sampling
 * @sample_flags: PMC_SAMPLE_*
 * @padding: zero
 * @stack_size: for PMC_SAMPLE_STACKS; see &struct pmc_sampling
 * @sample_rate: for PMC_SAMPLE_RATE, likewise
 * @readers: for PMC_CONFIG_READERS, the group that may read a named set's files
 * @description_size: up to PMC_MAX_DESCRIPTION
 * @description: that many bytes for the readers of a named set, or NULL
 *
 * pmc_open_with() uses the first three and the last three, and pmc_rings_open_with()
 * the rest, so one object can be passed to both. Neither keeps it.
 *
 * Zero the fields that you do not set. Later releases add fields at the end,
 * whose zero keeps the present behaviour. A libpmc that is older than the
 * program refuses a non-zero field that it does not know (E2BIG).
 */
struct pmc_options {
	uint32_t flags;
	uint32_t exit_records;
	const char *name;
	size_t sample_event;
	uint64_t sample_period;
	size_t ring_size;
	uint32_t sample_flags;
	uint32_t padding;
	uint32_t stack_size;
	uint32_t sample_rate;
	uint32_t readers;
	uint32_t description_size;
	const void *description;
};

/**
 * pmc_open_with() - make a stopped set with no target yet
 * @events: 1 to PMC_MAX_EVENTS events
 * @options: the options
 * @size: sizeof(*options)
 *
 * Return: the set, or NULL.
 */
struct pmc_set *pmc_open_with(const struct pmc_events *events, const struct pmc_options *options,
			      size_t size);

/**
 * pmc_open_events() - pmc_open_with(), with three options as arguments
 * @events: 1 to PMC_MAX_EVENTS events
 * @flags: &pmc_options.flags
 * @name: &pmc_options.name
 * @exit_records: &pmc_options.exit_records
 *
 * Return: the set, or NULL.
 */
struct pmc_set *pmc_open_events(const struct pmc_events *events, unsigned int flags,
				const char *name, unsigned int exit_records);

/**
 * pmc_add_target() - make a set count a thread, a process or CPUs
 * @set: a set from pmc_open_with()
 * @target: a PMC_TARGET_*
 * @id: which one; see &struct pmc_attach
 * @flags: PMC_ATTACH_*
 *
 * Return: 0 or -1.
 */
int pmc_add_target(struct pmc_set *set, unsigned int target, int id, unsigned int flags);

/**
 * pmc_add_cgroup() - make a set count every thread in a cgroup and below it
 * @set: a set with PMC_CONFIG_CGROUP and no target yet
 * @name: a path below the root of cgroup v2, or the absolute path of its directory
 *
 * Return: 0 or -1.
 */
int pmc_add_cgroup(struct pmc_set *set, const char *name);

/**
 * pmc_seal() - declare that a set has all its targets
 * @set: the set
 *
 * Once they have all gone, the set stops and keeps its totals. It then leaves the
 * counters to perf and to other sets, unless it samples or counted its opener alone.
 *
 * Return: 0 or -1.
 */
int pmc_seal(struct pmc_set *set);

/**
 * pmc_get_events() - get a set's events
 * @set: the set
 *
 * Return: a list that lasts as long as the set.
 */
const struct pmc_events *pmc_get_events(const struct pmc_set *set);

/**
 * pmc_get_fd() - get a set's descriptor, for poll()
 * @set: the set
 *
 * Return: a close-on-exec descriptor that the set owns. It gives POLLIN while
 * there are exit records, and POLLHUP once the last thread has exited, or the
 * cgroup has been removed.
 */
int pmc_get_fd(const struct pmc_set *set);

/**
 * pmc_read_full() - get the totals with their statuses, marks, reasons and times
 * @set: the set
 * @readings: filled in the order of the events
 * @count: room at @readings, at least the number of events (ENOSPC)
 * @size: sizeof(*readings)
 *
 * Return: 0 if all are exact, 1 if some are not, or -1.
 */
PMC_NOPLT int pmc_read_full(struct pmc_set *set, struct pmc_reading *readings, size_t count,
			    size_t size);

/**
 * pmc_read_rows() - get the totals of each thread or CPU
 * @set: the set
 * @flags: PMC_ROWS_*
 *
 * Return: the rows, exited threads first; or NULL.
 */
struct pmc_row_list *pmc_read_rows(struct pmc_set *set, unsigned int flags);

/**
 * pmc_rows_count() - count rows
 * @rows: the rows
 *
 * Return: their number.
 */
size_t pmc_rows_count(const struct pmc_row_list *rows);

/**
 * pmc_rows_lost() - count the exited threads that found no room for a row
 * @rows: the rows
 *
 * Return: their number since the last reset. The set's totals include them.
 */
uint64_t pmc_rows_lost(const struct pmc_row_list *rows);

/**
 * pmc_rows_get() - see whose row it is
 * @rows: the rows
 * @row: which
 *
 * Return: the thread or CPU; NULL past the end.
 */
const struct pmc_row *pmc_rows_get(const struct pmc_row_list *rows, size_t row);

/**
 * pmc_rows_reading() - get one reading of a row
 * @rows: the rows
 * @row: which
 * @event: the event's index in the set
 *
 * Return: the reading; NULL past either end.
 */
const struct pmc_reading *pmc_rows_reading(const struct pmc_row_list *rows, size_t row,
					   size_t event);

/**
 * pmc_rows_free() - free rows
 * @rows: the rows
 */
void pmc_rows_free(struct pmc_row_list *rows);

/* Clocks */

#define PMC_CLOCK_NANOSECONDS	1	/* CLOCK_MONOTONIC */
#define PMC_CLOCK_MILLISECONDS	2	/* the same, rounded down */
#define PMC_CLOCK_TSC		3	/* the time-stamp counter */

#define PMC_CLOCK_BURST		5	/* readings from pmc_clock_burst() */

/**
 * pmc_clock_open() - make a clock that tells the time; it needs no module
 * @source: a PMC_CLOCK_*
 *
 * Return: the clock, or NULL.
 */
struct pmc_clock *pmc_clock_open(unsigned int source);

/**
 * pmc_clock_open_event() - make a clock that ticks with an event
 * @set: the set, which must outlast the clock
 * @event: the event's index in the set
 *
 * Return: the clock, or NULL.
 */
struct pmc_clock *pmc_clock_open_event(struct pmc_set *set, size_t event);

/**
 * pmc_clock_rate() - get a clock's rate
 * @clock: the clock
 *
 * The TSC's rate is measured at the first call, which takes 20 ms.
 *
 * Return: its ticks in a second, or 0 if they are not units of time.
 */
uint64_t pmc_clock_rate(const struct pmc_clock *clock);

/**
 * pmc_clock_read() - read a clock
 * @clock: the clock
 * @ticks: filled in; never less than the calling thread's last reading
 *
 * Return: 0, or -1 with ENODATA if an event's count is not exact or may fall.
 */
PMC_NOPLT int pmc_clock_read(struct pmc_clock *clock, uint64_t *ticks);

/**
 * pmc_clock_differences() - read a clock in a loop, to see its steps and cost
 * @clock: the clock
 * @differences: filled with the ticks between each reading and the next
 * @count: how many
 *
 * Return: as pmc_clock_read().
 */
PMC_NOPLT int pmc_clock_differences(struct pmc_clock *clock, uint64_t *differences, size_t count);

/**
 * pmc_clock_burst() - read a clock five times, with no loop or store between
 * @clock: the clock
 * @ticks: filled in afterwards
 *
 * Return: as pmc_clock_read().
 */
PMC_NOPLT int pmc_clock_burst(struct pmc_clock *clock, uint64_t ticks[PMC_CLOCK_BURST]);

/**
 * pmc_clock_close() - free a clock
 * @clock: the clock
 */
void pmc_clock_close(struct pmc_clock *clock);

/* Published counters */

/**
 * pmc_publish() - declare a counter of this process, for others to read
 * @name: a standard name such as "gc-runs", or letters, digits and "_-."
 * @kind: PMC_APP_SUM, _GAUGE or _MARK
 *
 * The same name and kind again give the same counter. It starts at 0 and lasts
 * as long as the process. After fork() the same address holds the child's own
 * counter, which starts at 0 too.
 *
 * Return: where to keep its value, or NULL. One thread alone may simply store
 * there; the three functions below suit any number of threads.
 */
uint64_t *pmc_publish(const char *name, unsigned int kind);

/**
 * pmc_sum_add() - add to a published sum
 * @sum: from pmc_publish()
 * @amount: how much
 */
PMC_INLINE void pmc_sum_add(uint64_t *sum, uint64_t amount)
{
	__atomic_fetch_add(sum, amount, __ATOMIC_RELAXED);
}

/**
 * pmc_gauge_set() - set a published gauge
 * @gauge: from pmc_publish()
 * @level: its new value
 */
PMC_INLINE void pmc_gauge_set(uint64_t *gauge, uint64_t level)
{
	__atomic_store_n(gauge, level, __ATOMIC_RELAXED);
}

/**
 * pmc_mark_raise() - raise a published high-water mark, if it is lower
 * @mark: from pmc_publish()
 * @level: the present level
 */
PMC_INLINE void pmc_mark_raise(uint64_t *mark, uint64_t level)
{
	uint64_t seen = __atomic_load_n(mark, __ATOMIC_RELAXED);

	while (seen < level && !__atomic_compare_exchange_n(mark, &seen, level, 1,
							    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
}

/**
 * pmc_read_published() - read a process's published counters
 * @pid: a process that the caller could count; 0 for its own
 * @number: a PMC_APP_* counter, or PMC_APP_ALL; an undeclared one is ENOENT
 * @values: filled in the order of declaration
 * @count: room at @values (ENOSPC); PMC_MAX_APP_COUNTERS is always enough
 * @size: sizeof(*values)
 *
 * Return: how many were read, or -1.
 */
int pmc_read_published(int pid, unsigned int number, struct pmc_app_value *values, size_t count,
		       size_t size);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#include "libpmc_measure.h"
#include "libpmc_regions.h"

#endif /* LIBPMC_H */
