/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The built-in top-down breakdown: shares of the pipeline's slots, as metrics in percent. */
#ifndef PMCCTL_TOPDOWN_H
#define PMCCTL_TOPDOWN_H

#include "metric/cores.h"
#include "metric/metrics.h"

#define TOPDOWN_LEVELS 2

struct share {
	const char *name;
	int level;
	bool is_loss;		/* that a change to the program can win back */
	const char *description;
};

/* Each share of level 1 is followed by its parts. Ends with a NULL name. */
extern const struct share shares[];

/* NULL at level 1. */
const struct share *share_parent(const struct share *share);
/* On a hybrid it is named as "cpu_atom/retiring/". Its formula says if it is not supported. */
struct metric share_metric(const struct share *share, const struct core *core);
/* Whether the core's breakdown has the share, even if this machine cannot count its events. */
bool core_has_share(const struct core *core, const struct share *share);
bool share_has_parts(const struct share *share, const struct core *core);
/* The number of slots that a bound share of level 1 is a part of. */
double share_slots(const struct metric *metric, const struct count *counts);

/* Appends each core type's shares down to @level. Ends pmcctl if no core has a breakdown. */
void topdown_add(struct metrics *metrics, int level);
/* These append what a name stands for, and return false if that is nothing. */
bool topdown_add_share(struct metrics *metrics, const char *name);
bool topdown_add_group(struct metrics *metrics, const char *name);

/* How to find the code behind a share. */
struct culprit {
	const char *event;	/* one that this machine can sample */
	unsigned int period;	/* 0 for the default */
};

struct culprit share_culprit(const struct share *share, const struct core *core);

#endif
