// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of stat --regions: one for each event and each metric of each region. */
#include <stdlib.h>

#include "count/results.h"
#include "output/table.h"

enum {
	COL_SHOWN_THREAD, COL_SHOWN_REGION, COL_SHOWN_CALLS, COL_KIND, COL_CSV_THREAD, COL_CSV_PATH,
	COL_DEPTH, COL_REGION, COL_PATH, COL_THREAD, COL_CALLS, COL_UNFINISHED, COL_THREADS,
	COL_EVENT, COL_UNIT, COL_INCLUSIVE, COL_SELF, COL_CSV_REMARK, COL_STATUS, COL_REASON,
	COL_MODE, COL_SELF_REASON, COL_VARIANCE, COL_MEDIAN, COL_MIN, COL_MAX, COL_NET, COL_MARKS,
	COL_SHOWN_EVENT, COL_BAR, COL_SHOWN_SPREAD, COL_REMARK,
};

/* People see the region only in the first of its lines. */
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
	[COL_SELF_REASON] = { .key = "self-reason", .flags = JSON_ONLY | OPTIONAL },
	[COL_VARIANCE] = { .key = "variance", .type = COLUMN_PERCENT, .flags = OPTIONAL },
	[COL_MEDIAN] = { .key = "median", .type = COLUMN_NUMBER, .flags = OPTIONAL },
	[COL_MIN] = { .key = "min", .type = COLUMN_NUMBER, .flags = OPTIONAL },
	[COL_MAX] = { .key = "max", .type = COLUMN_NUMBER, .flags = OPTIONAL },
	[COL_NET] = { .key = "net", .type = COLUMN_BOOL, .flags = JSON_ONLY | OPTIONAL },
	[COL_MARKS] = { .key = "marks", .type = COLUMN_JSON, .flags = JSON_ONLY | OPTIONAL },
	[COL_SHOWN_EVENT] = { .heading = "event" },
	[COL_BAR] = { .heading = "" },
	[COL_SHOWN_SPREAD] = { .heading = "" },
	[COL_REMARK] = { .heading = "" },
};

struct printer {
	const struct results *results;
	struct output *output;
	struct table *table;
	const struct region *region;
	struct mean inclusive, self;
	bool first_line;
};

static void put_names(json_object *array, const struct region *region)
{
	if (region->parent)
		put_names(array, region->parent);
	json_put_text(array, NULL, region->name);
}

static void set_mean(struct table *table, size_t column, double mean)
{
	table_number(table, column, mean, mean == floor(mean) ? 0 : 2);
}

static void set_region(struct printer *printer)
{
	const struct entries *entries = &printer->inclusive.entries;
	const struct region *region = printer->region;
	struct table *table = printer->table;

	table_text(table, COL_KIND, "region");
	table_text(table, COL_REGION, region->name);
	table_text(table, COL_CSV_PATH, region->path);
	put_names(table_json(table, COL_PATH, json_new_array()), region);
	table_number(table, COL_DEPTH, region->depth, 0);
	set_mean(table, COL_CALLS, entries->calls);
	set_mean(table, COL_UNFINISHED, entries->unfinished);
	set_mean(table, COL_THREADS, entries->threads);
	if (printer->results->request->regions->net)
		table_bool(table, COL_NET, true);
	if (region->thread) {
		table_text(table, COL_THREAD, region->thread);
		table_text(table, COL_CSV_THREAD, region->thread);
	}
	if (printer->first_line) {
		table_text(table, COL_SHOWN_THREAD, region->thread);
		table_printf(table, COL_SHOWN_REGION, "%*s%s", 2 * region->depth, "", region->name);
		set_mean(table, COL_SHOWN_CALLS, entries->calls);
	}
	printer->first_line = false;
}

static void set_value(struct table *table, size_t column, struct count count, int decimals)
{
	if (has_value(&count))
		table_number(table, column, count.value, decimals);
	else
		table_placeholder(table, column, missing_value(count.status));
}

/* A metric may lack only its value for self, as when the region has no work of its own. */
static void set_status(struct table *table, struct count inclusive, struct count self)
{
	bool lacks_self = has_value(&inclusive) && !has_value(&self);
	struct count label = lacks_self ? inclusive : count_merge_marks(inclusive, self);
	const char *status = pmc_status_name(label.status);
	char *remark = describe_marks(&label);

	table_text(table, COL_STATUS, status);
	table_text(table, COL_REASON, reason_or_null(label.reason));
	table_marks(table, COL_MARKS, label.marks);
	if (remark)
		table_printf(table, COL_CSV_REMARK, "%s: %s", status, reason_name(label.reason));
	if (lacks_self) {
		table_text(table, COL_SELF_REASON, reason_name(self.reason));
		append_item(&remark, "; ", "self");
		append_item(&remark, ": ", reason_text(self.reason));
	}
	table_text(table, COL_REMARK, remark);
	free(remark);
}

/* That of the inclusive count. */
static void set_spread(const struct printer *printer, const struct summary *spread)
{
	char *text = describe_spread(printer->output, spread, 0);
	struct table *table = printer->table;

	table_number(table, COL_VARIANCE, percent_error(spread), 2);
	table_number(table, COL_MEDIAN, spread->count ? spread->median : NAN, 0);
	table_number(table, COL_MIN, spread->count ? spread->min : NAN, 0);
	table_number(table, COL_MAX, spread->count ? spread->max : NAN, 0);
	table_text(table, COL_SHOWN_SPREAD, text);
	free(text);
}

static void end_line(struct printer *printer, struct count inclusive, struct count self,
		     const struct summary *spread, int decimals)
{
	set_region(printer);
	set_value(printer->table, COL_INCLUSIVE, inclusive, decimals);
	set_value(printer->table, COL_SELF, self, decimals);
	set_status(printer->table, inclusive, self);
	if (printer->results->repeated)
		set_spread(printer, spread);
	table_end_row(printer->table);
}

static void print_event(struct printer *printer, size_t index)
{
	const struct request *request = printer->results->request;
	const struct pmc_event_info *event = pmc_events_get(request->events, index);
	struct table *table = printer->table;

	table_text(table, COL_EVENT, event->name);
	table_text(table, COL_UNIT, event->unit);
	table_text(table, COL_MODE, mode_name(event_mode(event, false)));
	table_printf(table, COL_SHOWN_EVENT, "%s%s%s", event->unit, *event->unit ? " " : "",
		     request_shown_name(request, index));
	end_line(printer, printer->inclusive.counts[index], printer->self.counts[index],
		 &printer->inclusive.spreads[index], 0);
}

static void print_metric(struct printer *printer, const struct metric *metric)
{
	const struct mean *inclusive = &printer->inclusive, *self = &printer->self;
	struct count whole = metric_evaluate(metric, inclusive->counts, inclusive->times.elapsed);
	struct table *table = printer->table;

	table_text(table, COL_EVENT, metric->name);
	table_text(table, COL_UNIT, "metric");
	table_printf(table, COL_SHOWN_EVENT, "%s%s%s", metric->unit, *metric->unit ? " " : "",
		     metric_shown_name(metric));
	if (metric->share)
		table_bar(table, COL_BAR, whole.value);
	end_line(printer, whole, metric_evaluate(metric, self->counts, self->times.elapsed),
		 &(struct summary){},
		 printer->output->form == FORM_PEOPLE ? metric_shown_decimals(metric) : 6);
}

static void print_lines(struct printer *printer)
{
	const struct request *request = printer->results->request;

	printer->first_line = true;
	for (size_t i = 0; !request->metric_only && i < pmc_events_count(request->events); i++)
		if (request_shows_event(request, i, printer->output))
			print_event(printer, i);
	for (size_t i = 0; i < request->metrics.count; i++)
		print_metric(printer, &request->metrics.list[i]);
}

void region_table_print(const struct results *results, struct output *output)
{
	const struct regions *regions = results->request->regions;
	struct printer printer = {
		.results = results,
		.output = output,
		.table = table_new(output, columns, ARRAY_SIZE(columns), NULL),
	};

	while ((printer.region = regions_next(regions, printer.region))) {
		struct row like = { .region = printer.region->number };

		printer.inclusive = mean_of_runs(results->runs, results->nr_runs, &like);
		like.self = true;
		printer.self = mean_of_runs(results->runs, results->nr_runs, &like);
		if (printer.inclusive.found)
			print_lines(&printer);
		mean_free(&printer.inclusive);
		mean_free(&printer.self);
	}
	table_end(printer.table);
	if (regions->net && regions->top.first_child)
		output_prose(output,
			     "\n The regions' counts are net of the markers' measured cost.\n");
	if (results->request->topdown_level)
		output_prose(output, "\n");
	output_flush(output);
}
