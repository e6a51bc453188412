/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_RING_H
#define PMC_RING_H

#include <linux/pmc.h>
#include <linux/pmc_record.h>
#include <asm/local.h>

enum pmc_loss { PMC_LOSS_SAMPLES, PMC_LOSS_THROTTLED, PMC_LOSS_OTHERS, PMC_NR_LOSSES };

/**
 * struct pmc_ring_writer - the driver's side of one CPU's ring
 * @ring: shared with user space, so only its tail is used to write, and is not trusted
 * @data: the records' space, or NULL until the CPU has been online; set once
 * @size: of the records' space, a power of two
 * @writers: how many writes are in progress; an NMI can interrupt a task's
 * @head: bytes reserved
 * @losses: by enum pmc_loss
 *
 * Only its own CPU writes, with preemption off.
 */
struct pmc_ring_writer {
	struct pmc_ring *ring;
	void *data;
	u32 size;
	unsigned int writers;
	local_t head;
	local_t losses[PMC_NR_LOSSES];
};

bool pmc_ring_write(struct pmc_ring_writer *writer, struct pmc_record *record);
bool pmc_ring_write_pair(struct pmc_ring_writer *writer, struct pmc_record *first,
			 struct pmc_record *second);
void pmc_ring_lose(struct pmc_ring_writer *writer, enum pmc_loss loss, u64 count);

static inline bool pmc_ring_wants_reader(const struct pmc_ring_writer *writer)
{
	return READ_ONCE(writer->ring->head) - READ_ONCE(writer->ring->tail) >= writer->size / 4;
}

#endif /* PMC_RING_H */
