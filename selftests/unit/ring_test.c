// SPDX-License-Identifier: GPL-2.0-only
/* The writer's side of a ring: at the edges of its space, which ASan guards, and under NMIs. */
#include <stdlib.h>

#include "sample/ring.c"
#include "unit.h"

#define RING_SIZE	PMC_MIN_RING_SIZE

static int open_ring(void **state)
{
	static struct pmc_ring_writer writer;

	writer = (struct pmc_ring_writer){
		.ring = calloc(1, PMC_RING_DATA), .data = malloc(RING_SIZE), .size = RING_SIZE,
	};
	*state = &writer;
	return !writer.ring || !writer.data;
}

static int close_ring(void **state)
{
	struct pmc_ring_writer *writer = *state;

	free(writer->ring);
	free(writer->data);
	return 0;
}

static bool write_record(struct pmc_ring_writer *writer, u16 size)
{
	static u64 cells[(UINT16_MAX + 1) / sizeof(u64)];
	struct pmc_record *record = (void *)cells;

	record->size = size;
	return pmc_ring_write(writer, record);
}

static void a_record_larger_than_the_ring_is_refused(void **state)
{
	struct pmc_ring_writer *writer = *state;

	assert_false(write_record(writer, RING_SIZE + 8));
	assert_false(write_record(writer, UINT16_MAX - 7));
	assert_int_equal(writer->ring->head, 0);
}

static void a_record_of_the_rings_size_needs_all_of_it(void **state)
{
	struct pmc_ring_writer *writer = *state;

	assert_true(write_record(writer, 64));
	assert_false(write_record(writer, RING_SIZE));
	writer->ring->tail = 64;
	assert_true(write_record(writer, RING_SIZE));
	assert_int_equal(writer->ring->head, 64 + RING_SIZE);
}

static struct {
	struct pmc_ring_writer *writer;
	unsigned int reads_left;
	struct pmc_ring seen;
} nmi;

/* What a reader on another CPU would see now. */
static void look_at_ring(void)
{
	const struct pmc_ring *ring = nmi.writer->ring;

	assert_true(ring->head >= nmi.seen.head);
	assert_true(ring->lost_others >= nmi.seen.lost_others);
	nmi.seen = *ring;
}

static void write_and_lose(struct pmc_ring_writer *writer)
{
	assert_true(write_record(writer, 64));
	pmc_ring_lose(writer, PMC_LOSS_OTHERS, 1);
}

static u64 maybe_nmi(u64 value)
{
	if (!nmi.writer)
		return value;
	if (nmi.reads_left && !--nmi.reads_left)
		write_and_lose(nmi.writer);
	look_at_ring();
	return value;
}

static void an_nmi_at_any_point_moves_nothing_backwards(void **state)
{
	u64 writes = 0;

	nmi.writer = *state;
	for (unsigned int reads = 1; !nmi.reads_left; reads++) {
		nmi.reads_left = reads;
		write_and_lose(nmi.writer);
		writes += nmi.reads_left ? 1 : 2;
		look_at_ring();
		assert_int_equal(nmi.seen.head, 64 * writes);
		assert_int_equal(nmi.seen.lost_others, writes);
	}
	assert_true(writes > 10);
	nmi.writer = NULL;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_record_larger_than_the_ring_is_refused,
						open_ring, close_ring),
		cmocka_unit_test_setup_teardown(a_record_of_the_rings_size_needs_all_of_it,
						open_ring, close_ring),
		cmocka_unit_test_setup_teardown(an_nmi_at_any_point_moves_nothing_backwards,
						open_ring, close_ring),
	};

	return run_unit_tests(tests);
}
