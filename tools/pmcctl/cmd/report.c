// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "profile/perf_data.h"
#include "profile/stacks.h"
#include "profile/tables.h"
#include "util/options.h"

enum {
	OPTION_BY = OPTION_OWN, OPTION_CHILDREN, OPTION_NO_CHILDREN, OPTION_CALLERS, OPTION_CALLEES,
	OPTION_BASE, OPTION_INLINE, OPTION_NO_INLINE, OPTION_WHOLE_NAMES, OPTION_FOLDED, OPTION_SVG,
	OPTION_INTERACTIVE, OPTION_PERF_DATA, OPTION_STDIO,
};

#define ON_EXPORT	"export with --perf-data -o perf.data, and give it to perf report"
#define FOR_CHAINS	"for call chains use --children, --callers NAME, --callees NAME or --svg"

static const struct lacking_option lacking[] = {
	{ 'g', "call-graph", "rows have no call chains without it; " FOR_CHAINS },
	{ 'G', "inverted", FOR_CHAINS },
	{ 'p', "parent", "use --callees NAME" },
	{ 'S', "symbols", "use --callers NAME or --callees NAME, or pipe the rows through grep" },
	{ 0, "symbol-filter", "pipe the rows through grep" },
	{ 'd', "dsos", "pipe the rows through grep, or use --by object" },
	{ 'c', "comms", "use --sort comm,symbol and pipe the rows through grep" },
	{ 0, "pid", "use --sort pid,symbol and pipe the rows through grep" },
	{ 0, "tid", "use --sort tid,symbol and pipe the rows through grep" },
	{ 'T', "threads", "use --by thread" },
	{ 0, "percent-limit", "the largest rows come first, so pipe them through head" },
	{ 'F', "fields", "use -x, or -j, which have every field" },
	{ 0, "show-total-period", "use -x, or -j, which have each row's periods" },
	{ 't', "field-separator", "use -x SEP" },
	{ 'w', "column-widths", "rows fit the terminal, unless --whole-names is given" },
	{ 0, "full-source-path", "use --by line --whole-names" },
	{ 'v', "verbose", "use --whole-names or --by address" },
	{ 'q', "quiet", "use -x, for rows without a heading" },
	{ 'f', "force", "leave it out: report reads any user's profile" },
	{ 'D', "dump-raw-trace", "use 'pmcctl dump'" },
	{ 0, "header", "use -j, or 'pmcctl dump'" },
	{ 0, "header-only", "use -j, or 'pmcctl dump'" },
	{ 0, "tui", "use --svg --interactive, or " ON_EXPORT },
	{ 0, "hierarchy", "use --sort comm,dso,symbol, or " ON_EXPORT },
	{ 'C', "cpu", ON_EXPORT },
	{ 0, "time", ON_EXPORT },
	{ 0, "max-stack", ON_EXPORT },
	{ 0, "no-demangle", ON_EXPORT },
	{ 0, "symfs", "leave it out: a profile carries its names" },
	{ 'k', "vmlinux", "leave it out: a profile carries the kernel's names" },
	{ 0, "kallsyms", "leave it out: a profile carries the kernel's names" },
	{}
};

static const struct syntax syntax = {
	.help = "Usage: pmcctl report [OPTION]...\n"
		"Show where a profile's samples fell.\n\n"
		INPUT_HELP
		"      --by WHAT              function (the default), line, address, object, thread,\n"
		"                             region or site\n"
		"  -s, --sort KEYS            the same by perf's keys, as in comm,dso,symbol\n"
		"      --children             add the shares that include what each row calls\n"
		"      --callers NAME         show what calls this function\n"
		"      --callees NAME         show what this function calls\n"
		"      --base FILE            show each function's change since that older profile\n"
		"      --inline               show inlined functions in machine output too\n"
		"      --no-inline            count inlined functions as part of their callers\n"
		"      --whole-names          keep parameters and template arguments, and cut nothing\n"
		"      --folded               write each stack and its count on a line\n"
		"      --svg                  write a flame graph\n"
		"      --interactive          write a flame graph that zooms and searches\n"
		"      --perf-data            write a perf.data, for perf and the tools that read it\n"
		OUTPUT_HELP,
	.letters = "i:ns:" OUTPUT_LETTERS,
	.options = (const struct option[]){
		INPUT_OPTION,
		{ "by", required_argument, NULL, OPTION_BY },
		{ "sort", required_argument, NULL, 's' },
		{ "children", no_argument, NULL, OPTION_CHILDREN },
		{ "no-children", no_argument, NULL, OPTION_NO_CHILDREN },
		{ "callers", required_argument, NULL, OPTION_CALLERS },
		{ "callees", required_argument, NULL, OPTION_CALLEES },
		{ "base", required_argument, NULL, OPTION_BASE },
		{ "inline", no_argument, NULL, OPTION_INLINE },
		{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
		{ "whole-names", no_argument, NULL, OPTION_WHOLE_NAMES },
		{ "folded", no_argument, NULL, OPTION_FOLDED },
		{ "svg", no_argument, NULL, OPTION_SVG },
		{ "interactive", no_argument, NULL, OPTION_INTERACTIVE },
		{ "perf-data", no_argument, NULL, OPTION_PERF_DATA },
		{ "stdio", no_argument, NULL, OPTION_STDIO },
		{ "show-nr-samples", no_argument, NULL, 'n' },
		OUTPUT_OPTIONS,
		{}
	},
	.lacking = lacking,
};

struct job {
	const char *input, *base;
	struct question question;
	enum thread_frames threads;	/* by which rows are split */
	int form;			/* OPTION_FOLDED, _SVG or _PERF_DATA; 0 for a table */
	int inlines;			/* OPTION_INLINE, OPTION_NO_INLINE, or 0 */
	bool interactive;
	struct output output;
};

static void parse_grouping(struct job *job, char *word)
{
	enum grouping by = 0;

	while (grouping_name(by) && strcasecmp(trim(word), grouping_name(by)))
		by++;
	if (!grouping_name(by))
		fail(EXIT_USAGE,
		     "--by takes function, line, address, object, thread, region or site, not '%s'",
		     word);
	job->question.by = by;
	job->threads = by == BY_THREAD ? THREADS_APART : NO_THREADS;
}

/* Each key splits the rows, so the finest key about code and the finest about threads decide. */
static void parse_sort_keys(struct job *job, char *list)
{
	static const struct sort_key {
		const char *name;
		enum grouping by;
		enum thread_frames threads;
	} keys[] = {
		{ "overhead", BY_THREAD, NO_THREADS },
		{ "comm", BY_THREAD, THREADS_BY_NAME },
		{ "pid", BY_THREAD, THREADS_APART },
		{ "tid", BY_THREAD, THREADS_APART },
		{ "dso", BY_OBJECT, NO_THREADS },
		{ "sym", BY_FUNCTION, NO_THREADS },
		{ "symbol", BY_FUNCTION, NO_THREADS },
		{ "srcline", BY_LINE, NO_THREADS },
	};
	const struct sort_key *code = keys, *threads = keys;
	char *word;

	while ((word = strsep(&list, ", \t\r\n"))) {
		const struct sort_key *key = keys;

		while (*word && strcasecmp(word, key->name))
			if (++key == keys + ARRAY_SIZE(keys))
				fail(EXIT_USAGE,
				     "--sort takes comm, pid, tid, dso, symbol and srcline, not '%s'",
				     word);
		if (key->by == BY_THREAD && key > threads)
			threads = key;
		if (key->by != BY_THREAD && key > code)
			code = key;
	}
	job->question.by = code == keys && threads == keys ? BY_FUNCTION : code->by;
	job->threads = threads->threads;
}

static void ask_for_neighbours(struct job *job, enum relation relation, char *name)
{
	if (job->question.function)
		fail(EXIT_USAGE, "give one --callers or --callees at a time");
	if (!*trim(name))
		fail(EXIT_USAGE, "--callers and --callees need the name of a function");
	job->question.function = name;
	job->question.relation = relation;
}

static _Noreturn void fail_forms(void)
{
	fail(EXIT_USAGE, "choose one of --folded, --svg, --perf-data, -x and -j");
}

static void choose_form(struct job *job, int form)
{
	if (job->form && job->form != form)
		fail_forms();
	job->form = form;
}

static void take_option(struct job *job, int option)
{
	switch (option) {
	case 'i':
		job->input = optarg;
		break;
	case OPTION_BY:
		parse_grouping(job, optarg);
		break;
	case 's':
		parse_sort_keys(job, optarg);
		break;
	case OPTION_CHILDREN:
	case OPTION_NO_CHILDREN:
		job->question.children = option == OPTION_CHILDREN;
		break;
	case OPTION_CALLERS:
	case OPTION_CALLEES:
		ask_for_neighbours(job, option == OPTION_CALLERS ? CALLERS : CALLEES, optarg);
		break;
	case OPTION_BASE:
		job->base = optarg;
		break;
	case OPTION_INLINE:
	case OPTION_NO_INLINE:
		job->inlines = option;
		break;
	case OPTION_WHOLE_NAMES:
		job->question.whole_names = true;
		break;
	case OPTION_INTERACTIVE:
		job->interactive = true;
		choose_form(job, OPTION_SVG);
		break;
	case OPTION_FOLDED:
	case OPTION_SVG:
	case OPTION_PERF_DATA:
		choose_form(job, option);
		break;
	case OPTION_STDIO:
	case 'n':
		/* A table is always text, and always has the number of samples. */
		break;
	default:
		output_option(&job->output, option, optarg);
	}
}

static void check_export(const struct job *job)
{
	const struct question *question = &job->question;

	if (job->base || question->function || question->children ||
	    question->by != BY_FUNCTION || job->threads != NO_THREADS)
		fail(EXIT_USAGE, "--perf-data writes the whole profile, and takes only -i and -o");
	if (!job->output.path || job->output.append)
		fail(EXIT_USAGE, "--perf-data needs a file of its own, as in -o perf.data");
}

static void parse_options(struct job *job, int argc, char **argv)
{
	struct question *question = &job->question;
	int option;

	while ((option = next_option(argc, argv, &syntax)) != -1)
		take_option(job, option);
	if (job->form && job->output.form != FORM_PEOPLE)
		fail_forms();
	if (job->form == OPTION_PERF_DATA)
		check_export(job);
	if (question->function && job->form)
		fail(EXIT_USAGE, "--callers and --callees make tables; --interactive can search");
	if (question->function && !groups_code(question->by))
		fail(EXIT_USAGE, "--callers and --callees do not go with --by %s",
		     grouping_name(question->by));
	if (job->base && (question->by != BY_FUNCTION || job->threads == THREADS_APART))
		fail(EXIT_USAGE, "--base compares functions; lines and ids differ between runs");
	question->by_thread = job->threads != NO_THREADS;
	/* A neighbour's share is inclusive as it is. */
	question->children &= !question->function;
}

static struct calltree_options options_for(const struct job *job)
{
	const struct question *question = &job->question;
	bool for_people = job->output.form == FORM_PEOPLE && job->form != OPTION_FOLDED;

	return (struct calltree_options){
		.by = question->by,
		.threads = job->form && !question->by_thread ? THREADS_BY_NAME : job->threads,
		.callers = job->form || job->base || question->function ||
			   (question->children && groups_code(question->by)),
		.inlines = job->inlines ? job->inlines == OPTION_INLINE : for_people,
		.by_label = job->form && !job->base,
	};
}

static void warn_of_profile(const struct profile_summary *summary)
{
	summary_warn(summary);
	warn_if_precise(summary->event);
	warn_of_unnamed();
}

/* With two profiles, each warning starts with the name of the one that it is about. */
static struct calltree *load_one_of_two(const char *path, const struct calltree_options *options)
{
	char *program = program_invocation_short_name;
	struct calltree *tree = calltree_load(path, options);

	program_invocation_short_name = format("%s: %s", program, path);
	warn_of_profile(&tree->summary[NEW]);
	free(program_invocation_short_name);
	program_invocation_short_name = program;
	return tree;
}

static struct calltree *load(const struct job *job, const char *path)
{
	struct calltree_options options = options_for(job);
	struct calltree *old, *new;

	if (!job->base)
		return calltree_load(path, &options);
	old = load_one_of_two(job->base, &options);
	new = load_one_of_two(path, &options);
	calltree_check_events(old, new);
	return calltree_merge(old, new);
}

static void check_chains(const struct job *job, const struct calltree *tree)
{
	const struct question *question = &job->question;
	bool needed = question->function || (question->children && groups_code(question->by));

	/* Stacks with callers would all differ from those without. */
	needed |= job->form && job->base && (tree->has_chains[OLD] || tree->has_chains[NEW]);
	for (enum side side = 0; side < NR_SIDES; side++)
		if (needed && tree->summary[side].samples && !tree->has_chains[side])
			fail(EXIT_TROUBLE,
			     "%s has no call chains; record with --call-graph dwarf or -g",
			     tree->path[side]);
}

static void print_report(struct job *job, const struct calltree *tree)
{
	FILE *file = job->output.file;

	if (job->form == OPTION_FOLDED)
		print_folded(file, tree);
	else if (job->form == OPTION_SVG)
		print_flame_graph(file, tree, (job->interactive ? FLAME_INTERACTIVE : 0) |
				  (job->question.whole_names ? FLAME_WHOLE_NAMES : 0));
	else
		print_table(&job->output, tree, &job->question);
}

static void report(struct job *job, const char *path)
{
	const struct calltree *tree = load(job, path);

	check_chains(job, tree);
	if (job->question.function)
		job->question.function = function_meant(tree, job->question.function);
	output_open(&job->output, STDOUT_FILENO);
	print_report(job, tree);
	output_flush(&job->output);
	if (!job->base)
		warn_of_profile(&tree->summary[NEW]);
	if (job->question.by == BY_REGION)
		warn_if_no_regions();
}

static void export(struct job *job, const char *path)
{
	struct profile_summary summary = {};
	struct pmc_reader *reader = read_history(path, &summary);

	/* The export has the profile's addresses, the kernel's among them, and is as private. */
	umask(0077);
	output_open(&job->output, STDOUT_FILENO);
	write_perf_data(job->output.file, reader, &summary);
	output_flush(&job->output);
	pmc_reader_close(reader);
	warn_of_profile(&summary);
}

static void protect(const char *profile, const char *output, const char *option)
{
	struct stat a, b;

	if (profile && output && !stat(profile, &a) && !stat(output, &b) &&
	    a.st_dev == b.st_dev && a.st_ino == b.st_ino)
		fail(EXIT_USAGE, "-o names the profile itself, which %s reads", option);
}

int report_main(int argc, char **argv)
{
	struct job job = { .threads = NO_THREADS };
	const char *path;

	parse_options(&job, argc, argv);
	path = profile_path(job.input, argc, argv);
	protect(path, job.output.path, "-i");
	protect(job.base, job.output.path, "--base");
	if (job.form == OPTION_PERF_DATA)
		export(&job, path);
	else
		report(&job, path);
	return EXIT_SUCCESS;
}
