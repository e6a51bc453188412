/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is counted: tasks, CPUs, cgroups, or with none of those the command that pmcctl runs. */
#ifndef PMCCTL_TARGETS_H
#define PMCCTL_TARGETS_H

#include "util/command.h"
#include "util/events.h"

struct target {
	unsigned int kind;	/* PMC_TARGET_* */
	int id;
	const char *cgroup;	/* its interned name, in place of an id */
};

enum scope { SCOPE_TASKS, SCOPE_CPUS, SCOPE_CGROUPS };

struct targets {
	struct target *list;
	size_t count;
	enum scope scope;
	bool no_inherit;
};

#define TARGET_LETTERS "p:t:aC:G:i"
#define TARGET_OPTIONS					\
	{ "pid", required_argument, NULL, 'p' },	\
	{ "tid", required_argument, NULL, 't' },	\
	{ "all-cpus", no_argument, NULL, 'a' },		\
	{ "cpu", required_argument, NULL, 'C' },	\
	{ "cgroup", required_argument, NULL, 'G' },	\
	{ "no-inherit", no_argument, NULL, 'i' }
#define TARGET_HELP								\
	"  -p, --pid PID,...          running processes\n"			\
	"  -t, --tid TID,...          running threads\n"			\
	"  -a, --all-cpus             every CPU\n"				\
	"  -C, --cpu LIST             some CPUs, as in 0,2-3\n"			\
	"  -G, --cgroup CGROUP,...    cgroups, with those below them\n"		\
	"  -i, --no-inherit           leave out new threads and children\n"

/* Whether hardware events count both modes by default. */
static inline bool is_system_wide(const struct targets *targets)
{
	return targets->scope != SCOPE_TASKS;
}

/* Each cgroup needs a set of its own. Any other targets share one. */
static inline size_t targets_nr_sets(const struct targets *targets)
{
	return targets->scope == SCOPE_CGROUPS ? targets->count : 1;
}

/* The targets of one of those sets. */
struct targets targets_of_set(const struct targets *targets, size_t set);
/* The name of that set's cgroup, or NULL. */
const char *targets_cgroup(const struct targets *targets, size_t set);
/* The PMC_CONFIG_* flag that a set needs for them, or 0. */
unsigned int targets_config(const struct targets *targets);

/* Returns false for an option that is not one of these. */
bool targets_option(struct targets *targets, int option, const char *argument);
/* The reverse: allocated text, in which each option follows a space. */
char *targets_as_options(const struct targets *targets);
/* Adds the listed targets, which are those of one set. */
void targets_attach(const struct targets *targets, struct pmc_set *set);
/* Attaches a trial set to the targets, or as to a command. False if other sets are in its way. */
bool targets_have_room(const struct targets *targets, struct pmc_set *set);
/* As command_start(). If no target is listed, the set counts the command from its exec. */
bool targets_launch(const struct targets *targets, struct pmc_set *set, struct command *command);

#endif
