/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one way in which counts are printed: perf stat's table, columns and keys. */
#ifndef PMCCTL_RESULTS_H
#define PMCCTL_RESULTS_H

#include "count/request.h"

enum period {
	PERIOD_WHOLE,
	PERIOD_INTERVAL,
	PERIOD_SUMMARY,		/* the whole, after its intervals */
};

struct results {
	const struct request *request;
	char *const *argv;		/* the command, for the title; or NULL */
	const struct snapshot *runs;
	size_t nr_runs;
	bool repeated;			/* show the spread, even of one run */
	enum period period;
	uint64_t time_ns;		/* of an interval's end */
};

void results_print(const struct results *results, struct output *output);

/* The rest is between results.c and the three forms. */

/* One line of output: an event with the figure derived from it, or a metric alone. */
struct result_line {
	const struct pmc_row *target;
	const char *target_name;		/* "CPU0" or "comm-tid"; NULL if not split */
	const struct pmc_event_info *event;	/* NULL for a metric */
	struct count count;			/* in 'unit' */
	const char *unit;
	const char *mode;
	struct figure figure;
	unsigned int status;			/* of the count, or of the metric */
	unsigned int reason;
};

struct printer {
	const struct results *results;
	struct output *output;
	struct summary elapsed;		/* in ns */
	struct table *table;
};

void print_csv_line(struct printer *printer, const struct result_line *line);
void print_json_line(struct printer *printer, const struct result_line *line);
void print_table_start(struct printer *printer);
void print_table_line(struct printer *printer, const struct result_line *line);
void print_table_end(struct printer *printer);

double percent_running(const struct pmc_reading *reading);
/* The standard error of the mean, as a percentage of it. */
double percent_error(const struct summary *summary);

#endif
