// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "compare/comparison.h"

static bool is_on_wall_time(const struct gate *gate)
{
	return !strcasecmp(gate->name, WALL_TIME);
}

static bool names_event(const struct pmc_events *events, const char *name)
{
	for (size_t i = 0; i < pmc_events_count(events); i++)
		if (!strcasecmp(pmc_events_get(events, i)->name, name))
			return true;
	return pmc_is_event(name);
}

/* A name means a metric that -M lists; failing that an event; failing that any other metric. */
static bool is_on_metric(const struct gate *gate, struct metrics *metrics,
			 const struct pmc_events *events)
{
	if (metrics_find(metrics, gate->name))
		return true;
	if (names_event(events, gate->name) || !metrics_add_named(metrics, gate->name))
		return false;
	if (!metrics_find(metrics, gate->name))
		fail(EXIT_USAGE, "'%s' is several metrics, and a gate takes one, such as '%s'",
		     gate->name, metrics->list[metrics->count - 1].name);
	return true;
}

static void bind_gates_and_metrics(struct comparison *comparison, struct pmc_events *events)
{
	bool *on_metric = new_array(comparison->nr_gates, sizeof(*on_metric));
	struct metrics *metrics = &comparison->metrics;

	for (size_t i = 0; i < comparison->nr_gates; i++) {
		struct gate *gate = &comparison->gates[i];

		if (is_on_wall_time(gate))
			continue;
		on_metric[i] = is_on_metric(gate, metrics, events);
		gate->event = on_metric[i] ? (size_t)(metrics_find(metrics, gate->name) -
						      metrics->list) :
					     events_need(events, gate->name, false);
	}
	comparison->first_input = pmc_events_count(events);
	metrics_bind(metrics, events, false);
	comparison->first_metric = pmc_events_count(events);
	for (size_t i = 0; i < comparison->nr_gates; i++) {
		struct gate *gate = &comparison->gates[i];

		if (on_metric[i])
			gate->event += comparison->first_metric;
		if (is_on_wall_time(gate))
			gate->event = comparison->first_metric + metrics->count;
	}
	free(on_metric);
}

/* A metric is listed, saved and matched as an event whose canonical name stands for its formula. */
static const struct pmc_event_info *as_event(const struct metric *metric,
					     const struct pmc_events *events)
{
	struct pmc_event_info *event = new_array(1, sizeof(*event));

	event->name = metric->name;
	event->canonical = format("metric:%s", metric_identity(metric, events));
	event->unit = metric->unit;
	return event;
}

void comparison_set_events(struct comparison *comparison, struct pmc_events *events)
{
	static const struct pmc_event_info wall_time = {
		.name = WALL_TIME,
		.canonical = WALL_TIME,
		.unit = "ns",
	};

	bind_gates_and_metrics(comparison, events);
	for (size_t i = 0; i < pmc_events_count(events); i++)
		*APPEND(comparison->events, comparison->nr_events) = pmc_events_get(events, i);
	for (size_t i = 0; i < comparison->metrics.count; i++)
		*APPEND(comparison->events, comparison->nr_events) =
			as_event(&comparison->metrics.list[i], events);
	*APPEND(comparison->events, comparison->nr_events) = &wall_time;
	for (size_t i = 0; i < comparison->nr_subjects; i++)
		comparison->subjects[i].series = new_array(comparison->nr_events,
							   sizeof(struct series));
}

const struct metric *comparison_metric(const struct comparison *comparison, size_t event)
{
	size_t index = event - comparison->first_metric;

	return index < comparison->metrics.count ? &comparison->metrics.list[index] : NULL;
}

void series_add(struct series *series, struct count count)
{
	series->mean = count_merge_marks(series->mean, count);
	*APPEND(series->values, series->count) = count.value;
}

void series_finish(struct series *series)
{
	if (!has_value(&series->mean))
		return;
	series->summary = summarize(series->values, series->count);
	series->mean = count_merge_marks(count_exact(series->summary.mean), series->mean);
}

struct change subject_change(const struct subject *subject, size_t event)
{
	const struct series *before = &subject->reference->series[event];
	const struct series *after = &subject->series[event];
	double size = fabs(before->summary.mean);
	struct difference difference = { NAN, NAN, NAN, false };

	if (has_value(&before->mean) && has_value(&after->mean))
		difference = welch_difference(&before->summary, &after->summary);
	return (struct change){
		.percent = count_result(percent_of(difference.mean, size), after->mean,
					before->mean),
		.low = percent_of(difference.low, size),
		.high = percent_of(difference.high, size),
		.significant = difference.significant,
	};
}

static bool is_limit(const struct gate *gate)
{
	return isfinite(gate->limit) && (gate->on_fall ? gate->limit <= 0 : gate->limit >= 0);
}

struct gate gate_parse(const char *text)
{
	char *name = format("%s", text), *limit = NULL, *end;
	struct gate gate = { .text = text };

	for (char *next = name; (next = strpbrk(next, "<>")); next++)
		limit = next;
	if (limit) {
		gate.on_fall = *limit == '<';
		*limit++ = '\0';
		gate.name = trim(name);
		gate.limit = strtod(limit, &end);
		if (*name && end != limit && !strcmp(trim(end), "%") && is_limit(&gate))
			return gate;
	}
	fail(EXIT_USAGE,
	     "--fail-if takes EVENT>PERCENT%%, in quotes, as in 'instructions>0.05%%', or for a fall 'ipc<-2%%'; not '%s'",
	     text);
}

static enum outcome outcome_of(const struct gate *gate, const struct subject *subject)
{
	struct change change;

	if (!subject->reference)
		return GATE_NONE;
	change = subject_change(subject, gate->event);
	if (!is_exact(&change.percent))
		return GATE_MISSING;
	if (gate->on_fall ? change.percent.value >= gate->limit :
			    change.percent.value <= gate->limit)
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
	double percent;

	if (outcome == GATE_NONE)
		return;
	percent = subject_change(subject, gate->event).percent.value;
	if (outcome == GATE_FAILED)
		warnx("gate '%s' failed: %+.4f%% for %s", gate->text, percent, subject->command);
	if (outcome == GATE_INCONCLUSIVE)
		warnx("gate '%s' is inconclusive: %+.4f%% for %s may be noise; add --runs",
		      gate->text, percent, subject->command);
	if (outcome != GATE_MISSING)
		return;
	if (is_exact(&subject->series[gate->event].mean))
		subject = subject->reference;
	warnx("gate '%s' has no exact count for %s: %s", gate->text, subject->command,
	      reason_text(subject->series[gate->event].mean.reason));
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
