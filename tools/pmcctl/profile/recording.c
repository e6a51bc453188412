// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "profile/carry.h"
#include "profile/history.h"
#include "profile/libdw.h"
#include "profile/recording.h"
#include "profile/symbols.h"
#include "profile/target.h"
#include "profile/unwind.h"
#include "util/events.h"

/* Drain this often, to read build ids and spools while their files and processes still exist. */
#define DRAIN_NS	(100 * NSEC_PER_MSEC)
/* The least time between two reads of the same process's files in /proc. */
#define PROC_RETRY_NS	(250 * NSEC_PER_MSEC)

struct sampled_process {
	uint64_t pid;
	bool has_spool;
	bool has_mappings;	/* from the driver */
	uint64_t next_spool_check, next_maps_check;
	char *mappings;		/* the executable lines of its maps file, as last written */
};

static void add(struct recording *recording, const struct pmc_record *record)
{
	summary_add(&recording->summary, record);
	checked(pmc_writer_add(recording->writer, record));
}

/* A chain waits for the mappings, which the driver lists only after the sample that needs them. */
static void take(struct recording *recording, const struct pmc_record *record)
{
	bool has_chains = recording->sampler.how.call_graph != CALL_GRAPH_NONE;

	if (has_chains)
		history_add(record);
	if (has_chains && (record->tag == PMC_TAG_SAMPLE || record->tag == PMC_TAG_SNAPSHOT))
		backlog_add(&recording->backlog, record);
	else
		add(recording, record);
}

/* Adds the samples of the backlog's batch to the profile, each with its chain. */
static void add_batch(struct recording *recording)
{
	struct backlog *backlog = &recording->backlog;
	const struct pmc_record_snapshot *snapshot = NULL;
	struct pmc_record_sample *sample;

	history_finish();
	for (size_t offset = 0; offset < backlog->size; offset += sample->head.size) {
		sample = (void *)(backlog->batch + offset);
		if (recording->sampler.how.call_graph == CALL_GRAPH_FP)
			sample->head.flags |= PMC_CHAIN_FLAGS(judge_frame_pointers(sample));
		if (sample->head.tag == PMC_TAG_SAMPLE)
			add(recording, snapshot ? &unwind(sample, snapshot)->head : &sample->head);
		snapshot = sample->head.tag == PMC_TAG_SNAPSHOT ? (void *)sample : NULL;
	}
	backlog->size = 0;
}

static void add_text(struct recording *recording, const struct pmc_record *record, const char *text)
{
	checked(pmc_writer_add_text(recording->writer, record, text));
}

static void begin_file(struct recording *recording, const char *path)
{
	const struct sampling *how = &recording->sampler.how;
	struct pmc_record_event event = {
		.head = { .tag = PMC_TAG_EVENT, .time = recording->start_ns },
		.period = how->rate ? 1 : how->period,
	};
	struct pmc_record_rate rate = {
		.head = { .tag = PMC_TAG_RATE, .size = sizeof(rate), .time = recording->start_ns },
		.rate = how->rate,
	};

	recording->writer = carry_open(path, recording->start_ns);
	recording->summary.event = recording->sampler.event;
	recording->summary.period = event.period;
	add_text(recording, &event.head, recording->sampler.event);
	if (how->rate)
		add(recording, &rate.head);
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

static void add_mapping(struct recording *recording, const struct pmc_record_map *cells,
			const char *path)
{
	size_t size = sizeof(*cells) + roundup(strlen(path) + 1, sizeof(uint64_t));
	struct pmc_record_map *map = memcpy(new_array(1, size), cells, sizeof(*cells));

	map->head.size = size;
	memcpy(map->path, path, strlen(path));
	take(recording, &map->head);
	target_note_mapping(map, path);
	free(map);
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

			add_mapping(recording, &map, path);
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
		process->has_spool = runtimes_adopt_spool(&recording->runtimes, process->pid);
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
	case PMC_TAG_REGION:
		/* The process may have made its spool since its first sample. */
		process = process_of(recording, record->pid);
		if (!process->has_spool && is_due(&process->next_spool_check, record->time))
			process->has_spool = runtimes_adopt_spool(&recording->runtimes,
								  process->pid);
		break;
	case PMC_TAG_MAP:
	case PMC_TAG_MAP_CHANGE:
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

static void drain(struct recording *recording)
{
	const struct pmc_record *record;

	while (checked(pmc_rings_next(recording->sampler.rings, &record))) {
		take(recording, record);
		track_record(recording, record);
	}
	if (recording->sampler.how.call_graph == CALL_GRAPH_DWARF)
		backlog_store(&recording->backlog);
	if (recording->backlog.size)
		add_batch(recording);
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
			runtimes_adopt_spool(&recording->runtimes, processes[i]->pid);
	free(processes);
	runtimes_copy(&recording->runtimes, recording->writer, recording->start_ns);
}

static void end_file(struct recording *recording, const struct pmc_reading *total)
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

	while (backlog_fetch(&recording->backlog))
		add_batch(recording);
	add_spools(recording);
	add_kernel_symbols(recording);
	add(recording, &record.head);
	carry_close(recording->writer);
}

static void start_sampling(struct recording *recording)
{
	recording->start_ns = now_ns();
	checked(pmc_start(recording->sampler.set));
}

void recording_start(struct recording *recording)
{
	libdw_load();
	signal_descriptor();
	runtimes_offer_spool(&recording->runtimes);
	recording->start_ns = now_ns();
	if (!recording->sampler.how.delay_ms)
		start_sampling(recording);
}

/* Returns false if the measurement is over before the delay is. */
static bool wait_for_delay(struct recording *recording, struct command *command, struct pollfd *set)
{
	uint64_t end = now_ns() + recording->sampler.how.delay_ms * NSEC_PER_MSEC;

	if (!recording->sampler.how.delay_ms)
		return true;
	for (uint64_t now; (now = now_ns()) < end;)
		if (!command_poll(command, set, NULL, end - now))
			return false;
	start_sampling(recording);
	return true;
}

void recording_run(struct recording *recording, struct command *command, const char *path)
{
	struct sampler *sampler = &recording->sampler;
	struct pollfd set = { .fd = pmc_get_fd(sampler->set), .events = POLLIN };
	struct pmc_reading total;

	/* Get errors from write(), not signals. The command has started, so it is unaffected. */
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	raise_file_limit();
	begin_file(recording, path);
	if (wait_for_delay(recording, command, &set)) {
		do
			drain(recording);
		while (command_poll(command, &set, NULL, DRAIN_NS));
	} else {
		warnx("the measurement ended within the delay (-D), so nothing was sampled");
	}
	checked(pmc_stop(sampler->set));
	drain(recording);
	checked(pmc_read_full(sampler->set, &total, 1, sizeof(total)));
	sampler_close(sampler);
	end_file(recording, &total);
}

struct outcome {
	bool finished, started;
	int status, signal;
};

static void record_here(const struct sampling *how, struct command *command, const char *path,
			struct outcome *outcome)
{
	static struct recording recording;

	sampler_open(&recording.sampler, how, 0);
	checked(pmc_add_target(recording.sampler.set, PMC_TARGET_THREAD, 0,
			       PMC_ATTACH_INHERIT | PMC_ATTACH_FROM_EXEC));
	recording_start(&recording);
	outcome->started = command_start(command);
	if (outcome->started)
		recording_run(&recording, command, path);
	outcome->status = command->status;
	outcome->signal = command->signal;
	outcome->finished = true;
}

/* A recording changes the environment, signals and the history, so a child process makes it. */
bool record_command(const struct sampling *how, struct command *command, const char *path)
{
	struct outcome *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0), outcome;
	struct command recorder = {};

	signal_descriptor();
	fflush(NULL);
	recorder.pid = shared == MAP_FAILED ? -1 : fork();
	if (recorder.pid < 0)
		fail(EXIT_TROUBLE, "cannot start a process: %m");
	if (!recorder.pid) {
		history_reset();
		record_here(how, command, path, shared);
		_exit(EXIT_SUCCESS);
	}
	command_wait(&recorder);
	outcome = *shared;
	munmap(shared, sizeof(*shared));
	if (recorder.signal)
		fail(EXIT_TROUBLE, "the recording was killed: %s", strsignal(recorder.signal));
	if (!outcome.finished)
		exit(recorder.status);
	command->status = outcome.status;
	command->signal = outcome.signal;
	return outcome.started;
}
