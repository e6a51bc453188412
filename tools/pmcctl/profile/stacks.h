/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The reports that show whole stacks: folded on lines, or as a flame graph. */
#ifndef PMCCTL_STACKS_H
#define PMCCTL_STACKS_H

#include <stdio.h>

#include "profile/calltree.h"

enum flame_flags {
	FLAME_INTERACTIVE = 1 << 0,	/* add the script that zooms and searches */
	FLAME_WHOLE_NAMES = 1 << 1,	/* in captions; tooltips always have them */
};

/* A line ends with a stack's periods; for a merger, with its old and its new events. */
void print_folded(FILE *file, const struct calltree *tree);
/* A merger is drawn with its new widths, and coloured by its changes. */
void print_flame_graph(FILE *file, const struct calltree *tree, unsigned int flags);

#endif
