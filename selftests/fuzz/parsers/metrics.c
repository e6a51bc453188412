// SPDX-License-Identifier: GPL-2.0-only
/* The argument of -M, with its expressions. An input of several lines is a file. */
#include <math.h>

#include "metric/metrics.h"
#include "harness.h"

void parse(const char *input, size_t size)
{
	struct pmc_events *events = events_new();
	struct metrics metrics = {};
	struct count *counts;

	metrics_parse(&metrics, strchr(input, '\n') ? format("@%s", as_file(input, size)) : input);
	metrics_bind(&metrics, events, size % 2);
	counts = new_array(pmc_events_count(events), sizeof(*counts));
	for (size_t i = 0; i < pmc_events_count(events); i++)
		counts[i] = count_exact(i);

	for (size_t i = 0; i < metrics.count; i++) {
		struct count count = metric_evaluate(&metrics.list[i], counts, count_exact(1e9));

		assert(isfinite(count.value) == is_exact(&count));
	}
}
