/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Aligned columns for people. */
#ifndef PMCCTL_TABLE_H
#define PMCCTL_TABLE_H

#include <stdio.h>

#include "util/util.h"

struct table;

enum alignment { ALIGN_LEFT, ALIGN_RIGHT };

/* Colour is used if the file is a terminal and NO_COLOR is unset. */
struct table *table_new(FILE *file);
/* Columns come before rows. With no heading in any of them, there is no line of headings. */
void table_column(struct table *table, const char *heading, enum alignment alignment,
		  int least_width);
void table_row(struct table *table);
/* These fill the row's next cell. */
__printf(2, 3) void table_cell(struct table *table, const char *text, ...);
/* NULL leaves the cell empty. */
void table_text(struct table *table, const char *text);
void table_skip(struct table *table);
/* With commas between the thousands; empty unless the value is finite. */
void table_number(struct table *table, long double value, int decimals);
/* Colours the cell last filled: "red", "green", "brown" (yellow), "bold" or "halfbright". */
void table_colour(struct table *table, const char *colour);
/* Leaves out the columns that are empty and have no least width, and frees the table. */
void table_print(struct table *table);

char *grouped_number(long double value, int decimals);

#endif
