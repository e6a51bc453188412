/* SPDX-License-Identifier: MIT */
/* Intel events whose code from libpfm4 cannot be used. */
#ifndef LIBPMC_CORRECTIONS_H
#define LIBPMC_CORRECTIONS_H

#include "events.h"

/* The preset, if @name is one of Intel's for the event of a fixed counter. */
const struct pmc_event_info *pmc__fixed_event(const char *name);

/* Mend @select, which libpfm4 gave for EVENT.UMASK. Returns why it is absent, or 0. */
unsigned int pmc__correct_select(const char *name, uint64_t *select);

#endif /* LIBPMC_CORRECTIONS_H */
