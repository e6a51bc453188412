/* SPDX-License-Identifier: MIT */
/* Model-specific events, through libpfm4. */
#ifndef LIBPMC_MODEL_H
#define LIBPMC_MODEL_H

#include "events.h"
#include "libpfm.h"

int pmc__find_model_event(const char *name, struct draft *draft);

/* Whether @name is in the tables of several core types, and does not say which it means. */
bool pmc__model_is_ambiguous(const char *name);

/* Append every event that libpfm4 has for this processor's cores; none without libpfm4. */
int pmc__list_model_events(struct pmc_events *events);

#endif /* LIBPMC_MODEL_H */
