// SPDX-License-Identifier: GPL-2.0-only
/* A JIT's jitdump file. The lookup of an address at a time must agree with a linear search. */
#include "profile/jit.h"
#include "harness.h"
#include "jit.h"

void parse(const char *input, size_t size)
{
	struct jit_file file = { .path = "dump", .fd = open_regular(as_file(input, size)) };
	struct symbols symbols = {};

	jit_look(&file);
	file.last_look = INT64_MAX;
	jit_read_dump(&file, &symbols);
	check_lookups(&symbols);
}
