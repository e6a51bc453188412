/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The mappings and names of a profile's processes over time. Records come in any order, so a
 * lookup is final only once all are added. Texts are interned.
 */
#ifndef PMCCTL_HISTORY_H
#define PMCCTL_HISTORY_H

#include "profile/binary.h"
#include "profile/symbols.h"

struct mapping {
	uint64_t start, length, offset;
	struct binary *binary;
};

/* A process at some time. */
struct moment {
	struct process *process;
	uint64_t time;
	bool unchecked;		/* it may have replaced a mapping that its list still has */
};

/* The names of generated code at some time. */
struct generated {
	const struct symbol *symbol;
	const struct symbol *rival;	/* another, which may have replaced it by then; or NULL */
};

void history_add(const struct pmc_record *record);
/* Adds a symbol of jit.h's. From then on, the process's perf map is not looked for. */
void history_add_generated(uint64_t pid, const struct symbol *symbol);
/* Call it between adding and looking up. */
void history_finish(void);
/* Forgets the profile. What has been looked up in it stays valid. */
void history_reset(void);

struct moment moment_of(const struct pmc_record *record);

/* Equal for two moments only if every address resolves to the same code in both. */
struct key address_space_key(struct moment moment);

/* Whether the process is one of those that share the pid 0, whose mappings are mixed up. */
bool is_unidentified(struct moment moment);

/* Whether something other than what the lists say may have been mapped at @address. */
bool mapping_in_doubt(struct moment moment, uint64_t address);

/* These return NULL for what is not known. */
const struct mapping *mapping_at(struct moment moment, uint64_t address);
/* For an address whose mapping was not yet recorded: tries the next list, then the ancestors'. */
const struct mapping *mapping_near(struct moment moment, uint64_t address);
struct generated generated_at(struct moment moment, uint64_t address);
const struct symbol *kernel_symbol(uint64_t address);
const char *thread_name(struct moment moment, uint64_t tid);
const char *method_name(struct moment moment, uint32_t method);
const char *type_name(struct moment moment, uint64_t type);

/* All that history_add_generated() has added, in order, with the pids as keys. */
const struct index *generated_symbols(void);

/* The latest record of each type at each site of each process, by process and type. */
const struct index *site_records(void);

#endif
