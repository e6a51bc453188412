// SPDX-License-Identifier: MIT
/* The counters that this process publishes, and reading those of others. */
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "../device.h"
#include "../error.h"
#include "../self.h"

struct counter {
	char name[PMC_APP_NAME_SIZE];
	unsigned int kind;
	unsigned int number;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* With @values but no @device, this is a child that could not publish and counts in private. */
static struct {
	struct held device;
	uint64_t *values;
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

static int map_values(void)
{
	void *values = mmap(own.values, PAGE_SIZE, PROT_READ | PROT_WRITE,
			    MAP_SHARED | (own.values ? MAP_FIXED : 0), own.device.fd,
			    PMC_MMAP_APP);

	if (values == MAP_FAILED)
		return pmc__fail_system("map the published counters");
	own.values = values;
	return 0;
}

static int open_device(void)
{
	pmc__hold(&own.device, pmc__open_device());
	return own.device.fd < 0 ? -1 : 0;
}

/* The same order of declaration gives the same numbers, and so the same addresses. */
static int publish_again(void)
{
	if (open_device())
		return -1;
	for (size_t i = 0; i < own.count; i++)
		if (declare(&own.counters[i]))
			return -1;
	return map_values();
}

static void before_fork(void)
{
	pthread_mutex_lock(&lock);
}

static void after_fork_in_parent(void)
{
	pthread_mutex_unlock(&lock);
}

/* The page is gone from the child, but the program still holds addresses in it. */
static void after_fork_in_child(void)
{
	int error = errno;

	pmc__release(&own.device);
	if (own.values && publish_again()) {
		pmc__release(&own.device);
		mmap(own.values, PAGE_SIZE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	}
	pthread_mutex_unlock(&lock);
	errno = error;
}

static bool follows_forks;

static void follow_forks(void)
{
	follows_forks = !pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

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
	if (own.values && !pmc__is_held(&own.device))
		return pmc__fail(EBADF, PMC_REASON_SYSTEM,
				 "cannot publish '%s': the program has closed libpmc's descriptor; declare all counters before that",
				 name);
	if (!own.values && open_device())
		return -1;
	*counter = (struct counter){ .kind = kind };
	memccpy(counter->name, name, '\0', sizeof(counter->name));
	if (declare(counter) || (!own.values && map_values())) {
		if (!own.values)
			pmc__release(&own.device);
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
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (!name || !*name || strlen(name) >= PMC_APP_NAME_SIZE)
		return pmc__fail(EINVAL, PMC_REASON_BAD_NAME,
				 "'%.80s' cannot name a counter; use 1 to %d characters",
				 name ?: "", PMC_APP_NAME_SIZE - 1);
	if (kind < PMC_APP_SUM || kind > PMC_APP_MARK)
		return misuse("cannot publish '%s' as kind %u; pass PMC_APP_SUM, _GAUGE or _MARK",
			      name, kind);
	pthread_once(&once, follow_forks);
	return follows_forks ? 0 : no_memory();
}

uint64_t *pmc_publish(const char *name, unsigned int kind)
{
	uint64_t *value;
	int state;

	if (check_request(name, kind))
		return NULL;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&lock);
	value = find_or_add(name, kind);
	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(state, NULL);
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

	if (!pmc__ask(PMC_IOC_READ_APP, &query, &query.refusal, &request))
		return query.nr_values;
	if (errno == ENOSPC)
		return pmc__fail(ENOSPC, PMC_REASON_MALFORMED,
				 "there are %u published counters to read, but room for %zu",
				 query.nr_values, count);
	return -1;
}
