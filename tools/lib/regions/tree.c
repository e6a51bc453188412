// SPDX-License-Identifier: MIT
/*
 * Merges the slots of every thread into one tree. A measured program can write anything
 * to the arena, so each index, size and string from there is checked before it is used.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../error.h"
#include "arena.h"

/* One event in one region. */
struct tally {
	struct count inclusive;
	struct pmc_region_count result;
};

struct node {
	struct pmc_region region;
	struct node *parent, *first_child, *last_child, *next;
	uint64_t calls_within;	/* of all the regions below it */
	struct tally counts[];	/* its name follows */
};

struct pmc_region_list {
	const struct node **order;
	size_t count;
	size_t nr_events;
	void *nodes;		/* owns them all; for tsearch() */
	size_t nr_nodes;
	uint64_t errors;
	char first_error[MESSAGE_SIZE];
	bool is_net;
	struct pmc_marker_cost costs[PMC_MAX_EVENTS];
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
	size_t nr_slots;
	size_t next_slot;
	bool per_thread;
	struct marker_cost *costs;	/* for each event; zero unless the list is net */
};

static int compare_nodes(const void *a, const void *b)
{
	const struct node *left = a, *right = b;

	if (left->parent != right->parent)
		return left->parent < right->parent ? -1 : 1;
	if (left->region.depth != right->region.depth)
		return left->region.depth < right->region.depth ? -1 : 1;
	return strcmp(left->region.name, right->region.name);
}

static void add_child(struct node *parent, struct node *child)
{
	*(parent->last_child ? &parent->last_child->next : &parent->first_child) = child;
	parent->last_child = child;
}

/* Find or add a node. Threads may share a name, so a thread's has its slot's index as @depth. */
static struct node *find_node(struct pmc_region_list *list, struct node *parent, const char *name,
			      size_t length, uint32_t depth)
{
	size_t size = sizeof(struct node) + list->nr_events * sizeof(struct tally);
	struct node *node = calloc(1, size + length + 1);
	struct node **found;

	if (!node)
		return NULL;
	node->parent = parent;
	node->region = (struct pmc_region){
		.name = memcpy((char *)node + size, name, length), .depth = depth, .comm = "",
	};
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
	node->region.unfinished += (uint64_t)!!slot->open + slot->suspended;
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
		node = find_node(reader->list, reader->top, slot->name,
				 strnlen(slot->name, sizeof(slot->name) - 1), index);
		if (!node)
			return -1;
		node->region.pid = slot->pid;
		node->region.tid = slot->tid;
		node->region.comm = node->region.name;
	}
	reader->positions[index] = (struct position){ .node = node, .root = slot };
	return 0;
}

/* Returns the name of the region just reached, and steps over the slots that a long one takes. */
static const char *read_name(struct reader *reader, const struct slot *slot, size_t *length)
{
	size_t slot_size = pmc__slot_size(reader->regions->nr_counted);
	size_t room = (reader->nr_slots - reader->next_slot) * slot_size;
	const char *name = (const char *)slot + slot_size;

	if (slot->name_offset != slot_size || !room) {
		*length = strnlen(slot->name, sizeof(slot->name) - 1);
		return slot->name;
	}
	*length = strnlen(name, MIN(room, PMC_REGION_NAME_SIZE) - 1);
	reader->next_slot += *length / slot_size + 1;
	return name;
}

static int read_slot(struct reader *reader)
{
	const struct pmc_regions *regions = reader->regions;
	size_t index = reader->next_slot++, length;
	const struct slot *slot = pmc__slot(regions->arena, regions->nr_counted, index);
	uint32_t kind = __atomic_load_n(&slot->kind, __ATOMIC_ACQUIRE);
	uint32_t parent_index = __atomic_load_n(&slot->parent_index, __ATOMIC_RELAXED);
	struct position *position = &reader->positions[index], parent;
	const char *name;

	if (kind == SLOT_ROOT)
		return read_root(reader, slot, index);
	if (kind != SLOT_REGION || parent_index >= index)
		return 0;
	parent = reader->positions[parent_index];
	if (!parent.node || parent.depth >= PMC_REGION_MAX_DEPTH)
		return 0;
	name = read_name(reader, slot, &length);
	position->node = find_node(reader->list, parent.node, name, length, parent.depth);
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
	if (node->region.unfinished && !node->region.calls)
		count = count_mark(count, PMC_STATUS_NOT_COUNTED, PMC_REASON_UNBALANCED);
	else if (node->region.unfinished)
		count = count_mark(count, PMC_STATUS_INCOMPLETE, PMC_REASON_UNBALANCED);
	if (count.value >= PMC_NO_VALUE)
		count = count_mark(count, PMC_STATUS_INVALID, PMC_REASON_MALFORMED);
	return loss ? count_mark(count, PMC_STATUS_INCOMPLETE, loss) : count;
}

static struct count markers_share(const struct node *node, const struct marker_cost *cost)
{
	return count_add(count_scale(cost->inside, node->region.calls, 1),
			 count_scale(cost->pair, node->calls_within, 1));
}

/*
 * A region's children can add up to more than it does: a call that never ended adds nothing,
 * and its markers may have cost less than was measured.
 */
static void finish_count(const struct reader *reader, struct node *node, size_t event)
{
	struct tally *tally = &node->counts[event];
	struct count within = {}, inclusive;

	for (const struct node *child = node->first_child; child; child = child->next)
		within = count_add(within, child->counts[event].inclusive);
	inclusive = count_subtract(tally->inclusive, markers_share(node, &reader->costs[event]));
	tally->inclusive = count_add(count_subtract(inclusive, within), within);
	inclusive = label_count(reader->regions, node, event);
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
		parent->calls_within += node->region.calls + node->calls_within;
		for (size_t event = 0; event < list->nr_events; event++)
			finish_count(reader, node, event);
	}
}

static int read_tree(struct reader *reader)
{
	const struct arena *arena = reader->regions->arena;
	size_t nr_slots = __atomic_load_n(&arena->nr_slots, __ATOMIC_RELAXED);
	size_t max_slots = pmc__max_slots(ARENA_SIZE, reader->regions->nr_counted);
	struct pmc_region_list *list = reader->list;

	reader->nr_slots = MIN(nr_slots, max_slots);
	list->nr_events = reader->regions->nr_events;
	list->errors = arena->failures.count;
	memccpy(list->first_error, arena->failures.first, '\0', sizeof(list->first_error) - 1);
	reader->positions = calloc(reader->nr_slots + 1, sizeof(*reader->positions));
	reader->top = find_node(list, NULL, "", 0, 0);
	if (!reader->positions || !reader->top)
		return -1;
	while (reader->next_slot < reader->nr_slots)
		if (read_slot(reader))
			return -1;
	list->order = calloc(list->nr_nodes, sizeof(*list->order));
	if (!list->order)
		return -1;
	finish(reader, reader->top);
	return 0;
}

static int measure_costs(struct reader *reader)
{
	const struct pmc_regions *regions = reader->regions;
	struct marker_cost *costs = reader->costs;
	size_t counted = regions->nr_counted;

	if (pmc__measure_markers(regions, costs))
		return -1;

	/* Move each cost to its event's place in the caller's list. */
	for (size_t i = regions->nr_events; i--;) {
		struct count absent = count_absent(regions->uncounted[i]);

		costs[i] = regions->uncounted[i] ? (struct marker_cost){ absent, absent } :
						   costs[--counted];
		reader->list->costs[i].inside = count_integer(costs[i].inside);
		reader->list->costs[i].pair = count_integer(costs[i].pair);
	}
	reader->list->is_net = true;
	return 0;
}

static int read_list(struct reader *reader, unsigned int flags)
{
	unsigned int unknown = flags & ~(PMC_REGIONS_PER_THREAD | PMC_REGIONS_NET);

	if (unknown)
		return misuse("pmc_regions_read() has no flag %#x", unknown);
	reader->list = calloc(1, sizeof(*reader->list));
	reader->costs = calloc(PMC_MAX_EVENTS, sizeof(*reader->costs));
	if (!reader->list || !reader->costs)
		return no_memory();
	if (flags & PMC_REGIONS_NET && measure_costs(reader))
		return -1;
	return read_tree(reader) ? no_memory() : 0;
}

struct pmc_region_list *pmc_regions_read(const struct pmc_regions *regions, unsigned int flags)
{
	struct reader reader = { .regions = regions, .per_thread = flags & PMC_REGIONS_PER_THREAD };

	if (read_list(&reader, flags)) {
		pmc_region_list_free(reader.list);
		reader.list = NULL;
	}
	free(reader.costs);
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

const struct pmc_marker_cost *pmc_region_list_cost(const struct pmc_region_list *list,
						   size_t event)
{
	return list->is_net && event < list->nr_events ? &list->costs[event] : NULL;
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
