// SPDX-License-Identifier: GPL-2.0-only
/* Runs a parser as if in a fresh process, by wrapping the calls that the Makefile lists. */
#include <errno.h>
#include <fcntl.h>
#include <libpmc_profile.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../../../tools/lib/error.h"
#include "harness.h"

static jmp_buf after_exit;
static bool parsing;
static int file;
static char file_path[32];

/* pmcctl's variables; see sections.h. */
extern char __start_pmcctl_data[], __stop_pmcctl_data[], __start_pmcctl_bss[], __stop_pmcctl_bss[];

void __real_exit(int status);
FILE *__real_fopen(const char *path, const char *mode);
int __real_open(const char *path, int flags, mode_t mode);
int __real_stat(const char *path, struct stat *status);
int __real_pmc__unknown_event(const char *name);

void __wrap_exit(int status)
{
	if (parsing)
		longjmp(after_exit, 1);
	__real_exit(status);
}

/* Inputs can name files, and the fuzzer must not open the machine's own. */
static bool is_hidden(const char *path)
{
	if (!parsing || !strcmp(path, file_path))
		return false;
	errno = ENOENT;
	return true;
}

/* Only libFuzzer uses that mode, to save an input that has failed. */
FILE *__wrap_fopen(const char *path, const char *mode)
{
	return strcmp(mode, "wb") && is_hidden(path) ? NULL : __real_fopen(path, mode);
}

int __wrap_open(const char *path, int flags, mode_t mode)
{
	return is_hidden(path) ? -1 : __real_open(path, flags, mode);
}

int __wrap_stat(const char *path, struct stat *status)
{
	return is_hidden(path) ? -1 : __real_stat(path, status);
}

/* Looking for similar names takes a hundred times as long as the rest, so few names get it. */
int __wrap_pmc__unknown_event(const char *name)
{
	unsigned int hash = 0;

	for (const char *next = name; *next; next++)
		hash = hash * 31 + *next;
	if (hash % 101)
		return pmc__fail(EINVAL, PMC_REASON_UNKNOWN_EVENT, "unknown event");
	return __real_pmc__unknown_event(name);
}

const char *as_file(const void *content, size_t size)
{
	assert(!ftruncate(file, 0) && pwrite(file, content, size, 0) == (ssize_t)size);
	return file_path;
}

/* A small cell takes one byte of input, so that ids and addresses often collide. */
static uint64_t take_cell(const char **input, const char *end)
{
	uint64_t cell = *input < end ? (uint8_t)*(*input)++ : 0;
	size_t length = MIN((size_t)(end - *input), sizeof(cell));

	if (cell == 0xff) {
		memcpy(&cell, *input, length);
		*input += length;
	}
	return cell;
}

const char *as_profile(const char *input, size_t size)
{
	struct pmc_file_header header = { .version = PMC_FILE_VERSION, .size = sizeof(header) };
	const char *end = input + size;
	off_t offset = sizeof(header);

	memcpy(header.magic, PMC_FILE_MAGIC, sizeof(header.magic));
	as_file(&header, sizeof(header));
	while (end - input >= 4) {
		uint64_t cells[4 + PMC_NR_REGISTERS + 16];
		size_t count = 4 + (input[0] == PMC_TAG_SNAPSHOT ? PMC_NR_REGISTERS : 0) +
			       (uint8_t)input[1] % 16;
		struct pmc_record head = {
			.tag = (uint8_t)input[0],
			.size = count * sizeof(*cells),
			.flags = (uint8_t)input[2] << 4 | (uint8_t)input[1] >> 4 |
				 PMC_CHAIN_FLAGS(input[3] & 0xf),
			.trap = input[3],
		};

		input += 4;
		memcpy(cells, &head, sizeof(*cells));
		for (size_t i = 1; i < count; i++)
			cells[i] = take_cell(&input, end);
		assert(pwrite(file, cells, head.size, offset) == head.size);
		offset += head.size;
	}
	return file_path;
}

/* Unlike memcpy(), this may cross the red zones between variables. */
static void copy(void *to, const void *from, size_t size)
{
	asm volatile("rep movsb" : "+D" (to), "+S" (from), "+c" (size) : : "memory");
}

static void restore(char **initial, char *start, const char *stop)
{
	if (!*initial) {
		*initial = malloc(stop - start);
		copy(*initial, start, stop - start);
	}
	copy(start, *initial, stop - start);
}

static void restore_variables(void)
{
	static char *data, *bss;

	restore(&data, __start_pmcctl_data, __stop_pmcctl_data);
	restore(&bss, __start_pmcctl_bss, __stop_pmcctl_bss);
	optind = 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *input = memcpy(calloc(1, size + 1), data, size);

	file = memfd_create("input", 0);
	snprintf(file_path, sizeof(file_path), "/proc/self/fd/%d", file);
	restore_variables();

	parsing = true;
	if (!setjmp(after_exit))
		parse(input, size);
	parsing = false;

	closefrom(file);
	free(input);
	return 0;
}
