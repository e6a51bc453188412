/* SPDX-License-Identifier: GPL-2.0-only */
/* Compares the lookups in a table of symbols with a linear search. */
#ifndef PMC_PARSERS_JIT_H
#define PMC_PARSERS_JIT_H

#include "profile/symbols.h"
#include "harness.h"

static void check_lookup(struct symbols *symbols, uint64_t address, uint64_t rank)
{
	struct neighbours found = symbols_around(symbols, address, rank), right = {};

	/* They are sorted by now, with the highest last. */
	for (size_t i = 0; i < symbols->all.count; i++) {
		const struct symbol *symbol = symbols->all.entries[i].value;

		if (address < symbol->start || address >= symbol->end)
			continue;
		if (symbol->rank <= rank)
			right.below = symbol;
		else if (!right.above || symbol->rank == right.above->rank)
			right.above = symbol;
	}
	assert(found.below == right.below && found.above == right.above);
}

static void check_lookups(struct symbols *symbols)
{
	check_lookup(symbols, 0, UINT64_MAX);
	for (size_t i = 0; i < symbols->all.count; i++) {
		const struct symbol *symbol = symbols->all.entries[i].value;

		check_lookup(symbols, symbol->start, symbol->rank);
		check_lookup(symbols, symbol->start, symbol->rank - 1);
		check_lookup(symbols, symbol->end - 1, symbol->rank);
		check_lookup(symbols, symbol->end, UINT64_MAX);
	}
}

#endif
