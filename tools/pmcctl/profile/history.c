// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "profile/history.h"
#include "profile/jit.h"
#include "profile/regions.h"

/* A damaged profile could make a process its own ancestor. */
#define MAX_ANCESTORS	64

enum name_kind { THREAD_NAMES, METHOD_NAMES, TYPE_NAMES, NR_NAME_KINDS };

struct process {
	uint64_t pid;
	struct index starts;		/* (time, 0): the parent of a fork, or NULL for an exec */
	struct index checks;		/* (time, whether the mappings are known from then on) */
	struct index mappings;		/* (time, start): the whole lists */
	struct symbols map_changes;	/* ranked by change_rank() */
	struct index names[NR_NAME_KINDS];	/* (number, time) */
	struct symbols symbols;		/* of generated code, ranked by time */
	struct index symbol_times;	/* (time, 0): when an address may get another symbol */
	struct symbols perf_map;	/* for a profile that does not carry its symbols */
	uint64_t last_checked;		/* the time of the last sample that is not unchecked */
	bool perf_map_settled;
	bool changed;			/* since history_finish() */
};

/* The time from one fork or exec of a pid to its next. */
struct lifetime {
	uint64_t start, end;
	struct process *parent;
};

static struct history {
	struct hash processes;
	struct index changed;		/* the processes that need sorting */
	struct hash threads;		/* the last name of each */
	struct symbols kernel;
	struct index generated;
	struct index runtime_records, latest_records;
} history;

static struct process *process_of(uint64_t pid)
{
	struct process *process = hash_obtain(&history.processes, KEY(pid, 0), sizeof(*process));

	process->pid = pid;
	return process;
}

static struct process *change_process(uint64_t pid)
{
	struct process *process = process_of(pid);

	if (!process->changed)
		index_add(&history.changed, KEY(pid, 0), process);
	process->changed = true;
	return process;
}

static void add_sample(const struct pmc_record *sample)
{
	struct process *process = process_of(sample->pid);

	if (!(sample->flags & (PMC_RECORD_UNCHECKED | PMC_RECORD_KERNEL)))
		process->last_checked = MAX(process->last_checked, sample->time);
}

static void add_check(struct process *process, uint64_t time, bool known)
{
	const struct index *checks = &process->checks;
	struct key key = KEY(time, known);

	if (!checks->count || memcmp(&checks->entries[checks->count - 1].key, &key, sizeof(key)))
		index_add(&process->checks, key, NULL);
}

static struct mapping *new_mapping(const struct pmc_record_map *map)
{
	struct mapping *mapping = new_array(1, sizeof(*mapping));
	/* A 32-bit process has another vDSO, under the same path and inode number. */
	bool other_vdso = !strcmp(map->path, VDSO) && map->head.site <= UINT32_MAX;

	*mapping = (struct mapping){ map->head.site, map->length, map->offset,
				     binary_get(map->path, map->inode + other_vdso) };
	return mapping;
}

static void add_mapping(const struct pmc_record_map *map)
{
	struct process *process = change_process(map->head.pid);

	add_check(process, map->head.time, map->length);
	if (map->length)
		index_add(&process->mappings, KEY(map->head.time, map->head.site),
			  new_mapping(map));
}

/* Of the changes of one time, those that unmap come first. */
static uint64_t change_rank(uint64_t time, bool maps)
{
	return 2 * MIN(time, INT64_MAX) + maps;
}

static void add_map_change(const struct pmc_record_map *map)
{
	struct process *process = change_process(map->head.pid);
	struct mapping *mapping = *map->path ? new_mapping(map) : NULL;

	if (map->length)
		symbols_add(&process->map_changes, map->head.site, map->length,
			    change_rank(map->head.time, mapping), NULL)->data = mapping;
	else
		add_check(process, map->head.time, true);
}

static void add_name(const struct pmc_record *record, enum name_kind kind, uint64_t number,
		     const char *name)
{
	index_add(&change_process(record->pid)->names[kind], KEY(number, record->time),
		  intern(name));
}

/* The driver repeats a name whenever a CPU samples a new thread, so store only the changes. */
static void add_thread_name(const struct pmc_record_comm *comm)
{
	/* The idle threads, swapper/0 and so on, all have the id 0. */
	const char *name = comm->tid ? intern(comm->name) :
			   intern_format("%.*s", (int)strcspn(comm->name, "/"), comm->name);
	struct {
		const char *name;
		uint64_t since;
	} *last = hash_obtain(&history.threads, KEY(comm->head.pid, comm->tid), sizeof(*last));

	if (last->name == name && last->since <= comm->head.time)
		return;
	last->name = name;
	last->since = comm->head.time;
	add_name(&comm->head, THREAD_NAMES, comm->tid, name);
}

static struct symbol *add_own_symbol(uint64_t pid, const struct symbol *like)
{
	struct process *process = change_process(pid);
	struct symbol *symbol = symbols_add(&process->symbols, like->start, like->end - like->start,
					    like->rank, like->name);
	const struct index *times = &process->symbol_times;

	symbol->earliest = like->earliest;
	if (times->count && times->entries[times->count - 1].key.major == symbol->rank)
		return symbol;
	if (symbol->earliest < symbol->rank)
		index_add(&process->symbol_times, KEY(symbol->earliest, 0), NULL);
	index_add(&process->symbol_times, KEY(symbol->rank, 0), NULL);
	return symbol;
}

static void add_symbol(const struct pmc_record_symbol *record)
{
	const struct pmc_record *head = &record->head;
	struct symbol symbol = { .start = head->site, .end = head->site + record->length,
				 .rank = head->time, .name = intern(record->name),
				 .earliest = UINT64_MAX };

	if (head->flags & PMC_RECORD_KERNEL)
		symbols_add(&history.kernel, symbol.start, record->length, symbol.rank,
			    symbol.name);
	else
		add_own_symbol(head->pid, &symbol);
}

void history_add_generated(uint64_t pid, const struct symbol *symbol)
{
	process_of(pid)->perf_map_settled = true;
	if (symbol->end != symbol->start)
		index_add(&history.generated, KEY(pid, 0), add_own_symbol(pid, symbol));
}

static void add_generated(const struct pmc_record_generated *record)
{
	const struct pmc_record *head = &record->head;
	struct symbol symbol = { .start = head->site, .end = head->site + record->length,
				 .rank = head->time, .name = intern(record->name),
				 .earliest = record->earliest };

	history_add_generated(head->pid, &symbol);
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
	case PMC_TAG_MAP_CHANGE:
		add_map_change((const void *)record);
		break;
	case PMC_TAG_COMM:
		add_thread_name((const void *)record);
		break;
	case PMC_TAG_FORK:
	case PMC_TAG_EXEC:
		index_add(&change_process(record->pid)->starts, KEY(record->time, 0),
			  record->tag == PMC_TAG_FORK ? process_of(fork->parent) : NULL);
		break;
	case PMC_TAG_BUILD_ID:
	case PMC_TAG_OBJECT:
	case PMC_TAG_CODE:
	case PMC_TAG_TEXT:
		binary_add_record(record);
		break;
	case PMC_TAG_GENERATED:
		add_generated((const void *)record);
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
	case PMC_TAG_REGION:
	case PMC_TAG_REGION_NAME:
		region_history_add(record);
		break;
	case PMC_TAG_FLAG ... PMC_TAG_CALL:
		index_add(&history.runtime_records,
			  KEY(record->time, history.runtime_records.count),
			  memcpy(new_array(1, record->size), record, record->size));
		break;
	}
}

void history_finish(void)
{
	for (size_t i = 0; i < history.changed.count; i++) {
		struct process *process = (void *)history.changed.entries[i].value;

		process->changed = false;
		index_sort(&process->starts);
		index_sort(&process->checks);
		index_sort(&process->mappings);
		index_sort(&process->symbol_times);
		for (int kind = 0; kind < NR_NAME_KINDS; kind++)
			index_sort(&process->names[kind]);
	}
	history.changed.count = 0;
}

void history_reset(void)
{
	history = (struct history){};
	binary_reset();
	region_history_reset();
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

/* The last entry up to @moment of an index by time, within the process's lifetime; or NULL. */
static const struct entry *latest(struct moment moment, const struct index *index)
{
	const struct entry *entry = index_floor(index, KEY(moment.time, UINT64_MAX));

	return entry && entry->key.major >= lifetime_at(moment).start ? entry : NULL;
}

static const struct entry *next_check(struct moment moment)
{
	const struct entry *check = index_above(&moment.process->checks,
						KEY(moment.time, UINT64_MAX));

	return check && check->key.major < lifetime_at(moment).end ? check : NULL;
}

/* A later sample that was checked and needed no new list shows that the present one held. */
static bool is_confirmed(struct moment moment)
{
	uint64_t checked = moment.process->last_checked;

	return !next_check(moment) && checked > moment.time && checked < lifetime_at(moment).end;
}

struct moment moment_of(const struct pmc_record *record)
{
	struct moment moment = { .process = process_of(record->pid), .time = record->time };

	moment.unchecked = record->flags & PMC_RECORD_UNCHECKED && !is_confirmed(moment);
	return moment;
}

struct key address_space_key(struct moment moment)
{
	const void *check = latest(moment, &moment.process->checks);
	struct key key = KEY((uintptr_t)(check ?: moment.process) + moment.unchecked,
			     lifetime_at(moment).start);

	return fingerprint(key, (uintptr_t)index_floor(&moment.process->symbol_times,
						       KEY(moment.time, 0)));
}

bool is_unidentified(struct moment moment)
{
	return !moment.process->pid;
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
	struct process *process = moment.process;
	const struct entry *check = latest(moment, &process->checks), *list;
	const struct symbol *change;

	if (!check || !check->key.minor)
		return NULL;
	list = latest(moment, &process->mappings);
	change = symbols_around(&process->map_changes, address,
				change_rank(moment.time, true)).below;
	if (change &&
	    change->rank >= change_rank(list ? list->key.major : lifetime_at(moment).start, false))
		return change->data;
	return in_list(process, list, address);
}

static const struct mapping *next_mapping(struct moment moment, uint64_t address)
{
	const struct entry *check = next_check(moment);

	moment.time = check ? check->key.major : 0;
	return check ? mapping_at(moment, address) : NULL;
}

bool mapping_in_doubt(struct moment moment, uint64_t address)
{
	const struct entry *check = latest(moment, &moment.process->checks);
	const struct mapping *now, *next;

	if (check && !check->key.minor)
		return true;
	if (!moment.unchecked)
		return false;
	now = mapping_at(moment, address);
	next = next_mapping(moment, address);
	return now && (!next || next->binary != now->binary ||
		       next->start - next->offset != now->start - now->offset);
}

static const void *own_mapping(struct moment moment, uint64_t address)
{
	return mapping_at(moment, address) ?: next_mapping(moment, address);
}

const struct mapping *mapping_near(struct moment moment, uint64_t address)
{
	return search_ancestors(moment, address, own_mapping);
}

static const struct symbol *in_perf_map(struct process *process, uint64_t address)
{
	struct jit_file file = {};

	if (!process->perf_map_settled) {
		process->perf_map_settled = true;
		file.path = intern_format(PERF_MAP_PATH, process->pid);
		file.fd = open_regular(file.path);
		if (file.fd >= 0) {
			jit_read_map(&file, &process->perf_map);
			close(file.fd);
		} else if (errno != ENOENT) {
			warn("cannot read %s", file.path);
		}
	}
	return symbols_find(&process->perf_map, address);
}

/* The last symbol up to @moment and the first after it, within the process's lifetime. */
static struct neighbours own_symbols(struct moment moment, struct lifetime lifetime,
				     uint64_t address)
{
	struct neighbours found = symbols_around(&moment.process->symbols, address, moment.time);

	if (!found.below || found.below->rank < lifetime.start)
		found.below = in_perf_map(moment.process, address);
	if (found.above && MIN(found.above->earliest, found.above->rank) >= lifetime.end)
		found.above = NULL;
	return found;
}

/*
 * Code that has no name yet takes its next, since a runtime may name it late. That does not hold
 * for a symbol whose time is exact.
 */
struct generated generated_at(struct moment moment, uint64_t address)
{
	const struct symbol *late = NULL, *rival = NULL;

	for (int i = 0; i < MAX_ANCESTORS && moment.process; i++) {
		struct lifetime lifetime = lifetime_at(moment);
		struct neighbours found = own_symbols(moment, lifetime, address);

		if (!rival && found.above && found.above->earliest <= moment.time)
			rival = found.above;
		if (found.below)
			return (struct generated){ found.below, rival &&
				rival->name != found.below->name ? rival : NULL };
		if (!late && found.above && found.above->earliest != found.above->rank)
			late = found.above;
		moment = (struct moment){ .process = lifetime.parent, .time = lifetime.start };
	}
	return (struct generated){ late, NULL };
}

const struct index *generated_symbols(void)
{
	return &history.generated;
}

const struct symbol *kernel_symbol(uint64_t address)
{
	return symbols_find(&history.kernel, address);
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
	struct index *latest = &history.latest_records;
	struct hash seen = {};

	latest->count = 0;
	index_sort(&history.runtime_records);
	for (size_t i = history.runtime_records.count; i--;) {
		const struct pmc_record *record = history.runtime_records.entries[i].value;
		struct key key = record_key(record);

		if (hash_get(&seen, key))
			continue;
		hash_put(&seen, key, (void *)record);
		index_add(latest, KEY(record->pid, record->tag), record);
	}
	index_sort(latest);
	return latest;
}
