// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "compare/baseline.h"
#include "compare/environment.h"
#include "compare/explain.h"
#include "count/bench.h"
#include "machine/machine.h"
#include "util/command.h"
#include "util/options.h"
#include "util/text.h"

#define DEFAULT_RUNS	10
#define DEFAULT_WARMUPS	1

struct job {
	struct comparison comparison;
	struct bench bench;
	struct baseline baseline;
	struct environment_options environment;
	struct output output;
	const char *save_path;
	bool explain;
	char *explained;	/* the argument of --explain, or NULL */
};

enum {
	OPTION_BASELINE = OPTION_OWN,
	OPTION_CLEAN_ENV,
	OPTION_ENV,
	OPTION_EXPLAIN,
	OPTION_FAIL_IF,
	OPTION_MARKDOWN,
	OPTION_PREPARE,
	OPTION_REGION,
	OPTION_SAVE,
	OPTION_SHOW_OUTPUT,
	OPTION_STABLE,
};

static const struct option options[] = {
	{ "baseline", required_argument, NULL, OPTION_BASELINE },
	{ "clean-env", no_argument, NULL, OPTION_CLEAN_ENV },
	{ "env", required_argument, NULL, OPTION_ENV },
	{ "event", required_argument, NULL, 'e' },
	{ "explain", optional_argument, NULL, OPTION_EXPLAIN },
	{ "fail-if", required_argument, NULL, OPTION_FAIL_IF },
	{ "ignore-failure", no_argument, NULL, 'i' },
	{ "markdown", no_argument, NULL, OPTION_MARKDOWN },
	{ "metrics", required_argument, NULL, 'M' },
	{ "prepare", required_argument, NULL, OPTION_PREPARE },
	{ "region", required_argument, NULL, OPTION_REGION },
	{ "runs", required_argument, NULL, 'r' },
	{ "save", required_argument, NULL, OPTION_SAVE },
	{ "show-output", no_argument, NULL, OPTION_SHOW_OUTPUT },
	{ "stable", no_argument, NULL, OPTION_STABLE },
	{ "warmup", required_argument, NULL, 'w' },
	OUTPUT_OPTIONS,
	{}
};

static const struct syntax syntax = {
	.help = "Usage: pmcctl compare [OPTION]... 'COMMAND'...\n"
		"Run commands in turn, and compare each with the first or with a baseline.\n\n"
		"  -e, --event EVENT,...      events, in perf's syntax, or @FILE\n"
		"  -M, --metrics METRIC,...   metrics, as for stat\n"
		"      --region PATH          measure this region in place of the whole command\n"
		"  -r, --runs N               measure N runs of each command (10)\n"
		"  -w, --warmup N             after N that are not measured (1)\n"
		"      --prepare COMMAND      run this, uncounted, before every run\n"
		"      --stable               use one CPU and no address randomisation\n"
		"      --clean-env            pass on only PATH, HOME and those of --env\n"
		"      --env NAME[=VALUE]     pass on or set a variable\n"
		"      --show-output          let the commands print\n"
		"  -i, --ignore-failure       go on after a status other than 0\n"
		"      --save FILE            store the runs as a baseline\n"
		"      --baseline FILE        compare with a baseline\n"
		"      --fail-if 'EVENT>N%'   fail if EVENT, a metric or wall-time grew by more\n"
		"      --fail-if 'EVENT<-N%'  fail if it fell by more\n"
		"      --explain[=EVENT]      show the call paths that account for a change\n"
		"      --markdown             write Markdown, for a pull request\n"
		OUTPUT_HELP
		"\nExit status: 1 regression, 2 usage, 3 a command failed, 4 no measurement.\n",
	.letters = "e:iM:r:w:" OUTPUT_LETTERS,
	.options = options,
};

static char **split_command(const char *line)
{
	const char *problem;
	char **words = split_words(line, &problem);

	if (words)
		problem = assignment_hint(words[0]);
	if (problem)
		fail(EXIT_USAGE, "cannot run '%s': %s", line, problem);
	return words;
}

static void take_option(struct job *job, int option, char *argument)
{
	switch (option) {
	case 'e':
		checked(pmc_events_add(job->bench.events, argument));
		break;
	case 'i':
		job->bench.ignore_failure = true;
		break;
	case 'M':
		metrics_parse(&job->comparison.metrics, argument);
		break;
	case 'r':
		job->bench.runs = parse_number("--runs", argument, MIN_RUNS, MAX_RUNS);
		break;
	case 'w':
		job->bench.warmups = parse_number("--warmup", argument, 0, MAX_RUNS);
		break;
	case OPTION_BASELINE:
		baseline_load(&job->baseline, argument);
		break;
	case OPTION_CLEAN_ENV:
		job->environment.clean = true;
		break;
	case OPTION_ENV:
		environment_add(&job->environment, argument);
		break;
	case OPTION_EXPLAIN:
		job->explain = true;
		job->explained = argument;
		break;
	case OPTION_FAIL_IF:
		*APPEND(job->comparison.gates, job->comparison.nr_gates) = gate_parse(argument);
		break;
	case OPTION_MARKDOWN:
		output_choose_form(&job->output, FORM_MARKDOWN);
		break;
	case OPTION_PREPARE:
		if (job->bench.prepare)
			fail(EXIT_USAGE, "give --prepare once; it runs before every command");
		job->bench.prepare = argument;
		job->bench.prepare_argv = split_command(argument);
		break;
	case OPTION_REGION:
		if (job->comparison.region || !*argument)
			fail(EXIT_USAGE, "give --region once, with a path such as outer/inner");
		job->comparison.region = argument;
		break;
	case OPTION_SAVE:
		baseline_check_path(argument);
		job->save_path = argument;
		break;
	case OPTION_SHOW_OUTPUT:
		job->bench.show_output = true;
		break;
	case OPTION_STABLE:
		job->comparison.stable = true;
		break;
	default:
		output_option(&job->output, option, argument);
	}
}

static void take_commands(struct job *job, char **lines, size_t count)
{
	struct comparison *comparison = &job->comparison;

	if (!count)
		fail(EXIT_USAGE,
		     "compare needs commands, each in quotes; see 'pmcctl compare --help'");
	if (comparison->nr_gates && count == 1 && !job->baseline.path)
		fail(EXIT_USAGE,
		     "--fail-if needs a second command or a --baseline to compare with");
	if (job->explain && count == 1 && !job->baseline.path && !job->save_path)
		fail(EXIT_USAGE, "--explain needs a second command, a --baseline or --save");
	comparison->subjects = new_array(count, sizeof(*comparison->subjects));
	comparison->nr_subjects = count;
	for (size_t i = 0; i < count; i++)
		comparison->subjects[i] = (struct subject){
			.command = lines[i],
			.argv = split_command(lines[i]),
			.reference = i ? comparison->subjects : NULL,
		};
}

static void choose_events(struct job *job)
{
	struct pmc_events *events = job->bench.events;
	struct metrics *metrics = &job->comparison.metrics;

	if (!pmc_events_count(events) && !metrics->count && job->baseline.path)
		baseline_add_events(&job->baseline, events, metrics);
	if (!pmc_events_count(events) && !metrics->count)
		events_add_defaults(events);
	if (job->explained)
		job->comparison.sampled = events_need(events, trim(job->explained), false);
	comparison_set_events(&job->comparison, events);
}

static void choose_sampled_event(struct job *job)
{
	if (job->output.form == FORM_CSV)
		fail(EXIT_USAGE, "call paths do not fit CSV; use -j with --explain");
	if (!job->explained)
		job->comparison.sampled = baseline_sampled_event(&job->baseline, &job->comparison);
	explain_choose_event(&job->comparison);
}

/* Sets up what the commands run in, and notes it for a baseline. */
static void set_conditions(struct job *job)
{
	struct comparison *comparison = &job->comparison;
	struct pmc_info info;

	checked(pmc_get_info(&info, sizeof(info)));
	comparison->machine = machine_describe(&info);
	if (comparison->stable)
		comparison->core_type = bench_stabilize(&info);
	job->bench.environment = environment_make(&job->environment);
	comparison->environment = environment_describe(job->bench.environment);
}

/* Sampling takes time, so it is left out where there is nothing to explain or to save. */
static void sample_commands(struct job *job)
{
	struct comparison *comparison = &job->comparison;

	for (size_t i = 0; i < comparison->nr_subjects; i++) {
		struct subject *subject = &comparison->subjects[i];
		bool due = explain_is_due(comparison, subject);

		if (due && !subject->reference->samples.tree)
			bench_sample(&job->bench, comparison, subject->reference);
		if (due || job->save_path)
			bench_sample(&job->bench, comparison, subject);
	}
}

int compare_main(int argc, char **argv)
{
	struct job job = {
		.comparison.sampled = NO_EVENT,
		.bench.events = events_new(),
		.bench.runs = DEFAULT_RUNS,
		.bench.warmups = DEFAULT_WARMUPS,
	};
	int option, status;

	while ((option = next_option(argc, argv, &syntax)) != -1)
		take_option(&job, option, optarg);
	take_commands(&job, argv + optind, argc - optind);
	choose_events(&job);
	if (job.explain)
		choose_sampled_event(&job);
	set_conditions(&job);
	if (job.baseline.path)
		baseline_apply(&job.baseline, &job.comparison);
	output_open(&job.output, STDOUT_FILENO);

	bench_run(&job.bench, &job.comparison);
	if (job.explain)
		sample_commands(&job);
	comparison_print(&job.output, &job.comparison);
	status = gates_judge(&job.comparison);
	if (job.save_path && status)
		warnx("%s was not saved, because a gate did not pass", job.save_path);
	else if (job.save_path)
		baseline_save(&job.comparison, job.save_path);
	return status;
}
