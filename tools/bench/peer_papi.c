// SPDX-License-Identifier: GPL-2.0-or-later
/* PAPI, over perf_events. It groups and maps the events by itself, unless they are inherited. */
#include <papi.h>

#include "peer.h"

#define REGION_EVENTS	"PAPI_TOT_INS,PAPI_TOT_CYC,PAPI_BR_INS,PAPI_BR_MSP"

struct counters {
	int set;
	long long values[USUAL_EVENTS];
};

static int codes[USUAL_EVENTS] = { PAPI_TOT_INS, PAPI_TOT_CYC, PAPI_BR_INS, PAPI_BR_MSP };
static uint64_t overflows;

static int check(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "PAPI: %s", PAPI_strerror(result));
	return result;
}

static void prepare(const struct request *request)
{
	const PAPI_component_info_t *component;

	check(PAPI_library_init(PAPI_VER_CURRENT));
	component = PAPI_get_component_info(0);
	if (component->disabled)
		errx(EXIT_FAILURE, "PAPI: %s", component->disabled_reason);
}

static void note_overflow(int set, void *address, long long vector, void *context)
{
	__atomic_fetch_add(&overflows, 1, __ATOMIC_RELAXED);
}

static struct counters *open_set(const struct request *request)
{
	struct counters *counters = allocate(sizeof(*counters));

	counters->set = PAPI_NULL;
	check(PAPI_create_eventset(&counters->set));
	check(PAPI_assign_eventset_component(counters->set, 0));
	if (request->pid)
		check(PAPI_attach(counters->set, request->pid));
	if (request->inherit)
		check(PAPI_set_opt(PAPI_INHERIT, &(PAPI_option_t){
			.inherit = { .eventset = counters->set, .inherit = PAPI_INHERIT_ALL } }));
	if (check(PAPI_add_events(counters->set, codes, request->nr_events)))
		errx(EXIT_FAILURE, "PAPI took only some of the events");
	if (request->sample)
		check(PAPI_overflow(counters->set, codes[0], SAMPLE_PERIOD, 0, note_overflow));
	return counters;
}

static void close_set(struct counters *counters)
{
	check(PAPI_cleanup_eventset(counters->set));
	check(PAPI_destroy_eventset(&counters->set));
	free(counters);
}

static void start(struct counters *counters)
{
	check(PAPI_start(counters->set));
}

static void stop(struct counters *counters)
{
	check(PAPI_stop(counters->set, NULL));
}

static void read_set(struct counters *counters)
{
	check(PAPI_read(counters->set, counters->values));
}

static uint64_t instructions(struct counters *counters)
{
	read_set(counters);
	return counters->values[0];
}

static uint64_t samples(struct counters *counters)
{
	return __atomic_load_n(&overflows, __ATOMIC_RELAXED);
}

static void open_regions(void)
{
	must(setenv("PAPI_EVENTS", REGION_EVENTS, 1), "set a variable");
}

static void region(void)
{
	check(PAPI_hl_region_begin(region_name));
	check(PAPI_hl_region_end(region_name));
}

const struct peer papi_peer = {
	.name = "PAPI",
	.prepare = prepare,
	.open = open_set,
	.close = close_set,
	.start = start,
	.stop = stop,
	.read = read_set,
	.read_mapped = read_set,
	.instructions = instructions,
	.samples = samples,
	.open_regions = open_regions,
	.region = region,
};
