// SPDX-License-Identifier: MIT
/* A measured program's side of the arena: mapping it, and allocating slots in it. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../descriptor.h"
#include "../error.h"
#include "../set/set.h"
#include "arena.h"

static struct arena *arena;
static size_t nr_events;
static struct pmc_event events[PMC_MAX_EVENTS];
static struct saved_error join_failure;

void pmc__save_error(struct saved_error *failure)
{
	failure->error = errno;
	failure->reason = pmc_error_reason();
	snprintf(failure->text, sizeof(failure->text), "%s", pmc_error());
}

int pmc__restore_error(const struct saved_error *failure)
{
	return pmc__fail(failure->error, failure->reason, "%s", failure->text);
}

int pmc__report_failure(void)
{
	if (!__atomic_fetch_add(&arena->failures.count, 1, __ATOMIC_RELAXED))
		strncpy(arena->failures.first, pmc_error(), sizeof(arena->failures.first) - 1);
	return -1;
}

int pmc__report_loss(void)
{
	__atomic_store_n(&arena->failures.loss, pmc_error_reason(), __ATOMIC_RELAXED);
	return pmc__report_failure();
}

static bool map_first(int fd, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	arena = memory == MAP_FAILED ? NULL : memory;
	return arena;
}

static int fail_to_reach(const char *address)
{
	return pmc__fail(ENOENT, PMC_REASON_SYSTEM,
			 "cannot reach a collector of regions at '%.80s'; unset %s, or run as its user and with its /proc",
			 address, PMC_REGIONS_VARIABLE);
}

static int map_arena(int fd, const char *address)
{
	struct stat status;

	if (fcntl(fd, F_GET_SEALS) != ARENA_SEALS || fstat(fd, &status))
		return fail_to_reach(address);
	if (map_first(fd, status.st_size))
		return 0;
	pmc__fail(errno, PMC_REASON_SYSTEM, "cannot map %lu MiB for regions: %m; see 'ulimit -v'",
		  ARENA_SIZE >> 20);

	/* The header alone is enough to tell the collector. */
	return map_first(fd, sizeof(*arena)) ? pmc__report_loss() : -1;
}

static int open_arena(const char *address)
{
	int fd = pmc__open_link(address, "/memfd:" ARENA_NAME " (deleted)", O_RDWR);
	int result;

	if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
		return pmc__fail_system("reach the collector of regions");
	if (fd < 0)
		return fail_to_reach(address);
	result = map_arena(fd, address);
	pmc__close(fd);
	return result;
}

static void load_events(void)
{
	for (size_t i = 0; i < nr_events; i++) {
		memcpy(&events[i], arena->events[i].start, sizeof(arena->events[i].start));
		events[i].extra = arena->events[i].extra;
	}
}

static int check_layout(void)
{
	nr_events = arena->nr_events;
	if (arena->magic == ARENA_MAGIC && nr_events <= PMC_MAX_EVENTS)
		return 0;
	pmc__fail(EPROTO, PMC_REASON_MALFORMED,
		  "%s keeps regions in another form than its collector; link it with the same libpmc",
		  program_invocation_short_name);
	return pmc__report_loss();
}

static void join(void)
{
	const char *address = secure_getenv(PMC_REGIONS_VARIABLE);

	if (address && *address && (open_arena(address) || check_layout()))
		pmc__save_error(&join_failure);
	else
		load_events();
}

int pmc__join_arena(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, join);
	return join_failure.error ? pmc__restore_error(&join_failure) : !!arena;
}

int pmc__open_arena_set(struct pmc_set **set)
{
	*set = nr_events ? pmc__open_encoded(events, nr_events) : NULL;
	if (!nr_events || (*set && !pmc_start(*set)))
		return 0;
	pmc_close(*set);
	*set = NULL;
	return -1;
}

struct slot *pmc__new_slot(struct slot *parent, const char *name)
{
	uint64_t index = __atomic_fetch_add(&arena->nr_slots, 1, __ATOMIC_RELAXED);
	struct slot *slot;

	if (index >= pmc__max_slots(nr_events)) {
		pmc__fail(E2BIG, PMC_REASON_LIMIT,
			  "all threads together may have %zu regions; use fewer names or threads",
			  pmc__max_slots(nr_events));
		return NULL;
	}
	slot = pmc__slot(arena, nr_events, index);
	if (parent) {
		memccpy(slot->name, name, '\0', sizeof(slot->name) - 1);
		slot->parent = parent;
		slot->parent_index = ((char *)parent - arena->slots) / pmc__slot_size(nr_events);
		slot->depth = parent->depth + 1;
	} else {
		prctl(PR_GET_NAME, slot->name);
		slot->pid = getpid();
		slot->tid = gettid();
	}
	__atomic_store_n(&slot->kind, parent ? SLOT_REGION : SLOT_ROOT, __ATOMIC_RELEASE);
	return slot;
}
