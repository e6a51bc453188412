// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "compare/baseline.h"
#include "count/bench.h"
#include "machine/machine.h"
#include "util/options.h"
#include "util/words.h"

#define DEFAULT_RUNS	10
#define DEFAULT_WARMUPS	1

struct job {
	struct comparison comparison;
	struct bench bench;
	struct baseline baseline;
	struct output output;
	const char *save_path;
};

enum {
	OPTION_BASELINE = OPTION_OWN,
	OPTION_FAIL_IF,
	OPTION_PREPARE,
	OPTION_SAVE,
	OPTION_SHOW_OUTPUT,
	OPTION_STABLE,
};

static const struct option options[] = {
	{ "baseline", required_argument, NULL, OPTION_BASELINE },
	{ "event", required_argument, NULL, 'e' },
	{ "fail-if", required_argument, NULL, OPTION_FAIL_IF },
	{ "prepare", required_argument, NULL, OPTION_PREPARE },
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
		"  -r, --runs N               measure N runs of each command (10)\n"
		"  -w, --warmup N             after N that are not measured (1)\n"
		"      --prepare COMMAND      run this, uncounted, before every run\n"
		"      --stable               use one CPU and no address randomisation\n"
		"      --show-output          let the commands print\n"
		"      --save FILE            store the runs as a baseline\n"
		"      --baseline FILE        compare with a baseline\n"
		"      --fail-if 'EVENT>N%'   fail if EVENT, or wall-time, grew by more\n"
		OUTPUT_HELP
		"\nExit status: 1 regression, 2 usage, 3 a command failed, 4 no measurement.\n",
	.letters = "e:r:w:" OUTPUT_LETTERS,
	.options = options,
};

static char **split_command(const char *line)
{
	const char *problem;
	char **words = split_words(line, &problem);

	if (!words)
		fail(EXIT_USAGE, "cannot run '%s': %s", line, problem);
	return words;
}

static void take_option(struct job *job, int option, const char *argument)
{
	switch (option) {
	case 'e':
		checked(pmc_events_add(job->bench.events, argument));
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
	case OPTION_FAIL_IF:
		*APPEND(job->comparison.gates, job->comparison.nr_gates) = gate_parse(argument);
		break;
	case OPTION_PREPARE:
		if (job->bench.prepare)
			fail(EXIT_USAGE, "give --prepare once; it runs before every command");
		job->bench.prepare = argument;
		job->bench.prepare_argv = split_command(argument);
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
	comparison->subjects = new_array(count, sizeof(*comparison->subjects));
	comparison->nr_subjects = count;
	for (size_t i = 0; i < count; i++)
		comparison->subjects[i] = (struct subject){
			.command = lines[i],
			.argv = split_command(lines[i]),
			.reference = i ? comparison->subjects : NULL,
		};
}

static void choose_measures(struct job *job)
{
	struct pmc_events *events = job->bench.events;

	if (!pmc_events_count(events) && job->baseline.path)
		baseline_add_events(&job->baseline, events);
	if (!pmc_events_count(events))
		events_add_defaults(events);
	gates_bind(&job->comparison, events);
	comparison_set_measures(&job->comparison, events);
}

int compare_main(int argc, char **argv)
{
	struct job job = {
		.bench.events = events_new(),
		.bench.runs = DEFAULT_RUNS,
		.bench.warmups = DEFAULT_WARMUPS,
	};
	struct pmc_info info;
	int option, status;

	while ((option = next_option(argc, argv, &syntax)) != -1)
		take_option(&job, option, optarg);
	take_commands(&job, argv + optind, argc - optind);
	choose_measures(&job);
	checked(pmc_get_info(&info, sizeof(info)));
	job.comparison.machine = machine_describe(&info);
	if (job.baseline.path)
		baseline_apply(&job.baseline, &job.comparison);
	output_open(&job.output, STDOUT_FILENO);

	bench_run(&job.bench, &job.comparison);
	comparison_print(&job.comparison, &job.output);
	status = gates_judge(&job.comparison);
	if (job.save_path && status)
		warnx("%s was not saved, because a gate did not pass", job.save_path);
	else if (job.save_path)
		baseline_save(&job.comparison, job.save_path);
	return status;
}
