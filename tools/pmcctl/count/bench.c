// SPDX-License-Identifier: GPL-2.0-or-later
#include <cpuid.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <unistd.h>

#include "count/bench.h"
#include "count/passes.h"
#include "profile/recording.h"
#include "util/lookup.h"
#include "util/text.h"

#define CLEAR_LINE		"\r\033[K"
#define QUERY_PERSONALITY	0xffffffff
#define CPUID_CORE_TYPE		0x1a

/* Enough to prove a change of 2% in a function that has a fifth of the events. */
#define WANTED_SAMPLES		20000
#define MAX_SAMPLE_RATE		4000	/* a second; each sample copies the stack */
#define LEAST_SAMPLED_RUNS	3

/* Those that the commands have marked, if the comparison is of a region. */
static struct regions regions;

/* The types of a hybrid CPU may share a name, so there the id is part of the text. */
static const char *present_core_type(const struct pmc_info *info)
{
	unsigned int id = 0, unused;

	if (info->nr_core_types <= 1)
		return intern(info->core_types[0].name);
	__get_cpuid_count(CPUID_CORE_TYPE, 0, &id, &unused, &unused, &unused);
	for (size_t i = 0; i < info->nr_core_types; i++)
		if (info->core_types[i].id == id)
			return intern_format("%s (%#x)", info->core_types[i].name, id);
	return intern_format("unknown (%#x)", id);
}

/* Sets pmcctl's own personality and affinity, which the commands inherit. */
const char *bench_stabilize(const struct pmc_info *info)
{
	cpu_set_t allowed;
	int cpu = 0;

	if (personality(personality(QUERY_PERSONALITY) | ADDR_NO_RANDOMIZE) < 0)
		fail(EXIT_TROUBLE, "--stable cannot switch address randomisation off: %m");
	allowed_cpus(&allowed);
	while (!CPU_ISSET(cpu, &allowed))
		cpu++;
	move_to_cpu(cpu);
	return present_core_type(info);
}

static bool shows_progress(const struct bench *bench)
{
	return !bench->show_output && isatty(STDERR_FILENO);
}

static void show_progress(const struct bench *bench, const char *what, long round, long rounds)
{
	if (!shows_progress(bench))
		return;
	if (round < 0)
		fputs(CLEAR_LINE "Warming up\r", stderr);
	else
		fprintf(stderr, CLEAR_LINE "%s %ld of %ld\r", what, round + 1, rounds);
}

static void clear_progress(const struct bench *bench)
{
	if (shows_progress(bench))
		fputs(CLEAR_LINE, stderr);
}

static struct command new_command(const struct bench *bench, char **argv)
{
	return (struct command){ .argv = argv, .no_input = true, .no_output = !bench->show_output };
}

static void check_success(const struct bench *bench, const struct command *command, bool started,
			  const char *line)
{
	if (!command->status && !interruption())
		return;
	clear_progress(bench);
	if (interruption())
		fail(STATUS_SIGNALLED + interruption(), "interrupted");
	if (!started)
		exit(EXIT_COMMAND);
	if (command->signal)
		fail(EXIT_COMMAND, "'%s' was killed: %s", line, strsignal(command->signal));
	fail(EXIT_COMMAND, "'%s' exited with status %d%s", line, command->status,
	     bench->show_output ? "" : "; --show-output shows what it printed");
}

static void check_subject(const struct bench *bench, const struct command *command, bool started,
			  struct subject *subject)
{
	if (!bench->ignore_failure || !started || command->signal || interruption()) {
		check_success(bench, command, started, subject->command);
	} else if (command->status && !subject->failures++) {
		clear_progress(bench);
		warnx("'%s' exited with status %d, and is measured all the same",
		      printable(subject->command), command->status);
	}
}

static void prepare(const struct bench *bench)
{
	struct command command = new_command(bench, bench->prepare_argv);
	bool started;

	if (!command.argv)
		return;
	started = command_start(&command);
	command_wait(&command);
	check_success(bench, &command, started, bench->prepare);
}

static struct snapshot run_pass(const struct bench *bench, const struct comparison *comparison,
				const struct pass *pass, struct subject *subject)
{
	struct command command = new_command(bench, subject->argv);
	struct request request = {
		.events = bench->events,
		.regions = comparison->region ? &regions : NULL,
	};
	struct timing timing = { .control = NO_CONTROL };
	struct snapshot totals = {};
	bool started;

	prepare(bench);
	started = run_counted(&request, pass->events, &timing, &command, &totals);
	check_subject(bench, &command, started, subject);
	return totals;
}

static void warm_up(const struct bench *bench, const struct comparison *comparison,
		    const struct passes *passes, struct subject *subject)
{
	struct snapshot totals = run_pass(bench, comparison, passes->list, subject);

	snapshot_free(&totals);
}

static struct snapshot run_passes(const struct bench *bench, const struct comparison *comparison,
				  const struct passes *passes, struct subject *subject)
{
	struct snapshot *list = new_array(passes->count, sizeof(*list)), totals;

	for (size_t i = 0; i < passes->count; i++)
		list[i] = run_pass(bench, comparison, &passes->list[i], subject);
	totals = passes_join(passes, list);
	for (size_t i = 0; i < passes->count; i++)
		snapshot_free(&list[i]);
	free(list);
	return totals;
}

static void measure(const struct bench *bench, const struct comparison *comparison,
		    const struct passes *passes, struct subject *subject)
{
	struct snapshot run = run_passes(bench, comparison, passes, subject);
	struct count *counts = new_array(run.nr_counts, sizeof(*counts));
	const struct metrics *metrics = &comparison->metrics;
	const char *region = comparison->region;
	struct count time = region ? count_absent(REASON_NOT_WHOLE_COMMAND) :
				     count_exact(run.elapsed_ns);
	struct series *series = subject->series;

	for (size_t i = 0; i < run.nr_counts; i++)
		counts[i] = region ? regions_count(&regions, &run, region, i) : run.rows->counts[i];
	for (size_t i = 0; i < passes->nr_events; i++)
		series_add(series++, counts[i]);
	for (size_t i = 0; i < metrics->count; i++)
		series_add(series++, metric_evaluate(&metrics->list[i], counts, time));
	series_add(series, time);
	if (comparison->sampled != NO_EVENT)
		subject->whole_count = run.rows->counts[comparison->sampled].value;
	subject->whole_ns = run.elapsed_ns;
	free(counts);
	snapshot_free(&run);
}

void bench_run(const struct bench *bench, struct comparison *comparison)
{
	struct subject *end = comparison->subjects + comparison->nr_subjects;
	struct metrics *metrics = &comparison->metrics;
	/* Only a metric mixes the counts of several passes, and so needs the cross-check. */
	struct passes passes = passes_plan(bench->events, metrics, metrics->count);
	char **own_environment = environ;

	passes_bind(&passes, bench->events, metrics);
	if (passes.count > 1)
		warnx("the events need %zu passes, so each run starts its command %zu times",
		      passes.count, passes.count);
	/* Not execvpe(), which would search pmcctl's own PATH. */
	environ = bench->environment;
	/* Interleave the commands, so that drift in the machine affects them all alike. */
	for (long round = -bench->warmups; round < bench->runs; round++) {
		show_progress(bench, "Run", round, bench->runs);
		for (struct subject *subject = comparison->subjects; subject < end; subject++) {
			if (round < 0)
				warm_up(bench, comparison, &passes, subject);
			else
				measure(bench, comparison, &passes, subject);
		}
	}
	environ = own_environment;
	clear_progress(bench);
	passes_free(&passes);
	if (comparison->region) {
		regions_warn(&regions);
		regions_warn_if_unknown(&regions, comparison->region);
	}
	for (struct subject *subject = comparison->subjects; subject < end; subject++)
		for (size_t i = 0; i < comparison->nr_events; i++)
			series_finish(&subject->series[i]);
}

static bool is_prime(uint64_t number)
{
	for (uint64_t factor = 2; factor * factor <= number; factor++)
		if (number % factor == 0)
			return false;
	return true;
}

/*
 * A program that always runs alike would be sampled at the same instructions in every run, and the
 * runs would not be independent. So each has a period of its own. It is a prime, so that the
 * samples do not keep step with a loop.
 */
static uint64_t period_of_run(double least, long run)
{
	double fraction = fmod(run * (sqrt(5) - 1) / 2, 1);
	uint64_t period = fmin(least * (1 + fraction / 4), PMC_MAX_PERIOD);

	while (!is_prime(period))
		period++;
	return period;
}

static void sample_run(const struct bench *bench, const struct sampling *how, const char *region,
		       struct subject *subject)
{
	struct command command = new_command(bench, subject->argv);
	int file = memfd_create("pmc.data", MFD_CLOEXEC);
	const char *path = intern_format("/proc/self/fd/%d", file);
	char **own_environment = environ;
	bool started;

	if (file < 0)
		fail(EXIT_TROUBLE, "cannot make a file for the samples: %m");
	environ = bench->environment;
	prepare(bench);
	started = record_command(how, &command, path);
	environ = own_environment;
	check_subject(bench, &command, started, subject);
	samples_add(&subject->samples, path, region);
	close(file);
}

void bench_sample(const struct bench *bench, const struct comparison *comparison,
		  struct subject *subject)
{
	const struct series *series = &subject->series[comparison->sampled];
	double count = series->summary.mean, period;
	struct pmc_events *event;
	long runs;

	if (!is_exact(&series->mean))
		return;
	period = fmax(fmax(count * LEAST_SAMPLED_RUNS / WANTED_SAMPLES, PMC_MIN_PERIOD),
		      subject->whole_count / subject->whole_ns * NSEC_PER_SEC / MAX_SAMPLE_RATE);
	runs = fmin(round(WANTED_SAMPLES * period / count), bench->runs);
	event = events_new();
	checked(pmc_events_copy(event, bench->events, comparison->sampled));
	for (long run = 0; run < runs; run++) {
		struct sampling how = {
			.parsed = event,
			.period = period_of_run(period, run),
			.call_graph = CALL_GRAPH_DWARF,
		};

		show_progress(bench, "Sampling run", run, runs);
		sample_run(bench, &how, comparison->region, subject);
	}
	clear_progress(bench);
	pmc_events_free(event);
	samples_warn(&subject->samples, subject->command);
}
