/* SPDX-License-Identifier: MIT */
/* Descriptors, in a process that libpmc does not control. */
#ifndef LIBPMC_DESCRIPTOR_H
#define LIBPMC_DESCRIPTOR_H

#include <sys/types.h>

#include "util.h"

/* One that the program does not know of: a daemon may close it, and reuse its number. */
struct held {
	int fd;		/* or -1 */
	dev_t device;
	ino_t inode;
};

void pmc__hold(struct held *held, int fd);
bool pmc__is_held(const struct held *held);

/* Close it, if it is still ours. Like pmc__close(), this leaves errno alone. */
void pmc__release(struct held *held);
void pmc__close(int fd);

/*
 * Open a path under /proc, if it still is a link to @target. The path comes from
 * a variable, which can outlive its maker and then leads to anything.
 */
int pmc__open_link(const char *path, const char *target, int flags);

#endif /* LIBPMC_DESCRIPTOR_H */
