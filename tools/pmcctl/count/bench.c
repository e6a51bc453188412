// SPDX-License-Identifier: GPL-2.0-or-later
#include <cpuid.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <unistd.h>

#include "count/bench.h"
#include "count/passes.h"
#include "util/lookup.h"

#define CLEAR_LINE		"\r\033[K"
#define QUERY_PERSONALITY	0xffffffff
#define CPUID_CORE_TYPE		0x1a

/* Those that the commands have marked, if bench->region asks for one. */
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

static void show_progress(const struct bench *bench, long round)
{
	if (!shows_progress(bench))
		return;
	if (round < 0)
		fputs(CLEAR_LINE "Warming up\r", stderr);
	else
		fprintf(stderr, CLEAR_LINE "Run %ld of %ld\r", round + 1, bench->runs);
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

static struct snapshot run_pass(const struct bench *bench, const struct pass *pass,
				const struct subject *subject)
{
	struct command command = new_command(bench, subject->argv);
	struct request request = {
		.events = bench->events,
		.regions = bench->region ? &regions : NULL,
	};
	struct timing timing = { .control = NO_CONTROL };
	struct snapshot totals = {};
	bool started;

	prepare(bench);
	started = run_counted(&request, pass->events, &timing, &command, &totals);
	check_success(bench, &command, started, subject->command);
	return totals;
}

static void warm_up(const struct bench *bench, const struct passes *passes,
		    const struct subject *subject)
{
	struct snapshot totals = run_pass(bench, passes->list, subject);

	snapshot_free(&totals);
}

static struct count measured_count(const struct bench *bench, const struct snapshot *run,
				   size_t event)
{
	if (bench->region)
		return regions_count(&regions, run, bench->region, event);
	return run->rows->counts[event];
}

static struct count measured_time(const struct bench *bench, const struct snapshot *run)
{
	if (bench->region)
		return count_absent(REASON_NOT_WHOLE_COMMAND);
	return count_exact(run->elapsed_ns);
}

static struct snapshot run_passes(const struct bench *bench, const struct passes *passes,
				  const struct subject *subject)
{
	struct snapshot *list = new_array(passes->count, sizeof(*list)), totals;

	for (size_t i = 0; i < passes->count; i++)
		list[i] = run_pass(bench, &passes->list[i], subject);
	totals = passes_join(passes, list);
	for (size_t i = 0; i < passes->count; i++)
		snapshot_free(&list[i]);
	free(list);
	return totals;
}

static void measure(const struct bench *bench, const struct passes *passes,
		    const struct metrics *metrics, struct subject *subject)
{
	struct snapshot run = run_passes(bench, passes, subject);
	struct count *counts = new_array(run.nr_counts, sizeof(*counts));
	struct count time = measured_time(bench, &run);
	struct series *series = subject->series;

	for (size_t i = 0; i < run.nr_counts; i++)
		counts[i] = measured_count(bench, &run, i);
	for (size_t i = 0; i < passes->nr_events; i++)
		series_add(series++, counts[i]);
	for (size_t i = 0; i < metrics->count; i++)
		series_add(series++, metric_evaluate(&metrics->list[i], counts, time));
	series_add(series, time);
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
		show_progress(bench, round);
		for (struct subject *subject = comparison->subjects; subject < end; subject++) {
			if (round < 0)
				warm_up(bench, &passes, subject);
			else
				measure(bench, &passes, metrics, subject);
		}
	}
	environ = own_environment;
	clear_progress(bench);
	passes_free(&passes);
	if (bench->region) {
		regions_warn(&regions);
		regions_warn_if_unknown(&regions, bench->region);
	}
	for (struct subject *subject = comparison->subjects; subject < end; subject++)
		for (size_t i = 0; i < comparison->nr_events; i++)
			series_finish(&subject->series[i]);
}
