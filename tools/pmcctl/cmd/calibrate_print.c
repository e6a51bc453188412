// SPDX-License-Identifier: GPL-2.0-or-later
/* What calibrate found, as tables, CSV and JSON. */
#include <math.h>

#include "cmd/calibrate.h"
#include "output/csv.h"
#include "output/table.h"

/* From an empty bin to a full one. */
static const char bar_heights[] = " .:-=+*#";

static void print_clock_table(const struct calibration *calibration, FILE *file)
{
	struct table *table = table_new(file);

	table_column(table, "clock", ALIGN_LEFT, 0);
	table_column(table, "rate (Hz)", ALIGN_RIGHT, 0);
	table_column(table, "granularity", ALIGN_RIGHT, 0);
	table_column(table, "back to back", ALIGN_RIGHT, 0);
	for (size_t i = 0; i < calibration->nr_clocks; i++) {
		const struct clock_facts *clock = &calibration->clocks[i];

		table_row(table);
		table_text(table, clock->name);
		table_number(table, clock->rate ? clock->rate : NAN, 0);
		table_number(table, clock->granularity ? clock->granularity : NAN, 0);
		table_number(table, clock->back_to_back, 0);
	}
	table_print(table);
}

static void table_histogram(struct table *table, const struct read_cost *cost, size_t nr_samples)
{
	size_t steps = sizeof(bar_heights) - 2;
	char bars[NR_BINS + 1] = "";

	for (size_t i = 0; i < NR_BINS; i++)
		bars[i] = bar_heights[(cost->bins[i] * steps + nr_samples - 1) / nr_samples];
	table_cell(table, "|%s| from < %lu", bars, cost->first_bin_ns);
}

static void print_cost_table(const struct calibration *calibration, FILE *file)
{
	struct table *table = table_new(file);

	table_column(table, "cost in ns", ALIGN_LEFT, 0);
	table_column(table, "by", ALIGN_LEFT, 0);
	table_column(table, "least", ALIGN_RIGHT, 0);
	table_column(table, "median", ALIGN_RIGHT, 0);
	table_column(table, "99%", ALIGN_RIGHT, 0);
	table_column(table, "histogram, doubling", ALIGN_LEFT, 0);
	for (size_t i = 0; i < calibration->nr_costs; i++) {
		const struct read_cost *cost = &calibration->costs[i];

		table_row(table);
		table_text(table, cost->call);
		table_text(table, cost->route);
		table_number(table, cost->least_ns, 0);
		table_number(table, cost->median_ns, 0);
		table_number(table, cost->tail_ns, 0);
		table_histogram(table, cost, calibration->nr_samples);
	}
	table_print(table);
}

static void print_csv(const struct calibration *calibration, struct output *output)
{
	for (size_t i = 0; i < calibration->nr_clocks; i++) {
		const struct clock_facts *clock = &calibration->clocks[i];

		csv_text(output, "clock");
		csv_text(output, clock->name);
		csv_number(output, "%lu", clock->rate);
		csv_real(output, clock->granularity ? (double)clock->granularity : NAN, 0);
		csv_number(output, "%lu", clock->back_to_back);
		csv_end(output);
	}
	for (size_t i = 0; i < calibration->nr_costs; i++) {
		const struct read_cost *cost = &calibration->costs[i];

		csv_text(output, "read");
		csv_text(output, cost->call);
		csv_text(output, cost->route);
		csv_real(output, cost->least_ns, 1);
		csv_real(output, cost->median_ns, 1);
		csv_real(output, cost->tail_ns, 1);
		csv_end(output);
	}
}

static void json_clock(json_object *object, const struct clock_facts *clock)
{
	json_put_text(object, "name", clock->name);
	json_put_count(object, "rate-hz", clock->rate);
	json_put_real(object, "granularity", clock->granularity ? (double)clock->granularity : NAN,
		      0);
	json_put_count(object, "back-to-back", clock->back_to_back);
}

static void json_cost(json_object *object, const struct read_cost *cost)
{
	json_object *histogram;

	json_put_text(object, "call", cost->call);
	json_put_text(object, "route", cost->route);
	json_put_real(object, "least-ns", cost->least_ns, 1);
	json_put_real(object, "median-ns", cost->median_ns, 1);
	json_put_real(object, "p99-ns", cost->tail_ns, 1);
	histogram = json_put_array(object, "histogram");
	for (size_t i = 0; i < NR_BINS; i++) {
		json_object *bin = json_put_object(histogram, NULL);

		json_put_real(bin, "below-ns",
			      i < NR_BINS - 1 ? (double)(cost->first_bin_ns << i) : NAN, 0);
		json_put_count(bin, "samples", cost->bins[i]);
	}
}

static void print_json(const struct calibration *calibration, FILE *file)
{
	json_object *document = json_new(), *clocks, *reads;

	json_put_count(document, "samples", calibration->nr_samples);
	clocks = json_put_array(document, "clocks");
	for (size_t i = 0; i < calibration->nr_clocks; i++)
		json_clock(json_put_object(clocks, NULL), &calibration->clocks[i]);
	reads = json_put_array(document, "reads");
	for (size_t i = 0; i < calibration->nr_costs; i++)
		json_cost(json_put_object(reads, NULL), &calibration->costs[i]);
	json_put_text(document, "left-out", calibration->left_out);
	json_print_document(file, document);
}

void calibration_print(const struct calibration *calibration, struct output *output)
{
	if (output->form == FORM_JSON) {
		print_json(calibration, output->file);
	} else if (output->form == FORM_CSV) {
		print_csv(calibration, output);
	} else {
		print_clock_table(calibration, output->file);
		fputc('\n', output->file);
		print_cost_table(calibration, output->file);
	}
}
