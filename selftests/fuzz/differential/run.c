// SPDX-License-Identifier: GPL-2.0-only
/* Runs a workload under "perf stat" or "pmcctl stat", which take the same options for targets. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "differential.h"

#define HANG_SECONDS	120

static long must(long result, const char *action)
{
	if (result < 0)
		err(2, "cannot %s", action);
	return result;
}

static void add_workload(struct words *words, const struct workload *workload, bool with_regions)
{
	add_word(words, "%s/selftests/differential/workload%s", getenv("PMC_BUILD"),
		 with_regions ? "-regions" : "");
	for (size_t i = 0; i < workload->steps.count; i++)
		add_word(words, "%s", workload->steps.list[i]);
}

static pid_t start(struct words *command, unsigned int cpu, int input, FILE *output)
{
	pid_t pid = must(fork(), "fork");
	cpu_set_t cpus = {};

	if (pid)
		return pid;
	CPU_SET(cpu, &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus), "choose a CPU");
	dup2(input, STDIN_FILENO);
	dup2(fileno(output), STDERR_FILENO);
	alarm(HANG_SECONDS);
	command->list[command->count] = NULL;
	execvp(command->list[0], command->list);
	err(2, "cannot run %s", command->list[0]);
}

static int finish(pid_t pid, struct outcome *outcome)
{
	struct rusage usage;
	int status;

	must(wait4(pid, &status, 0, &usage), "wait");
	outcome->cpu_ms += 1000.0 * (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
			   (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000.0;
	outcome->switches += usage.ru_nvcsw + usage.ru_nivcsw;
	return status;
}

/* The file names a system call only while the task sleeps in it. Number 0 is read(). */
static void wait_at_gate(pid_t pid)
{
	char path[64], state[8] = "";

	snprintf(path, sizeof(path), "/proc/%d/syscall", pid);
	while (strncmp(state, "0 0x0 ", 6)) {
		int file = must(open(path, O_RDONLY), "watch the workload");

		usleep(1000);
		must(read(file, state, sizeof(state)), "watch the workload");
		close(file);
	}
}

static void add_target(struct words *command, enum target target, pid_t pid)
{
	if (target != TARGET_CPU)
		add_word(command, "-%c%d", target == TARGET_THREAD ? 't' : 'p', pid);
	else if (strcmp(command->list[0], "perf"))
		add_word(command, "-C1");
	else	/* perf visits each CPU that it counts, and so counts itself. */
		add_word(command, "-p%d", pid);
}

/* The gate opens once the tool has said that it counts. */
static void run_attached(struct words *command, const struct workload *workload,
			 struct outcome *outcome)
{
	bool is_perf = !strcmp(command->list[0], "perf");
	int gate[2], control[2], ack[2];
	struct words program = {};
	pid_t tool, target;
	char answer[8];

	must(pipe2(gate, O_CLOEXEC), "make a pipe");
	add_workload(&program, workload, false);
	target = start(&program, workload->first_cpu, gate[0], outcome->output);
	free_words(&program);
	close(gate[0]);
	wait_at_gate(target);

	must(pipe(control) | pipe(ack), "make a pipe");
	add_target(command, workload->target, target);
	add_word(command, "--delay=-1");
	add_word(command, "--control=fd:%d,%d", control[0], ack[1]);
	must(write(control[1], "enable\n", 7), "write a command");
	tool = start(command, 0, STDIN_FILENO, outcome->output);
	close(ack[1]);
	must(read(ack[0], answer, sizeof(answer)), "read the answer");
	close(gate[1]);

	outcome->status = finish(target, outcome);
	if (is_perf || workload->target == TARGET_CPU)
		kill(tool, SIGINT);
	/* perf ends by the signal that it caught. */
	outcome->status |= finish(tool, outcome) & ~(is_perf ? SIGINT : 0);
	close(control[0]);
	close(control[1]);
	close(ack[0]);
}

/* Adds the target to @command. The caller closes the output. */
void run_tool(struct words *command, const struct workload *workload, bool with_regions,
	      struct outcome *outcome)
{
	*outcome = (struct outcome){
		.output = fdopen(must(memfd_create("output", MFD_CLOEXEC), "make a file"), "r"),
	};
	if (!workload->inherits)
		add_word(command, "--no-inherit");
	if (workload->target == TARGET_COMMAND) {
		add_workload(command, workload, with_regions);
		outcome->status = finish(start(command, 0, STDIN_FILENO, outcome->output), outcome);
	} else {
		run_attached(command, workload, outcome);
	}
	rewind(outcome->output);
}
