// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "descriptor.h"

#define TARGET_SIZE	64

void pmc__hold(struct held *held, int fd)
{
	struct stat status = {};

	if (fd >= 0)
		fstat(fd, &status);
	*held = (struct held){ fd, status.st_dev, status.st_ino };
}

bool pmc__is_held(const struct held *held)
{
	struct stat status;

	return held->fd >= 0 && !fstat(held->fd, &status) && status.st_dev == held->device &&
	       status.st_ino == held->inode;
}

void pmc__release(struct held *held)
{
	int error = errno;

	if (pmc__is_held(held))
		close(held->fd);
	held->fd = -1;
	errno = error;
}

void pmc__close(int fd)
{
	int error = errno;

	close(fd);
	errno = error;
}

int pmc__open_link(const char *path, const char *target, int flags)
{
	char found[TARGET_SIZE] = "";

	if (readlink(path, found, sizeof(found) - 1) < 0 || strcmp(found, target))
		return -1;
	return open(path, flags | O_CLOEXEC);
}
