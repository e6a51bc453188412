// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "metric/catalogue.h"
#include "output/table.h"
#include "util/events.h"
#include "util/options.h"

struct listing {
	struct output output;
	struct table *table;
	bool has_driver;
	size_t count;
};

enum { OPTION_ALL = OPTION_OWN };

static const struct syntax syntax = {
	.help = "Usage: pmcctl list [OPTION]... [PATTERN]\n"
		"List the portable events and the metrics. A PATTERN searches names and\n"
		"descriptions, this CPU's own events included, and may hold wildcards.\n\n"
		"      --all                  list this CPU's own events too\n"
		OUTPUT_HELP,
	.letters = OUTPUT_LETTERS,
	.options = (const struct option[]){
		{ "all", no_argument, NULL, OPTION_ALL },
		OUTPUT_OPTIONS,
		{}
	},
};

enum { COL_NAME, COL_KIND, COL_AVAILABLE, COL_REASON, COL_ALIASES, COL_DESCRIPTION, COL_REMARK };

static const struct column columns[] = {
	[COL_NAME] = { .key = "name", .heading = "NAME" },
	[COL_KIND] = { .key = "kind", .heading = "KIND" },
	[COL_AVAILABLE] = { .key = "available" },
	[COL_REASON] = { .key = "reason" },
	[COL_ALIASES] = { .key = "aliases", .heading = "ALSO" },
	[COL_DESCRIPTION] = { .key = "description" },
	[COL_REMARK] = { .heading = "DESCRIPTION" },
};

/* @reason says why this CPU lacks the event or metric, and is 0 if it has it. */
static void add_row(struct listing *listing, const char *name, const char *kind,
		    const char *aliases, const char *description, unsigned int reason)
{
	struct table *table = listing->table;

	table_text(table, COL_NAME, name);
	table_text(table, COL_KIND, kind);
	table_text(table, COL_AVAILABLE, reason ? "no" : listing->has_driver ? "yes" : "unknown");
	table_text(table, COL_REASON, reason_or_null(reason));
	table_text(table, COL_ALIASES, aliases);
	table_text(table, COL_DESCRIPTION, description);
	if (reason) {
		table_printf(table, COL_REMARK, "<not supported> %s", reason_text(reason));
		table_colour(table, COL_REMARK, "halfbright");
	} else {
		table_text(table, COL_REMARK, description);
	}
	table_end_row(table);
	listing->count++;
}

static unsigned int why_absent(const struct listing *listing, const struct pmc_events *events,
			       size_t index)
{
	struct pmc_query query = {};
	int result;

	if (!listing->has_driver)
		return pmc_events_get(events, index)->absent;
	result = pmc_events_query(events, index, &query, sizeof(query));
	/* The vendor's list may ask for counters that the driver refuses that event. */
	if (!query.reason)
		checked(result);
	return query.reason;
}

static void list_events(struct listing *listing, const char *pattern, unsigned int flags)
{
	static const char *const kinds[] = {
		[PMC_KIND_PRESET] = "hardware",
		[PMC_KIND_RAW] = "model",
		[PMC_KIND_SOFTWARE] = "software",
		[PMC_KIND_APP] = "published",
	};
	struct pmc_events *events = checked_object(pmc_events_find(pattern, flags));

	for (size_t i = 0; i < pmc_events_count(events); i++) {
		const struct pmc_event_info *event = pmc_events_get(events, i);

		add_row(listing, event->name, kinds[event->kind], event->aliases,
			event->description, why_absent(listing, events, i));
	}
	pmc_events_free(events);
}

static void list_metrics(struct listing *listing, const char *pattern, bool with_vendors)
{
	struct catalogue catalogue = metrics_catalogue(pattern, with_vendors);

	for (size_t i = 0; i < catalogue.count; i++) {
		const struct catalogue_entry *entry = &catalogue.entries[i];

		add_row(listing, entry->name, entry->kind, "", entry->description, entry->reason);
	}
}

int list_main(int argc, char **argv)
{
	struct listing listing = {};
	const char *pattern, *no_list;
	struct pmc_info info;
	bool all = false;
	int option;

	while ((option = next_option(argc, argv, &syntax)) != -1)
		if (!output_option(&listing.output, option, optarg))
			all = true;
	limit_operands(argc, argv, 1);
	pattern = optind < argc ? trim(argv[optind]) : NULL;
	listing.has_driver = !pmc_get_info(&info, sizeof(info));
	if (!listing.has_driver)
		warnx("cannot tell which events this CPU has: %s", pmc_error());

	output_open(&listing.output, STDOUT_FILENO);
	listing.table = table_new(&listing.output, columns, ARRAY_SIZE(columns), NULL);
	list_events(&listing, pattern, all || pattern ? PMC_FIND_MODEL : 0);
	list_metrics(&listing, pattern, all || pattern);
	table_end(listing.table);
	output_flush(&listing.output);
	no_list = all || !listing.count ? pmc_event_data_advice() : NULL;
	if (!listing.count)
		fail(EXIT_VERDICT, "no event or metric matches '%s'%s%s", pattern,
		     no_list ? "; " : "", no_list ?: "");
	if (no_list)
		warnx("%s", no_list);
	return EXIT_SUCCESS;
}
