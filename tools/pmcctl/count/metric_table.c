// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --metric-only: a line for each target. The columns are the metrics, or if there are none the
 * figures that would stand beside the events.
 */
#include <stdlib.h>
#include <string.h>

#include "count/figures.h"
#include "count/results.h"
#include "count/topology.h"
#include "output/table.h"
#include "util/lookup.h"

/* The values come after these, and then the labels of those that are not exact. */
enum {
	COL_CSV_TIME, COL_INTERVAL, COL_SHOWN_TIME, COL_CSV_TARGET, COL_TARGET, COL_CSV_CPUS,
	COL_CPUS, COL_CGROUP, NR_LEADING
};

enum { COL_CSV_LABELS, COL_LABELS, COL_REMARK, NR_TRAILING };

/* lay_out() gives these the keys that apply. With no key and no heading, a column is in no form. */
static const struct column leading[NR_LEADING] = {
	[COL_CSV_TIME] = { .flags = CSV_ONLY },
	[COL_INTERVAL] = { .type = COLUMN_NUMBER, .flags = JSON_ONLY | OPTIONAL },
	[COL_SHOWN_TIME] = { .heading = "time", .flags = ALIGN_RIGHT },
	[COL_CSV_TARGET] = { .flags = CSV_ONLY },
	[COL_TARGET] = { .flags = JSON_ONLY },
	[COL_CSV_CPUS] = { .heading = "cpus", .type = COLUMN_ID, .flags = CSV_ONLY },
	[COL_CPUS] = { .type = COLUMN_ID, .flags = JSON_ONLY },
};

/* perf ends each line of CSV with a separator, which leaves a field for the labels. */
static const struct column trailing[NR_TRAILING] = {
	[COL_CSV_LABELS] = { .key = "", .flags = CSV_ONLY },
	[COL_LABELS] = { .key = "inexact", .type = COLUMN_JSON, .flags = JSON_ONLY | OPTIONAL },
	[COL_REMARK] = { .heading = "" },
};

struct layout {
	const struct results *results;
	struct column *columns;
	size_t nr_columns;
	size_t *sources;	/* for each value, the index of its metric or event */
	size_t nr_values;
	struct hash headings;	/* interned */
};

/* What is wrong with one line's values, in each form. */
struct labels {
	char *csv;
	json_object *json;
	char *remark;
};

bool metric_table_is_empty(const struct request *request)
{
	for (size_t i = 0; i < pmc_events_count(request->events); i++)
		if (figure_heading(request, i))
			return false;
	return !request->metrics.count;
}

/* A heading is a JSON key too, so it must differ from the others. */
static const char *claim_heading(struct layout *layout, const char *name)
{
	const char *heading = intern(name);

	for (int number = 2; hash_get(&layout->headings, KEY(heading, 0)); number++)
		heading = intern_format("%s (%d)", name, number);
	return hash_put(&layout->headings, KEY(heading, 0), (void *)heading);
}

static void add_column(struct layout *layout, struct column column)
{
	*APPEND(layout->columns, layout->nr_columns) = column;
}

static void add_value(struct layout *layout, const char *name, size_t source)
{
	const char *heading = claim_heading(layout, name);

	add_column(layout, (struct column){ heading, heading, .type = COLUMN_NUMBER });
	*APPEND(layout->sources, layout->nr_values) = source;
}

static void add_leading_columns(struct layout *layout)
{
	enum split split = layout->results->request->split;
	const char *key = split_key(split);
	struct column *columns;

	for (size_t i = 0; i < NR_LEADING; i++)
		add_column(layout, leading[i]);
	columns = layout->columns;
	columns[COL_INTERVAL].key = claim_heading(layout, "interval");
	if (layout->results->period != PERIOD_WHOLE)
		columns[COL_CSV_TIME].key = "time";
	if (split != SPLIT_NONE) {
		columns[COL_CSV_TARGET].key = split == SPLIT_THREADS ? "comm-pid" : key;
		columns[COL_CSV_TARGET].heading = key;
		columns[COL_TARGET].key = claim_heading(layout, key);
	}
	if (layout->results->request->targets.scope == SCOPE_CGROUPS) {
		columns[COL_CGROUP].key = claim_heading(layout, "cgroup");
		columns[COL_CGROUP].heading = "cgroup";
	}
	if (split > SPLIT_CPUS) {
		columns[COL_CSV_CPUS].key = "cpus";
		columns[COL_CPUS].key = claim_heading(layout, "aggregate-number");
	}
}

static void lay_out(struct layout *layout)
{
	const struct request *request = layout->results->request;

	add_leading_columns(layout);
	claim_heading(layout, trailing[COL_LABELS].key);
	for (size_t i = 0; i < request->metrics.count; i++)
		add_value(layout, request->metrics.list[i].name, i);
	for (size_t i = 0; !request->metrics.count && i < pmc_events_count(request->events); i++)
		if (figure_heading(request, i))
			add_value(layout, figure_heading(request, i), i);
	for (size_t i = 0; i < NR_TRAILING; i++)
		add_column(layout, trailing[i]);
}

static void set_leading_cells(const struct results *results, struct table *table,
			      const struct row *row)
{
	double seconds = (double)results->time_ns / NSEC_PER_SEC;
	enum split split = results->request->split;
	char *name = row_name(row, split);

	if (results->period == PERIOD_INTERVAL) {
		table_printf(table, COL_CSV_TIME, "%16.9f", seconds);
		table_number(table, COL_INTERVAL, seconds, 9);
		table_printf(table, COL_SHOWN_TIME, "%*.3f", TIME_WIDTH, seconds);
	} else {
		table_printf(table, COL_CSV_TIME, "%16s", "summary");
	}
	table_text(table, COL_CSV_TARGET, name);
	table_text(table, COL_TARGET, split == SPLIT_CPUS ? name + strlen("CPU") : name);
	table_text(table, COL_CGROUP, targets_cgroup(&results->request->targets, row->set));
	if (row->nr_cpus) {
		table_number(table, COL_CSV_CPUS, row->nr_cpus, 0);
		table_number(table, COL_CPUS, row->nr_cpus, 0);
	}
	free(name);
}

static struct count value_of(const struct figures *figures, size_t source)
{
	const struct metrics *metrics = &figures->request->metrics;
	const struct mean *mean = figures->mean;
	struct derived figure;

	if (metrics->count)
		return metric_evaluate(&metrics->list[source], mean->counts, mean->times.elapsed);
	figure = figure_for_people(figures, source);
	if (!has_value(&mean->counts[source]))
		return mean->counts[source];
	if (figure.approximate && has_value(&figure.count))
		return count_mark(figure.count, PMC_STATUS_ESTIMATED, REASON_TIME_OF_MODE);
	return figure.count;
}

static void add_label(struct labels *labels, const char *heading, const struct count *count)
{
	const char *status = pmc_status_name(count->status), *reason = reason_name(count->reason);
	char *csv = format("%s: %s: %s", heading, status, reason), *marks = describe_marks(count);
	char *remark = format("%s: %s", heading, marks);
	json_object *label;

	if (!labels->json)
		labels->json = json_new();
	label = json_put_object(labels->json, heading);
	json_put_text(label, "status", status);
	json_put_text(label, "reason", reason);
	json_put(label, "marks", json_marks(count->marks));
	append_item(&labels->csv, "; ", csv);
	append_item(&labels->remark, "; ", remark);
	free(remark);
	free(marks);
	free(csv);
}

static void print_row(const struct layout *layout, struct table *table, const struct row *row,
		      int decimals)
{
	const struct results *results = layout->results;
	struct mean mean = mean_of_runs(results->runs, results->nr_runs, row);
	struct figures figures = figures_of(results->request, &mean);
	size_t column = NR_LEADING;
	struct labels labels = {};

	set_leading_cells(results, table, row);
	for (size_t i = 0; i < layout->nr_values; i++, column++) {
		struct count count = value_of(&figures, layout->sources[i]);

		table_number(table, column, count.value, decimals);
		if (!is_exact(&count))
			add_label(&labels, layout->columns[column].key, &count);
	}
	if (labels.json) {
		table_text(table, column + COL_CSV_LABELS, labels.csv);
		table_json(table, column + COL_LABELS, labels.json);
		table_printf(table, column + COL_REMARK, "# %s", labels.remark);
		table_colour(table, column + COL_REMARK, "brown");
	}
	table_end_row(table);
	free(labels.remark);
	free(labels.csv);
	mean_free(&mean);
}

void metric_table_print(const struct results *results, struct output *output)
{
	struct layout layout = { .results = results };
	const struct snapshot *run = results->runs;
	struct table *table;

	lay_out(&layout);
	table = table_new(output, layout.columns, layout.nr_columns, NULL);
	if (!results->continued)
		table_csv_header(table);
	for (size_t i = 0; i < run->nr_rows && !run->rows[i].region; i++)
		print_row(&layout, table, &run->rows[i], output->form == FORM_PEOPLE ? 3 : 6);
	table_end(table);
	free(layout.headings.slots);
	free(layout.sources);
	free(layout.columns);
}
