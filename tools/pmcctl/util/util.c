// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "util/util.h"

static bool statuses_reserved;

void reserve_exit_statuses(void)
{
	statuses_reserved = true;
}

void fail(int status, const char *text, ...)
{
	va_list args;

	va_start(args, text);
	vwarnx(text, args);
	va_end(args);
	exit(statuses_reserved ? EXIT_WRAPPER : status);
}

void *allocated(void *memory)
{
	if (!memory)
		fail(EXIT_TROUBLE, "out of memory");
	return memory;
}

void *new_array(size_t count, size_t size)
{
	return allocated(calloc(count ? count : 1, size));
}

void *grow_array(void *array, size_t count, size_t size)
{
	array = allocated(reallocarray(array, count + 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}

char *format_list(const char *text, va_list args)
{
	char *result;

	return allocated(vasprintf(&result, text, args) < 0 ? NULL : result);
}

char *format(const char *text, ...)
{
	va_list args;
	char *result;

	va_start(args, text);
	result = format_list(text, args);
	va_end(args);
	return result;
}

void append_item(char **list, const char *separator, const char *item)
{
	char *longer = *list ? format("%s%s%s", *list, separator, item) : format("%s", item);

	free(*list);
	*list = longer;
}

char *trim(char *text)
{
	char *start = text;
	size_t length;

	while (isspace((unsigned char)*start))
		start++;
	length = strlen(start);
	while (length && isspace((unsigned char)start[length - 1]))
		length--;
	memmove(text, start, length);
	text[length] = '\0';
	return text;
}

size_t byte_order_mark(const char *text)
{
	static const char mark[] = "\xef\xbb\xbf";

	return strncmp(text, mark, strlen(mark)) ? 0 : strlen(mark);
}

char *read_line(const char *path, ...)
{
	char line[256], *name;
	va_list args;
	FILE *file;
	bool found;

	va_start(args, path);
	name = format_list(path, args);
	va_end(args);
	file = fopen(name, "re");
	free(name);
	if (!file)
		return NULL;
	found = fgets(line, sizeof(line), file);
	fclose(file);
	return found ? format("%s", trim(line)) : NULL;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

void allowed_cpus(cpu_set_t *cpus)
{
	if (sched_getaffinity(0, sizeof(*cpus), cpus))
		fail(EXIT_TROUBLE, "cannot tell which CPUs may be used: %m");
}

void move_to_cpu(int cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		fail(EXIT_TROUBLE, "cannot move to CPU %d: %m", cpu);
}
