// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides which counter counts what on one target.
 *
 * A context that does not rotate gets its counters when it is attached, and
 * keeps them. One that rotates reserves only enough for any one of its groups,
 * and in each phase borrows whatever else is idle.
 */
#include <linux/mm_types.h>

#include "plan.h"
#include "pmu/assign.h"

pmc_counters_t pmc_rotation_counters[PMC_NR_SCOPES] __read_mostly;

#define ANY_CORE_TYPE	(~0U)

/* Add the events that any of @core_types has. Returns the first that does not fit, or -1. */
static int add_events(struct pmc_assignment *assignment, const struct pmc_set *set,
		      struct pmc_group group, unsigned int core_types)
{
	unsigned int i, term;

	for (i = group.first; i < group.end; i++) {
		const struct pmc_encoding *encoding = &set->events[i].encoding;

		if (!(encoding->core_types & core_types))
			continue;
		for (term = 0; term < encoding->nr_terms; term++)
			if (!pmc_assign_add(assignment, &encoding->terms[term]))
				return i;
	}
	return -1;
}

static struct pmc_group all_events(const struct pmc_set *set)
{
	return (struct pmc_group) { .end = set->nr_events };
}

/* Give each term of @encoding its counter, and the event its extra register. Returns them all. */
static pmc_counters_t fill_slots(u8 *slots, u8 *extra, const struct pmc_encoding *encoding,
				 const struct pmc_assignment *assignment)
{
	unsigned int term;
	pmc_counters_t counters = 0;

	for (term = 0; term < encoding->nr_terms; term++) {
		slots[term] = pmc_assign_counter(assignment, &encoding->terms[term]);
		counters |= (encoding->terms[term].paired ? 3 : 1) << slots[term];
	}
	if (encoding->terms[0].extras) {
		*extra = pmc_assign_extra(assignment, &encoding->terms[0]);
		counters |= BIT(*extra);
	}
	return counters;
}

static pmc_counters_t take_slots(struct pmc_context *context,
				 const struct pmc_assignment *assignment, struct pmc_group group,
				 unsigned int core_types)
{
	unsigned int i;
	pmc_counters_t counters = 0;

	for (i = group.first; i < group.end; i++) {
		const struct pmc_encoding *encoding = &context->set->events[i].encoding;
		struct pmc_entry *entry = &context->entries[i];

		if (encoding->core_types & core_types)
			counters |= fill_slots(entry->slots, &entry->extra, encoding, assignment);
	}
	return counters;
}

/*
 * Reserve few counters, but enough for any one group. Each group tries those that
 * are reserved already, then more general counters, and fixed ones last: few other
 * groups could reuse a fixed counter, whereas another set may well want it.
 */
static int reserve_for_groups(const struct pmc_set *set, pmc_counters_t available,
			      pmc_counters_t *reserved)
{
	struct pmc_assignment assignment;
	unsigned int group, i;
	int unplaced = -1;

	for (group = 0; group < set->nr_groups; group++) {
		pmc_counters_t pools[] = {
			*reserved, *reserved | (available & ~PMC_FIXED_MASK), available
		};

		for (i = 0; i < ARRAY_SIZE(pools); i++) {
			pmc_assign_init(&assignment, pools[i]);
			unplaced = add_events(&assignment, set, set->groups[group], ANY_CORE_TYPE);
			if (unplaced < 0)
				break;
		}
		if (unplaced >= 0)
			break;
		*reserved |= pmc_assign_taken(&assignment);
	}
	return unplaced;
}

/* Place @set as if it had the PMU to itself. A failure changes nothing. */
int pmc_plan_alone(struct pmc_set *set)
{
	struct pmc_assignment assignment;
	pmc_counters_t reserved = 0;
	int i, unplaced;

	if (set->rotates)
		return reserve_for_groups(set, pmc_plan_everything(), &reserved);

	pmc_assign_init(&assignment, pmc_plan_everything());
	unplaced = add_events(&assignment, set, all_events(set), ANY_CORE_TYPE);
	if (unplaced >= 0)
		return unplaced;

	for (i = 0; i < set->nr_events; i++) {
		struct pmc_set_event *event = &set->events[i];

		fill_slots(event->slots, &event->extra, &event->encoding, &assignment);
	}
	set->counters = pmc_assign_taken(&assignment);
	return -1;
}

static bool interrupts(const struct pmc_term *term)
{
	unsigned int type;

	for (type = 0; type < PMC_MAX_CORE_TYPES; type++)
		if (term->select[type] & PMC_SELECT_INTERRUPT)
			return true;
	return false;
}

static void offer_to_share(struct pmc_assignment *assignment, const struct pmc_context *context)
{
	const struct pmc_set *set = context->set;
	unsigned int i, term;

	for (i = 0; i < set->nr_events; i++) {
		const struct pmc_encoding *encoding = &set->events[i].encoding;

		for (term = 0; term < encoding->nr_terms; term++)
			if (!interrupts(&encoding->terms[term]))
				pmc_assign_share(assignment, context->entries[i].slots[term],
						 &encoding->terms[term]);
		if (encoding->terms[0].extras)
			pmc_assign_share(assignment, context->entries[i].extra, encoding->terms);
	}
}

/* Find counters among @available for @context, which is about to join @target. */
int pmc_plan_reserve(struct pmc_context *context, const struct pmc_target *target,
		     pmc_counters_t available)
{
	const struct pmc_set *set = context->set;
	struct pmc_assignment assignment;
	const struct pmc_context *other;
	int unplaced;

	lockdep_assert_held(&target->lock);

	pmc_for_each_context(other, target)
		available &= ~other->reserved;
	if (set->rotates)
		return reserve_for_groups(set, available, &context->reserved);

	/* The context starts with the slots that pmc_plan_alone() chose. Keep them if possible. */
	if (list_empty(&target->contexts) && !(set->counters & ~available)) {
		context->reserved = set->counters;
		context->usual_slots = true;
		return -1;
	}

	pmc_assign_init(&assignment, available);
	pmc_for_each_context(other, target)
		if (target->scope == PMC_SCOPE_THREADS && !other->set->rotates)
			offer_to_share(&assignment, other);

	unplaced = add_events(&assignment, set, all_events(set), ANY_CORE_TYPE);
	if (unplaced >= 0)
		return unplaced;

	context->reserved = take_slots(context, &assignment, all_events(set), ANY_CORE_TYPE);
	return unplaced;
}

static void program_events(struct pmc_context *context, struct pmc_group group, bool placed)
{
	struct pmc_target *target = context->target;
	unsigned int i, term;

	for (i = group.first; i < group.end; i++) {
		const struct pmc_encoding *encoding = &context->set->events[i].encoding;
		struct pmc_entry *entry = &context->entries[i];

		if (!encoding->nr_terms)
			continue;
		if (!(encoding->core_types & BIT(target->core_type))) {
			entry->placement = PMC_ELSEWHERE;
			continue;
		}

		entry->placement = placed ? PMC_PLACED : PMC_WAITING;
		for (term = 0; placed && term < encoding->nr_terms; term++)
			pmc_program_add(&target->program, entry->slots[term],
					&encoding->terms[term], target->core_type);
		if (placed && encoding->terms[0].extras)
			pmc_program_add_extra(&target->program, entry->slots[0], entry->extra,
					      encoding->terms, target->core_type);
	}
}

/*
 * Place as many groups as fit, starting with the phase's own. Events that this core type
 * lacks take no room. Returns the counters used.
 */
static pmc_counters_t rotate(struct pmc_context *context, pmc_counters_t available)
{
	const struct pmc_set *set = context->set;
	struct pmc_target *target = context->target;
	struct pmc_assignment assignment, trial;
	unsigned int i, group, here = BIT(target->core_type);
	u64 placed = 0;

	pmc_assign_init(&assignment, available);
	for (i = 0; i < set->nr_groups; i++) {
		group = ((u64)target->phase + i) % set->nr_groups;
		trial = assignment;
		if (add_events(&trial, set, set->groups[group], here) < 0) {
			assignment = trial;
			placed |= BIT_ULL(group);
		}
	}

	for (group = 0; group < set->nr_groups; group++) {
		if (placed & BIT_ULL(group))
			take_slots(context, &assignment, set->groups[group], here);
		else
			target->timer_mode = PMC_TIMER_ROTATION;
		program_events(context, set->groups[group], placed & BIT_ULL(group));
	}
	return pmc_assign_taken(&assignment);
}

static void plan_rotation(struct pmc_target *target, pmc_counters_t reserved)
{
	struct pmc_context *context;
	pmc_counters_t spare;

	target->phase = pmc_plan_phase();
	target->borrowable = READ_ONCE(pmc_rotation_counters[target->scope]);
	spare = target->borrowable & ~reserved;

	pmc_for_each_context(context, target)
		if (context->running && context->set->rotates)
			spare &= ~rotate(context, context->reserved | spare);
}

/* The threads that only one set counts, all on the same counters, share a program's id. */
static u64 program_id(const struct pmc_target *target)
{
	const struct pmc_context *context, *only = NULL;

	pmc_for_each_context(context, target) {
		if (!context->running || !context->reserved)
			continue;
		if (only || !context->usual_slots)
			return pmc_program_new_id();
		only = context;
	}
	return only ? only->set->program_id + target->core_type : 0;
}

/* No two address spaces have ever had the same number. A kernel thread has none. */
static u64 address_space(const struct pmc_target *target)
{
	const struct mm_struct *mm = target->task ? target->task->mm : NULL;

	return mm ? mm->context.ctx_id : 0;
}

/* Make the target's program for this CPU. The counts of the old one must have been credited. */
void pmc_plan(struct pmc_target *target)
{
	struct pmc_context *context;
	pmc_counters_t reserved = 0;

	lockdep_assert_held(&target->lock);

	pmc_program_clear(&target->program);
	target->core_type = __this_cpu_read(pmc_core_type);
	target->timer_mode = PMC_TIMER_NONE;
	target->rotates = false;
	target->stale = false;

	pmc_for_each_context(context, target) {
		context->planned = context->running;
		if (!context->running)
			continue;

		reserved |= context->reserved;
		if (context->reserved)
			target->timer_mode = PMC_TIMER_WRAP;
		if (context->set->rotates)
			target->rotates = true;
		else
			program_events(context, all_events(context->set), true);
	}

	if (target->rotates)
		plan_rotation(target, reserved);
	target->program.id = program_id(target);
	target->program.space = address_space(target);
}
