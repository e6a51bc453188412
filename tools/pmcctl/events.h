/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libpmc's event lists and errors, as pmcctl uses them: a failure ends the program. */
#ifndef PMCCTL_EVENTS_H
#define PMCCTL_EVENTS_H

#include <libpmc.h>

#include "util.h"

#define MODE_BOTH (PMC_EVENT_USER | PMC_EVENT_KERNEL)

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
const char *reason_text(unsigned int reason);
/* What stands in place of a missing value. */
const char *missing_value(unsigned int status);

/* Exit with libpmc's last error. */
_Noreturn void fail_pmc(void);
/* Passes on a libpmc function's result, unless it is negative. */
int checked(int result);

struct pmc_events *events_new(void);
/* Perf's default events, less those that this CPU lacks or has no room for. */
void events_add_defaults(struct pmc_events *events);
/* The index of the event with this name, or else of one that counts the same; or -1. */
int events_find(const struct pmc_events *events, const char *name, bool on_cpus);
/* Likewise, but appends the event if the list lacks it. */
size_t events_need(struct pmc_events *events, const char *name, bool on_cpus);

/* The modes that are really counted: none for an event that is not hardware. */
unsigned int event_mode(const struct pmc_event_info *event, bool on_cpus);
/* "user", "kernel" or "user+kernel"; NULL for none. */
const char *mode_name(unsigned int mode);
bool event_is_time(const struct pmc_event_info *event);

#endif
