// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "count/targets.h"
#include "profile/libdw.h"
#include "profile/recording.h"
#include "util/options.h"

#define DEFAULT_EVENT		"cycles"
/* A prime, so that samples do not fall on the same instruction of a loop each time. */
#define DEFAULT_PERIOD		1000003
#define DEFAULT_RING_SIZE	(512 << 10)
/* Drain this often, to read build ids and spools while their files and processes still exist. */
#define DRAIN_MS		100

enum { OPTION_RING_SIZE = 256 };

static const struct syntax syntax = {
	.help = "Usage: pmcctl record [OPTION]... [COMMAND [ARGUMENT]...]\n"
		"Sample a command, running processes or CPUs into a profile.\n\n"
		"  -e, --event EVENT          a hardware event (" DEFAULT_EVENT ")\n"
		"  -c, --count PERIOD         events from one sample to the next (1000003)\n"
		"  -g, --callers              record call chains, by frame pointers\n"
		"  -o, --output FILE          the profile (" DEFAULT_PROFILE ")\n"
		"      --ring-size KIB        the buffer of each CPU, a power of two (512)\n"
		TARGET_HELP,
	.letters = "+e:c:go:" TARGET_LETTERS,
	.options = (const struct option[]){
		{ "event", required_argument, NULL, 'e' },
		{ "count", required_argument, NULL, 'c' },
		{ "callers", no_argument, NULL, 'g' },
		{ "output", required_argument, NULL, 'o' },
		{ "ring-size", required_argument, NULL, OPTION_RING_SIZE },
		TARGET_OPTIONS,
		{}
	},
};

struct job {
	struct pmc_events *events;
	struct pmc_options options;
	const char *path;
	const char *typed_event;
	int output;		/* a descriptor for @path, which is not written to */
	bool created;		/* the file is there only because of try_output() */
	struct targets targets;
	struct command command;
	struct pmc_set *set;
	struct pmc_rings *rings;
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

static void take_option(struct job *job, int option)
{
	switch (option) {
	case 'e':
		checked(pmc_events_add(job->events, optarg));
		job->typed_event = optarg;
		break;
	case 'c':
		job->options.sample_period = parse_number("-c", optarg, PMC_MIN_PERIOD,
							  PMC_MAX_PERIOD);
		break;
	case 'g':
		job->options.sample_flags |= PMC_SAMPLE_CALLERS;
		break;
	case 'o':
		job->path = optarg;
		break;
	case OPTION_RING_SIZE:
		job->options.ring_size = parse_ring_size(optarg);
		break;
	default:
		targets_option(&job->targets, option, optarg);
	}
}

static void parse_options(struct job *job, int argc, char **argv)
{
	int option;

	job->events = events_new();
	while ((option = next_option(argc, argv, &syntax)) != -1)
		take_option(job, option);
	if (!pmc_events_count(job->events))
		checked(pmc_events_add(job->events, DEFAULT_EVENT));
	if (pmc_events_count(job->events) > 1)
		fail(EXIT_USAGE, "a profile is of one event; record each in a run of its own");
	if (optind < argc)
		job->command.argv = argv + optind;
	else if (!job->targets.count)
		fail(EXIT_USAGE, "name a command, or give -p or -a; see 'pmcctl record --help'");
}

/* With many CPUs, rings of the default size exceed a user's quota, so smaller ones are tried. */
static void open_rings(struct job *job)
{
	struct pmc_options *options = &job->options;
	bool size_given = options->ring_size;

	if (!size_given)
		options->ring_size = DEFAULT_RING_SIZE;
	while (!(job->rings = pmc_rings_open_with(job->set, options, sizeof(*options)))) {
		if (pmc_error_reason() != PMC_REASON_QUOTA)
			fail_pmc();
		if (size_given || options->ring_size == PMC_MIN_RING_SIZE)
			fail(EXIT_TROUBLE,
			     "rings of %zu KiB for each CPU are past this user's share of kernel memory; %s",
			     options->ring_size >> 10,
			     size_given ? "give a smaller --ring-size" : "close some sets");
		options->ring_size /= 2;
	}
}

/* libpmc would advise a software event here, and then a hardware event in place of that. */
static void demand_counters(void)
{
	struct pmc_info info;

	checked(pmc_get_info(&info, sizeof(info)));
	if (info.reason)
		fail(EXIT_TROUBLE,
		     "cannot sample: %s; %ssample on a timer with 'perf record -e cpu-clock'",
		     reason_text(info.reason), info.reason == PMC_REASON_UNSUPPORTED_CPU ? "" :
		     "turn on the hypervisor's virtual PMU, or ");
}

static void open_set(struct job *job)
{
	demand_counters();
	job->options.flags = job->targets.on_cpus ? PMC_CONFIG_CPUS : 0;
	job->set = checked_object(pmc_open_with(job->events, &job->options, sizeof(job->options)));
	open_rings(job);
	targets_attach(&job->targets, job->set);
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

static void record(struct job *job)
{
	struct pollfd set = { .fd = pmc_get_fd(job->set), .events = POLLIN };
	struct recording *recording = &job->recording;
	struct pmc_reading total;

	/* Get errors from write(), not signals. The command has started, so it is unaffected. */
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	watch_output(job->output);
	raise_file_limit();
	recording_begin(recording, job->path, pmc_events_get(job->events, 0)->name,
			job->options.sample_period);
	do
		recording_drain(recording, job->rings);
	while (command_poll(&job->command, &set, NULL, DRAIN_MS * NSEC_PER_MSEC));
	checked(pmc_stop(job->set));
	recording_drain(recording, job->rings);
	checked(pmc_read_full(job->set, &total, 1, sizeof(total)));
	pmc_rings_close(job->rings);
	pmc_close(job->set);
	recording_end(recording, &total);
}

int record_main(int argc, char **argv)
{
	static struct job job = {
		.options.sample_period = DEFAULT_PERIOD,
		.path = DEFAULT_PROFILE,
	};

	reserve_exit_statuses();
	parse_options(&job, argc, argv);
	libdw_load();
	open_set(&job);
	try_output(&job);
	/* An event's name lacks the modifier if that is its group's, or if it has a name= term. */
	if (!warn_if_precise(job.typed_event))
		warn_if_precise(pmc_events_get(job.events, 0)->name);
	signal_descriptor();
	recording_offer_spool(&job.recording);
	job.recording.start_ns = now_ns();
	checked(pmc_start(job.set));
	if (job.command.argv && !targets_launch(&job.targets, job.set, &job.command)) {
		if (job.created)
			unlink(job.path);
		return job.command.status;
	}
	record(&job);
	warnx("wrote %s to %s", summary_text(&job.recording.summary), job.path);
	summary_warn(&job.recording.summary);
	return job.command.status;
}
