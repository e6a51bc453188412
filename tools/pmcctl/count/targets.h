/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a set counts: tasks, CPUs, or with none of those the command that pmcctl runs. */
#ifndef PMCCTL_TARGETS_H
#define PMCCTL_TARGETS_H

#include "util/command.h"
#include "util/events.h"

struct target {
	unsigned int kind;	/* PMC_TARGET_* */
	int id;
};

struct targets {
	struct target *list;
	size_t count;
	bool on_cpus;
	bool no_inherit;
};

#define TARGET_LETTERS "p:t:aC:i"
#define TARGET_OPTIONS					\
	{ "pid", required_argument, NULL, 'p' },	\
	{ "tid", required_argument, NULL, 't' },	\
	{ "all-cpus", no_argument, NULL, 'a' },		\
	{ "cpu", required_argument, NULL, 'C' },	\
	{ "no-inherit", no_argument, NULL, 'i' }
#define TARGET_HELP								\
	"  -p, --pid PID,...          running processes\n"			\
	"  -t, --tid TID,...          running threads\n"			\
	"  -a, --all-cpus             every CPU\n"				\
	"  -C, --cpu LIST             some CPUs, as in 0,2-3\n"			\
	"  -i, --no-inherit           leave out new threads and children\n"

/* Returns false for an option that is not one of these. */
bool targets_option(struct targets *targets, int option, const char *argument);
/* The reverse: allocated text, in which each option follows a space. */
char *targets_as_options(const struct targets *targets);
/* Adds the listed targets to a set, which needs PMC_CONFIG_CPUS if they are CPUs. */
void targets_attach(const struct targets *targets, struct pmc_set *set);
/* Attaches a trial set to the targets, or as to a command. False if other sets are in its way. */
bool targets_have_room(const struct targets *targets, struct pmc_set *set);
/* As command_start(). If no target is listed, the set counts the command from its exec. */
bool targets_launch(const struct targets *targets, struct pmc_set *set, struct command *command);

#endif
