// SPDX-License-Identifier: MIT
/*
 * pmc_region_begin() and pmc_region_end(). The first reads the counters last and the
 * second reads them first, so that a region counts as little of its markers as possible.
 */
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "../descriptor.h"
#include "../error.h"
#include "../set/set.h"
#include "arena.h"

#define CACHE_BITS	8
#define GOLDEN_RATIO	0x9e3779b97f4a7c15ULL

struct thread {
	uint64_t ready;		/* its pmc__self(), or NOBODY to force the slow paths */
	struct slot *current;
	struct pmc_set *set;
	const struct pmc_page *page;
	size_t nr_events;
	/* Hashed by the name's address. A hit is verified, since a caller may reuse its buffer. */
	struct slot *cache[1 << CACHE_BITS];

	uint64_t self;
	struct tracked_fd set_fd;
	struct slot *root;
	void *regions;		/* for tsearch(), by parent and name */
	struct slot *inherited;	/* the region that was open when this process was forked */
	size_t unrecorded;	/* open regions that got no slot */
	struct saved_error failure;
};

/* These take the place of NULL pointers, which saves the fast paths a test. */
static struct thread no_thread = { .ready = NOBODY };
static const struct pmc_page no_page;

static __per_thread struct thread *this_thread = &no_thread;
static bool nothing_collects;
static pthread_key_t exit_key;
static bool have_exit_key;

/* How many of this process's threads hold a descriptor. It rises only under the process lock. */
static unsigned int nr_descriptors;

static void forget_descriptors(pid_t parent __always_unused)
{
	nr_descriptors = 0;
}

static struct fork_handler fork_handler = { .in_child = forget_descriptors };

/* For tdestroy(). Slots stay in the arena, where the collector reads them. */
static void keep_slot(void *slot __always_unused)
{
}

static void end_thread(void *state)
{
	struct thread *thread = state;

	this_thread = &no_thread;

	if (thread->set && thread->set->fd >= 0) {
		if (pmc__is_of_this_process(thread->self))
			__atomic_fetch_sub(&nr_descriptors, 1, __ATOMIC_RELAXED);
		pmc__close_tracked(&thread->set_fd);
		thread->set->fd = -1;
	}
	pmc_close(thread->set);
	tdestroy(thread->regions, keep_slot);
	free(thread);
}

static void create_exit_key(void)
{
	have_exit_key = !pthread_key_create(&exit_key, end_thread);
}

/*
 * Leave the program as many free descriptors as its threads' sets take. A new descriptor
 * is the lowest free one, so its number tells how many are in use. Past that share, a
 * set lives on through its mapping if rdpmc can read it.
 */
static int limit_descriptors(struct thread *thread)
{
	struct pmc_set *set = thread->set;
	rlim_t held = __atomic_load_n(&nr_descriptors, __ATOMIC_RELAXED) + 1;
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	if (set->fd + held < limit.rlim_cur) {
		__atomic_fetch_add(&nr_descriptors, 1, __ATOMIC_RELAXED);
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

/* Under the lock, so that many threads that start at once cannot pass the limit together. */
static int open_set(struct thread *thread)
{
	int result;

	if (pmc__lock_process(&fork_handler))
		return -1;
	result = pmc__open_arena_set(&thread->set);
	if (thread->set)
		result = limit_descriptors(thread);
	pmc__unlock_process();
	return result;
}

static int start_counting(struct thread *thread)
{
	if (thread->self == NOBODY)
		return pmc__fail_system("tell this process from its children");
	if (open_set(thread))
		return -1;
	thread->root = pmc__new_slot(NULL, NULL);
	if (!thread->root)
		return -1;
	thread->current = thread->root;
	thread->nr_events = thread->set ? thread->set->nr_events : 0;
	thread->page = thread->set && thread->set->page ? thread->set->page : &no_page;
	for (size_t i = 0; i < ARRAY_SIZE(thread->cache); i++)
		thread->cache[i] = thread->root;
	thread->ready = thread->self;
	return 0;
}

/* In a forked child this_thread is still the parent's, whose slots the child must not write. */
static int start_thread(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct thread *parent = this_thread, *thread;

	pthread_once(&once, create_exit_key);
	thread = have_exit_key ? calloc(1, sizeof(*thread)) : NULL;
	if (!thread || pthread_setspecific(exit_key, thread)) {
		free(thread);
		no_memory();
		return pmc__report_loss();
	}
	if (parent != &no_thread) {
		thread->inherited = parent->current == parent->root ? parent->inherited :
								      parent->current;
		end_thread(parent);
	}
	this_thread = thread;
	thread->ready = NOBODY;
	thread->self = pmc__claim_self();
	if (start_counting(thread)) {
		pmc__save_error(&thread->failure);
		pmc__report_loss();
	}
	return 0;
}

/* Returns 1 if the calling thread counts regions, 0 if nothing collects them, or -1. */
static int prepare_thread(void)
{
	int joined = pmc__join_arena();

	if (!joined)
		__atomic_store_n(&nothing_collects, true, __ATOMIC_RELAXED);
	if (joined <= 0)
		return joined;
	if ((this_thread == &no_thread || this_thread->self != pmc__claim_self()) && start_thread())
		return -1;
	return this_thread->failure.error ? pmc__restore_error(&this_thread->failure) : 1;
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

static void read_by_ioctl(struct thread *thread, uint64_t *values)
{
	static const struct pmc_reading unread = {
		.status = PMC_STATUS_INVALID, .reason = PMC_REASON_SYSTEM,
	};
	struct pmc_reading readings[PMC_MAX_EVENTS];
	bool failed = thread->set && !read_own_set(thread, readings);

	for (size_t i = 0; i < thread->nr_events; i++) {
		const struct pmc_reading *reading = failed ? &unread : &readings[i];

		values[i] = reading->value;
		if (reading->status != PMC_STATUS_EXACT)
			note_status(thread, i, reading);
	}
}

static __attribute__((__noinline__)) void read_slowpath(struct thread *thread, uint64_t *values)
{
	if (!pmc__read_page(pmc__read_counters, thread->page, values, thread->nr_events))
		read_by_ioctl(thread, values);
}

static inline void read_events(struct thread *thread, uint64_t *values)
{
	if (unlikely(!pmc__try_page(pmc__read_counters, thread->page, values, thread->nr_events)))
		read_slowpath(thread, values);
}

static int compare_slots(const void *a, const void *b)
{
	const struct slot *left = a, *right = b;

	if (left->parent != right->parent)
		return left->parent < right->parent ? -1 : 1;
	return strcmp(left->name, right->name);
}

static struct slot *add_region(struct thread *thread, const char *name)
{
	struct slot *slot;

	if (thread->current->depth == PMC_REGION_MAX_DEPTH) {
		pmc__fail(E2BIG, PMC_REASON_LIMIT,
			  "region '%s' lies more than %d deep; look for a missing end", name,
			  PMC_REGION_MAX_DEPTH);
		pmc__report_failure();
		return NULL;
	}
	slot = pmc__new_slot(thread->current, name);
	if (slot && tsearch(slot, &thread->regions, compare_slots))
		return slot;
	if (slot)
		no_memory();
	pmc__report_loss();
	return NULL;
}

static struct slot *find_region(struct thread *thread, const char *name)
{
	struct slot key = { .parent = thread->current }, **found;

	if (!name || !*name || !memccpy(key.name, name, '\0', sizeof(key.name))) {
		pmc__fail(EINVAL, PMC_REASON_BAD_NAME,
			  "'%.80s' cannot name a region; use 1 to %d bytes", name ?: "",
			  PMC_REGION_NAME_SIZE - 1);
		pmc__report_failure();
		return NULL;
	}
	found = tfind(&key, &thread->regions, compare_slots);
	if (found)
		return *found;
	return add_region(thread, name);
}

static inline struct slot **cache_entry(struct thread *thread, const char *name)
{
	uint64_t key = (uintptr_t)name + (uintptr_t)thread->current;

	return &thread->cache[key * GOLDEN_RATIO >> (64 - CACHE_BITS)];
}

static inline int enter(struct thread *thread, struct slot *slot)
{
	thread->current = slot;
	slot->open = true;
	read_events(thread, slot->counts + thread->nr_events);
	return 0;
}

/* A begin that fails still opens a level, so that its end cannot close the region around it. */
static int open_unrecorded(struct thread *thread)
{
	thread->unrecorded++;
	thread->ready = NOBODY;
	return -1;
}

static int fail_unrecorded(const char *name)
{
	return pmc__fail(ECANCELED, PMC_REASON_UNBALANCED,
			 "region '%.80s' is not recorded, because its begin or one around it failed",
			 name ?: "");
}

static __cold int begin_slowpath(const char *name)
{
	int prepared = prepare_thread();
	struct thread *thread = this_thread;
	struct slot *slot;

	if (prepared <= 0)
		return prepared;
	if (thread->unrecorded) {
		fail_unrecorded(name);
		return open_unrecorded(thread);
	}
	slot = find_region(thread, name);
	if (!slot)
		return open_unrecorded(thread);
	*cache_entry(thread, name) = slot;
	return enter(thread, slot);
}

static __attribute__((__noinline__)) int begin(const char *name)
{
	struct thread *thread = this_thread;
	struct slot *slot;

	if (unlikely(thread->ready != pmc__self() || !name))
		return begin_slowpath(name);
	slot = *cache_entry(thread, name);
	if (unlikely(slot->parent != thread->current || strcmp(slot->name, name)))
		return begin_slowpath(name);
	return enter(thread, slot);
}

int pmc_region_begin(const char *name)
{
	return __atomic_load_n(&nothing_collects, __ATOMIC_RELAXED) ? 0 : begin(name);
}

static __cold int end_unmatched(struct thread *thread, const char *name)
{
	bool inside = thread->current != thread->root;
	struct slot *inherited = thread->inherited;

	if (!inside && name && inherited && inherited->parent && !strcmp(inherited->name, name)) {
		thread->inherited = inherited->parent;
		return 0;
	}
	if (inside)
		pmc__fail(EINVAL, PMC_REASON_UNBALANCED,
			  "cannot end region '%.80s': '%s' is the open one; end that first",
			  name ?: "", thread->current->name);
	else
		pmc__fail(EINVAL, PMC_REASON_UNBALANCED,
			  "cannot end region '%.80s': this thread has none open; begin it first",
			  name ?: "");
	return pmc__report_failure();
}

static __attribute__((__noinline__)) int leave(struct thread *thread, const char *name)
{
	uint64_t values[PMC_MAX_EVENTS];
	struct slot *slot;
	size_t count;

	read_events(thread, values);
	slot = thread->current;
	if (unlikely(!name || !slot->parent || strcmp(slot->name, name)))
		return end_unmatched(thread, name);
	count = thread->nr_events;
	for (size_t i = 0; i < count; i++)
		slot->counts[i] += values[i] - slot->counts[count + i];
	slot->calls++;
	slot->open = false;
	thread->current = slot->parent;
	return 0;
}

static __cold int end_slowpath(const char *name)
{
	int prepared = prepare_thread();
	struct thread *thread = this_thread;

	if (prepared <= 0)
		return prepared;
	if (!thread->unrecorded)
		return leave(thread, name);
	if (!--thread->unrecorded)
		thread->ready = thread->self;
	return fail_unrecorded(name);
}

int pmc_region_end(const char *name)
{
	if (__atomic_load_n(&nothing_collects, __ATOMIC_RELAXED))
		return 0;
	if (unlikely(this_thread->ready != pmc__self()))
		return end_slowpath(name);
	return leave(this_thread, name);
}
