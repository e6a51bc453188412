/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A count's status and marks, and the reasons why a value is inexact or missing. */
#ifndef PMCCTL_READING_H
#define PMCCTL_READING_H

#include <count.h>

#include "util/util.h"

/* pmcctl's own reasons, beside those of the driver and the library. */
enum {
	REASON_DISABLED = REASON_COUNT_END,
	REASON_INTERRUPTED,
	REASON_NOT_WHOLE_COMMAND,
	REASON_TIME_OF_MODE,
	REASON_NO_SUCH_REGION,
	REASON_MISSING_INPUT,
	REASON_NO_TOPDOWN,
	REASON_SMT,
	REASON_NOT_CORE_EVENT,
	REASON_NEEDS_PEBS,
	REASON_TSC_RATE,
	REASON_NOT_IN_BASELINE,
};

const char *reason_name(unsigned int reason);
const char *reason_or_null(unsigned int reason);
const char *reason_text(unsigned int reason);
/* What stands in place of a missing value. */
const char *missing_value(unsigned int status);

double percent_running(const struct count *count);
/* For people: all that keeps a count from being exact, as allocated text; NULL if it is. */
char *describe_marks(const struct count *count);

#endif
