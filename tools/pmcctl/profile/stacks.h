/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tree of a profile's distinct stacks, and its two forms of output. */
#ifndef PMCCTL_STACKS_H
#define PMCCTL_STACKS_H

#include <stdio.h>

#include "profile/place.h"

struct frame {
	const char *label;
	enum place_kind kind;
	uint64_t periods;	/* of the stacks that end here */
	uint64_t total;		/* and of those that pass through too */
	struct frame *parent;
	struct frame **children;
	size_t nr_children;
};

void stacks_add(struct frame *root, const struct pmc_record_sample *sample, enum grouping by);
/* Works out the totals, and puts every frame's children in the order of their labels. */
void stacks_finish(struct frame *root);

void print_folded(FILE *file, const struct frame *root);
void print_flame_graph(FILE *file, const struct frame *root, const char *title);

#endif
