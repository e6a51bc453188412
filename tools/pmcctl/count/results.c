// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The lines of stat and stop: one for each event and each metric of each target. People and JSON
 * get a table. CSV does not, because perf's has further lines that fit no set of columns.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "count/figures.h"
#include "count/results.h"
#include "count/topology.h"
#include "output/csv.h"
#include "output/table.h"

struct printer {
	const struct results *results;
	struct output *output;
	struct table *table;		/* NULL for CSV */
	const struct row *row;
	struct mean mean;		/* of the row */
	struct figures figures;
	char *target;			/* the row's name; NULL if the counts are not split */
	const char *cgroup;		/* the row's, or NULL */
};

/* perf gives the task clock in milliseconds, and its other times in nanoseconds. */
static bool is_in_msec(const struct pmc_event_info *event)
{
	return !strcmp(event->canonical, "task-clock");
}

static const char *unit_of(const struct pmc_event_info *event)
{
	return is_in_msec(event) ? "msec" : event->unit;
}

static int decimals_of(const struct pmc_event_info *event)
{
	return is_in_msec(event) ? 2 : 0;
}

/* CSV, in the columns that perf stat writes */

static void csv_prefix(const struct printer *printer)
{
	const struct results *results = printer->results;

	if (results->period == PERIOD_INTERVAL)
		csv_number(printer->output, "%16.9Lf",
			   (long double)results->time_ns / NSEC_PER_SEC);
	if (results->period == PERIOD_SUMMARY)
		csv_number(printer->output, "%16s", "summary");
	if (printer->target)
		csv_text(printer->output, printer->target);
	if (printer->row->nr_cpus)
		csv_number(printer->output, "%u", printer->row->nr_cpus);
}

/* perf has no column for a status, so an inexact value's follows the unit in the last column. */
static void csv_last_column(struct output *output, const char *unit,
			    const struct count *count)
{
	char *text = unit ? format("%s", unit) : NULL;

	if (!is_exact(count)) {
		append_item(&text, ": ", pmc_status_name(count->status));
		append_item(&text, ": ", reason_name(count->reason));
	}
	csv_text(output, text);
	csv_end(output);
	free(text);
}

static void csv_skip(struct output *output, int columns)
{
	while (columns--)
		csv_text(output, NULL);
}

/* As in perf, a figure of its own gets a line on which the event's columns are empty. */
static void csv_figure(const struct printer *printer, struct count count, const char *unit,
		       int decimals)
{
	csv_prefix(printer);
	csv_skip(printer->output, 3);
	if (printer->cgroup)
		csv_text(printer->output, printer->cgroup);
	csv_skip(printer->output, printer->results->repeated ? 3 : 2);
	csv_real(printer->output, count.value, decimals);
	csv_last_column(printer->output, unit, &count);
}

static void csv_spread(const struct printer *printer, const struct summary *spread, int decimals)
{
	csv_figure(printer, count_exact(spread->median), "median", decimals);
	csv_figure(printer, count_exact(spread->min), "min", decimals);
	csv_figure(printer, count_exact(spread->max), "max", decimals);
}

static void csv_event(const struct printer *printer, size_t index, const struct count *count,
		      const struct summary *spread)
{
	const struct request *request = printer->results->request;
	const struct pmc_event_info *event = pmc_events_get(request->events, index);
	struct derived figure = figure_for_programs(&printer->figures, index);
	double error = percent_error(spread);
	bool repeated = printer->results->repeated;
	struct output *output = printer->output;

	csv_prefix(printer);
	if (has_value(count))
		csv_real(output, count->value, decimals_of(event));
	else
		csv_text(output, missing_value(count->status));
	csv_text(output, unit_of(event));
	csv_text(output, event->name);
	if (printer->cgroup)
		csv_text(output, printer->cgroup);
	if (repeated && isfinite(error))
		csv_number(output, "%.2f%%", error);
	else if (repeated)
		csv_text(output, NULL);
	csv_number(output, "%" PRIu64, count->running_ns);
	csv_real(output, percent_running(count), 2);
	csv_real(output, figure.count.value, 3);
	csv_last_column(output, figure.unit, count);
	if (repeated && spread->count)
		csv_spread(printer, spread, decimals_of(event));
}

/* The table, whose JSON has perf's keys and then pmcctl's */

enum {
	COL_INTERVAL, COL_THREAD, COL_CPU, COL_CORE, COL_DIE, COL_SOCKET, COL_NODE, COL_CPUS,
	COL_VALUE, COL_SHOWN_TIME, COL_SHOWN_TARGET, COL_SHOWN_CPUS, COL_SHOWN_VALUE, COL_UNIT,
	COL_EVENT, COL_SHOWN_NAME, COL_CGROUP, COL_VARIANCE, COL_RUNTIME, COL_RUNNING,
	COL_METRIC_VALUE, COL_METRIC_UNIT, COL_STATUS, COL_REASON, COL_MODE, COL_MEDIAN, COL_MIN,
	COL_MAX, COL_MARKS, COL_BAR, COL_SHOWN_SPREAD, COL_REMARK,
};

static const struct column columns[] = {
	[COL_INTERVAL] = { .key = "interval", .type = COLUMN_NUMBER, .flags = OPTIONAL },
	/* These six are in the order of enum split. */
	[COL_THREAD] = { .key = "thread", .flags = OPTIONAL },
	[COL_CPU] = { .key = "cpu", .flags = OPTIONAL },
	[COL_CORE] = { .key = "core", .flags = OPTIONAL },
	[COL_DIE] = { .key = "die", .flags = OPTIONAL },
	[COL_SOCKET] = { .key = "socket", .flags = OPTIONAL },
	[COL_NODE] = { .key = "node", .flags = OPTIONAL },
	[COL_CPUS] = { .key = "aggregate-number", .type = COLUMN_NUMBER, .flags = OPTIONAL },
	[COL_VALUE] = { .key = "counter-value", .flags = OPTIONAL },
	[COL_SHOWN_TIME] = { .heading = "", .flags = ALIGN_RIGHT },
	[COL_SHOWN_TARGET] = { .heading = "" },
	[COL_SHOWN_CPUS] = { .heading = "", .flags = ALIGN_RIGHT },
	[COL_SHOWN_VALUE] = { .heading = "", .type = COLUMN_NUMBER, .min_width = VALUE_WIDTH },
	[COL_UNIT] = { .key = "unit", .heading = "", .flags = OPTIONAL },
	[COL_EVENT] = { .key = "event", .flags = OPTIONAL },
	[COL_SHOWN_NAME] = { .heading = "" },
	[COL_CGROUP] = { .key = "cgroup", .heading = "", .flags = OPTIONAL },
	[COL_VARIANCE] = { .key = "variance", .type = COLUMN_PERCENT, .flags = OPTIONAL },
	[COL_RUNTIME] = { .key = "event-runtime", .type = COLUMN_NUMBER, .flags = OPTIONAL },
	[COL_RUNNING] = { .key = "pcnt-running", .type = COLUMN_PERCENT, .flags = OPTIONAL },
	[COL_METRIC_VALUE] = { .key = "metric-value", .type = COLUMN_NUMBER },
	[COL_METRIC_UNIT] = { .key = "metric-unit" },
	[COL_STATUS] = { .key = "status" },
	[COL_REASON] = { .key = "reason" },
	[COL_MODE] = { .key = "mode", .heading = "", .flags = OPTIONAL },
	[COL_MEDIAN] = { .key = "median", .type = COLUMN_NUMBER, .flags = OPTIONAL },
	[COL_MIN] = { .key = "min", .type = COLUMN_NUMBER, .flags = OPTIONAL },
	[COL_MAX] = { .key = "max", .type = COLUMN_NUMBER, .flags = OPTIONAL },
	[COL_MARKS] = { .key = "marks", .type = COLUMN_JSON, .flags = JSON_ONLY | OPTIONAL },
	[COL_BAR] = { .heading = "" },
	[COL_SHOWN_SPREAD] = { .heading = "" },
	[COL_REMARK] = { .heading = "" },
};

static void set_time_and_target(const struct printer *printer)
{
	const struct results *results = printer->results;
	double seconds = (double)results->time_ns / NSEC_PER_SEC;
	unsigned int nr_cpus = printer->row->nr_cpus;
	enum split split = results->request->split;
	struct table *table = printer->table;

	if (results->period == PERIOD_INTERVAL) {
		table_number(table, COL_INTERVAL, seconds, 9);
		table_printf(table, COL_SHOWN_TIME, "%*.3f", TIME_WIDTH, seconds);
	}
	if (split != SPLIT_NONE)
		table_text(table, COL_THREAD + split - SPLIT_THREADS,
			   printer->target + (split == SPLIT_CPUS ? strlen("CPU") : 0));
	table_text(table, COL_SHOWN_TARGET, printer->target);
	if (printer->cgroup)
		table_text(table, COL_CGROUP, printer->cgroup);
	if (nr_cpus) {
		table_number(table, COL_CPUS, nr_cpus, 0);
		table_printf(table, COL_SHOWN_CPUS, "%u CPU%s", nr_cpus, plural(nr_cpus));
	}
}

/* A figure is shown if it is exact, or if rotation alone made it an estimate. */
static char *describe_figure(const struct derived *figure, const struct count *count)
{
	bool rotated = figure->count.marks == PMC_MARK_ESTIMATED &&
		       figure->count.reason == PMC_REASON_ROTATED;

	if (!figure->unit || !(is_exact(&figure->count) || rotated))
		return NULL;
	return format("%8.3Lf %s%s", figure->count.value, figure->unit,
		      rotated && is_exact(count) ? "; estimated" : "");
}

/* Frees @remark, which may be NULL. */
static void set_status(struct table *table, const struct count *count, char *remark)
{
	char *marks = describe_marks(count);

	table_text(table, COL_STATUS, pmc_status_name(count->status));
	table_text(table, COL_REASON, reason_or_null(count->reason));
	table_marks(table, COL_MARKS, count->marks);
	if (marks) {
		append_item(&remark, "; ", marks);
		table_colour(table, COL_REMARK, "brown");
	}
	if (remark)
		table_printf(table, COL_REMARK, "# %s", remark);
	free(remark);
	free(marks);
}

/* Sets the cells that an event and a metric have in common, and ends the row. */
static void end_row(const struct printer *printer, const char *name, const struct count *count,
		    int decimals, struct derived figure)
{
	struct table *table = printer->table;

	set_time_and_target(printer);
	if (has_value(count))
		table_number(table, COL_SHOWN_VALUE, count->value, decimals);
	else
		table_placeholder(table, COL_SHOWN_VALUE, missing_value(count->status));
	table_text(table, COL_SHOWN_NAME, name);
	table_number(table, COL_METRIC_VALUE, figure.count.value, 6);
	table_text(table, COL_METRIC_UNIT, figure.unit ? figure.unit : "");
	table_end_row(table);
}

static void set_spread(const struct printer *printer, const struct summary *spread, int decimals)
{
	char *text = describe_spread(printer->output, spread, decimals);
	struct table *table = printer->table;

	table_number(table, COL_VARIANCE, percent_error(spread), 2);
	table_number(table, COL_MEDIAN, spread->count ? spread->median : NAN, 6);
	table_number(table, COL_MIN, spread->count ? spread->min : NAN, 6);
	table_number(table, COL_MAX, spread->count ? spread->max : NAN, 6);
	table_text(table, COL_SHOWN_SPREAD, text);
	free(text);
}

static void event_row(const struct printer *printer, size_t index, const struct count *count,
		      const struct summary *spread)
{
	const struct request *request = printer->results->request;
	const struct pmc_event_info *event = pmc_events_get(request->events, index);
	struct derived figure = printer->output->form == FORM_PEOPLE ?
				figure_for_people(&printer->figures, index) :
				figure_for_programs(&printer->figures, index);
	struct table *table = printer->table;

	if (has_value(count))
		table_printf(table, COL_VALUE, "%.6Lf", count->value);
	else
		table_text(table, COL_VALUE, missing_value(count->status));
	table_text(table, COL_UNIT, unit_of(event));
	table_text(table, COL_EVENT, event->name);
	table_number(table, COL_RUNTIME, count->running_ns, 0);
	table_number(table, COL_RUNNING, percent_running(count), 2);
	table_text(table, COL_MODE,
		   mode_name(event_mode(event, is_system_wide(&request->targets))));
	if (printer->results->repeated)
		set_spread(printer, spread, decimals_of(event));
	set_status(table, count, describe_figure(&figure, count));
	end_row(printer, request_shown_name(request, index), count, decimals_of(event), figure);
}

/* From the runs' snapshots to the lines */

static void convert_to_msec(struct count *count, struct summary *spread)
{
	*count = count_scale(*count, 1, NSEC_PER_MSEC);
	spread->mean /= NSEC_PER_MSEC;
	spread->deviation /= NSEC_PER_MSEC;
	spread->median /= NSEC_PER_MSEC;
	spread->min /= NSEC_PER_MSEC;
	spread->max /= NSEC_PER_MSEC;
}

static void print_event(const struct printer *printer, size_t index)
{
	struct summary spread = printer->mean.spreads[index];
	struct count count = printer->mean.counts[index];

	if (is_in_msec(pmc_events_get(printer->results->request->events, index)))
		convert_to_msec(&count, &spread);
	if (printer->table)
		event_row(printer, index, &count, &spread);
	else
		csv_event(printer, index, &count, &spread);
}

static void print_metric(const struct printer *printer, const struct metric *metric)
{
	const struct mean *mean = &printer->mean;
	struct count count = metric_evaluate(metric, mean->counts, mean->times.elapsed);

	if (!printer->table) {
		csv_figure(printer, count, metric->name, 6);
		return;
	}
	if (printer->output->form == FORM_PEOPLE)
		table_text(printer->table, COL_UNIT, metric->unit);
	if (metric->share)
		table_bar(printer->table, COL_BAR, count.value);
	set_status(printer->table, &count, NULL);
	end_row(printer, metric_shown_name(metric), &count, metric_shown_decimals(metric),
		(struct derived){ .count = count, .unit = metric->name });
}

static void print_target(struct printer *printer, const struct row *row)
{
	const struct results *results = printer->results;
	const struct request *request = results->request;

	printer->row = row;
	printer->target = row_name(row, request->split);
	printer->cgroup = targets_cgroup(&request->targets, row->set);
	printer->mean = mean_of_runs(results->runs, results->nr_runs, row);
	printer->figures = figures_of(request, &printer->mean);
	for (size_t i = 0; i < pmc_events_count(request->events); i++)
		if (request_shows_event(request, i, printer->output))
			print_event(printer, i);
	for (size_t i = 0; i < request->metrics.count; i++)
		print_metric(printer, &request->metrics.list[i]);
	mean_free(&printer->mean);
	free(printer->target);
}

static void print_targets(const struct results *results, struct output *output)
{
	struct printer printer = { .results = results, .output = output };
	const struct snapshot *run = results->runs;

	if (output->form != FORM_CSV)
		printer.table = table_new(output, columns, ARRAY_SIZE(columns), NULL);
	for (size_t i = 0; i < run->nr_rows && !run->rows[i].region; i++)
		print_target(&printer, &run->rows[i]);
	if (printer.table)
		table_end(printer.table);
}

static void print_results(const struct results *results, struct output *output)
{
	if (results->period != PERIOD_INTERVAL)
		prose_title(results, output);
	if (results->request->metric_only)
		metric_table_print(results, output);
	else
		print_targets(results, output);
	if (results->period != PERIOD_INTERVAL)
		prose_times(results, output);
	if (results->period != PERIOD_INTERVAL && !results->request->regions)
		advice_print(results, output);
	output_flush(output);
}

static void print_groups_of_cpus(const struct results *results, struct output *output)
{
	struct snapshot *runs = new_array(results->nr_runs, sizeof(*runs));
	const struct request *request = results->request;
	struct results groups = *results;

	for (size_t i = 0; i < results->nr_runs; i++) {
		runs[i] = topology_add_up(&results->runs[i], request->split);
		snapshot_count_times(&runs[i], request->events);
	}
	groups.runs = runs;
	print_results(&groups, output);
	for (size_t i = 0; i < results->nr_runs; i++)
		snapshot_free(&runs[i]);
	free(runs);
}

void results_print(const struct results *results, struct output *output)
{
	if (results->request->split > SPLIT_CPUS)
		print_groups_of_cpus(results, output);
	else
		print_results(results, output);
}
