/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors, memory, text, time and CPUs. pmcctl is short-lived, so a lack of memory ends it. */
#ifndef PMCCTL_UTIL_H
#define PMCCTL_UTIL_H

#include <err.h>
#include <sched.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define __printf(text, first)	__attribute__((__format__(printf, text, first)))
#define __always_unused		__attribute__((__unused__))

/* For qsort(): -1, 0 or 1. */
#define COMPARE(a, b)	(((a) > (b)) - ((a) < (b)))

#define SYSFS		"/sys/class/misc/pmc"

#define NSEC_PER_MSEC	1000000ULL
#define NSEC_PER_SEC	1000000000ULL

enum {
	EXIT_VERDICT = 1,	/* the answer is no: a regression, wrong counts, no match */
	EXIT_USAGE = 2,
	EXIT_COMMAND = 3,	/* a measured command failed */
	EXIT_TROUBLE = 4,	/* the work could not be done */
	EXIT_WRAPPER = 125,	/* any failure of stat or record themselves */
};

/* Makes fail() exit with EXIT_WRAPPER, so that other statuses are left for a command's own. */
void reserve_exit_statuses(void);
_Noreturn __printf(2, 3) void fail(int status, const char *text, ...);

/* Pass on the result of a call that returns NULL only for lack of memory. */
void *allocated(void *memory);
void *new_array(size_t count, size_t size);
__printf(1, 2) char *format(const char *text, ...);
__printf(1, 0) char *format_list(const char *text, va_list args);
/* Add to a list in allocated text, which is NULL at first. */
void append_item(char **list, const char *separator, const char *item);

/* Lengthen an array by one zeroed element, and give that element's address. */
#define APPEND(array, count) \
	((array) = grow_array(array, count, sizeof(*(array))), &(array)[(count)++])
void *grow_array(void *array, size_t count, size_t size);

/* Cut the white space from both ends, in place. */
char *trim(char *text);
/* The length of UTF-8's byte order mark, if the text starts with it; else 0. */
size_t byte_order_mark(const char *text);
/* A small file's first line, trimmed, or NULL. */
__printf(1, 2) char *read_line(const char *path, ...);

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

uint64_t now_ns(void);

void allowed_cpus(cpu_set_t *cpus);
/* Confine pmcctl, and whatever it starts, to one CPU. */
void move_to_cpu(int cpu);

#endif
