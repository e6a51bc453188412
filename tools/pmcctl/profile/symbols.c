// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "profile/symbols.h"

/* kallsyms has no lengths. This limit keeps the last function of an area from covering the gap. */
#define LONGEST_KERNEL_FUNCTION	0x10000

void symbols_add(struct symbols *symbols, uint64_t start, uint64_t length, uint64_t rank,
		 const char *name)
{
	struct symbol *symbol = new_array(1, sizeof(*symbol));

	symbol->start = start;
	symbol->end = start + length < start ? UINT64_MAX : start + length;
	symbol->rank = rank;
	symbol->name = name;
	index_add(&symbols->by_start, KEY(start, symbols->by_start.count), symbol);
	symbols->sorted = false;
}

static struct symbol *symbol_at(const struct symbols *symbols, size_t position)
{
	return (struct symbol *)symbols->by_start.entries[position].value;
}

void symbols_add_label(struct symbols *symbols, uint64_t start, uint64_t longest, const char *name)
{
	symbols_add(symbols, start, longest, 0, name);
	symbol_at(symbols, symbols->by_start.count - 1)->is_label = true;
}

static void end_label(const struct symbols *symbols, struct symbol *label)
{
	const struct entry *next = index_above(&symbols->by_start, KEY(label->start, UINT64_MAX));

	if (next && next->key.major < label->end)
		label->end = next->key.major;
}

static void sort(struct symbols *symbols)
{
	uint64_t max_end = 0;

	index_sort(&symbols->by_start);
	for (size_t i = 0; i < symbols->by_start.count; i++) {
		struct symbol *symbol = symbol_at(symbols, i);

		if (symbol->is_label)
			end_label(symbols, symbol);
		if (symbol->end > max_end)
			max_end = symbol->end;
		symbol->max_end = max_end;
	}
	symbols->sorted = true;
}

const struct symbol *symbols_find(struct symbols *symbols, uint64_t address)
{
	const struct symbol *best = NULL;
	const struct entry *last;

	if (!symbols->sorted)
		sort(symbols);
	last = index_floor(&symbols->by_start, KEY(address, UINT64_MAX));
	for (ssize_t i = last ? last - symbols->by_start.entries : -1; i >= 0; i--) {
		const struct symbol *symbol = symbol_at(symbols, i);

		if (symbol->max_end <= address)
			break;
		if (address < symbol->end && (!best || symbol->rank > best->rank))
			best = symbol;
	}
	return best;
}

int open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return -1;
	errno = ENOEXEC;
	return S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
}

/* Takes a number and the white space after it. */
static bool take_hex(char **text, uint64_t *value)
{
	char *start = *text;

	*value = strtoull(start, text, 16);
	if (*text == start || !isspace((unsigned char)**text))
		return false;
	*text += strspn(*text, " \t");
	return true;
}

/* Returns false if the line is neither a symbol nor blank. */
static bool add_jit_symbol(struct symbols *symbols, char *line)
{
	uint64_t start, length;

	if (!*trim(line))
		return true;
	if (!take_hex(&line, &start) || !take_hex(&line, &length))
		return false;
	symbols_add(symbols, start, length, symbols->by_start.count + 1, intern(line));
	return true;
}

void symbols_read_jit_map(struct symbols *symbols, const char *path)
{
	size_t capacity = 0, number = 0, first_bad = 0;
	FILE *file;
	char *line = NULL;
	int fd = open_regular(path);

	if (fd < 0) {
		if (errno != ENOENT)
			warn("cannot read %s", path);
		return;
	}
	file = allocated(fdopen(fd, "r"));
	while (getline(&line, &capacity, file) > 0) {
		char *rest = line + byte_order_mark(line);

		number++;
		while (rest)
			if (!add_jit_symbol(symbols, strsep(&rest, "\r")) && !first_bad)
				first_bad = number;
	}
	if (first_bad)
		warnx("%s:%zu: passing over lines that are not START LENGTH NAME", path, first_bad);
	free(line);
	fclose(file);
}

bool symbols_read_kernel(struct symbols *symbols)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char *line = NULL;
	size_t capacity = 0;

	if (!file)
		return false;
	while (getline(&line, &capacity, file) > 0) {
		char *rest = line;
		uint64_t start;

		if (take_hex(&rest, &start) && start && *rest && strchr("tTwW", *rest))
			symbols_add_label(symbols, start, LONGEST_KERNEL_FUNCTION,
					  allocated(strdup(trim(rest + 1))));
	}
	free(line);
	fclose(file);
	return symbols->by_start.count;
}
