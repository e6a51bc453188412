// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * perf_events at its cheapest: one group, started and stopped through its leader alone, read in
 * one call and without times, and mapped only where the row asks for it.
 */
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <x86intrin.h>

#include "cgroup.h"
#include "peer.h"
#include "perf.h"

struct counters {
	unsigned int nr_events;
	size_t map_size;
	int fds[MAX_EVENTS];
	struct perf_event_mmap_page *pages[MAX_EVENTS];
	struct {
		uint64_t nr;
		uint64_t values[MAX_EVENTS];
	} totals;
};

static void prepare(const struct request *request)
{
}

static int open_event(const struct request *request, unsigned int index, int leader)
{
	static const uint64_t configs[MAX_EVENTS] = {
		PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES,
		PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_COUNT_HW_BRANCH_MISSES,
		PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES,
	};
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = configs[index],
		.read_format = PERF_FORMAT_GROUP,
		.disabled = !index,
		.inherit = request->inherit,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	if (request->faults) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	}
	if (request->sample && !index) {
		attr.sample_period = SAMPLE_PERIOD;
		attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	}
	if (request->cgroup)
		return open_perf_event(&attr, cgroup_descriptor(), sched_getcpu(), leader,
				       PERF_FLAG_PID_CGROUP);
	return open_perf_event(&attr, request->pid, -1, leader, 0);
}

static void *map_event(int fd, size_t size)
{
	void *page = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map a perf event");

	/* Linux maps the page only at its first access, so that fault is part of the cost. */
	__atomic_load_n((int *)page, __ATOMIC_RELAXED);
	return page;
}

static struct counters *open_group(const struct request *request)
{
	struct counters *group = allocate(sizeof(*group));

	group->nr_events = request->nr_events;
	if (request->mapped || request->sample)
		group->map_size = PAGE_SIZE + (request->sample ? RING_SIZE : 0);
	for (unsigned int i = 0; i < group->nr_events; i++)
		group->fds[i] = open_event(request, i, i ? group->fds[0] : -1);
	for (unsigned int i = 0; group->map_size && i < group->nr_events; i++)
		group->pages[i] = map_event(group->fds[i], group->map_size);
	return group;
}

/* Close the leader last, or the kernel would first make a new group of each member. */
static void close_group(struct counters *group)
{
	for (unsigned int i = group->nr_events; i--;) {
		if (group->map_size)
			munmap(group->pages[i], group->map_size);
		close(group->fds[i]);
	}
	free(group);
}

static void start(struct counters *group)
{
	must(ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0), "start perf's events");
}

static void stop(struct counters *group)
{
	must(ioctl(group->fds[0], PERF_EVENT_IOC_DISABLE, 0), "stop perf's events");
}

static void read_group(struct counters *group)
{
	must(read(group->fds[0], &group->totals, sizeof(group->totals)), "read perf's events");
}

static inline uint64_t read_page(const struct perf_event_mmap_page *page)
{
	uint32_t sequence, index, excess;
	int64_t total;

	do {
		sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		index = page->index;
		if (!index)
			errx(EXIT_FAILURE, "perf does not allow rdpmc");
		excess = 64 - page->pmc_width;
		total = page->offset + ((int64_t)(__rdpmc(index - 1) << excess) >> excess);
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
	} while (__atomic_load_n(&page->lock, __ATOMIC_RELAXED) != sequence);
	return total;
}

static void read_pages(struct counters *group)
{
	for (size_t i = 0, count = group->nr_events; i < count; i++)
		group->totals.values[i] = read_page(group->pages[i]);
}

static void read_one(struct counters *group)
{
	group->totals.values[0] = read_page(group->pages[0]);
}

static void read_four(struct counters *group)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++)
		group->totals.values[i] = read_page(group->pages[i]);
}

static uint64_t instructions(struct counters *group)
{
	read_group(group);
	return group->totals.values[0];
}

static uint64_t samples(struct counters *group)
{
	const char *ring = (char *)group->pages[0] + PAGE_SIZE;
	const struct perf_event_header *record;
	uint64_t count = 0;

	for (size_t at = 0; at < group->pages[0]->data_head; at += record->size) {
		record = (const void *)(ring + at);
		count += record->type == PERF_RECORD_SAMPLE;
	}
	return count;
}

static const char *stat_program(void)
{
	return "perf";
}

const struct peer perf_peer = {
	.name = "perf",
	.prepare = prepare,
	.open = open_group,
	.close = close_group,
	.start = start,
	.stop = stop,
	.read = read_group,
	.read_mapped = read_pages,
	.read_one = read_one,
	.read_four = read_four,
	.instructions = instructions,
	.samples = samples,
	.stat = stat_program,
};
