// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "util/reading.h"
#include "util/statistics.h"

static const struct {
	const char *name;
	const char *text;
} own_reasons[] = {
	{ "disabled", "counting was not enabled" },
	{ "interrupted", "pmcctl was interrupted before its pass" },
	{ "missing-input", "one of its events has no value" },
	{ "division-by-zero", "it divides by zero" },
	{ "overflow", "it is too large" },
	{ "not-in-baseline", "the baseline holds no exact count of it" },
};

const char *reason_name(unsigned int reason)
{
	size_t own = reason - REASON_DISABLED;

	return own < ARRAY_SIZE(own_reasons) ? own_reasons[own].name : pmc_reason_name(reason);
}

const char *reason_or_null(unsigned int reason)
{
	return reason ? reason_name(reason) : NULL;
}

const char *reason_text(unsigned int reason)
{
	size_t own = reason - REASON_DISABLED;

	return own < ARRAY_SIZE(own_reasons) ? own_reasons[own].text : pmc_reason_text(reason);
}

const char *missing_value(unsigned int status)
{
	return status == PMC_STATUS_NOT_SUPPORTED ? "<not supported>" : "<not counted>";
}

struct pmc_reading not_counted(unsigned int reason)
{
	return (struct pmc_reading){
		.value = PMC_NO_VALUE,
		.status = PMC_STATUS_NOT_COUNTED,
		.reason = reason,
		.marks = PMC_MARK_NOT_COUNTED,
	};
}

double percent_running(const struct pmc_reading *reading)
{
	/* perf prints 100 for an event that never had a chance to run. */
	if (!reading->enabled_ns || reading->status == PMC_STATUS_NOT_SUPPORTED)
		return 100;
	return percent_of(reading->running_ns, reading->enabled_ns);
}

/* A reading has a reason only for its highest status, and a metric has no times. */
static char *describe_mark(const struct pmc_reading *reading, unsigned int status)
{
	const char *name = pmc_status_name(status);

	if (status == PMC_STATUS_ESTIMATED && reading->enabled_ns)
		return format("%s from %.2f%% of the time", name, percent_running(reading));
	if (status != reading->status)
		return format("%s", name);
	/* missing_value() already names these two. */
	if (status == PMC_STATUS_NOT_COUNTED || status == PMC_STATUS_NOT_SUPPORTED)
		return format("%s", reason_text(reading->reason));
	return format("%s: %s", name, reason_text(reading->reason));
}

char *describe_marks(const struct pmc_reading *reading)
{
	char *text = NULL;

	for (uint32_t marks = reading->marks; marks; marks &= marks - 1) {
		char *item = describe_mark(reading, __builtin_ctz(marks));

		append_item(&text, "; ", item);
		free(item);
	}
	return text;
}
