// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/param.h>
#include <unistd.h>

#include "count/results.h"
#include "count/run.h"

/* How often the rows of exited threads are collected, before the driver's queue fills. */
#define COLLECT_MS	250

#define CLEAR_SCREEN	"\033[H\033[2J"

/* Times are in nanoseconds from the start. */
struct run {
	const struct request *request;
	struct timing *timing;
	struct command *command;
	struct sets sets;
	struct snapshot *totals;
	struct snapshot printed;	/* the totals at the last interval's end */
	struct snapshot exited;		/* threads that no interval will show again, set aside */
	uint64_t start_ns;
	uint64_t enable_at, end_at, print_at, collect_at;
	long nr_printed;
	bool enabled, enabled_in_interval, ever_enabled, was_disabled;
	bool has_printed;
	bool over;
};

static uint64_t elapsed(const struct run *run)
{
	return now_ns() - run->start_ns;
}

static uint64_t deadline(long milliseconds)
{
	return milliseconds > 0 ? milliseconds * NSEC_PER_MSEC : NEVER;
}

/* As in perf, intervals, the timeout and the elapsed time all run from the end of the delay. */
static void start_clock(struct run *run, long delay_ms)
{
	bool delayed = delay_ms > 0;

	run->start_ns = now_ns();
	run->enable_at = deadline(delay_ms);
	run->end_at = delayed ? NEVER : deadline(run->timing->timeout_ms);
	run->print_at = delayed ? NEVER : deadline(run->timing->interval_ms);
	run->collect_at = run->request->split == SPLIT_THREADS ? deadline(COLLECT_MS) : NEVER;
}

static void enable(struct run *run)
{
	if (run->enable_at != NEVER)
		start_clock(run, 0);
	sets_start(&run->sets);
	run->enabled = true;
	run->enabled_in_interval = true;
	run->ever_enabled = true;
}

static void disable(struct run *run)
{
	sets_stop(&run->sets);
	run->enabled = false;
}

static void update_totals(struct run *run)
{
	run->totals->elapsed_ns = elapsed(run);
	snapshot_take(run->totals, &run->sets, run->request->split);
}

/* The work of each look must not grow with the number of threads that exited long ago. */
static void collect_exits(struct run *run)
{
	if (!sets_have_exits(&run->sets))
		return;
	update_totals(run);
	if (!run->timing->interval_ms)
		snapshot_move_exited(&run->exited, run->totals);
}

static void print_interval(struct run *run)
{
	struct snapshot interval = snapshot_since(run->totals, &run->printed);
	struct results results = {
		.request = run->request,
		.runs = &interval,
		.nr_runs = 1,
		.continued = run->has_printed,
		.period = PERIOD_INTERVAL,
		.time_ns = run->totals->elapsed_ns,
	};

	if (!run->enabled_in_interval)
		snapshot_mark_disabled(&interval);
	run->enabled_in_interval = run->enabled;
	if (run->timing->clear)
		output_prose(run->timing->output, CLEAR_SCREEN);
	results_print(&results, run->timing->output);
	run->has_printed = true;
	snapshot_free(&interval);
	snapshot_move_exited(&run->exited, run->totals);
	snapshot_free(&run->printed);
	run->printed = snapshot_copy(run->totals);
}

static void end_interval(struct run *run)
{
	uint64_t length = deadline(run->timing->interval_ms);

	/* finish() prints the last one after the stop, so that the intervals sum to the total. */
	if (++run->nr_printed == run->timing->nr_intervals) {
		run->over = true;
		return;
	}
	update_totals(run);
	print_interval(run);
	run->print_at = (elapsed(run) / length + 1) * length;
}

static void meet_deadlines(struct run *run)
{
	uint64_t now = elapsed(run);

	if (now >= run->end_at) {
		run->over = true;
		return;
	}
	if (now >= run->print_at)
		end_interval(run);
	if (now >= run->collect_at) {
		collect_exits(run);
		run->collect_at = elapsed(run) + deadline(COLLECT_MS);
	}
	if (now >= run->enable_at)
		enable(run);
}

static void handle_control(struct run *run)
{
	enum control_command command = control_read(&run->timing->control);

	if (command == CONTROL_ENABLE)
		enable(run);
	if (command == CONTROL_DISABLE) {
		disable(run);
		run->was_disabled = true;
	}
	if (command != CONTROL_NONE)
		control_acknowledge(&run->timing->control);
}

static uint64_t time_left(const struct run *run)
{
	uint64_t next = MIN(MIN(run->enable_at, run->end_at), MIN(run->print_at, run->collect_at));
	uint64_t now;

	if (next == NEVER)
		return NEVER;
	now = elapsed(run);
	return next - MIN(next, now);
}

static void wait_for_set(struct run *run, int descriptor)
{
	struct pollfd set = { .fd = descriptor };

	while (!run->over) {
		struct pollfd control = { .fd = run->timing->control.ctl_fd, .events = POLLIN };
		bool goes_on = command_poll(run->command, &set, &control, time_left(run));

		if (control.revents)
			handle_control(run);
		if (!goes_on)
			return;
		meet_deadlines(run);
	}
}

/* Without a command, the run ends once the targets of every set have gone. */
static void wait_until_over(struct run *run)
{
	if (run->command->argv || run->request->targets.scope == SCOPE_CPUS)
		wait_for_set(run, -1);
	else
		for (size_t i = 0; i < run->sets.count && !interruption(); i++)
			wait_for_set(run, pmc_get_fd(run->sets.list[i]));
}

/* The kernel's times are for the whole life of the command and its children. */
static bool counted_whole_command(const struct run *run)
{
	const struct targets *targets = &run->request->targets;

	return !targets->count && !targets->no_inherit && !run->command->pid &&
	       !run->timing->delay_ms && !run->was_disabled;
}

static void complete_totals(struct run *run)
{
	struct snapshot *totals = run->totals;

	snapshot_move_exited(totals, &run->exited);
	snapshot_free(&run->exited);
	snapshot_sort(totals);
	totals->has_cpu_times = counted_whole_command(run);
	totals->user_ns = run->command->user_ns;
	totals->system_ns = run->command->system_ns;
	snapshot_count_times(totals, pmc_get_events(run->sets.list[0]));
}

static void finish(struct run *run)
{
	disable(run);
	update_totals(run);
	if (run->timing->interval_ms)
		print_interval(run);
	snapshot_free(&run->printed);
	complete_totals(run);
	if (!run->ever_enabled)
		snapshot_mark_disabled(run->totals);
	else if (run->request->split != SPLIT_NONE)
		snapshot_warn_of_totals(run->totals, &run->sets);
	if (run->totals->lost_rows)
		warnx("the rows leave out %lu thread%s, because too many exited at once",
		      run->totals->lost_rows, plural(run->totals->lost_rows));
	command_terminate(run->command);
	command_wait(run->command);
}

static bool run_set(struct run *run, const struct pmc_events *events)
{
	const struct request *request = run->request;
	struct command *command = run->command;
	bool started;

	run->sets = sets_open(request, events);
	start_clock(run, run->timing->delay_ms);
	if (!run->timing->delay_ms)
		enable(run);
	started = !command->argv || targets_launch(&request->targets, run->sets.list[0], command);
	if (started) {
		wait_until_over(run);
		finish(run);
	}
	sets_close(&run->sets);
	return started;
}

/* Returns whether the line, if there is one, succeeded. */
static bool run_hook(const char *option, char *line)
{
	struct command shell = { .argv = (char *[]){ "/bin/sh", "-c", line, NULL } };

	if (!line)
		return true;
	if (command_start(&shell))
		command_wait(&shell);
	if (shell.status && !interruption())
		warnx("the command of %s failed, with status %d", option, shell.status);
	return !shell.status;
}

bool run_counted(const struct request *request, const struct pmc_events *events,
		 struct timing *timing, struct command *command, struct snapshot *totals)
{
	struct run run = {
		.request = request,
		.timing = timing,
		.command = command,
		.totals = totals,
	};
	bool started;

	/* Catch signals first: a script may send one as soon as the set shows in sysfs. */
	signal_descriptor();
	if (!run_hook("--pre", timing->pre) || (timing->pre && interruption())) {
		command->status = interruption() ? STATUS_SIGNALLED + interruption() : EXIT_WRAPPER;
		return false;
	}
	if (timing->sync)
		sync();
	if (request->regions)
		regions_begin_run(request->regions, events);
	started = run_set(&run, events);
	if (request->regions) {
		regions_end_run(request->regions, started ? totals : NULL);
		snapshot_count_times(totals, events);
	}
	if (!run_hook("--post", timing->post) && !command->status)
		command->status = EXIT_WRAPPER;
	return started;
}
