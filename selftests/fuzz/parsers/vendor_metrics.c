// SPDX-License-Identifier: GPL-2.0-only
/* perf's grammar, as the event data has it. Each line is a metric; "a" is the first, and so on. */
#include <math.h>

#include "metric/vendor.h"
#include "harness.h"

#define MAX_LINES 8

static struct pmc_metric_info list[MAX_LINES];
static size_t nr_lines;

const struct pmc_metric_info *__wrap_pmc_vendor_metric(size_t index)
{
	return index < nr_lines ? &list[index] : NULL;
}

/* Measuring the rate takes 20 ms. */
uint64_t __wrap_pmc_clock_rate(const struct pmc_clock *clock)
{
	return NSEC_PER_SEC;
}

void parse(const char *input, size_t size)
{
	static const char *const names[MAX_LINES] = { "a", "b", "c", "d", "e", "f", "g", "h" };
	struct pmc_events *events = events_new();
	struct metrics metrics = {};
	char *rest = strdup(input);
	struct count *counts;

	for (nr_lines = 0; rest && nr_lines < MAX_LINES; nr_lines++)
		list[nr_lines] = (struct pmc_metric_info){
			.name = names[nr_lines],
			.expression = strsep(&rest, "\n"),
			.groups = "all",
			.unit = "",
			.scale = 100,
		};
	assert(vendor_add(&metrics, "all") && metrics.count == nr_lines);
	metrics_bind(&metrics, events, false);
	counts = new_array(pmc_events_count(events), sizeof(*counts));
	for (size_t i = 0; i < pmc_events_count(events); i++)
		counts[i] = count_exact(i);

	for (size_t i = 0; i < metrics.count; i++) {
		struct count count = metric_evaluate(&metrics.list[i], counts, count_exact(1e9));

		assert(isfinite(count.value) == has_value(&count));
	}
}
