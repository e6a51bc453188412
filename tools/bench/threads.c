// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include "threads.h"

#define FALLING_ASLEEP_MS	10
#define SLEEPER_STACK		1024
#define THREAD_FLAGS		(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)

static unsigned int cpus[CPU_SETSIZE];
static unsigned int nr_started, nr_arrived;

static unsigned int nr_sleepers, bed;

/* It may be another process, so this is in shared memory. */
static struct partner {
	pid_t tid;
	sem_t ready, wanted;
	bool yields;
} *partner;

unsigned int find_cpus(void)
{
	unsigned int count = 0;
	cpu_set_t allowed;

	must(sched_getaffinity(0, sizeof(allowed), &allowed), "list the CPUs");
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			cpus[count++] = cpu;
	return count;
}

void move_to_cpu(unsigned int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpus[cpu], &only);
	must(sched_setaffinity(0, sizeof(only), &only), "move to a CPU");
}

static void check_pthread(int error, const char *action)
{
	errno = error;
	must(-error, action);
}

static void arrive(void)
{
	__atomic_fetch_add(&nr_arrived, 1, __ATOMIC_RELAXED);
}

static void await(unsigned int count)
{
	nr_started += count;
	do {
		sleep_ms(1);
	} while (__atomic_load_n(&nr_arrived, __ATOMIC_RELAXED) < nr_started);
}

static void add_thread(void *(*function)(void *), uintptr_t argument)
{
	pthread_t thread;

	check_pthread(pthread_create(&thread, NULL, function, (void *)argument), "make a thread");
}

pid_t add_sleeping_process(void)
{
	pid_t pid = must(fork(), "fork");

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			pause();
	}
	sleep_ms(FALLING_ASLEEP_MS);
	return pid;
}

/* This thread has no thread-local storage and almost no stack, so it cannot call libc. */
static int sleep_again_and_again(void *unused)
{
	for (;;) {
		register long timeout asm("r10") = 0;
		long call = SYS_futex;

		arrive();
		asm volatile("syscall" : "+a"(call)
			     : "D"(&bed), "S"(FUTEX_WAIT_PRIVATE), "d"(0), "r"(timeout)
			     : "rcx", "r11", "memory");
	}
	return 0;
}

/* Use clone() directly: creating ten thousand pthreads is slow under emulation. */
void add_sleepers(unsigned int count)
{
	char *stacks = count ? map_memory((size_t)count * SLEEPER_STACK, MAP_PRIVATE) : NULL;

	for (size_t i = 1; i <= count; i++)
		must(clone(sleep_again_and_again, stacks + i * SLEEPER_STACK, THREAD_FLAGS, NULL),
		     "make a thread");
	await(count);
	nr_sleepers += count;
}

void stir_sleepers(void)
{
	sleep_ms(FALLING_ASLEEP_MS);
	if (syscall(SYS_futex, &bed, FUTEX_WAKE_PRIVATE, INT_MAX) != nr_sleepers)
		errx(EXIT_FAILURE, "some threads were not asleep");
	await(nr_sleepers);
}

/* With --icount the emulator runs its CPUs in turn, and a pause instruction ends the turn. */
static void *spin(void *cpu)
{
	move_to_cpu((uintptr_t)cpu);
	arrive();
	for (;;) {
		asm volatile(".rept 200; nop; .endr");
		_mm_pause();
	}
	return NULL;
}

void add_spinner(unsigned int cpu)
{
	add_thread(spin, cpu);
	await(1);
}

static void *yield_when_wanted(void *unused)
{
	partner->tid = gettid();
	sem_post(&partner->ready);
	while (!sem_wait(&partner->wanted))
		while (__atomic_load_n(&partner->yields, __ATOMIC_RELAXED))
			sched_yield();
	err(EXIT_FAILURE, "cannot wait");
}

void add_partner(bool process)
{
	partner = map_memory(sizeof(*partner), MAP_SHARED);
	sem_init(&partner->ready, true, 0);
	sem_init(&partner->wanted, true, 0);
	if (!process) {
		add_thread(yield_when_wanted, 0);
	} else if (!must(fork(), "fork")) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		yield_when_wanted(NULL);
	}
	must(sem_wait(&partner->ready), "wait");
	sleep_ms(1);
}

static void set_policy(int policy)
{
	const struct sched_param priority = { .sched_priority = sched_get_priority_min(policy) };

	must(sched_setscheduler(0, policy, &priority), "change policy");
	must(sched_setscheduler(partner->tid, policy, &priority), "change policy");
}

/* Real-time threads of one priority take strict turns, by the same path every time. */
void wake_partner(void)
{
	set_policy(SCHED_FIFO);
	__atomic_store_n(&partner->yields, true, __ATOMIC_RELAXED);
	sem_post(&partner->wanted);
}

void rest_partner(void)
{
	__atomic_store_n(&partner->yields, false, __ATOMIC_RELAXED);
	sched_yield();
	set_policy(SCHED_OTHER);
}
