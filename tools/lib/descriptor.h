/* SPDX-License-Identifier: MIT */
/* File descriptors that libpmc keeps open, or finds through /proc. */
#ifndef LIBPMC_DESCRIPTOR_H
#define LIBPMC_DESCRIPTOR_H

#include <sys/types.h>

#include "util.h"

/*
 * A descriptor that the program does not know of. A daemon may close it with all the
 * others and reuse its number, so the file is identified and checked before each use.
 */
struct tracked_fd {
	int fd;		/* or -1 */
	dev_t device;
	ino_t inode;
	uint64_t id;	/* for /dev/pmc, whose every open has the same inode; otherwise 0 */
};

/* The PMC_IOC_FILE_ID of a descriptor of /dev/pmc, or 0. */
uint64_t pmc__file_id(int fd);

void pmc__track_fd(struct tracked_fd *tracked, int fd);
bool pmc__fd_is_ours(const struct tracked_fd *tracked);

/* Close it, if it is still ours. Like pmc__close(), this leaves errno alone. */
void pmc__close_tracked(struct tracked_fd *tracked);

/* These are not cancellation points. A file is close-on-exec, and if new, its owner's alone. */
int pmc__open(const char *path, int flags);
void pmc__close(int fd);

/*
 * Open a /proc/PID/fd/N path, only if it links to @target. The path comes from an
 * environment variable, so PID may have exited and the path may name any file.
 */
int pmc__open_link(const char *path, const char *target, int flags);

#endif /* LIBPMC_DESCRIPTOR_H */
