// SPDX-License-Identifier: GPL-2.0-only
/*
 * The differential test. Each round draws a workload and some events, has perf count them, and
 * then runs pmcctl on it in several ways. See Documentation/debug-checks.rst.
 */
#include <err.h>
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "differential.h"

#define CASES_PER_ROUND	16
/* Any CPU of the test machine's recent profiles can count this many beside instructions. */
#define AT_ONCE		4

enum {
	INSTRUCTIONS, BRANCHES, CYCLES, BRANCH_MISSES, FIRST_RAW,
	NR_HARDWARE = 1 + 2 * AT_ONCE,
	FAULTS = NR_HARDWARE, MIGRATIONS, SWITCHES, CLOCK, SUM, NR_QUANTITIES,
};

__thread uint64_t random_state;

static struct quantity quantities[NR_QUANTITIES] = {
	[INSTRUCTIONS]	= { HARDWARE, "instructions", "instructions:u" },
	[BRANCHES]	= { HARDWARE, "branches", "branches:u" },
	[CYCLES]	= { HARDWARE, "cycles", "cycles:u" },
	[BRANCH_MISSES]	= { HARDWARE, "branch-misses", "branch-misses:u" },
	[FAULTS]	= { PAGE_FAULTS, "page-faults", "page-faults" },
	[MIGRATIONS]	= { CPU_MIGRATIONS, "cpu-migrations", "cpu-migrations" },
	[SWITCHES]	= { CONTEXT_SWITCHES, "context-switches", "context-switches" },
	[CLOCK]		= { TASK_CLOCK, "task-clock", "task-clock" },
	[SUM]		= { METRIC, "sum", "sum=\"instructions:u\" + \"branches:u\"" },
};

static unsigned long seed = 1, first_round, nr_cases = CASES_PER_ROUND;
static bool clock_is_steady, verbose;

static void draw_raw_events(void)
{
	bool is_hybrid = !access("/sys/devices/cpu_atom", F_OK);

	for (int i = FIRST_RAW; i < NR_HARDWARE; i++) {
		struct quantity *event = &quantities[i];

		event->kind = is_hybrid ? ONE_CORE_TYPE : HARDWARE;
		snprintf(event->name, sizeof(event->name), "raw%d", i);
		snprintf(event->spelling, sizeof(event->spelling),
			 "%s/event=0xa8,umask=%lu,name=raw%d/u",
			 !is_hybrid ? "cpu" : one_in(2) ? "cpu_core" : "cpu_atom",
			 16 * i + below(16), i);
	}
}

static void show(const struct words *command, FILE *output)
{
	char line[1024];

	printf("#");
	for (size_t i = 0; i < command->count; i++)
		printf(strchr(command->list[i], ' ') ? " '%s'" : " %s", command->list[i]);
	printf("\n");
	rewind(output);
	while (fgets(line, sizeof(line), output))
		printf("#   %s", line);
}

/* Counts instructions, page faults, and the hardware events from @first. */
static bool ask_perf(const struct workload *workload, int first)
{
	struct quantity *asked[AT_ONCE + 2] = { &quantities[INSTRUCTIONS], &quantities[FAULTS] };
	struct words command = {};
	struct outcome outcome;
	bool counted;

	for (int i = 0; i < AT_ONCE; i++)
		asked[2 + i] = &quantities[first + i];
	add_word(&command, "perf");
	add_word(&command, "stat");
	add_word(&command, "-x;");
	add_word(&command, "--no-scale");
	for (int i = 0; i < AT_ONCE + 2; i++)
		add_word(&command, "--event=%s", asked[i]->spelling);
	run_tool(&command, workload, false, &outcome);
	counted = read_perf(&outcome, asked, AT_ONCE + 2);
	if (!counted || verbose)
		show(&command, outcome.output);
	fclose(outcome.output);
	free_words(&command);
	return counted;
}

static bool take_references(const struct workload *workload)
{
	double instructions;

	if (!ask_perf(workload, BRANCHES))
		return false;
	instructions = quantities[INSTRUCTIONS].reference;
	if (!ask_perf(workload, BRANCHES + AT_ONCE))
		return false;
	quantities[SUM].reference = instructions + quantities[BRANCHES].reference;
	if (instructions == quantities[INSTRUCTIONS].reference &&
	    instructions >= 2 * workload->counted.turns)
		return true;
	printf("# perf counted %.0f instructions and then %.0f, for %lu turns\n", instructions,
	       quantities[INSTRUCTIONS].reference, workload->counted.turns);
	return false;
}

static void add_quantity(struct trial *trial, int index)
{
	for (size_t i = 0; i < trial->nr_quantities; i++)
		if (trial->quantities[i] == &quantities[index])
			return;
	trial->quantities[trial->nr_quantities++] = &quantities[index];
	add_word(&trial->command, "-%c%s", index == SUM ? 'M' : 'e', quantities[index].spelling);
}

static void draw_events(struct trial *trial, const struct workload *workload, bool may_overflow)
{
	/* Where the scheduler chooses the core, a count on one type of core varies. */
	int choices = quantities[FIRST_RAW].kind == ONE_CORE_TYPE && !workload->is_pinned ?
		      FIRST_RAW : NR_HARDWARE;
	bool has_metric = one_in(3) && !trial->has_regions;
	int draws = may_overflow ? 3 * NR_HARDWARE : 1 + below(AT_ONCE - 2 * has_metric);

	while (draws--)
		add_quantity(trial, below(choices));
	if (has_metric || trial->has_regions)
		add_quantity(trial, INSTRUCTIONS);
	if (has_metric) {
		add_quantity(trial, BRANCHES);
		add_quantity(trial, SUM);
	}
	for (int i = FAULTS; i <= (workload->target == TARGET_CPU ? FAULTS : CLOCK); i++)
		if (one_in(2))
			add_quantity(trial, i);
}

static void draw_trial(struct trial *trial, const struct workload *workload)
{
	bool is_command = workload->target == TARGET_COMMAND;
	struct words *command = &trial->command;
	bool has_passes;

	*trial = (struct trial){};
	trial->has_regions = is_command && workload->inherits && workload->regions[0].regions &&
			     one_in(4);
	trial->rotates = !trial->has_regions && one_in(workload->is_steady ? 2 : 5);
	has_passes = is_command && !trial->rotates && !trial->has_regions && one_in(6);
	trial->repeats = is_command && !trial->has_regions && one_in(6) ? 2 : 0;
	trial->has_intervals = !has_passes && !trial->repeats && !trial->has_regions && one_in(2);
	trial->has_rows = !has_passes && !trial->repeats && one_in(2);

	add_word(command, "%s/pmcctl", getenv("PMC_BUILD"));
	add_word(command, "stat");
	add_word(command, "-j");
	draw_events(trial, workload, trial->rotates || has_passes);
	if (trial->has_regions)
		add_word(command, "--regions");
	if (trial->rotates || has_passes)
		add_word(command, has_passes ? "--passes" : "--rotate");
	if (trial->repeats)
		add_word(command, "-r%u", trial->repeats);
	if (trial->has_intervals) {
		add_word(command, "-I%lu", 10 + below(30));
		add_word(command, "--summary");
	}
	if (trial->has_rows)
		add_word(command, workload->target == TARGET_CPU ? "-A" : "--per-thread");
}

static bool run_case(const struct workload *workload, struct tally *tally)
{
	struct outcome outcome;
	struct trial trial;
	bool right;

	draw_trial(&trial, workload);
	run_tool(&trial.command, workload, trial.has_regions, &outcome);
	right = judge(workload, &trial, &outcome, tally);
	if (!right || verbose)
		show(&trial.command, outcome.output);
	fclose(outcome.output);
	free_words(&trial.command);
	return right;
}

static bool run_round(unsigned long round, struct tally *tally)
{
	struct workload workload;
	bool right;

	random_state = seed << 32 | round;
	draw_workload(&workload, clock_is_steady);
	draw_raw_events();
	right = take_references(&workload);
	for (int i = 0; right && i < CASES_PER_ROUND; i++)
		right = run_case(&workload, tally);
	if (!right) {
		printf("# The workload:");
		for (size_t i = 0; i < workload.steps.count; i++)
			printf(" %s", workload.steps.list[i]);
		printf("\n");
	}
	free_words(&workload.steps);
	return right;
}

static void read_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "seed", required_argument, NULL, 's' },
		{ "cases", required_argument, NULL, 'c' },
		{ "round", required_argument, NULL, 'r' },
		{ "icount", no_argument, NULL, 'i' },
		{}
	};
	int option;

	while ((option = getopt_long(argc, argv, "v", options, NULL)) != -1) {
		if (option == 's')
			seed = strtoul(optarg, NULL, 0);
		else if (option == 'c')
			nr_cases = strtoul(optarg, NULL, 0);
		else if (option == 'r')
			first_round = strtoul(optarg, NULL, 0);
		else if (option == 'i')
			clock_is_steady = true;
		else if (option == 'v')
			verbose = true;
		else
			exit(2);
	}
	if (optind < argc || !nr_cases || !getenv("PMC_BUILD"))
		errx(2, "in the test machine: [--seed N] [--cases N] [--round N] [--icount] [-v]");
}

int main(int argc, char **argv)
{
	unsigned long nr_rounds, nr_failed = 0;
	struct tally tally = {};
	cpu_set_t first = {};

	read_options(argc, argv);
	setlinebuf(stdout);
	CPU_SET(0, &first);
	if (sched_setaffinity(0, sizeof(first), &first))
		err(2, "cannot move to CPU 0");
	nr_rounds = (nr_cases + CASES_PER_ROUND - 1) / CASES_PER_ROUND;
	printf("TAP version 13\n1..%lu\n", nr_rounds);
	for (unsigned long i = 0; i < nr_rounds; i++) {
		bool right = run_round(first_round + i, &tally);

		printf("%sok %lu --seed %lu --round %lu\n", right ? "" : "not ", i + 1, seed,
		       first_round + i);
		nr_failed += !right;
	}
	printf("# %lu sums equal, %lu within bounds, %lu estimates near, %lu regions\n",
	       tally.equal, tally.bounded, tally.near, tally.regions);
	return !!nr_failed;
}
