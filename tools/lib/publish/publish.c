// SPDX-License-Identifier: MIT
/* The counters that this process publishes, and reading those of others. */
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "../device.h"
#include "../error.h"
#include "../process.h"

struct counter {
	char name[PMC_APP_NAME_SIZE];
	unsigned int kind;
	unsigned int number;
};

/*
 * What this process has published, guarded by the process lock. A forked child that
 * could not publish has no @device, its @values are private memory, and its @loss is
 * still its parent's.
 */
static struct {
	struct tracked_fd device;
	uint64_t *values;
	uint64_t *loss;
	size_t count;
	struct counter counters[PMC_MAX_APP_COUNTERS];
} own = { .device.fd = -1 };

static int declare(struct counter *counter)
{
	struct pmc_declare request = { .size = sizeof(request), .kind = counter->kind };

	memcpy(request.name, counter->name, sizeof(request.name));
	if (!ioctl(own.device.fd, PMC_IOC_DECLARE, &request)) {
		counter->number = request.number;
		return 0;
	}
	if (request.refusal.reason == PMC_REASON_MALFORMED)
		return misuse("'%s' has another kind; standard counters are sums, but for one mark",
			      counter->name);
	return pmc__refused(&request.refusal,
			    &(struct request){ .action = "publish", .name = counter->name });
}

static void *map_page(void *address, off_t offset)
{
	void *page = mmap(address, PAGE_SIZE, PROT_READ | PROT_WRITE,
			  MAP_SHARED | (address ? MAP_FIXED : 0), own.device.fd, offset);

	if (page != MAP_FAILED)
		return page;
	pmc__fail_system("map the published counters");
	return NULL;
}

static void unmap_page(void *page)
{
	if (page)
		munmap(page, PAGE_SIZE);
}

/* The values go first: in a child their address is free, and the other page could take it. */
static int map_values(void)
{
	void *values = map_page(own.values, PMC_MMAP_APP);
	void *loss = values ? map_page(NULL, PMC_MMAP_APP_LOSS) : NULL;

	if (!loss) {
		if (!own.values)
			unmap_page(values);
		return -1;
	}
	unmap_page(own.loss);
	own.loss = loss;
	own.values = values;
	return 0;
}

/* Declaring the counters in the same order gives each the same number, and so the same address. */
static int publish_again(void)
{
	if (pmc__reopen_device(&own.device))
		return -1;
	for (size_t i = 0; i < own.count; i++)
		if (declare(&own.counters[i]))
			return -1;
	return map_values();
}

/*
 * A child does not inherit the page of values, but the program still has pointers
 * into it. Map the child's own page at the same address. Failing that, map plain
 * memory, and have the totals that lack this child marked.
 */
static void renew_in_child(pid_t parent __always_unused)
{
	if (own.values && publish_again()) {
		__atomic_store_n(own.loss, 1, __ATOMIC_RELAXED);
		pmc__close_tracked(&own.device);
		mmap(own.values, PAGE_SIZE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	}
}

static struct fork_handler fork_handler = { .in_child = renew_in_child };

static int add_counter(const char *name, unsigned int kind)
{
	struct counter *counter = &own.counters[own.count];

	if (own.count == PMC_MAX_APP_COUNTERS)
		return pmc__fail(E2BIG, PMC_REASON_LIMIT,
				 "cannot publish '%s': a process has at most %d counters", name,
				 PMC_MAX_APP_COUNTERS);
	if (own.device.fd < 0 && own.values)
		return pmc__fail(EACCES, PMC_REASON_NO_ACCESS,
				 "cannot publish '%s': /dev/pmc was out of reach when this process was forked",
				 name);
	if (own.values && !pmc__fd_is_ours(&own.device))
		return pmc__fail(EBADF, PMC_REASON_SYSTEM,
				 "cannot publish '%s': the program has closed libpmc's descriptor; declare all counters before that",
				 name);
	if (!own.values && pmc__reopen_device(&own.device))
		return -1;
	*counter = (struct counter){ .kind = kind };
	memccpy(counter->name, name, '\0', sizeof(counter->name));
	if (declare(counter) || (!own.values && map_values())) {
		if (!own.values)
			pmc__close_tracked(&own.device);
		return -1;
	}
	own.count++;
	return 0;
}

static uint64_t *find_or_add(const char *name, unsigned int kind)
{
	size_t i = 0;

	while (i < own.count && strcasecmp(own.counters[i].name, name))
		i++;
	if (i == own.count && add_counter(name, kind))
		return NULL;
	if (own.counters[i].kind == kind)
		return &own.values[own.counters[i].number];
	pmc__fail(EEXIST, PMC_REASON_NAME_TAKEN,
		  "'%s' is published already, as another kind; choose another name", name);
	return NULL;
}

static int check_request(const char *name, unsigned int kind)
{
	if (!name || !*name || strlen(name) >= PMC_APP_NAME_SIZE)
		return pmc__fail(EINVAL, PMC_REASON_BAD_NAME,
				 "'%.80s' cannot name a counter; use 1 to %d characters",
				 name ?: "", PMC_APP_NAME_SIZE - 1);
	if (kind < PMC_APP_SUM || kind > PMC_APP_MARK)
		return misuse("cannot publish '%s' as kind %u; pass PMC_APP_SUM, _GAUGE or _MARK",
			      name, kind);
	return 0;
}

uint64_t *pmc_publish(const char *name, unsigned int kind)
{
	uint64_t *value;

	if (check_request(name, kind) || pmc__lock_process(&fork_handler))
		return NULL;
	value = find_or_add(name, kind);
	pmc__unlock_process();
	return value;
}

int pmc_read_published(int pid, unsigned int number, struct pmc_app_value *values, size_t count,
		       size_t size)
{
	struct pmc_attach process = { .target = PMC_TARGET_PROCESS, .id = pid };
	struct request request = { .action = "read the counters of", .target = &process };
	struct pmc_app_query query = {
		.size = sizeof(query),
		.pid = pid,
		.number = number,
		.values = (uintptr_t)values,
		.nr_values = count < PMC_MAX_APP_COUNTERS ? count : PMC_MAX_APP_COUNTERS,
		.value_size = size <= PMC_MAX_STRUCT_SIZE ? size : UINT32_MAX,
	};

	if (!pmc__ioctl_once(PMC_IOC_READ_APP, &query, &query.refusal, &request))
		return query.nr_values;
	if (errno == ENOSPC)
		return pmc__fail(ENOSPC, PMC_REASON_MALFORMED,
				 "there are %u published counters to read, but room for %zu",
				 query.nr_values, count);
	return -1;
}
