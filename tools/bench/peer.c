// SPDX-License-Identifier: GPL-2.0-or-later
/* The list of peers, and the null peer, whose cost is subtracted from the others'. */
#include <stdio.h>

#include "peer.h"

const struct peer *const peers[NR_PEERS] = {
	[NOBODY] = &nobody_peer, [PERF] = &perf_peer, [PAPI] = &papi_peer, [PMC] = &pmc_peer,
};

/* What strcmp() costs depends on where a string lies, which must not be left to the linker. */
const char region_name[] __attribute__((__aligned__(64))) = "inner_loop";

char *event_list(unsigned int nr_events)
{
	static const char *const names[MAX_EVENTS] = {
		"instructions", "cycles", "branches", "branch-misses",
		"cache-misses", "cache-references",
	};
	char *list = allocate(MAX_EVENTS * sizeof(",cache-references:u")), *end = list;

	for (unsigned int i = 0; i < nr_events; i++)
		end += sprintf(end, "%s%s:u", i ? "," : "", names[i]);
	return list;
}

static void prepare_nothing(const struct request *request)
{
}

static struct counters *open_nothing(const struct request *request)
{
	return NULL;
}

static void leave_alone(struct counters *counters)
{
}

static void do_nothing(void)
{
}

const struct peer nobody_peer = {
	.name = "nobody",
	.prepare = prepare_nothing,
	.open = open_nothing,
	.close = leave_alone,
	.start = leave_alone,
	.stop = leave_alone,
	.read = leave_alone,
	.read_mapped = leave_alone,
	.read_one = leave_alone,
	.read_four = leave_alone,
	.open_regions = do_nothing,
	.region = do_nothing,
};
