// SPDX-License-Identifier: GPL-2.0-or-later
/* The writer of tables for people: aligned columns, laid out by libsmartcols. */
#include <libsmartcols/libsmartcols.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output/writer.h"
#include "util/text.h"

static void check(int error)
{
	if (error)
		fail(EXIT_TROUBLE, "cannot lay out a table: %s", strerror(-error));
}

bool people_shows(const struct column *column)
{
	return column->heading;
}

/* A column without a minimum width is hidden until one of its cells has text. */
static void add_column(struct libscols_table *layout, const struct column *column)
{
	int flags = (is_right_aligned(column) ? SCOLS_FL_RIGHT : 0) |
		    (column->min_width ? 0 : SCOLS_FL_HIDDEN);
	struct libscols_column *added;

	added = allocated(scols_table_new_column(layout, printable(column->heading),
						 column->min_width, flags));
	if (*column->heading) {
		scols_table_enable_noheadings(layout, false);
		check(scols_cell_set_color(scols_column_get_header(added), "bold"));
	}
}

static void people_begin(struct table *table)
{
	struct libscols_table *layout = allocated(scols_new_table());
	const char *no_colour = getenv("NO_COLOR");
	FILE *file = table->output->file;

	scols_table_set_stream(layout, file);
	check(scols_table_set_column_separator(layout, "  "));
	scols_table_enable_noheadings(layout, true);
	scols_table_enable_minout(layout, true);
	scols_table_enable_colors(layout, isatty(fileno(file)) && !(no_colour && *no_colour));
	/* Fitting the table to the terminal's width could cut a number in two. */
	scols_table_set_termforce(layout, SCOLS_TERMFORCE_NEVER);
	for (size_t i = 0; i < table->nr_columns; i++)
		if (people_shows(&table->columns[i]))
			add_column(layout, &table->columns[i]);
	table->layout = layout;
}

char *people_text(const struct output *output, const struct column *column,
		  const struct cell *cell)
{
	int decimals = column->flags & ROUNDED ? 0 : cell->decimals;

	if (!cell->has_number)
		return cell->text && *cell->text ? allocated(strdup(printable(cell->text))) : NULL;
	switch (column->type) {
	case COLUMN_ID:
		return format("%.0Lf", cell->number);
	case COLUMN_PERCENT:
		return format("%.*Lf%%", decimals, cell->number);
	case COLUMN_BOOL:
		return format("%s", cell->number ? "yes" : "no");
	default:
		return output_number(output, cell->number, decimals);
	}
}

static void fill(struct libscols_table *layout, struct libscols_line *line, size_t position,
		 char *text, const char *colour)
{
	struct libscols_column *column;

	if (!text)
		return;
	column = scols_table_get_column(layout, position);
	scols_column_set_flags(column, scols_column_get_flags(column) & ~SCOLS_FL_HIDDEN);
	check(scols_line_refer_data(line, position, text));
	if (colour)
		check(scols_cell_set_color(scols_line_get_cell(line, position), colour));
}

static void people_row(struct table *table)
{
	struct libscols_line *line = allocated(scols_table_new_line(table->layout, NULL));
	size_t position = 0;

	for (size_t i = 0; i < table->nr_columns; i++) {
		const struct column *column = &table->columns[i];
		const struct cell *cell = &table->cells[i];

		if (people_shows(column))
			fill(table->layout, line, position++,
			     people_text(table->output, column, cell), cell->colour);
	}
}

static void people_end(struct table *table)
{
	/*
	 * libsmartcols needs the user's character set to measure text. Only that part of the
	 * locale is taken, and only here, so that numbers and parsing keep the rules of "C".
	 */
	setlocale(LC_CTYPE, "");
	if (!scols_table_is_empty(table->layout))
		check(scols_print_table(table->layout));
	setlocale(LC_CTYPE, "C");
	scols_unref_table(table->layout);
}

const struct writer people_writer = {
	.shows = people_shows,
	.begin = people_begin,
	.row = people_row,
	.end = people_end,
};
