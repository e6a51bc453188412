/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tables of named address ranges, which may overlap. */
#ifndef PMCCTL_SYMBOLS_H
#define PMCCTL_SYMBOLS_H

#include "util/lookup.h"

struct symbol {
	uint64_t start, end;
	uint64_t rank;		/* of the symbols that hold an address, the highest names it */
	size_t order;		/* of equal ranks, the one that was added later is higher */
	const char *name;
	union {			/* for the table's owner */
		uint64_t earliest;
		void *data;
	};
	bool is_label;
};

/* It starts out zeroed. The first lookup after an addition sorts all the symbols. */
struct symbols {
	struct index all;
	struct symbol_tree *tree;
};

struct neighbours {
	const struct symbol *below, *above;
};

/* The name is not copied. */
struct symbol *symbols_add(struct symbols *symbols, uint64_t start, uint64_t length, uint64_t rank,
			   const char *name);
/* A name with no length: it ends at the next symbol or after @longest, and ranks lowest. */
void symbols_add_label(struct symbols *symbols, uint64_t start, uint64_t longest, const char *name);
const struct symbol *symbols_find(struct symbols *symbols, uint64_t address);
/* Of the symbols that hold @address: the highest up to @rank, and the highest of the next rank. */
struct neighbours symbols_around(struct symbols *symbols, uint64_t address, uint64_t rank);

/* Adds the functions of /proc/kallsyms. Returns false if it hides their addresses. */
bool symbols_read_kernel(struct symbols *symbols);

/* Opens only a regular file, since a profile can name any path. Returns -1 with errno. */
int open_regular(const char *path);
/* Takes a number and the white space after it. */
bool take_hex(char **text, uint64_t *value);

#endif
