// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "compare/comparison.h"

struct measure measure_of(const struct pmc_event_info *event)
{
	return (struct measure){
		.name = event->name,
		.canonical = event->canonical,
		.unit = event->unit,
		.mode = event_mode(event, false),
		.core_type = event->core_type,
	};
}

void comparison_set_measures(struct comparison *comparison, const struct pmc_events *events)
{
	for (size_t i = 0; i < pmc_events_count(events); i++)
		*APPEND(comparison->measures, comparison->nr_measures) =
			measure_of(pmc_events_get(events, i));
	*APPEND(comparison->measures, comparison->nr_measures) =
		(struct measure){ .name = WALL_TIME, .canonical = WALL_TIME, .unit = "ns" };
	for (size_t i = 0; i < comparison->nr_subjects; i++)
		comparison->subjects[i].series = new_array(comparison->nr_measures,
							   sizeof(struct series));
}

void series_add(struct series *series, const struct pmc_reading *reading)
{
	keep_worst_status(&series->worst, reading);
	*APPEND(series->values, series->count) = reading->value;
}

void series_finish(struct series *series)
{
	if (is_exact(&series->worst))
		series->summary = summarize(series->values, series->count);
	else
		series->summary = (struct summary){ 0, NAN, NAN, NAN, NAN, NAN, 0 };
}

struct change subject_change(const struct subject *subject, size_t measure)
{
	const struct series *after = &subject->series[measure];
	const struct subject *reference = subject->reference;
	const struct series *before = reference ? &reference->series[measure] : NULL;
	struct difference difference;

	if (!before || !is_exact(&before->worst) || !is_exact(&after->worst))
		return (struct change){ NAN, NAN, NAN, false };
	difference = welch_difference(&before->summary, &after->summary);
	return (struct change){
		.percent = percent_of(difference.mean, before->summary.mean),
		.low = percent_of(difference.low, before->summary.mean),
		.high = percent_of(difference.high, before->summary.mean),
		.significant = difference.significant,
	};
}
