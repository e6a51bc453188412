// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A profile as a perf.data file: a header, one attribute, the records, and a table of features.
 *
 * A profile lists a process's mappings late, or leaves them to its parent, where perf expects a
 * record before each use. So one pass over the samples finds what they use and makes those records,
 * each at the time of its first use. With the sizes known, a second pass writes the samples.
 */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "profile/frames.h"
#include "profile/perf_data.h"

#define EVENT_ID		1
#define NO_PID			UINT32_MAX
#define PAGE_BYTES		4096
#define MAX_CALLERS		8000	/* a record's size has 16 bits */
#define MAX_CHAIN		(MAX_CALLERS + 3)
#define BUILD_ID_BYTES		20

/* These bits of a record's misc are newer than some releases of <linux/perf_event.h>. */
#define MISC_MMAP_BUILD_ID	(1 << 14)
#define MISC_BUILD_ID_SIZE	(1 << 15)

enum feature {
	FEATURE_BUILD_ID = 2, FEATURE_HOSTNAME, FEATURE_OSRELEASE, FEATURE_VERSION, FEATURE_ARCH,
	FEATURE_NRCPUS, FEATURE_CMDLINE = 11, FEATURE_EVENT_DESC,
};

static const enum feature features[] = {
	FEATURE_BUILD_ID, FEATURE_HOSTNAME, FEATURE_OSRELEASE, FEATURE_VERSION, FEATURE_ARCH,
	FEATURE_NRCPUS, FEATURE_CMDLINE, FEATURE_EVENT_DESC,
};

struct section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size, attr_size;
	struct section attrs, data, unused;
	uint64_t features[4];
};

/* It ends each record but a sample, which starts with the same fields after its address. */
struct sample_id {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
};

struct sample_fields {
	struct perf_event_header header;
	uint64_t address;
	struct sample_id id;
	uint64_t events;
};

struct build_id {
	uint8_t bytes[BUILD_ID_BYTES];
	uint8_t size, reserved[3];
};

struct mmap_fields {
	uint32_t pid, tid;
	uint64_t start, length, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct {
			uint8_t id_size, reserved[3];
			uint8_t id[BUILD_ID_BYTES];
		};
	};
	uint32_t protection, flags;
};

/* The sampled part of the kernel, or of a module. */
struct kernel_part {
	const char *module;		/* as "[name]", or NULL */
	uint64_t start, end;
	const struct symbol *anchor;
};

struct first_use {
	bool seen;
	uint64_t time;
	const char *name;		/* of a thread */
};

struct perf_data {
	const struct profile_summary *summary;
	FILE *file;
	struct index records;		/* all but the samples, by time */
	struct hash mappings, threads;	/* their first uses */
	struct hash kernel_parts;
	struct hash binaries;		/* those with a build id, by path */
	struct hash jit_processes;
	uint64_t sample_bytes, chain_bytes, last_time;
	uint32_t nr_cpus;
	bool has_chains, has_user, has_kernel;
};

static size_t padded_size(const char *text)
{
	return roundup(strlen(text) + 1, sizeof(uint64_t));
}

/* @text and @id may be NULL. Longer text than a path can be is cut. */
static struct perf_event_header *new_record(uint32_t type, uint16_t misc, const void *fields,
					    size_t size, const char *text,
					    const struct sample_id *id)
{
	size_t text_size = text ? MIN(padded_size(text), PATH_MAX) : 0;
	struct perf_event_header header = {
		type, misc, sizeof(header) + size + text_size + (id ? sizeof(*id) : 0)
	};
	char *record = new_array(1, header.size), *next;

	next = mempcpy(mempcpy(record, &header, sizeof(header)), fields, size);
	if (text)
		memcpy(next, text, strnlen(text, text_size - 1));
	if (id)
		memcpy(next + text_size, id, sizeof(*id));
	return (void *)record;
}

static void add_record(struct perf_data *data, uint32_t type, uint16_t misc, const void *fields,
		       size_t size, const char *text, const struct sample_id *id)
{
	index_add(&data->records, KEY(id->time, data->records.count),
		  new_record(type, misc, fields, size, text, id));
}

static struct sample_id id_of(const struct pmc_record_sample *sample)
{
	return (struct sample_id){
		sample->head.pid, sample->tid, sample->head.time, sample->cpu, 0
	};
}

/* Samples come in no order, so an earlier use may follow. */
static bool is_first_use(struct first_use *use, uint64_t time)
{
	if (use->seen && use->time <= time)
		return false;
	use->seen = true;
	use->time = time;
	return true;
}

static void note_thread(struct perf_data *data, const struct pmc_record_sample *sample,
			struct moment moment)
{
	struct first_use *use = hash_obtain(&data->threads, KEY(sample->head.pid, sample->tid),
					    sizeof(*use));
	const char *name = thread_name(moment, sample->tid);
	struct sample_id id = id_of(sample);

	use->seen &= use->name == name;
	use->name = name;
	if (name && is_first_use(use, id.time))
		add_record(data, PERF_RECORD_COMM, 0, (uint32_t[]){ id.pid, id.tid },
			   2 * sizeof(uint32_t), intern_format("%.15s", name), &id);
}

/* A build id keeps perf from taking names from another file at the same path. */
static uint16_t identify_file(struct perf_data *data, struct mmap_fields *fields,
			      struct binary *binary)
{
	const struct pmc_record_build_id *build = binary_build_id(binary);

	if (!build) {
		fields->inode = binary_inode(binary);
		return 0;
	}
	fields->id_size = MIN(build->length, sizeof(fields->id));
	memcpy(fields->id, build->id, fields->id_size);
	if (!hash_get(&data->binaries, KEY(binary_path(binary), 0)))
		hash_put(&data->binaries, KEY(binary_path(binary), 0), binary);
	return MISC_MMAP_BUILD_ID;
}

static void add_mapping(struct perf_data *data, const struct sample_id *id,
			const struct mapping *mapping)
{
	const char *name = mapping->binary ? binary_path(mapping->binary) : "//anon";
	uint16_t misc = PERF_RECORD_MISC_USER;
	struct mmap_fields fields = {
		.pid = id->pid,
		.tid = id->tid,
		.start = mapping->start,
		.length = mapping->length,
		.offset = mapping->offset,
		.protection = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
	};

	if (mapping->binary)
		misc |= identify_file(data, &fields, mapping->binary);
	add_record(data, PERF_RECORD_MMAP2, misc, &fields, sizeof(fields), name, id);
}

static bool is_in_doubt(struct moment moment, uint64_t address)
{
	return !is_kernel_address(address) &&
	       (is_unidentified(moment) || mapping_in_doubt(moment, address));
}

/* perf looks in a JIT's map only for anonymous memory, which also covers whatever has gone. */
static void note_user_address(struct perf_data *data, const struct pmc_record_sample *sample,
			      struct moment moment, uint64_t address)
{
	struct mapping page = { address & -PAGE_BYTES, PAGE_BYTES, address & -PAGE_BYTES, NULL };
	const struct mapping *mapping = mapping_at(moment, address);
	bool generated = generated_at(moment, address).symbol &&
			 code_frames(moment, address, DETAIL_FUNCTION)->kind == PLACE_RUNTIME;
	struct sample_id id = id_of(sample);
	struct key key;

	mapping = generated ? &page : mapping ?: mapping_near(moment, address) ?: &page;
	key = fingerprint(fingerprint(address_space_key(moment), mapping->start),
			  (uintptr_t)mapping->binary);
	if (!is_first_use(hash_obtain(&data->mappings, key, sizeof(struct first_use)), id.time))
		return;
	add_mapping(data, &id, mapping);
	if (generated) {
		uint32_t *pid = hash_obtain(&data->jit_processes, KEY(id.pid, 0), sizeof(*pid));

		*pid = id.pid;
	}
}

/* perf finds a kernel's offset in memory by one symbol's name, which must be the only such. */
static bool is_entry_point(const char *name)
{
	return !strncmp(name, "asm_", strlen("asm_")) || strstr(name, "SYSCALL_64") ||
	       !strcmp(name, "do_syscall_64");
}

static void note_kernel_address(struct perf_data *data, uint64_t address)
{
	const struct symbol *symbol = kernel_symbol(address);
	const char *tab = symbol ? strchr(symbol->name, '\t') : NULL;
	const char *module = tab ? intern(tab + 1) : NULL;
	struct kernel_part *part;

	if (!symbol)
		return;
	part = hash_obtain(&data->kernel_parts, KEY(module, 0), sizeof(*part));
	part->module = module;
	part->start = part->anchor ? MIN(part->start, symbol->start) : symbol->start;
	part->end = MAX(part->end, symbol->end);
	if (!part->anchor || !is_entry_point(part->anchor->name))
		part->anchor = symbol;
}

/* perf 5.10 reads these only in the older, shorter record. */
static void add_kernel_mappings(struct perf_data *data)
{
	struct kernel_part **parts = hash_values(&data->kernel_parts);
	const struct sample_id id = { .pid = NO_PID };

	for (size_t i = 0; i < data->kernel_parts.count; i++) {
		const struct kernel_part *part = parts[i];
		struct mmap_fields fields = {
			.pid = NO_PID,
			.start = part->start,
			.length = part->end - part->start,
			.offset = part->module ? 0 : part->anchor->start,
		};

		add_record(data, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, &fields,
			   offsetof(struct mmap_fields, major),
			   part->module ?: intern_format("[kernel.kallsyms]%s", part->anchor->name),
			   &id);
	}
	free(parts);
}

/* The sampled address, then the callers. */
static size_t chain_length(const struct pmc_record_sample *sample)
{
	return 1 + MIN(sample_depth(sample), MAX_CALLERS);
}

static uint64_t chain_address(const struct pmc_record_sample *sample, size_t index)
{
	return index ? sample->callers[index - 1] : sample->head.site;
}

/*
 * Fills in a chain as perf has it, with a mark before the kernel's part and the program's, and
 * returns its length. An address that perf would take for a mark, or might misname, becomes 0.
 */
static size_t make_chain(const struct pmc_record_sample *sample, uint64_t *chain)
{
	struct moment moment = moment_of(&sample->head);
	uint64_t context = 0;
	size_t count = 0;

	for (size_t i = 0; i < chain_length(sample); i++) {
		uint64_t address = chain_address(sample, i);
		bool kernel = is_kernel_address(address) && context != PERF_CONTEXT_USER;

		if (context != (kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER)) {
			context = kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
			chain[count++] = context;
		}
		chain[count++] = address >= PERF_CONTEXT_MAX || is_in_doubt(moment, address) ?
				 0 : address;
	}
	return count;
}

static void note_sample(const struct pmc_record_sample *sample, void *argument)
{
	struct moment moment = moment_of(&sample->head);
	struct perf_data *data = argument;
	uint64_t chain[MAX_CHAIN];
	size_t count = make_chain(sample, chain);

	note_thread(data, sample, moment);
	for (size_t i = 0; i < count; i++) {
		if (chain[i] < PAGE_BYTES || chain[i] >= PERF_CONTEXT_MAX)
			continue;
		if (is_kernel_address(chain[i]))
			note_kernel_address(data, chain[i]);
		else
			note_user_address(data, sample, moment, chain[i]);
	}
	data->sample_bytes += sizeof(struct sample_fields);
	data->chain_bytes += (1 + count) * sizeof(*chain);
	data->has_chains |= sample_depth(sample) > 0;
	data->has_kernel |= chain[0] == PERF_CONTEXT_KERNEL;
	data->has_user |= chain[0] == PERF_CONTEXT_USER;
	data->nr_cpus = MAX(data->nr_cpus, (uint16_t)sample->cpu + 1U);
	data->last_time = MAX(data->last_time, sample->head.time);
}

static void put(FILE *file, const void *bytes, size_t size)
{
	fwrite_unlocked(bytes, size, 1, file);
}

static void write_sample(const struct pmc_record_sample *sample, void *argument)
{
	const struct perf_data *data = argument;
	uint64_t list[1 + MAX_CHAIN], *chain = list + 1;
	uint64_t count = list[0] = make_chain(sample, chain);
	size_t list_size = data->has_chains ? (1 + count) * sizeof(*list) : 0;
	struct sample_fields fields = {
		.header.type = PERF_RECORD_SAMPLE,
		.header.misc = chain[0] == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL :
								 PERF_RECORD_MISC_USER,
		.header.size = sizeof(fields) + list_size,
		.address = chain[1],
		.id = id_of(sample),
		.events = sample->periods * (data->summary->period ?: 1),
	};

	put(data->file, &fields, sizeof(fields));
	put(data->file, list, list_size);
}

/* The event is known only by its name. The size is one that every reader accepts. */
static void put_attribute(FILE *file, const struct perf_data *data)
{
	struct perf_event_attr attribute = {
		.type = PERF_TYPE_RAW,
		.size = PERF_ATTR_SIZE_VER5,
		.sample_period = data->summary->period ?: 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       (data->has_chains ? PERF_SAMPLE_CALLCHAIN : 0),
		.exclude_user = data->has_kernel && !data->has_user,
		.exclude_kernel = !data->has_kernel,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.sample_id_all = 1,
	};

	put(file, &attribute, PERF_ATTR_SIZE_VER5);
}

static void put_u32(FILE *file, uint32_t number)
{
	put(file, &number, sizeof(number));
}

static void put_string(FILE *file, const char *text)
{
	put_u32(file, padded_size(text));
	fputs(text, file);
	put(file, &(uint64_t){ 0 }, padded_size(text) - strlen(text));
}

/* Before Linux 5.12, perf reads build ids from here alone. */
static void put_build_ids(FILE *file, const struct perf_data *data)
{
	struct binary **binaries = hash_values(&data->binaries);

	for (size_t i = 0; i < data->binaries.count; i++) {
		const struct pmc_record_build_id *build = binary_build_id(binaries[i]);
		struct {
			uint32_t pid;
			struct build_id id;
		} fields = { NO_PID, { .size = MIN(build->length, BUILD_ID_BYTES) } };
		struct perf_event_header *record;

		memcpy(fields.id.bytes, build->id, fields.id.size);
		record = new_record(0, PERF_RECORD_MISC_USER | MISC_BUILD_ID_SIZE, &fields,
				    sizeof(fields), binary_path(binaries[i]), NULL);
		put(file, record, record->size);
		free(record);
	}
	free(binaries);
}

static void put_feature(FILE *file, const struct perf_data *data, enum feature feature)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
		put_build_ids(file, data);
		break;
	case FEATURE_HOSTNAME:
	case FEATURE_OSRELEASE:
	case FEATURE_VERSION:
		/* A profile does not say, but some readers warn if these are missing. */
		put_string(file, "");
		break;
	case FEATURE_ARCH:
		put_string(file, "x86_64");
		break;
	case FEATURE_NRCPUS:
		put_u32(file, data->nr_cpus);
		put_u32(file, data->nr_cpus);
		break;
	case FEATURE_CMDLINE:
		put_u32(file, 1);
		put_string(file, "pmcctl");
		break;
	case FEATURE_EVENT_DESC:
		put_u32(file, 1);
		put_u32(file, PERF_ATTR_SIZE_VER5);
		put_attribute(file, data);
		put_u32(file, 1);
		put_string(file, data->summary->event ?: UNKNOWN);
		put(file, &(uint64_t){ EVENT_ID }, sizeof(uint64_t));
		break;
	}
}

/* The table starts at @offset, and the features follow it. */
static void write_features(const struct perf_data *data, uint64_t offset)
{
	char *bytes = NULL;
	size_t size;
	FILE *memory = allocated(open_memstream(&bytes, &size));

	offset += ARRAY_SIZE(features) * sizeof(struct section);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		long start = ftell(memory);

		put_feature(memory, data, features[i]);
		put(data->file, &(struct section){ offset + start, ftell(memory) - start },
		    sizeof(struct section));
	}
	allocated(fclose(memory) ? NULL : bytes);
	put(data->file, bytes, size);
	free(bytes);
}

/* Returns the offset of the end of the records. */
static uint64_t write_header(const struct perf_data *data)
{
	const struct section ids = { sizeof(struct file_header), sizeof(uint64_t) };
	struct file_header header = {
		.size = sizeof(header),
		.attr_size = PERF_ATTR_SIZE_VER5 + sizeof(ids),
		.data.size = data->sample_bytes + (data->has_chains ? data->chain_bytes : 0),
	};

	memcpy(header.magic, "PERFILE2", sizeof(header.magic));
	header.attrs = (struct section){ ids.offset + ids.size, header.attr_size };
	header.data.offset = header.attrs.offset + header.attrs.size;
	for (size_t i = 0; i < data->records.count; i++)
		header.data.size += ((const struct perf_event_header *)
				     data->records.entries[i].value)->size;
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		header.features[0] |= 1ULL << features[i];
	put(data->file, &header, sizeof(header));
	put(data->file, &(uint64_t){ EVENT_ID }, sizeof(uint64_t));
	put_attribute(data->file, data);
	put(data->file, &ids, sizeof(ids));
	return header.data.offset + header.data.size;
}

static void warn_of_missing_maps(const struct perf_data *data)
{
	uint32_t **pids = hash_values(&data->jit_processes);

	for (size_t i = 0; i < data->jit_processes.count; i++) {
		const char *path = intern_format("/tmp/perf-%" PRIu32 ".map", *pids[i]);

		if (access(path, R_OK)) {
			warn("perf will not name generated code: %s", path);
			break;
		}
	}
	free(pids);
}

void write_perf_data(FILE *file, struct pmc_reader *reader, const struct profile_summary *summary)
{
	struct perf_data *data = new_array(1, sizeof(*data));
	uint64_t end;

	*data = (struct perf_data){ .file = file, .summary = summary, .nr_cpus = 1 };
	read_samples(reader, summary, note_sample, data);
	add_kernel_mappings(data);
	/* Even with no losses this is written, since perf refuses a file with no records. */
	if (summary->lost || !data->records.count)
		add_record(data, PERF_RECORD_LOST_SAMPLES, 0, &summary->lost, sizeof(summary->lost),
			   NULL, &(struct sample_id){ .time = data->last_time });
	index_sort(&data->records);
	end = write_header(data);
	for (size_t i = 0; i < data->records.count; i++) {
		const struct perf_event_header *record = data->records.entries[i].value;

		put(file, record, record->size);
	}
	read_samples(reader, summary, write_sample, data);
	write_features(data, end);
	warn_of_missing_maps(data);
}
