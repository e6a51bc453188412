// SPDX-License-Identifier: GPL-2.0-only
/* A JIT's perf-PID.map. The lookup of an address must agree with a linear search. */
#include "profile/jit.h"
#include "harness.h"
#include "jit.h"

void parse(const char *input, size_t size)
{
	struct jit_file file = { .path = "map", .fd = open_regular(as_file(input, size)) };
	struct symbols symbols = {};

	jit_read_map(&file, &symbols);
	check_lookups(&symbols);
}
