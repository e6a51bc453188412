// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup.h"
#include "meter.h"

#define ROOT	"/sys/fs/cgroup"
#define CGROUP	ROOT "/pmc-bench"

static void write_file(const char *path, const char *text)
{
	int fd = must(open(path, O_WRONLY | O_CLOEXEC), "open a cgroup's file");

	must(dprintf(fd, "%s", text), "write a cgroup's file");
	close(fd);
}

void make_cgroup(void)
{
	/* Linux 6.1 gives perf its part of a cgroup only once some controller has been enabled. */
	if (in_test_machine()) {
		must(mount("none", ROOT, "cgroup2", 0, NULL), "mount cgroup v2");
		write_file(ROOT "/cgroup.subtree_control", "+pids");
	}
	must(mkdir(CGROUP, 0755) && errno != EEXIST ? -1 : 0, "make " CGROUP);
}

void remove_cgroup(void)
{
	must(rmdir(CGROUP), "remove " CGROUP);
}

int cgroup_descriptor(void)
{
	return must(open(CGROUP, O_RDONLY | O_CLOEXEC), "open " CGROUP);
}

void enter_cgroup(pid_t pid)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", pid);
	write_file(CGROUP "/cgroup.procs", text);
}
