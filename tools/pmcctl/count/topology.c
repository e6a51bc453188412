// SPDX-License-Identifier: GPL-2.0-or-later
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "count/topology.h"
#include "util/lookup.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu/cpu%d/"

/* A group's row has this as its serial, so that rows sort by socket, then die, then core. */
union group {
	struct {
		uint16_t core, die, socket, node;
	};
	uint64_t serial;
};

/* Shown as -1, like perf's. */
#define UNKNOWN UINT16_MAX

static uint16_t read_id(int cpu, const char *name)
{
	char *text = read_line(CPU_DIRECTORY "topology/%s", cpu, name);
	uint16_t id = text ? atoi(text) : UNKNOWN;

	free(text);
	return id;
}

/* A kernel without NUMA lists no node, and has one. */
static uint16_t read_node(int cpu)
{
	char *pattern = format(CPU_DIRECTORY "node[0-9]*", cpu);
	uint16_t node = 0;
	glob_t found;

	if (!glob(pattern, 0, NULL, &found)) {
		node = atoi(strrchr(found.gl_pathv[0], '/') + strlen("/node"));
		globfree(&found);
	}
	free(pattern);
	return node;
}

static union group read_group(int cpu, enum split split)
{
	if (split == SPLIT_NODES)
		return (union group){ .node = read_node(cpu) };
	return (union group){
		.socket = read_id(cpu, "physical_package_id"),
		.die = split <= SPLIT_DIES ? read_id(cpu, "die_id") : 0,
		.core = split == SPLIT_CORES ? read_id(cpu, "core_id") : 0,
	};
}

static union group group_of(int cpu, enum split split)
{
	static struct hash groups;
	union group *group = hash_get(&groups, KEY(cpu, split));

	/* A CPU that was offline at the last look may have come online since. */
	if (!group || group->socket == UNKNOWN) {
		group = hash_obtain(&groups, KEY(cpu, split), sizeof(*group));
		*group = read_group(cpu, split);
	}
	return *group;
}

void topology_read(enum split split)
{
	for (int cpu = get_nprocs_conf() - 1; cpu >= 0; cpu--)
		group_of(cpu, split);
}

static bool is_elsewhere(const struct count *count)
{
	return count->status == PMC_STATUS_NOT_COUNTED &&
	       count->reason == PMC_REASON_OTHER_CORE_TYPE;
}

/* As in the driver's totals, CPUs of a core type that lacks the event leave the sum partial. */
static struct count add_cpu(struct count a, struct count b)
{
	const struct count nothing = count_mark(count_exact(0), PMC_STATUS_PARTIAL,
						PMC_REASON_OTHER_CORE_TYPE);
	struct count *elsewhere = is_elsewhere(&a) ? &a : &b;
	uint64_t enabled_ns = elsewhere->enabled_ns;

	if (is_elsewhere(&a) != is_elsewhere(&b)) {
		*elsewhere = nothing;
		elsewhere->enabled_ns = enabled_ns;
	}
	return count_add(a, b);
}

struct snapshot topology_add_up(const struct snapshot *cpus, enum split split)
{
	struct snapshot sums = { .nr_counts = cpus->nr_counts, .elapsed_ns = cpus->elapsed_ns };

	for (const struct row *cpu = cpus->rows; cpu < cpus->rows + cpus->nr_rows; cpu++) {
		struct row like = {
			.target = { .cpu = -1, .serial = group_of(cpu->target.cpu, split).serial },
		};
		struct row *sum = sums.rows;

		while (sum < sums.rows + sums.nr_rows && sum->target.serial != like.target.serial)
			sum++;
		if (sum == sums.rows + sums.nr_rows)
			sum = snapshot_add_row(&sums, &like);
		for (size_t i = 0; i < sums.nr_counts; i++)
			sum->counts[i] = sum->nr_cpus ? add_cpu(sum->counts[i], cpu->counts[i]) :
							cpu->counts[i];
		sum->nr_cpus++;
	}
	snapshot_sort(&sums);
	return sums;
}

const char *split_key(enum split split)
{
	static const char *const keys[] = {
		[SPLIT_THREADS] = "thread",
		[SPLIT_CPUS] = "cpu",
		[SPLIT_CORES] = "core",
		[SPLIT_DIES] = "die",
		[SPLIT_SOCKETS] = "socket",
		[SPLIT_NODES] = "node",
	};

	return keys[split];
}

char *row_name(const struct row *row, enum split split)
{
	union group group = { .serial = row->target.serial };

	switch (split) {
	case SPLIT_THREADS:
		return format("%s-%d", row->target.comm, row->target.tid);
	case SPLIT_CPUS:
		return format("CPU%d", row->target.cpu);
	case SPLIT_CORES:
		return format("S%hd-D%hd-C%hd", group.socket, group.die, group.core);
	case SPLIT_DIES:
		return format("S%hd-D%hd", group.socket, group.die);
	case SPLIT_SOCKETS:
		return format("S%hd", group.socket);
	case SPLIT_NODES:
		return format("N%hd", group.node);
	default:
		return NULL;
	}
}
