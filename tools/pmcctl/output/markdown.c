// SPDX-License-Identifier: GPL-2.0-or-later
/* The writer of GitHub's Markdown tables, which have the columns that people see. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/writer.h"
#include "util/text.h"

/* Only in a code span does text make no markup, link, mention or emoji. */
char *markdown_code(const char *text)
{
	size_t longest = 0;
	char *fence, *code;

	text = printable(text);
	for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
		longest = MAX(longest, strspn(at, "`"));
	fence = memset(new_array(longest + 2, 1), '`', longest + 1);
	code = format(longest ? "%s %s %s" : "%s%s%s", fence, text, fence);
	free(fence);
	return code;
}

static bool is_plain(const char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 %()+,-.";

	return !text[strspn(text, plain)] && !strstr(text, "www.");
}

static void put_cell(FILE *file, const char *text)
{
	char *code = is_plain(text) ? NULL : markdown_code(text);

	fputs("| ", file);
	for (text = code ?: text; *text; text++) {
		if (*text == '|')
			fputc('\\', file);
		fputc(*text, file);
	}
	fputc(' ', file);
	free(code);
}

/* The rows are held back, since a column that stays empty is left out. */
static void markdown_row(struct table *table)
{
	char **row = new_array(table->nr_columns, sizeof(*row));

	for (size_t i = 0; i < table->nr_columns; i++)
		row[i] = people_text(table->output, &table->columns[i], &table->cells[i]);
	*APPEND(table->rows, table->nr_rows) = row;
}

static bool is_used(const struct table *table, size_t column)
{
	for (size_t i = 0; i < table->nr_rows; i++)
		if (table->rows[i][column])
			return true;
	return false;
}

static void markdown_end(struct table *table)
{
	size_t *used = NULL, nr_used = 0;
	FILE *file = table->output->file;

	if (!table->nr_rows)
		return;
	for (size_t i = 0; i < table->nr_columns; i++)
		if (is_used(table, i))
			*APPEND(used, nr_used) = i;
	fputc('\n', file);
	for (size_t i = 0; i < nr_used; i++)
		put_cell(file, table->columns[used[i]].heading);
	fputs("|\n", file);
	for (size_t i = 0; i < nr_used; i++)
		fputs(is_right_aligned(&table->columns[used[i]]) ? "| --: " : "| --- ", file);
	fputs("|\n", file);
	for (char ***row = table->rows; row < table->rows + table->nr_rows; row++) {
		for (size_t i = 0; i < nr_used; i++) {
			put_cell(file, (*row)[used[i]] ?: "");
			free((*row)[used[i]]);
		}
		fputs("|\n", file);
		free(*row);
	}
	fputc('\n', file);
	free(table->rows);
	free(used);
}

const struct writer markdown_writer = {
	.shows = people_shows,
	.row = markdown_row,
	.end = markdown_end,
};
