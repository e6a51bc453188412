// SPDX-License-Identifier: MIT
/* Finds a cgroup by its name, and makes it a set's target. */
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

#include "../descriptor.h"
#include "../error.h"
#include "set.h"

static int open_cgroup(const char *path)
{
	int fd = pmc__open(path, O_PATH | O_DIRECTORY);
	struct statfs status;

	if (fd < 0 || (!fstatfs(fd, &status) && status.f_type == CGROUP2_SUPER_MAGIC))
		return fd;
	pmc__close(fd);
	errno = ENOENT;
	return -1;
}

/* @root has room for PATH_MAX bytes. */
static bool find_root(char *root)
{
	defer_cancellation();
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char line[2 * PATH_MAX];
	struct mntent mount;
	bool found = false;

	if (!mounts)
		return false;
	while (!found && getmntent_r(mounts, &mount, line, sizeof(line)))
		found = !strcmp(mount.mnt_type, "cgroup2") &&
			memccpy(root, mount.mnt_dir, '\0', PATH_MAX);
	endmntent(mounts);
	return found;
}

static int open_below_root(const char *name)
{
	char root[PATH_MAX], path[PATH_MAX];
	int fd = -1;

	if (!find_root(root))
		return pmc__fail(ENOENT, PMC_REASON_NOT_A_CGROUP,
				 "cannot count the cgroup '%.200s': cgroup v2 is not mounted; run 'mount -t cgroup2 none DIRECTORY'",
				 name);

	errno = ENAMETOOLONG;
	if (snprintf(path, sizeof(path), "%s/%s", root, name) < (int)sizeof(path))
		fd = open_cgroup(path);
	if (fd >= 0)
		return fd;
	if (errno != ENOENT && errno != ENOTDIR)
		return pmc__fail_system("open the cgroup");
	return pmc__fail(ENOENT, PMC_REASON_NOT_A_CGROUP,
			 "there is no cgroup '%.200s' in %.100s; a process's own follows '0::' in /proc/PID/cgroup",
			 name, root);
}

int pmc_add_cgroup(struct pmc_set *set, const char *name)
{
	int fd, result;

	if (!name || !*name)
		return misuse("a cgroup needs a name; that of the root is /");

	/* /proc/PID/cgroup gives names that start with a slash, and are below the root. */
	fd = *name == '/' ? open_cgroup(name) : -1;
	if (fd < 0)
		fd = open_below_root(name);
	if (fd < 0)
		return -1;

	result = pmc_add_target(set, PMC_TARGET_CGROUP, fd, 0);
	pmc__close(fd);
	return result;
}
