// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "compare/comparison.h"

void comparison_set_events(struct comparison *comparison, const struct pmc_events *events)
{
	static const struct pmc_event_info wall_time = {
		.name = WALL_TIME,
		.canonical = WALL_TIME,
		.unit = "ns",
	};

	for (size_t i = 0; i < pmc_events_count(events); i++)
		*APPEND(comparison->events, comparison->nr_events) = pmc_events_get(events, i);
	*APPEND(comparison->events, comparison->nr_events) = &wall_time;
	for (size_t i = 0; i < comparison->nr_subjects; i++)
		comparison->subjects[i].series = new_array(comparison->nr_events,
							   sizeof(struct series));
}

void series_add(struct series *series, struct count count)
{
	series->worst = count_merge_marks(series->worst, count);
	*APPEND(series->values, series->count) = count.value;
}

void series_finish(struct series *series)
{
	if (is_exact(&series->worst))
		series->summary = summarize(series->values, series->count);
	else
		series->summary = (struct summary){ 0, NAN, NAN, NAN, NAN, NAN, 0 };
}

struct change subject_change(const struct subject *subject, size_t event)
{
	const struct series *after = &subject->series[event];
	const struct subject *reference = subject->reference;
	const struct series *before = reference ? &reference->series[event] : NULL;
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

struct gate gate_parse(const char *text)
{
	char *name = format("%s", text), *limit = strrchr(name, '>'), *end;
	struct gate gate = { .text = text };

	if (limit) {
		*limit++ = '\0';
		gate.name = trim(name);
		gate.limit = strtod(limit, &end);
		if (*name && end != limit && !strcmp(trim(end), "%") && isfinite(gate.limit) &&
		    gate.limit >= 0)
			return gate;
	}
	fail(EXIT_USAGE,
	     "--fail-if takes EVENT>PERCENT%%, in quotes, as in 'instructions>0.05%%'; not '%s'",
	     text);
}

static bool is_on_wall_time(const struct gate *gate)
{
	return !strcasecmp(gate->name, WALL_TIME);
}

void gates_bind(struct comparison *comparison, struct pmc_events *events)
{
	struct gate *end = comparison->gates + comparison->nr_gates;

	for (struct gate *gate = comparison->gates; gate < end; gate++)
		if (!is_on_wall_time(gate))
			gate->event = events_need(events, gate->name, false);
	for (struct gate *gate = comparison->gates; gate < end; gate++)
		if (is_on_wall_time(gate))
			gate->event = pmc_events_count(events);
}

static enum outcome outcome_of(const struct gate *gate, const struct subject *subject)
{
	struct change change = subject_change(subject, gate->event);

	if (!subject->reference)
		return GATE_NONE;
	if (isnan(change.percent))
		return GATE_MISSING;
	if (change.percent <= gate->limit)
		return GATE_PASSED;
	return change.significant ? GATE_FAILED : GATE_INCONCLUSIVE;
}

enum outcome gates_outcome(const struct comparison *comparison, const struct subject *subject,
			   size_t event)
{
	enum outcome worst = GATE_NONE;

	for (size_t i = 0; i < comparison->nr_gates; i++)
		if (comparison->gates[i].event == event)
			worst = MAX(worst, outcome_of(&comparison->gates[i], subject));
	return worst;
}

static void explain(const struct gate *gate, const struct subject *subject, enum outcome outcome)
{
	double percent = subject_change(subject, gate->event).percent;

	if (outcome == GATE_FAILED)
		warnx("gate '%s' failed: %+.4f%% for %s", gate->text, percent, subject->command);
	if (outcome == GATE_INCONCLUSIVE)
		warnx("gate '%s' is inconclusive: %+.4f%% for %s may be noise; add --runs",
		      gate->text, percent, subject->command);
	if (outcome != GATE_MISSING)
		return;
	if (is_exact(&subject->series[gate->event].worst))
		subject = subject->reference;
	warnx("gate '%s' has no exact count for %s: %s", gate->text, subject->command,
	      reason_text(subject->series[gate->event].worst.reason));
}

int gates_judge(const struct comparison *comparison)
{
	enum outcome worst = GATE_NONE;

	for (size_t i = 0; i < comparison->nr_subjects; i++) {
		for (size_t g = 0; g < comparison->nr_gates; g++) {
			const struct subject *subject = &comparison->subjects[i];
			enum outcome outcome = outcome_of(&comparison->gates[g], subject);

			explain(&comparison->gates[g], subject, outcome);
			worst = MAX(worst, outcome);
		}
	}
	if (worst == GATE_FAILED)
		return EXIT_VERDICT;
	return worst == GATE_MISSING ? EXIT_TROUBLE : EXIT_SUCCESS;
}
