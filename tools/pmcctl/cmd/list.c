// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "metric/metrics.h"
#include "output/csv.h"
#include "output/output.h"
#include "output/table.h"
#include "util/options.h"

struct entry {
	const char *name;
	const char *kind;
	const char *aliases;
	const char *description;
	const char *available;	/* "yes", "no", or without the module "unknown" */
	unsigned int reason;
};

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

static void print_csv(struct output *output, const struct entry *entry)
{
	csv_text(output, entry->name);
	csv_text(output, entry->kind);
	csv_text(output, entry->available);
	csv_text(output, reason_or_null(entry->reason));
	csv_text(output, entry->aliases);
	csv_text(output, entry->description);
	csv_end(output);
}

static void print_json(struct output *output, const struct entry *entry)
{
	json_object *object = json_new();

	json_put_text(object, "name", entry->name);
	json_put_text(object, "kind", entry->kind);
	json_put_text(object, "available", entry->available);
	json_put_text(object, "reason", reason_or_null(entry->reason));
	json_put_text(object, "aliases", entry->aliases);
	json_put_text(object, "description", entry->description);
	json_print_line(output->file, object);
}

static void print_row(struct table *table, const struct entry *entry)
{
	table_row(table);
	table_text(table, entry->name);
	table_text(table, entry->kind);
	table_text(table, entry->aliases);
	if (!entry->reason) {
		table_text(table, entry->description);
		return;
	}
	table_cell(table, "<not supported> %s", reason_text(entry->reason));
	table_colour(table, "halfbright");
}

static void print_entry(struct listing *listing, struct entry *entry)
{
	entry->available = entry->reason ? "no" : listing->has_driver ? "yes" : "unknown";
	listing->count++;
	if (listing->output.form == FORM_CSV)
		print_csv(&listing->output, entry);
	else if (listing->output.form == FORM_JSON)
		print_json(&listing->output, entry);
	else
		print_row(listing->table, entry);
}

static unsigned int why_absent(const struct listing *listing, const struct pmc_events *events,
			       size_t index)
{
	struct pmc_query query;

	if (!listing->has_driver)
		return pmc_events_get(events, index)->absent;
	checked(pmc_events_query(events, index, &query, sizeof(query)));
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

		print_entry(listing, &(struct entry){
			.name = event->name,
			.kind = kinds[event->kind],
			.aliases = event->aliases,
			.description = event->description,
			.reason = why_absent(listing, events, i),
		});
	}
	pmc_events_free(events);
}

static void list_metric(struct listing *listing, const struct builtin_metric *builtin)
{
	char *description = format("%s: %s", builtin->description, builtin->expression);
	struct entry entry = { builtin->name, "metric", "", description, NULL, 0 };
	struct metric metric = { .expression = builtin->expression };
	struct pmc_events *inputs = events_new();

	metrics_bind(&(struct metrics){ &metric, 1 }, inputs, false);
	for (size_t i = 0; i < pmc_events_count(inputs) && !entry.reason; i++)
		entry.reason = why_absent(listing, inputs, i);
	print_entry(listing, &entry);
	pmc_events_free(inputs);
	free(metric.inputs);
	free(description);
}

static void list_metrics(struct listing *listing, const char *pattern)
{
	char *anywhere = format("*%s*", pattern ? pattern : "");

	for (const struct builtin_metric *metric = builtin_metrics; metric->name; metric++)
		if (!fnmatch(anywhere, metric->name, FNM_CASEFOLD) ||
		    !fnmatch(anywhere, metric->description, FNM_CASEFOLD) ||
		    !fnmatch(anywhere, "metrics", FNM_CASEFOLD))
			list_metric(listing, metric);
	free(anywhere);
}

static struct table *new_table(FILE *file)
{
	struct table *table = table_new(file);

	table_column(table, "NAME", ALIGN_LEFT, 0);
	table_column(table, "KIND", ALIGN_LEFT, 0);
	table_column(table, "ALSO", ALIGN_LEFT, 0);
	table_column(table, "DESCRIPTION", ALIGN_LEFT, 0);
	return table;
}

int list_main(int argc, char **argv)
{
	struct listing listing = {};
	const char *pattern;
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
	listing.table = new_table(listing.output.file);
	list_events(&listing, pattern, all || pattern ? PMC_FIND_MODEL : 0);
	list_metrics(&listing, pattern);
	table_print(listing.table);
	output_flush(&listing.output);
	if (!listing.count)
		fail(EXIT_VERDICT, "no event or metric matches '%s'", pattern);
	return EXIT_SUCCESS;
}
