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
const char *event_identity(const struct pmc_event_info *event, bool system_wide)
{
	const char *identity = intern_format("%s mode=%u core-type=%u", event->canonical,
					     event_mode(event, system_wide), event->core_type);

	/*
	 * An event that asks for something that cannot be programmed, such as a second MSR or a
	 * core type that this machine lacks, has the canonical name of the plain event.
	 */
	if (event->absent)
		identity = intern_format("%s absent=%s", identity, reason_name(event->absent));
	return identity;
}

bool same_event(const struct pmc_event_info *a, const struct pmc_event_info *b, bool system_wide)
{
	/* Comparing the names first saves making the text for most pairs. */
	return !strcmp(a->canonical, b->canonical) &&
	       !strcmp(event_identity(a, system_wide), event_identity(b, system_wide));
}

/*
 * An event's name leaves out its group's modifier, so "instructions" may be the name of one that
 * counts the kernel. A name is therefore enough only if it is a label, from a name= term.
 */
enum match { MATCH_NONE, MATCH_LABEL, MATCH_IDENTITY, MATCH_BOTH };

/* @wanted is what @name means as an event, or NULL if it means none. */
static enum match match_event(const struct pmc_event_info *event, const char *name,
			      const struct pmc_event_info *wanted, bool system_wide)
{
	bool named = !strcasecmp(event->name, name);

	if (wanted && same_event(event, wanted, system_wide))
		return named ? MATCH_BOTH : MATCH_IDENTITY;
	if (named && (!wanted || strcmp(event->canonical, wanted->canonical)))
		return MATCH_LABEL;
	return MATCH_NONE;
}

static int find_event(const struct pmc_events *events, const char *name, bool system_wide)
{
	struct pmc_events *parsed = events_new();
	const struct pmc_event_info *wanted = NULL;
	enum match best = MATCH_NONE;
	int found = -1;

	if (!pmc_events_add(parsed, name) && pmc_events_count(parsed) == 1)
		wanted = pmc_events_get(parsed, 0);
	for (size_t i = 0; i < pmc_events_count(events); i++) {
		enum match match =
			match_event(pmc_events_get(events, i), name, wanted, system_wide);

		if (match > best) {
			best = match;
			found = i;
		}
	}
	pmc_events_free(parsed);
	return found;
}

size_t events_need(struct pmc_events *events, const char *name, bool system_wide)
{
	int found = find_event(events, name, system_wide);
	size_t next = pmc_events_count(events);

	if (found >= 0)
		return found;
	checked(pmc_events_add(events, name));
	if (pmc_events_count(events) != next + 1)
		fail(EXIT_USAGE, "'%s' must name one event", name);
	return next;
}

unsigned int event_mode(const struct pmc_event_info *event, bool system_wide)
{
	if (!event->hardware)
		return 0;
	if (event->mode)
		return event->mode;
	return system_wide ? MODE_BOTH : PMC_EVENT_USER;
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
