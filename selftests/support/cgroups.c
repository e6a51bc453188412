// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroups.h"
#include "check.h"

int mount_cgroups(void)
{
	must(unshare(CLONE_NEWNS));
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	mkdir(CGROUPS, 0755);
	must(mount("none", CGROUPS, "cgroup2", 0, NULL));
	return must(open(CGROUPS, O_RDONLY | O_CLOEXEC));
}

int make_cgroup(int parent, const char *name)
{
	check(!mkdirat(parent, name, 0755) || errno == EEXIST);
	return must(openat(parent, name, O_RDONLY | O_CLOEXEC));
}

int open_members(int cgroup)
{
	return must(openat(cgroup, "cgroup.procs", O_WRONLY | O_CLOEXEC));
}

int try_move(int cgroup, pid_t pid)
{
	int members = openat(cgroup, "cgroup.procs", O_WRONLY | O_CLOEXEC);
	char text[16];
	int error = members < 0 || write(members, text, sprintf(text, "%d", pid)) < 0 ? errno : 0;

	close(members);
	return error;
}

void move_to(int cgroup, pid_t pid)
{
	check(!try_move(cgroup, pid));
}
