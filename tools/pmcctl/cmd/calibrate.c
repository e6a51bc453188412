// SPDX-License-Identifier: GPL-2.0-or-later
/* How fine each clock is, and what each way to read costs. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "output/table.h"
#include "util/events.h"
#include "util/options.h"

#define DEFAULT_SAMPLES	10000
#define MAX_SAMPLES	10000000
#define NR_BURSTS	100
#define NR_BINS		12
#define TAIL_PERCENT	99

/* Each clock is read for at least this long, so that a coarse one ticks meanwhile. */
#define MIN_SAMPLING_NS	(20 * NSEC_PER_MSEC)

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

struct clock_facts {
	const char *name;
	uint64_t rate;
	uint64_t granularity;	/* the least step seen, or 0 if it never moved */
	uint64_t back_to_back;	/* the least difference within bursts */
};

/* The time of one call, without that of timing it. */
struct read_cost {
	char *call;
	const char *route;	/* "rdpmc" or "ioctl"; NULL for a time clock */
	double least_ns;
	double median_ns;
	double tail_ns;		/* the 99th percentile */
	/* Bin n ends at first_bin_ns << n, but the last has no end. */
	uint64_t first_bin_ns;
	size_t bins[NR_BINS];
};

struct calibration {
	size_t nr_samples;
	struct clock_facts *clocks;
	size_t nr_clocks;
	struct read_cost *costs;
	size_t nr_costs;
	char *left_out;		/* why events are missing, or NULL */

	uint64_t *samples;
	struct pmc_clock *tsc;
	uint64_t timing_ticks;	/* the cost of timing a call that does nothing */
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

/*
 * Leaves the sorted times in cal->samples. The cost of timing an empty call is subtracted from
 * every reader's, so the compiler must not specialise this function for any of them.
 */
static __attribute__((__noipa__)) void time_calls(struct calibration *cal, reader_t *read,
						  void *source)
{
	for (size_t i = 0; i < cal->nr_samples; i++) {
		uint64_t before, after;
		int result;

		pmc_clock_read(cal->tsc, &before);
		result = read(source);
		pmc_clock_read(cal->tsc, &after);
		checked(result);
		cal->samples[i] = after - before;
	}
	qsort(cal->samples, cal->nr_samples, sizeof(*cal->samples), compare_ticks);
}

static double sample_ns(const struct calibration *cal, size_t index)
{
	uint64_t ticks = cal->samples[index];

	ticks = ticks > cal->timing_ticks ? ticks - cal->timing_ticks : 0;
	return (double)ticks * NSEC_PER_SEC / pmc_clock_rate(cal->tsc);
}

static void fill_bins(const struct calibration *cal, struct read_cost *cost)
{
	size_t bin = 0;

	for (cost->first_bin_ns = 1; cost->first_bin_ns <= cost->least_ns;)
		cost->first_bin_ns *= 2;
	for (size_t i = 0; i < cal->nr_samples; i++) {
		while (bin < NR_BINS - 1 && sample_ns(cal, i) >= cost->first_bin_ns << bin)
			bin++;
		cost->bins[bin]++;
	}
}

static void measure_cost(struct calibration *cal, char *call, const char *route, reader_t *read,
			 void *source)
{
	struct read_cost *cost = APPEND(cal->costs, cal->nr_costs);
	size_t last = cal->nr_samples - 1;

	time_calls(cal, read, source);
	cost->call = call;
	cost->route = route;
	cost->least_ns = sample_ns(cal, 0);
	cost->median_ns = sample_ns(cal, last / 2);
	cost->tail_ns = sample_ns(cal, last * TAIL_PERCENT / 100);
	fill_bins(cal, cost);
}

static uint64_t least_step(struct calibration *cal, struct pmc_clock *clock)
{
	uint64_t deadline = now_ns() + MIN_SAMPLING_NS, least = 0;

	do {
		checked(pmc_clock_differences(clock, cal->samples, cal->nr_samples));
		for (size_t i = 0; i < cal->nr_samples; i++)
			if (cal->samples[i] && (!least || cal->samples[i] < least))
				least = cal->samples[i];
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
static void measure_clock(struct calibration *cal, const char *name, const char *route,
			  struct pmc_clock *clock)
{
	checked_object(clock);
	*APPEND(cal->clocks, cal->nr_clocks) = (struct clock_facts){
		.name = name,
		.rate = pmc_clock_rate(clock),
		.granularity = least_step(cal, clock),
		.back_to_back = least_in_bursts(clock),
	};
	measure_cost(cal, format("pmc_clock_read(%s)", name), route, read_clock, clock);
	pmc_clock_close(clock);
}

static void measure_set(struct calibration *cal, struct pmc_set *set)
{
	const struct pmc_event_info *event;
	const char *route;

	checked(pmc_start(set));
	route = pmc_uses_rdpmc(set) ? "rdpmc" : "ioctl";
	for (size_t i = 0; (event = pmc_events_get(pmc_get_events(set), i)); i++)
		measure_clock(cal, event->name, route, pmc_clock_open_event(set, i));
	measure_cost(cal, format("pmc_read"), route, read_values, set);
	measure_cost(cal, format("pmc_read_full"), "ioctl", read_in_full, set);
}

/* The time clocks need no module, so failing to open events is fatal only if -e named them. */
static struct pmc_set *open_set(struct calibration *cal, const char *events)
{
	struct pmc_set *set = pmc_open(events ? events : "instructions,cycles");

	if (set)
		return set;
	if (events)
		fail_pmc();
	cal->left_out = format("%s", pmc_error());
	return pmc_open("task-clock");
}

static void measure(struct calibration *cal, struct pmc_set *set)
{
	cal->samples = new_array(cal->nr_samples, sizeof(*cal->samples));
	cal->tsc = checked_object(pmc_clock_open(PMC_CLOCK_TSC));
	time_calls(cal, read_nothing, NULL);
	cal->timing_ticks = cal->samples[0];

	measure_clock(cal, "nanoseconds", NULL, pmc_clock_open(PMC_CLOCK_NANOSECONDS));
	measure_clock(cal, "milliseconds", NULL, pmc_clock_open(PMC_CLOCK_MILLISECONDS));
	measure_clock(cal, "tsc", NULL, pmc_clock_open(PMC_CLOCK_TSC));
	if (set)
		measure_set(cal, set);
}

static void print_clocks(const struct calibration *cal, struct output *output)
{
	enum { COL_KIND, COL_NAME, COL_RATE, COL_KNOWN_RATE, COL_GRANULARITY, COL_BACK_TO_BACK };
	static const struct column columns[] = {
		[COL_KIND] = { .key = "kind", .flags = CSV_ONLY },
		[COL_NAME] = { .key = "name", .heading = "clock" },
		[COL_RATE] = { .key = "rate-hz", .type = COLUMN_NUMBER },
		[COL_KNOWN_RATE] = { .heading = "rate (Hz)", .type = COLUMN_NUMBER },
		[COL_GRANULARITY] = { .key = "granularity", .heading = "granularity",
				      .type = COLUMN_NUMBER },
		[COL_BACK_TO_BACK] = { .key = "back-to-back", .heading = "back to back",
				       .type = COLUMN_NUMBER },
	};
	struct table *table = table_new(output, columns, ARRAY_SIZE(columns),
					json_put_array(output_document(output), "clocks"));

	for (size_t i = 0; i < cal->nr_clocks; i++) {
		const struct clock_facts *clock = &cal->clocks[i];

		table_text(table, COL_KIND, "clock");
		table_text(table, COL_NAME, clock->name);
		table_number(table, COL_RATE, clock->rate, 0);
		if (clock->rate)
			table_number(table, COL_KNOWN_RATE, clock->rate, 0);
		if (clock->granularity)
			table_number(table, COL_GRANULARITY, clock->granularity, 0);
		table_number(table, COL_BACK_TO_BACK, clock->back_to_back, 0);
		table_end_row(table);
	}
	table_end(table);
}

static json_object *histogram_json(const struct read_cost *cost)
{
	json_object *histogram = json_new_array();

	for (size_t i = 0; i < NR_BINS; i++) {
		json_object *bin = json_put_object(histogram, NULL);

		json_put_real(bin, "below-ns",
			      i < NR_BINS - 1 ? (double)(cost->first_bin_ns << i) : NAN, 0);
		json_put_count(bin, "samples", cost->bins[i]);
	}
	return histogram;
}

static void draw_histogram(struct table *table, size_t column, const struct read_cost *cost,
			   size_t nr_samples)
{
	static const char heights[] = " .:-=+*#";	/* from an empty bin to a full one */
	size_t steps = sizeof(heights) - 2;
	char bars[NR_BINS + 1] = "";

	for (size_t i = 0; i < NR_BINS; i++)
		bars[i] = heights[(cost->bins[i] * steps + nr_samples - 1) / nr_samples];
	table_printf(table, column, "|%s| from < %lu", bars, cost->first_bin_ns);
}

static void print_costs(const struct calibration *cal, struct output *output)
{
	enum { COL_KIND, COL_CALL, COL_ROUTE, COL_LEAST, COL_MEDIAN, COL_TAIL, COL_BINS, COL_BARS };
	static const struct column columns[] = {
		[COL_KIND] = { .key = "kind", .flags = CSV_ONLY },
		[COL_CALL] = { .key = "call", .heading = "cost in ns" },
		[COL_ROUTE] = { .key = "route", .heading = "by" },
		[COL_LEAST] = { .key = "least-ns", .heading = "least", .type = COLUMN_NUMBER,
				.flags = ROUNDED },
		[COL_MEDIAN] = { .key = "median-ns", .heading = "median", .type = COLUMN_NUMBER,
				 .flags = ROUNDED },
		[COL_TAIL] = { .key = "p99-ns", .heading = "99%", .type = COLUMN_NUMBER,
			       .flags = ROUNDED },
		[COL_BINS] = { .key = "histogram", .type = COLUMN_JSON, .flags = JSON_ONLY },
		[COL_BARS] = { .heading = "histogram, doubling" },
	};
	struct table *table = table_new(output, columns, ARRAY_SIZE(columns),
					json_put_array(output_document(output), "reads"));

	for (size_t i = 0; i < cal->nr_costs; i++) {
		const struct read_cost *cost = &cal->costs[i];

		table_text(table, COL_KIND, "read");
		table_text(table, COL_CALL, cost->call);
		table_text(table, COL_ROUTE, cost->route);
		table_number(table, COL_LEAST, cost->least_ns, 1);
		table_number(table, COL_MEDIAN, cost->median_ns, 1);
		table_number(table, COL_TAIL, cost->tail_ns, 1);
		table_json(table, COL_BINS, histogram_json(cost));
		draw_histogram(table, COL_BARS, cost, cal->nr_samples);
		table_end_row(table);
	}
	table_end(table);
}

int calibrate_main(int argc, char **argv)
{
	struct calibration cal = { .nr_samples = DEFAULT_SAMPLES };
	struct output output = {};
	struct pmc_set *set;
	char *events = NULL;
	int option;

	while ((option = next_option(argc, argv, &syntax)) != -1) {
		if (option == 'e')
			append_item(&events, ",", optarg);
		else if (option == 'n')
			cal.nr_samples = parse_number("-n", optarg, 100, MAX_SAMPLES);
		else
			output_option(&output, option, optarg);
	}
	limit_operands(argc, argv, 0);
	set = open_set(&cal, events);
	output_open(&output, STDOUT_FILENO);
	measure(&cal, set);
	json_put_count(output_document(&output), "samples", cal.nr_samples);
	print_clocks(&cal, &output);
	output_prose(&output, "\n");
	print_costs(&cal, &output);
	output_warning(&output, "left-out", "hardware events are left out", cal.left_out);
	output_flush(&output);
	return EXIT_SUCCESS;
}
