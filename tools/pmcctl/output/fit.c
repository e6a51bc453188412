// SPDX-License-Identifier: GPL-2.0-or-later
/* Shortening the names and paths in a table for people, so that its rows fit the terminal. */
#include <libsmartcols/libsmartcols.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <wchar.h>

#include "output/writer.h"
#include "util/text.h"

#define ELLIPSIS	"..."
#define GAP		2	/* between columns */
#define NARROWEST	12	/* of a column that is shortened; rows are left too wide instead */
#define ESCAPE_WIDTH	4	/* libsmartcols shows a byte that the locale lacks as \xNN */

struct fitted {
	struct libscols_column *column;
	unsigned int flags;
	size_t width;
};

/* Returns the next character of UTF-8 text, and adds the width of this one to @width. */
static const char *step(const char *text, size_t *width)
{
	size_t length = 1;
	wchar_t character;

	while ((text[length] & 0xc0) == 0x80)
		length++;
	if (mbrtowc(&character, text, length, &(mbstate_t){}) == length && wcwidth(character) >= 0)
		*width += wcwidth(character);
	else
		*width += length * ESCAPE_WIDTH;
	return text + length;
}

static size_t width_of(const char *text)
{
	size_t width = 0;

	while (*text)
		text = step(text, &width);
	return width;
}

/* The end of the longest start of @text that is at most @most wide. */
static const char *head_end(const char *text, size_t most)
{
	size_t width = 0;

	for (const char *next; *text; text = next) {
		next = step(text, &width);
		if (width > most)
			break;
	}
	return text;
}

/* The longest end of @text that is at most @most wide. */
static const char *tail_of(const char *text, size_t most)
{
	size_t whole = width_of(text), skipped = 0;

	while (whole - skipped > most)
		text = step(text, &skipped);
	return text;
}

/* The end of a name says most: it has the function, after its namespaces and classes. */
static char *shorten_name(const char *name, size_t width)
{
	size_t room = width - strlen(ELLIPSIS);

	return format("%.*s" ELLIPSIS "%s", (int)(head_end(name, room / 3) - name), name,
		      tail_of(name, room - room / 3));
}

static char *shorten_path(const char *path, size_t width)
{
	const char *tail = strchr(tail_of(path, width - strlen(ELLIPSIS)), '/');

	if (tail)
		return format(ELLIPSIS "%s", tail);
	tail = base_name(path);
	return width_of(tail) <= width ? format("%s", tail) : shorten_name(tail, width);
}

static struct libscols_cell *cell_at(struct libscols_table *layout, struct libscols_iter *lines,
				     const struct fitted *fitted)
{
	struct libscols_line *line;

	return scols_table_next_line(layout, lines, &line) ? NULL :
	       scols_line_get_column_cell(line, fitted->column);
}

/* Shortens the column's cells to @most, and measures what is left. */
static void limit(struct libscols_table *layout, struct fitted *fitted, size_t most)
{
	struct libscols_iter *lines = allocated(scols_new_iter(SCOLS_ITER_FORWARD));
	struct libscols_cell *cell = scols_column_get_header(fitted->column);

	fitted->width = 0;
	for (; cell; cell = cell_at(layout, lines, fitted)) {
		const char *text = scols_cell_get_data(cell) ?: "";

		if (width_of(text) > most) {
			char *shorter = fitted->flags & SHORTEN_PATH ? shorten_path(text, most) :
								       shorten_name(text, most);

			scols_cell_refer_data(cell, shorter);
			text = shorter;
		}
		fitted->width = MAX(fitted->width, width_of(text));
	}
	scols_free_iter(lines);
}

/* The column to take from next, or NULL. A name gets twice the room of a path. */
static struct fitted *widest(struct fitted *columns, size_t count)
{
	struct fitted *best = NULL;
	size_t most = 0;

	for (struct fitted *fitted = columns; fitted < columns + count; fitted++) {
		size_t claim = fitted->flags & SHORTEN_PATH ? 2 * fitted->width : fitted->width;

		if (fitted->flags && fitted->width > NARROWEST && claim > most) {
			best = fitted;
			most = claim;
		}
	}
	return best;
}

static void fit_columns(struct table *table, size_t room)
{
	struct fitted *columns = new_array(table->nr_columns, sizeof(*columns)), *fitted;
	size_t count = 0, position = 0, width = 0;

	for (size_t i = 0; i < table->nr_columns; i++) {
		if (!table->writer->shows(&table->columns[i]))
			continue;
		fitted = &columns[count];
		fitted->column = scols_table_get_column(table->layout, position++);
		fitted->flags = table->columns[i].flags & (SHORTEN_NAME | SHORTEN_PATH);
		if (scols_column_is_hidden(fitted->column))
			continue;
		limit(table->layout, fitted, SIZE_MAX);
		width += fitted->width + (count++ ? GAP : 0);
	}
	for (; width > room && (fitted = widest(columns, count)); width--)
		fitted->width--;
	for (size_t i = 0; i < count; i++)
		limit(table->layout, &columns[i], columns[i].width);
	free(columns);
}

void table_fit(struct table *table)
{
	struct winsize terminal;

	if (!table->layout || ioctl(fileno(table->output->file), TIOCGWINSZ, &terminal) ||
	    !terminal.ws_col)
		return;
	setlocale(LC_CTYPE, "");
	fit_columns(table, terminal.ws_col);
	setlocale(LC_CTYPE, "C");
}
