// SPDX-License-Identifier: GPL-2.0-or-later
#include <libgen.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util.h"

void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		err(EXIT_FAILURE, "cannot allocate memory");
	return memory;
}

void *map_memory(size_t size, int flags)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);

	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map memory");
	return memory;
}

char *beside_program(const char *name)
{
	char *program = realpath("/proc/self/exe", NULL), *path;

	must(program ? asprintf(&path, "%s/%s", dirname(program), name) : -1, "find the programs");
	free(program);
	return path;
}

bool succeeded(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0), "wait for a child");
	return !status;
}

void sleep_ms(unsigned int ms)
{
	must(usleep(ms * 1000), "sleep");
}

uint64_t sum_lines(const char *path, uint64_t (*value_of)(char *line))
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	uint64_t sum = 0;
	size_t size;

	if (!file)
		err(EXIT_FAILURE, "cannot read %s", path);
	while (getline(&line, &size, file) > 0)
		sum += value_of(line);
	free(line);
	fclose(file);
	return sum;
}
