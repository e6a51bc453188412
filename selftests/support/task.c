// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <limits.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "check.h"
#include "files.h"
#include "task.h"

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	check(memory != MAP_FAILED);
	return memory;
}

pid_t fork_child(void)
{
	pid_t pid = must(fork());

	if (!pid)
		must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return pid;
}

void reap(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, 0));
	check(WIFEXITED(status) && !WEXITSTATUS(status));
}

void stop_child(pid_t pid)
{
	must(kill(pid, SIGSTOP));
	must(waitpid(pid, NULL, WUNTRACED));
}

void kill_and_reap(pid_t pid)
{
	int status;

	must(kill(pid, SIGKILL));
	must(waitpid(pid, &status, 0));
	check(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

bool has_exited(pid_t pid)
{
	siginfo_t info = {};

	must(waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT));
	return info.si_pid;
}

pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	check(!pthread_create(&thread, NULL, function, argument));
	return thread;
}

void join_thread(pthread_t thread)
{
	check(!pthread_join(thread, NULL));
}

void pin(pid_t tid, int cpu)
{
	cpu_set_t cpus[CPU_SETS];

	memset(cpus, cpu == ANY_CPU ? 0xff : 0, sizeof(cpus));
	if (cpu != ANY_CPU)
		CPU_SET_S(cpu, sizeof(cpus), cpus);
	must(sched_setaffinity(tid, sizeof(cpus), cpus));
}

void set_real_time(pid_t tid, int priority)
{
	struct sched_param parameters = { .sched_priority = priority };

	must(sched_setscheduler(tid, priority ? SCHED_FIFO : SCHED_OTHER, &parameters));
}

static long voluntary_switches(void)
{
	struct rusage usage;

	must(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

/* On a busy host the emulator's timer can expire before the thread has reached the scheduler. */
void switch_out(void)
{
	long before = voluntary_switches();

	while (voluntary_switches() == before)
		usleep(1000);
}

char task_state(pid_t tid)
{
	return strrchr(read_text("/proc/%d/stat", tid), ')')[2];
}

unsigned int list_threads(pid_t pid, pid_t *tids, unsigned int room)
{
	unsigned int count = 0;
	struct dirent *entry;
	char path[32];
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	dir = opendir(path);
	check(dir);
	while ((entry = readdir(dir))) {
		if (entry->d_name[0] == '.')
			continue;
		if (count < room)
			tids[count] = atoi(entry->d_name);
		count++;
	}
	closedir(dir);
	return count;
}

/* Kept open, because an unprivileged user may not be able to reach it by its path. */
static int workloads_dir(void)
{
	static int dir = -1;
	char path[PATH_MAX] = "";

	if (dir < 0) {
		must(readlink("/proc/self/exe", path, sizeof(path) - sizeof("/workloads")));
		dir = must(open(strcat(dirname(path), "/workloads"), O_PATH | O_CLOEXEC));
	}
	return dir;
}

int open_workload(const char *name)
{
	return must(openat(workloads_dir(), name, O_RDONLY | O_CLOEXEC));
}

/* With @count 0, the workload takes only @turns. */
static __attribute__((noreturn)) void exec_workload(char *name, unsigned int count, uint64_t turns)
{
	char count_text[16], turns_text[24];
	char *arguments[4] = { name, count ? count_text : turns_text, count ? turns_text : NULL };

	snprintf(count_text, sizeof(count_text), "%u", count);
	snprintf(turns_text, sizeof(turns_text), "%lu", turns);
	execveat(workloads_dir(), name, arguments, environ, 0);
	fail_at(__FILE__, __LINE__, name);
}

pid_t spawn_sleeper(void (*prepare)(void *), void *argument)
{
	int ready[2];
	char byte = 0;
	pid_t pid;

	must(pipe2(ready, O_CLOEXEC));
	pid = fork_child();
	if (!pid) {
		prepare(argument);
		must(write(ready[1], &byte, 1));
		for (;;)
			pause();
	}
	close(ready[1]);
	check(read(ready[0], &byte, 1) == 1);
	close(ready[0]);
	return pid;
}

void exec_loop(uint64_t turns)
{
	exec_workload("loop", 0, turns);
}

pid_t spawn_loop(uint64_t turns)
{
	pid_t pid = fork_child();

	if (!pid)
		exec_loop(turns);
	return pid;
}

void run_loop(uint64_t turns)
{
	reap(spawn_loop(turns));
}

void run_forks(unsigned int children, uint64_t turns)
{
	pid_t pid = fork_child();

	if (!pid)
		exec_workload("forks", children, turns);
	reap(pid);
}

void run_threads(unsigned int threads, uint64_t turns)
{
	finish_gated(spawn_gated(threads, turns));
}

static bool sleeps_at_gate(pid_t tid)
{
	static const char read_of_stdin[] = "0 0x0 ";

	return !strncmp(read_text("/proc/%d/syscall", tid), read_of_stdin, strlen(read_of_stdin));
}

struct gated launch_gated(uid_t user, unsigned int threads, uint64_t turns)
{
	int gate[2];
	pid_t pid;

	must(pipe2(gate, O_CLOEXEC));
	pid = fork_child();
	if (!pid) {
		if (user != getuid())
			become(user, 0);
		must(dup2(gate[0], STDIN_FILENO));
		exec_workload("threads", threads, turns);
	}
	close(gate[0]);
	return (struct gated){ .pid = pid, .gate = gate[1], .threads = threads };
}

struct gated await_gated(struct gated gated)
{
	pid_t tids[gated.threads];

	wait_until(list_threads(gated.pid, tids, gated.threads) == gated.threads);
	for (unsigned int i = 0; i < gated.threads; i++)
		wait_until(sleeps_at_gate(tids[i]));
	return gated;
}

struct gated spawn_gated(unsigned int threads, uint64_t turns)
{
	return await_gated(launch_gated(getuid(), threads, turns));
}

/* Write a byte for each thread. Closing the pipe is not enough: other children may hold it open. */
void open_gate(struct gated gated)
{
	char bytes[gated.threads];

	memset(bytes, 0, sizeof(bytes));
	check(write(gated.gate, bytes, sizeof(bytes)) == sizeof(bytes));
	close(gated.gate);
}

void finish_gated(struct gated gated)
{
	open_gate(gated);
	reap(gated.pid);
}

void use_private_dev(void)
{
	struct stat device;

	must(stat("/dev/pmc", &device));
	workloads_dir();
	must(unshare(CLONE_NEWNS));
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	must(mount("tmpfs", "/dev", "tmpfs", 0, "mode=755"));
	must(mknod("/dev/pmc", S_IFCHR, device.st_rdev));
	must(chmod("/dev/pmc", 0666));
}

void keep_capabilities(uint64_t capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[] = {
		{ .effective = capabilities, .permitted = capabilities },
		{ .effective = capabilities >> 32, .permitted = capabilities >> 32 },
	};

	must(syscall(SYS_capset, &header, data));

	/* Changing ids clears the dumpable flag and the parent-death signal. */
	must(prctl(PR_SET_DUMPABLE, 1));
	must(prctl(PR_SET_PDEATHSIG, SIGKILL));
}

void become(uid_t user, uint64_t capabilities)
{
	workloads_dir();
	must(prctl(PR_SET_KEEPCAPS, 1));
	must(setgroups(0, NULL));
	must(setresgid(user, user, user));
	must(setresuid(user, user, user));
	keep_capabilities(capabilities);
}

bool has_user_namespaces(void)
{
	pid_t pid = fork_child();
	int status;

	if (!pid) {
		become(ALICE, 0);
		/* AppArmor allows the first namespace, but no capability in it. */
		_exit(unshare(CLONE_NEWUSER) || unshare(CLONE_NEWNS));
	}
	must(waitpid(pid, &status, 0));
	return !status;
}
