// SPDX-License-Identifier: GPL-2.0-or-later
/* A report's rows as a table, CSV or JSON. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/csv.h"
#include "output/table.h"
#include "profile/report.h"
#include "util/printable.h"

static double share_of(const struct report *report, const struct place *row)
{
	return report->summary.periods ? 100.0 * row->periods / report->summary.periods : 0;
}

static const char *receiver_name(const struct pmc_record *record, uint64_t type)
{
	return type_name(moment_of(record), type) ?: intern_format("[type %" PRIu64 "]", type);
}

static void print_tallies(FILE *text, const struct pmc_record_switch *record)
{
	size_t count = (record->head.size - sizeof(*record)) / sizeof(*record->cases);

	for (size_t i = 0; i < count; i++) {
		const struct pmc_tally *tally = &record->cases[i];

		if (record->head.tag == PMC_TAG_CALL)
			fprintf(text, " %s %llu,", receiver_name(&record->head, tally->key),
				tally->count);
		else
			fprintf(text, " to %llu %llu,", tally->key, tally->count);
	}
	fprintf(text, " other %llu", record->other);
}

static void print_counts(FILE *text, const struct pmc_record *record)
{
	const struct pmc_record_branch *branch = (const void *)record;
	const struct pmc_record_jump *jump = (const void *)record;

	switch (record->tag) {
	case PMC_TAG_COUNTER:
		fprintf(text, ": %llu", ((const struct pmc_record_counter *)record)->count);
		break;
	case PMC_TAG_JUMP:
		fprintf(text, " to %llu: taken %llu", jump->target, jump->taken);
		break;
	case PMC_TAG_BRANCH:
		fprintf(text, " to %llu: taken %llu, not taken %llu", branch->target, branch->taken,
			branch->not_taken);
		break;
	case PMC_TAG_SWITCH:
	case PMC_TAG_CALL:
		fputc(':', text);
		print_tallies(text, (const void *)record);
		break;
	}
}

static void print_record(FILE *text, const struct pmc_record *record)
{
	unsigned int reason = record->trap & PMC_TRAP_REASON;

	fputs(pmc_tag_name(record->tag), text);
	print_counts(text, record);
	if (reason == PMC_TRAP_MANY)
		fputs(" [trap many]", text);
	else if (reason)
		fprintf(text, " [trap %u]", reason);
	if (record->trap & PMC_TRAP_RECOMPILED)
		fputs(" [recompiled]", text);
	if (record->own_flags)
		fprintf(text, " [flags %#x]", record->own_flags);
}

static char *describe_records(const struct place *row)
{
	size_t count = row->nr_records, length;
	bool shared = count && row->records[0]->pid != row->records[count - 1]->pid;
	char *result = NULL;
	FILE *text = allocated(open_memstream(&result, &length));

	for (size_t i = 0; i < count; i++) {
		if (i)
			fputs("; ", text);
		if (shared)
			fprintf(text, "pid %llu ", row->records[i]->pid);
		print_record(text, row->records[i]);
	}
	return allocated(fclose(text) ? NULL : result);
}

struct column {
	const char *name;
	const char *text;	/* NULL for a number */
	uint64_t number;
};

/* The row's columns for this grouping. They end with no name, and last until the next call. */
static const struct column *columns_of(enum grouping by, const struct place *row)
{
	static struct column columns[4];
	struct column *next = memset(columns, 0, sizeof(columns));

	if (by == BY_LINE)
		*next++ = (struct column){ "line", row->line, 0 };
	if (by == BY_LINE || by == BY_FUNCTION)
		*next++ = (struct column){ "function", row->function, 0 };
	if (by == BY_THREAD) {
		*next++ = (struct column){ "thread", row->thread, 0 };
		*next++ = (struct column){ "pid", NULL, row->pid };
		*next = (struct column){ "tid", NULL, row->tid };
	} else if (by == BY_SITE) {
		*next = (struct column){ "site", row->site, 0 };
	} else {
		*next = (struct column){ "object", row->object, 0 };
	}
	return columns;
}

static void print_table_row(struct table *table, const struct report *report,
			    const struct place *row)
{
	table_row(table);
	table_cell(table, "%.2f%%", share_of(report, row));
	table_number(table, row->samples, 0);
	for (const struct column *column = columns_of(report->by, row); column->name; column++) {
		if (column->text)
			table_cell(table, "%s", printable(column->text));
		else
			table_cell(table, "%" PRIu64, column->number);
	}
	if (row->nr_records) {
		char *records = describe_records(row);

		table_cell(table, "%s", printable(records));
		free(records);
	}
}

static void print_table(struct report *report)
{
	char *heading = summary_text(&report->summary);
	const struct column *column;
	struct table *table;

	fprintf(report->output.file, "%s\n", heading);
	free(heading);
	if (!report->nr_rows)
		return;
	fputc('\n', report->output.file);
	table = table_new(report->output.file);
	table_column(table, "share", ALIGN_RIGHT, 0);
	table_column(table, "samples", ALIGN_RIGHT, 0);
	for (column = columns_of(report->by, report->rows[0]); column->name; column++)
		table_column(table, column->name, column->text ? ALIGN_LEFT : ALIGN_RIGHT, 0);
	table_column(table, "records", ALIGN_LEFT, 0);
	for (size_t i = 0; i < report->nr_rows; i++)
		print_table_row(table, report, report->rows[i]);
	table_print(table);
}

static void print_csv_row(struct report *report, const struct place *row)
{
	struct output *output = &report->output;

	csv_real(output, share_of(report, row), 2);
	csv_number(output, "%" PRIu64, row->samples);
	csv_number(output, "%" PRIu64, row->periods);
	for (const struct column *column = columns_of(report->by, row); column->name; column++) {
		if (column->text)
			csv_text(output, column->text);
		else
			csv_number(output, "%" PRIu64, column->number);
	}
	if (report->by == BY_SITE) {
		char *records = describe_records(row);

		csv_text(output, records);
		free(records);
	}
	csv_end(output);
}

static void put_tallies(json_object *object, const struct pmc_record_switch *record)
{
	size_t count = (record->head.size - sizeof(*record)) / sizeof(*record->cases);
	struct moment moment = moment_of(&record->head);
	bool call = record->head.tag == PMC_TAG_CALL;
	json_object *list = json_put_array(object, call ? "receivers" : "cases");

	for (size_t i = 0; i < count; i++) {
		const struct pmc_tally *tally = &record->cases[i];
		json_object *item = json_put_object(list, NULL);

		json_put_count(item, call ? "type" : "target", tally->key);
		if (call)
			json_put_text(item, "name", type_name(moment, tally->key));
		json_put_count(item, "count", tally->count);
	}
}

static void put_record(json_object *object, const struct pmc_record *record)
{
	bool tallies = record->tag == PMC_TAG_SWITCH || record->tag == PMC_TAG_CALL;
	struct pmc_cell cell;

	json_put_text(object, "type", pmc_tag_name(record->tag));
	json_put_count(object, "trap", record->trap & PMC_TRAP_REASON);
	json_put_bool(object, "recompiled", record->trap & PMC_TRAP_RECOMPILED);
	json_put_count(object, "flags", record->own_flags);
	for (size_t i = 0; pmc_record_cell(record, i, &cell, sizeof(cell)) > 0; i++) {
		json_put_count(object, cell.name, cell.value);
		if (tallies && !strcmp(cell.name, "other"))
			break;
	}
	if (tallies)
		put_tallies(object, (const void *)record);
}

static void put_row(json_object *object, const struct report *report, const struct place *row)
{
	json_object *records;

	json_put_real(object, "share", share_of(report, row), 2);
	json_put_count(object, "samples", row->samples);
	json_put_count(object, "periods", row->periods);
	for (const struct column *column = columns_of(report->by, row); column->name; column++) {
		if (column->text)
			json_put_text(object, column->name, column->text);
		else
			json_put_count(object, column->name, column->number);
	}
	if (report->by != BY_SITE)
		return;
	records = json_put_array(object, "records");
	for (size_t i = 0; i < row->nr_records; i++)
		put_record(json_put_object(records, NULL), row->records[i]);
}

static void print_json(struct report *report)
{
	const struct profile_summary *summary = &report->summary;
	json_object *document = json_new(), *rows;

	json_put_text(document, "event", summary->event);
	json_put_count(document, "period", summary->period);
	json_put_count(document, "samples", summary->samples);
	json_put_count(document, "lost", summary->lost);
	json_put_count(document, "throttled", summary->throttled);
	json_put_bool(document, "truncated", summary->truncation);
	json_put_text(document, "by", grouping_names[report->by]);
	rows = json_put_array(document, "rows");
	for (size_t i = 0; i < report->nr_rows; i++)
		put_row(json_put_object(rows, NULL), report, report->rows[i]);
	json_print_document(report->output.file, document);
}

void report_print_rows(struct report *report)
{
	if (report->output.form == FORM_TABLE)
		print_table(report);
	else if (report->output.form == FORM_JSON)
		print_json(report);
	else
		for (size_t i = 0; i < report->nr_rows; i++)
			print_csv_row(report, report->rows[i]);
}
