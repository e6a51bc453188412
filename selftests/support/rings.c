// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/mman.h>

#include "check.h"
#include "rings.h"

union any_record {
	struct pmc_record head;
	struct pmc_record_sample sample;
	struct pmc_record_snapshot snapshot;
	char bytes[PMC_MAX_RECORD_SIZE];
};

struct answer try_sample(int set, struct pmc_sampling sampling)
{
	int error = try_ioctl(set, PMC_IOC_SAMPLE, &sampling);

	return (struct answer){ error, sampling.refusal };
}

struct rings open_rings(int set, struct pmc_sampling sampling)
{
	struct rings rings = { .set = set, .ring_size = sampling.ring_size };

	check(!try_ioctl(set, PMC_IOC_SAMPLE, &sampling));
	rings.count = sampling.nr_rings;
	rings.length = (size_t)rings.count * (PMC_RING_DATA + rings.ring_size);
	rings.memory = mmap(NULL, rings.length, PROT_READ | PROT_WRITE, MAP_SHARED, set,
			    PMC_MMAP_RINGS);
	check(rings.memory != MAP_FAILED);
	return rings;
}

struct pmc_ring *ring_of(const struct rings *rings, unsigned int cpu)
{
	return (void *)(rings->memory + (size_t)cpu * (PMC_RING_DATA + rings->ring_size));
}

static void copy_out(const struct rings *rings, const struct pmc_ring *ring, char *to, size_t size)
{
	for (size_t i = 0; i < size; i += sizeof(uint64_t))
		memcpy(to + i, (char *)ring + PMC_RING_DATA + (ring->tail + i) % rings->ring_size,
		       sizeof(uint64_t));
}

static void note_sample(struct rings *rings, const struct pmc_record_sample *sample,
			unsigned int cpu)
{
	static union any_record last;

	check(sample->head.size >= sizeof(*sample) && nr_callers(sample) <= PMC_MAX_CALLERS);
	check(sample->cpu == cpu && sample->periods);
	check(sample->head.site >> 63 == !!(sample->head.flags & PMC_RECORD_KERNEL));
	rings->samples++;
	rings->periods += sample->periods;
	for (size_t i = 0; i < nr_callers(sample); i++)
		rings->kernel_addresses += sample->callers[i] >> 63;
	rings->last = memcpy(&last, sample, sample->head.size);
}

static void drain_ring(struct rings *rings, unsigned int cpu)
{
	static union any_record record, snapshot;
	struct pmc_ring *ring = ring_of(rings, cpu);
	uint64_t head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
	bool after_snapshot = false;

	check(head - ring->tail <= rings->ring_size);
	while (ring->tail != head) {
		copy_out(rings, ring, record.bytes, sizeof(record.head));
		check(record.head.size >= sizeof(record.head) && !(record.head.size % 8));
		check(record.head.size <= head - ring->tail);
		check(record.head.tag >= PMC_TAG_SAMPLE && record.head.tag <= PMC_TAG_REGION);
		check(!record.head.trap && !record.head.own_flags);
		copy_out(rings, ring, record.bytes, record.head.size);
		rings->by_tag[record.head.tag]++;
		rings->unknown_lists += record.head.tag == PMC_TAG_MAP && !record.head.site;
		rings->flags |= record.head.flags;
		rings->kernel_addresses += record.head.site >> 63;
		if (after_snapshot)
			check(record.head.tag == PMC_TAG_SAMPLE &&
			      record.head.time == snapshot.head.time &&
			      record.head.pid == snapshot.head.pid);
		if (record.head.tag == PMC_TAG_SAMPLE) {
			note_sample(rings, &record.sample, cpu);
			rings->snapshot = after_snapshot ? &snapshot.snapshot : NULL;
		}
		after_snapshot = record.head.tag == PMC_TAG_SNAPSHOT;
		if (after_snapshot)
			memcpy(&snapshot, &record, record.head.size);
		__atomic_store_n(&ring->tail, ring->tail + record.head.size, __ATOMIC_RELEASE);
	}
	check(!after_snapshot);
	rings->lost += ring->lost;
	rings->throttled += ring->throttled;
}

void drain(struct rings *rings)
{
	rings->lost = 0;
	rings->throttled = 0;
	for (unsigned int cpu = 0; cpu < rings->count; cpu++)
		drain_ring(rings, cpu);
}

void close_rings(struct rings *rings)
{
	must(munmap(rings->memory, rings->length));
	must(close(rings->set));
}
