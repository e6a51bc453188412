// SPDX-License-Identifier: GPL-2.0-or-later
/* Two passes over a profile: the first learns its processes, the second places its samples. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "profile/report.h"
#include "profile/stacks.h"
#include "util/options.h"
#include "util/reasons.h"

enum { OPTION_BY = OPTION_OWN, OPTION_FOLDED, OPTION_SVG };

const char *const grouping_names[] = {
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
	struct report report;
	const char *input;
	int stack_form;		/* OPTION_FOLDED, OPTION_SVG, or 0 for rows */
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
			job->report.by = parse_grouping(optarg);
		} else if (!output_option(&job->report.output, option, optarg)) {
			clash |= job->stack_form && job->stack_form != option;
			job->stack_form = option;
		}
	}
	if (clash || (job->stack_form && job->report.output.form != FORM_TABLE))
		fail(EXIT_USAGE, "choose one of --folded, --svg, -x and -j");
}

static struct place *as_row(struct job *job, struct place *place)
{
	if (!place->samples && !place->nr_records)
		*APPEND(job->report.rows, job->report.nr_rows) = place;
	return place;
}

static void add_to_row(struct job *job, const struct pmc_record_sample *sample)
{
	struct moment moment = moment_of(&sample->head);
	enum grouping by = job->report.by;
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

	/* Refuse a pipe before it has been read to its end. */
	checked(pmc_reader_rewind(reader));
	while ((record = next_record(reader, &job->report.summary)))
		history_add(record);
	history_finish();
	checked(pmc_reader_rewind(reader));
	/* The file may be one that is still being recorded. */
	while (again.samples < job->report.summary.samples) {
		record = next_record(reader, &again);
		if (!record)
			fail(EXIT_TROUBLE, "the profile changed while it was being read");
		if (record->tag == PMC_TAG_SAMPLE && job->stack_form)
			stacks_add(&job->root, (const void *)record, job->report.by);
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

static void print_report(struct job *job)
{
	struct report *report = &job->report;
	FILE *file = report->output.file;

	stacks_finish(&job->root);
	if (job->stack_form == OPTION_FOLDED) {
		print_folded(file, &job->root);
	} else if (job->stack_form == OPTION_SVG) {
		print_flame_graph(file, &job->root, summary_text(&report->summary));
	} else {
		if (report->by == BY_SITE)
			add_site_records(job);
		if (report->nr_rows)
			qsort(report->rows, report->nr_rows, sizeof(*report->rows), compare_rows);
		report_print_rows(report);
	}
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
	struct report *report = &job.report;
	struct pmc_reader *reader;
	const char *path;

	parse_options(&job, argc, argv);
	path = profile_path(job.input, argc, argv);
	if (report->output.path && same_file(path, report->output.path))
		fail(EXIT_USAGE, "-o names the profile itself, which -i reads");
	reader = checked_object(pmc_reader_open(path));
	raise_file_limit();
	read_profile(&job, reader);
	pmc_reader_close(reader);
	output_open(&report->output, STDOUT_FILENO);
	print_report(&job);
	output_flush(&report->output);
	summary_warn(&report->summary);
	return EXIT_SUCCESS;
}
