// SPDX-License-Identifier: GPL-2.0-or-later
/* The list of peers, and the one that does nothing: its cost is taken from the others'. */
#include <string.h>

#include "peer.h"

const struct peer *const peers[NR_PEERS] = {
	[NOBODY] = &nobody_peer, [PERF] = &perf_peer, [PAPI] = &papi_peer, [PMC] = &pmc_peer,
};

char *event_list(unsigned int nr_events)
{
	static const char all[] = "instructions:u,cycles:u,branches:u,branch-misses:u,"
				  "cache-misses:u,cache-references:u,";
	size_t length = 0;

	while (nr_events--)
		length += strcspn(all + length, ",") + 1;
	return memcpy(allocate(length), all, length - 1);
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
	.open_regions = do_nothing,
	.region = do_nothing,
};
