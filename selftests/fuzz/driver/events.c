// SPDX-License-Identifier: GPL-2.0-only
/* Random events and names, from pools small enough for sets to share events and collide. */
#include <stdio.h>

#include "fuzz.h"

#define SELECT_BITS	(PMC_SELECT_EVENT | PMC_SELECT_UMASK | PMC_SELECT_EDGE | \
			 PMC_SELECT_INVERT | PMC_SELECT_CMASK)

const char *some_set_name(void)
{
	return ONE_OF(char *, "a", "b", "c", "A", "state", "x.y-z", ".", "a/b");
}

const char *some_app_name(void)
{
	return ONE_OF(char *, "bytecodes", "gc-deferrals-max", "jobs", "JOBS", "level", "..");
}

/* Off-core, front-end and load-latency events of several cores, and one that takes no value. */
static struct pmc_event some_event_with_extra(void)
{
	return RAW(ONE_OF(uint64_t, 0x1b7, 0x1b7, 0x1bb, 0x2b7, 0x12a, 0x12b, 0x1c6, 0x1cd, 0xc4) |
		   (one_in(4) ? PMC_SELECT_EDGE : 0),
		   .extra = one_in(8) ? random_u64() >> below(64) :
					ONE_OF(uint64_t, 1, 2, 0x10001, 1ULL << 63));
}

static struct pmc_event some_raw_event(void)
{
	switch (below(9)) {
	case 0:
		return RAW(random_u64() & SELECT_BITS);
	case 1:
		return RAW(random_u64() & (PMC_SELECT_EVENT | PMC_SELECT_UMASK));
	case 2:
		return RAW(ONE_OF(uint64_t, 0x100, 0x300, 0x400, 0x03, 0xd1, 0x1b7, 1ULL << 32));
	case 3:
		return RAW(random_u64() & (SELECT_BITS | PMC_SELECT_UMASK2 | PMC_SELECT_EQ));
	case 4:
	case 5:
		return some_event_with_extra();
	default:
		return filler(below(8));
	}
}

static struct pmc_event some_hardware_event(void)
{
	struct pmc_event event = EVENT(PMC_KIND_PRESET, below(shared->info.nr_presets));

	if (one_in(2))
		event = one_in(2) ? PRESET(INSTRUCTIONS) : PRESET(BRANCHES);
	else if (one_in(2))
		event = some_raw_event();
	else if (one_in(8))
		event = EVENT(PMC_KIND_ABSENT, below(PMC_REASON_MALFORMED + 1));

	event.flags = one_in(8) ? below(4) : 0;
	event.counters = one_in(12) ? random_u64() & shared->info.counters : 0;
	if (one_in(event.kind == PMC_KIND_RAW && shared->info.nr_core_types > 1 ? 1 : 12))
		event.core_type = shared->info.core_types[below(shared->info.nr_core_types)].id;
	return event;
}

struct pmc_event some_event(unsigned int index)
{
	struct pmc_event event;

	switch (below(8)) {
	case 0:
		event = EVENT(PMC_KIND_APP, 0);
		snprintf(event.app_name, sizeof(event.app_name), "%s", some_app_name());
		break;
	case 1:
	case 2:
		event = EVENT(PMC_KIND_SOFTWARE, below(shared->info.nr_software));
		break;
	default:
		event = some_hardware_event();
	}
	event.extra |= one_in(200);
	event.group = one_in(4) ? 1 + index / 2 : 0;
	snprintf(event.label, sizeof(event.label), "e%u", one_in(100) ? 0 : index);
	return event;
}
