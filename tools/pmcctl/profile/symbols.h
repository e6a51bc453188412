/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tables of named address ranges, and the two text files that hold such tables. */
#ifndef PMCCTL_SYMBOLS_H
#define PMCCTL_SYMBOLS_H

#include "util/lookup.h"

struct symbol {
	uint64_t start, end;
	uint64_t rank;		/* of the symbols that hold an address, the highest names it */
	uint64_t max_end;		/* of this symbol and those that start before it */
	const char *name;
	bool is_label;
};

struct symbols {
	struct index by_start;
	bool sorted;
};

/* The name is not copied. */
void symbols_add(struct symbols *symbols, uint64_t start, uint64_t length, uint64_t rank,
		 const char *name);
/* A name with no length: it ends at the next symbol or after @longest, and ranks lowest. */
void symbols_add_label(struct symbols *symbols, uint64_t start, uint64_t longest, const char *name);
const struct symbol *symbols_find(struct symbols *symbols, uint64_t address);

/* Adds a JIT's "START LENGTH NAME" lines, of which the later outrank the earlier. */
void symbols_read_jit_map(struct symbols *symbols, const char *path);
/* Adds the functions of /proc/kallsyms. Returns false if it hides their addresses. */
bool symbols_read_kernel(struct symbols *symbols);

/* Opens only a regular file, since a profile can name any path. Returns -1 with errno. */
int open_regular(const char *path);

#endif
