/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sets that count a request: one for each cgroup, and otherwise only one. */
#ifndef PMCCTL_SETS_H
#define PMCCTL_SETS_H

#include "util/events.h"

struct request;

struct sets {
	struct pmc_set **list;
	size_t count;
};

/* Stopped sets of these events, attached to the listed targets. */
struct sets sets_open(const struct request *request, const struct pmc_events *events);
void sets_start(const struct sets *sets);
void sets_stop(const struct sets *sets);
/* Lets each set give the PMU back once its targets have gone. */
void sets_seal(const struct sets *sets);
/* Whether the rows of exited threads wait to be read. */
bool sets_have_exits(const struct sets *sets);
void sets_close(struct sets *sets);

#endif
