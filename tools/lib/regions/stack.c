// SPDX-License-Identifier: MIT
/*
 * A stack of open regions for each coroutine. A switch closes the slots of one stack and opens
 * those of the other, without counting a call, so any number of stacks can be in one region.
 */
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "thread.h"

/* It is kept up while nothing collects too, since a collection may begin at any time. */
static __per_thread struct pmc_region_stack *running;

struct pmc_region_stack *pmc_region_stack_new(void)
{
	struct pmc_region_stack *stack = calloc(1, sizeof(*stack));

	if (!stack)
		no_memory();
	return stack;
}

struct pmc_region_stack *pmc_region_stack_current(void)
{
	return running;
}

static void suspend(struct thread *thread, struct pmc_region_stack *stack, const uint64_t *values)
{
	for (struct slot *slot = thread->current; slot->parent; slot = slot->parent) {
		pmc__close_slot(slot, values, thread->nr_events);
		__atomic_fetch_add(&slot->suspended, 1, __ATOMIC_RELAXED);
	}
	*stack = (struct pmc_region_stack){
		.collection = thread->collection->number,
		.self = thread->self,
		.root = thread->root,
		.current = thread->current,
		.unrecorded = thread->unrecorded,
	};
}

/* Returns this thread's slot with the same path as another thread's @slot, or NULL. */
static struct slot *adopt(struct thread *thread, const struct slot *slot)
{
	struct slot *parent;

	if (!slot->parent)
		return thread->root;
	parent = adopt(thread, slot->parent);
	return parent ? pmc__find_region(thread, parent, pmc__slot_name(slot)) : NULL;
}

/* Empties @stack, and makes its regions the thread's open ones. They do not count yet. */
static int take(struct thread *thread, struct pmc_region_stack *stack)
{
	struct slot *slot = stack->current;

	if (stack->collection != thread->collection->number) {
		pmc__set_current(thread, thread->root, 0);
		return 0;
	}
	stack->collection = 0;

	/* A forked child goes on with a copy, and the calls stay suspended in its parent. */
	if (pmc__is_of_this_process(stack->self))
		for (struct slot *left = slot; left->parent; left = left->parent)
			__atomic_fetch_sub(&left->suspended, 1, __ATOMIC_RELAXED);
	if (stack->root != thread->root)
		slot = adopt(thread, slot);
	if (!slot) {
		pmc__set_current(thread, thread->root, stack->current->depth + stack->unrecorded);
		return -1;
	}
	pmc__set_current(thread, slot, stack->unrecorded);
	return 0;
}

/* Reads twice, so that neither stack counts the work between, which grows with their depths. */
static int switch_stacks(struct thread *thread, struct pmc_region_stack *from,
			 struct pmc_region_stack *to)
{
	uint64_t values[PMC_MAX_EVENTS];
	int result;

	if (thread->current != thread->root)
		pmc__read_events(thread, values);
	suspend(thread, from ?: &thread->own_stack, values);
	result = take(thread, to ?: &thread->own_stack);
	if (thread->current != thread->root)
		pmc__read_events(thread, values);
	for (struct slot *slot = thread->current; slot->parent; slot = slot->parent) {
		memcpy(slot->counts + thread->nr_events, values,
		       thread->nr_events * sizeof(*values));
		slot->open = true;
	}
	pmc__clear_busy(thread);
	return result;
}

int pmc_region_stack_switch(struct pmc_region_stack *stack)
{
	struct pmc_region_stack *from = running;
	int prepared;

	running = stack;
	if (pmc__markers_idle() || stack == from)
		return 0;
	prepared = pmc__prepare_thread();
	return prepared <= 0 ? prepared : switch_stacks(pmc__this_thread, from, stack);
}

void pmc_region_stack_free(struct pmc_region_stack *stack)
{
	if (stack && stack == running)
		pmc_region_stack_switch(NULL);
	free(stack);
}
