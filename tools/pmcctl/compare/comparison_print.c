// SPDX-License-Identifier: GPL-2.0-or-later
/* A comparison as a table, as CSV and as JSON. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare/comparison.h"
#include "output/csv.h"
#include "output/table.h"

/* One measure of one command. */
struct entry {
	const struct subject *subject;
	const struct measure *measure;
	const struct series *series;
	struct change change;
	enum outcome outcome;
};

static const char *const outcome_names[] = {
	[GATE_PASSED] = "passed",
	[GATE_INCONCLUSIVE] = "inconclusive",
	[GATE_MISSING] = "missing",
	[GATE_FAILED] = "failed",
};

static struct entry entry_of(const struct comparison *comparison, const struct subject *subject,
			     size_t measure)
{
	return (struct entry){
		.subject = subject,
		.measure = &comparison->measures[measure],
		.series = &subject->series[measure],
		.change = subject_change(subject, measure),
		.outcome = gates_outcome(comparison, subject, measure),
	};
}

static const char *source_name(const struct subject *subject)
{
	return subject->argv ? "run" : "baseline";
}

/* Each reference comes once, before the first command that is compared with it. */
static size_t order_subjects(const struct comparison *comparison, const struct subject **order)
{
	size_t count = 0;

	for (size_t i = 0; i < comparison->nr_subjects; i++) {
		const struct subject *subject = &comparison->subjects[i];
		const struct subject *reference = subject->reference;

		if (reference && !reference->argv && (!i || subject[-1].reference != reference))
			order[count++] = reference;
		order[count++] = subject;
	}
	return count;
}

static void change_cells(struct table *table, const struct entry *entry)
{
	const struct change *change = &entry->change;

	if (isnan(change->percent)) {
		table_skip(table);
		table_skip(table);
		table_skip(table);
		return;
	}
	if (isinf(change->percent))
		table_text(table, "from zero");
	else
		table_cell(table, "%+.3f%%", change->percent);
	if (change->significant)
		table_colour(table, change->percent > 0 ? "red" : "green");
	if (isinf(change->percent))
		table_skip(table);
	else
		table_cell(table, "%+.3f%% to %+.3f%%", change->low, change->high);
	table_text(table, change->significant ? "significant" : NULL);
}

static void value_cells(struct table *table, const struct entry *entry)
{
	const struct summary *summary = &entry->series->summary;
	bool is_time = !strcmp(entry->measure->unit, "ns");
	double unit = is_time ? NSEC_PER_MSEC : 1;
	int decimals = is_time ? 3 : 0;

	table_cell(table, "%s%s", entry->measure->name, is_time ? " (ms)" : "");
	if (summary->count)
		table_number(table, summary->mean / unit, decimals);
	else
		table_text(table, missing_value(entry->series->worst.status));
	table_number(table, summary->deviation / unit, is_time ? 3 : 1);
	table_number(table, summary->min / unit, decimals);
	table_number(table, summary->max / unit, decimals);
	table_number(table, summary->count ? (double)summary->outliers : NAN, 0);
}

static void print_row(struct table *table, const struct entry *entry)
{
	table_row(table);
	value_cells(table, entry);
	change_cells(table, entry);
	table_text(table, outcome_names[entry->outcome]);
	if (entry->outcome != GATE_NONE)
		table_colour(table, entry->outcome == GATE_PASSED ? "green" : "red");
	if (!is_exact(&entry->series->worst))
		table_cell(table, "# %s", reason_text(entry->series->worst.reason));
}

static void print_table(const struct comparison *comparison, const struct subject *subject,
			FILE *file)
{
	static const char *const numbers[] = {
		"MEAN", "STDDEV", "MIN", "MAX", "OUTLIERS", "CHANGE",
	};
	struct table *table = table_new(file);

	fprintf(file, "%s: %s (%zu runs)\n", subject->argv ? "Command" : "Baseline",
		subject->command, subject->series[comparison->nr_measures - 1].count);
	table_column(table, "EVENT", ALIGN_LEFT, 0);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		table_column(table, numbers[i], ALIGN_RIGHT, 0);
	table_column(table, "95% INTERVAL", ALIGN_LEFT, 0);
	table_column(table, "", ALIGN_LEFT, 0);
	table_column(table, "GATE", ALIGN_LEFT, 0);
	table_column(table, "", ALIGN_LEFT, 0);
	for (size_t i = 0; i < comparison->nr_measures; i++) {
		struct entry entry = entry_of(comparison, subject, i);

		print_row(table, &entry);
	}
	table_print(table);
	fputc('\n', file);
}

/* The one description of an entry for programs: CSV's columns are these keys. */
static json_object *describe(const struct entry *entry)
{
	const struct summary *summary = &entry->series->summary;
	json_object *object = json_new();

	json_put_text(object, "event", entry->measure->name);
	json_put_text(object, "unit", entry->measure->unit);
	json_put_text(object, "mode", mode_name(entry->measure->mode));
	json_put_count(object, "runs", summary->count);
	json_put_real(object, "mean", summary->mean, 3);
	json_put_real(object, "stddev", summary->deviation, 3);
	json_put_real(object, "median", summary->median, 1);
	json_put_real(object, "min", summary->min, 0);
	json_put_real(object, "max", summary->max, 0);
	json_put_real(object, "outliers", summary->count ? (double)summary->outliers : NAN, 0);
	json_put_real(object, "change", entry->change.percent, 6);
	json_put_real(object, "change-low", entry->change.low, 6);
	json_put_real(object, "change-high", entry->change.high, 6);
	if (isnan(entry->change.percent))
		json_put(object, "significant", NULL);
	else
		json_put_bool(object, "significant", entry->change.significant);
	json_put_text(object, "gate", outcome_names[entry->outcome]);
	json_put_text(object, "status", pmc_status_name(entry->series->worst.status));
	json_put_text(object, "reason", reason_or_null(entry->series->worst.reason));
	return object;
}

static void print_csv(const struct comparison *comparison, const struct subject *subject,
		      struct output *output, bool first)
{
	for (size_t i = 0; i < comparison->nr_measures; i++) {
		struct entry entry = entry_of(comparison, subject, i);
		json_object *object = describe(&entry);

		if (first && !i) {
			csv_text(output, "command");
			csv_text(output, "source");
			csv_keys(output, object);
			csv_end(output);
		}
		csv_text(output, subject->command);
		csv_text(output, source_name(subject));
		csv_values(output, object);
		csv_end(output);
		json_object_put(object);
	}
}

static void put_subject(const struct comparison *comparison, const struct subject *subject,
			json_object *object)
{
	json_object *results;

	json_put_text(object, "command", subject->command);
	json_put_text(object, "source", source_name(subject));
	json_put_text(object, "reference", subject->reference ? subject->reference->command : NULL);
	results = json_put_array(object, "results");
	for (size_t i = 0; i < comparison->nr_measures; i++) {
		struct entry entry = entry_of(comparison, subject, i);

		json_put(results, NULL, describe(&entry));
	}
}

static void print_json(const struct comparison *comparison, const struct subject **order,
		       size_t count, FILE *file)
{
	json_object *document = json_new(), *commands;

	json_put(document, "machine", json_object_get(comparison->machine));
	json_put_bool(document, "stable", comparison->stable);
	json_put(document, "baseline-differences", json_object_get(comparison->differences));
	commands = json_put_array(document, "commands");
	for (size_t i = 0; i < count; i++)
		put_subject(comparison, order[i], json_put_object(commands, NULL));
	json_print_document(file, document);
}

void comparison_print(const struct comparison *comparison, struct output *output)
{
	const struct subject **order = new_array(2 * comparison->nr_subjects, sizeof(*order));
	size_t count = order_subjects(comparison, order);

	if (output->form == FORM_JSON)
		print_json(comparison, order, count, output->file);
	for (size_t i = 0; i < count; i++) {
		if (output->form == FORM_CSV)
			print_csv(comparison, order[i], output, !i);
		else if (output->form == FORM_TABLE)
			print_table(comparison, order[i], output->file);
	}
	output_flush(output);
	free(order);
}
