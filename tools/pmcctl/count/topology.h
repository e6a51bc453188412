/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adding the rows of CPUs up by core, die, socket or node, and perf's names for rows. */
#ifndef PMCCTL_TOPOLOGY_H
#define PMCCTL_TOPOLOGY_H

#include "count/counts.h"

/* Call before counting. Linux no longer says where a CPU is once it has gone offline. */
void topology_read(enum split split);
/* A new snapshot, with a row for each group of the CPUs in @cpus. */
struct snapshot topology_add_up(const struct snapshot *cpus, enum split split);

/* perf's JSON key for a row's name, such as "cpu" or "socket"; NULL for SPLIT_NONE. */
const char *split_key(enum split split);
/* Allocated text such as "CPU0", "S0-D0-C1" or "comm-tid"; NULL for SPLIT_NONE. */
char *row_name(const struct row *row, enum split split);

#endif
