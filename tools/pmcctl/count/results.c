// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The lines of stat and stop: one for each event and each metric of each target. People and JSON
 * get a table. CSV does not, because perf's has further lines that fit no set of columns.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "count/results.h"
#include "metric/metrics.h"
#include "output/csv.h"
#include "output/table.h"
#include "util/text.h"

#define TIME_WIDTH	10
#define VALUE_WIDTH	18

struct printer {
	const struct results *results;
	struct output *output;
	struct summary elapsed;		/* in ns */
	struct count mean_elapsed;
	struct table *table;		/* NULL for CSV */
	char *target;			/* "CPU0" or "comm-tid"; NULL if the counts are not split */
};

/* The standard error of the mean, as a percentage of the mean. */
static double percent_error(const struct summary *summary)
{
	return summary->count > 1 ? percent_of(standard_error(summary), summary->mean) : NAN;
}

static const char *unit_of(const struct pmc_event_info *event)
{
	return event_is_time(event) ? "msec" : "";
}

static int decimals_of(const struct pmc_event_info *event)
{
	return event_is_time(event) ? 2 : 0;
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

/* As in perf, a figure of its own gets a line on which the event's columns are empty. */
static void csv_figure(const struct printer *printer, struct figure figure, int decimals,
		       const struct count *count)
{
	int columns = printer->results->repeated ? 6 : 5;

	csv_prefix(printer);
	while (columns--)
		csv_text(printer->output, NULL);
	csv_real(printer->output, figure.value, decimals);
	csv_last_column(printer->output, figure.unit, count);
}

static void csv_spread(const struct printer *printer, const struct summary *spread, int decimals)
{
	static const struct count unlabelled;

	csv_figure(printer, (struct figure){ spread->median, "median" }, decimals, &unlabelled);
	csv_figure(printer, (struct figure){ spread->min, "min" }, decimals, &unlabelled);
	csv_figure(printer, (struct figure){ spread->max, "max" }, decimals, &unlabelled);
}

static void csv_event(const struct printer *printer, const struct pmc_event_info *event,
		      const struct count *count, const struct summary *spread, struct figure figure)
{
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
	if (repeated && isfinite(error))
		csv_number(output, "%.2f%%", error);
	else if (repeated)
		csv_text(output, NULL);
	csv_number(output, "%" PRIu64, count->running_ns);
	csv_real(output, percent_running(count), 2);
	csv_real(output, figure.value, 3);
	csv_last_column(output, figure.unit, count);
	if (repeated && spread->count)
		csv_spread(printer, spread, decimals_of(event));
}

/* The table, whose JSON has perf's keys and then pmcctl's */

enum {
	COL_INTERVAL, COL_CPU, COL_THREAD, COL_VALUE, COL_SHOWN_TIME, COL_SHOWN_TARGET,
	COL_SHOWN_VALUE, COL_UNIT, COL_EVENT, COL_SHOWN_NAME, COL_VARIANCE, COL_RUNTIME,
	COL_RUNNING, COL_METRIC_VALUE, COL_METRIC_UNIT, COL_STATUS, COL_REASON, COL_MODE,
	COL_MEDIAN, COL_MIN, COL_MAX, COL_MARKS, COL_SHOWN_SPREAD, COL_REMARK,
};

static const struct column columns[] = {
	[COL_INTERVAL] = { .key = "interval", .type = COLUMN_NUMBER, .flags = OPTIONAL },
	[COL_CPU] = { .key = "cpu", .flags = OPTIONAL },
	[COL_THREAD] = { .key = "thread", .flags = OPTIONAL },
	[COL_VALUE] = { .key = "counter-value", .flags = OPTIONAL },
	[COL_SHOWN_TIME] = { .heading = "", .flags = ALIGN_RIGHT },
	[COL_SHOWN_TARGET] = { .heading = "" },
	[COL_SHOWN_VALUE] = { .heading = "", .type = COLUMN_NUMBER, .min_width = VALUE_WIDTH },
	[COL_UNIT] = { .key = "unit", .heading = "", .flags = OPTIONAL },
	[COL_EVENT] = { .key = "event", .flags = OPTIONAL },
	[COL_SHOWN_NAME] = { .heading = "" },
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
	[COL_SHOWN_SPREAD] = { .heading = "" },
	[COL_REMARK] = { .heading = "" },
};

static void set_time_and_target(const struct printer *printer)
{
	const struct results *results = printer->results;
	double seconds = (double)results->time_ns / NSEC_PER_SEC;
	struct table *table = printer->table;

	if (results->period == PERIOD_INTERVAL) {
		table_number(table, COL_INTERVAL, seconds, 9);
		table_printf(table, COL_SHOWN_TIME, "%*.3f", TIME_WIDTH, seconds);
	}
	if (results->request->split == SPLIT_CPUS)
		table_text(table, COL_CPU, printer->target + strlen("CPU"));
	if (results->request->split == SPLIT_THREADS)
		table_text(table, COL_THREAD, printer->target);
	table_text(table, COL_SHOWN_TARGET, printer->target);
}

static void set_status(struct table *table, const struct count *count)
{
	char *remark = describe_marks(count);

	table_text(table, COL_STATUS, pmc_status_name(count->status));
	table_text(table, COL_REASON, reason_or_null(count->reason));
	table_marks(table, COL_MARKS, count->marks);
	if (remark) {
		table_printf(table, COL_REMARK, "# %s", remark);
		table_colour(table, COL_REMARK, "brown");
	}
	free(remark);
}

/* Sets the cells that an event and a metric have in common, and ends the row. */
static void end_row(const struct printer *printer, const char *name, const struct count *count,
		    int decimals, struct figure figure)
{
	struct table *table = printer->table;

	set_time_and_target(printer);
	if (has_value(count))
		table_number(table, COL_SHOWN_VALUE, count->value, decimals);
	else
		table_placeholder(table, COL_SHOWN_VALUE, missing_value(count->status));
	table_text(table, COL_SHOWN_NAME, name);
	table_number(table, COL_METRIC_VALUE, figure.value, 6);
	table_text(table, COL_METRIC_UNIT, figure.unit ? figure.unit : "");
	set_status(table, count);
	table_end_row(table);
}

static void set_spread(struct table *table, const struct summary *spread, int decimals)
{
	char *median, *min, *max;

	table_number(table, COL_VARIANCE, percent_error(spread), 2);
	table_number(table, COL_MEDIAN, spread->count ? spread->median : NAN, 6);
	table_number(table, COL_MIN, spread->count ? spread->min : NAN, 6);
	table_number(table, COL_MAX, spread->count ? spread->max : NAN, 6);
	if (spread->count < 2)
		return;
	median = grouped_number(spread->median, decimals);
	min = grouped_number(spread->min, decimals);
	max = grouped_number(spread->max, decimals);
	table_printf(table, COL_SHOWN_SPREAD, "+- %.2f%%  (median %s; %s to %s)",
		     percent_error(spread), median, min, max);
	free(median);
	free(min);
	free(max);
}

static void event_row(const struct printer *printer, const struct pmc_event_info *event,
		      const struct count *count, const struct summary *spread, struct figure figure)
{
	bool on_cpus = printer->results->request->targets.on_cpus;
	struct table *table = printer->table;

	if (has_value(count))
		table_printf(table, COL_VALUE, "%.6Lf", count->value);
	else
		table_text(table, COL_VALUE, missing_value(count->status));
	table_text(table, COL_UNIT, unit_of(event));
	table_text(table, COL_EVENT, event->name);
	table_number(table, COL_RUNTIME, count->running_ns, 0);
	table_number(table, COL_RUNNING, percent_running(count), 2);
	table_text(table, COL_MODE, mode_name(event_mode(event, on_cpus)));
	if (printer->results->repeated)
		set_spread(table, spread, decimals_of(event));
	if (figure.unit)
		table_printf(table, COL_REMARK, "# %8.3f %s", figure.value, figure.unit);
	end_row(printer, event->name, count, decimals_of(event), figure);
}

static void print_targets(struct output *output, const struct targets *targets)
{
	static const char *const kinds[] = {
		[PMC_TARGET_THREAD] = "thread",
		[PMC_TARGET_PROCESS] = "process",
		[PMC_TARGET_CPU] = "CPU",
	};
	const struct target *list = targets->list;

	if (list->kind == PMC_TARGET_ALL_CPUS) {
		output_prose(output, "all CPUs");
		return;
	}
	for (size_t i = 0; i < targets->count; i++) {
		if (i && list[i].kind == list[i - 1].kind)
			output_prose(output, ",%d", list[i].id);
		else
			output_prose(output, "%s%s %d", i ? " and " : "", kinds[list[i].kind],
				     list[i].id);
	}
}

static void print_title(struct output *output, const struct results *results)
{
	output_prose(output, "\n Counts for ");
	if (results->request->targets.count) {
		print_targets(output, &results->request->targets);
	} else {
		char *command = join_words(results->argv);

		output_prose(output, "%s", command);
		free(command);
	}
	if (results->repeated)
		output_prose(output, " (mean of %zu run%s)", results->nr_runs,
			     plural(results->nr_runs));
	output_prose(output, ":\n\n");
}

static void print_elapsed(struct output *output, const struct summary *elapsed)
{
	output_prose(output, "\n%*.6f  seconds elapsed", VALUE_WIDTH, elapsed->mean / NSEC_PER_SEC);
	if (elapsed->count > 1)
		output_prose(output, "  +- %.2f%%  (median %.6f; %.6f to %.6f)",
			     percent_error(elapsed), elapsed->median / NSEC_PER_SEC,
			     elapsed->min / NSEC_PER_SEC, elapsed->max / NSEC_PER_SEC);
	output_prose(output, "\n\n");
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

static void print_event(const struct printer *printer, const struct count *counts, size_t index,
			struct summary *spread)
{
	const struct request *request = printer->results->request;
	const struct pmc_event_info *event = pmc_events_get(request->events, index);
	struct figure figure = derived_figure(request->events, request->targets.on_cpus, counts,
					      index, printer->mean_elapsed);
	struct count count = counts[index];

	if (event_is_time(event))
		convert_to_msec(&count, spread);
	if (printer->table)
		event_row(printer, event, &count, spread, figure);
	else
		csv_event(printer, event, &count, spread, figure);
}

static void print_metric(const struct printer *printer, const struct count *counts,
			 const struct metric *metric)
{
	struct count count = metric_evaluate(metric, counts, printer->mean_elapsed);
	struct figure figure = { count.value, metric->name };

	if (printer->table)
		end_row(printer, metric->name, &count, 3, figure);
	else
		csv_figure(printer, figure, 6, &count);
}

static char *name_target(enum split split, const struct pmc_row *target)
{
	if (split == SPLIT_CPUS)
		return format("CPU%d", target->cpu);
	return split == SPLIT_THREADS ? format("%s-%d", target->comm, target->tid) : NULL;
}

static void print_target(struct printer *printer, const struct row *row)
{
	const struct results *results = printer->results;
	const struct request *request = results->request;
	size_t nr_events = pmc_events_count(request->events);
	size_t nr_counts = results->runs->nr_counts;
	struct count *counts = new_array(nr_counts, sizeof(*counts));
	struct summary *spreads = new_array(nr_counts, sizeof(*spreads));

	printer->target = name_target(request->split, &row->target);
	for (size_t i = 0; i < nr_counts; i++)
		counts[i] = combine_runs(results->runs, results->nr_runs, row, i, &spreads[i]);
	for (size_t i = 0; i < nr_events; i++)
		print_event(printer, counts, i, &spreads[i]);
	for (size_t i = 0; i < request->metrics.count; i++)
		print_metric(printer, counts, &request->metrics.list[i]);
	free(printer->target);
	free(spreads);
	free(counts);
}

static struct summary summarize_elapsed(const struct results *results)
{
	double *times = new_array(results->nr_runs, sizeof(*times));
	struct summary summary;

	for (size_t i = 0; i < results->nr_runs; i++)
		times[i] = results->runs[i].elapsed_ns;
	summary = summarize(times, results->nr_runs);
	free(times);
	return summary;
}

void results_print(const struct results *results, struct output *output)
{
	struct printer printer = {
		.results = results,
		.output = output,
		.elapsed = summarize_elapsed(results),
	};

	printer.mean_elapsed = count_exact(printer.elapsed.mean);
	if (results->period != PERIOD_INTERVAL)
		print_title(output, results);
	if (output->form != FORM_CSV)
		printer.table = table_new(output, columns, ARRAY_SIZE(columns), NULL);
	for (size_t i = 0; i < results->runs->nr_rows; i++)
		print_target(&printer, &results->runs->rows[i]);
	if (printer.table)
		table_end(printer.table);
	if (results->period != PERIOD_INTERVAL)
		print_elapsed(output, &printer.elapsed);
	output_flush(output);
}
