/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums over a call tree, by place. However often a stack has a place, it counts once. */
#ifndef PMCCTL_ROWS_H
#define PMCCTL_ROWS_H

#include "profile/calltree.h"

struct row {
	const struct place *place;
	const struct place *thread;	/* NULL unless the rows are split by thread */
	struct weight self[NR_SIDES], total[NR_SIDES];
	const struct pmc_record **records;	/* a runtime's, at a site */
	size_t nr_records;
	unsigned int on_stack;		/* how often, during a walk */
};

/* Starts out zeroed but for @by_thread. */
struct rows {
	bool by_thread;
	struct row **all;
	size_t count;
	struct hash by_place;
};

enum relation { CALLERS, CALLEES };

/* The row of a place, which is added if need be. */
struct row *row_of(struct rows *rows, const struct place *place, const struct place *thread);

/* A row for each place in the code; or for each thread, if the tree has nothing else. */
void rows_of_places(struct rows *rows, const struct calltree *tree);

/*
 * A row for each place that directly calls the function @name, or is called by it, whose total is
 * that of the stacks with such a call. Calls from the function to itself are left out. A row
 * "[no caller]" or "[self]" has the stacks that begin or end in the function. Returns the
 * function's own sums, with no place if it has no samples.
 */
struct row rows_of_neighbours(struct rows *rows, const struct calltree *tree, const char *name,
			      enum relation relation);

/*
 * The name, whole or short, that the user means by @typed: a function's or an object's own, or else
 * the only one that contains it in any letter case. Otherwise ends pmcctl, with the candidates.
 */
const char *function_meant(const struct calltree *tree, const char *typed);

#endif
