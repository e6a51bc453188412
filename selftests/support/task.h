/* SPDX-License-Identifier: GPL-2.0-only */
/* Child processes and the programs of workloads/. None outlives its test. */
#ifndef PMC_SUPPORT_TASK_H
#define PMC_SUPPORT_TASK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define ANY_CPU		(-1)

/* The most that Linux allows, and how many of glibc's cpu_set_t hold them. */
#define MAX_CPUS	8192
#define CPU_SETS	(MAX_CPUS / CPU_SETSIZE)

/* Ids that no account needs to have. */
#define ALICE		4001
#define BOB		4002

/* The workload "threads", whose threads all sleep at their gate. */
struct gated {
	pid_t pid;
	int gate;
	unsigned int threads;
};

void *shared_memory(size_t size);
pid_t fork_child(void);

/* Wait for a child, which must exit with status 0. */
void reap(pid_t pid);
void stop_child(pid_t pid);
void kill_and_reap(pid_t pid);

/* Whether a child has ended. It is left to be reaped. */
bool has_exited(pid_t pid);

/* A child that has called @prepare, and sleeps until it is killed. */
pid_t spawn_sleeper(void (*prepare)(void *), void *argument);

pthread_t start_thread(void *(*function)(void *), void *argument);
void join_thread(pthread_t thread);

/* Bind a thread, or with 0 the caller, to @cpu. */
void pin(pid_t tid, int cpu);

/* Make a thread SCHED_FIFO, or with @priority 0 an ordinary one. */
void set_real_time(pid_t tid, int priority);

/* Sleep briefly, until the caller has really been switched out. */
void switch_out(void);

/* The state letter of /proc/TID/stat. */
char task_state(pid_t tid);

/* The ids of a process's threads, oldest first. Returns how many there are. */
unsigned int list_threads(pid_t pid, pid_t *tids, unsigned int room);

int open_workload(const char *name);
void exec_loop(uint64_t turns) __attribute__((noreturn));
pid_t spawn_loop(uint64_t turns);
void run_loop(uint64_t turns);
void run_forks(unsigned int children, uint64_t turns);
void run_threads(unsigned int threads, uint64_t turns);

struct gated spawn_gated(unsigned int threads, uint64_t turns);

/* Its two halves: start the program, and wait until all its threads are at the gate. */
struct gated launch_gated(uid_t user, unsigned int threads, uint64_t turns);
struct gated await_gated(struct gated gated);

void open_gate(struct gated gated);

/* Open the gate and wait for the end. */
void finish_gated(struct gated gated);

/* Give the caller a /dev of its own, whose pmc anyone may open and where set-id bits work. */
void use_private_dev(void);

/* Take @user as every uid and gid, keeping only the capabilities in the mask @capabilities. */
void become(uid_t user, uint64_t capabilities);
void keep_capabilities(uint64_t capabilities);

/* Whether a plain user can be root in a new user namespace. Some distributions forbid that. */
bool has_user_namespaces(void);

#endif /* PMC_SUPPORT_TASK_H */
