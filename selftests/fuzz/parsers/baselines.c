// SPDX-License-Identifier: GPL-2.0-only
/* Loads a baseline and compares it with itself. */
#include "compare/baseline.h"
#include "compare/environment.h"
#include "harness.h"

void parse(const char *input, size_t size)
{
	char **command = (char *[]){ "true", NULL };
	struct pmc_events *events = events_new();
	struct subject subject = { .command = "true", .argv = command };
	struct comparison today = { .subjects = &subject, .nr_subjects = 1 };
	struct baseline baseline;

	baseline_load(&baseline, as_file(input, size));
	baseline_add_events(&baseline, events, &today.metrics);

	comparison_set_events(&today, events);
	today.sampled = baseline_sampled_event(&baseline, &today);
	today.machine = baseline.machine;
	today.core_type = "any";
	today.environment = environment_describe(command);
	baseline_apply(&baseline, &today);
	subject.series = subject.reference->series;
	for (size_t i = 0; i < today.nr_events; i++)
		subject_change(&subject, i);
}
