// SPDX-License-Identifier: GPL-2.0-only
/* Operations on descriptors: single ioctls, and the sequences that reach deep states. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "fuzz.h"

/* More than any round can count, and less than a counter that went backwards would show. */
#define IMPLAUSIBLE	(1ULL << 39)

#define UNWRITTEN	0xff

static __thread int watcher;

void op_reopen(int fd)
{
	int fresh = open_device();

	must(dup3(fresh, fd, O_CLOEXEC));
	close(fresh);
}

void op_share(int fd)
{
	dup3(FIRST_SLOT + below(NR_SLOTS), fd, O_CLOEXEC);
}

static struct pmc_config for_monitoring(struct pmc_config config)
{
	if (one_in(3)) {
		config.flags |= PMC_CONFIG_READERS;
		config.readers = ONE_OF(uint32_t, 0, ALICE, BOB, ~0U);
	}
	if (one_in(3)) {
		config.description = ADDRESS(scratch->description);
		/* See is_text(). */
		config.description_size = below(sizeof(scratch->description)) | 1;
	}
	return config;
}

/* The first event is @first, if that is not NULL. */
static bool configure(int fd, uint32_t flags, const struct pmc_event *first)
{
	unsigned int count = 1 + below(one_in(20) ? PMC_MAX_EVENTS :
				       flags & PMC_CONFIG_ROTATE ? 16 : 3);
	struct pmc_config config = config_of(flags, scratch->events, count);

	for (unsigned int i = 0; i < count; i++)
		scratch->events[i] = some_event(i);
	if (first)
		scratch->events[0] = *first;

	config.flags |= one_in(8) ? 0 : PMC_CONFIG_ALLOW_ABSENT;
	config.exit_records = ONE_OF(uint32_t, 0, 0, 1, 4, PMC_MAX_EXIT_RECORDS);
	if (one_in(count > 8 ? 16 : 4))
		config = for_monitoring(named(some_set_name(), config));
	return CALL_REFUSABLE(fd, PMC_IOC_CONFIGURE, config);
}

static uint32_t some_scope(void)
{
	return sometimes(5, PMC_CONFIG_CPUS) ?: sometimes(10, PMC_CONFIG_CGROUP);
}

static uint32_t some_config_flags(void)
{
	return some_scope() | sometimes(3, PMC_CONFIG_ROTATE);
}

void op_configure(int fd)
{
	configure(fd, some_config_flags(), NULL);
}

static void attach_some(int fd, uint32_t flags)
{
	bool wide = flags & (PMC_CONFIG_CPUS | PMC_CONFIG_CGROUP);
	struct pmc_attach request;
	bool accepted;

	if (!wide)
		request = attach_request(PMC_TARGET_THREAD + below(2), some_task(),
					 sometimes(2, PMC_ATTACH_INHERIT) |
					 sometimes(5, PMC_ATTACH_FROM_EXEC));
	else if (flags & PMC_CONFIG_CGROUP)
		request = attach_request(PMC_TARGET_CGROUP, shared->cgroups[below(NR_CGROUPS)], 0);
	else if (one_in(2))
		request = attach_request(PMC_TARGET_CPU, below(shared->nr_cpus + 1), 0);
	else
		request = attach_request(PMC_TARGET_ALL_CPUS, 0, 0);

	accepted = CALL_REFUSABLE(fd, PMC_IOC_ATTACH, request);
	if (wide || request.id == 1 || request.id == 2)
		expect(!accepted || !getuid(), "an unprivileged user attached to target %u, id %d",
		       request.target, request.id);
}

void op_attach(int fd)
{
	attach_some(fd, some_scope());
}

/* Returns the length of the rings, or 0. */
static size_t sample(int fd, uint32_t event)
{
	struct pmc_sampling request = {
		.size = sizeof(request),
		.flags = sometimes(2, PMC_SAMPLE_CALLERS) | sometimes(2, PMC_SAMPLE_OUTSIDERS) |
			 sometimes(2, PMC_SAMPLE_MAP_CHANGES),
		.period = one_in(16) ? PMC_MAX_PERIOD : PMC_MIN_PERIOD << below(11),
		.event = event,
		.ring_size = PMC_MIN_RING_SIZE << below(2),
	};

	if (one_in(3)) {
		request.flags |= PMC_SAMPLE_STACKS;
		request.stack_size = PMC_MIN_STACK_SIZE + 8 * below(request.ring_size / 16);
	}
	if (one_in(3)) {
		request.flags |= PMC_SAMPLE_RATE;
		request.rate = one_in(4) ? PMC_MAX_RATE : 1 << below(15);
	}
	return CALL_REFUSABLE(fd, PMC_IOC_SAMPLE, request) ? rings_length(request.ring_size) : 0;
}

void op_sample(int fd)
{
	sample(fd, below(3));
}

void op_start(int fd)
{
	control(fd, PMC_IOC_START);
}

void op_stop(int fd)
{
	control(fd, PMC_IOC_STOP);
}

void op_reset(int fd)
{
	control(fd, PMC_IOC_RESET);
}

void op_seal(int fd)
{
	control(fd, PMC_IOC_SEAL);
}

void op_file_id(int fd)
{
	uint64_t id = 0;

	expect(!try_ioctl(fd, PMC_IOC_FILE_ID, &id) && id, "a descriptor has no id");
}

/* As a child does that may not open the device. */
void op_new_from(int fd)
{
	int fresh = ioctl(FIRST_SLOT + below(NR_SLOTS), PMC_IOC_REOPEN, 0);

	expect(fresh >= 0 || errno == EBADFD, "reopening gave errno %d", errno);
	if (fresh >= 0) {
		must(dup3(fresh, fd, O_CLOEXEC));
		close(fresh);
	}
}

#define expect_of(reading, condition)							\
	expect(condition, "value %llu, counted %llu, for %llu of %llu ns, status %u, reason %u", \
	       (reading)->value, (reading)->counted, (reading)->running_ns,		\
	       (reading)->enabled_ns, (reading)->status, (reading)->reason)

static void check_reading(const struct pmc_reading *it)
{
	expect_of(it, it->status <= PMC_STATUS_NOT_SUPPORTED && !it->padding);
	expect_of(it, (it->status == PMC_STATUS_EXACT) == (it->reason == PMC_REASON_NONE));
	expect_of(it, (it->status >= PMC_STATUS_INVALID) == (it->value == PMC_NO_VALUE));
	expect_of(it, it->marks >> it->status == (it->status != PMC_STATUS_EXACT));
	expect_of(it, it->reason != PMC_REASON_FOREIGN_WRITE);
	expect_of(it, it->reason != PMC_REASON_NO_MEMORY || shared->faults);
	expect_of(it, it->running_ns <= it->enabled_ns);
	if (it->status == PMC_STATUS_EXACT)
		expect_of(it, it->value == it->counted && it->running_ns == it->enabled_ns);
	if (it->status < PMC_STATUS_INVALID && !it->app_kind)
		expect_of(it, it->counted < IMPLAUSIBLE);
}

/* Another thread may have changed the set, so only the buffer says how many events it has. */
static void check_readings(unsigned int room)
{
	for (unsigned int i = 0; i < room && scratch->readings[i].status != ~0U; i++)
		check_reading(&scratch->readings[i]);
}

void op_read(int fd)
{
	struct pmc_totals totals = totals_request(scratch->readings,
						  one_in(20) ? below(4) : PMC_MAX_EVENTS);

	memset(scratch->readings, UNWRITTEN, PMC_MAX_EVENTS * sizeof(struct pmc_reading));
	if (CALL(fd, PMC_IOC_READ, totals))
		check_readings(PMC_MAX_EVENTS);
}

void op_rows(int fd)
{
	struct pmc_rows request = rows_request(scratch->rows, scratch->readings,
					       one_in(8) ? below(3) : MAX_ROWS);
	const struct pmc_rows *answer;

	request.flags = sometimes(3, PMC_ROWS_CONSUME);
	memset(scratch->readings, UNWRITTEN, PMC_MAX_EVENTS * sizeof(struct pmc_reading));
	answer = CALL(fd, PMC_IOC_READ_ROWS, request);
	if (!answer)
		return;

	check_readings(PMC_MAX_EVENTS);
	for (unsigned int i = 0; i < answer->nr_rows; i++)
		for (unsigned int earlier = 0; earlier < i; earlier++)
			expect(scratch->rows[i].serial != scratch->rows[earlier].serial,
			       "rows %u and %u", earlier, i);
}

void op_info(int fd)
{
	struct pmc_info info = { .size = sizeof(info) };
	const struct pmc_info *answer = CALL(fd, PMC_IOC_INFO, info);

	expect(!answer || !memcmp(answer, &shared->info, sizeof(info)), "the PMU has changed");
}

void op_query(int fd)
{
	struct pmc_query query = query_request(scratch->events);

	scratch->events[0] = some_event(0);
	CALL(fd, PMC_IOC_QUERY, query);
}

void op_declare(int fd)
{
	struct pmc_declare request = declare_request(some_app_name(), PMC_APP_SUM + below(3));

	if (one_in(3))
		snprintf(request.name, sizeof(request.name), "n%lu", below(1000));
	CALL_REFUSABLE(fd, PMC_IOC_DECLARE, request);
}

void op_read_app(int fd)
{
	uint32_t number = ONE_OF(uint32_t, PMC_APP_ALL, PMC_APP_BYTECODES, PMC_APP_FIRST_CUSTOM);
	struct pmc_app_query query = app_request(some_task(), number, scratch->values,
						 one_in(8) ? 1 : PMC_MAX_APP_COUNTERS);

	CALL_REFUSABLE(fd, PMC_IOC_READ_APP, query);
}

void op_sites(int fd)
{
	struct pmc_sites request = {
		.size = sizeof(request),
		.offset = ONE_OF(uint64_t, -8, random_u64(), 0xffff800000000000),
	};

	if (one_in(2))
		op_reopen(fd);
	if (one_in(2))
		CALL_REFUSABLE(fd, PMC_IOC_SITES, request);
	else
		CALL_REFUSABLE(fd, PMC_IOC_REGIONS, request);
}

void op_unknown(int fd)
{
	unsigned long command = _IO(PMC_IOC_MAGIC, 0x80 + below(0x80));

	expect(try_ioctl(fd, command, scratch) == ENOTTY, "ioctl %#lx", command);
}

void op_poll(int fd)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };
	struct epoll_event event = { .events = EPOLLIN };

	if (one_in(2)) {
		poll(&entry, 1, one_in(16));
		return;
	}

	/* The epoll entry stays on the set's wait queue until the set is closed. */
	watcher = watcher ?: must(epoll_create1(EPOLL_CLOEXEC));
	epoll_ctl(watcher, EPOLL_CTL_ADD, fd, &event);
	epoll_wait(watcher, &event, 1, 0);
}

void op_new_set(int fd)
{
	uint32_t flags = some_config_flags();

	op_reopen(fd);
	if (!configure(fd, flags, NULL))
		return;
	attach_some(fd, flags);
	op_start(fd);
}

/* A cgroup that is removed before or after a sealed set takes it. */
void op_new_on_removed(int fd)
{
	struct pmc_attach request;
	bool early = one_in(3);
	char name[16];

	if (getuid())
		return;
	snprintf(name, sizeof(name), "%d", gettid());
	request = attach_request(PMC_TARGET_CGROUP, make_cgroup(shared->cgroups[0], name), 0);
	op_reopen(fd);
	configure(fd, PMC_CONFIG_CGROUP, NULL);
	if (early)
		unlinkat(shared->cgroups[0], name, AT_REMOVEDIR);
	CALL_REFUSABLE(fd, PMC_IOC_ATTACH, request);
	op_start(fd);
	op_seal(fd);
	unlinkat(shared->cgroups[0], name, AT_REMOVEDIR);
	close(request.id);
}

void op_new_own_set(int fd)
{
	struct pmc_attach request = attach_request(PMC_TARGET_THREAD, 0, 0);

	op_reopen(fd);
	if (!configure(fd, 0, NULL) || !CALL_REFUSABLE(fd, PMC_IOC_ATTACH, request))
		return;
	map_area(fd, PMC_MMAP_PAGE, PAGE_BYTES);
	op_start(fd);
}

void op_new_sampler(int fd)
{
	struct pmc_event event = one_in(2) ? PRESET(INSTRUCTIONS, .label = "sampled") :
					     PRESET(BRANCHES, .label = "sampled");
	uint32_t flags = some_scope();
	size_t length;

	event.flags = sometimes(5, BOTH_MODES);
	op_reopen(fd);
	length = configure(fd, flags, &event) ? sample(fd, 0) : 0;
	if (!length)
		return;
	map_area(fd, PMC_MMAP_RINGS, length);
	attach_some(fd, flags);
	op_start(fd);
}

void op_new_publisher(int fd)
{
	op_reopen(fd);
	for (int i = one_in(50) ? 4 * PMC_MAX_APP_COUNTERS : 3; i; i--)
		op_declare(fd);
	map_area(fd, PMC_MMAP_APP, PAGE_BYTES);
}
