// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "compare/baseline.h"
#include "compare/environment.h"
#include "count/bench.h"
#include "machine/machine.h"
#include "output/table.h"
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
};

enum {
	OPTION_BASELINE = OPTION_OWN,
	OPTION_CLEAN_ENV,
	OPTION_ENV,
	OPTION_FAIL_IF,
	OPTION_PREPARE,
	OPTION_SAVE,
	OPTION_SHOW_OUTPUT,
	OPTION_STABLE,
};

static const struct option options[] = {
	{ "baseline", required_argument, NULL, OPTION_BASELINE },
	{ "clean-env", no_argument, NULL, OPTION_CLEAN_ENV },
	{ "env", required_argument, NULL, OPTION_ENV },
	{ "event", required_argument, NULL, 'e' },
	{ "fail-if", required_argument, NULL, OPTION_FAIL_IF },
	{ "metrics", required_argument, NULL, 'M' },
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
		"  -M, --metrics METRIC,...   metrics, as for stat\n"
		"  -r, --runs N               measure N runs of each command (10)\n"
		"  -w, --warmup N             after N that are not measured (1)\n"
		"      --prepare COMMAND      run this, uncounted, before every run\n"
		"      --stable               use one CPU and no address randomisation\n"
		"      --clean-env            pass on only PATH, HOME and those of --env\n"
		"      --env NAME[=VALUE]     pass on or set a variable\n"
		"      --show-output          let the commands print\n"
		"      --save FILE            store the runs as a baseline\n"
		"      --baseline FILE        compare with a baseline\n"
		"      --fail-if 'EVENT>N%'   fail if EVENT, a metric or wall-time grew by more\n"
		"      --fail-if 'EVENT<-N%'  fail if it fell by more\n"
		OUTPUT_HELP
		"\nExit status: 1 regression, 2 usage, 3 a command failed, 4 no measurement.\n",
	.letters = "e:M:r:w:" OUTPUT_LETTERS,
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

static void take_option(struct job *job, int option, const char *argument)
{
	switch (option) {
	case 'e':
		checked(pmc_events_add(job->bench.events, argument));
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

static void choose_events(struct job *job)
{
	struct pmc_events *events = job->bench.events;
	struct metrics *metrics = &job->comparison.metrics;

	if (!pmc_events_count(events) && !metrics->count && job->baseline.path)
		baseline_add_events(&job->baseline, events, metrics);
	if (!pmc_events_count(events) && !metrics->count)
		events_add_defaults(events);
	comparison_set_events(&job->comparison, events);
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

enum {
	COL_COMMAND, COL_SOURCE, COL_EVENT, COL_UNIT, COL_MODE, COL_RUNS, COL_MEAN, COL_STDDEV,
	COL_MEDIAN, COL_MIN, COL_MAX, COL_SHOWN_EVENT, COL_SHOWN_MEAN, COL_SHOWN_STDDEV,
	COL_SHOWN_MIN, COL_SHOWN_MAX, COL_OUTLIERS, COL_CHANGE, COL_CHANGE_LOW, COL_CHANGE_HIGH,
	COL_SIGNIFICANT, COL_SHOWN_CHANGE, COL_SHOWN_INTERVAL, COL_SHOWN_SIGNIFICANT, COL_GATE,
	COL_STATUS, COL_REASON, COL_MARKS, COL_REMARK,
};

/* People see times in milliseconds and changes in words, so those have columns of their own. */
static const struct column columns[] = {
	[COL_COMMAND] = { .key = "command", .flags = CSV_ONLY },
	[COL_SOURCE] = { .key = "source", .flags = CSV_ONLY },
	[COL_EVENT] = { .key = "event" },
	[COL_UNIT] = { .key = "unit" },
	[COL_MODE] = { .key = "mode" },
	[COL_RUNS] = { .key = "runs", .type = COLUMN_NUMBER },
	[COL_MEAN] = { .key = "mean", .type = COLUMN_NUMBER },
	[COL_STDDEV] = { .key = "stddev", .type = COLUMN_NUMBER },
	[COL_MEDIAN] = { .key = "median", .type = COLUMN_NUMBER },
	[COL_MIN] = { .key = "min", .type = COLUMN_NUMBER },
	[COL_MAX] = { .key = "max", .type = COLUMN_NUMBER },
	[COL_SHOWN_EVENT] = { .heading = "EVENT" },
	[COL_SHOWN_MEAN] = { .heading = "MEAN", .type = COLUMN_NUMBER },
	[COL_SHOWN_STDDEV] = { .heading = "STDDEV", .type = COLUMN_NUMBER },
	[COL_SHOWN_MIN] = { .heading = "MIN", .type = COLUMN_NUMBER },
	[COL_SHOWN_MAX] = { .heading = "MAX", .type = COLUMN_NUMBER },
	[COL_OUTLIERS] = { .key = "outliers", .heading = "OUTLIERS", .type = COLUMN_NUMBER },
	[COL_CHANGE] = { .key = "change", .type = COLUMN_PERCENT },
	[COL_CHANGE_LOW] = { .key = "change-low", .type = COLUMN_PERCENT },
	[COL_CHANGE_HIGH] = { .key = "change-high", .type = COLUMN_PERCENT },
	[COL_SIGNIFICANT] = { .key = "significant", .type = COLUMN_BOOL },
	[COL_SHOWN_CHANGE] = { .heading = "CHANGE", .flags = ALIGN_RIGHT },
	[COL_SHOWN_INTERVAL] = { .heading = "95% INTERVAL" },
	[COL_SHOWN_SIGNIFICANT] = { .heading = "" },
	[COL_GATE] = { .key = "gate", .heading = "GATE" },
	[COL_STATUS] = { .key = "status" },
	[COL_REASON] = { .key = "reason" },
	[COL_MARKS] = { .key = "marks", .type = COLUMN_JSON, .flags = JSON_ONLY | OPTIONAL },
	[COL_REMARK] = { .heading = "" },
};

/* How the figures of a row are written. */
struct style {
	const char *unit;	/* that people see */
	double divisor;		/* for people */
	int shown_decimals;
	int more_decimals;	/* than programs get for a count */
	bool less_is_better;
};

static struct style style_of(const struct comparison *comparison, size_t index)
{
	const struct pmc_event_info *event = comparison->events[index];

	if (comparison_metric(comparison, index))
		return (struct style){ event->unit, 1, 3, 6, false };
	if (event_is_time(event))
		return (struct style){ "ms", NSEC_PER_MSEC, 3, 0, true };
	return (struct style){ "", 1, 0, 0, true };
}

static void set_event(struct table *table, const struct pmc_event_info *event, struct style style)
{
	char *name = format("%s", event->name);

	/* This command's CSV promises the same values as its JSON, which is always UTF-8. */
	replace_stray_bytes(name);
	table_text(table, COL_EVENT, name);
	table_text(table, COL_UNIT, event->unit);
	table_text(table, COL_MODE, mode_name(event_mode(event, false)));
	if (*style.unit)
		table_printf(table, COL_SHOWN_EVENT, "%s (%s)", name, style.unit);
	else
		table_text(table, COL_SHOWN_EVENT, name);
	free(name);
}

static void set_summary(struct table *table, const struct series *series, struct style style)
{
	const struct summary *summary = &series->summary;
	int decimals = style.shown_decimals;

	table_number(table, COL_RUNS, is_exact(&series->mean) ? summary->count : 0, 0);
	if (!is_exact(&series->mean))
		return;
	table_number(table, COL_MEAN, summary->mean, 3 + style.more_decimals);
	table_number(table, COL_STDDEV, summary->deviation, 3 + style.more_decimals);
	table_number(table, COL_MEDIAN, summary->median, 1 + style.more_decimals);
	table_number(table, COL_MIN, summary->min, style.more_decimals);
	table_number(table, COL_MAX, summary->max, style.more_decimals);
	table_number(table, COL_OUTLIERS, summary->outliers, 0);
	table_number(table, COL_SHOWN_MEAN, summary->mean / style.divisor, decimals);
	table_number(table, COL_SHOWN_STDDEV, summary->deviation / style.divisor, decimals ?: 1);
	table_number(table, COL_SHOWN_MIN, summary->min / style.divisor, decimals);
	table_number(table, COL_SHOWN_MAX, summary->max / style.divisor, decimals);
}

static void set_change(struct table *table, struct change change, struct style style)
{
	double percent = change.percent.value;

	if (!is_exact(&change.percent))
		return;
	table_number(table, COL_CHANGE, percent, 6);
	table_number(table, COL_CHANGE_LOW, change.low, 6);
	table_number(table, COL_CHANGE_HIGH, change.high, 6);
	table_bool(table, COL_SIGNIFICANT, change.significant);
	if (isinf(percent)) {
		table_text(table, COL_SHOWN_CHANGE, "from zero");
	} else {
		table_printf(table, COL_SHOWN_CHANGE, "%+.3f%%", percent);
		table_printf(table, COL_SHOWN_INTERVAL, "%+.3f%% to %+.3f%%", change.low,
			     change.high);
	}
	if (change.significant)
		table_text(table, COL_SHOWN_SIGNIFICANT, "significant");
	if (change.significant && style.less_is_better)
		table_colour(table, COL_SHOWN_CHANGE, percent > 0 ? "red" : "green");
}

static void set_outcome(struct table *table, enum outcome outcome)
{
	static const char *const names[] = {
		[GATE_PASSED] = "passed",
		[GATE_INCONCLUSIVE] = "inconclusive",
		[GATE_MISSING] = "missing",
		[GATE_FAILED] = "failed",
	};

	table_text(table, COL_GATE, names[outcome]);
	table_colour(table, COL_GATE, outcome == GATE_PASSED ? "green" : "red");
}

static void set_status(struct table *table, const struct count *worst)
{
	char *remark = describe_marks(worst);

	table_text(table, COL_STATUS, pmc_status_name(worst->status));
	table_text(table, COL_REASON, reason_or_null(worst->reason));
	table_marks(table, COL_MARKS, worst->marks);
	if (remark) {
		table_placeholder(table, COL_SHOWN_MEAN, missing_value(worst->status));
		table_printf(table, COL_REMARK, "# %s", remark);
	}
	free(remark);
}

static void print_subject(struct job *job, const struct subject *subject, json_object *commands)
{
	const struct comparison *comparison = &job->comparison;
	const char *source = subject->argv ? "run" : "baseline";
	json_object *object = json_put_object(commands, NULL);
	struct table *table;

	json_put_text(object, "command", subject->command);
	json_put_text(object, "source", source);
	json_put_text(object, "reference", subject->reference ? subject->reference->command : NULL);
	output_prose(&job->output, "%s: %s (%zu runs)\n", subject->argv ? "Command" : "Baseline",
		     subject->command, subject->series[comparison->nr_events - 1].count);
	table = table_new(&job->output, columns, ARRAY_SIZE(columns),
			  json_put_array(object, "results"));
	if (json_object_array_length(commands) == 1)
		table_csv_header(table);
	for (size_t i = 0; i < comparison->nr_events; i++) {
		struct style style = style_of(comparison, i);

		table_text(table, COL_COMMAND, subject->command);
		table_text(table, COL_SOURCE, source);
		set_event(table, comparison->events[i], style);
		set_summary(table, &subject->series[i], style);
		if (subject->reference)
			set_change(table, subject_change(subject, i), style);
		set_outcome(table, gates_outcome(comparison, subject, i));
		set_status(table, &subject->series[i].mean);
		table_end_row(table);
	}
	table_end(table);
	output_prose(&job->output, "\n");
}

static void print_comparison(struct job *job)
{
	const struct comparison *comparison = &job->comparison;
	json_object *document = output_document(&job->output), *commands;

	json_put(document, "machine", json_object_get(comparison->machine));
	json_put_bool(document, "stable", comparison->stable);
	json_put(document, "baseline-differences", json_object_get(comparison->differences));
	commands = json_put_array(document, "commands");
	for (size_t i = 0; i < comparison->nr_subjects; i++) {
		const struct subject *subject = &comparison->subjects[i];
		const struct subject *reference = subject->reference;

		/* A saved command comes once, before the commands that are compared with it. */
		if (reference && !reference->argv && (!i || subject[-1].reference != reference))
			print_subject(job, reference, commands);
		print_subject(job, subject, commands);
	}
	output_flush(&job->output);
}

int compare_main(int argc, char **argv)
{
	struct job job = {
		.bench.events = events_new(),
		.bench.runs = DEFAULT_RUNS,
		.bench.warmups = DEFAULT_WARMUPS,
	};
	int option, status;

	while ((option = next_option(argc, argv, &syntax)) != -1)
		take_option(&job, option, optarg);
	take_commands(&job, argv + optind, argc - optind);
	choose_events(&job);
	set_conditions(&job);
	if (job.baseline.path)
		baseline_apply(&job.baseline, &job.comparison);
	output_open(&job.output, STDOUT_FILENO);

	bench_run(&job.bench, &job.comparison);
	print_comparison(&job);
	status = gates_judge(&job.comparison);
	if (job.save_path && status)
		warnx("%s was not saved, because a gate did not pass", job.save_path);
	else if (job.save_path)
		baseline_save(&job.comparison, job.save_path);
	return status;
}
