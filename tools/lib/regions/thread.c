// SPDX-License-Identifier: MIT
/* One thread's part in a collection: the set that counts it, and its tree of slots. */
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "../error.h"
#include "thread.h"

/* It takes the place of a NULL pointer, which saves the fast paths a test. */
static const struct pmc_page no_page;

/* How many of this process's threads hold a descriptor. The process lock guards it. */
static unsigned int nr_descriptors;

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

void pmc__forget_descriptors(void)
{
	nr_descriptors = 0;
}

/*
 * Leave the program as many free descriptors as its threads' sets take. A new descriptor
 * is the lowest free one, so its number tells how many are in use. Past that share, a
 * set lives on through its mapping if rdpmc can read it.
 */
static int limit_descriptors(struct thread *thread)
{
	struct pmc_set *set = thread->set;
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	if ((rlim_t)set->fd + nr_descriptors + 1 < limit.rlim_cur) {
		nr_descriptors++;
		pmc__track_fd(&thread->set_fd, set->fd);
		return 0;
	}
	pmc__close(set->fd);
	set->fd = -1;
	if (pmc_uses_rdpmc(set))
		return 0;
	return pmc__fail(EMFILE, PMC_REASON_LIMIT,
			 "threads in regions have taken their half of the program's free descriptors; raise the limit of %llu with 'ulimit -n', or count only hardware events",
			 (unsigned long long)limit.rlim_cur);
}

static struct pmc_set *open_events(const struct arena_event *stored, size_t count)
{
	struct pmc_event *events = calloc(count, sizeof(*events));
	struct pmc_set *set;

	if (!events) {
		no_memory();
		return NULL;
	}
	for (size_t i = 0; i < count; i++) {
		memcpy(&events[i], stored[i].start, sizeof(stored[i].start));
		events[i].extra = stored[i].extra;
	}
	set = pmc__open_encoded(events, count);
	free(events);
	return set;
}

static int open_set(struct thread *thread)
{
	struct pmc_set *set;

	if (!thread->nr_events)
		return 0;
	set = open_events(thread->collection->arena->events, thread->nr_events);
	if (!set || pmc_start(set)) {
		pmc_close(set);
		return -1;
	}
	thread->set = set;
	return limit_descriptors(thread);
}

static int set_up(struct thread *thread)
{
	if (pmc__claim_self() == NOBODY)
		return pmc__fail_system("tell this process from its children");
	if (open_set(thread))
		return -1;
	thread->root = pmc__new_slot(thread->collection, NULL, "");
	if (!thread->root)
		return -1;
	thread->current = thread->root;
	thread->page = thread->set && thread->set->page ? thread->set->page : &no_page;
	for (size_t i = 0; i < ARRAY_SIZE(thread->cache); i++)
		thread->cache[i] = thread->root;
	return 0;
}

void pmc__start_counting(struct thread *thread, struct collection *collection)
{
	collection->users++;
	thread->collection = collection;
	thread->nr_events = collection->nr_events;
	thread->current = NULL;
	thread->root = NULL;
	thread->inherited = NULL;
	thread->unrecorded = 0;
	thread->failure.error = 0;
	thread->is_sampled = !thread->is_trial && pmc__is_recorded();
	if (thread->is_sampled)
		pmc__show_regions();
	if (set_up(thread)) {
		pmc__save_error(&thread->failure);
		pmc__report_loss(collection);
	}
}

/* For tdestroy(). Slots stay in the arena, where the collector reads them. */
static void keep_slot(void *slot __always_unused)
{
}

void pmc__stop_counting(struct thread *thread)
{
	if (thread->set && thread->set->fd >= 0) {
		nr_descriptors -= pmc__is_of_this_process(thread->self);
		pmc__close_tracked(&thread->set_fd);
		thread->set->fd = -1;
	}
	pmc_close(thread->set);
	tdestroy(thread->regions, keep_slot);
	pmc__put_collection(thread->collection);
	thread->set = NULL;
	thread->regions = NULL;
	thread->collection = NULL;
}

/* Statuses are kept in the thread's root, so a bad reading marks all of the thread's regions. */
static void note_status(struct thread *thread, size_t event, const struct pmc_reading *reading)
{
	struct status status = pmc__load_status(thread->root, thread->nr_events, event);

	PMC_MERGE_STATUS(&status, reading);
	pmc__store_status(thread->root, thread->nr_events, event, &status);
}

/* The program may have closed the descriptor, and another set may have its number by now. */
static bool read_own_set(struct thread *thread, struct pmc_reading *readings)
{
	return pmc_read_full(thread->set, readings, PMC_MAX_EVENTS, sizeof(*readings)) >= 0 &&
	       pmc__file_id(thread->set->fd) == thread->set_fd.id;
}

static __attribute__((__noinline__)) void read_by_ioctl(struct thread *thread, uint64_t *values)
{
	static const struct pmc_reading unread = {
		.status = PMC_STATUS_INVALID, .reason = PMC_REASON_SYSTEM,
	};
	struct pmc_reading readings[PMC_MAX_EVENTS];
	bool failed = !read_own_set(thread, readings);

	for (size_t i = 0; i < thread->nr_events; i++) {
		const struct pmc_reading *reading = failed ? &unread : &readings[i];

		values[i] = reading->value;
		if (reading->status != PMC_STATUS_EXACT)
			note_status(thread, i, reading);
	}
}

void pmc__read_events_slowly(struct thread *thread, uint64_t *values)
{
	if (thread->set &&
	    !pmc__read_page(pmc__read_counters, thread->page, values, thread->nr_events))
		read_by_ioctl(thread, values);
}

struct region_key {
	const struct slot *parent;
	const char *name;
};

static int compare_key(const void *wanted, const void *member)
{
	const struct region_key *key = wanted;
	const struct slot *slot = member;

	if (key->parent != slot->parent)
		return key->parent < slot->parent ? -1 : 1;
	return strcmp(key->name, pmc__slot_name(slot));
}

static int compare_slots(const void *added, const void *member)
{
	const struct slot *slot = added;

	return compare_key(&(struct region_key){ slot->parent, pmc__slot_name(slot) }, member);
}

static int check_region(const struct slot *parent, const char *name)
{
	if (!*name || strnlen(name, PMC_REGION_NAME_SIZE) == PMC_REGION_NAME_SIZE)
		return pmc__fail(EINVAL, PMC_REASON_BAD_NAME,
				 "'%.80s' cannot name a region; use 1 to %d bytes", name,
				 PMC_REGION_NAME_SIZE - 1);
	if (parent->depth == PMC_REGION_MAX_DEPTH)
		return pmc__fail(E2BIG, PMC_REASON_LIMIT,
				 "region '%.80s' lies more than %d deep; look for a missing end",
				 name, PMC_REGION_MAX_DEPTH);
	return 0;
}

struct slot *pmc__find_region(struct thread *thread, struct slot *parent, const char *name)
{
	struct region_key key = { parent, name ?: "" };
	struct slot **found = tfind(&key, &thread->regions, compare_key), *slot;

	if (found)
		return *found;
	if (check_region(parent, key.name)) {
		pmc__report_failure(thread->collection);
		return NULL;
	}
	slot = pmc__new_slot(thread->collection, parent, name);
	if (slot && thread->is_sampled)
		pmc__name_region(slot);
	if (slot && tsearch(slot, &thread->regions, compare_slots))
		return slot;
	if (slot)
		no_memory();
	pmc__report_loss(thread->collection);
	return NULL;
}
