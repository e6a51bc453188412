// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile/history.h"

/* A damaged profile could make a process its own ancestor. */
#define MAX_ANCESTORS	64

enum name_kind { THREAD_NAMES, METHOD_NAMES, TYPE_NAMES, NR_NAME_KINDS };

struct process {
	uint64_t pid;
	struct index starts;		/* (time, 0): the parent of a fork, or NULL for an exec */
	struct index mappings;		/* (time, start) */
	struct index names[NR_NAME_KINDS];	/* (number, time) */
	struct symbols symbols;		/* of generated code */
	uint64_t last_checked;		/* the time of the last sample that is not unchecked */
	bool read_jit_map;
};

/* The time from one fork or exec of a pid to its next. */
struct lifetime {
	uint64_t start, end;
	struct process *parent;
};

static struct hash processes;
static struct symbols kernel;
static struct index runtime_records;

static struct process *process_of(uint64_t pid)
{
	struct process *process = hash_obtain(&processes, KEY(pid, 0), sizeof(*process));

	process->pid = pid;
	return process;
}

static void add_sample(const struct pmc_record *sample)
{
	struct process *process = process_of(sample->pid);

	if (!(sample->flags & (PMC_RECORD_UNCHECKED | PMC_RECORD_KERNEL)))
		process->last_checked = MAX(process->last_checked, sample->time);
}

static void add_mapping(const struct pmc_record_map *map)
{
	struct mapping *mapping = new_array(1, sizeof(*mapping));

	*mapping = (struct mapping){ map->head.site, map->length, map->offset,
				     map->length ? binary_get(map->path, map->inode) : NULL };
	index_add(&process_of(map->head.pid)->mappings, KEY(map->head.time, mapping->start),
		  mapping);
}

static void add_name(const struct pmc_record *record, enum name_kind kind, uint64_t number,
		     const char *name)
{
	index_add(&process_of(record->pid)->names[kind], KEY(number, record->time), intern(name));
}

/* The driver repeats a name whenever a CPU samples a new thread, so store only the changes. */
static void add_thread_name(const struct pmc_record_comm *comm)
{
	static struct hash threads;
	/* The idle threads, swapper/0 and so on, all have the id 0. */
	const char *name = comm->tid ? intern(comm->name) :
			   intern_format("%.*s", (int)strcspn(comm->name, "/"), comm->name);
	struct {
		const char *name;
		uint64_t since;
	} *last = hash_obtain(&threads, KEY(comm->head.pid, comm->tid), sizeof(*last));

	if (last->name == name && last->since <= comm->head.time)
		return;
	last->name = name;
	last->since = comm->head.time;
	add_name(&comm->head, THREAD_NAMES, comm->tid, name);
}

static void add_symbol(const struct pmc_record_symbol *symbol)
{
	const struct pmc_record *head = &symbol->head;

	symbols_add(head->flags & PMC_RECORD_KERNEL ? &kernel : &process_of(head->pid)->symbols,
		    head->site, symbol->length, head->time, intern(symbol->name));
}

void history_add(const struct pmc_record *record)
{
	const struct pmc_record_method *method = (const void *)record;
	const struct pmc_record_type *type = (const void *)record;
	const struct pmc_record_fork *fork = (const void *)record;

	switch (record->tag) {
	case PMC_TAG_SAMPLE:
		add_sample(record);
		break;
	case PMC_TAG_MAP:
		add_mapping((const void *)record);
		break;
	case PMC_TAG_COMM:
		add_thread_name((const void *)record);
		break;
	case PMC_TAG_FORK:
	case PMC_TAG_EXEC:
		index_add(&process_of(record->pid)->starts, KEY(record->time, 0),
			  record->tag == PMC_TAG_FORK ? process_of(fork->parent) : NULL);
		break;
	case PMC_TAG_BUILD_ID:
		binary_expect((const void *)record);
		break;
	case PMC_TAG_SYMBOL:
		add_symbol((const void *)record);
		break;
	case PMC_TAG_METHOD:
		add_name(record, METHOD_NAMES, PMC_SITE_METHOD(record->site), method->name);
		break;
	case PMC_TAG_TYPE:
		add_name(record, TYPE_NAMES, type->type, type->name);
		break;
	case PMC_TAG_FLAG ... PMC_TAG_CALL:
		index_add(&runtime_records, KEY(record->time, runtime_records.count),
			  memcpy(new_array(1, record->size), record, record->size));
		break;
	}
}

void history_finish(void)
{
	struct process **all = hash_values(&processes);

	for (size_t i = 0; i < processes.count; i++) {
		index_sort(&all[i]->starts);
		index_sort(&all[i]->mappings);
		for (int kind = 0; kind < NR_NAME_KINDS; kind++)
			index_sort(&all[i]->names[kind]);
	}
	free(all);
	index_sort(&runtime_records);
}

static struct lifetime lifetime_at(struct moment moment)
{
	const struct entry *start = index_floor(&moment.process->starts, KEY(moment.time, 0));
	const struct entry *next = index_above(&moment.process->starts, KEY(moment.time, 0));

	return (struct lifetime){
		.start = start ? start->key.major : 0,
		.end = next ? next->key.major : UINT64_MAX,
		.parent = start ? (struct process *)start->value : NULL,
	};
}

/* An entry of the process's list of mappings at @moment, or NULL if it has none yet. */
static const struct entry *current_list(struct moment moment)
{
	const struct entry *list = index_floor(&moment.process->mappings,
					       KEY(moment.time, UINT64_MAX));

	return list && list->key.major >= lifetime_at(moment).start ? list : NULL;
}

static const struct entry *next_list(struct moment moment)
{
	const struct entry *list = index_above(&moment.process->mappings,
					       KEY(moment.time, UINT64_MAX));

	return list && list->key.major < lifetime_at(moment).end ? list : NULL;
}

/* A later sample that was checked and needed no new list shows that the present one held. */
static bool is_confirmed(struct moment moment)
{
	uint64_t checked = moment.process->last_checked;

	return !next_list(moment) && checked > moment.time && checked < lifetime_at(moment).end;
}

struct moment moment_of(const struct pmc_record *record)
{
	struct moment moment = { .process = process_of(record->pid), .time = record->time };

	moment.unchecked = record->flags & PMC_RECORD_UNCHECKED && !is_confirmed(moment);
	return moment;
}

struct key address_space_key(struct moment moment)
{
	const char *list = (const void *)current_list(moment) ?: (const void *)moment.process;

	return KEY(list + moment.unchecked, lifetime_at(moment).start);
}

/* Looks in a process, then in each ancestor as it was at the time of the fork. */
static const void *search_ancestors(struct moment moment, uint64_t number,
				    const void *(*lookup)(struct moment moment, uint64_t number))
{
	for (int i = 0; i < MAX_ANCESTORS && moment.process; i++) {
		const void *answer = lookup(moment, number);
		struct lifetime lifetime;

		if (answer)
			return answer;
		lifetime = lifetime_at(moment);
		moment = (struct moment){ .process = lifetime.parent, .time = lifetime.start };
	}
	return NULL;
}

static const struct mapping *in_list(const struct process *process, const struct entry *list,
				     uint64_t address)
{
	const struct entry *entry;
	const struct mapping *mapping;

	if (!list)
		return NULL;
	entry = index_floor(&process->mappings, KEY(list->key.major, address));
	mapping = entry && entry->key.major == list->key.major ? entry->value : NULL;
	return mapping && address - mapping->start < mapping->length ? mapping : NULL;
}

const struct mapping *mapping_at(struct moment moment, uint64_t address)
{
	return in_list(moment.process, current_list(moment), address);
}

bool mapping_in_doubt(struct moment moment, uint64_t address)
{
	const struct entry *list = current_list(moment);
	const struct mapping *now, *next;

	if (list && !((const struct mapping *)list->value)->length)
		return true;
	if (!moment.unchecked)
		return false;
	now = in_list(moment.process, list, address);
	next = in_list(moment.process, next_list(moment), address);
	return now && (!next || next->binary != now->binary ||
		       next->start - next->offset != now->start - now->offset);
}

static const void *own_mapping(struct moment moment, uint64_t address)
{
	return mapping_at(moment, address) ?: in_list(moment.process, next_list(moment), address);
}

const struct mapping *mapping_near(struct moment moment, uint64_t address)
{
	return search_ancestors(moment, address, own_mapping);
}

static const void *own_symbol(struct moment moment, uint64_t address)
{
	struct process *process = moment.process;

	if (!process->read_jit_map) {
		process->read_jit_map = true;
		symbols_read_jit_map(&process->symbols,
				     intern_format("/tmp/perf-%" PRIu64 ".map", process->pid));
	}
	return symbols_find(&process->symbols, address);
}

const struct symbol *jit_symbol(struct moment moment, uint64_t address)
{
	return search_ancestors(moment, address, own_symbol);
}

const struct symbol *kernel_symbol(uint64_t address)
{
	return symbols_find(&kernel, address);
}

/* The last name before @moment in @lifetime, or else the next: a runtime may name methods late. */
static const char *name_in(struct moment moment, struct lifetime lifetime, enum name_kind kind,
			   uint64_t number)
{
	const struct index *names = &moment.process->names[kind];
	const struct entry *entry = index_floor(names, KEY(number, moment.time));

	if (entry && entry->key.major == number && entry->key.minor >= lifetime.start)
		return entry->value;
	entry = index_above(names, KEY(number, moment.time));
	if (entry && entry->key.major == number && entry->key.minor < lifetime.end)
		return entry->value;
	return NULL;
}

const char *thread_name(struct moment moment, uint64_t tid)
{
	return name_in(moment, (struct lifetime){ .end = UINT64_MAX }, THREAD_NAMES, tid);
}

static const void *own_method_name(struct moment moment, uint64_t method)
{
	return name_in(moment, lifetime_at(moment), METHOD_NAMES, method);
}

const char *method_name(struct moment moment, uint32_t method)
{
	return search_ancestors(moment, method, own_method_name);
}

static const void *own_type_name(struct moment moment, uint64_t type)
{
	return name_in(moment, lifetime_at(moment), TYPE_NAMES, type);
}

const char *type_name(struct moment moment, uint64_t type)
{
	return search_ancestors(moment, type, own_type_name);
}

/* Equal for two records if the later replaces the earlier. */
static struct key record_key(const struct pmc_record *record)
{
	struct moment moment = moment_of(record);
	bool bytecode = record->flags & PMC_RECORD_BYTECODE;
	const char *method = bytecode ? method_name(moment, PMC_SITE_METHOD(record->site)) : NULL;

	return KEY(intern_format("%llu %" PRIu64 " %u %d %s", record->pid,
				 lifetime_at(moment).start, record->tag, bytecode, method ?: ""),
		   record->site);
}

const struct index *site_records(void)
{
	static struct index latest;
	static struct hash seen;

	for (size_t i = runtime_records.count; i--;) {
		const struct pmc_record *record = runtime_records.entries[i].value;
		struct key key = record_key(record);

		if (hash_get(&seen, key))
			continue;
		hash_put(&seen, key, (void *)record);
		index_add(&latest, KEY(record->pid, record->tag), record);
	}
	index_sort(&latest);
	return &latest;
}
