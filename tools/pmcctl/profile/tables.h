/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The reports that are tables: of one profile's shares, or of the changes in a merger. */
#ifndef PMCCTL_TABLES_H
#define PMCCTL_TABLES_H

#include "output/output.h"
#include "profile/rows.h"

struct question {
	enum grouping by;
	bool by_thread;		/* split the rows by the tree's thread frames too */
	bool children;		/* show inclusive shares, and sort by them */
	const char *function;	/* whose neighbours are wanted, from function_meant(); or NULL */
	enum relation relation;
	bool whole_names;	/* for people; programs always get them */
};

/* NULL after the last. */
const char *grouping_name(enum grouping by);

void print_table(struct output *output, const struct calltree *tree,
		 const struct question *question);

#endif
