/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The interface between a table and the writer of each form. */
#ifndef PMCCTL_WRITER_H
#define PMCCTL_WRITER_H

#include "output/table.h"

struct cell {
	long double number;	/* 0 or 1 in a COLUMN_BOOL */
	bool has_number;
	bool is_set;
	int decimals;
	char *text;		/* of a COLUMN_TEXT, or the placeholder for a number; or NULL */
	json_object *json;
	const char *colour;
};

struct table {
	struct output *output;
	const struct writer *writer;
	const struct column *columns;
	size_t nr_columns;
	struct cell *cells;		/* the current row */
	json_object *array;
	struct libscols_table *layout;	/* the rows for people, held until the widths are known */
	char ***rows;			/* and those in Markdown */
	size_t nr_rows;
};

/* begin(), header() and end() may be NULL. */
struct writer {
	bool (*shows)(const struct column *column);
	void (*begin)(struct table *table);
	void (*header)(struct table *table);
	void (*row)(struct table *table);
	void (*end)(struct table *table);
};

extern const struct writer people_writer, csv_writer, json_writer, markdown_writer;

/* Markdown has the columns and the texts that people see. A text is allocated, or NULL if empty. */
bool people_shows(const struct column *column);
char *people_text(const struct output *output, const struct column *column,
		  const struct cell *cell);
/* An allocated code span that shows @text. */
char *markdown_code(const char *text);

static inline bool is_right_aligned(const struct column *column)
{
	return column->type != COLUMN_TEXT || column->flags & ALIGN_RIGHT;
}

/* Whether the current row has this column's key or field, in CSV or JSON. */
static inline bool row_has_field(const struct table *table, size_t column)
{
	return table->writer->shows(&table->columns[column]) &&
	       (table->cells[column].is_set || !(table->columns[column].flags & OPTIONAL));
}

#endif
