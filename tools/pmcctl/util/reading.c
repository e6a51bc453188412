// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "util/reading.h"
#include "util/statistics.h"

static const struct {
	const char *name;
	const char *text;
} own_reasons[] = {
	{ "division-by-zero", "it divides by zero" },
	{ "overflow", "it is too large" },
	{ "different-passes", "its events come from passes that may have done different work" },
	{ "disabled", "counting was not enabled" },
	{ "interrupted", "pmcctl was interrupted before its pass" },
	{ "not-whole-command", "only the whole run of a command has this time" },
	{ "time-of-mode", "the time spent in its mode is not known exactly" },
	{ "no-such-region", "a run did not enter the region" },
	{ "missing-input", "one of its events has no value" },
	{ "no-topdown", "this core has no events for that share" },
	{ "smt", "a sibling thread may have used the core" },
	{ "not-core-event", "it needs more than the core's counters" },
	{ "needs-pebs", "it needs a latency that only PEBS measures" },
	{ "tsc-rate", "it uses the measured rate of the time-stamp counter" },
	{ "not-in-baseline", "the baseline holds no exact count of it" },
};

const char *reason_name(unsigned int reason)
{
	size_t own = reason - REASON_DIVISION_BY_ZERO;

	return own < ARRAY_SIZE(own_reasons) ? own_reasons[own].name : pmc_reason_name(reason);
}

const char *reason_or_null(unsigned int reason)
{
	return reason ? reason_name(reason) : NULL;
}

const char *reason_text(unsigned int reason)
{
	size_t own = reason - REASON_DIVISION_BY_ZERO;

	return own < ARRAY_SIZE(own_reasons) ? own_reasons[own].text : pmc_reason_text(reason);
}

const char *missing_value(unsigned int status)
{
	return status == PMC_STATUS_NOT_SUPPORTED ? "<not supported>" : "<not counted>";
}

double percent_running(const struct count *count)
{
	/* perf prints 100 for an event that never had a chance to run. */
	if (!count->enabled_ns || count->status == PMC_STATUS_NOT_SUPPORTED)
		return 100;
	return percent_of(count->running_ns, count->enabled_ns);
}

/* A count has a reason only for its highest status, and a metric has no times. */
static char *describe_mark(const struct count *count, unsigned int status)
{
	const char *name = pmc_status_name(status);

	if (status == PMC_STATUS_ESTIMATED && count->running_ns)
		return format("%s from %.2f%% of the time", name, percent_running(count));
	if (status != count->status)
		return format("%s", name);
	/* missing_value() already names these two. */
	if (status == PMC_STATUS_NOT_COUNTED || status == PMC_STATUS_NOT_SUPPORTED)
		return format("%s", reason_text(count->reason));
	return format("%s: %s", name, reason_text(count->reason));
}

char *describe_marks(const struct count *count)
{
	char *text = NULL;

	for (uint32_t marks = count->marks; marks; marks &= marks - 1) {
		char *item = describe_mark(count, __builtin_ctz(marks));

		append_item(&text, "; ", item);
		free(item);
	}
	return text;
}
