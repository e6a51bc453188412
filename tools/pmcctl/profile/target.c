// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "profile/history.h"
#include "profile/jit.h"
#include "profile/target.h"
#include "util/events.h"
#include "util/text.h"

#define DELETED		" (deleted)"
#define STATUS_FIELDS	(STATX_BASIC_STATS | STATX_BTIME)
/* Files are dated by a coarse clock, which can be this far behind. */
#define CLOCK_LAG_NS	(100 * NSEC_PER_MSEC)

struct target_process {
	uint64_t pid;
	uint64_t inner_pid;	/* in its own namespace */
	uint64_t start;
	const char *root;	/* NULL if it had ended before it could be looked at */
	uint64_t last_list;	/* the time of the last mappings at which it was looked at */
	bool sampled;		/* since the last poll */
	bool has_dump, has_map;
};

struct runtime_file {
	struct jit_file jit;
	struct target_process *process;
	bool is_dump;
};

static struct target {
	struct pmc_writer *writer;
	uint64_t start;
	bool foreign_proc;
	struct hash processes, files;
	struct hash roots;		/* by mount and inode */
	struct index runtime_files;	/* by pid and inode, in the order of finding */
	struct hash known_runtime_files;
	struct index sampled;
	struct index descriptors;
} target;

bool is_anonymous(const char *path)
{
	return !fnmatch("/memfd:*", path, 0) || !fnmatch("/SYSV*" DELETED, path, 0) ||
	       !fnmatch("/dev/zero*", path, 0) || !strcmp(path, "/anon_hugepage" DELETED);
}

size_t undeleted_length(const char *path)
{
	return strlen(path) - (fnmatch("*" DELETED, path, 0) ? 0 : strlen(DELETED));
}

static int hold(int fd)
{
	index_add(&target.descriptors, KEY(fd, 0), NULL);
	return fd;
}

/* A time of another clock as CLOCK_MONOTONIC, or 0 if that had not begun. */
static uint64_t monotonic(clockid_t clock, int64_t seconds, int64_t nanoseconds)
{
	long double age;
	struct timespec now;

	clock_gettime(clock, &now);
	age = ((long double)now.tv_sec - seconds) * NSEC_PER_SEC + (now.tv_nsec - nanoseconds);
	return MIN(MAX(now_ns() - age, 0), INT64_MAX);
}

static uint64_t file_time(struct statx_timestamp time)
{
	return monotonic(CLOCK_REALTIME, time.tv_sec, time.tv_nsec);
}

/* The last number in the line that begins with @label, or 0. */
static uint64_t proc_number(const char *path, const char *label)
{
	FILE *file = fopen(path, "re");
	uint64_t number = 0;
	size_t capacity = 0;
	char *line = NULL;

	if (!file)
		return 0;
	while (getline(&line, &capacity, file) > 0)
		if (!strncmp(line, label, strlen(label)))
			number = strtoull(strrchr(line, '\t'), NULL, 10);
	free(line);
	fclose(file);
	return number;
}

/* Holds the directory, so that it outlives the process. Returns NULL if it cannot be opened. */
static const char *hold_root(const char *path, bool own)
{
	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat status = {};
	const char *root;
	struct key key;

	if (fd < 0)
		return NULL;
	fstat(fd, &status);
	key = KEY(proc_number(intern_format("/proc/self/fdinfo/%d", fd), "mnt_id:\t"),
		  status.st_ino);
	root = hash_get(&target.roots, key);
	if (root) {
		close(fd);
		return root;
	}
	hold(fd);
	return hash_put(&target.roots, key,
			(void *)(own ? intern("") : intern_format("/proc/self/fd/%d", fd)));
}

bool proc_is_foreign(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) < 0 || atoi(self) != getpid();
}

void target_begin(struct pmc_writer *writer, uint64_t start_ns)
{
	for (size_t i = 0; i < target.descriptors.count; i++)
		close(target.descriptors.entries[i].key.major);
	target = (struct target){ .writer = writer, .start = start_ns };
	target.foreign_proc = proc_is_foreign();
	hold_root("/", true);
}

uint64_t inner_pid(uint64_t pid)
{
	return proc_number(intern_format("/proc/%" PRIu64 "/status", pid), "NSpid:\t") ?: pid;
}

static void read_start(struct target_process *process)
{
	char *line = read_line("/proc/%" PRIu64 "/stat", process->pid);
	const char *field = line ? strrchr(line, ')') : NULL;

	/* The name is the second field, and the start, in clock ticks, the 22nd. */
	for (int i = 2; field && i < 22; i++)
		field = strchr(field + 1, ' ');
	if (field)
		process->start = monotonic(CLOCK_BOOTTIME, 0, strtoull(field, NULL, 10) *
					   (NSEC_PER_SEC / sysconf(_SC_CLK_TCK)));
	free(line);
}

static void look_at(struct target_process *process)
{
	const char *path = intern_format("/proc/%" PRIu64 "/root", process->pid);
	const char *root = target.foreign_proc ? NULL : hold_root(path, false);

	if (!root)
		return;
	process->root = root;
	process->inner_pid = inner_pid(process->pid);
	read_start(process);
}

static struct target_process *process_of(uint64_t pid)
{
	struct target_process *process = hash_obtain(&target.processes, KEY(pid, 0),
						     sizeof(*process));

	if (!process->inner_pid && pid) {
		*process = (struct target_process){ .pid = pid, .inner_pid = pid,
						    .start = target.start };
		look_at(process);
	}
	return process;
}

static void note_sampled(struct target_process *process)
{
	if (!process->sampled && process->pid)
		index_add(&target.sampled, KEY(process->pid, 0), process);
	process->sampled = true;
}

void target_note_record(const struct pmc_record *record)
{
	const struct pmc_record_fork *fork = (const void *)record;
	struct target_process *process;

	if (record->tag == PMC_TAG_SAMPLE) {
		note_sampled(process_of(record->pid));
	} else if (record->tag == PMC_TAG_FORK) {
		/* The child has its parent's generated code, and may not live to show its root. */
		note_sampled(process_of(fork->parent));
		process = hash_get(&target.processes, KEY(record->pid, 0));
		if (process)
			process->start = record->time;
	}
}

/* Returns -1 unless the path names a regular file, and one with @inode if that is not 0. */
static int open_inode(const char *path, uint64_t inode, struct statx *status)
{
	int fd = open_regular(path);

	if (fd < 0 && (errno == ENOMEM || errno == EMFILE || errno == ENFILE))
		fail(EXIT_TROUBLE, "cannot open the files of the sampled processes: %m");
	if (fd < 0 || (!statx(fd, "", AT_EMPTY_PATH, STATUS_FIELDS, status) &&
		       (!inode || status->stx_ino == inode)))
		return fd;
	close(fd);
	return -1;
}

static void follow(struct target_process *process, int fd, const struct statx *status,
		   const char *path, bool is_dump)
{
	struct key key = KEY(process->pid, status->stx_ino);
	struct runtime_file *file;

	if (hash_get(&target.known_runtime_files, key)) {
		close(fd);
		return;
	}
	file = hash_obtain(&target.known_runtime_files, key, sizeof(*file));
	file->jit = (struct jit_file){ intern(path), hold(fd), .last_look = process->start };
	file->process = process;
	file->is_dump = is_dump;
	index_add(&target.runtime_files, key, file);
}

static void look_for_map(struct target_process *process)
{
	const char *path = intern_format(PERF_MAP_PATH, process->inner_pid);
	struct statx status;
	int fd = open_inode(intern_format("%s%s", process->root ?: "", path), 0, &status);

	if (fd < 0)
		return;
	/* An earlier process with the same pid may have left it behind. */
	if (file_time(status.stx_mtime) + CLOCK_LAG_NS < process->start)
		close(fd);
	else
		follow(process, fd, &status, path, false);
}

void target_poll(void)
{
	for (size_t i = 0; i < target.sampled.count; i++) {
		struct target_process *process = (void *)target.sampled.entries[i].value;

		process->sampled = false;
		look_for_map(process);
	}
	target.sampled.count = 0;
	for (size_t i = 0; i < target.runtime_files.count; i++)
		jit_look(&((struct runtime_file *)target.runtime_files.entries[i].value)->jit);
}

const struct target_file *target_file(const char *path, uint64_t inode)
{
	return hash_get(&target.files, KEY(intern(path), inode));
}

static bool try_path(struct target_file *file, const char *root, const char *path)
{
	file->fd = open_inode(path, file->inode, &file->status);
	file->root = root;
	return file->fd >= 0;
}

static bool try_root(struct target_file *file, const char *root)
{
	return try_path(file, root, intern_format("%s%s", root, file->path));
}

/* Only the file's inode number shows whether a path still leads to it. */
static bool find_file(struct target_file *file, const struct target_process *process,
		      const struct pmc_record_map *map)
{
	const char *path = intern_format("%.*s", (int)undeleted_length(file->path), file->path);
	const struct target_file *before_deletion = target_file(path, file->inode);
	const char *root = process->root ?: intern("");

	if (before_deletion && before_deletion->fd >= 0)
		return try_path(file, root, intern_format("/proc/self/fd/%d", before_deletion->fd));
	/* The first of these needs CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE. */
	return try_path(file, root, intern_format("/proc/%" PRIu64 "/map_files/%llx-%llx",
						  process->pid, map->head.site,
						  map->head.site + map->length)) ||
	       try_root(file, root) ||
	       try_path(file, root, intern_format("/proc/%" PRIu64 "/exe", process->pid)) ||
	       try_root(file, intern(""));
}

static bool find_in_any_root(struct target_file *file)
{
	const char **roots = hash_values(&target.roots);
	bool found = false;

	for (size_t i = 0; !found && i < target.roots.count; i++)
		found = try_root(file, roots[i]);
	free(roots);
	return found;
}

/* Every 64-bit process has the same vDSO as pmcctl. */
static bool copy_vdso(struct target_file *file)
{
	const Elf64_Ehdr *header = (void *)getauxval(AT_SYSINFO_EHDR);
	ssize_t size = header ? header->e_shoff + header->e_shnum * header->e_shentsize : 0;

	file->fd = memfd_create("vdso", MFD_CLOEXEC);
	if (file->fd < 0 || write(file->fd, header, size) != size)
		fail(EXIT_TROUBLE, "cannot copy the vDSO: %m");
	file->root = intern("");
	return !statx(file->fd, "", AT_EMPTY_PATH, STATUS_FIELDS, &file->status);
}

static void read_id(int fd, struct pmc_record_build_id *record)
{
	Elf *elf;

	libdw_load();
	elf = DW(dwelf_elf_begin)(fd);
	read_build_id(elf, record);
	DW(elf_end)(elf);
}

static void keep_file(struct target_file *file)
{
	hold(file->fd);
	file->problem = NULL;
	file->id.head = (struct pmc_record){ .tag = PMC_TAG_BUILD_ID, .time = file->first_mapped };
	file->id.inode = file->inode;
	read_id(file->fd, &file->id);
	if (file->id.length && *file->path == '/')
		checked(pmc_writer_add_text(target.writer, &file->id.head, file->path));
}

/* Say so at once, or the report of a recording that is killed would trust the path. */
static void set_problem(struct target_file *file, const char *problem)
{
	struct pmc_record_object record = {
		.head = { .tag = PMC_TAG_OBJECT, .time = now_ns() },
		.inode = file->inode,
		.state = PMC_OBJECT_UNREAD,
	};

	if (!file->problem)
		checked(pmc_writer_add_text(target.writer, &record.head, file->path));
	file->problem = problem;
	file->fd = -1;
}

static void give_up(struct target_file *file, const char *problem)
{
	set_problem(file, problem);
	file->given_up = true;
}

static bool same_content(const struct statx *a, const struct statx *b)
{
	return a->stx_size == b->stx_size && a->stx_mtime.tv_sec == b->stx_mtime.tv_sec &&
	       a->stx_mtime.tv_nsec == b->stx_mtime.tv_nsec;
}

/* A file that is made anew often gets the inode number of the one that it replaces. */
static void check_age(struct target_file *file)
{
	uint64_t written = file_time(file->status.stx_mtime);

	if (file->status.stx_mask & STATX_BTIME)
		written = MAX(written, file_time(file->status.stx_btime));
	if (written > file->first_mapped && written <= now_ns())
		give_up(file, "it was rewritten while it was being recorded");
}

static void check_other_root(struct target_file *file, const char *root)
{
	struct statx status;

	if (!statx(AT_FDCWD, intern_format("%s%s", root, file->path), 0, STATUS_FIELDS, &status) &&
	    status.stx_ino == file->inode && !same_content(&status, &file->status))
		give_up(file, "two different files had this path and inode number");
}

static const char *why_not_found(const struct target_file *file)
{
	static const char *const reasons[] = {
		"record could not open it as its process saw it; the process may have ended too soon",
		"it had been deleted; record can then read it only while its process lives, and a library only with CAP_SYS_ADMIN",
	};
	bool deleted = file->path[undeleted_length(file->path)];

	return reasons[deleted];
}

static void note_file(const struct target_process *process, const struct pmc_record_map *map,
		      const char *path)
{
	struct target_file *file = hash_obtain(&target.files, KEY(path, map->inode), sizeof(*file));

	if (!file->path)
		*file = (struct target_file){ path, map->inode, -1, .first_mapped = UINT64_MAX };
	file->first_mapped = MIN(file->first_mapped, map->head.time);
	if (file->given_up)
		return;
	if (file->fd >= 0) {
		if (process->root && process->root != file->root && *path == '/')
			check_other_root(file, process->root);
	} else if (*path == '/' ? find_file(file, process, map) ||
				  (!file->problem && find_in_any_root(file)) : copy_vdso(file)) {
		keep_file(file);
	} else {
		set_problem(file, why_not_found(file));
	}
}

void target_note_mapping(const struct pmc_record_map *map, const char *path)
{
	struct target_process *process = process_of(map->head.pid);
	struct target_file dump = { .path = path, .inode = map->inode };

	if (*path != '/' && strcmp(path, VDSO))
		return;
	/* A container's first process changes its root just before it runs another program. */
	if (process->last_list != map->head.time)
		look_at(process);
	process->last_list = map->head.time;
	/* A runtime maps its jitdump file only to show where that is. */
	if (fnmatch("jit-*.dump*", base_name(path), 0))
		note_file(process, map, intern(path));
	else if (find_file(&dump, process, map))
		follow(process, dump.fd, &dump.status, path, true);
}

static void check_file(struct target_file *file)
{
	struct pmc_record_build_id id = {};
	struct statx status;

	if (file->fd < 0 && !file->given_up && find_in_any_root(file))
		keep_file(file);
	if (file->fd < 0 || *file->path != '/' || is_anonymous(file->path))
		return;
	check_age(file);
	if (file->fd < 0 || (!statx(file->fd, "", AT_EMPTY_PATH, STATUS_FIELDS, &status) &&
			     same_content(&status, &file->status)))
		return;
	read_id(file->fd, &id);
	if (!id.length || memcmp(id.id, file->id.id, sizeof(id.id)))
		give_up(file, "it was rewritten while it was being recorded");
}

static void read_runtime_file(const struct runtime_file *file)
{
	struct target_process *process = file->process;
	struct symbols symbols = {};

	if (file->is_dump)
		jit_read_dump(&file->jit, &symbols);
	else
		jit_read_map(&file->jit, &symbols);
	process->has_dump |= file->is_dump && symbols.all.count;
	process->has_map |= !file->is_dump;
	for (size_t i = 0; i < symbols.all.count; i++) {
		history_add_generated(process->pid, symbols.all.entries[i].value);
		free((void *)symbols.all.entries[i].value);
	}
	free(symbols.all.entries);
}

/* A jitdump file has exact times, so a process that has one does without its map. */
static void read_runtime_files(bool dumps)
{
	for (size_t i = 0; i < target.runtime_files.count; i++) {
		const struct runtime_file *file = target.runtime_files.entries[i].value;

		if (dumps ? file->is_dump : !file->is_dump && !file->process->has_dump)
			read_runtime_file(file);
	}
}

/* Keeps report from a map that has been read already, or that is another process's. */
static void settle_map(const struct target_process *process)
{
	struct pmc_record_generated record = {
		.head = { .tag = PMC_TAG_GENERATED, .time = target.start, .pid = process->pid },
	};

	if (!process->has_dump && !process->has_map &&
	    access(intern_format(PERF_MAP_PATH, process->pid), F_OK))
		return;
	checked(pmc_writer_add_text(target.writer, &record.head, ""));
	history_add_generated(process->pid, &(struct symbol){});
}

void target_finish(void)
{
	struct target_process **processes = hash_values(&target.processes);
	struct target_file **files = hash_values(&target.files);

	for (size_t i = 0; i < target.files.count; i++)
		check_file(files[i]);
	for (size_t i = 0; i < target.processes.count; i++)
		note_sampled(processes[i]);
	target_poll();
	read_runtime_files(true);
	read_runtime_files(false);
	for (size_t i = 0; i < target.processes.count; i++)
		settle_map(processes[i]);
	free(processes);
	free(files);
}
