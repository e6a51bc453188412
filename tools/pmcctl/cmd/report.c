// SPDX-License-Identifier: GPL-2.0-or-later
/* Two passes over a profile: the first collects mappings and names, the second adds up samples. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "output/table.h"
#include "profile/profile.h"
#include "profile/stacks.h"
#include "util/events.h"
#include "util/options.h"
#include "util/statistics.h"

enum { OPTION_BY = OPTION_OWN, OPTION_FOLDED, OPTION_SVG };

static const char *const grouping_names[] = {
	[BY_FUNCTION] = "function",
	[BY_LINE] = "line",
	[BY_OBJECT] = "object",
	[BY_THREAD] = "thread",
	[BY_SITE] = "site",
};

static const struct syntax syntax = {
	.help = "Usage: pmcctl report [OPTION]...\n"
		"Show where a profile's samples fell.\n\n"
		INPUT_HELP
		"      --by WHAT              function (the default), line, object, thread or site\n"
		"      --folded               write each stack and its count on a line\n"
		"      --svg                  write a flame graph\n"
		OUTPUT_HELP,
	.letters = "i:" OUTPUT_LETTERS,
	.options = (const struct option[]){
		INPUT_OPTION,
		{ "by", required_argument, NULL, OPTION_BY },
		{ "folded", no_argument, NULL, OPTION_FOLDED },
		{ "svg", no_argument, NULL, OPTION_SVG },
		OUTPUT_OPTIONS,
		{}
	},
};

struct job {
	const char *input;
	enum grouping by;
	int stack_form;		/* OPTION_FOLDED, OPTION_SVG, or 0 for rows */
	struct output output;
	struct profile_summary summary;
	struct place **rows;
	size_t nr_rows;
	struct frame root;
};

static enum grouping parse_grouping(char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(grouping_names); i++)
		if (!strcasecmp(trim(word), grouping_names[i]))
			return i;
	fail(EXIT_USAGE, "--by takes function, line, object, thread or site, not '%s'", word);
}

static void parse_options(struct job *job, int argc, char **argv)
{
	bool clash = false;
	int option;

	while ((option = next_option(argc, argv, &syntax)) != -1) {
		if (option == 'i') {
			job->input = optarg;
		} else if (option == OPTION_BY) {
			job->by = parse_grouping(optarg);
		} else if (!output_option(&job->output, option, optarg)) {
			clash |= job->stack_form && job->stack_form != option;
			job->stack_form = option;
		}
	}
	if (clash || (job->stack_form && job->output.form != FORM_PEOPLE))
		fail(EXIT_USAGE, "choose one of --folded, --svg, -x and -j");
}

static struct place *as_row(struct job *job, struct place *place)
{
	if (!place->samples && !place->nr_records)
		*APPEND(job->rows, job->nr_rows) = place;
	return place;
}

static void add_to_row(struct job *job, const struct pmc_record_sample *sample)
{
	struct moment moment = moment_of(&sample->head);
	enum grouping by = job->by;
	struct place *row;

	if (by == BY_THREAD)
		row = as_row(job, thread_place(sample, true));
	else if (by == BY_SITE)
		row = as_row(job, site_place(moment, sample->bytecode, true));
	else
		row = as_row(job, code_place(moment, sample->head.site, by));
	row->samples++;
	row->periods += sample->periods;
}

static void add_site_records(struct job *job)
{
	const struct index *records = site_records();

	for (size_t i = 0; i < records->count; i++) {
		const struct pmc_record *record = records->entries[i].value;
		struct place *row = as_row(job, site_place(moment_of(record), record->site,
							   record->flags & PMC_RECORD_BYTECODE));

		*APPEND(row->records, row->nr_records) = record;
	}
}

static void read_profile(struct job *job, struct pmc_reader *reader)
{
	const struct pmc_record *record;
	struct profile_summary again = {};

	/* Rewinding fails on a pipe, so try it now and not after the first pass. */
	checked(pmc_reader_rewind(reader));
	while ((record = next_record(reader, &job->summary)))
		history_add(record);
	history_finish();
	checked(pmc_reader_rewind(reader));
	/* Stop at the first pass's last sample, since the file may still be growing. */
	while (again.samples < job->summary.samples) {
		record = next_record(reader, &again);
		if (!record)
			fail(EXIT_TROUBLE, "the profile changed while it was being read");
		if (record->tag == PMC_TAG_SAMPLE && job->stack_form)
			stacks_add(&job->root, (const void *)record, job->by);
		else if (record->tag == PMC_TAG_SAMPLE)
			add_to_row(job, (const void *)record);
	}
}

static int compare_rows(const void *first, const void *second)
{
	const struct place *a = *(struct place *const *)first, *b = *(struct place *const *)second;

	return COMPARE(b->periods, a->periods) ?: strverscmp(a->label, b->label) ?:
	       strcmp(a->object ?: "", b->object ?: "");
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

enum {
	COL_SHARE, COL_SAMPLES, COL_PERIODS, COL_LINE, COL_FUNCTION, COL_OBJECT, COL_THREAD,
	COL_PID, COL_TID, COL_SITE, COL_RECORDS_TEXT, COL_RECORDS,
};

/* The grouping decides which of the optional columns the rows have. */
static const struct column columns[] = {
	[COL_SHARE] = { .key = "share", .heading = "share", .type = COLUMN_PERCENT },
	[COL_SAMPLES] = { .key = "samples", .heading = "samples", .type = COLUMN_NUMBER },
	[COL_PERIODS] = { .key = "periods", .type = COLUMN_NUMBER },
	[COL_LINE] = { .key = "line", .heading = "line", .flags = OPTIONAL },
	[COL_FUNCTION] = { .key = "function", .heading = "function", .flags = OPTIONAL },
	[COL_OBJECT] = { .key = "object", .heading = "object", .flags = OPTIONAL },
	[COL_THREAD] = { .key = "thread", .heading = "thread", .flags = OPTIONAL },
	[COL_PID] = { .key = "pid", .heading = "pid", .type = COLUMN_ID, .flags = OPTIONAL },
	[COL_TID] = { .key = "tid", .heading = "tid", .type = COLUMN_ID, .flags = OPTIONAL },
	[COL_SITE] = { .key = "site", .heading = "site", .flags = OPTIONAL },
	[COL_RECORDS_TEXT] = { .key = "records", .heading = "records",
			       .flags = CSV_ONLY | OPTIONAL },
	[COL_RECORDS] = { .key = "records", .type = COLUMN_JSON, .flags = JSON_ONLY | OPTIONAL },
};

static void set_site(struct table *table, const struct place *row)
{
	json_object *records = table_json(table, COL_RECORDS, json_new_array());
	char *text = describe_records(row);

	table_text(table, COL_SITE, row->site);
	table_text(table, COL_RECORDS_TEXT, text);
	for (size_t i = 0; i < row->nr_records; i++)
		put_record(json_put_object(records, NULL), row->records[i]);
	free(text);
}

static void print_row(struct table *table, const struct job *job, const struct place *row)
{
	table_number(table, COL_SHARE, percent_of(row->periods, job->summary.periods), 2);
	table_number(table, COL_SAMPLES, row->samples, 0);
	table_number(table, COL_PERIODS, row->periods, 0);
	if (job->by == BY_LINE)
		table_text(table, COL_LINE, row->line);
	if (job->by == BY_LINE || job->by == BY_FUNCTION)
		table_text(table, COL_FUNCTION, row->function);
	if (job->by == BY_THREAD) {
		table_text(table, COL_THREAD, row->thread);
		table_number(table, COL_PID, row->pid, 0);
		table_number(table, COL_TID, row->tid, 0);
	} else if (job->by == BY_SITE) {
		set_site(table, row);
	} else {
		table_text(table, COL_OBJECT, row->object);
	}
	table_end_row(table);
}

static void print_heading(struct job *job)
{
	const struct profile_summary *summary = &job->summary;
	json_object *document = output_document(&job->output);
	char *heading = summary_text(summary);

	json_put_text(document, "event", summary->event);
	json_put_count(document, "period", summary->period);
	json_put_count(document, "samples", summary->samples);
	json_put_count(document, "lost", summary->lost);
	json_put_count(document, "throttled", summary->throttled);
	json_put_bool(document, "truncated", summary->truncation);
	json_put_text(document, "status",
		      summary->has_total ? pmc_status_name(summary->status) : NULL);
	json_put_text(document, "reason", reason_or_null(summary->reason));
	json_put_text(document, "by", grouping_names[job->by]);
	output_prose(&job->output, "%s\n%s", heading, job->nr_rows ? "\n" : "");
	free(heading);
}

static void print_rows(struct job *job)
{
	struct table *table;

	if (job->by == BY_SITE)
		add_site_records(job);
	if (job->nr_rows)
		qsort(job->rows, job->nr_rows, sizeof(*job->rows), compare_rows);
	print_heading(job);
	table = table_new(&job->output, columns, ARRAY_SIZE(columns),
			  json_put_array(output_document(&job->output), "rows"));
	for (size_t i = 0; i < job->nr_rows; i++)
		print_row(table, job, job->rows[i]);
	table_end(table);
}

static void print_report(struct job *job)
{
	stacks_finish(&job->root);
	if (job->stack_form == OPTION_FOLDED)
		print_folded(job->output.file, &job->root);
	else if (job->stack_form == OPTION_SVG)
		print_flame_graph(job->output.file, &job->root, summary_text(&job->summary));
	else
		print_rows(job);
}

static bool same_file(const char *first, const char *second)
{
	struct stat a, b;

	return !stat(first, &a) && !stat(second, &b) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

int report_main(int argc, char **argv)
{
	static struct job job = { .root = { .label = "all", .kind = PLACE_THREAD } };
	struct pmc_reader *reader;
	const char *path;

	parse_options(&job, argc, argv);
	path = profile_path(job.input, argc, argv);
	if (job.output.path && same_file(path, job.output.path))
		fail(EXIT_USAGE, "-o names the profile itself, which -i reads");
	reader = checked_object(pmc_reader_open(path));
	raise_file_limit();
	read_profile(&job, reader);
	pmc_reader_close(reader);
	output_open(&job.output, STDOUT_FILENO);
	print_report(&job);
	output_flush(&job.output);
	summary_warn(&job.summary);
	warn_if_precise(job.summary.event);
	return EXIT_SUCCESS;
}
