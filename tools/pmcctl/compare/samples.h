/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stacks of a command's sampled runs, added up. A baseline keeps them, with their names. */
#ifndef PMCCTL_SAMPLES_H
#define PMCCTL_SAMPLES_H

#include "output/json.h"
#include "profile/calltree.h"

struct samples {
	struct calltree *tree;		/* NULL if there are none */
	size_t runs;
	uint64_t lost;
	uint64_t taken, broken;		/* samples, and those whose chains are not whole */
};

/* Adds a run's profile; with a @region, only the samples within it. */
void samples_add(struct samples *samples, const char *path, const char *region);
/* Says on standard error what keeps the added samples from naming causes. */
void samples_warn(const struct samples *samples, const char *command);
void samples_save(const struct samples *samples, json_object *object);
/* Returns NULL, or the key that is missing or wrong. */
const char *samples_load(struct samples *samples, json_object *object);

#endif
