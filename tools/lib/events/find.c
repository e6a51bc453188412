// SPDX-License-Identifier: MIT
/* Searching the known events: by pattern, and by likeness to a misspelt name. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "events.h"
#include "libpfm.h"

#define MAX_NEAREST	3
#define MAX_COMPARED	96	/* characters of a name */
#define MIN_SUBSTRING	3	/* characters typed, before names that contain them are offered */
#define FAR		UINT32_MAX

static struct pmc_events *all_events(unsigned int flags)
{
	struct pmc_events *events = pmc_events_new();

	if (events && !pmc__list_known_events(events) &&
	    (!(flags & PMC_FIND_MODEL) ||
	     (!pmc__list_vendor_events(events) && !pmc__list_model_events(events))))
		return events;
	pmc_events_free(events);
	return NULL;
}

static bool matches(const char *pattern, const struct pmc_event_info *info)
{
	return !fnmatch(pattern, info->name, FNM_CASEFOLD) ||
	       !fnmatch(pattern, info->aliases, FNM_CASEFOLD) ||
	       !fnmatch(pattern, info->description, FNM_CASEFOLD);
}

/* @named is the event of which the pattern is a spelling, or NULL. */
static void keep_matches(struct pmc_events *events, const char *pattern,
			 const struct pmc_event_info *named)
{
	size_t kept = 0;

	for (size_t i = 0; i < events->count; i++) {
		if (matches(pattern, events->items[i]) ||
		    (named && !strcmp(named->name, events->items[i]->name)))
			events->items[kept++] = events->items[i];
		else
			free(events->items[i]);
	}
	events->count = kept;
}

struct pmc_events *pmc_events_find(const char *pattern, unsigned int flags)
{
	struct pmc_events *events;
	char *anywhere;

	if (flags & ~PMC_FIND_MODEL) {
		misuse("pmc_events_find() has no flag %#x", flags & ~PMC_FIND_MODEL);
		return NULL;
	}
	if (asprintf(&anywhere, "*%s*", pattern ?: "") < 0) {
		no_memory();
		return NULL;
	}
	events = all_events(flags);
	if (events)
		keep_matches(events, anywhere,
			     pattern ? pmc__find_known(pattern, strlen(pattern)) : NULL);
	free(anywhere);
	return events;
}

static size_t fold_name(char *folded, const char *name, size_t length)
{
	length = length < MAX_COMPARED ? length : MAX_COMPARED;
	for (size_t i = 0; i < length; i++)
		folded[i] = name[i] == ':' ? '.' : name[i] == '_' ? '-' : pmc__fold(name[i]);
	folded[length] = '\0';
	return length;
}

static uint32_t min(uint32_t a, uint32_t b)
{
	return a < b ? a : b;
}

/* The edit distance, counting insertions, deletions, substitutions and transpositions. */
static uint32_t edits_between(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t edits[MAX_COMPARED + 1][MAX_COMPARED + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			uint32_t best = i + j;

			if (i && j)
				best = min(min(edits[i - 1][j], edits[i][j - 1]) + 1,
					   edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = min(best, edits[i - 2][j - 2] + 1);
			edits[i][j] = best;
		}
	}
	return edits[a_length][b_length];
}

/* The extra length of a name that contains @typed, or else a small edit distance, or FAR. */
static uint32_t distance(const char *typed, size_t typed_length, const char *name, size_t length)
{
	uint32_t edits, allowed = typed_length / 4 + 1;
	char known[MAX_COMPARED + 1];

	length = fold_name(known, name, length);
	if (typed_length >= MIN_SUBSTRING && strstr(known, typed))
		return length - typed_length;
	if (length > typed_length + allowed || typed_length > length + allowed)
		return FAR;
	edits = edits_between(typed, typed_length, known, length);
	return edits <= allowed && edits < length ? edits : FAR;
}

static uint32_t distance_to_event(const char *name, const struct pmc_event_info *info)
{
	char typed[MAX_COMPARED + 1];
	size_t typed_length = fold_name(typed, name, strlen(name));
	const char *slash = strchr(info->name, '/'), *bare = slash ? slash + 1 : info->name;
	uint32_t best = distance(typed, typed_length, bare, strcspn(bare, "/"));
	const char *alias = info->aliases;

	for (size_t length = 0; (length = pmc__next_alias(&alias, length));)
		best = min(best, distance(typed, typed_length, alias, length));
	return best;
}

struct pmc_events *pmc_events_nearest(const char *name)
{
	struct pmc_events *events = all_events(PMC_FIND_MODEL);
	uint32_t distances[MAX_NEAREST + 1];
	size_t found = 0;

	/* An insertion sort that keeps only the nearest few, at the front of the list. */
	for (size_t i = 0; events && i < events->count; i++) {
		struct pmc_event_info *info = events->items[i];
		uint32_t its_distance = distance_to_event(name, info);
		size_t place = found;

		if (its_distance == FAR)
			continue;
		events->items[i] = events->items[place];
		for (; place && distances[place - 1] > its_distance; place--) {
			distances[place] = distances[place - 1];
			events->items[place] = events->items[place - 1];
		}
		distances[place] = its_distance;
		events->items[place] = info;
		found += found < MAX_NEAREST;
	}
	if (events)
		pmc__truncate(events, found);
	return events;
}

static void suggest_nearest(const char *name, char *advice, size_t size)
{
	struct pmc_events *nearest = pmc_events_nearest(name);
	size_t count = nearest ? nearest->count : 0, length = 0;

	for (size_t i = 0; i < count && length < size; i++)
		length += snprintf(advice + length, size - length, "%s'%s'",
				   !i ? "try " : i + 1 < count ? ", " : " or ",
				   nearest->items[i]->name);
	pmc_events_free(nearest);
}

int pmc__unknown_event(const char *name)
{
	char advice[EVENT_TEXT_SIZE] = "'pmcctl list' shows the known ones";
	const char *no_list;

	suggest_nearest(name, advice, sizeof(advice));
	no_list = pmc_event_data_advice();
	if (no_list)
		return pmc__fail(EINVAL, PMC_REASON_UNKNOWN_EVENT, "unknown event '%s'; %s%s (%s)",
				 name, advice, pmc__libpfm_advice(), no_list);
	return pmc__fail(EINVAL, PMC_REASON_UNKNOWN_EVENT,
			 "unknown event '%s'; %s (it is not in this CPU's event list)", name,
			 advice);
}
