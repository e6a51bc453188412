// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "count/targets.h"
#include "profile/libdw.h"
#include "profile/recording.h"
#include "util/options.h"

/* The largest size that perf takes, which is a little more than fits in a record here. */
#define PERF_MAX_STACK_SIZE	65528

#define ALWAYS_RECORDED		"every sample has its time, CPU, thread and weight, so leave it out"
#define NOT_NEEDED		"pmcctl does not need it, so leave it out"
#define NO_BRANCHES		"pmc has no branch records; use --call-graph dwarf for callers"
#define NO_DATA			"pmc has no PEBS or IBS, so samples have no data address or latency"
#define NO_CONTROL		"use -D MS to start late, and interrupt record to stop it"

enum { OPTION_RING_SIZE = 256, OPTION_CALL_GRAPH };

static const struct lacking_option lacking[] = {
	{ 'm', "mmap-pages", "give the size of each CPU's buffer with --ring-size KIB" },
	{ 'b', "branch-any", NO_BRANCHES },
	{ 'j', "branch-filter", NO_BRANCHES },
	{ 'd', "data", NO_DATA },
	{ 'W', "weight", NO_DATA },
	{ 'T', "timestamp", ALWAYS_RECORDED },
	{ 'P', "period", ALWAYS_RECORDED },
	{ 0, "sample-cpu", ALWAYS_RECORDED },
	{ 's', "stat", "see each thread's samples with 'pmcctl report --by thread'" },
	{ 'k', "clockid", "samples always have the time of CLOCK_MONOTONIC, so leave it out" },
	{ 'N', "no-buildid-cache", NOT_NEEDED },
	{ 'B', "no-buildid", NOT_NEEDED },
	{ 0, "no-bpf-event", NOT_NEEDED },
	{ 0, "aio", NOT_NEEDED },
	{ 'z', "compression-level", "a profile keeps no stacks; pipe -o - into zstd if need be" },
	{ 'u', "uid", "name the user's processes, as in -p \"$(pgrep -u USER)\"" },
	{ 'r', "realtime", "run pmcctl under chrt, or give a larger --ring-size" },
	{ 0, "all-user", "add :u to the event, as in -e cycles:u" },
	{ 0, "all-kernel", "add :k to the event, as in -e cycles:k" },
	{ 0, "per-thread", "name the threads with -t; a command's are all sampled" },
	{ 0, "control", NO_CONTROL },
	{ 0, "switch-output", NO_CONTROL },
	{ 0, "off-cpu", "counters run only on a CPU, so pmc cannot see where a thread waits" },
	{}
};

static const struct syntax syntax = {
	.help = "Usage: pmcctl record [OPTION]... [COMMAND [ARGUMENT]...]\n"
		"Sample a command, running processes or CPUs into a profile.\n\n"
		"  -e, --event EVENT          a hardware event (cycles)\n"
		"  -c, --count PERIOD         events from one sample to the next (1000003)\n"
		"  -F, --freq HZ              about so many samples a second instead, or max\n"
		"  -g, --callers              record call chains, by frame pointers\n"
		"      --call-graph HOW       fp, which is -g; or dwarf[,BYTES], which unwinds\n"
		"                             a copy of the stack (32768), by default at -F 1000\n"
		"  -D, --delay MS             start sampling after MS\n"
		"  -o, --output FILE          the profile (" DEFAULT_PROFILE ");\n"
		"                             the last one is kept as FILE.old\n"
		"  -q, --quiet                print only warnings\n"
		"      --ring-size KIB        the buffer of each CPU, a power of two (512; 2048\n"
		"                             with dwarf)\n"
		TARGET_HELP,
	.letters = "+e:c:F:gD:o:q" TARGET_LETTERS,
	.options = (const struct option[]){
		{ "event", required_argument, NULL, 'e' },
		{ "count", required_argument, NULL, 'c' },
		{ "freq", required_argument, NULL, 'F' },
		{ "callers", no_argument, NULL, 'g' },
		{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },
		{ "delay", required_argument, NULL, 'D' },
		{ "output", required_argument, NULL, 'o' },
		{ "quiet", no_argument, NULL, 'q' },
		{ "ring-size", required_argument, NULL, OPTION_RING_SIZE },
		TARGET_OPTIONS,
		{}
	},
	.lacking = lacking,
};

struct job {
	struct sampling how;
	const char *path;
	bool quiet;
	int output;		/* a descriptor for @path, which is not written to */
	bool created;		/* the file is there only because of try_output() */
	struct targets targets;
	struct command command;
	struct recording recording;
};

static size_t parse_ring_size(const char *text)
{
	long kib = parse_number("--ring-size", text, PMC_MIN_RING_SIZE >> 10,
				PMC_MAX_RING_SIZE >> 10);

	if (!powerof2(kib))
		fail(EXIT_USAGE, "--ring-size takes a power of two, not %ld", kib);
	return kib << 10;
}

/* perf too lowers a rate that is too high, and goes on. */
static unsigned int parse_rate(char *text)
{
	long rate = strcasecmp(trim(text), "max") ? parse_number("-F", text, 1, INT_MAX) :
						    PMC_MAX_RATE;

	if (rate > PMC_MAX_RATE)
		warnx("-F %ld is lowered to %d, the highest rate", rate, PMC_MAX_RATE);
	return MIN(rate, PMC_MAX_RATE);
}

static size_t parse_stack_size(const char *text)
{
	long size = parse_number("the size after dwarf", text, PMC_MIN_STACK_SIZE,
				 PERF_MAX_STACK_SIZE);

	return MIN(roundup(size, sizeof(uint64_t)), PMC_MAX_STACK_SIZE);
}

static void parse_call_graph(struct sampling *how, const char *text)
{
	char *size = format("%s", text), *word = trim(strsep(&size, ","));

	if (!strcasecmp(word, "fp") && !size)
		how->call_graph = CALL_GRAPH_FP;
	else if (!strcasecmp(word, "dwarf"))
		how->call_graph = CALL_GRAPH_DWARF;
	else if (!strcasecmp(word, "lbr"))
		fail(EXIT_USAGE, NO_BRANCHES);
	else
		fail(EXIT_USAGE, "--call-graph takes fp, dwarf or dwarf,BYTES, not '%s'", text);
	how->stack_size = size ? parse_stack_size(size) : 0;
}

static void take_option(struct job *job, int option)
{
	struct sampling *how = &job->how;

	switch (option) {
	case 'e':
		how->event = how->event ? format("%s,%s", how->event, optarg) : optarg;
		break;
	case 'c':
		how->period = parse_number("-c", optarg, PMC_MIN_PERIOD, PMC_MAX_PERIOD);
		break;
	case 'F':
		how->rate = parse_rate(format("%s", optarg));
		break;
	case 'g':
		/* As in perf, it does not undo --call-graph dwarf. */
		how->call_graph = how->call_graph ?: CALL_GRAPH_FP;
		break;
	case OPTION_CALL_GRAPH:
		parse_call_graph(how, optarg);
		break;
	case 'D':
		how->delay_ms = parse_number("-D", optarg, 0, INT_MAX);
		break;
	case 'o':
		job->path = optarg;
		break;
	case 'q':
		job->quiet = true;
		break;
	case OPTION_RING_SIZE:
		how->ring_size = parse_ring_size(optarg);
		break;
	default:
		targets_option(&job->targets, option, optarg);
	}
}

static void parse_options(struct job *job, int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, &syntax)) != -1)
		take_option(job, option);
	if (job->how.period && job->how.rate)
		fail(EXIT_USAGE, "choose either a period (-c) or a rate (-F)");
	if (targets_nr_sets(&job->targets) > 1)
		fail(EXIT_USAGE, "a profile is of one cgroup; name their parent, or record each");
	if (optind < argc)
		job->command.argv = argv + optind;
	else if (!job->targets.count)
		fail(EXIT_USAGE, "name a command, or give -p or -a; see 'pmcctl record --help'");
}

/* The command's own output then goes to standard error, where it cannot damage the profile. */
static const char *take_standard_output(void)
{
	int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	if (isatty(fd))
		fail(EXIT_USAGE, "a profile is not text; send standard output to a file or a pipe");
	if (fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		fail(EXIT_TROUBLE, "cannot write to standard output: %m");
	return format("/dev/fd/%d", fd);
}

/*
 * Opens the output without truncating it. A bad path then fails before the command runs, and an
 * earlier profile survives a command that cannot run. The descriptor stays open, because closing
 * it would give the reader of a FIFO an EOF.
 */
static void try_output(struct job *job)
{
	if (!strcmp(job->path, "-"))
		job->path = take_standard_output();
	job->output = open(job->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	job->created = job->output >= 0;
	if (!job->created)
		job->output = open(job->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (job->output < 0)
		fail(EXIT_TROUBLE, "cannot write %s: %m", job->path);
}

/* A link, a device or a pipe is written through, and an empty file is not worth keeping. */
static void keep_last_profile(const char *path)
{
	const char *old = intern_format("%s.old", path);
	struct stat status;

	if (!lstat(path, &status) && S_ISREG(status.st_mode) && status.st_size && rename(path, old))
		warn("cannot keep the last profile as %s", old);
}

int record_main(int argc, char **argv)
{
	static struct job job = { .path = DEFAULT_PROFILE };
	struct sampler *sampler = &job.recording.sampler;

	reserve_exit_statuses();
	parse_options(&job, argc, argv);
	sampler_open(sampler, &job.how, targets_config(&job.targets));
	targets_attach(&job.targets, sampler->set);
	libdw_load();
	try_output(&job);
	/* An event's name lacks the modifier if that is its group's, or if it has a name= term. */
	if (!warn_if_precise(job.how.event))
		warn_if_precise(sampler->event);
	recording_start(&job.recording);
	if (job.command.argv && !targets_launch(&job.targets, sampler->set, &job.command)) {
		if (job.created)
			unlink(job.path);
		return job.command.status;
	}
	keep_last_profile(job.path);
	watch_output(job.output);
	recording_run(&job.recording, &job.command, job.path);
	if (!job.quiet)
		warnx("wrote %s to %s", summary_text(&job.recording.summary), job.path);
	summary_warn(&job.recording.summary);
	return job.command.status;
}
