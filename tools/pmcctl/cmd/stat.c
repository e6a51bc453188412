// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "count/passes.h"
#include "count/regions.h"
#include "count/results.h"
#include "util/options.h"

#define MAX_REPEATS 1000000

struct job {
	struct request request;
	struct timing timing;
	struct output output;
	struct command command;
	struct passes passes;
	long repeats;		/* 0 is for ever */
	int log_descriptor;
	bool in_passes;
	bool in_regions;
	bool summary;
	bool has_run;
};

enum {
	OPTION_CONTROL = OPTION_OWN,
	OPTION_INTERVAL_COUNT,
	OPTION_LOG_FD,
	OPTION_NAME,
	OPTION_PASSES,
	OPTION_PER_THREAD,
	OPTION_REGIONS,
	OPTION_SUMMARY,
	OPTION_TIMEOUT,
};

static const struct option options[] = {
	REQUEST_OPTIONS,
	OUTPUT_OPTIONS,
	{ "control", required_argument, NULL, OPTION_CONTROL },
	{ "delay", required_argument, NULL, 'D' },
	{ "interval-count", required_argument, NULL, OPTION_INTERVAL_COUNT },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "log-fd", required_argument, NULL, OPTION_LOG_FD },
	{ "name", required_argument, NULL, OPTION_NAME },
	{ "passes", no_argument, NULL, OPTION_PASSES },
	{ "per-thread", no_argument, NULL, OPTION_PER_THREAD },
	{ "regions", no_argument, NULL, OPTION_REGIONS },
	{ "repeat", required_argument, NULL, 'r' },
	{ "summary", no_argument, NULL, OPTION_SUMMARY },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{}
};

static const struct syntax syntax = {
	.help = "Usage: pmcctl stat [OPTION]... [--] [COMMAND [ARGUMENT]...]\n"
		"Count a command, running tasks or CPUs. Results go to standard error.\n\n"
		REQUEST_HELP
		"      --per-thread           a row for each thread\n"
		"      --regions              the tree of the regions that the command marks\n"
		"      --passes               run the command as often as the events need\n"
		"  -r, --repeat N             give the mean of N runs; 0 repeats for ever\n"
		"  -I, --interval-print MS    print what was counted every MS milliseconds\n"
		"      --interval-count N     end after N intervals\n"
		"      --summary              print the totals after the intervals\n"
		"  -D, --delay MS             start counting after MS; -1 waits for --control\n"
		"      --timeout MS           end after MS\n"
		"      --control fifo:CTL[,ACK] or fd:CTL[,ACK]\n"
		"                             take 'enable' and 'disable' from CTL\n"
		"      --name NAME            show the counts in sysfs meanwhile\n"
		OUTPUT_HELP
		"      --log-fd FD            write to a descriptor\n",
	.letters = "+r:I:D:" REQUEST_LETTERS OUTPUT_LETTERS,
	.options = options,
};

static void take_option(struct job *job, int option, const char *argument)
{
	switch (option) {
	case 'D':
		job->timing.delay_ms = parse_number("-D", argument, -1, INT_MAX);
		break;
	case 'I':
		job->timing.interval_ms = parse_number("-I", argument, 1, INT_MAX);
		break;
	case 'r':
		job->repeats = parse_number("-r", argument, 0, MAX_REPEATS);
		break;
	case OPTION_CONTROL:
		control_open(&job->timing.control, argument);
		break;
	case OPTION_INTERVAL_COUNT:
		job->timing.nr_intervals = parse_number("--interval-count", argument, 1, INT_MAX);
		break;
	case OPTION_LOG_FD:
		job->log_descriptor = parse_descriptor("--log-fd", argument);
		break;
	case OPTION_NAME:
		job->request.name = argument;
		break;
	case OPTION_PASSES:
		job->in_passes = true;
		break;
	case OPTION_PER_THREAD:
		request_split(&job->request, SPLIT_THREADS);
		break;
	case OPTION_REGIONS:
		job->in_regions = true;
		break;
	case OPTION_SUMMARY:
		job->summary = true;
		break;
	case OPTION_TIMEOUT:
		job->timing.timeout_ms = parse_number("--timeout", argument, 1, INT_MAX);
		break;
	default:
		if (!request_option(&job->request, option, argument))
			output_option(&job->output, option, argument);
	}
}

static void refuse_if(bool conflict, const char *message)
{
	if (conflict)
		fail(EXIT_USAGE, "%s", message);
}

static void check_options(const struct job *job)
{
	const struct request *request = &job->request;
	const struct timing *timing = &job->timing;
	bool controlled = timing->control.ctl_fd >= 0;

	refuse_if(!timing->interval_ms && timing->nr_intervals, "--interval-count needs -I");
	refuse_if(timing->delay_ms < 0 && !controlled, "-D -1 needs --control to enable counting");
	if (job->repeats != 1) {
		refuse_if(!job->command.argv, "-r needs a command to repeat");
		refuse_if(timing->interval_ms, "choose either -r or -I");
		refuse_if(request->split == SPLIT_THREADS,
			  "choose either -r or --per-thread: each run has other threads");
	}
	if (job->in_passes) {
		refuse_if(request->targets.count,
			  "--passes counts a command, not -p, -t, -a or -C");
		refuse_if(request->rotate, "choose either --passes or --rotate");
		refuse_if(request->split == SPLIT_THREADS,
			  "choose either --passes or --per-thread: each pass has other threads");
		refuse_if(timing->interval_ms || timing->timeout_ms || timing->delay_ms > 0,
			  "--passes repeats work, not time, so it cannot take -I, -D or --timeout");
	}
	if (job->in_regions) {
		refuse_if(request->targets.count,
			  "--regions counts a command, not -p, -t, -a or -C");
		refuse_if(job->repeats != 1 || job->in_passes || request->rotate,
			  "--regions counts one run exactly, so it cannot take -r, --passes or --rotate");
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
	if (job->in_passes)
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
		.period = job->timing.interval_ms ? PERIOD_SUMMARY : PERIOD_WHOLE,
	};

	if (nr_runs && (!job->timing.interval_ms || job->summary))
		results_print(&results, &job->output);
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
	job->has_run = done;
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
	struct regions *regions = NULL;
	int option, status = 0;

	reserve_exit_statuses();
	while ((option = next_option(argc, argv, &syntax)) != -1)
		take_option(&job, option, optarg);
	if (optind < argc)
		job.command.argv = argv + optind;
	request_complete(&job.request, job.command.argv);
	check_options(&job);
	if (job.repeats != 1)
		command_replay_input(&job.command);
	if (job.in_passes)
		plan_passes(&job);
	if (job.in_regions)
		regions = regions_open(job.request.events);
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
	if (regions && job.has_run)
		regions_print(regions, &job.output, job.request.split == SPLIT_THREADS);
	return status;
}
