/* SPDX-License-Identifier: MIT */
/*
 * What the markers keep for each thread.
 *
 * Markers take no lock, yet whoever closes a collector must close every thread's set. So a marker
 * first says that its thread is busy, and then compares the process's epoch with the one that the
 * thread knows. The closer starts a new epoch, has every CPU execute a barrier, and waits for the
 * threads that are busy. A thread that finds a new epoch catches up under the process lock.
 *
 * A forked child finds the epoch 0, which no thread knows, and so catches up too.
 */
#ifndef LIBPMC_THREAD_H
#define LIBPMC_THREAD_H

#include "../descriptor.h"
#include "../set/set.h"
#include "arena.h"

#define CACHE_BITS	8

#define __hidden	__attribute__((__visibility__("hidden")))

/* An error that is saved, to be returned again by each later call. */
struct saved_error {
	int error;
	unsigned int reason;
	char text[MESSAGE_SIZE];
};

/* The open regions of a stack that no thread is using. All zero is an empty one. */
struct pmc_region_stack {
	uint64_t collection;	/* its number; once that has ended, the rest means nothing */
	uint64_t self;		/* of the thread that used it last */
	struct slot *root;	/* of that thread */
	struct slot *current;
	size_t unrecorded;
};

struct thread {
	uint64_t ready;		/* @epoch, or NOBODY to force the slow paths */
	bool busy;
	struct slot *current;
	const struct pmc_page *page;
	size_t nr_events;
	/* Hashed by the name's address. A hit is verified, since a caller may reuse its buffer. */
	struct slot *cache[1 << CACHE_BITS];

	uint64_t epoch;
	uint64_t self;
	struct thread *next, **link;	/* in the list of this process's threads */
	bool is_sampled;		/* its samples show its region; it takes the slow paths */
	bool is_trial;			/* see pmc__run_trial() */

	struct collection *collection;	/* without one, the rest means nothing */
	struct pmc_set *set;
	struct tracked_fd set_fd;
	struct slot *root;
	void *regions;			/* for tsearch(), by parent and name */
	struct slot *inherited;		/* the region that was open when this process was forked */
	size_t unrecorded;		/* open regions that got no slot */
	struct pmc_region_stack own_stack;
	struct saved_error failure;
};

enum markers_state { MARKERS_IDLE, MARKERS_UNDECIDED, MARKERS_ACTIVE };

extern unsigned char pmc__markers_state __hidden;

/* Never NULL, which saves the fast paths a test. */
extern __per_thread struct thread *pmc__this_thread __hidden;

static inline bool pmc__markers_idle(void)
{
	return __atomic_load_n(&pmc__markers_state, __ATOMIC_RELAXED) == MARKERS_IDLE;
}

/* Returns the epoch. Only if the thread knows it may the caller use the thread's collection. */
static inline uint64_t pmc__set_busy(struct thread *thread)
{
	__atomic_store_n(&thread->busy, true, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return __atomic_load_n(&pmc__process.region_epoch, __ATOMIC_RELAXED);
}

static inline void pmc__clear_busy(struct thread *thread)
{
	__atomic_store_n(&thread->busy, false, __ATOMIC_RELEASE);
}

/* collecting.c: which collector this process's markers serve. */

/* Returns 1 if the calling thread counts regions, and leaves it busy; 0 if it need not; or -1. */
int pmc__prepare_thread(void);

int pmc__collector_opened(void);
void pmc__collector_closed(const struct pmc_regions *regions);

/*
 * Call @trial with the calling thread's markers counting the events of @regions where no
 * collector sees them. Returns its result, or -1.
 */
int pmc__run_trial(const struct pmc_regions *regions, int (*trial)(struct thread *, void *),
		   void *argument);

/* samples.c: regions in a profile. */

extern __per_thread volatile uint64_t pmc__region_word __hidden;

bool pmc__is_recorded(void);

/* Have this process's samples show their regions. It needs the process lock. */
void pmc__show_regions(void);

/* Name a new region for the profile. It takes the process lock. */
void pmc__name_region(const struct slot *slot);

/* A region's number in a profile; a root has 0. */
static inline uint64_t pmc__region_number(const struct slot *slot)
{
	return slot->parent ? (uintptr_t)slot : 0;
}

/* thread.c: one thread's set and slots. */

void pmc__save_error(struct saved_error *failure);
int pmc__restore_error(const struct saved_error *failure);

/* These need the process lock. A failure to start is kept in the thread. */
void pmc__start_counting(struct thread *thread, struct collection *collection);
void pmc__stop_counting(struct thread *thread);
void pmc__forget_descriptors(void);

/* Find or add a region. A failure has been reported to the collector. */
struct slot *pmc__find_region(struct thread *thread, struct slot *parent, const char *name);

void pmc__read_events_slowly(struct thread *thread, uint64_t *values);

static inline void pmc__read_events(struct thread *thread, uint64_t *values)
{
	if (unlikely(!pmc__try_page(pmc__read_counters, thread->page, values, thread->nr_events)))
		pmc__read_events_slowly(thread, values);
}

/* Add what an open region has counted up to @values, and close it. */
static inline void pmc__close_slot(struct slot *slot, const uint64_t *values, size_t nr_events)
{
	const uint64_t *start = slot->counts + nr_events;

	for (size_t i = nr_events; i--;)
		slot->counts[i] += values[i] - start[i];
	slot->open = false;
}

/* How a slow path changes the open regions. */
static inline void pmc__set_current(struct thread *thread, struct slot *slot, size_t unrecorded)
{
	thread->current = slot;
	thread->unrecorded = unrecorded;
	thread->ready = unrecorded || thread->is_sampled ? NOBODY : thread->epoch;
	if (thread->is_sampled)
		pmc__region_word = pmc__region_number(slot);
}

#endif /* LIBPMC_THREAD_H */
