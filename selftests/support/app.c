// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

#include "app.h"
#include "check.h"

#define RDPMC_FIXED	(1U << 30)

#define barrier()	__atomic_signal_fence(__ATOMIC_SEQ_CST)

struct pmc_declare declare_request(const char *name, uint32_t kind)
{
	struct pmc_declare request = { .size = sizeof(request), .kind = kind };

	snprintf(request.name, sizeof(request.name), "%s", name);
	return request;
}

struct answer try_declare(int fd, const char *name, uint32_t kind)
{
	struct pmc_declare request = declare_request(name, kind);
	int error = try_ioctl(fd, PMC_IOC_DECLARE, &request);

	return (struct answer){ error, request.refusal };
}

uint32_t declare(int fd, const char *name, uint32_t kind)
{
	struct pmc_declare request = declare_request(name, kind);
	int error = try_ioctl(fd, PMC_IOC_DECLARE, &request);

	check_accepted((struct answer){ error, request.refusal }, "declare");
	return request.number;
}

struct pmc_app_query app_request(int pid, uint32_t number, struct pmc_app_value *values,
				 unsigned int room)
{
	return (struct pmc_app_query){
		.size = sizeof(struct pmc_app_query),
		.pid = pid,
		.number = number,
		.values = ADDRESS(values),
		.nr_values = room,
		.value_size = sizeof(*values),
	};
}

struct answer try_read_app(int pid, uint32_t number, struct pmc_app_value *value)
{
	struct pmc_app_query request = app_request(pid, number, value, 1);
	int fd = open_device(), error = try_ioctl(fd, PMC_IOC_READ_APP, &request);

	close(fd);
	return (struct answer){ error, request.refusal };
}

struct pmc_app_value read_app(int pid, uint32_t number)
{
	struct pmc_app_value value;

	check_accepted(try_read_app(pid, number, &value), "read a published counter");
	return value;
}

int try_map(int fd, size_t length, int protection, int flags, off_t offset)
{
	void *mapping = mmap(NULL, length, protection, flags, fd, offset);

	if (mapping == MAP_FAILED)
		return errno;
	must(munmap(mapping, length));
	return 0;
}

static void *map(int fd, int protection, off_t offset)
{
	void *mapping = mmap(NULL, PAGE_BYTES, protection, MAP_SHARED, fd, offset);

	check(mapping != MAP_FAILED);
	return mapping;
}

uint64_t *map_values(int fd)
{
	return map(fd, PROT_READ | PROT_WRITE, PMC_MMAP_APP);
}

const struct pmc_page *map_page(int set)
{
	return map(set, PROT_READ, PMC_MMAP_PAGE);
}

void await_page(int set, const struct pmc_page *page)
{
	wait_until(reading_of(set, 0).status == PMC_STATUS_EXACT && page->nr_events);
}

bool read_page(const struct pmc_page *page, unsigned int event, uint64_t *total)
{
	const struct pmc_page_event *entry = &page->events[event];
	uint32_t sequence;

	do {
		sequence = page->sequence;
		barrier();
		if (!page->nr_events)
			return false;
		*total = entry->offset + ((rdpmc(entry->index) - entry->base) & entry->mask);
		barrier();
	} while (page->sequence != sequence);
	return true;
}

uint64_t page_total(const struct pmc_page *page, unsigned int event)
{
	uint64_t total;

	check(read_page(page, event, &total));
	return total;
}

uint64_t rdpmc(uint32_t index)
{
	uint64_t value;

	__builtin_ia32_lfence();
	value = __builtin_ia32_rdpmc(index);
	__builtin_ia32_lfence();
	return value;
}

uint64_t largest_counter(uint64_t counters)
{
	uint64_t largest = 0;

	for (; counters; counters &= counters - 1) {
		unsigned int bit = __builtin_ctzll(counters);
		uint64_t value = rdpmc(bit < PMC_FIRST_FIXED_BIT ? bit :
				       RDPMC_FIXED | (bit - PMC_FIRST_FIXED_BIT));

		largest = value > largest ? value : largest;
	}
	return largest;
}

static sigjmp_buf after_fault;

static void leave_fault(int number)
{
	siglongjmp(after_fault, 1);
}

bool rdpmc_faults(uint32_t index)
{
	signal(SIGSEGV, leave_fault);
	if (sigsetjmp(after_fault, 1)) {
		signal(SIGSEGV, SIG_DFL);
		return true;
	}
	rdpmc(index);
	signal(SIGSEGV, SIG_DFL);
	return false;
}
