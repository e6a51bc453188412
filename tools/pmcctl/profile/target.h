/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * While recording: the files of the sampled processes, as those see them. A path may name another
 * file for pmcctl, or none by the end, so each file is opened as soon as it is heard of, and held.
 */
#ifndef PMCCTL_TARGET_H
#define PMCCTL_TARGET_H

#include <libpmc_profile.h>
#include <sys/stat.h>

#include "util/lookup.h"

struct target_file {
	const char *path;
	uint64_t inode;
	int fd;			/* -1 if there is a problem */
	const char *problem;
	const char *root;	/* what to put before a path, to see it as the target does */

	uint64_t first_mapped;
	struct statx status;	/* when it was opened */
	bool given_up;
	struct pmc_record_build_id id;
};

/* Starts a recording, and lets go of the files of the one before. */
void target_begin(struct pmc_writer *writer, uint64_t start_ns);
/* Takes each sample and fork. */
void target_note_record(const struct pmc_record *record);
/* Writes the file's build id. */
void target_note_mapping(const struct pmc_record_map *map, const char *path);
/* Call it often: a perf map has no times but those at which it is seen to grow. */
void target_poll(void);
/* Checks the files for the last time, and adds the runtimes' symbols to the history. */
void target_finish(void);

/* NULL if it was never mapped. */
const struct target_file *target_file(const char *path, uint64_t inode);

/* Whether /proc shows another pid namespace, in which a sample's pid is another process's. */
bool proc_is_foreign(void);
/* The pid that a process has in its own namespace. */
uint64_t inner_pid(uint64_t pid);

/* Whether the path of a mapping stands for memory, and not for a file that was ever on disk. */
bool is_anonymous(const char *path);
/* The length of the path without the " (deleted)" that the kernel may have added. */
size_t undeleted_length(const char *path);

#endif
