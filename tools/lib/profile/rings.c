// SPDX-License-Identifier: MIT
/* Starting to sample, and draining the driver's ring buffers. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "../device.h"
#include "../error.h"
#include "../set/set.h"
#include "record.h"

struct losses {
	uint64_t lost, throttled, lost_others;
};

struct pmc_rings {
	char *memory;
	size_t ring_size;
	unsigned int nr_rings;
	uint64_t mapper;	/* the pmc__self() that mapped @memory */
	unsigned int cpu;	/* whose ring is being drained */
	bool draining;
	uint64_t head;		/* its head when the draining began */
	union record_buffer buffer;
	struct losses reported[];
};

static size_t mapped_size(size_t nr_rings, size_t ring_size)
{
	return nr_rings * (PMC_RING_DATA + ring_size);
}

static int check_options(const struct pmc_set *set, const struct pmc_options *options)
{
	size_t size = options->ring_size;

	if (options->sample_event >= set->nr_events)
		return misuse("the set has no event %zu", options->sample_event);
	if (size < PMC_MIN_RING_SIZE || size > PMC_MAX_RING_SIZE || !powerof2(size))
		return misuse("a ring's size is a power of two from %d to %d, not %zu",
			      PMC_MIN_RING_SIZE, PMC_MAX_RING_SIZE, size);
	return 0;
}

static int start_sampling(struct pmc_set *set, const struct pmc_options *options,
			  struct pmc_sampling *sampling)
{
	const struct pmc_event_info *event = set->events.items[options->sample_event];

	*sampling = (struct pmc_sampling){
		.size = sizeof(*sampling),
		.flags = options->sample_flags,
		.period = options->sample_period,
		.event = options->sample_event,
		.ring_size = options->ring_size,
		.stack_size = options->stack_size,
		.rate = options->sample_rate,
	};
	if (!ioctl(set->fd, PMC_IOC_SAMPLE, sampling))
		return 0;
	if (errno == E2BIG && sampling->refusal.reason == PMC_REASON_MALFORMED)
		return pmc__fail(E2BIG, PMC_REASON_MALFORMED,
				 "the loaded pmc module is too old to copy stacks or to sample at a rate; load the new one");
	return pmc__refused(&sampling->refusal,
			    &(struct request){ .action = "sample", .name = event->name });
}

static struct pmc_rings *map_rings(int fd, const struct pmc_sampling *sampling)
{
	struct pmc_rings *rings = calloc(1, sizeof(*rings) +
					    sampling->nr_rings * sizeof(*rings->reported));

	if (!rings) {
		no_memory();
		return NULL;
	}
	rings->ring_size = sampling->ring_size;
	rings->nr_rings = sampling->nr_rings;
	rings->mapper = pmc__claim_self();
	rings->memory = MAP_FAILED;
	if (rings->mapper != NOBODY)
		rings->memory = mmap(NULL, mapped_size(rings->nr_rings, rings->ring_size),
				     PROT_READ | PROT_WRITE, MAP_SHARED, fd, PMC_MMAP_RINGS);
	if (rings->memory != MAP_FAILED)
		return rings;
	pmc__fail_system("map the rings");
	free(rings);
	return NULL;
}

struct pmc_rings *pmc_rings_open_with(struct pmc_set *set, const struct pmc_options *given,
				      size_t size)
{
	struct pmc_sampling sampling;
	struct pmc_options options;

	if (pmc__copy_options(&options, given, size) || check_options(set, &options) ||
	    start_sampling(set, &options, &sampling))
		return NULL;
	return map_rings(set->fd, &sampling);
}

struct pmc_rings *pmc_rings_open(struct pmc_set *set, size_t event, uint64_t period,
				 size_t ring_size, unsigned int flags)
{
	struct pmc_options options = {
		.sample_event = event,
		.sample_period = period,
		.ring_size = ring_size,
		.sample_flags = flags,
	};

	return pmc_rings_open_with(set, &options, sizeof(options));
}

static void copy_out(struct pmc_rings *rings, const struct pmc_ring *ring, size_t size)
{
	const char *data = (const char *)ring + PMC_RING_DATA;
	size_t start = ring->tail & (rings->ring_size - 1);
	size_t first = MIN(size, rings->ring_size - start);

	memcpy(rings->buffer.bytes, data + start, first);
	memcpy(rings->buffer.bytes + first, data, size - first);
}

static int take_record(struct pmc_rings *rings, struct pmc_ring *ring)
{
	const struct pmc_record *record = &rings->buffer.record;
	uint64_t unread = rings->head - ring->tail;
	const char *defect = "runs past the ring's head";

	copy_out(rings, ring, sizeof(*record));
	if (record->size <= unread && unread <= rings->ring_size) {
		copy_out(rings, ring, record->size);
		defect = pmc__record_defect(record);
	}
	if (defect)
		return pmc__fail(EBADMSG, PMC_REASON_DAMAGED, "a record of CPU %u %s", rings->cpu,
				 defect);
	__atomic_store_n(&ring->tail, ring->tail + record->size, __ATOMIC_RELEASE);
	return 1;
}

static bool take_loss(struct pmc_rings *rings, const struct pmc_ring *ring, unsigned int cpu)
{
	struct losses *before = &rings->reported[cpu];
	struct losses now = {
		.lost = __atomic_load_n(&ring->lost, __ATOMIC_RELAXED),
		.throttled = __atomic_load_n(&ring->throttled, __ATOMIC_RELAXED),
		.lost_others = __atomic_load_n(&ring->lost_others, __ATOMIC_RELAXED),
	};

	if (!memcmp(before, &now, sizeof(now)))
		return false;
	*(struct pmc_record_loss *)&rings->buffer = (struct pmc_record_loss){
		.head.tag = PMC_TAG_LOSS,
		.head.size = sizeof(struct pmc_record_loss),
		.head.flags = (now.lost || now.lost_others ? PMC_RECORD_LOST : 0) |
			      (now.throttled ? PMC_RECORD_THROTTLED : 0),
		.head.time = pmc__record_time(),
		.cpu = cpu,
		.lost = now.lost - before->lost,
		.throttled = now.throttled - before->throttled,
		.lost_others = now.lost_others - before->lost_others,
	};
	*before = now;
	return true;
}

int pmc_rings_next(struct pmc_rings *rings, const struct pmc_record **record)
{
	*record = &rings->buffer.record;
	while (rings->cpu < rings->nr_rings) {
		struct pmc_ring *ring = (void *)(rings->memory +
						 mapped_size(rings->cpu, rings->ring_size));

		if (!rings->draining)
			rings->head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
		rings->draining = ring->tail != rings->head;
		if (rings->draining)
			return take_record(rings, ring);
		if (take_loss(rings, ring, rings->cpu++))
			return 1;
	}
	rings->cpu = 0;
	return 0;
}

void pmc_rings_close(struct pmc_rings *rings)
{
	/* A child does not inherit the mapping, and may have mapped something else there. */
	if (rings && pmc__is_of_this_process(rings->mapper))
		munmap(rings->memory, mapped_size(rings->nr_rings, rings->ring_size));
	free(rings);
}
