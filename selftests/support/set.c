// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "check.h"
#include "machine.h"
#include "set.h"

#define MAX_ROWS	2048

int open_device(void)
{
	return must(open("/dev/pmc", O_RDWR | O_CLOEXEC));
}

int try_ioctl(int fd, unsigned long command, void *argument)
{
	return ioctl(fd, command, argument) ? errno : 0;
}

struct pmc_info device_info(void)
{
	struct pmc_info info = { .size = sizeof(info) };
	int fd = open_device();

	must(ioctl(fd, PMC_IOC_INFO, &info));
	close(fd);
	return info;
}

unsigned int nr_general_counters(void)
{
	return __builtin_popcountll(device_info().counters & GENERAL_COUNTERS);
}

struct pmc_query query_request(const struct pmc_event *event)
{
	return (struct pmc_query){
		.size = sizeof(struct pmc_query),
		.event_size = sizeof(*event),
		.event = ADDRESS(event),
	};
}

struct pmc_query query_event(struct pmc_event event)
{
	struct pmc_query query = query_request(&event);
	int fd = open_device();

	must(ioctl(fd, PMC_IOC_QUERY, &query));
	close(fd);
	return query;
}

struct pmc_config config_of(uint32_t flags, const struct pmc_event *events, unsigned int count)
{
	return (struct pmc_config){
		.size = sizeof(struct pmc_config),
		.flags = flags,
		.events = ADDRESS(events),
		.nr_events = count,
		.event_size = sizeof(*events),
	};
}

struct pmc_event filler(unsigned int number)
{
	return RAW(SELECT_INSTRUCTIONS | (number + 1ULL) << 24);
}

struct pmc_config fillers(uint32_t flags, unsigned int first, unsigned int count)
{
	static struct pmc_event events[PMC_MAX_EVENTS];

	for (unsigned int i = 0; i < count; i++)
		events[i] = filler(first + i);
	return config_of(flags, events, count);
}

void check_accepted(struct answer answer, const char *request)
{
	if (answer.error)
		fprintf(stderr, "# %s: errno %d, reason %u, event %d\n", request, answer.error,
			answer.refusal.reason, answer.refusal.event);
	check(!answer.error && answer.refusal.reason == PMC_REASON_NONE);
}

struct answer try_configure(int fd, struct pmc_config config)
{
	int error = try_ioctl(fd, PMC_IOC_CONFIGURE, &config);

	return (struct answer){ error, config.refusal };
}

struct answer try_config(struct pmc_config config)
{
	int fd = open_device();
	struct answer answer = try_configure(fd, config);

	close(fd);
	return answer;
}

int open_set(struct pmc_config config)
{
	int fd = open_device();

	check_accepted(try_configure(fd, config), "configure");
	return fd;
}

struct pmc_event *events_of(struct pmc_config config)
{
	return (struct pmc_event *)ADDRESS(config.events);
}

struct pmc_config named(const char *name, struct pmc_config config)
{
	snprintf(config.name, sizeof(config.name), "%s", name);
	return config;
}

struct pmc_config with_exit_records(unsigned int count, struct pmc_config config)
{
	config.exit_records = count;
	return config;
}

int open_known_set(uint32_t flags)
{
	return open_set(KNOWN_CONFIG(flags));
}

struct pmc_attach attach_request(uint32_t target, int id, uint32_t flags)
{
	return (struct pmc_attach){
		.size = sizeof(struct pmc_attach),
		.flags = flags,
		.target = target,
		.id = id,
	};
}

struct answer try_attach(int set, uint32_t target, int id, uint32_t flags)
{
	struct pmc_attach request = attach_request(target, id, flags);
	int error = try_ioctl(set, PMC_IOC_ATTACH, &request);

	return (struct answer){ error, request.refusal };
}

void attach(int set, uint32_t target, int id, uint32_t flags)
{
	check_accepted(try_attach(set, target, id, flags), "attach");
}

int on_self(int set)
{
	attach(set, PMC_TARGET_THREAD, 0, 0);
	return set;
}

int started_on(int set, uint32_t target, int id)
{
	attach(set, target, id, 0);
	start_set(set);
	return set;
}

int on_commands(int set)
{
	attach(set, PMC_TARGET_THREAD, 0, PMC_ATTACH_INHERIT | PMC_ATTACH_FROM_EXEC);
	start_set(set);
	return set;
}

void start_set(int set)
{
	must(ioctl(set, PMC_IOC_START, 0));
}

void stop_set(int set)
{
	must(ioctl(set, PMC_IOC_STOP, 0));
}

void reset_set(int set)
{
	must(ioctl(set, PMC_IOC_RESET, 0));
}

struct pmc_totals totals_request(struct pmc_reading *readings, unsigned int room)
{
	return (struct pmc_totals){
		.size = sizeof(struct pmc_totals),
		.readings = ADDRESS(readings),
		.nr_readings = room,
		.reading_size = sizeof(*readings),
	};
}

struct pmc_reading reading_of(int set, unsigned int event)
{
	struct pmc_reading readings[PMC_MAX_EVENTS];
	struct pmc_totals totals = totals_request(readings, PMC_MAX_EVENTS);

	must(ioctl(set, PMC_IOC_READ, &totals));
	return readings[event];
}

uint64_t exact_value(int set, unsigned int event)
{
	struct pmc_reading reading = reading_of(set, event);

	if (reading.status != PMC_STATUS_EXACT)
		fprintf(stderr, "# event %u: status %u, reason %u\n", event, reading.status,
			reading.reason);
	check(reading.status == PMC_STATUS_EXACT);
	return reading.value;
}

struct pmc_rows rows_request(struct pmc_row *rows, struct pmc_reading *readings, unsigned int room)
{
	return (struct pmc_rows){
		.size = sizeof(struct pmc_rows),
		.rows = ADDRESS(rows),
		.readings = ADDRESS(readings),
		.row_size = sizeof(*rows),
		.reading_size = sizeof(*readings),
		.nr_rows = room,
	};
}

struct table read_rows(int set, uint32_t flags)
{
	static struct pmc_reading readings[MAX_ROWS * PMC_MAX_EVENTS];
	static struct pmc_row rows[MAX_ROWS];
	struct pmc_rows request = rows_request(rows, readings, MAX_ROWS);

	request.flags = flags;
	must(ioctl(set, PMC_IOC_READ_ROWS, &request));
	return (struct table){ request.nr_rows, request.lost, rows, readings };
}

int poll_now(int set)
{
	struct pollfd entry = { .fd = set, .events = POLLIN };

	must(poll(&entry, 1, 0));
	return entry.revents;
}
