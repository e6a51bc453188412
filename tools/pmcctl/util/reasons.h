/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a value is missing, or libpmc failed. */
#ifndef PMCCTL_REASONS_H
#define PMCCTL_REASONS_H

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

/* Exit with libpmc's last error. */
_Noreturn void fail_pmc(void);
/* These pass on a libpmc function's result, unless it is negative or NULL. */
int checked(int result);
void *checked_object(void *object);

#endif
