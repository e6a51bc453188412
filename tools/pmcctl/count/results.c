// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>

#include "count/results.h"
#include "metric/derived.h"

double percent_running(const struct pmc_reading *reading)
{
	/* As perf has it. */
	if (!reading->enabled_ns || reading->status == PMC_STATUS_NOT_SUPPORTED)
		return 100;
	return percent_of(reading->running_ns, reading->enabled_ns);
}

double percent_error(const struct summary *summary)
{
	return summary->count > 1 ? percent_of(standard_error(summary), summary->mean) : NAN;
}

static void print_line(struct printer *printer, const struct result_line *line)
{
	static void (*const forms[])(struct printer *, const struct result_line *) = {
		[FORM_TABLE] = print_table_line,
		[FORM_CSV] = print_csv_line,
		[FORM_JSON] = print_json_line,
	};

	forms[printer->output->form](printer, line);
}

static void convert_to_msec(struct result_line *line)
{
	struct summary *spread = &line->count.spread;

	line->unit = "msec";
	line->count.value /= NSEC_PER_MSEC;
	spread->mean /= NSEC_PER_MSEC;
	spread->deviation /= NSEC_PER_MSEC;
	spread->median /= NSEC_PER_MSEC;
	spread->min /= NSEC_PER_MSEC;
	spread->max /= NSEC_PER_MSEC;
}

static void print_event(struct printer *printer, struct result_line line,
			const struct count *counts, size_t index)
{
	const struct request *request = printer->results->request;
	bool on_cpus = request->targets.on_cpus;

	line.event = pmc_events_get(request->events, index);
	line.count = counts[index];
	line.unit = "";
	line.mode = mode_name(event_mode(line.event, on_cpus));
	line.figure = derived_figure(request->events, on_cpus, counts, index,
				     printer->elapsed.mean);
	line.status = line.count.reading.status;
	line.reason = line.count.reading.reason;
	if (event_is_time(line.event))
		convert_to_msec(&line);
	print_line(printer, &line);
}

static void print_metric(struct printer *printer, struct result_line line,
			 const struct count *counts, const struct metric *metric)
{
	line.figure = metric_evaluate(metric, counts, printer->elapsed.mean);
	line.status = line.figure.status;
	line.reason = line.figure.reason;
	print_line(printer, &line);
}

static char *name_target(enum split split, const struct pmc_row *target)
{
	if (split == SPLIT_CPUS)
		return format("CPU%d", target->cpu);
	return split == SPLIT_THREADS ? format("%s-%d", target->comm, target->tid) : NULL;
}

static void print_row(struct printer *printer, const struct row *row)
{
	const struct results *results = printer->results;
	const struct request *request = results->request;
	size_t nr_events = pmc_events_count(request->events);
	struct count *counts = new_array(nr_events, sizeof(*counts));
	char *name = name_target(request->split, &row->target);
	struct result_line line = { .target = &row->target, .target_name = name };

	for (size_t i = 0; i < nr_events; i++)
		counts[i] = combine_runs(results->runs, results->nr_runs, row, i);
	for (size_t i = 0; i < nr_events; i++)
		print_event(printer, line, counts, i);
	for (size_t i = 0; i < request->metrics.count; i++)
		print_metric(printer, line, counts, &request->metrics.list[i]);
	free(name);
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

	if (output->form == FORM_TABLE)
		print_table_start(&printer);
	for (size_t i = 0; i < results->runs->nr_rows; i++)
		print_row(&printer, &results->runs->rows[i]);
	if (output->form == FORM_TABLE)
		print_table_end(&printer);
	output_flush(output);
}
