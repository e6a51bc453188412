/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A named set as its files in sysfs show it. Reading them needs no access to /dev/pmc. */
#ifndef PMCCTL_NAMED_H
#define PMCCTL_NAMED_H

#include <stdio.h>

#include "util/reading.h"

enum entry_kind { ENTRY_EVENT, ENTRY_METRIC };

/* Names are UTF-8, and no two entries of one kind in a set have the same. */
struct set_entry {
	enum entry_kind kind;
	const char *name;
	const char *unit;
	unsigned int mode;	/* PMC_EVENT_USER and PMC_EVENT_KERNEL; 0 unless it is hardware */
	struct count count;
};

struct named_set {
	const char *name;
	const char *scope;
	const char *cgroup;	/* or NULL */
	const char *state;
	unsigned int nr_targets;	/* those that are alive */
	size_t nr_sets;		/* see &description.nr_sets */
	struct set_entry *entries;	/* all of one instant */
	size_t nr_entries;
};

/* Returns 0 or a negated errno: ENOENT if there is no such set or it has just ended. */
int named_set_read(struct named_set *set, const char *name);

/* prometheus.c: the text format. */
void prometheus_print(FILE *file, const struct named_set *sets, size_t count);

#endif
