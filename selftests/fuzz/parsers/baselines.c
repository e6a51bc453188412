// SPDX-License-Identifier: GPL-2.0-only
/* Loads a baseline and compares it with itself. */
#include "compare/baseline.h"
#include "harness.h"

void parse(const char *input, size_t size)
{
	char **command = (char *[]){ "true", NULL };
	struct pmc_events *events = events_new();
	struct baseline baseline;
	struct comparison today;
	struct subject subject;

	baseline_load(&baseline, as_file(input, size));
	baseline_add_events(&baseline, events);

	subject = baseline.saved.subjects[0];
	subject.argv = command;
	today = baseline.saved;
	today.subjects = &subject;
	today.nr_subjects = 1;
	baseline_apply(&baseline, &today);
	for (size_t i = 0; i < today.nr_measures; i++)
		subject_change(&subject, i);
}
