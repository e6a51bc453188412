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

#include "profile/runtimes.h"
#include "profile/target.h"
#include "util/events.h"

/* A memory file in which a runtime leaves the names of its methods, and its own records. */
struct spool {
	int fd;
	ino_t inode;
	struct hash outer_pids;		/* by the pid that a process has in its own namespace */
};

/* Takes the descriptor over. */
static struct spool *keep_spool(struct runtimes *runtimes, int fd)
{
	struct stat status = {};
	struct spool *spool;

	fstat(fd, &status);
	for (size_t i = 0; i < runtimes->nr_spools; i++) {
		if (runtimes->spools[i]->inode == status.st_ino) {
			close(fd);
			return runtimes->spools[i];
		}
	}
	spool = new_array(1, sizeof(*spool));
	spool->fd = fd;
	spool->inode = status.st_ino;
	*APPEND(runtimes->spools, runtimes->nr_spools) = spool;
	return spool;
}

void runtimes_offer_spool(struct runtimes *runtimes)
{
	static const struct pmc_file_header header = {
		.magic = PMC_FILE_MAGIC, .version = PMC_FILE_VERSION, .size = sizeof(header),
	};
	int fd = memfd_create(PMC_SPOOL_NAME, MFD_CLOEXEC);

	if (fd < 0 || write(fd, &header, sizeof(header)) != sizeof(header) ||
	    setenv(PMC_SPOOL_VARIABLE, intern_format("/proc/%d/fd/%d", getpid(), fd), true))
		fail(EXIT_TROUBLE, "cannot make a spool for runtimes' records: %m");
	keep_spool(runtimes, fd);
}

static bool is_spool(int directory, const char *name)
{
	char link[sizeof(PMC_SPOOL_LINK) + 1] = "";

	return readlinkat(directory, name, link, sizeof(link) - 1) > 0 &&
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
	/* Check again: the process may have reused the descriptor since the readlink. */
	if (fd < 0 || is_spool(AT_FDCWD, intern_format("/proc/self/fd/%d", fd)))
		return fd;
	close(fd);
	return -1;
}

bool runtimes_adopt_spool(struct runtimes *runtimes, uint64_t pid)
{
	int fd = open_spool_of(pid);
	uint64_t *outer;

	if (fd < 0)
		return false;
	outer = hash_obtain(&keep_spool(runtimes, fd)->outer_pids, KEY(inner_pid(pid), 0),
			    sizeof(*outer));
	*outer = pid;
	return true;
}

static uint64_t outer_pid(const struct spool *spool, uint64_t pid)
{
	const uint64_t *outer = hash_get(&spool->outer_pids, KEY(pid, 0));

	return outer ? *outer : pid;
}

/*
 * A spool is written by the profiled process, which must not be able to forge samples or kernel
 * symbols. Its forks are needed only from before @start, when the driver began to record them.
 */
static bool is_accepted(const struct pmc_record *record, uint64_t start)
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
		if (is_accepted(record, start))
			copy_record(spool, record, writer);
	if (result < 0 && pmc_error_reason() != PMC_REASON_TRUNCATED)
		warnx("some of a runtime's records are left out: %s", pmc_error());
	pmc_reader_close(reader);
}

void runtimes_copy(const struct runtimes *runtimes, struct pmc_writer *writer, uint64_t start)
{
	for (size_t i = 0; i < runtimes->nr_spools; i++)
		copy_spool(runtimes->spools[i], writer, start);
}
