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
	unsigned int nr_clocks;
};

/* Copy a caller's options, which may be those of an earlier or a later release. */
int pmc__copy_options(struct pmc_options *options, const struct pmc_options *given, size_t size);

/*
 * Like pmc_open(), for events that are already in the driver's form, with their
 * names as labels. The set's own list stays empty.
 */
struct pmc_set *pmc__open_encoded(const struct pmc_event *events, size_t count);

static inline bool pmc__may_read_page(const struct pmc_set *set)
{
	return __atomic_load_n(&set->owner, __ATOMIC_RELAXED) == pmc__self();
}

#endif /* LIBPMC_SET_H */
