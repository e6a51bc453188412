// SPDX-License-Identifier: MIT
/*
 * Beginning and ending regions. A begin reads the counters last and an end reads them
 * first, so that a region counts as little of its markers as possible.
 */
#include <string.h>

#include "../error.h"
#include "thread.h"

/*
 * The golden ratio in the top 12 bits, so that only an address's offset in its page is hashed.
 * That is not randomised, so a program misses the cache alike in every run.
 */
#define HASH_FACTOR	0x9e300000U

static inline struct slot **cache_entry(struct thread *thread, const char *name)
{
	uint32_t key = (uintptr_t)name + (uintptr_t)thread->current;

	return &thread->cache[key * HASH_FACTOR >> (32 - CACHE_BITS)];
}

static inline bool is_region(const struct slot *slot, const struct slot *parent, const char *name)
{
	return name && slot->parent == parent && !strcmp(pmc__slot_name(slot), name);
}

static inline int done(struct thread *thread, int result)
{
	pmc__clear_busy(thread);
	return result;
}

static inline int enter(struct thread *thread, struct slot *slot)
{
	thread->current = slot;
	slot->open = true;
	pmc__read_events(thread, slot->counts + thread->nr_events);
	return done(thread, 0);
}

static int fail_unrecorded(const char *name)
{
	return pmc__fail(ECANCELED, PMC_REASON_UNBALANCED,
			 "region '%.80s' is not recorded, because its begin or one around it failed",
			 name ?: "");
}

static __attribute__((__noinline__)) int begin_slowpath(const char *name)
{
	int prepared = pmc__prepare_thread();
	struct thread *thread = pmc__this_thread;
	struct slot *slot = NULL;

	if (prepared <= 0)
		return prepared;
	if (thread->unrecorded)
		fail_unrecorded(name);
	else if (is_region(*cache_entry(thread, name), thread->current, name))
		slot = *cache_entry(thread, name);
	else
		slot = pmc__find_region(thread, thread->current, name);

	/* A begin that fails still opens a level, so that its end cannot close its parent. */
	if (!slot) {
		pmc__set_current(thread, thread->current, thread->unrecorded + 1);
		return done(thread, -1);
	}
	*cache_entry(thread, name) = slot;
	pmc__set_current(thread, slot, 0);
	return enter(thread, slot);
}

static __attribute__((__noinline__)) int begin(const char *name)
{
	struct thread *thread = pmc__this_thread;
	struct slot *slot;

	if (unlikely(pmc__set_busy(thread) != thread->ready))
		return begin_slowpath(name);
	slot = *cache_entry(thread, name);
	if (unlikely(!is_region(slot, thread->current, name)))
		return begin_slowpath(name);
	return enter(thread, slot);
}

int pmc_region_begin(const char *name)
{
	return pmc__markers_idle() ? 0 : begin(name);
}

static inline bool has_name(const struct slot *slot, const char *name)
{
	return name && slot->parent && !strcmp(pmc__slot_name(slot), name);
}

static __cold int end_unmatched(struct thread *thread, const char *name)
{
	bool inside = thread->current != thread->root;

	if (!inside && thread->inherited && has_name(thread->inherited, name)) {
		thread->inherited = thread->inherited->parent;
		return 0;
	}
	if (inside)
		pmc__fail(EINVAL, PMC_REASON_UNBALANCED,
			  "cannot end region '%.80s': '%.80s' is the open one; end that first, or call pmc_region_unwind()",
			  name ?: "", pmc__slot_name(thread->current));
	else
		pmc__fail(EINVAL, PMC_REASON_UNBALANCED,
			  "cannot end region '%.80s': this thread has none open; begin it first",
			  name ?: "");
	return pmc__report_failure(thread->collection);
}

static __inlined int leave(struct thread *thread, const char *name)
{
	uint64_t values[PMC_MAX_EVENTS];
	struct slot *slot;

	pmc__read_events(thread, values);
	slot = thread->current;
	if (unlikely(!has_name(slot, name)))
		return end_unmatched(thread, name);
	pmc__close_slot(slot, values, thread->nr_events);
	slot->calls++;
	thread->current = slot->parent;
	return 0;
}

static __attribute__((__noinline__)) int end_slowpath(const char *name)
{
	int result = pmc__prepare_thread();
	struct thread *thread = pmc__this_thread;
	size_t unrecorded = thread->unrecorded;

	if (result <= 0)
		return result;
	result = unrecorded ? fail_unrecorded(name) : leave(thread, name);
	pmc__set_current(thread, thread->current, unrecorded - !!unrecorded);
	return done(thread, result);
}

static __attribute__((__noinline__)) int end(struct thread *thread, const char *name)
{
	return done(thread, leave(thread, name));
}

int pmc_region_end(const char *name)
{
	struct thread *thread;

	if (pmc__markers_idle())
		return 0;
	thread = pmc__this_thread;
	if (unlikely(pmc__set_busy(thread) != thread->ready))
		return end_slowpath(name);
	return end(thread, name);
}

/* Returns the innermost region of this name from @slot outwards, or else the root. */
static struct slot *find_open(struct slot *slot, const char *name)
{
	while (slot->parent && !has_name(slot, name))
		slot = slot->parent;
	return slot;
}

static int unwind(struct thread *thread, const char *name)
{
	struct slot *target, *inherited = thread->inherited;
	uint64_t values[PMC_MAX_EVENTS];

	pmc__read_events(thread, values);
	target = find_open(thread->current, name);
	if (target == thread->root && inherited)
		inherited = find_open(inherited, name);
	if (name && target == thread->root && !(inherited && inherited->parent)) {
		pmc__fail(EINVAL, PMC_REASON_UNBALANCED,
			  "cannot unwind to region '%.80s': it is not open; begin it first", name);
		return pmc__report_failure(thread->collection);
	}
	for (struct slot *slot = thread->current; slot != target; slot = slot->parent) {
		pmc__close_slot(slot, values, thread->nr_events);
		slot->calls++;
	}
	thread->inherited = inherited;
	pmc__set_current(thread, target, 0);
	return 0;
}

int pmc_region_unwind(const char *name)
{
	int prepared = pmc__markers_idle() ? 0 : pmc__prepare_thread();
	struct thread *thread = pmc__this_thread;

	return prepared <= 0 ? prepared : done(thread, unwind(thread, name));
}
