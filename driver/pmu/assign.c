// SPDX-License-Identifier: GPL-2.0-only
/*
 * Matches terms to counters. Their masks overlap, so taking the first free
 * counter can fail where a match exists; then everything is placed afresh.
 */
#include <linux/bitops.h>
#include <linux/stddef.h>
#include <linux/string.h>

#include "assign.h"

#define NO_COUNTER	PMC_MAX_REGISTERS

/* The terms to place afresh, those that take a pair first. */
struct queue {
	const struct pmc_term *terms[PMC_MAX_COUNTERS];
	unsigned int length;
	unsigned int nr_paired;
};

/* The counters that @term takes if it is put on @counter. */
static pmc_counters_t footprint(const struct pmc_term *term, unsigned int counter)
{
	return (term->paired ? 3U : 1U) << counter;
}

/* Where @term could go, given the @vacant counters. */
static pmc_counters_t places(const struct pmc_term *term, pmc_counters_t vacant)
{
	return term->counters & vacant & (term->paired ? vacant >> 1 : ~0U);
}

static void put(struct pmc_assignment *assignment, const struct pmc_term *term,
		unsigned int counter)
{
	assignment->terms[counter] = term;
	assignment->terms[counter + term->paired] = term;
	assignment->taken |= footprint(term, counter);
}

/* Take the highest: fixed counters first, then the general ones that constraints name least. */
static bool put_on_vacant(struct pmc_assignment *assignment, const struct pmc_term *term)
{
	pmc_counters_t counters = places(term, assignment->available & ~assignment->taken);

	if (counters)
		put(assignment, term, __fls(counters));
	return counters;
}

/*
 * Place a term that takes one counter, by moving others along an augmenting
 * path. Each level uses up a bit of @movable, which bounds the recursion.
 */
static bool displace(struct pmc_assignment *assignment, const struct pmc_term *term,
		     pmc_counters_t *movable)
{
	if (put_on_vacant(assignment, term))
		return true;

	while (term->counters & *movable) {
		unsigned int counter = __fls(term->counters & *movable);

		*movable &= ~BIT(counter);
		if (displace(assignment, assignment->terms[counter], movable)) {
			assignment->terms[counter] = term;
			return true;
		}
	}
	return false;
}

static bool place_singles(struct pmc_assignment *assignment, const struct queue *queue)
{
	pmc_counters_t pairs = assignment->taken;
	unsigned int n;

	for (n = queue->nr_paired; n < queue->length; n++) {
		pmc_counters_t movable = assignment->taken & ~pairs;

		if (!displace(assignment, queue->terms[n], &movable)) {
			assignment->taken = pairs;
			return false;
		}
	}
	return true;
}

/* Pairs do not fit the matching, so try each way to place them. Six counters have six ways. */
static bool place_from(struct pmc_assignment *assignment, const struct queue *queue,
		       unsigned int first)
{
	pmc_counters_t taken = assignment->taken, counters;

	if (first == queue->nr_paired)
		return place_singles(assignment, queue);

	counters = places(queue->terms[first], assignment->available & ~taken);
	for (; counters; counters &= counters - 1) {
		put(assignment, queue->terms[first], __ffs(counters));
		if (place_from(assignment, queue, first + 1))
			return true;
		assignment->taken = taken;
	}
	return false;
}

static void enqueue(struct queue *queue, const struct pmc_term *term)
{
	unsigned int slot = term->paired ? queue->nr_paired++ : queue->length;

	queue->terms[queue->length++] = queue->terms[slot];
	queue->terms[slot] = term;
}

/* Remove the lowest of @counters from the mask, and the other half of its pair. */
static pmc_counters_t skip_term(const struct pmc_assignment *assignment, pmc_counters_t counters)
{
	unsigned int counter = __ffs(counters);

	return counters & ~footprint(assignment->terms[counter], counter);
}

static bool place_afresh(struct pmc_assignment *assignment, const struct pmc_term *term)
{
	struct pmc_assignment trial = *assignment;
	pmc_counters_t counters = assignment->taken & ~PMC_EXTRA_MASK;
	struct queue queue = {};

	if (hweight32(assignment->available & ~counters & ~PMC_EXTRA_MASK) < (term->paired ? 2 : 1))
		return false;

	for (; counters; counters = skip_term(assignment, counters))
		enqueue(&queue, assignment->terms[__ffs(counters)]);
	enqueue(&queue, term);

	trial.taken &= PMC_EXTRA_MASK;
	if (!place_from(&trial, &queue, 0))
		return false;
	*assignment = trial;
	return true;
}

/* Most terms differ in their first select, so test that before paying for a call. */
static bool identical(const struct pmc_term *a, const struct pmc_term *b)
{
	return a->select[0] == b->select[0] && !memcmp(a, b, offsetof(struct pmc_term, counters));
}

void pmc_assign_init(struct pmc_assignment *assignment, pmc_counters_t available)
{
	*assignment = (struct pmc_assignment){ .available = available };
}

void pmc_assign_share(struct pmc_assignment *assignment, unsigned int counter,
		      const struct pmc_term *term)
{
	assignment->terms[counter] = term;
	assignment->shared |= BIT(counter);
}

static bool add_counter(struct pmc_assignment *assignment, const struct pmc_term *term)
{
	return pmc_assign_counter(assignment, term) != NO_COUNTER ||
	       put_on_vacant(assignment, term) || place_afresh(assignment, term);
}

static bool put_in_vacant_extra(struct pmc_assignment *assignment, const struct pmc_term *term)
{
	pmc_counters_t vacant = term->extras & assignment->available & ~assignment->taken;

	if (vacant) {
		assignment->terms[__ffs(vacant)] = term;
		assignment->taken |= BIT(__ffs(vacant));
	}
	return vacant;
}

/* Some values suit only one of the off-core pair. With just two, one move is enough. */
static bool add_extra(struct pmc_assignment *assignment, const struct pmc_term *term)
{
	pmc_counters_t movable = term->extras & assignment->taken;

	if (pmc_assign_extra(assignment, term) != NO_COUNTER ||
	    put_in_vacant_extra(assignment, term))
		return true;
	if (!movable || !put_in_vacant_extra(assignment, assignment->terms[__ffs(movable)]))
		return false;

	assignment->terms[__ffs(movable)] = term;
	return true;
}

static bool add_both(struct pmc_assignment *assignment, const struct pmc_term *term)
{
	struct pmc_assignment trial = *assignment;

	if (!add_extra(&trial, term) || !add_counter(&trial, term))
		return false;
	*assignment = trial;
	return true;
}

bool pmc_assign_add(struct pmc_assignment *assignment, const struct pmc_term *term)
{
	return term->extras ? add_both(assignment, term) : add_counter(assignment, term);
}

unsigned int pmc_assign_counter(const struct pmc_assignment *assignment,
				const struct pmc_term *term)
{
	pmc_counters_t counters;

	for (counters = assignment->shared & term->counters; counters; counters &= counters - 1)
		if (identical(assignment->terms[__ffs(counters)], term))
			return __ffs(counters);

	/* A term that was added may yet be moved, so share only if both allow the same counters. */
	for (counters = assignment->taken & term->counters; counters; counters &= counters - 1) {
		const struct pmc_term *other = assignment->terms[__ffs(counters)];

		if (other->counters == term->counters && identical(other, term))
			return __ffs(counters);
	}
	return NO_COUNTER;
}

unsigned int pmc_assign_extra(const struct pmc_assignment *assignment, const struct pmc_term *term)
{
	pmc_counters_t extras = term->extras & (assignment->shared | assignment->taken);

	for (; extras; extras &= extras - 1)
		if (!memcmp(assignment->terms[__ffs(extras)]->extra, term->extra,
			    sizeof(term->extra)))
			return __ffs(extras);
	return NO_COUNTER;
}

pmc_counters_t pmc_assign_taken(const struct pmc_assignment *assignment)
{
	return assignment->taken;
}
