// SPDX-License-Identifier: MIT
/*
 * The collector of regions. It makes the arena, and merges the slots of every
 * thread into one tree. A measured program can write anything to the arena, so
 * each index, size and string from there is checked before it is used.
 */
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../count.h"
#include "../descriptor.h"
#include "../error.h"
#include "../events/events.h"
#include "arena.h"

/* One event in one region. */
struct tally {
	struct count inclusive;
	struct pmc_region_count result;
};

struct node {
	struct pmc_region region;
	char name[PMC_REGION_NAME_SIZE];
	struct node *parent, *first_child, *last_child, *next;
	struct tally counts[];
};

struct pmc_region_list {
	const struct node **order;
	size_t count;
	size_t nr_events;
	void *nodes;		/* owns them all; for tsearch() */
	size_t nr_nodes;
	uint64_t errors;
	char first_error[MESSAGE_SIZE];
};

/* Where a slot belongs in the tree. */
struct position {
	struct node *node;
	const struct slot *root;
	uint32_t depth;
};

struct reader {
	const struct pmc_regions *regions;
	struct pmc_region_list *list;
	struct position *positions;
	struct node *top;
	bool per_thread;
};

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
			store_event(&arena->events[regions->nr_counted++], info);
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

static int compare_nodes(const void *a, const void *b)
{
	const struct node *left = a, *right = b;

	if (left->parent != right->parent)
		return left->parent < right->parent ? -1 : 1;
	if (left->region.depth != right->region.depth)
		return left->region.depth < right->region.depth ? -1 : 1;
	return strcmp(left->name, right->name);
}

static void add_child(struct node *parent, struct node *child)
{
	*(parent->last_child ? &parent->last_child->next : &parent->first_child) = child;
	parent->last_child = child;
}

/* Find or add a node. Threads may share a name, so a thread's has its slot's index as @depth. */
static struct node *find_node(struct pmc_region_list *list, struct node *parent, const char *name,
			      uint32_t depth)
{
	struct node *node = calloc(1, sizeof(*node) + list->nr_events * sizeof(node->counts[0]));
	struct node **found;

	if (!node)
		return NULL;
	memccpy(node->name, name, '\0', sizeof(node->name) - 1);
	node->parent = parent;
	node->region = (struct pmc_region){ .name = node->name, .depth = depth, .comm = "" };
	found = tsearch(node, &list->nodes, compare_nodes);
	if (!found || *found != node) {
		free(node);
		return found ? *found : NULL;
	}
	if (parent)
		add_child(parent, node);
	list->nr_nodes++;
	return node;
}

static void add_counts(const struct pmc_regions *regions, const struct slot *slot,
		       const struct position *position)
{
	struct node *node = position->node;
	size_t counted = 0;

	node->region.calls += slot->calls;
	node->region.unfinished += !!slot->open;
	node->region.threads++;
	for (size_t i = 0; i < regions->nr_events; i++) {
		struct status status;
		struct count count;

		if (regions->uncounted[i])
			continue;
		count = count_exact(slot->counts[counted]);
		status = pmc__load_status(position->root, regions->nr_counted, counted);
		PMC_MERGE_STATUS(&count, &status);
		node->counts[i].inclusive = count_add(node->counts[i].inclusive, count);
		counted++;
	}
}

static int read_root(struct reader *reader, const struct slot *slot, size_t index)
{
	struct node *node = reader->top;

	if (reader->per_thread) {
		node = find_node(reader->list, reader->top, slot->name, index);
		if (!node)
			return -1;
		node->region.pid = slot->pid;
		node->region.tid = slot->tid;
		node->region.comm = node->name;
	}
	reader->positions[index] = (struct position){ .node = node, .root = slot };
	return 0;
}

static int read_slot(struct reader *reader, size_t index)
{
	const struct pmc_regions *regions = reader->regions;
	const struct slot *slot = pmc__slot(regions->arena, regions->nr_counted, index);
	uint32_t kind = __atomic_load_n(&slot->kind, __ATOMIC_ACQUIRE);
	uint32_t parent_index = __atomic_load_n(&slot->parent_index, __ATOMIC_RELAXED);
	struct position *position = &reader->positions[index], parent;

	if (kind == SLOT_ROOT)
		return read_root(reader, slot, index);
	if (kind != SLOT_REGION || parent_index >= index)
		return 0;
	parent = reader->positions[parent_index];
	if (!parent.node || parent.depth >= PMC_REGION_MAX_DEPTH)
		return 0;
	position->node = find_node(reader->list, parent.node, slot->name, parent.depth);
	if (!position->node)
		return -1;
	position->root = parent.root;
	position->depth = parent.depth + 1;
	position->node->region.pid = parent.node->region.pid;
	position->node->region.tid = parent.node->region.tid;
	position->node->region.comm = parent.node->region.comm;
	add_counts(regions, slot, position);
	return 0;
}

static struct count label_count(const struct pmc_regions *regions, const struct node *node,
				size_t event)
{
	uint32_t loss = regions->arena->failures.loss, uncounted = regions->uncounted[event];
	struct count count = node->counts[event].inclusive;

	/* Nothing else matters about an event that no thread counted. */
	if (uncounted == PMC_REASON_PER_PROCESS)
		return count_absent(uncounted);
	if (uncounted)
		return count_mark(count_exact(0), PMC_STATUS_NOT_SUPPORTED, uncounted);
	if (!node->region.calls)
		count = count_mark(count, PMC_STATUS_NOT_COUNTED, PMC_REASON_UNBALANCED);
	else if (node->region.unfinished)
		count = count_mark(count, PMC_STATUS_INCOMPLETE, PMC_REASON_UNBALANCED);
	if (count.value >= PMC_NO_VALUE)
		count = count_mark(count, PMC_STATUS_INVALID, PMC_REASON_MALFORMED);
	return loss ? count_mark(count, PMC_STATUS_INCOMPLETE, loss) : count;
}

/* A call that never ended adds nothing, so a region's children can add up to more than it does. */
static void finish_count(const struct pmc_regions *regions, struct node *node, size_t event)
{
	struct tally *tally = &node->counts[event];
	struct count within = {}, inclusive;

	for (const struct node *child = node->first_child; child; child = child->next)
		within = count_add(within, child->counts[event].inclusive);
	tally->inclusive = count_add(count_subtract(tally->inclusive, within), within);
	inclusive = label_count(regions, node, event);
	tally->result.inclusive = count_integer(inclusive);
	tally->result.self = count_integer(count_subtract(inclusive, within));
	PMC_MERGE_STATUS(&tally->result, &inclusive);
}

/* List the regions below @parent in pre-order, and finish each after those within it. */
static void finish(struct reader *reader, struct node *parent)
{
	struct pmc_region_list *list = reader->list;

	for (struct node *node = parent->first_child; node; node = node->next) {
		if (node->region.threads)
			list->order[list->count++] = node;
		finish(reader, node);
		for (size_t event = 0; event < list->nr_events; event++)
			finish_count(reader->regions, node, event);
	}
}

static int read_tree(struct reader *reader)
{
	const struct arena *arena = reader->regions->arena;
	size_t nr_slots = __atomic_load_n(&arena->nr_slots, __ATOMIC_RELAXED);
	size_t max_slots = pmc__max_slots(reader->regions->nr_counted);
	struct pmc_region_list *list = reader->list;

	nr_slots = nr_slots < max_slots ? nr_slots : max_slots;
	list->nr_events = reader->regions->nr_events;
	list->errors = arena->failures.count;
	memccpy(list->first_error, arena->failures.first, '\0', sizeof(list->first_error) - 1);
	reader->positions = calloc(nr_slots + 1, sizeof(*reader->positions));
	reader->top = find_node(list, NULL, "", 0);
	if (!reader->positions || !reader->top)
		return -1;
	for (size_t i = 0; i < nr_slots; i++)
		if (read_slot(reader, i))
			return -1;
	list->order = calloc(list->nr_nodes, sizeof(*list->order));
	if (!list->order)
		return -1;
	finish(reader, reader->top);
	return 0;
}

struct pmc_region_list *pmc_regions_read(const struct pmc_regions *regions, unsigned int flags)
{
	struct reader reader = { .regions = regions, .per_thread = flags };

	if (flags & ~PMC_REGIONS_PER_THREAD) {
		misuse("pmc_regions_read() has no flag %#x", flags & ~PMC_REGIONS_PER_THREAD);
		return NULL;
	}
	reader.list = calloc(1, sizeof(*reader.list));
	if (!reader.list || read_tree(&reader)) {
		pmc_region_list_free(reader.list);
		reader.list = NULL;
		no_memory();
	}
	free(reader.positions);
	return reader.list;
}

const struct pmc_region *pmc_region_list_get(const struct pmc_region_list *list, size_t region)
{
	return region < list->count ? &list->order[region]->region : NULL;
}

const struct pmc_region_count *pmc_region_list_reading(const struct pmc_region_list *list,
						       size_t region, size_t event)
{
	if (region >= list->count || event >= list->nr_events)
		return NULL;
	return &list->order[region]->counts[event].result;
}

uint64_t pmc_region_list_errors(const struct pmc_region_list *list, const char **first)
{
	*first = list->first_error;
	return list->errors;
}

void pmc_region_list_free(struct pmc_region_list *list)
{
	if (!list)
		return;
	tdestroy(list->nodes, free);
	free(list->order);
	free(list);
}
