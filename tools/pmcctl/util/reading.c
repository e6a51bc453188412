// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/reading.h"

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
	};
}
