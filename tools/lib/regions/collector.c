// SPDX-License-Identifier: MIT
/* A collector's life. It makes the arena, in which programs leave their counts. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../error.h"
#include "../events/events.h"
#include "thread.h"

static void store_event(struct arena_event *stored, const struct pmc_event_info *info)
{
	struct pmc_event event;

	pmc__to_driver_event(info, &event);
	event.group = 0;	/* it matters only to a set that rotates */
	snprintf(event.label, sizeof(event.label), "%s", info->name);
	memcpy(stored->start, &event, sizeof(stored->start));
	stored->extra = event.extra;
}

/* Leave absent events out of the arena: a set that holds one cannot be read with rdpmc. */
static int choose_events(struct pmc_regions *regions, struct arena *arena,
			 const struct pmc_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		struct pmc_query query = { .reason = PMC_REASON_PER_PROCESS };
		const struct pmc_event_info *info = events->items[i];

		if (info->kind != PMC_KIND_APP &&
		    pmc_events_query(events, i, &query, sizeof(query)))
			return -1;
		regions->uncounted[i] = query.reason;
		if (!query.reason)
			store_event(&regions->counted[regions->nr_counted++], info);
	}
	regions->nr_events = events->count;
	arena->nr_events = regions->nr_counted;
	memcpy(arena->events, regions->counted, sizeof(arena->events));
	return 0;
}

static int create_arena(struct pmc_regions *regions, const struct pmc_events *events)
{
	struct arena *arena = MAP_FAILED;
	struct stat status;

	if (events->count > PMC_MAX_EVENTS)
		return pmc__fail(E2BIG, PMC_REASON_LIMIT,
				 "regions count at most %d events, not %zu; count fewer at once",
				 PMC_MAX_EVENTS, events->count);
	regions->fd = memfd_create(ARENA_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (regions->fd >= 0 && !ftruncate(regions->fd, ARENA_SIZE) &&
	    !fcntl(regions->fd, F_ADD_SEALS, ARENA_SEALS) && !fstat(regions->fd, &status))
		arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, regions->fd, 0);
	if (arena == MAP_FAILED)
		return pmc__fail_system("make shared memory for the regions");
	regions->arena = arena;
	regions->inode = status.st_ino;
	arena->magic = ARENA_MAGIC;

	/* Pass a path, since a program in between may close the descriptors that it inherits. */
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
	if (!create_arena(regions, events) && !pmc__collector_opened())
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
	if (regions->arena)
		pmc__collector_closed(regions);
	free(regions);
}
