// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "count/regions.h"
#include "output/csv.h"
#include "output/table.h"

struct regions {
	const struct pmc_events *events;
	struct pmc_regions *collector;
};

/* One event in one region. */
struct line {
	const struct pmc_region *region;
	const char *const *names;	/* from the top down to the region's own */
	const char *thread;		/* "comm-tid", or NULL for the sum of all */
	const struct pmc_event_info *event;
	const struct pmc_region_count *count;
	bool first;			/* of its region */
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

static char *path_of(const struct line *line)
{
	char *path = NULL;

	for (size_t i = 0; i <= line->region->depth; i++)
		append_item(&path, "/", line->names[i]);
	return path;
}

static char *remark_on(const struct pmc_region_count *count)
{
	if (count->status == PMC_STATUS_EXACT)
		return format("%s", "");
	return format("%s: %s", pmc_status_name(count->status), reason_name(count->reason));
}

static void csv_count(struct output *output, const struct line *line, uint64_t value)
{
	if (value == PMC_NO_VALUE)
		csv_text(output, missing_value(line->count->status));
	else
		csv_number(output, "%lu", value);
}

static void csv_line(struct output *output, const struct line *line)
{
	char *path = path_of(line), *remark = remark_on(line->count);

	csv_text(output, "region");
	csv_text(output, line->thread);
	csv_text(output, path);
	csv_number(output, "%u", line->region->depth);
	csv_number(output, "%lu", line->region->calls);
	csv_number(output, "%u", line->region->threads);
	csv_text(output, line->event->name);
	csv_text(output, line->event->unit);
	csv_count(output, line, line->count->inclusive);
	csv_count(output, line, line->count->self);
	csv_text(output, remark);
	csv_end(output);
	free(remark);
	free(path);
}

static void json_count(json_object *object, const char *key, uint64_t value)
{
	if (value == PMC_NO_VALUE)
		json_put(object, key, NULL);
	else
		json_put_count(object, key, value);
}

static void json_line(struct output *output, const struct line *line)
{
	const struct pmc_region_count *count = line->count;
	json_object *object = json_new(), *path;

	json_put_text(object, "region", line->region->name);
	path = json_put_array(object, "path");
	for (size_t i = 0; i <= line->region->depth; i++)
		json_put_text(path, NULL, line->names[i]);
	if (line->thread)
		json_put_text(object, "thread", line->thread);
	json_put_count(object, "calls", line->region->calls);
	json_put_count(object, "unfinished", line->region->unfinished);
	json_put_count(object, "threads", line->region->threads);
	json_put_text(object, "event", line->event->name);
	json_put_text(object, "unit", line->event->unit);
	json_count(object, "inclusive", count->inclusive);
	json_count(object, "self", count->self);
	json_put_text(object, "status", pmc_status_name(count->status));
	json_put_text(object, "reason", reason_or_null(count->reason));
	json_put_text(object, "mode", mode_name(event_mode(line->event, false)));
	json_print_line(output->file, object);
}

static struct table *start_table(FILE *file)
{
	struct table *table = table_new(file);

	table_column(table, "thread", ALIGN_LEFT, 0);
	table_column(table, "region", ALIGN_LEFT, 0);
	table_column(table, "calls", ALIGN_RIGHT, 0);
	table_column(table, "inclusive", ALIGN_RIGHT, 0);
	table_column(table, "self", ALIGN_RIGHT, 0);
	table_column(table, "event", ALIGN_LEFT, 0);
	table_column(table, "", ALIGN_LEFT, 0);
	return table;
}

static void table_count(struct table *table, const struct line *line, uint64_t value)
{
	if (value == PMC_NO_VALUE)
		table_text(table, missing_value(line->count->status));
	else
		table_number(table, value, 0);
}

static void table_line(struct table *table, const struct line *line)
{
	const struct pmc_region *region = line->region;
	const char *unit = line->event->unit;

	table_row(table);
	table_text(table, line->first ? line->thread : NULL);
	if (line->first) {
		table_cell(table, "%*s%s", 2 * region->depth, "", region->name);
		table_number(table, region->calls, 0);
	} else {
		table_skip(table);
		table_skip(table);
	}
	table_count(table, line, line->count->inclusive);
	table_count(table, line, line->count->self);
	table_cell(table, "%s%s%s", unit, *unit ? " " : "", line->event->name);
	if (line->count->status != PMC_STATUS_EXACT)
		table_cell(table, "%s: %s", pmc_status_name(line->count->status),
			   reason_text(line->count->reason));
}

static void print_tree(const struct pmc_region_list *list, const struct pmc_events *events,
		       struct output *output)
{
	struct table *table = output->form == FORM_TABLE ? start_table(output->file) : NULL;
	const char *names[PMC_REGION_MAX_DEPTH];
	struct line line = { .names = names };

	for (size_t i = 0; (line.region = pmc_region_list_get(list, i)); i++) {
		const struct pmc_region *region = line.region;
		char *thread = region->tid ? format("%s-%d", region->comm, region->tid) : NULL;

		names[region->depth] = region->name;
		line.thread = thread;
		for (size_t event = 0; (line.event = pmc_events_get(events, event)); event++) {
			line.count = pmc_region_list_reading(list, i, event);
			line.first = !event;
			if (table)
				table_line(table, &line);
			else if (output->form == FORM_CSV)
				csv_line(output, &line);
			else
				json_line(output, &line);
		}
		free(thread);
	}
	if (table)
		table_print(table);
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
