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
#include "../../support/guests.h"
#include "../../support/profile.h"
#include "fuzz.h"

#define ROUND_OPERATIONS	4000

struct shared *shared;

static uint64_t operations = 20000, threads = 2, first_round;

static const char usage[] =
	"usage: fuzzer [--seed N] [--operations N] [--threads N] [--round N] [--faults] [-v]\n";

void complain(const char *condition, const char *format, ...)
{
	va_list arguments;

	store_release(shared->failed, true);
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

	shared->seed = 1;
	while ((option = getopt_long(argc, argv, "v", options, NULL)) != -1) {
		if (option == 's')
			shared->seed = number(0, UINT64_MAX);
		else if (option == 'n')
			operations = number(1, UINT64_MAX);
		else if (option == 't')
			threads = number(1, MAX_THREADS);
		else if (option == 'r')
			first_round = number(0, UINT32_MAX);
		else if (option == 'f')
			shared->faults = true;
		else if (option == 'v')
			shared->verbose = true;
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
		random_state = shared->seed + shared->round;
		run_bystander(ready[1]);
		_exit(0);
	}
	close(ready[1]);
	must(read(ready[0], &byte, 1));
	close(ready[0]);
	return pid;
}

static pid_t start_spy(void)
{
	pid_t pid;

	set_rdpmc_right(RDPMC_FOR_ALL);
	pid = fork_child();
	if (!pid) {
		random_state = shared->seed + shared->round;
		run_spy();
		_exit(0);
	}
	return pid;
}

/* If the spy has found something, it has failed the run already. */
static void end_spy(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, 0));
	check(!status || load_acquire(shared->failed));
	set_rdpmc_right(RDPMC_IF_MAPPED);
}

/* A worker leads a process group, so that its children can be ended with it. */
static pid_t start_worker(unsigned int worker)
{
	pid_t pid = fork_child();

	if (!pid) {
		must(setpgid(0, 0));
		run_worker(worker, threads, ROUND_OPERATIONS / NR_WORKERS / threads);
		_exit(0);
	}
	return pid;
}

static bool end_worker(pid_t pid)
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
	for (int cpu = 0; cpu < shared->nr_cpus; cpu++)
		wait_until(!nr_enabled_counters(cpu));
}

static bool run_round(void)
{
	pid_t workers[NR_WORKERS], spy;
	bool clean = true;
	int status;

	store_release(shared->round_over, false);
	store_release(shared->bystander, start_bystander());
	spy = has_spy() ? start_spy() : 0;
	for (unsigned int i = 0; i < NR_WORKERS; i++)
		workers[i] = start_worker(i);
	for (unsigned int i = 0; i < NR_WORKERS; i++)
		clean &= end_worker(workers[i]);

	store_release(shared->round_over, true);
	if (spy)
		end_spy(spy);
	wake_bystander();
	must(waitpid(shared->bystander, &status, 0));
	set_all_cpus_online();
	check_nothing_is_left();
	return clean && !status && !load_acquire(shared->failed);
}

/* Fail if an ioctl was never accepted, since the run would then have tested little. */
static bool report_calls(void)
{
	bool all_accepted = true;

	for (unsigned int i = 0; i < 256; i++) {
		if (!shared->calls[i])
			continue;
		printf("# ioctl %#04x: %lu calls, %lu accepted\n", i, shared->calls[i],
		       shared->accepted[i]);
		all_accepted &= shared->accepted[i] > 0;
	}
	printf("# %lu operations; the bystander counted %lu loops exactly\n", shared->operations,
	       shared->windows);
	printf("# the spy looked %lu times, and guests ran %lu times\n", shared->looks,
	       shared->guest_runs);
	return all_accepted;
}

static bool run_rounds(void)
{
	for (shared->round = first_round; shared->operations < operations; shared->round++) {
		if (shared->round % 25 == 0)
			printf("# round %u, after %lu operations\n", shared->round,
			       shared->operations);
		if (run_round())
			continue;
		printf("# to repeat: fuzzer --seed %lu --round %u --threads %lu%s\n", shared->seed,
		       shared->round, threads, shared->faults ? " --faults" : "");
		return false;
	}
	return true;
}

/* The bystander stays outside them. */
static void make_cgroups(void)
{
	int root = mount_cgroups();

	shared->cgroups[0] = make_cgroup(root, "fuzzer");
	shared->cgroups[1] = make_cgroup(shared->cgroups[0], "below");
	shared->cgroups[2] = make_cgroup(root, "fuzzer-beside");
}

/* KVM rewrites the global control when it switches SVM on or off, so one guest always exists. */
static void allow_guests(void)
{
	open_kvm();
	create_vcpu(shared_memory(sizeof(struct guest)), USER_RING);
	shared->guests = true;
}

int main(int argc, char **argv)
{
	bool passed;

	shared = shared_memory(sizeof(*shared));
	parse_options(argc, argv);
	setlinebuf(stdout);
	if (!is_emulated()) {
		puts("1..0 # SKIP needs the test machine");
		return 4;
	}

	shared->nr_cpus = nr_cpus();
	shared->info = device_info();
	shared->wakeup = must(eventfd(0, EFD_CLOEXEC));
	make_cgroups();
	if (!is_intel())
		allow_guests();
	if (shared->faults)
		allow_faults();
	must(prctl(PR_SET_CHILD_SUBREAPER, 1));

	puts("1..1");
	passed = run_rounds();
	passed &= report_calls();
	printf("%s 1 seed %lu\n", passed ? "ok" : "not ok", shared->seed);
	return !passed;
}
