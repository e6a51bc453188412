// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/binary.h"
#include "profile/recording.h"
#include "profile/symbols.h"
#include "util/events.h"

/* How often /proc is asked about one process. */
#define LOOK_AGAIN_NS	(250 * NSEC_PER_MSEC)

struct sampled_process {
	uint64_t pid;
	bool has_spool;
	bool has_mappings;	/* from the driver */
	uint64_t look_for_spool_at, look_for_mappings_at;
	char *mappings;		/* the executable lines of its maps file, as last written */
};

static void add(struct recording *recording, const struct pmc_record *record)
{
	summary_add(&recording->summary, record);
	checked(pmc_writer_add(recording->writer, record));
}

static void add_text(struct recording *recording, const struct pmc_record *record, const char *text)
{
	checked(pmc_writer_add_text(recording->writer, record, text));
}

void recording_begin(struct recording *recording, const char *path, const char *event,
		     uint64_t period)
{
	struct pmc_record_event record = {
		.head = { .tag = PMC_TAG_EVENT, .time = recording->start_ns },
		.period = period,
	};

	recording->writer = checked_object(pmc_writer_open(path));
	recording->summary.event = event;
	recording->summary.period = period;
	add_text(recording, &record.head, event);
}

static void add_build_id(struct recording *recording, const struct pmc_record_map *map,
			 const char *path)
{
	struct pmc_record_build_id record = {
		.head = { .tag = PMC_TAG_BUILD_ID, .time = map->head.time },
		.inode = map->inode,
	};
	struct key file = KEY(intern(path), map->inode);
	char *as_seen;

	if (*path != '/' || hash_get(&recording->files, file))
		return;
	hash_put(&recording->files, file, recording);
	/* In a container, the same path leads to another file. */
	as_seen = format("/proc/%llu/root%s", map->head.pid, path);
	if (read_build_id(as_seen, &record) || read_build_id(path, &record))
		add_text(recording, &record.head, path);
	free(as_seen);
}

/* Returns the line's path if it is of an executable file or the vDSO. */
static const char *parse_mapping(char *line, struct pmc_record_map *map)
{
	unsigned long long end;
	char executable;
	int path = 0;

	if (sscanf(line, "%llx-%llx %*2c%c%*c %llx %*s %llu %n", &map->head.site, &end, &executable,
		   &map->offset, &map->inode, &path) != 5 || executable != 'x')
		return NULL;
	line[strcspn(line, "\n")] = '\0';
	map->length = end - map->head.site;
	return line[path] == '/' || !strcmp(line + path, "[vdso]") ? line + path : NULL;
}

static char *read_executable_mappings(uint64_t pid)
{
	FILE *maps = fopen(intern_format("/proc/%" PRIu64 "/maps", pid), "re"), *lines;
	char *line = NULL, *result = NULL;
	size_t room = 0, length;
	struct pmc_record_map map;

	if (!maps)
		return NULL;
	lines = allocated(open_memstream(&result, &length));
	while (getline(&line, &room, maps) > 0)
		if (parse_mapping(line, &map))
			fprintf(lines, "%s\n", line);
	free(line);
	fclose(maps);
	return allocated(fclose(lines) ? NULL : result);
}

/* The driver lists a process's mappings only after a sample in user mode, which may never come. */
static void add_mappings(struct recording *recording, struct sampled_process *process)
{
	struct pmc_record_map map = {
		.head = { .tag = PMC_TAG_MAP, .time = now_ns(), .pid = process->pid },
	};
	char *lines = read_executable_mappings(process->pid), *rest;

	if (lines && (!process->mappings || strcmp(lines, process->mappings))) {
		free(process->mappings);
		process->mappings = format("%s", lines);
		for (char *line = strtok_r(lines, "\n", &rest); line;
		     line = strtok_r(NULL, "\n", &rest)) {
			const char *path = parse_mapping(line, &map);

			add_text(recording, &map.head, path);
			add_build_id(recording, &map, path);
		}
	}
	free(lines);
}

static struct sampled_process *process_of(struct recording *recording, uint64_t pid)
{
	struct sampled_process *process = hash_obtain(&recording->processes, KEY(pid, 0),
						      sizeof(*process));

	process->pid = pid;
	return process;
}

static bool is_due(uint64_t *next, uint64_t time)
{
	if (time < *next)
		return false;
	*next = now_ns() + LOOK_AGAIN_NS;
	return true;
}

static void note_kernel_address(struct recording *recording, uint64_t address)
{
	if (is_kernel_address(address) && !hash_get(&recording->kernel_addresses, KEY(address, 0)))
		hash_put(&recording->kernel_addresses, KEY(address, 0), (void *)address);
}

static void follow_sample(struct recording *recording, const struct pmc_record_sample *sample)
{
	struct sampled_process *process = process_of(recording, sample->head.pid);
	size_t depth = sample_depth(sample);
	uint64_t time = sample->head.time;

	note_kernel_address(recording, sample->head.site);
	for (size_t i = 0; i < depth; i++)
		note_kernel_address(recording, sample->callers[i] - 1);
	if (!process->has_spool && (sample->bytecode || !process->look_for_spool_at) &&
	    is_due(&process->look_for_spool_at, time))
		process->has_spool = spools_adopt(&recording->spools, process->pid);
	if (!process->has_mappings && sample->head.flags & PMC_RECORD_KERNEL && depth &&
	    !is_kernel_address(sample->callers[depth - 1]) &&
	    is_due(&process->look_for_mappings_at, time))
		add_mappings(recording, process);
}

static void follow(struct recording *recording, const struct pmc_record *record)
{
	const struct pmc_record_map *map = (const void *)record;
	struct sampled_process *process;

	switch (record->tag) {
	case PMC_TAG_SAMPLE:
		follow_sample(recording, (const void *)record);
		break;
	case PMC_TAG_MAP:
		process_of(recording, record->pid)->has_mappings = true;
		add_build_id(recording, map, map->path);
		break;
	case PMC_TAG_FORK:
	case PMC_TAG_EXEC:
		process = hash_get(&recording->processes, KEY(record->pid, 0));
		if (process) {
			free(process->mappings);
			*process = (struct sampled_process){ .pid = record->pid };
		}
		break;
	}
}

void recording_drain(struct recording *recording, struct pmc_rings *rings)
{
	const struct pmc_record *record;

	while (checked(pmc_rings_next(rings, &record))) {
		add(recording, record);
		follow(recording, record);
	}
	checked(pmc_writer_flush(recording->writer));
}

/* The kernel moves at each boot, so its names go into the profile. */
static void add_kernel_symbols(struct recording *recording)
{
	void **addresses = hash_values(&recording->kernel_addresses);
	static struct symbols symbols;
	static struct hash added;

	if (recording->kernel_addresses.count && !symbols_read_kernel(&symbols))
		warnx("kernel.kptr_restrict hides the kernel's functions, so they go unnamed");
	for (size_t i = 0; i < recording->kernel_addresses.count; i++) {
		const struct symbol *symbol = symbols_find(&symbols, (uintptr_t)addresses[i]);
		struct pmc_record_symbol record = {
			.head = { .tag = PMC_TAG_SYMBOL, .flags = PMC_RECORD_KERNEL },
		};

		if (!symbol || hash_get(&added, KEY(symbol, 0)))
			continue;
		hash_put(&added, KEY(symbol, 0), recording);
		record.head.time = recording->start_ns;
		record.head.site = symbol->start;
		record.length = symbol->end - symbol->start;
		add_text(recording, &record.head, symbol->name);
	}
	free(addresses);
}

static void add_spools(struct recording *recording)
{
	struct sampled_process **processes = hash_values(&recording->processes);

	for (size_t i = 0; i < recording->processes.count; i++)
		if (!processes[i]->has_spool)
			spools_adopt(&recording->spools, processes[i]->pid);
	free(processes);
	spools_copy(&recording->spools, recording->writer, recording->start_ns);
}

void recording_end(struct recording *recording, const struct pmc_reading *total)
{
	struct pmc_record_total record = {
		.head.tag = PMC_TAG_TOTAL,
		.head.size = sizeof(record),
		.head.flags = total->status == PMC_STATUS_EXACT ? 0 : PMC_RECORD_ESTIMATED,
		.head.time = now_ns(),
		.value = total->value,
		.status = total->status,
		.reason = total->reason,
	};

	add_spools(recording);
	add_kernel_symbols(recording);
	add(recording, &record.head);
	checked(pmc_writer_close(recording->writer));
}
