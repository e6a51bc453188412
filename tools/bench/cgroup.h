/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one cgroup that the benchmark counts. */
#ifndef BENCH_CGROUP_H
#define BENCH_CGROUP_H

#include "util.h"

void make_cgroup(void);
void remove_cgroup(void);

/* A descriptor of its directory. */
int cgroup_descriptor(void);
/* Move a process there, or with 0 the caller's. */
void enter_cgroup(pid_t pid);

#endif
