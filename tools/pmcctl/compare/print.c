// SPDX-License-Identifier: GPL-2.0-or-later
/* The results of a comparison, in every form. */
#include <math.h>
#include <stdlib.h>

#include "compare/explain.h"
#include "output/table.h"
#include "util/text.h"

enum {
	COL_COMMAND, COL_SOURCE, COL_EVENT, COL_UNIT, COL_MODE, COL_RUNS, COL_MEAN, COL_STDDEV,
	COL_MEDIAN, COL_MIN, COL_MAX, COL_SHOWN_EVENT, COL_SHOWN_MEAN, COL_SHOWN_STDDEV,
	COL_SHOWN_MIN, COL_SHOWN_MAX, COL_OUTLIERS, COL_CHANGE, COL_CHANGE_LOW, COL_CHANGE_HIGH,
	COL_SIGNIFICANT, COL_SHOWN_CHANGE, COL_SHOWN_INTERVAL, COL_SHOWN_SIGNIFICANT, COL_GATE,
	COL_STATUS, COL_REASON, COL_MARKS, COL_REMARK,
};

/* People see times in milliseconds and changes in words, so those have columns of their own. */
static const struct column columns[] = {
	[COL_COMMAND] = { .key = "command", .flags = CSV_ONLY },
	[COL_SOURCE] = { .key = "source", .flags = CSV_ONLY },
	[COL_EVENT] = { .key = "event" },
	[COL_UNIT] = { .key = "unit" },
	[COL_MODE] = { .key = "mode" },
	[COL_RUNS] = { .key = "runs", .type = COLUMN_NUMBER },
	[COL_MEAN] = { .key = "mean", .type = COLUMN_NUMBER },
	[COL_STDDEV] = { .key = "stddev", .type = COLUMN_NUMBER },
	[COL_MEDIAN] = { .key = "median", .type = COLUMN_NUMBER },
	[COL_MIN] = { .key = "min", .type = COLUMN_NUMBER },
	[COL_MAX] = { .key = "max", .type = COLUMN_NUMBER },
	[COL_SHOWN_EVENT] = { .heading = "EVENT" },
	[COL_SHOWN_MEAN] = { .heading = "MEAN", .type = COLUMN_NUMBER },
	[COL_SHOWN_STDDEV] = { .heading = "STDDEV", .type = COLUMN_NUMBER },
	[COL_SHOWN_MIN] = { .heading = "MIN", .type = COLUMN_NUMBER },
	[COL_SHOWN_MAX] = { .heading = "MAX", .type = COLUMN_NUMBER },
	[COL_OUTLIERS] = { .key = "outliers", .heading = "OUTLIERS", .type = COLUMN_NUMBER },
	[COL_CHANGE] = { .key = "change", .type = COLUMN_PERCENT },
	[COL_CHANGE_LOW] = { .key = "change-low", .type = COLUMN_PERCENT },
	[COL_CHANGE_HIGH] = { .key = "change-high", .type = COLUMN_PERCENT },
	[COL_SIGNIFICANT] = { .key = "significant", .type = COLUMN_BOOL },
	[COL_SHOWN_CHANGE] = { .heading = "CHANGE", .flags = ALIGN_RIGHT },
	[COL_SHOWN_INTERVAL] = { .heading = "95% INTERVAL" },
	[COL_SHOWN_SIGNIFICANT] = { .heading = "" },
	[COL_GATE] = { .key = "gate", .heading = "GATE" },
	[COL_STATUS] = { .key = "status" },
	[COL_REASON] = { .key = "reason" },
	[COL_MARKS] = { .key = "marks", .type = COLUMN_JSON, .flags = JSON_ONLY | OPTIONAL },
	[COL_REMARK] = { .heading = "" },
};

/* How the figures of a row are written. */
struct style {
	const char *unit;	/* that people see */
	double divisor;		/* for people */
	int shown_decimals;
	int more_decimals;	/* than programs get for a count */
	bool less_is_better;
};

static struct style style_of(const struct comparison *comparison, size_t index)
{
	const struct pmc_event_info *event = comparison->events[index];

	if (comparison_metric(comparison, index))
		return (struct style){ event->unit, 1, 3, 6, false };
	if (event_is_time(event))
		return (struct style){ "ms", NSEC_PER_MSEC, 3, 0, true };
	return (struct style){ "", 1, 0, 0, true };
}

static void set_event(struct table *table, const struct pmc_event_info *event, struct style style)
{
	char *name = format("%s", event->name);

	/* This command's CSV promises the same values as its JSON, which is always UTF-8. */
	replace_stray_bytes(name);
	table_text(table, COL_EVENT, name);
	table_text(table, COL_UNIT, event->unit);
	table_text(table, COL_MODE, mode_name(event_mode(event, false)));
	if (*style.unit)
		table_printf(table, COL_SHOWN_EVENT, "%s (%s)", name, style.unit);
	else
		table_text(table, COL_SHOWN_EVENT, name);
	free(name);
}

static void set_summary(struct table *table, const struct series *series, struct style style)
{
	const struct summary *summary = &series->summary;
	int decimals = style.shown_decimals;

	table_number(table, COL_RUNS, is_exact(&series->mean) ? summary->count : 0, 0);
	if (!is_exact(&series->mean))
		return;
	table_number(table, COL_MEAN, summary->mean, 3 + style.more_decimals);
	table_number(table, COL_STDDEV, summary->deviation, 3 + style.more_decimals);
	table_number(table, COL_MEDIAN, summary->median, 1 + style.more_decimals);
	table_number(table, COL_MIN, summary->min, style.more_decimals);
	table_number(table, COL_MAX, summary->max, style.more_decimals);
	table_number(table, COL_OUTLIERS, summary->outliers, 0);
	table_number(table, COL_SHOWN_MEAN, summary->mean / style.divisor, decimals);
	table_number(table, COL_SHOWN_STDDEV, summary->deviation / style.divisor, decimals ?: 1);
	table_number(table, COL_SHOWN_MIN, summary->min / style.divisor, decimals);
	table_number(table, COL_SHOWN_MAX, summary->max / style.divisor, decimals);
}

static void set_change(struct table *table, struct change change, struct style style)
{
	double percent = change.percent.value;

	if (!is_exact(&change.percent))
		return;
	table_number(table, COL_CHANGE, percent, 6);
	table_number(table, COL_CHANGE_LOW, change.low, 6);
	table_number(table, COL_CHANGE_HIGH, change.high, 6);
	table_bool(table, COL_SIGNIFICANT, change.significant);
	if (isinf(percent)) {
		table_text(table, COL_SHOWN_CHANGE, "from zero");
	} else {
		table_printf(table, COL_SHOWN_CHANGE, "%+.3f%%", percent);
		table_printf(table, COL_SHOWN_INTERVAL, "%+.3f%% to %+.3f%%", change.low,
			     change.high);
	}
	if (change.significant)
		table_text(table, COL_SHOWN_SIGNIFICANT, "significant");
	if (change.significant && style.less_is_better)
		table_colour(table, COL_SHOWN_CHANGE, percent > 0 ? "red" : "green");
}

static void set_outcome(struct table *table, enum outcome outcome)
{
	static const char *const names[] = {
		[GATE_PASSED] = "passed",
		[GATE_INCONCLUSIVE] = "inconclusive",
		[GATE_MISSING] = "missing",
		[GATE_FAILED] = "failed",
	};

	table_text(table, COL_GATE, names[outcome]);
	table_colour(table, COL_GATE, outcome == GATE_PASSED ? "green" : "red");
}

static void set_status(struct table *table, const struct count *worst)
{
	char *remark = describe_marks(worst);

	table_text(table, COL_STATUS, pmc_status_name(worst->status));
	table_text(table, COL_REASON, reason_or_null(worst->reason));
	table_marks(table, COL_MARKS, worst->marks);
	if (remark) {
		table_placeholder(table, COL_SHOWN_MEAN, missing_value(worst->status));
		table_printf(table, COL_REMARK, "# %s", remark);
	}
	free(remark);
}

static void print_title(struct output *output, const struct comparison *comparison,
			const struct subject *subject)
{
	output_prose(output, "%s: %s (%zu runs", subject->argv ? "Command" : "Baseline",
		     output_quote(output, subject->command),
		     subject->series[comparison->nr_events - 1].count);
	if (comparison->region)
		output_prose(output, ", region %s", output_quote(output, comparison->region));
	if (subject->failures)
		output_prose(output, ", with failures");
	output_prose(output, ")\n");
}

static void print_subject(struct output *output, const struct comparison *comparison,
			  const struct subject *subject, json_object *commands)
{
	const char *source = subject->argv ? "run" : "baseline";
	json_object *object = json_put_object(commands, NULL);
	struct table *table;

	json_put_text(object, "command", subject->command);
	json_put_text(object, "source", source);
	json_put_text(object, "reference", subject->reference ? subject->reference->command : NULL);
	if (subject->failures)
		json_put_count(object, "failures", subject->failures);
	print_title(output, comparison, subject);
	table = table_new(output, columns, ARRAY_SIZE(columns), json_put_array(object, "results"));
	if (json_object_array_length(commands) == 1)
		table_csv_header(table);
	for (size_t i = 0; i < comparison->nr_events; i++) {
		struct style style = style_of(comparison, i);

		table_text(table, COL_COMMAND, subject->command);
		table_text(table, COL_SOURCE, source);
		set_event(table, comparison->events[i], style);
		set_summary(table, &subject->series[i], style);
		if (subject->reference)
			set_change(table, subject_change(subject, i), style);
		set_outcome(table, gates_outcome(comparison, subject, i));
		set_status(table, &subject->series[i].mean);
		table_end_row(table);
	}
	table_end(table);
	output_prose(output, "\n");
	if (comparison->sampled != NO_EVENT && subject->reference)
		explain_print(output, comparison, subject, object);
}

/* Those who read a pull request do not see the warnings on standard error. */
static void print_differences(struct output *output, json_object *sentences)
{
	for (size_t i = 0; sentences && i < json_object_array_length(sentences); i++) {
		const char *text = json_object_get_string(json_object_array_get_idx(sentences, i));

		output_prose(output, "Unlike the baseline: %s\n\n", output_quote(output, text));
	}
}

void comparison_print(struct output *output, const struct comparison *comparison)
{
	json_object *document = output_document(output), *commands;

	json_put(document, "machine", json_object_get(comparison->machine));
	json_put_bool(document, "stable", comparison->stable);
	if (comparison->region)
		json_put_text(document, "region", comparison->region);
	json_put(document, "baseline-differences", json_object_get(comparison->differences));
	commands = json_put_array(document, "commands");
	for (size_t i = 0; i < comparison->nr_subjects; i++) {
		const struct subject *subject = &comparison->subjects[i];
		const struct subject *reference = subject->reference;

		/* A saved command comes once, before the commands that are compared with it. */
		if (reference && !reference->argv && (!i || subject[-1].reference != reference))
			print_subject(output, comparison, reference, commands);
		print_subject(output, comparison, subject, commands);
	}
	if (output->form == FORM_MARKDOWN)
		print_differences(output, comparison->differences);
	output_flush(output);
}
