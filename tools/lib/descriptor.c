// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "descriptor.h"

#define TARGET_SIZE	64

void pmc__track_fd(struct tracked_fd *tracked, int fd)
{
	struct stat status = {};

	if (fd >= 0)
		fstat(fd, &status);
	*tracked = (struct tracked_fd){ fd, status.st_dev, status.st_ino };
}

bool pmc__fd_is_ours(const struct tracked_fd *tracked)
{
	struct stat status;

	return tracked->fd >= 0 && !fstat(tracked->fd, &status) &&
	       status.st_dev == tracked->device && status.st_ino == tracked->inode;
}

void pmc__close_tracked(struct tracked_fd *tracked)
{
	int error = errno;

	if (pmc__fd_is_ours(tracked))
		pmc__close(tracked->fd);
	tracked->fd = -1;
	errno = error;
}

int pmc__open(const char *path, int flags)
{
	defer_cancellation();

	return open(path, flags | O_CLOEXEC, 0600);
}

void pmc__close(int fd)
{
	defer_cancellation();
	int error = errno;

	close(fd);
	errno = error;
}

int pmc__open_link(const char *path, const char *target, int flags)
{
	char found[TARGET_SIZE] = "";

	if (readlink(path, found, sizeof(found) - 1) < 0 || strcmp(found, target))
		return -1;
	return pmc__open(path, flags);
}
