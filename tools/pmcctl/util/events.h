/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libpmc's errors and event lists. A failure of the library ends pmcctl. */
#ifndef PMCCTL_EVENTS_H
#define PMCCTL_EVENTS_H

#include "util/reading.h"

#define MODE_BOTH (PMC_EVENT_USER | PMC_EVENT_KERNEL)

/* Exit with libpmc's last error. */
_Noreturn void fail_pmc(void);
/* These pass on a libpmc function's result, unless it is negative or NULL. */
int checked(int result);
void *checked_object(void *object);

struct pmc_events *events_new(void);
/* Perf's default events, less those that this CPU lacks or has no room for. */
void events_add_defaults(struct pmc_events *events);
/* The index of an event that counts what @name does, or has that label; appended if need be. */
size_t events_need(struct pmc_events *events, const char *name, bool system_wide);

/* Interned text that is equal for two events only if they count the same thing. */
const char *event_identity(const struct pmc_event_info *event, bool system_wide);
bool same_event(const struct pmc_event_info *a, const struct pmc_event_info *b, bool system_wide);

/* The modes that are really counted: none for an event that is not hardware. */
unsigned int event_mode(const struct pmc_event_info *event, bool system_wide);
/* "user", "kernel" or "user+kernel"; NULL for none. */
const char *mode_name(unsigned int mode);
bool event_is_time(const struct pmc_event_info *event);

#endif
