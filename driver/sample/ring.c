// SPDX-License-Identifier: GPL-2.0-only
/* One CPU's ring of records. It takes no lock, since NMIs write to it. */
#include <linux/minmax.h>
#include <linux/string.h>

#include "ring.h"

/*
 * A reader must never see a value fall. If an NMI comes in between and publishes a later
 * one, the exchange fails and leaves that.
 */
static void publish(u64 *shared, local_t *own)
{
	u64 old = READ_ONCE(*shared);

	barrier();
	/* x86 keeps stores in order, so this pairs with the reader's acquire of the head. */
	cmpxchg_local(shared, old, local_read(own));
}

void pmc_ring_lose(struct pmc_ring_writer *writer, enum pmc_loss loss, u64 count)
{
	struct pmc_ring *ring = writer->ring;
	u64 *shared[PMC_NR_LOSSES] = { &ring->lost, &ring->throttled, &ring->lost_others };

	local_add(count, &writer->losses[loss]);
	publish(shared[loss], &writer->losses[loss]);
}

/* Whatever the reader has put in the tail, a record stays inside the ring. */
static inline bool reserve(struct pmc_ring_writer *writer, u32 size, u64 *position)
{
	/* Pairs with the reader's release: it has finished with what we overwrite. */
	u64 tail = smp_load_acquire(&writer->ring->tail);
	u64 head;

	if (size > writer->size || !READ_ONCE(writer->data))
		return false;

	do {
		head = local_read(&writer->head);
		if (head - tail > writer->size - size)
			return false;
	} while (local_cmpxchg(&writer->head, head, head + size) != head);

	*position = head;
	return true;
}

static inline void copy_in(struct pmc_ring_writer *writer, u64 position, const void *from, u32 size)
{
	void *data = writer->data;
	u32 offset = position & (writer->size - 1);
	u32 first = min(size, writer->size - offset);

	memcpy(data + offset, from, first);
	if (unlikely(first < size))
		memcpy(data, from + first, size - first);
}

/* The flags that tell a reader whether this ring has lost or throttled anything so far. */
static u16 loss_flags(struct pmc_ring_writer *writer)
{
	local_t *losses = writer->losses;
	bool lost = local_read(&losses[PMC_LOSS_SAMPLES]) | local_read(&losses[PMC_LOSS_OTHERS]);

	return (lost ? PMC_RECORD_LOST : 0) |
	       (local_read(&losses[PMC_LOSS_THROTTLED]) ? PMC_RECORD_THROTTLED : 0);
}

/* @second may be NULL. */
static __always_inline bool write_records(struct pmc_ring_writer *writer, struct pmc_record *first,
					  struct pmc_record *second)
{
	u16 flags = loss_flags(writer);
	u64 position;
	bool fits;

	first->flags |= flags;
	if (second)
		second->flags |= flags;

	WRITE_ONCE(writer->writers, writer->writers + 1);
	fits = reserve(writer, first->size + (second ? second->size : 0), &position);
	if (fits)
		copy_in(writer, position, first, first->size);
	if (fits && second)
		copy_in(writer, position + first->size, second, second->size);
	barrier();
	WRITE_ONCE(writer->writers, writer->writers - 1);

	/* The head must not pass a record that an interrupted writer has yet to fill. */
	if (!writer->writers)
		publish(&writer->ring->head, &writer->head);
	return fits;
}

/* Returns false if there is no room, as for a record that is larger than the whole ring. */
bool pmc_ring_write(struct pmc_ring_writer *writer, struct pmc_record *record)
{
	return write_records(writer, record, NULL);
}

/* The reader sees both records, one straight after the other, or neither. */
bool pmc_ring_write_pair(struct pmc_ring_writer *writer, struct pmc_record *first,
			 struct pmc_record *second)
{
	return write_records(writer, first, second);
}
