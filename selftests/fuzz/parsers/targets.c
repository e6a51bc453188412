// SPDX-License-Identifier: GPL-2.0-only
/* The lists after -C, -p and -t. */
#include "count/targets.h"
#include "harness.h"

void parse(const char *input, size_t size)
{
	struct targets targets = {};

	targets_option(&targets, "Cpt"[size % 3], input);
	assert(targets.count);
	for (size_t i = 0; i < targets.count; i++)
		assert(targets.list[i].id >= (targets.scope != SCOPE_CPUS));
}
