/* SPDX-License-Identifier: GPL-2.0-only */
/* Cgroups of version 2, by descriptors of their directories. */
#ifndef PMC_SUPPORT_CGROUPS_H
#define PMC_SUPPORT_CGROUPS_H

#include <sys/types.h>

#define CGROUPS		"/run/cgroups"

/* Mount them at CGROUPS for the caller and its children alone, and return the root. */
int mount_cgroups(void);

/* Make a cgroup below @parent, unless it is there, and open it. */
int make_cgroup(int parent, const char *name);

/* Its file cgroup.procs, for writing. */
int open_members(int cgroup);

/* Move a process, or with 0 the caller. The first returns 0 or the errno. */
int try_move(int cgroup, pid_t pid);
void move_to(int cgroup, pid_t pid);

#endif /* PMC_SUPPORT_CGROUPS_H */
