/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BENCH_UTIL_H
#define BENCH_UTIL_H

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/types.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define PAGE_SIZE		4096

/* For calls that return a negative number and set errno. */
static inline long must(long result, const char *action)
{
	if (result < 0)
		err(EXIT_FAILURE, "cannot %s", action);
	return result;
}

void *allocate(size_t size);
void *map_memory(size_t size, int flags);
char *beside_program(const char *name);
bool succeeded(pid_t child);
void sleep_ms(unsigned int ms);
uint64_t sum_lines(const char *path, uint64_t (*value_of)(char *line));

#endif
