// SPDX-License-Identifier: GPL-2.0-or-later
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/carry.h"
#include "profile/recording.h"
#include "profile/symbols.h"
#include "profile/target.h"
#include "util/events.h"

/* The least time between two reads of the same process's files in /proc. */
#define PROC_RETRY_NS	(250 * NSEC_PER_MSEC)

/* A memory file in which a runtime leaves the names of its methods, and its own records. */
struct spool {
	int fd;
	ino_t inode;
	struct hash outer_pids;		/* by the pid that a process has in its own namespace */
};

struct sampled_process {
	uint64_t pid;
	bool has_spool;
	bool has_mappings;	/* from the driver */
	uint64_t next_spool_check, next_maps_check;
	char *mappings;		/* the executable lines of its maps file, as last written */
};

/* Takes the descriptor over. */
static struct spool *keep_spool(struct recording *recording, int fd)
{
	struct stat status = {};
	struct spool *spool;

	fstat(fd, &status);
	for (size_t i = 0; i < recording->nr_spools; i++) {
		if (recording->spools[i]->inode == status.st_ino) {
			close(fd);
			return recording->spools[i];
		}
	}
	spool = new_array(1, sizeof(*spool));
	spool->fd = fd;
	spool->inode = status.st_ino;
	*APPEND(recording->spools, recording->nr_spools) = spool;
	return spool;
}

void recording_offer_spool(struct recording *recording)
{
	static const struct pmc_file_header header = {
		.magic = PMC_FILE_MAGIC, .version = PMC_FILE_VERSION, .size = sizeof(header),
	};
	int fd = memfd_create(PMC_SPOOL_NAME, MFD_CLOEXEC);

	if (fd < 0 || write(fd, &header, sizeof(header)) != sizeof(header) ||
	    setenv(PMC_SPOOL_VARIABLE, intern_format("/proc/%d/fd/%d", getpid(), fd), true))
		fail(EXIT_TROUBLE, "cannot make a spool for runtimes' records: %m");
	keep_spool(recording, fd);
}

static bool is_spool(int directory, const char *name)
{
	char link[sizeof(PMC_SPOOL_LINK) + 1] = "";

	return readlinkat(directory, name, link, sizeof(link) - 1) > 0 &&
	       !strcmp(link, PMC_SPOOL_LINK);
}

static int open_spool_of(uint64_t pid)
{
	char *path = format("/proc/%" PRIu64 "/fd", pid);
	DIR *descriptors = opendir(path);
	struct dirent *entry;
	int fd = -1;

	free(path);
	if (!descriptors)
		return -1;
	while (fd < 0 && (entry = readdir(descriptors)))
		if (is_spool(dirfd(descriptors), entry->d_name))
			fd = openat(dirfd(descriptors), entry->d_name, O_PATH | O_CLOEXEC);
	closedir(descriptors);
	/* Check again: the process may have reused the descriptor since the readlink. */
	if (fd < 0 || is_spool(AT_FDCWD, intern_format("/proc/self/fd/%d", fd)))
		return fd;
	close(fd);
	return -1;
}

/* Holds a process's spool open, so that it outlives the process. False if it has none. */
static bool adopt_spool(struct recording *recording, uint64_t pid)
{
	int fd = open_spool_of(pid);
	uint64_t *outer;

	if (fd < 0)
		return false;
	outer = hash_obtain(&keep_spool(recording, fd)->outer_pids, KEY(inner_pid(pid), 0),
			    sizeof(*outer));
	*outer = pid;
	return true;
}

static uint64_t outer_pid(const struct spool *spool, uint64_t pid)
{
	const uint64_t *outer = hash_get(&spool->outer_pids, KEY(pid, 0));

	return outer ? *outer : pid;
}

/*
 * A spool is written by the profiled process, which must not be able to forge samples or kernel
 * symbols. Its forks are needed only from before @start, when the driver began to record them.
 */
static bool is_accepted(const struct pmc_record *record, uint64_t start)
{
	if (record->tag == PMC_TAG_FORK)
		return record->time < start;
	if (record->tag == PMC_TAG_SYMBOL)
		return !(record->flags & PMC_RECORD_KERNEL);
	return record->tag >= PMC_TAG_METHOD;
}

static void copy_record(const struct spool *spool, const struct pmc_record *record,
			struct pmc_writer *writer)
{
	struct pmc_record *copy = memcpy(new_array(1, record->size), record, record->size);
	struct pmc_record_fork *fork = (void *)copy;

	copy->pid = outer_pid(spool, copy->pid);
	if (copy->tag == PMC_TAG_FORK)
		fork->parent = outer_pid(spool, fork->parent);
	checked(pmc_writer_add(writer, copy));
	free(copy);
}

static void copy_spool(const struct spool *spool, struct pmc_writer *writer, uint64_t start)
{
	struct pmc_reader *reader = pmc_reader_open(intern_format("/proc/self/fd/%d", spool->fd));
	const struct pmc_record *record;
	int result = -1;

	while (reader && (result = pmc_reader_next(reader, &record)) > 0)
		if (is_accepted(record, start))
			copy_record(spool, record, writer);
	if (result < 0 && pmc_error_reason() != PMC_REASON_TRUNCATED)
		warnx("some of a runtime's records are left out: %s", pmc_error());
	pmc_reader_close(reader);
}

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

	recording->writer = carry_open(path, recording->start_ns);
	recording->summary.event = event;
	recording->summary.period = period;
	add_text(recording, &record.head, event);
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
	size_t capacity = 0, length;
	struct pmc_record_map map;

	if (!maps)
		return NULL;
	lines = allocated(open_memstream(&result, &length));
	while (getline(&line, &capacity, maps) > 0)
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
			target_note_mapping(&map, path);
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
	*next = now_ns() + PROC_RETRY_NS;
	return true;
}

static void note_kernel_address(struct recording *recording, uint64_t address)
{
	if (is_kernel_address(address) && !hash_get(&recording->kernel_addresses, KEY(address, 0)))
		hash_put(&recording->kernel_addresses, KEY(address, 0), (void *)address);
}

static void track_sample(struct recording *recording, const struct pmc_record_sample *sample)
{
	struct sampled_process *process = process_of(recording, sample->head.pid);
	size_t depth = sample_depth(sample);
	uint64_t time = sample->head.time;

	note_kernel_address(recording, sample->head.site);
	for (size_t i = 0; i < depth; i++)
		note_kernel_address(recording, sample->callers[i] - 1);
	if (!process->has_spool && (sample->bytecode || !process->next_spool_check) &&
	    is_due(&process->next_spool_check, time))
		process->has_spool = adopt_spool(recording, process->pid);
	if (!process->has_mappings && sample->head.flags & PMC_RECORD_KERNEL && depth &&
	    !is_kernel_address(sample->callers[depth - 1]) &&
	    is_due(&process->next_maps_check, time))
		add_mappings(recording, process);
}

static void track_record(struct recording *recording, const struct pmc_record *record)
{
	const struct pmc_record_map *map = (const void *)record;
	struct sampled_process *process;

	target_note_record(record);
	switch (record->tag) {
	case PMC_TAG_SAMPLE:
		track_sample(recording, (const void *)record);
		break;
	case PMC_TAG_MAP:
		process_of(recording, record->pid)->has_mappings = true;
		target_note_mapping(map, map->path);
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
		track_record(recording, record);
	}
	carry_flush(recording->writer);
}

/* KASLR moves the kernel at each boot, so the sampled functions' names go into the profile. */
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
			adopt_spool(recording, processes[i]->pid);
	free(processes);
	for (size_t i = 0; i < recording->nr_spools; i++)
		copy_spool(recording->spools[i], recording->writer, recording->start_ns);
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
	carry_close(recording->writer);
}
