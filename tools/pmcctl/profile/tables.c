// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/table.h"
#include "profile/sites.h"
#include "profile/tables.h"
#include "util/events.h"
#include "util/statistics.h"
#include "util/text.h"

/* A change has these columns, in this order. */
enum { BEFORE, AFTER, CHANGE, ERROR, CHANGE_TEXT, ERROR_TEXT, NR_CHANGE_COLUMNS };

enum {
	COL_SELF_CHANGE = 0,
	COL_TOTAL_CHANGE = COL_SELF_CHANGE + NR_CHANGE_COLUMNS,
	COL_CALL_CHANGE = COL_TOTAL_CHANGE + NR_CHANGE_COLUMNS,
	COL_TOTAL_SHARE = COL_CALL_CHANGE + NR_CHANGE_COLUMNS,
	COL_TOTAL_SAMPLES, COL_TOTAL_PERIODS, COL_SHARE, COL_SHARE_TEXT, COL_SELF_TEXT, COL_SAMPLES,
	COL_PERIODS, COL_ADDRESS, COL_LINE, COL_FUNCTION, COL_OBJECT, COL_THREAD, COL_PID, COL_TID,
	COL_REGION, COL_SITE, COL_RECORDS_TEXT, COL_RECORDS,
};

#define NUMBER(name, title, kind)	{ name, title, kind, OPTIONAL, 0 }
#define TEXT(name, more_flags)		{ name, name, COLUMN_TEXT, OPTIONAL | (more_flags), 0 }

#define CHANGE_COLUMNS(first, prefix, title)					\
	[(first) + BEFORE] = NUMBER(prefix "before", NULL, COLUMN_NUMBER),	\
	[(first) + AFTER] = NUMBER(prefix "after", NULL, COLUMN_NUMBER),	\
	[(first) + CHANGE] = NUMBER(prefix "change", NULL, COLUMN_NUMBER),	\
	[(first) + ERROR] = NUMBER(prefix "error", NULL, COLUMN_NUMBER),	\
	[(first) + CHANGE_TEXT] = { .heading = title, .flags = ALIGN_RIGHT },	\
	[(first) + ERROR_TEXT] = { .heading = "+-", .flags = ALIGN_RIGHT }

/* The question decides which of the columns the rows have. */
static const struct column columns[] = {
	CHANGE_COLUMNS(COL_SELF_CHANGE, "self-", "self"),
	CHANGE_COLUMNS(COL_TOTAL_CHANGE, "inclusive-", "inclusive"),
	CHANGE_COLUMNS(COL_CALL_CHANGE, "", "change"),
	[COL_TOTAL_SHARE] = NUMBER("inclusive-share", "inclusive", COLUMN_PERCENT),
	[COL_TOTAL_SAMPLES] = NUMBER("inclusive-samples", NULL, COLUMN_NUMBER),
	[COL_TOTAL_PERIODS] = NUMBER("inclusive-periods", NULL, COLUMN_NUMBER),
	[COL_SHARE] = NUMBER("share", NULL, COLUMN_PERCENT),
	[COL_SHARE_TEXT] = NUMBER(NULL, "share", COLUMN_PERCENT),
	[COL_SELF_TEXT] = NUMBER(NULL, "self", COLUMN_PERCENT),
	[COL_SAMPLES] = NUMBER("samples", "samples", COLUMN_NUMBER),
	[COL_PERIODS] = NUMBER("periods", NULL, COLUMN_NUMBER),
	[COL_ADDRESS] = TEXT("address", ALIGN_RIGHT),
	[COL_LINE] = TEXT("line", SHORTEN_PATH),
	[COL_FUNCTION] = TEXT("function", SHORTEN_NAME),
	[COL_OBJECT] = TEXT("object", SHORTEN_PATH),
	[COL_THREAD] = TEXT("thread", 0),
	[COL_PID] = NUMBER("pid", "pid", COLUMN_ID),
	[COL_TID] = NUMBER("tid", "tid", COLUMN_ID),
	[COL_REGION] = TEXT("region", SHORTEN_NAME),
	[COL_SITE] = TEXT("site", SHORTEN_NAME),
	[COL_RECORDS_TEXT] = TEXT("records", CSV_ONLY),
	[COL_RECORDS] = { .key = "records", .type = COLUMN_JSON, .flags = JSON_ONLY | OPTIONAL },
};

struct report {
	struct output *output;
	const struct calltree *tree;
	const struct question *question;
	struct rows rows;
	struct table *table;
};

const char *grouping_name(enum grouping by)
{
	static const char *const names[] = {
		[BY_FUNCTION] = "function",
		[BY_LINE] = "line",
		[BY_ADDRESS] = "address",
		[BY_OBJECT] = "object",
		[BY_THREAD] = "thread",
		[BY_SITE] = "site",
		[BY_REGION] = "region",
	};

	return by < ARRAY_SIZE(names) ? names[by] : NULL;
}

static void add_site_records(struct rows *rows)
{
	const struct index *records = site_records();

	for (size_t i = 0; i < records->count; i++) {
		const struct pmc_record *record = records->entries[i].value;
		const struct place *site = site_place(moment_of(record), record->site,
						      record->flags & PMC_RECORD_BYTECODE);
		struct row *row = row_of(rows, site, NULL);

		*APPEND(row->records, row->nr_records) = record;
	}
}

static long double size_of(const struct calltree *tree, const struct weight weight[NR_SIDES])
{
	if (!is_merger(tree))
		return weight[NEW].periods;
	return fabsl((long double)weight[NEW].periods * tree->summary[NEW].period -
		     (long double)weight[OLD].periods * tree->summary[OLD].period);
}

static int compare_rows(const void *first, const void *second, void *data)
{
	const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;
	const struct report *report = data;
	int by_self = COMPARE(size_of(report->tree, b->self), size_of(report->tree, a->self));
	int by_total = COMPARE(size_of(report->tree, b->total), size_of(report->tree, a->total));

	return (report->question->children ? by_total ?: by_self : by_self ?: by_total) ?:
	       strverscmp(a->place->label, b->place->label) ?:
	       strcmp(a->place->object ?: a->place->region ?: "",
		      b->place->object ?: b->place->region ?: "");
}

static double share_of(const struct report *report, const struct weight *weight)
{
	return percent_of(weight->periods, report->tree->summary[NEW].periods);
}

static void set_share(const struct report *report, const struct weight *weight)
{
	struct table *table = report->table;

	table_number(table, COL_SHARE, share_of(report, weight), 2);
	table_number(table, report->question->children ? COL_SELF_TEXT : COL_SHARE_TEXT,
		     share_of(report, weight), 2);
	table_number(table, COL_SAMPLES, weight->samples, 0);
	table_number(table, COL_PERIODS, weight->periods, 0);
}

static void set_shares(const struct report *report, const struct row *row)
{
	const struct weight *total = &row->total[NEW];

	set_share(report, report->question->function ? total : &row->self[NEW]);
	if (!report->question->children)
		return;
	table_number(report->table, COL_TOTAL_SHARE, share_of(report, total), 2);
	table_number(report->table, COL_TOTAL_SAMPLES, total->samples, 0);
	table_number(report->table, COL_TOTAL_PERIODS, total->periods, 0);
}

static void set_change(const struct report *report, size_t first, const struct weight *weight)
{
	struct sampled_change change = calltree_change(report->tree, weight);
	const char *colour = change.change > 0 ? "red" : "green";
	struct table *table = report->table;

	table_number(table, first + BEFORE, change.before, 0);
	table_number(table, first + AFTER, change.after, 0);
	table_number(table, first + CHANGE, change.change, 0);
	table_number(table, first + ERROR, change.error, 0);
	table_text(table, first + CHANGE_TEXT, rounded_events(change.change, true));
	table_text(table, first + ERROR_TEXT, rounded_events(change.error, false));
	table_colour(table, first + CHANGE_TEXT, is_significant(&change) ? colour : "halfbright");
	table_colour(table, first + ERROR_TEXT, "halfbright");
}

static void set_changes(const struct report *report, const struct row *row)
{
	const bool *has_chains = report->tree->has_chains;

	if (report->question->function) {
		set_change(report, COL_CALL_CHANGE, row->total);
		return;
	}
	set_change(report, COL_SELF_CHANGE, row->self);
	if (has_chains[OLD] && has_chains[NEW])
		set_change(report, COL_TOTAL_CHANGE, row->total);
	else
		for (size_t i = BEFORE; i <= ERROR; i++)
			table_number(report->table, COL_TOTAL_CHANGE + i, NAN, 0);
}

static void set_site(struct table *table, const struct row *row)
{
	json_object *records = table_json(table, COL_RECORDS, json_new_array());
	char *text = describe_site_records(row->records, row->nr_records);

	table_text(table, COL_SITE, row->place->site);
	table_text(table, COL_RECORDS_TEXT, text);
	for (size_t i = 0; i < row->nr_records; i++)
		put_site_record(json_put_object(records, NULL), row->records[i]);
	free(text);
}

static void set_code(const struct report *report, const struct place *place)
{
	bool whole = report->question->whole_names || report->output->form != FORM_PEOPLE;
	enum grouping by = report->question->by;
	struct table *table = report->table;

	if (by == BY_ADDRESS)
		table_text(table, COL_ADDRESS, place->address);
	if (by == BY_LINE)
		table_text(table, COL_LINE, place->line);
	if (by != BY_OBJECT)
		table_text(table, COL_FUNCTION, whole ? place->function : place->short_function);
	table_text(table, COL_OBJECT, by == BY_OBJECT ? place->object ?: place->label :
							place->object);
}

static void set_thread(struct table *table, const struct place *thread)
{
	table_text(table, COL_THREAD, thread->thread);
	/* A place for all the threads of one name has that name for its label. */
	if (thread->label == thread->thread)
		return;
	table_number(table, COL_PID, thread->pid, 0);
	table_number(table, COL_TID, thread->tid, 0);
}

static void print_row(const struct report *report, const struct row *row)
{
	if (is_merger(report->tree))
		set_changes(report, row);
	else
		set_shares(report, row);
	if (report->question->by == BY_SITE)
		set_site(report->table, row);
	else if (report->question->by == BY_REGION)
		table_text(report->table, COL_REGION, row->place->region);
	else if (groups_code(report->question->by))
		set_code(report, row->place);
	if (row->thread)
		set_thread(report->table, row->thread);
	table_end_row(report->table);
}

static void put_summary(json_object *object, const struct profile_summary *summary)
{
	json_put_text(object, "event", summary->event);
	json_put_count(object, "period", summary->period);
	json_put_count(object, "samples", summary->samples);
	json_put_count(object, "lost", summary->lost);
	json_put_count(object, "throttled", summary->throttled);
	json_put_bool(object, "truncated", summary->truncation);
	json_put_text(object, "status",
		      summary->has_total ? pmc_status_name(summary->status) : NULL);
	json_put_text(object, "reason", reason_or_null(summary->reason));
}

static void print_summary(struct output *output, const char *prefix,
			  const struct profile_summary *summary)
{
	char *text = summary_text(summary);

	output_prose(output, "%s%s\n", prefix, text);
	free(text);
}

static void print_heading(const struct report *report)
{
	json_object *document = output_document(report->output);
	const struct calltree *tree = report->tree;

	put_summary(document, &tree->summary[NEW]);
	json_put_text(document, "by", grouping_name(report->question->by));
	if (!is_merger(tree)) {
		print_summary(report->output, "", &tree->summary[NEW]);
		return;
	}
	put_summary(json_put_object(document, "base"), &tree->summary[OLD]);
	print_summary(report->output, "before: ", &tree->summary[OLD]);
	print_summary(report->output, "after:  ", &tree->summary[NEW]);
	output_prose(report->output, "change: %s\n", change_text(tree, tree->root.total));
}

static void print_subject(const struct report *report, const struct row *subject)
{
	const char *relation = report->question->relation == CALLERS ? "callers" : "callees";
	const char *name = report->question->function, *size;

	if (is_merger(report->tree))
		size = intern_format("changed by %s", change_text(report->tree, subject->total));
	else
		size = intern_format("has %.2f%% inclusive and %.2f%% self",
				     share_of(report, &subject->total[NEW]),
				     share_of(report, &subject->self[NEW]));
	json_put_text(output_document(report->output), intern_format("%s-of", relation), name);
	output_prose(report->output, "%s of %s, which %s\n", relation, printable(name), size);
}

void print_table(struct output *output, const struct calltree *tree,
		 const struct question *question)
{
	struct report *report = new_array(1, sizeof(*report));
	struct rows *rows = &report->rows;
	struct row subject;

	*report = (struct report){ .output = output, .tree = tree, .question = question };
	rows->by_thread = question->by_thread;
	print_heading(report);
	if (question->function) {
		subject = rows_of_neighbours(rows, tree, question->function, question->relation);
		print_subject(report, &subject);
	} else {
		rows_of_places(rows, tree);
	}
	if (question->by == BY_SITE)
		add_site_records(rows);
	if (rows->count) {
		qsort_r(rows->all, rows->count, sizeof(*rows->all), compare_rows, report);
		output_prose(output, "\n");
	}
	report->table = table_new(output, columns, ARRAY_SIZE(columns),
				  json_put_array(output_document(output), "rows"));
	for (size_t i = 0; i < rows->count; i++)
		print_row(report, rows->all[i]);
	if (!question->whole_names)
		table_fit(report->table);
	table_end(report->table);
}
