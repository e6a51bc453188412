// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/perf.h"
#include "count/passes.h"
#include "count/results.h"
#include "metric/topdown.h"
#include "util/options.h"

#define MAX_REPEATS 1000000

struct job {
	struct request request;
	struct timing timing;
	struct output output;
	struct command command;
	struct passes passes;
	struct regions regions;
	long repeats;		/* 0 is for ever */
	int log_descriptor;
	bool summary;
	bool unlabelled_summary;
	bool list_runs;
	bool unscaled;
	bool has_printed;
};

enum {
	OPTION_ALL_KERNEL = OPTION_OWN,
	OPTION_ALL_USER,
	OPTION_CONTROL,
	OPTION_IGNORED,
	OPTION_INTERVAL_CLEAR,
	OPTION_INTERVAL_COUNT,
	OPTION_LOG_FD,
	OPTION_METRIC_ONLY,
	OPTION_NAME,
	OPTION_NO_BIG_NUM,
	OPTION_NO_CSV_SUMMARY,
	OPTION_NO_SCALE,
	OPTION_PASSES,
	OPTION_POST,
	OPTION_PRE,
	OPTION_REGIONS,
	OPTION_SUMMARY,
	OPTION_TABLE,
	OPTION_TD_LEVEL,
	OPTION_TIMEOUT,
	OPTION_TOPDOWN,
	OPTION_SPLIT,		/* plus an enum split */
};

static const struct option options[] = {
	REQUEST_OPTIONS,
	OUTPUT_OPTIONS,
	{ "all-kernel", no_argument, NULL, OPTION_ALL_KERNEL },
	{ "all-user", no_argument, NULL, OPTION_ALL_USER },
	{ "big-num", no_argument, NULL, 'B' },
	{ "control", required_argument, NULL, OPTION_CONTROL },
	{ "delay", required_argument, NULL, 'D' },
	{ "detailed", no_argument, NULL, 'd' },
	{ "for-each-cgroup", required_argument, NULL, 'G' },
	{ "interval-clear", no_argument, NULL, OPTION_INTERVAL_CLEAR },
	{ "interval-count", required_argument, NULL, OPTION_INTERVAL_COUNT },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "log-fd", required_argument, NULL, OPTION_LOG_FD },
	{ "metric-only", no_argument, NULL, OPTION_METRIC_ONLY },
	{ "name", required_argument, NULL, OPTION_NAME },
	{ "no-big-num", no_argument, NULL, OPTION_NO_BIG_NUM },
	{ "no-csv-summary", no_argument, NULL, OPTION_NO_CSV_SUMMARY },
	{ "no-scale", no_argument, NULL, OPTION_NO_SCALE },
	{ "null", no_argument, NULL, 'n' },
	{ "passes", no_argument, NULL, OPTION_PASSES },
	{ "per-core", no_argument, NULL, OPTION_SPLIT + SPLIT_CORES },
	{ "per-die", no_argument, NULL, OPTION_SPLIT + SPLIT_DIES },
	{ "per-node", no_argument, NULL, OPTION_SPLIT + SPLIT_NODES },
	{ "per-socket", no_argument, NULL, OPTION_SPLIT + SPLIT_SOCKETS },
	{ "per-thread", no_argument, NULL, OPTION_SPLIT + SPLIT_THREADS },
	{ "pfm-events", required_argument, NULL, 'e' },
	{ "post", required_argument, NULL, OPTION_POST },
	{ "pre", required_argument, NULL, OPTION_PRE },
	{ "regions", optional_argument, NULL, OPTION_REGIONS },
	{ "repeat", required_argument, NULL, 'r' },
	{ "summary", no_argument, NULL, OPTION_SUMMARY },
	{ "sync", no_argument, NULL, 'S' },
	{ "table", no_argument, NULL, OPTION_TABLE },
	{ "td-level", required_argument, NULL, OPTION_TD_LEVEL },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "topdown", no_argument, NULL, OPTION_TOPDOWN },
	/* Options of perf's that would change nothing here. */
	{ "hybrid-merge", no_argument, NULL, OPTION_IGNORED },
	{ "metric-no-group", no_argument, NULL, OPTION_IGNORED },
	{ "metric-no-merge", no_argument, NULL, OPTION_IGNORED },
	{ "metric-no-threshold", no_argument, NULL, OPTION_IGNORED },
	{ "scale", no_argument, NULL, OPTION_IGNORED },
	{ "verbose", no_argument, NULL, 'v' },
	/* Abbreviations that later options would otherwise have made ambiguous. */
	{ "all", no_argument, NULL, 'a' },
	{ "metric", required_argument, NULL, 'M' },
	{}
};

static const struct syntax syntax = {
	.help = "Usage: pmcctl stat [OPTION]... [--] [COMMAND [ARGUMENT]...]\n"
		"Count a command, running tasks or CPUs. Results go to standard error.\n\n"
		REQUEST_HELP
		"      --per-core             a row for each core\n"
		"      --per-die              a row for each die\n"
		"      --per-socket           a row for each socket\n"
		"      --per-node             a row for each NUMA node\n"
		"      --per-thread           a row for each thread\n"
		"      --topdown              where the pipeline's slots went, and what to try next\n"
		"      --td-level N           the same, down to level 1 or 2\n"
		"  -d, --detailed             add events of the caches; up to three times\n"
		"  -n, --null                 no default events: measure only the time\n"
		"      --all-user             count user mode, unless an event says otherwise\n"
		"      --all-kernel           count kernel mode, likewise\n"
		"      --regions              the tree of the regions that the command marks;\n"
		"                             =flat adds them up by name, and =net or\n"
		"                             =flat,net subtracts the markers' cost\n"
		"      --passes               run the command as often as the events need\n"
		"  -r, --repeat N             give the mean of N runs; 0 repeats for ever\n"
		"      --table                list the time of each run\n"
		"      --pre COMMAND          run this in the shell before each run\n"
		"      --post COMMAND         and this after it\n"
		"  -S, --sync                 flush the file systems before each run\n"
		"  -I, --interval-print MS    print what was counted every MS milliseconds\n"
		"      --interval-count N     end after N intervals\n"
		"      --interval-clear       clear the screen before each interval\n"
		"      --summary              print the totals after the intervals\n"
		"      --no-csv-summary       leave the word 'summary' out of their CSV\n"
		"  -D, --delay MS             start counting after MS; -1 waits for --control\n"
		"      --timeout MS           end after MS\n"
		"      --control fifo:CTL[,ACK] or fd:CTL[,ACK]\n"
		"                             take 'enable' and 'disable' from CTL\n"
		"      --name NAME            show the counts in sysfs meanwhile\n"
		"      --metric-only          print only the metrics, a line for each target\n"
		"      --no-big-num           no commas between the thousands\n"
		OUTPUT_HELP
		"      --log-fd FD            write to a descriptor\n",
	.letters = "+r:I:D:dnBSv" REQUEST_LETTERS OUTPUT_LETTERS,
	.options = options,
	.lacking = perf_stat_options,
};

static void refuse_if(bool conflict, const char *message)
{
	if (conflict)
		fail(EXIT_USAGE, "%s", message);
}

static void choose_mode(struct request *request, unsigned int mode)
{
	refuse_if(request->mode && request->mode != mode,
		  "choose either --all-user or --all-kernel; :uk after an event counts both");
	request->mode = mode;
}

/* As in perf, level 0 is the deepest. */
static int parse_level(const char *argument)
{
	int level = parse_number("--td-level", argument, 0, INT_MAX);

	if (level > TOPDOWN_LEVELS)
		fail(EXIT_USAGE,
		     "--td-level goes down to %d; for the vendor's deeper levels, use -M TopdownL%d",
		     TOPDOWN_LEVELS, TOPDOWN_LEVELS + 1);
	return level ?: TOPDOWN_LEVELS;
}

/* This and the next return false for an option that is not of its kind. */
static bool take_what_to_count(struct job *job, int option, const char *argument)
{
	struct request *request = &job->request;

	switch (option) {
	case 'd':
		request->detail++;
		break;
	case 'n':
		request->no_defaults = true;
		break;
	case OPTION_ALL_KERNEL:
		choose_mode(request, PMC_EVENT_KERNEL);
		break;
	case OPTION_ALL_USER:
		choose_mode(request, PMC_EVENT_USER);
		break;
	case OPTION_NAME:
		request->name = argument;
		break;
	case OPTION_PASSES:
		request->in_passes = true;
		break;
	case OPTION_REGIONS:
		request->regions = &job->regions;
		regions_configure(&job->regions, argument);
		break;
	case OPTION_TD_LEVEL:
		request->topdown_level = parse_level(argument);
		break;
	case OPTION_TOPDOWN:
		request->topdown_level = request->topdown_level ?: 1;
		break;
	case OPTION_SPLIT ... OPTION_SPLIT + SPLIT_NODES:
		request_split(request, option - OPTION_SPLIT);
		break;
	default:
		return request_option(request, option, argument);
	}
	return true;
}

static bool take_when_to_count(struct job *job, int option, char *argument)
{
	struct timing *timing = &job->timing;

	switch (option) {
	case 'D':
		timing->delay_ms = parse_number("-D", argument, -1, INT_MAX);
		break;
	case 'I':
		timing->interval_ms = parse_number("-I", argument, 1, INT_MAX);
		break;
	case 'r':
		job->repeats = parse_number("-r", argument, 0, MAX_REPEATS);
		break;
	case 'S':
		timing->sync = true;
		break;
	case OPTION_CONTROL:
		control_open(&timing->control, argument);
		break;
	case OPTION_INTERVAL_COUNT:
		timing->nr_intervals = parse_number("--interval-count", argument, 1, INT_MAX);
		break;
	case OPTION_POST:
		timing->post = argument;
		break;
	case OPTION_PRE:
		timing->pre = argument;
		break;
	case OPTION_TIMEOUT:
		timing->timeout_ms = parse_number("--timeout", argument, 1, INT_MAX);
		break;
	default:
		return false;
	}
	return true;
}

static void take_how_to_print(struct job *job, int option, const char *argument)
{
	switch (option) {
	case 'B':
	case OPTION_NO_BIG_NUM:
		job->output.plain_numbers = option == OPTION_NO_BIG_NUM;
		break;
	case OPTION_INTERVAL_CLEAR:
		job->timing.clear = true;
		break;
	case OPTION_LOG_FD:
		job->log_descriptor = parse_descriptor("--log-fd", argument);
		break;
	case OPTION_METRIC_ONLY:
		job->request.metric_only = true;
		break;
	case OPTION_NO_CSV_SUMMARY:
		job->unlabelled_summary = true;
		break;
	case OPTION_NO_SCALE:
		job->unscaled = true;
		break;
	case OPTION_SUMMARY:
		job->summary = true;
		break;
	case OPTION_TABLE:
		job->list_runs = true;
		break;
	default:
		output_option(&job->output, option, argument);
	}
}

static void check_options(const struct job *job)
{
	const struct request *request = &job->request;
	const struct timing *timing = &job->timing;
	bool controlled = timing->control.ctl_fd >= 0;

	refuse_if(!timing->interval_ms && timing->nr_intervals, "--interval-count needs -I");
	refuse_if(timing->delay_ms < 0 && !controlled, "-D -1 needs --control to enable counting");
	refuse_if(job->unscaled && request->rotate,
		  "rotated counts are always scaled; in place of --no-scale, use --passes");
	refuse_if(request->metric_only && metric_table_is_empty(request),
		  "--metric-only has nothing to show for these events; add -M");
	if (job->repeats != 1) {
		refuse_if(!job->command.argv, "-r needs a command to repeat");
		refuse_if(timing->interval_ms, "choose either -r or -I");
		refuse_if(request->split == SPLIT_THREADS,
			  "choose either -r or --per-thread: each run has other threads");
	}
	if (request->in_passes) {
		refuse_if(request->targets.count,
			  "--passes counts a command, not -p, -t, -a, -C or -G");
		refuse_if(!pmc_events_count(request->events), "--passes needs events to count");
		refuse_if(request->rotate, "choose either --passes or --rotate");
		refuse_if(request->split == SPLIT_THREADS,
			  "choose either --passes or --per-thread: each pass has other threads");
		refuse_if(timing->interval_ms || timing->timeout_ms || timing->delay_ms > 0,
			  "--passes repeats work, not time, so it cannot take -I, -D or --timeout");
	}
	if (request->regions) {
		refuse_if(request->targets.count,
			  "--regions counts a command, not -p, -t, -a, -C or -G");
		refuse_if(request->rotate, "--regions cannot take --rotate; use --passes");
		refuse_if(!pmc_events_count(request->events), "--regions needs events to count");
		refuse_if(request->metric_only && !request->metrics.count,
			  "--regions with --metric-only needs -M");
		refuse_if(timing->delay_ms || controlled,
			  "--regions counts whenever a marker says, so it cannot take -D or --control");
	}
}

static void plan_passes(struct job *job)
{
	job->passes = passes_plan(job->request.events, &job->request.metrics, true);
	passes_bind(&job->passes, job->request.events, &job->request.metrics);
	if (job->passes.count == 1)
		return;
	job->command.no_input = !command_replay_input(&job->command);
	warnx("the events need %zu passes, so the command runs %zu times, %s", job->passes.count,
	      job->passes.count, job->command.no_input ?
	      "with empty input (redirect it from a file to give each pass the same)" :
	      "reading its input afresh each time");
}

static bool run_once(struct job *job, struct snapshot *totals)
{
	if (job->request.in_passes)
		return passes_run(&job->passes, &job->request, &job->timing, &job->command, totals);
	return run_counted(&job->request, job->request.events, &job->timing, &job->command, totals);
}

static void print_runs(struct job *job, const struct snapshot *runs, size_t nr_runs)
{
	struct results results = {
		.request = &job->request,
		.argv = job->command.argv,
		.runs = runs,
		.nr_runs = nr_runs,
		.repeated = job->repeats > 1,
		.list_runs = job->list_runs,
		.continued = job->has_printed || job->timing.interval_ms,
		.period = job->timing.interval_ms && !job->unlabelled_summary ? PERIOD_SUMMARY :
										PERIOD_WHOLE,
	};

	if (!job->timing.interval_ms || job->summary)
		results_print(&results, &job->output);
	if (job->request.regions) {
		region_table_print(&results, &job->output);
		regions_warn(job->request.regions);
		advice_print(&results, &job->output);
	}
	job->has_printed = true;
}

/* Makes up to 'wanted' runs and prints them. Returns false if there can be no more. */
static bool run_series(struct job *job, size_t wanted, int *status)
{
	struct snapshot *runs = new_array(wanted, sizeof(*runs));
	size_t done = 0;
	bool started;

	do {
		started = run_once(job, &runs[done]);
		/* An interrupted run would skew the mean, so keep it only if it is the first. */
		done += started && !(done && interruption());
		if (!*status)
			*status = job->command.status;
	} while (started && done < wanted && !interruption());
	watch_output(fileno(job->output.file));
	if (job->command.signal)
		warnx("%s: %s", job->command.argv[0], strsignal(job->command.signal));
	if (done)
		print_runs(job, runs, done);
	for (size_t i = 0; i < wanted; i++)
		snapshot_free(&runs[i]);
	free(runs);
	return started && !interruption();
}

int stat_main(int argc, char **argv)
{
	struct job job = {
		.request.events = events_new(),
		.timing = { .control = NO_CONTROL, .output = &job.output },
		.repeats = 1,
		.log_descriptor = STDERR_FILENO,
	};
	int option, status = 0;

	reserve_exit_statuses();
	while ((option = next_option(argc, argv, &syntax)) != -1)
		if (!take_what_to_count(&job, option, optarg) &&
		    !take_when_to_count(&job, option, optarg))
			take_how_to_print(&job, option, optarg);
	if (optind < argc)
		job.command.argv = argv + optind;
	job.regions.per_thread = job.request.split == SPLIT_THREADS;
	request_complete(&job.request, job.command.argv);
	check_options(&job);
	if (job.repeats != 1)
		command_replay_input(&job.command);
	if (job.request.in_passes)
		plan_passes(&job);
	output_open(&job.output, job.log_descriptor);
	output_start_time(&job.output);
	output_flush(&job.output);
	if (job.timing.interval_ms)
		watch_output(fileno(job.output.file));
	if (job.repeats)
		run_series(&job, job.repeats, &status);
	else
		while (run_series(&job, 1, &status))
			;
	if (status == STATUS_NOT_FOUND && !job.has_printed)
		perf_advise_on_stat(job.command.argv[0]);
	return status;
}
