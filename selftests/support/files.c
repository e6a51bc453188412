// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "files.h"

static __thread char last_path[512];
static __thread char last_text[4096];

/* For a function whose last named parameter is the format "path". */
#define FORMAT_PATH() do {						\
	va_list arguments;						\
									\
	va_start(arguments, path);					\
	vsnprintf(last_path, sizeof(last_path), path, arguments);	\
	va_end(arguments);						\
} while (0)

static int load(void)
{
	int error, fd = open(last_path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return errno;
	length = read(fd, last_text, sizeof(last_text) - 1);
	error = length < 0 ? errno : 0;
	close(fd);
	if (error)
		return error;

	if (length && last_text[length - 1] == '\n')
		length--;
	last_text[length] = '\0';
	return 0;
}

const char *read_text(const char *path, ...)
{
	FORMAT_PATH();
	if (load())
		fail_at(__FILE__, __LINE__, last_path);
	return last_text;
}

uint64_t read_number(const char *path, ...)
{
	uint64_t number;
	char *end;

	FORMAT_PATH();
	if (load())
		fail_at(__FILE__, __LINE__, last_path);
	number = strtoull(last_text, &end, 0);
	check(end != last_text && !*end);
	return number;
}

int try_read(const char *path, ...)
{
	FORMAT_PATH();
	return load();
}

void write_text(const char *text, const char *path, ...)
{
	int fd;

	FORMAT_PATH();
	fd = open(last_path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		fail_at(__FILE__, __LINE__, last_path);
	close(fd);
}

const char *list_directory(const char *path, ...)
{
	struct dirent **entries;
	int count, length = 0;

	FORMAT_PATH();
	count = must(scandir(last_path, &entries, NULL, alphasort));
	last_text[0] = '\0';
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		check(length + strlen(name) + 2 < sizeof(last_text));
		if (name[0] != '.')
			length += sprintf(last_text + length, "%s%s", length ? " " : "", name);
		free(entries[i]);
	}
	free(entries);
	return last_text;
}

uint64_t driver_stat(const char *name)
{
	return read_number(PMC_SYSFS "stats/%s", name);
}
