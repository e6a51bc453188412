// SPDX-License-Identifier: GPL-2.0-or-later
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/spools.h"
#include "util/events.h"

struct spool {
	int fd;
	ino_t inode;
	struct hash outer_pids;		/* by the pid that a process has in its own namespace */
};

/* Takes the descriptor over. */
static struct spool *keep(struct spools *spools, int fd)
{
	struct stat status = {};
	struct spool *spool;

	fstat(fd, &status);
	for (size_t i = 0; i < spools->count; i++) {
		if (spools->list[i]->inode == status.st_ino) {
			close(fd);
			return spools->list[i];
		}
	}
	spool = new_array(1, sizeof(*spool));
	spool->fd = fd;
	spool->inode = status.st_ino;
	*APPEND(spools->list, spools->count) = spool;
	return spool;
}

void spools_offer(struct spools *spools)
{
	static const struct pmc_file_header header = {
		.magic = PMC_FILE_MAGIC, .version = PMC_FILE_VERSION, .size = sizeof(header),
	};
	int fd = memfd_create(PMC_SPOOL_NAME, MFD_CLOEXEC);

	if (fd < 0 || write(fd, &header, sizeof(header)) != sizeof(header) ||
	    setenv(PMC_SPOOL_VARIABLE, intern_format("/proc/%d/fd/%d", getpid(), fd), true))
		fail(EXIT_TROUBLE, "cannot make a spool for runtimes' records: %m");
	keep(spools, fd);
}

static bool is_spool(int folder, const char *name)
{
	char link[sizeof(PMC_SPOOL_LINK) + 1] = "";

	return readlinkat(folder, name, link, sizeof(link) - 1) > 0 &&
	       !strcmp(link, PMC_SPOOL_LINK);
}

static int open_spool_of(uint64_t pid)
{
	char *path = format("/proc/%" PRIu64 "/fd", pid);
	DIR *descriptors = opendir(path);
	struct dirent *entry;
	int fd = -1;

	free(path);
	if (!descriptors)
		return -1;
	while (fd < 0 && (entry = readdir(descriptors)))
		if (is_spool(dirfd(descriptors), entry->d_name))
			fd = openat(dirfd(descriptors), entry->d_name, O_PATH | O_CLOEXEC);
	closedir(descriptors);
	/* The process may have put something else in that place meanwhile. */
	if (fd < 0 || is_spool(AT_FDCWD, intern_format("/proc/self/fd/%d", fd)))
		return fd;
	close(fd);
	return -1;
}

static uint64_t inner_pid(uint64_t pid)
{
	FILE *status = fopen(intern_format("/proc/%" PRIu64 "/status", pid), "re");
	char *line = NULL;
	size_t room = 0;

	if (!status)
		return pid;
	while (getline(&line, &room, status) > 0)
		if (!strncmp(line, "NSpid:\t", strlen("NSpid:\t")))
			pid = strtoull(strrchr(line, '\t'), NULL, 10);
	free(line);
	fclose(status);
	return pid;
}

bool spools_adopt(struct spools *spools, uint64_t pid)
{
	int fd = open_spool_of(pid);
	uint64_t *outer;

	if (fd < 0)
		return false;
	outer = hash_obtain(&keep(spools, fd)->outer_pids, KEY(inner_pid(pid), 0), sizeof(*outer));
	*outer = pid;
	return true;
}

static uint64_t outer_pid(const struct spool *spool, uint64_t pid)
{
	const uint64_t *outer = hash_get(&spool->outer_pids, KEY(pid, 0));

	return outer ? *outer : pid;
}

/* A process must not be able to put samples, or the kernel's names, into another's profile. */
static bool belongs(const struct pmc_record *record, uint64_t start)
{
	if (record->tag == PMC_TAG_FORK)
		return record->time < start;
	if (record->tag == PMC_TAG_SYMBOL)
		return !(record->flags & PMC_RECORD_KERNEL);
	return record->tag >= PMC_TAG_METHOD;
}

static void copy_record(const struct spool *spool, const struct pmc_record *record,
			struct pmc_writer *writer)
{
	struct pmc_record *copy = memcpy(new_array(1, record->size), record, record->size);
	struct pmc_record_fork *fork = (void *)copy;

	copy->pid = outer_pid(spool, copy->pid);
	if (copy->tag == PMC_TAG_FORK)
		fork->parent = outer_pid(spool, fork->parent);
	checked(pmc_writer_add(writer, copy));
	free(copy);
}

static void copy_spool(const struct spool *spool, struct pmc_writer *writer, uint64_t start)
{
	struct pmc_reader *reader = pmc_reader_open(intern_format("/proc/self/fd/%d", spool->fd));
	const struct pmc_record *record;
	int result = -1;

	while (reader && (result = pmc_reader_next(reader, &record)) > 0)
		if (belongs(record, start))
			copy_record(spool, record, writer);
	if (result < 0 && pmc_error_reason() != PMC_REASON_TRUNCATED)
		warnx("some of a runtime's records are left out: %s", pmc_error());
	pmc_reader_close(reader);
}

void spools_copy(const struct spools *spools, struct pmc_writer *writer, uint64_t start)
{
	for (size_t i = 0; i < spools->count; i++)
		copy_spool(spools->list[i], writer, start);
}
