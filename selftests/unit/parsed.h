/* SPDX-License-Identifier: GPL-2.0-only */
/* What libpmc makes of a list of events, as one string that a test can compare. */
#ifndef PMC_UNIT_PARSED_H
#define PMC_UNIT_PARSED_H

#include <libpmc.h>
#include <stdio.h>
#include <string.h>

#include "unit.h"

#define PARSED_SIZE	8192

#define assert_holds(text, words) do {					\
	const char *__text = (text);					\
									\
	if (!strstr(__text, words))					\
		fail_msg("\"%s\" lacks \"%s\"", __text, words);		\
} while (0)

/* Each event is CANONICAL[:MODES][#GROUP][!ABSENT], with spaces between. */
static inline void describe_events(const struct pmc_events *events, char *text)
{
	FILE *file = fmemopen(text, PARSED_SIZE, "w");
	const struct pmc_event_info *info;

	*text = '\0';
	for (size_t i = 0; (info = pmc_events_get(events, i)); i++) {
		fprintf(file, "%s%s%s%s%s", i ? " " : "", info->canonical, info->mode ? ":" : "",
			info->mode & PMC_EVENT_USER ? "u" : "",
			info->mode & PMC_EVENT_KERNEL ? "k" : "");
		if (info->group)
			fprintf(file, "#%u", info->group);
		if (info->absent)
			fprintf(file, "!%s", pmc_reason_name(info->absent));
		if (info->counters)
			fprintf(file, "@%lx", info->counters);
	}
	fclose(file);
}

/* The events, or "REASON: MESSAGE". It lasts until the next call. */
static inline const char *parsed(const char *list)
{
	struct pmc_events *events = pmc_events_new();
	static char text[PARSED_SIZE];

	if (pmc_events_add(events, list))
		snprintf(text, sizeof(text), "%s: %s", pmc_reason_name(pmc_error_reason()),
			 pmc_error());
	else
		describe_events(events, text);
	pmc_events_free(events);
	return text;
}

#endif /* PMC_UNIT_PARSED_H */
