// SPDX-License-Identifier: GPL-2.0-only
/* Operations on sysfs, whose files may go at any moment. */
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "fuzz.h"

/* A file that is kept open, so that it can be read after its set or process has gone. */
static __thread int held;

/* Open a random entry of @directory. Returns -1 if it is no directory, or empty. */
static int descend(int directory)
{
	char entries[4096] __attribute__((aligned(8)));
	ssize_t length = getdents64(directory, entries, sizeof(entries));
	uint64_t choice = random_u64();
	const char *names[256];
	unsigned int count = 0;
	struct dirent64 *entry;

	for (ssize_t at = 0; at < length; at += entry->d_reclen) {
		entry = (void *)&entries[at];
		if (entry->d_name[0] != '.')
			names[count++] = entry->d_name;
	}
	return count ? openat(directory, names[choice % count], O_RDONLY | O_CLOEXEC) : -1;
}

/* sysfs gives every text file the size of a page. The fuzzer makes no binary file of that size. */
static bool is_text(int file)
{
	struct stat status;

	must(fstat(file, &status));
	return status.st_size == PAGE_BYTES;
}

void op_reread(int fd)
{
	char text[PAGE_BYTES];
	ssize_t length;

	if (!held)
		return;

	length = pread(held, text, sizeof(text), 0);
	if (length < 0)
		expect(errno == ENODEV || errno == ENODATA || errno == EISDIR || errno == EACCES ||
		       errno == ESRCH, "a file in sysfs gave errno %d", errno);
	else if (is_text(held))
		expect(length && memchr(text, '\n', length) == &text[length - 1],
		       "a file in sysfs holds '%.*s'", (int)length, text);
}

void op_browse(int fd)
{
	int next = must(open(ONE_OF(char *, PMC_SYSFS "sets", PMC_SYSFS "sets", PMC_SYSFS "sets",
				    PMC_SYSFS "apps", PMC_SYSFS "pmu", PMC_SYSFS "events",
				    PMC_SYSFS "stats"), O_RDONLY | O_CLOEXEC));

	while (next >= 0) {
		if (held)
			close(held);
		held = next;
		next = descend(held);
	}
	op_reread(fd);
}
