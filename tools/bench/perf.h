/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BENCH_PERF_H
#define BENCH_PERF_H

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util.h"

static inline int open_perf_event(struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
				  unsigned long flags)
{
	attr->size = sizeof(*attr);
	return must(syscall(SYS_perf_event_open, attr, pid, cpu, leader,
			    PERF_FLAG_FD_CLOEXEC | flags),
		    "open a perf event");
}

#endif
