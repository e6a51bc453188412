// SPDX-License-Identifier: MIT
/* A collector of regions: the shared memory, and the events that programs are to count. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../descriptor.h"
#include "../error.h"
#include "../events/events.h"
#include "arena.h"

/* An absent event would keep every marker from using rdpmc, so programs never hear of one. */
static int choose_events(struct pmc_regions *regions, struct arena *arena,
			 const struct pmc_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		struct pmc_query query = { .reason = PMC_REASON_PER_PROCESS };
		struct pmc_event *event = &arena->events[regions->nr_counted];
		const struct pmc_event_info *info = events->items[i];

		if (info->kind != PMC_KIND_APP &&
		    pmc_events_query(events, i, &query, sizeof(query)))
			return -1;
		regions->uncounted[i] = query.reason;
		if (query.reason)
			continue;
		pmc__to_driver_event(info, event);
		snprintf(event->label, sizeof(event->label), "%s", info->name);
		regions->nr_counted++;
	}
	regions->nr_events = events->count;
	arena->nr_events = regions->nr_counted;
	return 0;
}

static int create_arena(struct pmc_regions *regions, const struct pmc_events *events)
{
	struct arena *arena = MAP_FAILED;

	if (events->count > PMC_MAX_EVENTS)
		return pmc__fail(E2BIG, PMC_REASON_LIMIT,
				 "regions count at most %d events, not %zu; count fewer at once",
				 PMC_MAX_EVENTS, events->count);
	regions->fd = memfd_create(ARENA_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (regions->fd >= 0 && !ftruncate(regions->fd, ARENA_SIZE) &&
	    !fcntl(regions->fd, F_ADD_SEALS, ARENA_SEALS))
		arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, regions->fd, 0);
	if (arena == MAP_FAILED)
		return pmc__fail_system("make shared memory for the regions");
	regions->arena = arena;
	arena->magic = ARENA_MAGIC;

	/* A path, unlike a descriptor, gets through programs that close what they inherit. */
	snprintf(regions->address, sizeof(regions->address), "/proc/%d/fd/%d", getpid(),
		 regions->fd);
	return choose_events(regions, arena, events);
}

struct pmc_regions *pmc_regions_open(const struct pmc_events *events)
{
	struct pmc_regions *regions = calloc(1, sizeof(*regions));

	if (!regions) {
		no_memory();
		return NULL;
	}
	regions->fd = -1;
	if (!create_arena(regions, events))
		return regions;
	pmc_regions_close(regions);
	return NULL;
}

const char *pmc_regions_address(const struct pmc_regions *regions)
{
	return regions->address;
}

void pmc_regions_close(struct pmc_regions *regions)
{
	if (!regions)
		return;
	if (regions->arena)
		munmap((void *)regions->arena, ARENA_SIZE);
	if (regions->fd >= 0)
		pmc__close(regions->fd);
	free(regions);
}
