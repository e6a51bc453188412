// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts as a table for people. */
#include <math.h>
#include <stdlib.h>

#include "count/results.h"
#include "output/table.h"
#include "util/words.h"

#define VALUE_WIDTH 18

static void print_targets(FILE *file, const struct targets *targets)
{
	static const char *const kinds[] = {
		[PMC_TARGET_THREAD] = "thread",
		[PMC_TARGET_PROCESS] = "process",
		[PMC_TARGET_CPU] = "CPU",
	};
	const struct target *list = targets->list;

	if (list->kind == PMC_TARGET_ALL_CPUS) {
		fputs("all CPUs", file);
		return;
	}
	for (size_t i = 0; i < targets->count; i++) {
		if (i && list[i].kind == list[i - 1].kind)
			fprintf(file, ",%d", list[i].id);
		else
			fprintf(file, "%s%s %d", i ? " and " : "", kinds[list[i].kind], list[i].id);
	}
}

static void print_title(FILE *file, const struct results *results)
{
	fputs("\n Counts for ", file);
	if (results->request->targets.count) {
		print_targets(file, &results->request->targets);
	} else {
		char *command = join_words(results->argv);

		fputs(command, file);
		free(command);
	}
	if (results->repeated)
		fprintf(file, " (mean of %zu run%s)", results->nr_runs, plural(results->nr_runs));
	fputs(":\n\n", file);
}

void print_table_start(struct printer *printer)
{
	const struct results *results = printer->results;
	struct table *table = table_new(printer->output->file);
	bool interval = results->period == PERIOD_INTERVAL;

	if (!interval)
		print_title(printer->output->file, results);
	table_column(table, NULL, ALIGN_RIGHT, interval ? 10 : 0);	/* time */
	table_column(table, NULL, ALIGN_LEFT, 0);			/* target */
	table_column(table, NULL, ALIGN_RIGHT, VALUE_WIDTH);
	table_column(table, NULL, ALIGN_LEFT, 0);			/* unit */
	table_column(table, NULL, ALIGN_LEFT, 0);			/* name */
	table_column(table, NULL, ALIGN_LEFT, 0);			/* mode */
	table_column(table, NULL, ALIGN_LEFT, 0);			/* spread */
	table_column(table, NULL, ALIGN_LEFT, 0);			/* remark */
	printer->table = table;
}

static void spread_cell(struct table *table, const struct summary *spread, int decimals)
{
	char *median, *min, *max;

	if (spread->count < 2) {
		table_skip(table);
		return;
	}
	median = grouped_number(spread->median, decimals);
	min = grouped_number(spread->min, decimals);
	max = grouped_number(spread->max, decimals);
	table_cell(table, "+- %.2f%%  (median %s; %s to %s)", percent_error(spread), median, min,
		   max);
	free(median);
	free(min);
	free(max);
}

static void remark_cell(struct table *table, const struct result_line *line)
{
	const char *status = pmc_status_name(line->status);

	if (line->status == PMC_STATUS_EXACT) {
		if (line->event && line->figure.unit)
			table_cell(table, "# %8.3f %s", line->figure.value, line->figure.unit);
		return;
	}
	if (line->status == PMC_STATUS_ESTIMATED && line->event)
		table_cell(table, "# %s from %.2f%% of the time", status,
			   percent_running(&line->count.reading));
	else if (line->status >= PMC_STATUS_NOT_COUNTED)
		table_cell(table, "# %s", reason_text(line->reason));
	else
		table_cell(table, "# %s: %s", status, reason_text(line->reason));
	table_colour(table, "brown");
}

static void value_cell(struct table *table, long double value, int decimals, unsigned int status)
{
	if (isfinite(value))
		table_number(table, value, decimals);
	else
		table_cell(table, "%s", missing_value(status));
}

void print_table_line(struct printer *printer, const struct result_line *line)
{
	const struct results *results = printer->results;
	int decimals = !line->event ? 3 : *line->unit ? 2 : 0;
	struct table *table = printer->table;

	table_row(table);
	if (results->period == PERIOD_INTERVAL)
		table_cell(table, "%.3f", (double)results->time_ns / NSEC_PER_SEC);
	else
		table_skip(table);
	table_text(table, line->target_name);
	value_cell(table, line->event ? line->count.value : line->figure.value, decimals,
		   line->status);
	table_text(table, line->unit);
	table_text(table, line->event ? line->event->name : line->figure.unit);
	table_text(table, line->mode);
	spread_cell(table, &line->count.spread, decimals);
	remark_cell(table, line);
}

void print_table_end(struct printer *printer)
{
	const struct summary *elapsed = &printer->elapsed;
	FILE *file = printer->output->file;

	table_print(printer->table);
	if (printer->results->period == PERIOD_INTERVAL)
		return;
	fprintf(file, "\n%*.6f  seconds elapsed", VALUE_WIDTH, elapsed->mean / NSEC_PER_SEC);
	if (elapsed->count > 1)
		fprintf(file, "  +- %.2f%%  (median %.6f; %.6f to %.6f)", percent_error(elapsed),
			elapsed->median / NSEC_PER_SEC, elapsed->min / NSEC_PER_SEC,
			elapsed->max / NSEC_PER_SEC);
	fputs("\n\n", file);
}
