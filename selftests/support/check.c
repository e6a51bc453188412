// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "check.h"

void fail_at(const char *file, int line, const char *what)
{
	fprintf(stderr, "# %s:%d: failed: %s (last error: %m)\n", file, line, what);
	abort();
}

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	must(clock_gettime(clock, &now));
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}
