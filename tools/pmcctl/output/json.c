// SPDX-License-Identifier: GPL-2.0-or-later
#include <libpmc.h>
#include <math.h>
#include <stdlib.h>

#include "output/json.h"
#include "output/writer.h"
#include "util/text.h"
#include "util/util.h"

json_object *json_put(json_object *parent, const char *key, json_object *value)
{
	if (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value))
		allocated(NULL);
	return value;
}

void json_put_text(json_object *parent, const char *key, const char *text)
{
	char *copy;

	if (!text) {
		json_put(parent, key, NULL);
		return;
	}
	/* The kernel cuts a thread's name at a byte, even within a character. */
	copy = format("%s", text);
	replace_stray_bytes(copy);
	json_put(parent, key, allocated(json_object_new_string(copy)));
	free(copy);
}

void json_put_count(json_object *parent, const char *key, uint64_t count)
{
	json_put(parent, key, allocated(json_object_new_uint64(count)));
}

void json_put_bool(json_object *parent, const char *key, bool value)
{
	json_put(parent, key, allocated(json_object_new_boolean(value)));
}

void json_put_real(json_object *parent, const char *key, long double value, int decimals)
{
	char *text = format("%.*Lf", decimals, value);

	json_put(parent, key,
		 isfinite(value) ? allocated(json_object_new_double_s(value, text)) : NULL);
	free(text);
}

json_object *json_new(void)
{
	return allocated(json_object_new_object());
}

json_object *json_new_array(void)
{
	return allocated(json_object_new_array());
}

json_object *json_put_object(json_object *parent, const char *key)
{
	return json_put(parent, key, json_new());
}

json_object *json_put_array(json_object *parent, const char *key)
{
	return json_put(parent, key, json_new_array());
}

json_object *json_marks(uint32_t marks)
{
	json_object *names = json_new_array();

	for (; marks; marks &= marks - 1)
		json_put_text(names, NULL, pmc_mark_name(marks & -marks));
	return names;
}

static void json_print(FILE *file, json_object *object, int flags)
{
	const char *text = json_object_to_json_string_ext(object,
							  flags | JSON_C_TO_STRING_NOSLASHESCAPE);

	fprintf(file, "%s\n", (char *)allocated((char *)text));
	json_object_put(object);
}

void json_print_document(FILE *file, json_object *object)
{
	json_print(file, object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}

static bool json_shows(const struct column *column)
{
	return column->key && !(column->flags & CSV_ONLY);
}

static void put_cell(json_object *row, const struct column *column, const struct cell *cell)
{
	if (column->type == COLUMN_TEXT)
		json_put_text(row, column->key, cell->text);
	else if (!cell->has_number)
		json_put(row, column->key, json_object_get(cell->json));
	else if (column->type == COLUMN_BOOL)
		json_put_bool(row, column->key, cell->number);
	else
		json_put_real(row, column->key, cell->number, cell->decimals);
}

static void json_row(struct table *table)
{
	json_object *row = json_new();

	for (size_t i = 0; i < table->nr_columns; i++)
		if (row_has_field(table, i))
			put_cell(row, &table->columns[i], &table->cells[i]);
	if (table->array)
		json_put(table->array, NULL, row);
	else
		json_print(table->output->file, row, JSON_C_TO_STRING_PLAIN);
}

const struct writer json_writer = {
	.shows = json_shows,
	.row = json_row,
};
