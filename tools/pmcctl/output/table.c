// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/writer.h"

#define BAR_WIDTH 25

struct table *table_new(struct output *output, const struct column *columns, size_t nr_columns,
			json_object *array)
{
	static const struct writer *const writers[] = {
		[FORM_PEOPLE] = &people_writer,
		[FORM_CSV] = &csv_writer,
		[FORM_JSON] = &json_writer,
		[FORM_MARKDOWN] = &markdown_writer,
	};
	struct table *table = new_array(1, sizeof(*table));

	*table = (struct table){
		.output = output,
		.writer = writers[output->form],
		.columns = columns,
		.nr_columns = nr_columns,
		.cells = new_array(nr_columns, sizeof(*table->cells)),
		.array = array,
	};
	if (table->writer->begin)
		table->writer->begin(table);
	return table;
}

void table_csv_header(struct table *table)
{
	if (table->writer->header)
		table->writer->header(table);
}

/* Returns NULL if the form does not show the column, so that its text need not be made. */
static struct cell *set_cell(struct table *table, size_t column)
{
	if (!table->writer->shows(&table->columns[column]))
		return NULL;
	table->cells[column].is_set = true;
	return &table->cells[column];
}

void table_text(struct table *table, size_t column, const char *text)
{
	struct cell *cell = set_cell(table, column);

	if (cell && text)
		cell->text = allocated(strdup(text));
}

void table_printf(struct table *table, size_t column, const char *text, ...)
{
	struct cell *cell = set_cell(table, column);
	va_list args;

	if (!cell)
		return;
	va_start(args, text);
	cell->text = format_list(text, args);
	va_end(args);
}

void table_number(struct table *table, size_t column, long double value, int decimals)
{
	struct cell *cell = set_cell(table, column);

	if (!cell)
		return;
	cell->has_number = isfinite(value);
	cell->number = value;
	cell->decimals = decimals;
}

void table_bool(struct table *table, size_t column, bool value)
{
	table_number(table, column, value, 0);
}

void table_bar(struct table *table, size_t column, double percent)
{
	char bar[BAR_WIDTH + 1] = {};

	if (!isfinite(percent))
		return;
	/* An estimate can be over 100%. */
	memset(bar, '=', lround(fmin(fmax(percent, 0), 100) * BAR_WIDTH / 100));
	table_printf(table, column, "[%-*s]", BAR_WIDTH, bar);
}

json_object *table_json(struct table *table, size_t column, json_object *value)
{
	set_cell(table, column);
	table->cells[column].json = value;
	return value;
}

void table_marks(struct table *table, size_t column, uint32_t marks)
{
	if (marks)
		table_json(table, column, json_marks(marks));
}

void table_placeholder(struct table *table, size_t column, const char *text)
{
	table_text(table, column, text);
}

void table_colour(struct table *table, size_t column, const char *colour)
{
	table->cells[column].colour = colour;
}

void table_end_row(struct table *table)
{
	bool any_set = false;

	for (size_t i = 0; i < table->nr_columns; i++)
		any_set |= table->cells[i].is_set;
	if (any_set)
		table->writer->row(table);
	for (size_t i = 0; i < table->nr_columns; i++) {
		free(table->cells[i].text);
		json_object_put(table->cells[i].json);
		table->cells[i] = (struct cell){};
	}
}

void table_end(struct table *table)
{
	if (table->writer->end)
		table->writer->end(table);
	free(table->cells);
	free(table);
}
