// SPDX-License-Identifier: GPL-2.0-only
/* A JIT's perf-PID.map. The lookup of an address must agree with a linear search. */
#include "profile/symbols.h"
#include "harness.h"

static void check_address(struct symbols *symbols, uint64_t address)
{
	const struct symbol *best = NULL;

	for (size_t i = 0; i < symbols->by_start.count; i++) {
		const struct symbol *symbol = symbols->by_start.entries[i].value;

		if (symbol->start <= address && address < symbol->end &&
		    (!best || symbol->rank > best->rank))
			best = symbol;
	}
	assert(symbols_find(symbols, address) == best);
}

void parse(const char *input, size_t size)
{
	struct symbols symbols = {};

	symbols_read_jit_map(&symbols, as_file(input, size));
	check_address(&symbols, 0);
	for (size_t i = 0; i < symbols.by_start.count; i++) {
		const struct symbol *symbol = symbols.by_start.entries[i].value;

		check_address(&symbols, symbol->start);
		check_address(&symbols, symbol->end - 1);
		check_address(&symbols, symbol->end);
	}
}
