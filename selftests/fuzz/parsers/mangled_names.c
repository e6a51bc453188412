// SPDX-License-Identifier: GPL-2.0-only
/* A symbol of a file. Shortening a name that is not mangled only leaves parts out. */
#include "profile/demangle.h"
#include "util/lookup.h"
#include "harness.h"

void parse(const char *input, size_t size)
{
	const char *symbol = intern(input), *whole = whole_name(symbol);

	assert(strlen(whole) <= MAX_DEMANGLED_LENGTH + size);
	assert(strlen(short_name(symbol)) <= strlen(whole) || *symbol == '_');
}
