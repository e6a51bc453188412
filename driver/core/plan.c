// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides which counter counts what on one target.
 *
 * A context that does not rotate gets its counters when it is attached, and
 * keeps them. One that rotates reserves only enough for any one of its groups,
 * and in each phase borrows whatever else is idle.
 */
#include "pmu/assign.h"
#include "plan.h"

u16 pmc_rotation_room[2] __read_mostly;

/* Returns the first line that does not fit, or -1. */
static int add_lines(struct pmc_assignment *assignment, const struct pmc_ledger *ledger,
		     struct pmc_group group)
{
	unsigned int i, term;

	for (i = group.first; i < group.end; i++) {
		const struct pmc_encoding *encoding = &ledger->lines[i].spec.encoding;

		for (term = 0; term < encoding->nr_terms; term++)
			if (!pmc_assign_add(assignment, &encoding->terms[term]))
				return i;
	}
	return -1;
}

static struct pmc_group all_lines(const struct pmc_ledger *ledger)
{
	return (struct pmc_group) { .end = ledger->nr_lines };
}

/* Give each term of @encoding its counter, and return them all. */
static u16 fill_slots(u8 *slots, const struct pmc_encoding *encoding,
		      const struct pmc_assignment *assignment)
{
	unsigned int term;
	u16 counters = 0;

	for (term = 0; term < encoding->nr_terms; term++) {
		slots[term] = pmc_assign_counter(assignment, &encoding->terms[term]);
		counters |= (encoding->terms[term].paired ? 3 : 1) << slots[term];
	}
	return counters;
}

static u16 take_slots(struct pmc_context *context, const struct pmc_assignment *assignment,
		      struct pmc_group group)
{
	unsigned int i;
	u16 counters = 0;

	for (i = group.first; i < group.end; i++)
		counters |= fill_slots(context->entries[i].slots,
				       &context->ledger->lines[i].spec.encoding, assignment);
	return counters;
}

/* Fixed counters come last: most groups could not use one, and other sets can. */
static int reserve_for_groups(const struct pmc_ledger *ledger, u16 available, u16 *reserved)
{
	struct pmc_assignment assignment;
	unsigned int group, i;
	int misfit = -1;

	for (group = 0; group < ledger->nr_groups; group++) {
		u16 pools[] = { *reserved, *reserved | (available & PMC_GENERAL_MASK), available };

		for (i = 0; i < ARRAY_SIZE(pools); i++) {
			pmc_assign_init(&assignment, pools[i]);
			misfit = add_lines(&assignment, ledger, ledger->groups[group]);
			if (misfit < 0)
				break;
		}
		if (misfit >= 0)
			break;
		*reserved |= pmc_assign_taken(&assignment);
	}
	return misfit;
}

/* Place @ledger as if it had the PMU to itself. A failure changes nothing. */
int pmc_plan_alone(struct pmc_ledger *ledger)
{
	struct pmc_assignment assignment;
	u16 reserved = 0;
	int i, misfit;

	if (ledger->rotates)
		return reserve_for_groups(ledger, pmc_pmu.counters, &reserved);

	pmc_assign_init(&assignment, pmc_pmu.counters);
	misfit = add_lines(&assignment, ledger, all_lines(ledger));
	if (misfit >= 0)
		return misfit;

	for (i = 0; i < ledger->nr_lines; i++) {
		struct pmc_spec *spec = &ledger->lines[i].spec;

		fill_slots(spec->slots, &spec->encoding, &assignment);
	}
	ledger->counters = pmc_assign_taken(&assignment);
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
	const struct pmc_ledger *ledger = context->ledger;
	unsigned int i, term;

	for (i = 0; i < ledger->nr_lines; i++) {
		const struct pmc_encoding *encoding = &ledger->lines[i].spec.encoding;

		for (term = 0; term < encoding->nr_terms; term++)
			if (!interrupts(&encoding->terms[term]))
				pmc_assign_share(assignment, context->entries[i].slots[term],
						 &encoding->terms[term]);
	}
}

/* Find counters among @available for @context, which is about to join @target. */
int pmc_plan_reserve(struct pmc_context *context, const struct pmc_target *target, u16 available)
{
	const struct pmc_ledger *ledger = context->ledger;
	struct pmc_assignment assignment;
	const struct pmc_context *other;
	int misfit;

	lockdep_assert_held(&target->lock);

	pmc_for_each_context(other, target)
		available &= ~other->reserved;
	if (ledger->rotates)
		return reserve_for_groups(ledger, available, &context->reserved);

	/* A new context has the slots of pmc_plan_alone(). */
	if (list_empty(&target->contexts) && !(ledger->counters & ~available)) {
		context->reserved = ledger->counters;
		return -1;
	}

	pmc_assign_init(&assignment, available);
	pmc_for_each_context(other, target)
		if (target->task && !other->ledger->rotates)
			offer_to_share(&assignment, other);

	misfit = add_lines(&assignment, ledger, all_lines(ledger));
	if (misfit < 0)
		context->reserved = take_slots(context, &assignment, all_lines(ledger));
	return misfit;
}

static void program_lines(struct pmc_context *context, struct pmc_group group, bool placed)
{
	struct pmc_target *target = context->target;
	unsigned int i, term;

	for (i = group.first; i < group.end; i++) {
		const struct pmc_encoding *encoding = &context->ledger->lines[i].spec.encoding;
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
	}
}

/* Take the groups in turn from the phase's first. Returns the counters that were used. */
static u16 rotate(struct pmc_context *context, u16 available)
{
	const struct pmc_ledger *ledger = context->ledger;
	struct pmc_target *target = context->target;
	struct pmc_assignment assignment, trial;
	unsigned int i, group;
	u64 placed = 0;

	pmc_assign_init(&assignment, available);
	for (i = 0; i < ledger->nr_groups; i++) {
		group = ((u64)target->phase + i) % ledger->nr_groups;
		trial = assignment;
		if (add_lines(&trial, ledger, ledger->groups[group]) < 0) {
			assignment = trial;
			placed |= BIT_ULL(group);
		}
	}

	for (group = 0; group < ledger->nr_groups; group++) {
		if (placed & BIT_ULL(group))
			take_slots(context, &assignment, ledger->groups[group]);
		else
			target->urgency = PMC_URGENCY_ROTATION;
		program_lines(context, ledger->groups[group], placed & BIT_ULL(group));
	}
	return pmc_assign_taken(&assignment);
}

static void plan_rotation(struct pmc_target *target, u16 reserved)
{
	struct pmc_context *context;
	u16 spare;

	target->phase = pmc_plan_phase();
	target->room = READ_ONCE(pmc_rotation_room[!target->task]);
	spare = target->room & ~reserved;

	pmc_for_each_context(context, target)
		if (context->running && context->ledger->rotates)
			spare &= ~rotate(context, context->reserved | spare);
}

/* Make the program for this CPU. The counts of the old one must have been credited. */
void pmc_plan(struct pmc_target *target)
{
	struct pmc_context *context;
	u16 reserved = 0;

	lockdep_assert_held(&target->lock);

	pmc_program_clear(&target->program);
	target->core_type = __this_cpu_read(pmc_core_type);
	target->urgency = PMC_URGENCY_NONE;
	target->rotates = false;
	target->stale = false;

	pmc_for_each_context(context, target) {
		context->planned = context->running;
		if (!context->running)
			continue;

		reserved |= context->reserved;
		if (context->reserved)
			target->urgency = PMC_URGENCY_WRAP;
		if (context->ledger->rotates)
			target->rotates = true;
		else
			program_lines(context, all_lines(context->ledger), true);
	}

	if (target->rotates)
		plan_rotation(target, reserved);
}
