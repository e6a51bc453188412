/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison's runs, kept in a file to compare with later. */
#ifndef PMCCTL_BASELINE_H
#define PMCCTL_BASELINE_H

#include "compare/comparison.h"

#define BASELINE_FORMAT		"pmcctl-baseline"
#define BASELINE_VERSION	2

struct baseline {
	const char *path;
	json_object *document;
	json_object *machine;
	bool stable;
	const char *region;		/* NULL for whole commands */
	const char *sampled;		/* the identity of the event that has samples, or NULL */
	const char *core_type;		/* NULL if the file does not say */
	json_object *environment;	/* likewise */
	json_object *events;
	const char **identities;	/* of each of the events; see event_identity() */
	size_t nr_events;
	struct subject *subjects;	/* each with a series for each of the events */
	size_t nr_subjects;
};

void baseline_load(struct baseline *baseline, const char *path);
/* Leaves out the events that were counted only for the metrics, which will add them again. */
void baseline_add_events(const struct baseline *baseline, struct pmc_events *events,
			 struct metrics *metrics);
/* The comparison's event of which the baseline has samples, or NO_EVENT. */
size_t baseline_sampled_event(const struct baseline *baseline, const struct comparison *comparison);
/*
 * Gives each command its reference, and warns of whatever differs from when it was saved. The
 * comparison takes the baseline's region; to have another ends pmcctl.
 */
void baseline_apply(const struct baseline *baseline, struct comparison *comparison);

/* Fails now if saving is sure to fail after the runs. */
void baseline_check_path(const char *path);
/* Replaces the file as a whole, or not at all. */
void baseline_save(const struct comparison *comparison, const char *path);

#endif
