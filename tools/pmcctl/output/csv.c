// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "output/csv.h"
#include "output/writer.h"

static void csv_field(struct output *output, const char *prefix, const char *text)
{
	bool quoted = strpbrk(text, "\"\r\n") || strpbrk(text, output->separator);

	if (output->in_record)
		fputs(output->separator, output->file);
	output->in_record = true;
	if (!quoted) {
		fprintf(output->file, "%s%s", prefix, text);
		return;
	}
	fprintf(output->file, "\"%s", prefix);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', output->file);
		fputc(*text, output->file);
	}
	fputc('"', output->file);
}

void csv_text(struct output *output, const char *text)
{
	char first = text ? text[strspn(text, " ")] : '\0';

	/* Spreadsheets take an apostrophe to mean that text follows. */
	csv_field(output, first && strchr("=+-@\t\r", first) ? "'" : "", text ? text : "");
}

void csv_number(struct output *output, const char *text, ...)
{
	char number[512];
	va_list args;

	va_start(args, text);
	vsnprintf(number, sizeof(number), text, args);
	va_end(args);
	csv_field(output, "", number);
}

void csv_real(struct output *output, long double value, int decimals)
{
	if (isfinite(value))
		csv_number(output, "%.*Lf", decimals, value);
	else
		csv_text(output, NULL);
}

void csv_end(struct output *output)
{
	fputc('\n', output->file);
	output->in_record = false;
}

static bool csv_shows(const struct column *column)
{
	return column->key && !(column->flags & JSON_ONLY);
}

static void csv_header(struct table *table)
{
	for (size_t i = 0; i < table->nr_columns; i++)
		if (csv_shows(&table->columns[i]))
			csv_text(table->output, table->columns[i].key);
	csv_end(table->output);
}

static void csv_row(struct table *table)
{
	for (size_t i = 0; i < table->nr_columns; i++) {
		const struct cell *cell = &table->cells[i];

		if (!row_has_field(table, i))
			continue;
		if (!cell->has_number)
			csv_text(table->output, cell->text);
		else if (table->columns[i].type == COLUMN_BOOL)
			csv_text(table->output, cell->number ? "true" : "false");
		else
			csv_real(table->output, cell->number, cell->decimals);
	}
	csv_end(table->output);
}

const struct writer csv_writer = {
	.shows = csv_shows,
	.header = csv_header,
	.row = csv_row,
};
