// SPDX-License-Identifier: GPL-2.0-only
/* Matching terms to counters: known cases, and random ones against brute force. */
#include <stdlib.h>
#include <string.h>

#include "pmu/assign.h"
#include "unit.h"

#define ROUNDS		30000
#define MAX_OFFERED	10
#define FIXED_0		BIT(PMC_FIXED(0))

#define TERM(code, mask)	{ .select = { code }, .counters = (mask) }
#define PAIR(code)		{ .select = { code }, .counters = 0x15, .paired = true }
#define VALUED(code, value, registers) \
	{ .select = { code }, .extra = { value }, .counters = 0xf, .extras = (registers) }

#define FIRST		BIT(PMC_EXTRA(PMC_OFFCORE_0))
#define SECOND		BIT(PMC_EXTRA(PMC_OFFCORE_1))
#define EITHER		(FIRST | SECOND)

static struct pmc_assignment assign_all(pmc_counters_t available, const struct pmc_term *terms,
					size_t count)
{
	struct pmc_assignment assignment;
	size_t n;

	pmc_assign_init(&assignment, available);
	for (n = 0; n < count; n++)
		assert_true(pmc_assign_add(&assignment, &terms[n]));
	return assignment;
}

static void fixed_then_high_counters_are_preferred(void **state)
{
	const struct pmc_term terms[] = { TERM(1, FIXED_0 | 0xff), TERM(2, FIXED_0 | 0xff) };
	struct pmc_assignment assignment = assign_all(FIXED_0 | 0xff, terms, 2);

	assert_int_equal(pmc_assign_counter(&assignment, &terms[0]), PMC_FIXED(0));
	assert_int_equal(pmc_assign_counter(&assignment, &terms[1]), 7);
}

static void terms_that_differ_in_any_programmed_bit_do_not_share(void **state)
{
	/* Every bit of the selects and values, and the one bit of @paired that is used. */
	for (size_t bit = 0; bit <= 8 * offsetof(struct pmc_term, paired); bit++) {
		struct pmc_term terms[] = { TERM(0xc0, 0x15), TERM(0xc0, 0x15) };
		struct pmc_assignment assignment;

		((u8 *)&terms[1])[bit / 8] ^= 1 << bit % 8;
		assignment = assign_all(0x3f, terms, 2);
		assert_int_not_equal(pmc_assign_counter(&assignment, &terms[0]),
				     pmc_assign_counter(&assignment, &terms[1]));
	}
}

static void a_chain_of_terms_makes_way(void **state)
{
	const struct pmc_term terms[] = { TERM(1, 0x3), TERM(2, 0x6), TERM(3, 0xc), TERM(4, 0x8) };
	struct pmc_assignment assignment = assign_all(0xf, terms, 4);
	unsigned int n;

	for (n = 0; n < 4; n++)
		assert_int_equal(pmc_assign_counter(&assignment, &terms[n]), n);
}

static void identical_terms_take_one_counter(void **state)
{
	const struct pmc_term terms[] = { TERM(1, 0xf), TERM(1, 0xf) };
	struct pmc_assignment assignment = assign_all(0xf, terms, 2);

	assert_int_equal(pmc_assign_taken(&assignment), 0x8);
	assert_int_equal(pmc_assign_counter(&assignment, &terms[1]), 3);
}

static void a_pinned_term_stays_when_its_twin_moves(void **state)
{
	const struct pmc_term terms[] = { TERM(1, 0x7), TERM(1, 0x4), TERM(2, 0x6) };
	struct pmc_assignment assignment = assign_all(0x7, terms, 3);

	assert_int_equal(pmc_assign_counter(&assignment, &terms[0]), 0);
	assert_int_equal(pmc_assign_counter(&assignment, &terms[1]), 2);
}

static void a_shared_counter_serves_only_its_like(void **state)
{
	const struct pmc_term held = TERM(1, 0x3), same = TERM(1, 0x2);
	const struct pmc_term other = TERM(2, 0x3), pinned_elsewhere = TERM(1, 0x1);
	struct pmc_assignment assignment;

	pmc_assign_init(&assignment, 0);
	pmc_assign_share(&assignment, 1, &held);
	assert_false(pmc_assign_add(&assignment, &other));
	assert_false(pmc_assign_add(&assignment, &pinned_elsewhere));
	assert_true(pmc_assign_add(&assignment, &same));
	assert_int_equal(pmc_assign_counter(&assignment, &same), 1);
	assert_int_equal(pmc_assign_taken(&assignment), 0);
}

static void singles_make_way_for_a_pair(void **state)
{
	const struct pmc_term terms[] = { TERM(1, 0x22), TERM(2, 0x09), PAIR(3), PAIR(4) };
	struct pmc_assignment assignment = assign_all(0x3f, terms, 4);

	assert_int_equal(pmc_assign_counter(&assignment, &terms[0]), 1);
	assert_int_equal(pmc_assign_counter(&assignment, &terms[1]), 0);
	assert_int_equal(pmc_assign_taken(&assignment), 0x3f);
}

static void a_pair_needs_both_halves(void **state)
{
	const struct pmc_term pair = PAIR(1);
	struct pmc_assignment assignment;

	pmc_assign_init(&assignment, 0x16);
	assert_false(pmc_assign_add(&assignment, &pair));
}

static void all_counters_can_be_filled(void **state)
{
	struct pmc_term terms[PMC_MAX_COUNTERS + 1];
	struct pmc_assignment assignment;
	unsigned int n;

	/* Each term wants the counter that the one before it took. */
	for (n = 0; n <= PMC_MAX_COUNTERS; n++)
		terms[n] = (struct pmc_term)TERM(n + 1, 0xffff << n % PMC_MAX_COUNTERS);
	assignment = assign_all(0xffff, terms, PMC_MAX_COUNTERS);
	assert_int_equal(pmc_assign_taken(&assignment), 0xffff);
	assert_false(pmc_assign_add(&assignment, &terms[PMC_MAX_COUNTERS]));
}

static void equal_values_take_one_register(void **state)
{
	const struct pmc_term terms[] = {
		VALUED(1, 7, EITHER), VALUED(2, 7, EITHER), VALUED(1, 8, EITHER),
	};
	const struct pmc_term third = VALUED(1, 9, EITHER);
	struct pmc_assignment assignment = assign_all(0xf | PMC_EXTRA_MASK, terms, 3);

	assert_int_equal(BIT(pmc_assign_extra(&assignment, &terms[0])), FIRST);
	assert_int_equal(BIT(pmc_assign_extra(&assignment, &terms[1])), FIRST);
	assert_int_equal(BIT(pmc_assign_extra(&assignment, &terms[2])), SECOND);
	assert_false(pmc_assign_add(&assignment, &third));
	assert_int_equal(pmc_assign_taken(&assignment), 0xe | EITHER);
}

static void a_value_makes_way_unless_it_is_shared(void **state)
{
	const struct pmc_term terms[] = { VALUED(1, 7, EITHER), VALUED(1, 8, FIRST) };
	struct pmc_assignment assignment = assign_all(0xf | PMC_EXTRA_MASK, terms, 2);

	assert_int_equal(BIT(pmc_assign_extra(&assignment, &terms[0])), SECOND);
	assert_int_equal(BIT(pmc_assign_extra(&assignment, &terms[1])), FIRST);

	pmc_assign_init(&assignment, 0xf | SECOND);
	pmc_assign_share(&assignment, PMC_EXTRA(PMC_OFFCORE_0), &terms[0]);
	assert_true(pmc_assign_add(&assignment, &terms[0]));
	assert_false(pmc_assign_add(&assignment, &terms[1]));
	assert_int_equal(pmc_assign_taken(&assignment), 0x8);
}

static void registers_stay_as_they_are_when_counters_move_or_run_out(void **state)
{
	const struct pmc_term terms[] = { VALUED(1, 7, EITHER), TERM(2, 0x2) };
	const struct pmc_term late = VALUED(1, 8, EITHER);
	struct pmc_assignment assignment = assign_all(0x3 | PMC_EXTRA_MASK, terms, 2);

	assert_int_equal(pmc_assign_counter(&assignment, &terms[0]), 0);
	assert_false(pmc_assign_add(&assignment, &late));
	assert_int_equal(pmc_assign_taken(&assignment), 0x3 | FIRST);
}

static unsigned int span(const struct pmc_term *term, unsigned int counter)
{
	return BIT(counter) | (term->paired ? BIT(counter + 1) : 0);
}

static bool brute_force(const struct pmc_term *terms, size_t count, unsigned int vacant)
{
	unsigned int counter;

	if (!count)
		return true;
	for (counter = 0; counter < PMC_MAX_COUNTERS; counter++)
		if ((terms->counters & BIT(counter)) && !(span(terms, counter) & ~vacant) &&
		    brute_force(terms + 1, count - 1, vacant & ~span(terms, counter)))
			return true;
	return false;
}

static void check_placement(const struct pmc_assignment *assignment, const struct pmc_term *terms,
			    size_t count, unsigned int available)
{
	unsigned int used = 0;

	for (; count--; terms++) {
		unsigned int counter = pmc_assign_counter(assignment, terms);

		assert_true(terms->counters & BIT(counter));
		assert_false(span(terms, counter) & (used | ~available));
		used |= span(terms, counter);
	}
	assert_int_equal(pmc_assign_taken(assignment), used);
}

static struct pmc_term random_term(u64 select, bool pairs)
{
	struct pmc_term term = TERM(select, lrand48());

	term.paired = pairs && lrand48() % 3 == 0;
	if (term.paired)
		term.counters &= 0x555;
	else if (lrand48() % 2)
		term.counters &= lrand48();
	return term;
}

/* Returns how many terms were refused. */
static unsigned int offer_random_terms(pmc_counters_t available, bool pairs)
{
	struct pmc_assignment assignment, before;
	struct pmc_term terms[MAX_OFFERED];
	size_t count = 0, n;

	pmc_assign_init(&assignment, available);
	for (n = 0; n < MAX_OFFERED; n++) {
		bool fits;

		terms[count] = random_term(n + 1, pairs);
		fits = brute_force(terms, count + 1, available);
		memcpy(&before, &assignment, sizeof(before));
		assert_int_equal(pmc_assign_add(&assignment, &terms[count]), fits);
		if (fits)
			count++;
		else
			assert_memory_equal(&assignment, &before, sizeof(before));
		check_placement(&assignment, terms, count, available);
	}
	return MAX_OFFERED - count;
}

static void agrees_with_brute_force(void **state)
{
	static const pmc_counters_t machines[] = { 0x7003, 0x700f, 0x003f, 0x00ff, 0x303f };
	unsigned int round, refused = 0;

	srand48(1);
	for (round = 0; round < ROUNDS; round++) {
		pmc_counters_t held = lrand48() % 2 ? lrand48() & lrand48() : 0;

		refused += offer_random_terms(machines[round % 5] & ~held, round % 2);
	}

	/* Both answers must be common, or the comparison shows little. */
	assert_in_range(refused, ROUNDS * MAX_OFFERED / 4, ROUNDS * MAX_OFFERED * 3 / 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fixed_then_high_counters_are_preferred),
		cmocka_unit_test(terms_that_differ_in_any_programmed_bit_do_not_share),
		cmocka_unit_test(a_chain_of_terms_makes_way),
		cmocka_unit_test(identical_terms_take_one_counter),
		cmocka_unit_test(a_pinned_term_stays_when_its_twin_moves),
		cmocka_unit_test(a_shared_counter_serves_only_its_like),
		cmocka_unit_test(singles_make_way_for_a_pair),
		cmocka_unit_test(a_pair_needs_both_halves),
		cmocka_unit_test(all_counters_can_be_filled),
		cmocka_unit_test(equal_values_take_one_register),
		cmocka_unit_test(a_value_makes_way_unless_it_is_shared),
		cmocka_unit_test(registers_stay_as_they_are_when_counters_move_or_run_out),
		cmocka_unit_test(agrees_with_brute_force),
	};

	return run_unit_tests(tests);
}
