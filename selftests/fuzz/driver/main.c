// SPDX-License-Identifier: GPL-2.0-only
/* Runs the rounds, and checks after each that the driver holds nothing. */
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "../../support/faults.h"
#include "../../support/profile.h"
#include "fuzz.h"

#define ROUND_OPERATIONS	4000

struct world *world;

static uint64_t operations = 20000, threads = 2, first_round;

static const char usage[] =
	"usage: fuzzer [--seed N] [--operations N] [--threads N] [--round N] [--faults] [-v]\n";

void complain(const char *condition, const char *format, ...)
{
	va_list arguments;

	poke(world->failed, true);
	va_start(arguments, format);
	fprintf(stderr, "# uid %d, thread %d: ", getuid(), gettid());
	vfprintf(stderr, format, arguments);
	fprintf(stderr, "\n# expected: %s\n", condition);
	abort();
}

static void refuse(void)
{
	fputs(usage, stderr);
	exit(2);
}

static uint64_t number(uint64_t least, uint64_t most)
{
	char *end;
	uint64_t value = strtoull(optarg, &end, 0);

	if (*end || end == optarg || value < least || value > most)
		refuse();
	return value;
}

static void parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "seed", required_argument, NULL, 's' },
		{ "operations", required_argument, NULL, 'n' },
		{ "threads", required_argument, NULL, 't' },
		{ "round", required_argument, NULL, 'r' },
		{ "faults", no_argument, NULL, 'f' },
		{}
	};
	int option;

	world->seed = 1;
	while ((option = getopt_long(argc, argv, "v", options, NULL)) != -1) {
		if (option == 's')
			world->seed = number(0, UINT64_MAX);
		else if (option == 'n')
			operations = number(1, UINT64_MAX);
		else if (option == 't')
			threads = number(1, MAX_THREADS);
		else if (option == 'r')
			first_round = number(0, UINT32_MAX);
		else if (option == 'f')
			world->faults = true;
		else if (option == 'v')
			world->verbose = true;
		else
			refuse();
	}
	if (optind < argc)
		refuse();
}

static pid_t start_bystander(void)
{
	int ready[2];
	pid_t pid;
	char byte;

	must(pipe(ready));
	pid = fork_child();
	if (!pid) {
		dice = world->seed + world->round;
		stand_by(ready[1]);
		_exit(0);
	}
	close(ready[1]);
	must(read(ready[0], &byte, 1));
	close(ready[0]);
	return pid;
}

/* A player leads a process group, so that its children can be ended with it. */
static pid_t start_player(unsigned int player)
{
	pid_t pid = fork_child();

	if (!pid) {
		must(setpgid(0, 0));
		play(player, threads, ROUND_OPERATIONS / NR_PLAYERS / threads);
		_exit(0);
	}
	return pid;
}

static bool end_player(pid_t pid)
{
	siginfo_t end;

	must(waitid(P_PID, pid, &end, WEXITED | WNOWAIT));
	must(kill(-pid, SIGKILL));
	while (waitpid(-pid, NULL, 0) > 0)
		;
	return !end.si_status;
}

static void check_nothing_is_left(void)
{
	wait_until(!driver_stat("sets") && !driver_stat("threads"));
	wait_until(!*list_directory(PMC_SYSFS "sets") && !*list_directory(PMC_SYSFS "apps"));
	check(!driver_stat("foreign_writes"));
	for (int cpu = 0; cpu < world->nr_cpus; cpu++)
		wait_until(!nr_enabled_counters(cpu));
}

static bool play_round(void)
{
	pid_t players[NR_PLAYERS];
	bool clean = true;
	int status;

	poke(world->round_over, false);
	poke(world->bystander, start_bystander());
	for (unsigned int i = 0; i < NR_PLAYERS; i++)
		players[i] = start_player(i);
	for (unsigned int i = 0; i < NR_PLAYERS; i++)
		clean &= end_player(players[i]);

	poke(world->round_over, true);
	wake_bystander();
	must(waitpid(world->bystander, &status, 0));
	set_all_cpus_online();
	check_nothing_is_left();
	return clean && !status && !peek(world->failed);
}

/* A fuzzer whose calls are all refused tests little. */
static bool report_calls(void)
{
	bool all_accepted = true;

	for (unsigned int i = 0; i < 256; i++) {
		if (!world->calls[i])
			continue;
		printf("# ioctl %#04x: %lu calls, %lu accepted\n", i, world->calls[i],
		       world->accepted[i]);
		all_accepted &= world->accepted[i] > 0;
	}
	printf("# %lu operations; the bystander counted %lu loops exactly\n", world->operations,
	       world->windows);
	return all_accepted;
}

static bool play_rounds(void)
{
	for (world->round = first_round; world->operations < operations; world->round++) {
		if (world->round % 25 == 0)
			printf("# round %u, after %lu operations\n", world->round,
			       world->operations);
		if (play_round())
			continue;
		printf("# to repeat: fuzzer --seed %lu --round %u --threads %lu%s\n", world->seed,
		       world->round, threads, world->faults ? " --faults" : "");
		return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	bool passed;

	world = shared_memory(sizeof(*world));
	parse_options(argc, argv);
	setlinebuf(stdout);
	if (!is_emulated()) {
		puts("1..0 # SKIP needs the test machine");
		return 4;
	}

	world->nr_cpus = nr_cpus();
	world->info = device_info();
	world->alarm = must(eventfd(0, EFD_CLOEXEC));
	if (world->faults)
		allow_faults();
	must(prctl(PR_SET_CHILD_SUBREAPER, 1));

	puts("1..1");
	passed = play_rounds();
	passed &= report_calls();
	printf("%s 1 seed %lu\n", passed ? "ok" : "not ok", world->seed);
	return !passed;
}
