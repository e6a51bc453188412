// SPDX-License-Identifier: GPL-2.0-or-later
/* pmc, through libpmc. A struct counters is a struct pmc_set. */
#include <unistd.h>

#include "cgroup.h"
#include "libpmc_profile.h"
#include "peer.h"

#define SET(counters)	((struct pmc_set *)(counters))

static const char *list;
static struct pmc_events *events;
static struct pmc_rings *rings;
static const struct pmc_page *page;
static uint64_t values[MAX_EVENTS];
static pid_t self;

static __attribute__((__noreturn__, __cold__)) void give_up(int result)
{
	errx(EXIT_FAILURE, "libpmc: %s", result > 0 ? "a count is not exact" : pmc_error());
}

static void check(int result)
{
	if (result)
		give_up(result);
}

static void *checked(void *object)
{
	check(object ? 0 : -1);
	return object;
}

static void prepare(const struct request *request)
{
	list = request->faults ? "page-faults" : event_list(request->nr_events);
	events = checked(pmc_events_new());
	check(pmc_events_add(events, list));
	self = gettid();
}

/* libpmc would map the page if the calling thread were given as 0. */
static struct pmc_set *open_unmapped(const struct request *request)
{
	struct pmc_set *set = checked(pmc_open_events(events, 0, NULL, 0));

	if (request->sample)
		rings = checked(pmc_rings_open(set, 0, SAMPLE_PERIOD, RING_SIZE, 0));
	check(pmc_add_target(set, PMC_TARGET_THREAD, request->pid ?: self,
			     request->inherit ? PMC_ATTACH_INHERIT : 0));
	return set;
}

static struct pmc_set *open_mapped(void)
{
	struct pmc_set *set = checked(pmc_open(list));

	page = pmc_get_page(set);
	return set;
}

static struct pmc_set *open_on_cgroup(void)
{
	struct pmc_set *set;

	for (size_t i = 0; i < pmc_events_count(events); i++)
		check(pmc_events_set_mode(events, i, PMC_EVENT_USER));
	set = checked(pmc_open_events(events, PMC_CONFIG_CGROUP, NULL, 0));
	check(pmc_add_target(set, PMC_TARGET_CGROUP, cgroup_descriptor(), 0));
	return set;
}

static struct counters *open_set(const struct request *request)
{
	if (request->cgroup)
		return (void *)open_on_cgroup();
	return (void *)(request->mapped ? open_mapped() : open_unmapped(request));
}

static void close_set(struct counters *counters)
{
	pmc_close(SET(counters));
}

static void start(struct counters *counters)
{
	check(pmc_start(SET(counters)));
}

static void stop(struct counters *counters)
{
	check(pmc_stop(SET(counters)));
}

static void read_full(struct counters *counters)
{
	struct pmc_reading readings[MAX_EVENTS];

	check(pmc_read_full(SET(counters), readings, MAX_EVENTS, sizeof(*readings)));
}

static void read_values(struct counters *counters)
{
	check(pmc_read(SET(counters), values, MAX_EVENTS));
}

static void read_one(struct counters *counters)
{
	if (pmc_page_read(page, values, 1))
		errx(EXIT_FAILURE, "pmc does not allow rdpmc");
}

static void read_four(struct counters *counters)
{
	if (pmc_page_read(page, values, 4))
		errx(EXIT_FAILURE, "pmc does not allow rdpmc");
}

static uint64_t instructions(struct counters *counters)
{
	read_values(counters);
	return values[0];
}

static uint64_t samples(struct counters *counters)
{
	const struct pmc_record *record;
	uint64_t count = 0;
	int result;

	while ((result = pmc_rings_next(rings, &record)) > 0)
		count += record->tag == PMC_TAG_SAMPLE;
	check(result);
	return count;
}

static void open_regions(void)
{
	struct pmc_regions *regions = checked(pmc_regions_open(events));

	must(setenv(PMC_REGIONS_VARIABLE, pmc_regions_address(regions), 1), "set a variable");
}

static void region(void)
{
	check(pmc_region_begin(region_name));
	check(pmc_region_end(region_name));
}

static const char *stat_program(void)
{
	return beside_program("../pmcctl");
}

const struct peer pmc_peer = {
	.name = "pmc",
	.prepare = prepare,
	.open = open_set,
	.close = close_set,
	.start = start,
	.stop = stop,
	.read = read_full,
	.read_mapped = read_values,
	.read_one = read_one,
	.read_four = read_four,
	.instructions = instructions,
	.samples = samples,
	.open_regions = open_regions,
	.region = region,
	.stat = stat_program,
};
