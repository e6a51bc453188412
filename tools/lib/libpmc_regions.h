/* SPDX-License-Identifier: MIT */
/* libpmc: marking regions, and collecting their counts. <libpmc.h> includes this. */
#ifndef LIBPMC_REGIONS_H
#define LIBPMC_REGIONS_H

#include "libpmc.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct pmc_region_list;
struct pmc_region_stack;
struct pmc_regions;

/* Marking regions */

#define PMC_REGION_NAME_SIZE	4096	/* with the NUL */
#define PMC_REGION_MAX_DEPTH	256

/**
 * pmc_region_begin() - enter a region, inside the calling thread's present one
 * @name: not empty; compared by its bytes, and not kept
 *
 * Unless something collects regions or records a profile, this and the other
 * markers return 0 at once. None may be called from a signal handler.
 *
 * Return: 0 or -1. Either way, the matching pmc_region_end() may follow.
 */
PMC_NOPLT int pmc_region_begin(const char *name);

/**
 * pmc_region_end() - leave the calling thread's present region
 * @name: as given to pmc_region_begin()
 *
 * Return: 0, or -1 with the thread still in the same region.
 */
PMC_NOPLT int pmc_region_end(const char *name);

/**
 * pmc_region_unwind() - end the regions that a longjmp() or an exception skipped
 * @name: an open region, which stays open; or NULL, to end them all
 *
 * Each region within the innermost one of this name ends now, as by
 * pmc_region_end(). There need not be any.
 *
 * Return: 0, or -1 with nothing changed if no open region has this name.
 */
PMC_NOPLT int pmc_region_unwind(const char *name);

/**
 * pmc_region_stack_new() - make an empty stack of open regions, for a coroutine
 *
 * Return: the stack, or NULL.
 */
struct pmc_region_stack *pmc_region_stack_new(void);

/**
 * pmc_region_stack_switch() - give the calling thread another stack of open regions
 * @stack: one that no other thread is using, or NULL for the thread's own
 *
 * The regions that are open now stop counting, and those of @stack go on. A
 * stack may move between threads. Its first region is at the top of the tree.
 *
 * Return: 0, or -1 if its regions cannot be counted. Either way it is in use.
 */
PMC_NOPLT int pmc_region_stack_switch(struct pmc_region_stack *stack);

/**
 * pmc_region_stack_current() - get the stack that the calling thread is using
 *
 * Return: the stack, or NULL for the thread's own.
 */
PMC_NOPLT struct pmc_region_stack *pmc_region_stack_current(void);

/**
 * pmc_region_stack_free() - free a stack; regions still open in it stay unfinished
 * @stack: one that no other thread is using. If the caller is, it gets its own back.
 */
void pmc_region_stack_free(struct pmc_region_stack *stack);

/* Collecting regions */

#define PMC_REGIONS_VARIABLE	"PMC_REGIONS"

/**
 * struct pmc_region - the calls of one region along one path
 * @name: as marked
 * @calls: those that ended; one that moved between threads belongs to the last
 * @unfinished: those that had not ended
 * @threads: how many threads entered it
 * @depth: 0 at the top. Its parent is the last region before it that is less deep.
 * @pid: with PMC_REGIONS_PER_THREAD, the process as it knows itself; else 0
 * @tid: the thread, likewise
 * @comm: the thread's name at its first marker, likewise; else ""
 */
struct pmc_region {
	const char *name;
	uint64_t calls;
	uint64_t unfinished;
	uint32_t threads;
	uint32_t depth;
	int32_t pid;
	int32_t tid;
	const char *comm;
};

/**
 * struct pmc_region_count - one event in one region
 * @inclusive: from each begin to its end, or PMC_NO_VALUE
 * @self: the part outside the regions within it, or PMC_NO_VALUE
 * @status: PMC_STATUS_*; where several apply, the highest
 * @reason: PMC_REASON_* for @status
 * @marks: a PMC_MARK_* for each status that applies; 0 if it is exact
 * @padding: zero
 */
struct pmc_region_count {
	uint64_t inclusive;
	uint64_t self;
	uint32_t status;
	uint32_t reason;
	uint32_t marks;
	uint32_t padding;
};

/**
 * struct pmc_marker_cost - what one call's markers add to the counts of one event
 * @inside: to its own region, or PMC_NO_VALUE
 * @pair: to each region around it, @inside included; or PMC_NO_VALUE
 */
struct pmc_marker_cost {
	uint64_t inside;
	uint64_t pair;
};

/**
 * pmc_regions_open() - make a collector: shared memory for programs' region counts
 * @events: what each of their threads is to count; absent ones are allowed
 *
 * Return: the collector, or NULL.
 */
struct pmc_regions *pmc_regions_open(const struct pmc_events *events);

/**
 * pmc_regions_address() - tell programs where the collector is
 * @regions: the collector
 *
 * A program looks at the variable at its first marker. Unless it has found another
 * process's collector there, it looks again after it opens or closes one itself.
 *
 * Return: the value for PMC_REGIONS_VARIABLE in a program's environment.
 */
const char *pmc_regions_address(const struct pmc_regions *regions);

/**
 * pmc_regions_collect() - collect the calling process's regions from now on
 * @regions: the collector
 *
 * It holds for all threads and forked children, until @regions is closed or
 * another collector takes its place. Every thread starts at the top of the tree.
 *
 * Return: 0 or -1.
 */
int pmc_regions_collect(struct pmc_regions *regions);

#define PMC_REGIONS_PER_THREAD	(1U << 0)	/* a tree for each thread, not their sum */
#define PMC_REGIONS_NET		(1U << 1)	/* less the markers' cost, and never below 0 */

/**
 * pmc_regions_read() - get what has been collected, from live and exited threads
 * @regions: the collector
 * @flags: PMC_REGIONS_*
 *
 * For PMC_REGIONS_NET, the calling thread first measures markers with the
 * collector's events; see pmc_region_list_cost().
 *
 * Return: the tree, each region before those within it; or NULL.
 */
struct pmc_region_list *pmc_regions_read(const struct pmc_regions *regions, unsigned int flags);

/**
 * pmc_regions_close() - free a collector; lists read from it do not need it
 * @regions: the collector
 *
 * If it was collecting the calling process, all threads give their counters back.
 */
void pmc_regions_close(struct pmc_regions *regions);

/**
 * pmc_region_list_get() - look at a region
 * @list: the list
 * @region: which
 *
 * Return: the region; NULL past the end.
 */
const struct pmc_region *pmc_region_list_get(const struct pmc_region_list *list, size_t region);

/**
 * pmc_region_list_reading() - get one count of a region
 * @list: the list
 * @region: which
 * @event: the event's index in the collector's list
 *
 * Return: the count; NULL past either end.
 */
const struct pmc_region_count *pmc_region_list_reading(const struct pmc_region_list *list,
						       size_t region, size_t event);

/**
 * pmc_region_list_cost() - see what PMC_REGIONS_NET has subtracted for each call
 * @list: the list
 * @event: the event's index in the collector's list
 *
 * Return: the median cost; NULL past the end, or if the list is not net.
 */
const struct pmc_marker_cost *pmc_region_list_cost(const struct pmc_region_list *list,
						   size_t event);

/**
 * pmc_region_list_errors() - count the markers that failed in the programs
 * @list: the list
 * @first: set to the first one's pmc_error(), or ""
 *
 * Return: their number.
 */
uint64_t pmc_region_list_errors(const struct pmc_region_list *list, const char **first);

/**
 * pmc_region_list_free() - free a list of regions
 * @list: the list
 */
void pmc_region_list_free(struct pmc_region_list *list);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* LIBPMC_REGIONS_H */
