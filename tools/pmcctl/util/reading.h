/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A reading's status and marks, and the reasons why a value is inexact or missing. */
#ifndef PMCCTL_READING_H
#define PMCCTL_READING_H

#include <libpmc.h>

#include "util/util.h"

/* pmcctl's own reasons, beside those of the driver and the library. */
enum {
	REASON_DISABLED = 2048,
	REASON_INTERRUPTED,
	REASON_MISSING_INPUT,
	REASON_DIVISION_BY_ZERO,
	REASON_OVERFLOW,
	REASON_NOT_IN_BASELINE,
};

const char *reason_name(unsigned int reason);
const char *reason_or_null(unsigned int reason);
const char *reason_text(unsigned int reason);
/* What stands in place of a missing value. */
const char *missing_value(unsigned int status);

static inline bool has_value(const struct pmc_reading *reading)
{
	return reading->status < PMC_STATUS_INVALID;
}

static inline bool is_exact(const struct pmc_reading *reading)
{
	return reading->status == PMC_STATUS_EXACT;
}

/* A published gauge or high-water mark: a level, so it has no difference or rate. */
static inline bool is_level(const struct pmc_reading *reading)
{
	return reading->app_kind == PMC_APP_GAUGE || reading->app_kind == PMC_APP_MARK;
}

struct pmc_reading not_counted(unsigned int reason);
double percent_running(const struct pmc_reading *reading);
/* For people: all that keeps a reading from being exact, as allocated text; NULL if it is. */
char *describe_marks(const struct pmc_reading *reading);

#endif
