// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "count/targets.h"
#include "util/lookup.h"
#include "util/options.h"
#include "util/text.h"

#define MAX_CPU 8191

struct launch {
	struct pmc_set *set;
	unsigned int flags;
	int result;
};

static bool are_all_cpus(const struct targets *targets)
{
	return targets->count && targets->list->kind == PMC_TARGET_ALL_CPUS;
}

/* As in perf, -C and -G narrow -a. */
static void add_target(struct targets *targets, enum scope scope, struct target target)
{
	if (target.kind == PMC_TARGET_ALL_CPUS && is_system_wide(targets))
		return;
	if (scope != SCOPE_TASKS && are_all_cpus(targets))
		targets->count = 0;
	if (targets->count && targets->scope != scope)
		fail(EXIT_USAGE, "choose either tasks (-p, -t), CPUs (-a, -C) or cgroups (-G)");
	targets->scope = scope;
	*APPEND(targets->list, targets->count) = target;
}

static void add(struct targets *targets, unsigned int kind, int id)
{
	bool is_cpu = kind == PMC_TARGET_CPU || kind == PMC_TARGET_ALL_CPUS;

	add_target(targets, is_cpu ? SCOPE_CPUS : SCOPE_TASKS, (struct target){ kind, id, NULL });
}

/* perf's users repeat a cgroup once for each event. A name may have spaces, but no line end. */
static void add_cgroups(struct targets *targets, const char *text)
{
	char *copy = format("%s", text), *rest = trim(copy);

	while (rest) {
		const char *name = intern(trim(strsep(&rest, ",\n")));
		size_t i = 0;

		if (!*name)
			fail(EXIT_USAGE, "-G has an empty name; the root cgroup is /");
		while (i < targets->count && targets->list[i].cgroup != name)
			i++;
		if (i == targets->count)
			add_target(targets, SCOPE_CGROUPS,
				   (struct target){ PMC_TARGET_CGROUP, 0, name });
	}
	free(copy);
}

static void add_cpus(struct targets *targets, char *range)
{
	char *dash = strchr(range + 1, '-');
	int first, last;

	if (dash)
		*dash = '\0';
	first = parse_number("-C", range, 0, MAX_CPU);
	last = dash ? parse_number("the end of a range of CPUs", dash + 1, first, MAX_CPU) : first;
	for (int cpu = first; cpu <= last; cpu++)
		add(targets, PMC_TARGET_CPU, cpu);
}

/* White space separates too, so that -p "$(pidof nginx)" works. */
static void add_list(struct targets *targets, int option, const char *text)
{
	static const char separators[] = ", \t\r\n";
	char *copy = format("%s", text), *item = strtok(copy, separators);

	if (!item)
		fail(EXIT_USAGE, "the list after -%c is empty", option);
	for (; item; item = strtok(NULL, separators)) {
		if (option == 'C')
			add_cpus(targets, item);
		else if (option == 'p')
			add(targets, PMC_TARGET_PROCESS, parse_number("-p", item, 1, INT_MAX));
		else
			add(targets, PMC_TARGET_THREAD, parse_number("-t", item, 1, INT_MAX));
	}
	free(copy);
}

bool targets_option(struct targets *targets, int option, const char *argument)
{
	switch (option) {
	case 'p':
	case 't':
	case 'C':
		add_list(targets, option, argument);
		return true;
	case 'G':
		add_cgroups(targets, argument);
		return true;
	case 'a':
		add(targets, PMC_TARGET_ALL_CPUS, 0);
		return true;
	case 'i':
		targets->no_inherit = true;
		return true;
	}
	return false;
}

struct targets targets_of_set(const struct targets *targets, size_t set)
{
	struct targets part = *targets;

	if (targets->scope == SCOPE_CGROUPS) {
		part.list += set;
		part.count = 1;
	}
	return part;
}

const char *targets_cgroup(const struct targets *targets, size_t set)
{
	return targets->scope == SCOPE_CGROUPS ? targets->list[set].cgroup : NULL;
}

unsigned int targets_config(const struct targets *targets)
{
	static const unsigned int flags[] = {
		[SCOPE_CPUS] = PMC_CONFIG_CPUS,
		[SCOPE_CGROUPS] = PMC_CONFIG_CGROUP,
	};

	return flags[targets->scope];
}

static void put_word(FILE *file, const char *word)
{
	char *quoted = join_words((char *[]){ (char *)word, NULL });

	fputs(quoted, file);
	free(quoted);
}

char *targets_as_options(const struct targets *targets)
{
	static const char *const options[] = {
		[PMC_TARGET_THREAD] = " -t ",
		[PMC_TARGET_PROCESS] = " -p ",
		[PMC_TARGET_CPU] = " -C ",
		[PMC_TARGET_ALL_CPUS] = " -a",
		[PMC_TARGET_CGROUP] = " -G ",
	};
	const struct target *list = targets->list;
	char *text;
	size_t size;
	FILE *file = allocated(open_memstream(&text, &size));

	for (size_t i = 0; i < targets->count; i++) {
		fputs(i && list[i].kind == list[i - 1].kind ? "," : options[list[i].kind], file);
		if (list[i].cgroup)
			put_word(file, list[i].cgroup);
		else if (list[i].kind != PMC_TARGET_ALL_CPUS)
			fprintf(file, "%d", list[i].id);
	}
	if (targets->no_inherit)
		fputs(" -i", file);
	fclose(file);
	return allocated(text);
}

static unsigned int attach_flags(const struct targets *targets)
{
	return is_system_wide(targets) || targets->no_inherit ? 0 : PMC_ATTACH_INHERIT;
}

/* The driver does not say which limit, but attaching has only one. */
static _Noreturn void fail_to_attach(void)
{
	if (pmc_error_reason() == PMC_REASON_LIMIT)
		fail(EXIT_TROUBLE, "%s: at most %d sets can count one thread or CPU; stop one",
		     pmc_error(), PMC_MAX_SETS_PER_TARGET);
	fail_pmc();
}

static int attach_listed(const struct targets *targets, struct pmc_set *set)
{
	if (targets->scope == SCOPE_CGROUPS && targets->no_inherit)
		fail(EXIT_USAGE, "a cgroup is counted with all its tasks, so -G cannot take -i");
	if (targets->scope == SCOPE_CGROUPS)
		return pmc_add_cgroup(set, targets->list->cgroup);
	for (size_t i = 0; i < targets->count; i++) {
		const struct target *target = &targets->list[i];

		if (pmc_add_target(set, target->kind, target->id, attach_flags(targets)) &&
		    pmc_error_reason() != PMC_REASON_ALREADY_ATTACHED)
			return -1;
	}
	return 0;
}

void targets_attach(const struct targets *targets, struct pmc_set *set)
{
	if (attach_listed(targets, set))
		fail_to_attach();
}

/* A command inherits the sets that count pmcctl, so pmcctl stands in for it. */
bool targets_have_room(const struct targets *targets, struct pmc_set *set)
{
	int error = targets->count ? attach_listed(targets, set) :
				     pmc_add_target(set, PMC_TARGET_THREAD, 0, 0);

	return !error || pmc_error_reason() != PMC_REASON_COUNTERS_HELD;
}

static int attach_child(void *context)
{
	struct launch *launch = context;

	launch->result = pmc_add_target(launch->set, PMC_TARGET_THREAD, 0, launch->flags);
	return launch->result;
}

bool targets_launch(const struct targets *targets, struct pmc_set *set, struct command *command)
{
	struct launch launch = {
		.set = set,
		.flags = attach_flags(targets) | PMC_ATTACH_FROM_EXEC,
	};
	bool started;

	if (targets->count)
		return command_start(command);
	command->before_exec = attach_child;
	command->context = &launch;
	started = command_start(command);
	command->before_exec = NULL;
	command->context = NULL;
	if (launch.result)
		fail_to_attach();
	return started;
}
