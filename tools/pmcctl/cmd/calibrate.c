// SPDX-License-Identifier: GPL-2.0-or-later
/* How fine each clock is, and what each way to read costs. */
#include <stdlib.h>
#include <unistd.h>

#include "cmd/calibrate.h"
#include "cmd/commands.h"
#include "util/options.h"

#define DEFAULT_SAMPLES	10000
#define MAX_SAMPLES	10000000
#define NR_BURSTS	100
#define TAIL_PERCENT	99

/* A coarse clock is watched this long for a step. */
#define PATIENCE_NS	(20 * NSEC_PER_MSEC)

static const struct syntax syntax = {
	.help = "Usage: pmcctl calibrate [OPTION]...\n"
		"Measure each clock's rate and granularity, and the cost of each way to read.\n\n"
		"  -e, --event EVENTS         read these, not instructions and cycles\n"
		"  -n, --samples N            readings of each kind; 10000 by default\n"
		OUTPUT_HELP,
	.letters = "e:n:" OUTPUT_LETTERS,
	.options = (const struct option[]){
		{ "event", required_argument, NULL, 'e' },
		{ "samples", required_argument, NULL, 'n' },
		OUTPUT_OPTIONS,
		{}
	},
};

struct rig {
	struct calibration found;
	uint64_t *samples;
	struct pmc_clock *tsc;
	uint64_t timing_ticks;	/* of timing a call that does nothing */
};

typedef int reader_t(void *source);

static int read_nothing(void *source __always_unused)
{
	return 0;
}

static int read_clock(void *clock)
{
	uint64_t ticks;

	return pmc_clock_read(clock, &ticks);
}

static int read_values(void *set)
{
	uint64_t values[PMC_MAX_EVENTS];

	return pmc_read(set, values, ARRAY_SIZE(values));
}

static int read_in_full(void *set)
{
	struct pmc_reading readings[PMC_MAX_EVENTS];

	return pmc_read_full(set, readings, ARRAY_SIZE(readings), sizeof(readings[0]));
}

static int compare_ticks(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return COMPARE(left, right);
}

/* Leaves the times in order. Every reader must be timed by the very same code. */
static __attribute__((__noipa__)) void time_calls(struct rig *rig, reader_t *read, void *source)
{
	for (size_t i = 0; i < rig->found.nr_samples; i++) {
		uint64_t before, after;
		int result;

		pmc_clock_read(rig->tsc, &before);
		result = read(source);
		pmc_clock_read(rig->tsc, &after);
		checked(result);
		rig->samples[i] = after - before;
	}
	qsort(rig->samples, rig->found.nr_samples, sizeof(*rig->samples), compare_ticks);
}

static double sample_ns(const struct rig *rig, size_t index)
{
	uint64_t ticks = rig->samples[index];

	ticks = ticks > rig->timing_ticks ? ticks - rig->timing_ticks : 0;
	return (double)ticks * NSEC_PER_SEC / pmc_clock_rate(rig->tsc);
}

static void fill_bins(const struct rig *rig, struct read_cost *cost)
{
	size_t bin = 0;

	for (cost->first_bin_ns = 1; cost->first_bin_ns <= cost->least_ns;)
		cost->first_bin_ns *= 2;
	for (size_t i = 0; i < rig->found.nr_samples; i++) {
		while (bin < NR_BINS - 1 && sample_ns(rig, i) >= cost->first_bin_ns << bin)
			bin++;
		cost->bins[bin]++;
	}
}

static void measure_cost(struct rig *rig, char *call, const char *route, reader_t *read,
			 void *source)
{
	struct read_cost *cost = APPEND(rig->found.costs, rig->found.nr_costs);
	size_t last = rig->found.nr_samples - 1;

	time_calls(rig, read, source);
	cost->call = call;
	cost->route = route;
	cost->least_ns = sample_ns(rig, 0);
	cost->median_ns = sample_ns(rig, last / 2);
	cost->tail_ns = sample_ns(rig, last * TAIL_PERCENT / 100);
	fill_bins(rig, cost);
}

static uint64_t least_step(struct rig *rig, struct pmc_clock *clock)
{
	uint64_t deadline = now_ns() + PATIENCE_NS, least = 0;

	do {
		checked(pmc_clock_differences(clock, rig->samples, rig->found.nr_samples));
		for (size_t i = 0; i < rig->found.nr_samples; i++)
			if (rig->samples[i] && (!least || rig->samples[i] < least))
				least = rig->samples[i];
	} while (now_ns() < deadline);
	return least;
}

static uint64_t least_in_bursts(struct pmc_clock *clock)
{
	uint64_t ticks[PMC_CLOCK_BURST], least = UINT64_MAX;

	for (int burst = 0; burst < NR_BURSTS; burst++) {
		checked(pmc_clock_burst(clock, ticks));
		for (int i = 1; i < PMC_CLOCK_BURST; i++)
			if (ticks[i] - ticks[i - 1] < least)
				least = ticks[i] - ticks[i - 1];
	}
	return least;
}

/* Closes the clock. */
static void measure_clock(struct rig *rig, const char *name, const char *route,
			  struct pmc_clock *clock)
{
	checked_object(clock);
	*APPEND(rig->found.clocks, rig->found.nr_clocks) = (struct clock_facts){
		.name = name,
		.rate = pmc_clock_rate(clock),
		.granularity = least_step(rig, clock),
		.back_to_back = least_in_bursts(clock),
	};
	measure_cost(rig, format("pmc_clock_read(%s)", name), route, read_clock, clock);
	pmc_clock_close(clock);
}

static void measure_set(struct rig *rig, struct pmc_set *set)
{
	const struct pmc_event_info *event;
	const char *route;

	checked(pmc_start(set));
	route = pmc_uses_rdpmc(set) ? "rdpmc" : "ioctl";
	for (size_t i = 0; (event = pmc_events_get(pmc_get_events(set), i)); i++)
		measure_clock(rig, event->name, route, pmc_clock_open_event(set, i));
	measure_cost(rig, format("pmc_read"), route, read_values, set);
	measure_cost(rig, format("pmc_read_full"), "ioctl", read_in_full, set);
}

/* Clocks of time need no module, so only events that were asked for must be there. */
static struct pmc_set *open_set(struct rig *rig, const char *events)
{
	struct pmc_set *set = pmc_open(events ? events : "instructions,cycles");

	if (set)
		return set;
	if (events)
		fail_pmc();
	rig->found.left_out = format("%s", pmc_error());
	return pmc_open("task-clock");
}

static void measure(struct rig *rig, struct pmc_set *set)
{
	rig->samples = new_array(rig->found.nr_samples, sizeof(*rig->samples));
	rig->tsc = checked_object(pmc_clock_open(PMC_CLOCK_TSC));
	time_calls(rig, read_nothing, NULL);
	rig->timing_ticks = rig->samples[0];

	measure_clock(rig, "nanoseconds", NULL, pmc_clock_open(PMC_CLOCK_NANOSECONDS));
	measure_clock(rig, "milliseconds", NULL, pmc_clock_open(PMC_CLOCK_MILLISECONDS));
	measure_clock(rig, "tsc", NULL, pmc_clock_open(PMC_CLOCK_TSC));
	if (set)
		measure_set(rig, set);
}

int calibrate_main(int argc, char **argv)
{
	struct rig rig = { .found.nr_samples = DEFAULT_SAMPLES };
	struct output output = {};
	struct pmc_set *set;
	char *events = NULL;
	int option;

	while ((option = next_option(argc, argv, &syntax)) != -1) {
		if (option == 'e')
			append_item(&events, ",", optarg);
		else if (option == 'n')
			rig.found.nr_samples = parse_number("-n", optarg, 100, MAX_SAMPLES);
		else
			output_option(&output, option, optarg);
	}
	limit_operands(argc, argv, 0);
	set = open_set(&rig, events);
	output_open(&output, STDOUT_FILENO);
	measure(&rig, set);
	calibration_print(&rig.found, &output);
	output_flush(&output);
	if (rig.found.left_out && output.form != FORM_JSON)
		warnx("hardware events are left out: %s", rig.found.left_out);
	return EXIT_SUCCESS;
}
