// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "util/events.h"
#include "util/lookup.h"

void fail_pmc(void)
{
	switch (pmc_error_reason()) {
	case PMC_REASON_UNKNOWN_EVENT:
	case PMC_REASON_SYNTAX:
	case PMC_REASON_SELECT_BITS:
	case PMC_REASON_BAD_NAME:
	case PMC_REASON_BAD_LABEL:
	case PMC_REASON_DUPLICATE_LABEL:
		fail(EXIT_USAGE, "%s", pmc_error());
	default:
		fail(EXIT_TROUBLE, "%s", pmc_error());
	}
}

int checked(int result)
{
	if (result < 0)
		fail_pmc();
	return result;
}

void *checked_object(void *object)
{
	if (!object)
		fail_pmc();
	return object;
}

struct pmc_events *events_new(void)
{
	return allocated(pmc_events_new());
}

static bool is_available(const struct pmc_events *events, size_t index)
{
	struct pmc_query query;

	checked(pmc_events_query(events, index, &query, sizeof(query)));
	return !query.reason;
}

void events_add_defaults(struct pmc_events *events)
{
	struct pmc_events *hardware = events_new();
	struct pmc_info info;
	int counters;

	checked(pmc_get_info(&info, sizeof(info)));
	counters = __builtin_popcountll(info.counters);
	checked(pmc_events_add(events, "task-clock,context-switches,cpu-migrations,page-faults"));
	checked(pmc_events_add(hardware, counters == 1 ? "instructions" : "cycles,instructions"));
	if (!counters || counters >= 4)
		checked(pmc_events_add(hardware, "branches,branch-misses"));
	/* With no counters, keep the hardware events, so that their rows give the reason. */
	for (size_t i = 0; i < pmc_events_count(hardware); i++)
		if (!counters || is_available(hardware, i))
			checked(pmc_events_copy(events, hardware, i));
	pmc_events_free(hardware);
}

/*
 * Each field that changes what an event counts belongs here. The canonical name stands for the
 * kind and the code. Pinning to a counter and grouping change no count.
 *
 * Baselines keep this text. A field after the first three must add nothing while it is zero, so
 * that the events of older baselines keep their identity.
 */
const char *event_identity(const struct pmc_event_info *event, bool on_cpus)
{
	const char *identity = intern_format("%s mode=%u core-type=%u", event->canonical,
					     event_mode(event, on_cpus), event->core_type);

	/*
	 * An event that asks for something that cannot be programmed, such as a second MSR or a
	 * core type that this machine lacks, has the canonical name of the plain event.
	 */
	if (event->absent)
		identity = intern_format("%s absent=%s", identity, reason_name(event->absent));
	return identity;
}

bool same_event(const struct pmc_event_info *a, const struct pmc_event_info *b, bool on_cpus)
{
	/* Comparing the names first saves making the text for most pairs. */
	return !strcmp(a->canonical, b->canonical) &&
	       !strcmp(event_identity(a, on_cpus), event_identity(b, on_cpus));
}

static int find_equal(const struct pmc_events *events, const char *name, bool on_cpus)
{
	struct pmc_events *wanted = events_new();
	int found = -1;

	if (!pmc_events_add(wanted, name) && pmc_events_count(wanted) == 1)
		for (size_t i = pmc_events_count(events); i--;)
			if (same_event(pmc_events_get(events, i), pmc_events_get(wanted, 0),
				       on_cpus))
				found = i;
	pmc_events_free(wanted);
	return found;
}

static int find_event(const struct pmc_events *events, const char *name, bool on_cpus)
{
	for (size_t i = 0; i < pmc_events_count(events); i++)
		if (!strcasecmp(pmc_events_get(events, i)->name, name))
			return i;
	return find_equal(events, name, on_cpus);
}

size_t events_need(struct pmc_events *events, const char *name, bool on_cpus)
{
	int found = find_event(events, name, on_cpus);
	size_t next = pmc_events_count(events);

	if (found >= 0)
		return found;
	checked(pmc_events_add(events, name));
	if (pmc_events_count(events) != next + 1)
		fail(EXIT_USAGE, "'%s' must name one event", name);
	return next;
}

unsigned int event_mode(const struct pmc_event_info *event, bool on_cpus)
{
	if (!event->hardware)
		return 0;
	if (event->mode)
		return event->mode;
	return on_cpus ? MODE_BOTH : PMC_EVENT_USER;
}

const char *mode_name(unsigned int mode)
{
	static const char *const names[] = {
		[PMC_EVENT_USER] = "user",
		[PMC_EVENT_KERNEL] = "kernel",
		[MODE_BOTH] = "user+kernel",
	};

	return names[mode & MODE_BOTH];
}

bool event_is_time(const struct pmc_event_info *event)
{
	return !strcmp(event->unit, "ns");
}
