// SPDX-License-Identifier: GPL-2.0-or-later
/* What people read around the counts: the title above, and the times and notes below. */
#include <stdlib.h>

#include "count/results.h"
#include "util/text.h"

/* Below this, a tick or two that fall in the kernel would make it seem to take most of the time. */
#define LEAST_NOTED_NS	(20 * NSEC_PER_MSEC)

static void print_targets(struct output *output, const struct targets *targets)
{
	static const char *const kinds[] = {
		[PMC_TARGET_THREAD] = "thread",
		[PMC_TARGET_PROCESS] = "process",
		[PMC_TARGET_CPU] = "CPU",
	};
	const struct target *list = targets->list;

	if (list->kind == PMC_TARGET_ALL_CPUS) {
		output_prose(output, "all CPUs");
		return;
	}
	for (size_t i = 0; i < targets->count; i++) {
		if (list[i].cgroup)
			output_prose(output, "%s%s", i ? "," : "cgroup ",
				     printable(list[i].cgroup));
		else if (i && list[i].kind == list[i - 1].kind)
			output_prose(output, ",%d", list[i].id);
		else
			output_prose(output, "%s%s %d", i ? " and " : "", kinds[list[i].kind],
				     list[i].id);
	}
}

void prose_title(const struct results *results, struct output *output)
{
	output_prose(output, "\n Counts for ");
	if (results->request->targets.count) {
		print_targets(output, &results->request->targets);
	} else {
		char *command = join_words(results->argv);

		output_prose(output, "%s", command);
		free(command);
	}
	if (results->repeated)
		output_prose(output, " (mean of %zu run%s)", results->nr_runs,
			     plural(results->nr_runs));
	output_prose(output, ":\n\n");
}

static double seconds(double nanoseconds)
{
	return nanoseconds / NSEC_PER_SEC;
}

static void print_elapsed(const struct results *results, struct output *output)
{
	double *times = new_array(results->nr_runs, sizeof(*times));
	struct summary elapsed;

	for (size_t i = 0; i < results->nr_runs; i++)
		times[i] = seconds(results->runs[i].elapsed_ns);
	elapsed = summarize(times, results->nr_runs);
	for (size_t i = 0; results->list_runs && i < results->nr_runs; i++)
		output_prose(output, "%*.6f  seconds in run %zu  (%+.6f)\n", VALUE_WIDTH, times[i],
			     i + 1, times[i] - elapsed.mean);
	if (results->list_runs)
		output_prose(output, "\n");
	output_prose(output, "%*.6f  seconds elapsed", VALUE_WIDTH, elapsed.mean);
	if (elapsed.count > 1)
		output_prose(output, "  +- %.2f%%  (median %.6f; %.6f to %.6f)",
			     percent_error(&elapsed), elapsed.median, elapsed.min, elapsed.max);
	output_prose(output, "\n");
	free(times);
}

/* The modes in which any event has a count. */
static unsigned int counted_modes(const struct results *results)
{
	const struct request *request = results->request;
	const struct snapshot *run = results->runs;
	unsigned int modes = 0;

	for (size_t i = 0; run->nr_rows && i < pmc_events_count(request->events); i++)
		if (run->rows->counts[i].status != PMC_STATUS_NOT_SUPPORTED)
			modes |= event_mode(pmc_events_get(request->events, i), false);
	return modes;
}

static void print_cpu_times(const struct results *results, struct output *output)
{
	struct times times = mean_times(results->runs, results->nr_runs, &(struct row){});
	struct count both = count_add(times.user, times.system);

	if (!has_value(&both))
		return;
	output_prose(output, "%*.6f  seconds user\n%*.6f  seconds sys\n", VALUE_WIDTH,
		     seconds(times.user.value), VALUE_WIDTH, seconds(times.system.value));
	if (times.system.value > times.user.value && times.system.value >= LEAST_NOTED_NS &&
	    counted_modes(results) == PMC_EVENT_USER)
		output_prose(output,
			     "\n Most of the time (%.0f%%) was in the kernel, and so not counted.\n"
			     " Add --all-kernel to count that part, or :uk to an event to count both.\n",
			     percent_of(times.system.value, both.value));
}

void prose_times(const struct results *results, struct output *output)
{
	if (output->form != FORM_PEOPLE)
		return;
	if (pmc_events_count(results->request->events))
		output_prose(output, "\n");
	print_elapsed(results, output);
	print_cpu_times(results, output);
	if (results->request->left_out)
		output_prose(output, "\n Left out, because other sets hold the counters: %s.\n",
			     results->request->left_out);
	output_prose(output, "\n");
}
