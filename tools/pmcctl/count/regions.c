// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "count/regions.h"
#include "output/table.h"

struct regions {
	const struct pmc_events *events;
	struct pmc_regions *collector;
};

struct regions *regions_open(const struct pmc_events *events)
{
	struct regions *regions = new_array(1, sizeof(*regions));

	regions->events = events;
	regions->collector = checked_object(pmc_regions_open(events));
	if (setenv(PMC_REGIONS_VARIABLE, pmc_regions_address(regions->collector), true))
		fail(EXIT_TROUBLE, "cannot set %s: %m", PMC_REGIONS_VARIABLE);
	return regions;
}

enum {
	COL_SHOWN_THREAD, COL_SHOWN_REGION, COL_SHOWN_CALLS, COL_KIND, COL_CSV_THREAD, COL_CSV_PATH,
	COL_DEPTH, COL_REGION, COL_PATH, COL_THREAD, COL_CALLS, COL_UNFINISHED, COL_THREADS,
	COL_EVENT, COL_UNIT, COL_INCLUSIVE, COL_SELF, COL_CSV_REMARK, COL_STATUS, COL_REASON,
	COL_MODE, COL_MARKS, COL_SHOWN_EVENT, COL_REMARK,
};

/* A row is one event in one region. People see the region only in the first of its rows. */
static const struct column columns[] = {
	[COL_SHOWN_THREAD] = { .heading = "thread" },
	[COL_SHOWN_REGION] = { .heading = "region" },
	[COL_SHOWN_CALLS] = { .heading = "calls", .type = COLUMN_NUMBER },
	[COL_KIND] = { .key = "kind", .flags = CSV_ONLY },
	[COL_CSV_THREAD] = { .key = "thread", .flags = CSV_ONLY },
	[COL_CSV_PATH] = { .key = "path", .flags = CSV_ONLY },
	[COL_DEPTH] = { .key = "depth", .type = COLUMN_NUMBER, .flags = CSV_ONLY },
	[COL_REGION] = { .key = "region", .flags = JSON_ONLY },
	[COL_PATH] = { .key = "path", .type = COLUMN_JSON, .flags = JSON_ONLY },
	[COL_THREAD] = { .key = "thread", .flags = JSON_ONLY | OPTIONAL },
	[COL_CALLS] = { .key = "calls", .type = COLUMN_NUMBER },
	[COL_UNFINISHED] = { .key = "unfinished", .type = COLUMN_NUMBER, .flags = JSON_ONLY },
	[COL_THREADS] = { .key = "threads", .type = COLUMN_NUMBER },
	[COL_EVENT] = { .key = "event" },
	[COL_UNIT] = { .key = "unit" },
	[COL_INCLUSIVE] = { .key = "inclusive", .heading = "inclusive", .type = COLUMN_NUMBER },
	[COL_SELF] = { .key = "self", .heading = "self", .type = COLUMN_NUMBER },
	[COL_CSV_REMARK] = { .key = "remark", .flags = CSV_ONLY },
	[COL_STATUS] = { .key = "status", .flags = JSON_ONLY },
	[COL_REASON] = { .key = "reason", .flags = JSON_ONLY },
	[COL_MODE] = { .key = "mode", .flags = JSON_ONLY },
	[COL_MARKS] = { .key = "marks", .type = COLUMN_JSON, .flags = JSON_ONLY | OPTIONAL },
	[COL_SHOWN_EVENT] = { .heading = "event" },
	[COL_REMARK] = { .heading = "" },
};

/* @names has the names of the regions from the top down to this one. */
static void set_path(struct table *table, const struct pmc_region *region, const char *const *names)
{
	json_object *array = table_json(table, COL_PATH, json_new_array());
	char *path = NULL;

	for (size_t i = 0; i <= region->depth; i++) {
		json_put_text(array, NULL, names[i]);
		append_item(&path, "/", names[i]);
	}
	table_text(table, COL_CSV_PATH, path);
	free(path);
}

static void set_region(struct table *table, const struct pmc_region *region, bool first_row)
{
	table_text(table, COL_KIND, "region");
	table_text(table, COL_REGION, region->name);
	table_number(table, COL_DEPTH, region->depth, 0);
	table_number(table, COL_CALLS, region->calls, 0);
	table_number(table, COL_UNFINISHED, region->unfinished, 0);
	table_number(table, COL_THREADS, region->threads, 0);
	if (region->tid) {
		char *thread = format("%s-%d", region->comm, region->tid);

		table_text(table, COL_THREAD, thread);
		table_text(table, COL_CSV_THREAD, thread);
		table_text(table, COL_SHOWN_THREAD, first_row ? thread : NULL);
		free(thread);
	}
	if (first_row) {
		table_printf(table, COL_SHOWN_REGION, "%*s%s", 2 * region->depth, "", region->name);
		table_number(table, COL_SHOWN_CALLS, region->calls, 0);
	}
}

static void set_event(struct table *table, const struct pmc_event_info *event)
{
	table_text(table, COL_EVENT, event->name);
	table_text(table, COL_UNIT, event->unit);
	table_text(table, COL_MODE, mode_name(event_mode(event, false)));
	table_printf(table, COL_SHOWN_EVENT, "%s%s%s", event->unit, *event->unit ? " " : "",
		     event->name);
}

static void set_value(struct table *table, size_t column, uint64_t value, unsigned int status)
{
	if (value == PMC_NO_VALUE)
		table_placeholder(table, column, missing_value(status));
	else
		table_number(table, column, value, 0);
}

static void set_count(struct table *table, const struct pmc_region_count *count)
{
	const char *status = pmc_status_name(count->status);
	struct count label = {};
	char *remark;

	set_value(table, COL_INCLUSIVE, count->inclusive, count->status);
	set_value(table, COL_SELF, count->self, count->status);
	table_text(table, COL_STATUS, status);
	table_text(table, COL_REASON, reason_or_null(count->reason));
	if (count->status == PMC_STATUS_EXACT)
		return;
	table_printf(table, COL_CSV_REMARK, "%s: %s", status, reason_name(count->reason));
	PMC_MERGE_STATUS(&label, count);
	remark = describe_marks(&label);
	table_marks(table, COL_MARKS, label.marks);
	table_text(table, COL_REMARK, remark);
	free(remark);
}

static void print_tree(const struct pmc_region_list *list, const struct pmc_events *events,
		       struct output *output)
{
	struct table *table = table_new(output, columns, ARRAY_SIZE(columns), NULL);
	const char *names[PMC_REGION_MAX_DEPTH];
	const struct pmc_region *region;

	for (size_t i = 0; (region = pmc_region_list_get(list, i)); i++) {
		names[region->depth] = region->name;
		for (size_t event = 0; event < pmc_events_count(events); event++) {
			set_path(table, region, names);
			set_region(table, region, !event);
			set_event(table, pmc_events_get(events, event));
			set_count(table, pmc_region_list_reading(list, i, event));
			table_end_row(table);
		}
	}
	table_end(table);
}

void regions_print(struct regions *regions, struct output *output, bool per_thread)
{
	unsigned int flags = per_thread ? PMC_REGIONS_PER_THREAD : 0;
	struct pmc_region_list *list;
	const char *first;
	uint64_t errors;

	list = checked_object(pmc_regions_read(regions->collector, flags));
	errors = pmc_region_list_errors(list, &first);
	if (pmc_region_list_get(list, 0))
		print_tree(list, regions->events, output);
	else if (!errors)
		warnx("the command marked no region; it must call pmc_region_begin() with %s set",
		      PMC_REGIONS_VARIABLE);
	output_flush(output);
	if (errors == 1)
		warnx("a marker failed: %s", first);
	else if (errors)
		warnx("%lu markers failed; the first: %s", errors, first);
	pmc_region_list_free(list);
	pmc_regions_close(regions->collector);
	free(regions);
}
