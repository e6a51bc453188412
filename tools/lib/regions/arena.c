// SPDX-License-Identifier: MIT
/* A measured program's side of the arena: mapping it, and allocating slots in it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../descriptor.h"
#include "../error.h"
#include "arena.h"

#define FNV_BASIS	0xcbf29ce484222325ULL
#define FNV_PRIME	0x100000001b3ULL

/* The bytes of a long name that fit in its slot beside "..." and a hash. */
#define SHOWN_LENGTH	(SLOT_NAME_SIZE - sizeof("...0123456789abcdef"))

int pmc__report_failure(struct collection *collection)
{
	struct arena_failures *failures = &collection->arena->failures;

	if (!__atomic_fetch_add(&failures->count, 1, __ATOMIC_RELAXED))
		strncpy(failures->first, pmc_error(), sizeof(failures->first) - 1);
	return -1;
}

int pmc__report_loss(struct collection *collection)
{
	__atomic_store_n(&collection->arena->failures.loss, pmc_error_reason(), __ATOMIC_RELAXED);
	return pmc__report_failure(collection);
}

static struct collection *map(int fd, size_t size, int flags)
{
	static uint64_t numbers;
	struct collection *collection = malloc(sizeof(*collection));
	void *memory = MAP_FAILED;

	if (collection)
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
	if (memory == MAP_FAILED) {
		pmc__fail(errno, PMC_REASON_SYSTEM,
			  "cannot map %zu MiB for regions: %m; see 'ulimit -v'", size >> 20);
		free(collection);
		return NULL;
	}
	*collection = (struct collection){
		.arena = memory, .size = size, .number = ++numbers, .users = 1,
	};
	return collection;
}

void pmc__put_collection(struct collection *collection)
{
	if (!collection || --collection->users)
		return;
	munmap(collection->arena, collection->size);
	free(collection);
}

/* Tell the collector why this process is missing. */
static struct collection *give_up(struct collection *collection)
{
	if (collection)
		pmc__report_loss(collection);
	pmc__put_collection(collection);
	return NULL;
}

static struct collection *check_layout(struct collection *collection)
{
	size_t nr_events = collection->arena->nr_events;

	if (collection->arena->magic != ARENA_MAGIC || nr_events > PMC_MAX_EVENTS) {
		pmc__fail(EPROTO, PMC_REASON_MALFORMED,
			  "%s keeps regions in another form than its collector; link it with the same libpmc",
			  program_invocation_short_name);
		return give_up(collection);
	}
	collection->nr_events = nr_events;
	collection->max_slots = pmc__max_slots(collection->size, nr_events);
	return collection;
}

struct collection *pmc__map_collection(int fd, enum origin origin)
{
	struct collection *collection;
	struct stat status;

	if (fstat(fd, &status)) {
		pmc__fail_system("reach the collector of regions");
		return NULL;
	}
	collection = map(fd, status.st_size, MAP_SHARED);

	/* The header alone is enough to tell the collector. */
	if (!collection)
		return give_up(map(fd, sizeof(struct arena), MAP_SHARED));
	collection->inode = status.st_ino;
	collection->origin = origin;
	return check_layout(collection);
}

bool pmc__is_own_address(const char *address)
{
	char start[sizeof("/proc/2147483647/")];

	return !strncmp(address, start, snprintf(start, sizeof(start), "/proc/%d/", getpid()));
}

struct collection *pmc__reach_collection(const char *address)
{
	int fd = pmc__open_link(address, "/memfd:" ARENA_NAME " (deleted)", O_RDWR);
	enum origin origin = pmc__is_own_address(address) ? ORIGIN_OWN : ORIGIN_FOREIGN;
	struct collection *collection = NULL;

	if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
		pmc__fail_system("reach the collector of regions");
	else if (fd < 0 || fcntl(fd, F_GET_SEALS) != ARENA_SEALS)
		pmc__fail(ENOENT, PMC_REASON_SYSTEM,
			  "cannot reach a collector of regions at '%.80s'; unset %s, or run as its user and with its /proc",
			  address, PMC_REGIONS_VARIABLE);
	else
		collection = pmc__map_collection(fd, origin);
	if (fd >= 0)
		pmc__close(fd);
	return collection;
}

struct collection *pmc__private_collection(const struct arena_event *events, size_t nr_events,
					   size_t size)
{
	struct collection *collection = map(-1, size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);

	if (!collection)
		return NULL;
	collection->origin = ORIGIN_PRIVATE;
	collection->arena->magic = ARENA_MAGIC;
	collection->arena->nr_events = nr_events;
	for (size_t i = 0; i < nr_events; i++)
		collection->arena->events[i] = events[i];
	return check_layout(collection);
}

static void store_long_name(struct slot *slot, size_t slot_size, const char *name, size_t length)
{
	char *whole = (char *)slot + slot_size;
	uint64_t hash = FNV_BASIS;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)name[i]) * FNV_PRIME;
	snprintf(slot->name, sizeof(slot->name), "%.*s...%016" PRIx64, (int)SHOWN_LENGTH, name,
		 hash);
	memset(whole, 0xff, (length / slot_size + 1) * slot_size);
	memcpy(whole, name, length + 1);
	slot->name_offset = slot_size;
}

struct slot *pmc__new_slot(struct collection *collection, struct slot *parent, const char *name)
{
	size_t slot_size = pmc__slot_size(collection->nr_events), length = strlen(name);
	size_t count = length < SLOT_NAME_SIZE ? 1 : length / slot_size + 2;
	struct arena *arena = collection->arena;
	uint64_t index = __atomic_fetch_add(&arena->nr_slots, count, __ATOMIC_RELAXED);
	struct slot *slot;

	if (index >= collection->max_slots || count > collection->max_slots - index) {
		pmc__fail(E2BIG, PMC_REASON_LIMIT,
			  "all threads together may have %zu regions; use fewer names or threads",
			  collection->max_slots);
		return NULL;
	}
	slot = pmc__slot(arena, collection->nr_events, index);
	if (count > 1)
		store_long_name(slot, slot_size, name, length);
	else
		memcpy(slot->name, name, length);
	if (parent) {
		slot->parent = parent;
		slot->parent_index = ((char *)parent - arena->slots) / slot_size;
		slot->depth = parent->depth + 1;
	} else {
		prctl(PR_GET_NAME, slot->name);
		slot->pid = getpid();
		slot->tid = gettid();
	}
	__atomic_store_n(&slot->kind, parent ? SLOT_REGION : SLOT_ROOT, __ATOMIC_RELEASE);
	return slot;
}
