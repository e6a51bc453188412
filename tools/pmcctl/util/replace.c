// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/replace.h"

char *final_path(const char *path)
{
	return realpath(path, NULL) ?: format("%s", path);
}

bool is_replaceable(const char *path)
{
	struct stat status;

	return *path && (stat(path, &status) || S_ISREG(status.st_mode));
}

static mode_t permissions_for(const char *path)
{
	mode_t mask = umask(0);
	struct stat status;

	umask(mask);
	return stat(path, &status) ? 0666 & ~mask : status.st_mode & 0777;
}

static bool write_and_close(int descriptor, mode_t mode, const char *text, size_t size)
{
	FILE *file = allocated(fdopen(descriptor, "w"));
	bool written = fwrite(text, 1, size, file) == size && !fflush(file) &&
		       !fchmod(descriptor, mode) && !fsync(descriptor);

	return !fclose(file) && written;
}

bool replace_file(const char *path, const char *text, size_t size)
{
	/* Renaming over a symbolic link would replace the link. */
	char *target = final_path(path), *temporary = format("%s.XXXXXX", target);
	int descriptor = mkstemp(temporary), error;
	bool replaced;

	/* Past RLIMIT_FSIZE, let the write fail, so that the temporary file is still removed. */
	signal(SIGXFSZ, SIG_IGN);
	replaced = descriptor >= 0 &&
		   write_and_close(descriptor, permissions_for(target), text, size) &&
		   !rename(temporary, target);
	error = errno;
	if (descriptor >= 0 && !replaced)
		unlink(temporary);
	free(temporary);
	free(target);
	errno = error;
	return replaced;
}
