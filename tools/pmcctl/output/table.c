// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <libsmartcols/libsmartcols.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output/table.h"

struct table {
	struct libscols_table *columns;
	struct libscols_line *row;
	size_t next_cell;
	uint64_t needed;	/* a bit for each column that is to be printed */
};

static void check(int error)
{
	if (error)
		fail(EXIT_TROUBLE, "cannot lay out a table: %s", strerror(-error));
}

struct table *table_new(FILE *file)
{
	struct table *table = new_array(1, sizeof(*table));
	const char *no_colour = getenv("NO_COLOR");
	bool terminal = isatty(fileno(file));

	table->columns = allocated(scols_new_table());
	scols_table_set_stream(table->columns, file);
	check(scols_table_set_column_separator(table->columns, "  "));
	scols_table_enable_noheadings(table->columns, true);
	scols_table_enable_minout(table->columns, true);
	scols_table_enable_colors(table->columns, terminal && !(no_colour && *no_colour));
	/* Fitting the terminal could cut a number in two. */
	scols_table_set_termforce(table->columns, SCOLS_TERMFORCE_NEVER);
	return table;
}

void table_column(struct table *table, const char *heading, enum alignment alignment,
		  int least_width)
{
	int flags = alignment == ALIGN_RIGHT ? SCOLS_FL_RIGHT : 0;
	struct libscols_column *column;

	if (least_width)
		table->needed |= 1ULL << scols_table_get_ncols(table->columns);
	column = allocated(scols_table_new_column(table->columns, heading ? heading : "",
						  least_width, flags));
	if (heading) {
		scols_table_enable_noheadings(table->columns, false);
		check(scols_cell_set_color(scols_column_get_header(column), "bold"));
	}
}

void table_row(struct table *table)
{
	table->row = allocated(scols_table_new_line(table->columns, NULL));
	table->next_cell = 0;
}

void table_skip(struct table *table)
{
	table->next_cell++;
}

static void fill(struct table *table, char *text)
{
	if (*text) {
		table->needed |= 1ULL << table->next_cell;
		check(scols_line_refer_data(table->row, table->next_cell, text));
	} else {
		free(text);
	}
	table->next_cell++;
}

void table_cell(struct table *table, const char *text, ...)
{
	va_list args;

	va_start(args, text);
	fill(table, format_list(text, args));
	va_end(args);
}

void table_text(struct table *table, const char *text)
{
	table_cell(table, "%s", text ? text : "");
}

char *grouped_number(long double value, int decimals)
{
	char *plain = format("%.*Lf", decimals, value);
	char *grouped = new_array(2, strlen(plain)), *to = grouped;
	size_t point = strcspn(plain, ".");

	for (size_t i = 0; plain[i]; i++) {
		if (i && i < point && (point - i) % 3 == 0 && isdigit((unsigned char)plain[i - 1]))
			*to++ = ',';
		*to++ = plain[i];
	}
	free(plain);
	return grouped;
}

void table_number(struct table *table, long double value, int decimals)
{
	if (isfinite(value))
		fill(table, grouped_number(value, decimals));
	else
		table_skip(table);
}

void table_colour(struct table *table, const char *colour)
{
	check(scols_cell_set_color(scols_line_get_cell(table->row, table->next_cell - 1), colour));
}

void table_print(struct table *table)
{
	for (size_t i = 0; i < scols_table_get_ncols(table->columns); i++)
		if (!(table->needed >> i & 1))
			scols_column_set_flags(scols_table_get_column(table->columns, i),
					       SCOLS_FL_HIDDEN);
	/* The character set alone, and only now: numbers and parsing stay those of "C". */
	setlocale(LC_CTYPE, "");
	if (table->row)
		check(scols_print_table(table->columns));
	setlocale(LC_CTYPE, "C");
	scols_unref_table(table->columns);
	free(table);
}
