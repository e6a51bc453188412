// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts as CSV and JSON, in the columns and keys that perf stat really writes. */
#include <math.h>
#include <stdlib.h>

#include "count/results.h"
#include "output/csv.h"

static void csv_prefix(struct printer *printer, const struct result_line *line)
{
	const struct results *results = printer->results;

	if (results->period == PERIOD_INTERVAL)
		csv_number(printer->output, "%16.9Lf",
			   (long double)results->time_ns / NSEC_PER_SEC);
	if (results->period == PERIOD_SUMMARY)
		csv_number(printer->output, "%16s", "summary");
	if (line->target_name)
		csv_text(printer->output, line->target_name);
}

/* As in perf, a further figure has a line with the event's columns empty. */
static void csv_figure_line(struct printer *printer, const struct result_line *line, double value,
			    int decimals, const char *unit)
{
	int columns = printer->results->repeated ? 6 : 5;

	csv_prefix(printer, line);
	while (columns--)
		csv_text(printer->output, NULL);
	csv_real(printer->output, value, decimals);
	csv_text(printer->output, unit);
	csv_end(printer->output);
}

static char *last_column(const struct result_line *line)
{
	const char *unit = line->figure.unit ? line->figure.unit : "";

	if (line->status == PMC_STATUS_EXACT)
		return format("%s", unit);
	return format("%s%s%s: %s", unit, *unit ? ": " : "", pmc_status_name(line->status),
		      reason_name(line->reason));
}

static void csv_event_line(struct printer *printer, const struct result_line *line,
			   const char *last)
{
	const struct count *count = &line->count;
	double error = percent_error(&count->spread);
	struct output *output = printer->output;

	csv_prefix(printer, line);
	if (has_value(&count->reading))
		csv_number(output, "%.*Lf", *line->unit ? 2 : 0, count->value);
	else
		csv_text(output, missing_value(line->status));
	csv_text(output, line->unit);
	csv_text(output, line->event->name);
	if (printer->results->repeated && isfinite(error))
		csv_number(output, "%.2f%%", error);
	else if (printer->results->repeated)
		csv_text(output, NULL);
	csv_number(output, "%llu", count->reading.running_ns);
	csv_real(output, percent_running(&count->reading), 2);
	csv_real(output, line->figure.value, 3);
	csv_text(output, last);
	csv_end(output);
}

void print_csv_line(struct printer *printer, const struct result_line *line)
{
	const struct summary *spread = &line->count.spread;
	char *last = last_column(line);

	if (line->event)
		csv_event_line(printer, line, last);
	else
		csv_figure_line(printer, line, line->figure.value, 6, last);
	free(last);
	if (printer->results->repeated && spread->count) {
		int decimals = *line->unit ? 2 : 0;

		csv_figure_line(printer, line, spread->median, decimals, "median");
		csv_figure_line(printer, line, spread->min, decimals, "min");
		csv_figure_line(printer, line, spread->max, decimals, "max");
	}
}

static void json_prefix(json_object *object, const struct results *results,
			const struct result_line *line)
{
	if (results->period == PERIOD_INTERVAL)
		json_put_real(object, "interval", (double)results->time_ns / NSEC_PER_SEC, 9);
	if (results->request->split == SPLIT_CPUS)
		json_put_text(object, "cpu", line->target_name + sizeof("CPU") - 1);
	if (results->request->split == SPLIT_THREADS)
		json_put_text(object, "thread", line->target_name);
}

static void json_event(json_object *object, const struct result_line *line, bool repeated)
{
	const struct count *count = &line->count;
	char *value = format("%.6Lf", count->value);

	json_put_text(object, "counter-value",
		      has_value(&count->reading) ? value : missing_value(line->status));
	free(value);
	json_put_text(object, "unit", line->unit);
	json_put_text(object, "event", line->event->name);
	if (repeated)
		json_put_real(object, "variance", percent_error(&count->spread), 2);
	json_put_count(object, "event-runtime", count->reading.running_ns);
	json_put_real(object, "pcnt-running", percent_running(&count->reading), 2);
}

static void json_spread(json_object *object, const struct summary *spread)
{
	json_put_real(object, "median", spread->count ? spread->median : NAN, 6);
	json_put_real(object, "min", spread->count ? spread->min : NAN, 6);
	json_put_real(object, "max", spread->count ? spread->max : NAN, 6);
}

void print_json_line(struct printer *printer, const struct result_line *line)
{
	const struct results *results = printer->results;
	json_object *object = json_new();

	json_prefix(object, results, line);
	if (line->event)
		json_event(object, line, results->repeated);
	json_put_real(object, "metric-value", line->figure.value, 6);
	json_put_text(object, "metric-unit", line->figure.unit ? line->figure.unit : "");
	json_put_text(object, "status", pmc_status_name(line->status));
	json_put_text(object, "reason", reason_or_null(line->reason));
	if (line->event)
		json_put_text(object, "mode", line->mode);
	if (line->event && results->repeated)
		json_spread(object, &line->count.spread);
	json_print_line(printer->output->file, object);
}
