/* SPDX-License-Identifier: MIT */
/*
 * The memory that a collector of regions shares with the programs it measures.
 * Markers keep their totals here from the start, so nothing has to be written
 * out at exit, and a thread that is killed loses nothing that it had finished.
 *
 * A header is followed by slots of equal size. Each belongs to one thread: its
 * first is the root of its tree, and each later one is a region. A parent always
 * comes before its children.
 *
 * A program may be linked with another release of libpmc than its collector, so
 * this layout is an ABI. Add to it only where other releases write zero and ignore
 * what they read. Any other change needs a new ARENA_MAGIC, and must keep the first
 * two fields of the header, through which a mismatch is reported.
 */
#ifndef LIBPMC_ARENA_H
#define LIBPMC_ARENA_H

#include <fcntl.h>
#include <sys/types.h>

#include "../count.h"
#include "../util.h"

#define ARENA_MAGIC	0x316e6772636d70ULL	/* "pmcrgn1" */
#define ARENA_SIZE	(256UL << 20)		/* only the pages in use take memory */
#define ARENA_SEALS	(F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW)
#define ARENA_NAME	"pmc-regions"

#define CACHE_LINE	64
#define MESSAGE_SIZE	496
#define SLOT_NAME_SIZE	64

struct arena_failures {
	uint64_t count;
	uint32_t loss;		/* the PMC_REASON_* for which some thread's work went unrecorded */
	uint32_t padding;
	char first[MESSAGE_SIZE];
};

/*
 * A struct pmc_event in the room that its first release took. No published counter is
 * among these, so @extra lies in the end of an empty app_name. A release that knows
 * nothing of it has the event refused.
 */
struct arena_event {
	char start[PMC_EVENT_SIZE_VER0 - sizeof(uint64_t)];
	uint64_t extra;
};

struct arena {
	uint64_t magic;
	struct arena_failures failures;
	uint64_t nr_slots;	/* requested so far, which may exceed pmc__max_slots() */
	uint64_t nr_events;
	struct arena_event events[PMC_MAX_EVENTS];
	char slots[] __attribute__((__aligned__(CACHE_LINE)));
};

_Static_assert(sizeof(struct arena) == 11840, "the arena's layout is an ABI");

enum slot_kind { SLOT_UNUSED, SLOT_ROOT, SLOT_REGION };

/*
 * A name that is too long for its slot takes up the slots that follow, and is padded with 0xff, so
 * that none of them seems to have a known kind. @name then holds its start and its hash, which
 * is all that a collector of libpmc 1.0 sees.
 */
struct slot {
	char name[SLOT_NAME_SIZE];		/* in a root, the thread's */
	struct slot *parent;			/* in the address space of its thread */
	uint64_t calls;
	uint32_t kind;				/* stored last, with release order */
	uint32_t parent_index;
	uint32_t depth;				/* 0 in a root */
	uint32_t open;				/* in the stack that its thread is using */
	union {
		struct {			/* in a root */
			int32_t pid;
			int32_t tid;
		};
		struct {			/* in a region; libpmc 1.0 writes zero */
			uint32_t name_offset;	/* from the slot to its whole name */
			uint32_t suspended;	/* calls open in other stacks; atomic */
		};
	};
	/*
	 * In a region, each event's total, then each one's value at the last begin.
	 * In a root, each event's status; see pmc__load_status().
	 */
	uint64_t counts[];
};

struct status {
	uint32_t status;
	uint32_t reason;
	uint32_t marks;
};

/*
 * A root has a word for each event's worst status, then a word for each one's reason,
 * with the marks in its high half. libpmc 1.0 writes zero to that half and ignores it.
 * A status that this release does not know is taken as invalid.
 */
static inline struct status pmc__load_status(const struct slot *root, size_t nr_events,
					     size_t event)
{
	uint64_t status = root->counts[event], rest = root->counts[nr_events + event];

	if (status > PMC_STATUS_NOT_SUPPORTED)
		return (struct status){ PMC_STATUS_INVALID, PMC_REASON_MALFORMED, 0 };

	/* No mark can be above the worst status, and an exact count has none. */
	return (struct status){ status, rest, rest >> 32 & ((2U << status) - 2) };
}

static inline void pmc__store_status(struct slot *root, size_t nr_events, size_t event,
				     const struct status *status)
{
	root->counts[event] = status->status;
	root->counts[nr_events + event] = (uint64_t)status->marks << 32 | status->reason;
}

/* Whole cache lines, to avoid false sharing between threads. */
static inline size_t pmc__slot_size(size_t nr_events)
{
	size_t size = sizeof(struct slot) + 2 * nr_events * sizeof(uint64_t);

	return (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

static inline size_t pmc__max_slots(size_t arena_size, size_t nr_events)
{
	return (arena_size - sizeof(struct arena)) / pmc__slot_size(nr_events);
}

static inline struct slot *pmc__slot(const struct arena *arena, size_t nr_events, size_t index)
{
	return (struct slot *)(arena->slots + index * pmc__slot_size(nr_events));
}

/* For the thread that made the slot, or another of its process. */
static inline const char *pmc__slot_name(const struct slot *slot)
{
	return (const char *)slot + slot->name_offset;
}

/* arena.c: the measured program's side. */

enum origin {
	ORIGIN_FOREIGN,		/* the variable names another process's collector */
	ORIGIN_OWN,		/* it names one of this process */
	ORIGIN_CHOSEN,		/* by pmc_regions_collect() */
	ORIGIN_PRIVATE,		/* no collector reads it */
};

/* A process's mapping of an arena. */
struct collection {
	struct arena *arena;
	size_t size;
	size_t nr_events;
	size_t max_slots;
	ino_t inode;		/* of its collector's descriptor, or 0 */
	uint64_t number;	/* never reused, unlike an address */
	enum origin origin;
	unsigned int users;
};

/*
 * Each returns a collection with one user, or NULL. These and pmc__put_collection() need the
 * process lock.
 */
struct collection *pmc__reach_collection(const char *address);
struct collection *pmc__map_collection(int fd, enum origin origin);
struct collection *pmc__private_collection(const struct arena_event *events, size_t nr_events,
					   size_t size);
void pmc__put_collection(struct collection *collection);

bool pmc__is_own_address(const char *address);

/* With no @parent, the calling thread's root. @name is shorter than PMC_REGION_NAME_SIZE. */
struct slot *pmc__new_slot(struct collection *collection, struct slot *parent, const char *name);

/*
 * Pass the calling thread's last error to the collector, and return -1. A loss also
 * marks every region incomplete.
 */
int pmc__report_failure(struct collection *collection);
int pmc__report_loss(struct collection *collection);

/* collector.c and tree.c: the collector's side. */
struct pmc_regions {
	int fd;
	const struct arena *arena;
	ino_t inode;
	size_t nr_events;			/* in the caller's list */
	size_t nr_counted;			/* in the arena, which leaves the others out */
	uint32_t uncounted[PMC_MAX_EVENTS];	/* for each, a PMC_REASON_* or 0 */
	struct arena_event counted[PMC_MAX_EVENTS];	/* a copy that no program can change */
	char address[sizeof("/proc/2147483647/fd/2147483647")];
};

/* cost.c: what one call's markers add to one event. */
struct marker_cost {
	struct count inside;
	struct count pair;
};

/* Fills in one of @costs for each of the collector's counted events. Returns 0 or -1. */
int pmc__measure_markers(const struct pmc_regions *regions, struct marker_cost *costs);

#endif /* LIBPMC_ARENA_H */
