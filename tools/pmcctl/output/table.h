/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A table of typed columns. A command declares its columns once and fills in rows, and the
 * writer for the output's form turns them into aligned text, CSV, JSON or Markdown.
 */
#ifndef PMCCTL_TABLE_H
#define PMCCTL_TABLE_H

#include "output/output.h"

enum column_type {
	COLUMN_TEXT,
	COLUMN_NUMBER,		/* people see commas between the thousands */
	COLUMN_ID,		/* a number that people see without commas */
	COLUMN_PERCENT,		/* a number that people see with '%' */
	COLUMN_BOOL,
	COLUMN_JSON,		/* an array or an object; needs JSON_ONLY */
};

enum column_flags {
	CSV_ONLY = 1 << 0,	/* JSON lacks the key */
	JSON_ONLY = 1 << 1,	/* CSV lacks the field */
	OPTIONAL = 1 << 2,	/* a row that does not set the cell lacks the key or field */
	ROUNDED = 1 << 3,	/* people see no decimals */
	ALIGN_RIGHT = 1 << 4,	/* for text; numbers always are */
	SHORTEN_NAME = 1 << 5,	/* table_fit() may cut the middle out of the text */
	SHORTEN_PATH = 1 << 6,	/* table_fit() may cut folders from its start */
};

/* Columns come in the same order in every form. The keys and their order are released. */
struct column {
	const char *key;	/* for programs; NULL if only people see the column */
	const char *heading;	/* for people, perhaps ""; NULL if only programs see the column */
	enum column_type type;
	unsigned int flags;
	int min_width;		/* without one, people do not see a column that stays empty */
};

struct table;

/* In JSON the rows are appended to @array, or if that is NULL are written one to a line. */
struct table *table_new(struct output *output, const struct column *columns, size_t nr_columns,
			json_object *array);
/* Writes the keys as a header line, if the form is CSV. */
void table_csv_header(struct table *table);

/* These set a cell of the current row. NULL and a number that is not finite mean no value. */
void table_text(struct table *table, size_t column, const char *text);
__printf(3, 4) void table_printf(struct table *table, size_t column, const char *text, ...);
void table_number(struct table *table, size_t column, long double value, int decimals);
void table_bool(struct table *table, size_t column, bool value);
/* Draws a percentage as text, such as "[=====     ]". */
void table_bar(struct table *table, size_t column, double percent);
/* Takes ownership of @value, and returns it for the caller to fill before the row ends. */
json_object *table_json(struct table *table, size_t column, json_object *value);
/* Sets a COLUMN_JSON to the names of some PMC_MARK_* bits, unless there are none. */
void table_marks(struct table *table, size_t column, uint32_t marks);
/* Gives a number no value. JSON has null there, and the other forms have @text. */
void table_placeholder(struct table *table, size_t column, const char *text);
/* "red", "green", "brown" (yellow) or "halfbright"; used on a terminal unless NO_COLOR is set. */
void table_colour(struct table *table, size_t column, const char *colour);

/* A form leaves the row out if none of that form's cells was set. */
void table_end_row(struct table *table);
/* After the last row, shortens names and paths until the rows fit the output's terminal. */
void table_fit(struct table *table);
/* Writes whatever is still held back, and frees the table. */
void table_end(struct table *table);

#endif
