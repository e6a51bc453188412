// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "descriptor.h"

#define TARGET_SIZE	64

uint64_t pmc__file_id(int fd)
{
	uint64_t id = 0;

	ioctl(fd, PMC_IOC_FILE_ID, &id);
	return id;
}

void pmc__track_fd(struct tracked_fd *tracked, int fd)
{
	struct stat status = {};

	if (fd >= 0)
		fstat(fd, &status);
	*tracked = (struct tracked_fd){
		fd, status.st_dev, status.st_ino, S_ISCHR(status.st_mode) ? pmc__file_id(fd) : 0
	};
}

bool pmc__fd_is_ours(const struct tracked_fd *tracked)
{
	struct stat status;

	return tracked->fd >= 0 && !fstat(tracked->fd, &status) &&
	       status.st_dev == tracked->device && status.st_ino == tracked->inode &&
	       (!tracked->id || pmc__file_id(tracked->fd) == tracked->id);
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

	if (readlink(path, found, sizeof(found) - 1) < 0)
		return -1;
	if (strcmp(found, target)) {
		errno = ENOENT;
		return -1;
	}
	return pmc__open(path, flags);
}
