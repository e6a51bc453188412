/* SPDX-License-Identifier: MIT */
/* A set: a list of events, and the descriptor that counts them. */
#ifndef LIBPMC_SET_H
#define LIBPMC_SET_H

#include "../events/events.h"
#include "../process.h"
#include "page.h"

struct pmc_set {
	uint64_t owner;		/* the pmc__self() that may use @page, or NOBODY */
	const struct pmc_page *page;
	size_t nr_events;
	struct pmc_events events;	/* a snapshot, stored after this struct */
	int fd;
	bool all_hardware;		/* otherwise rdpmc can never read it */
	bool has_target;
	bool started;			/* by the last pmc_start() or pmc_stop() */
	bool confined;			/* only @sole_target may read it */
	uint64_t sole_target;		/* the pmc__self() that added itself, or NOBODY */
	unsigned int nr_clocks;
};

/* Copy a caller's options, which may be those of an earlier or a later release. */
int pmc__copy_options(struct pmc_options *options, const struct pmc_options *given, size_t size);

/*
 * Like pmc_open(), for events that are already in the driver's form, with their
 * names as labels. The set's own list stays empty.
 */
struct pmc_set *pmc__open_encoded(const struct pmc_event *events, size_t count);

/* Fails if the set is known to count one thread, which is not the caller. */
int pmc__check_thread(const struct pmc_set *set);

/* Fails because there is room for only @count of the set's events. */
__cold int pmc__no_room(const struct pmc_set *set, size_t count);

/* Sorts counts in ascending order. */
void pmc__sort_values(uint64_t *values, size_t count);

/* Copy a caller's struct of @given_size bytes, which may be that of another release. */
int pmc__copy_struct(void *to, size_t size, const void *given, size_t given_size, size_t least);

static inline bool pmc__may_read_page(const struct pmc_set *set)
{
	return __atomic_load_n(&set->owner, __ATOMIC_RELAXED) == pmc__self();
}

#endif /* LIBPMC_SET_H */
