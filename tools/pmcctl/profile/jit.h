/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The two files in which a runtime names the code that it generates: perf's map, and jitdump.
 * A symbol's rank is the time by which its code was there, and .earliest the time before which it
 * was not.
 */
#ifndef PMCCTL_JIT_H
#define PMCCTL_JIT_H

#include <inttypes.h>

#include "profile/symbols.h"

#define PERF_MAP_PATH	"/tmp/perf-%" PRIu64 ".map"

/* A longer name is cut. A file with more symbols than the second limit is not used. */
#define MAX_JIT_NAME	4095
#define MAX_JIT_SYMBOLS	(1 << 23)

struct jit_file {
	const char *path;	/* for messages */
	int fd;
	/* The file's size at some times, which dates what it holds. If empty, all times are 0. */
	struct growth {
		uint64_t size;
		uint64_t after, by;	/* the bytes up to @size were written between these times */
	} *growth;
	size_t nr_growth;
	uint64_t last_look;
};

/* Notes the file's size, which it has reached since .last_look. */
void jit_look(struct jit_file *file);

/* "START LENGTH NAME" lines, of which the later outrank the earlier. */
void jit_read_map(const struct jit_file *file, struct symbols *symbols);
void jit_read_dump(const struct jit_file *file, struct symbols *symbols);

#endif
