// SPDX-License-Identifier: GPL-2.0-only
/* The argument of --fail-if. */
#include <math.h>

#include "compare/comparison.h"
#include "harness.h"

void parse(const char *input, size_t size)
{
	struct gate gate = gate_parse(input);
	struct comparison comparison = { .gates = &gate, .nr_gates = 1 };
	struct pmc_events *events = events_new();

	assert(*gate.name && isfinite(gate.limit));
	assert(gate.on_fall ? gate.limit <= 0 : gate.limit >= 0);
	comparison_set_events(&comparison, events);
	assert(gate.event < comparison.nr_events);
}
