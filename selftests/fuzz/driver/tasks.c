// SPDX-License-Identifier: GPL-2.0-only
/* Operations on threads, children and CPUs. */
#include <fcntl.h>
#include <linux/kvm.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "../../support/guests.h"
#include "../../support/loops.h"
#include "fuzz.h"

#define NR_CHILDREN	2

/* A thread signals only its own children, whose ids cannot be reused until it reaps them. */
static __thread pid_t children[NR_CHILDREN];

/* An exec of the second leaves an unprivileged user's task not dumpable. */
static int programs[2];

static void ignore(int number)
{
}

void prepare_tasks(void)
{
	struct sigaction action = { .sa_handler = ignore };

	must(sigaction(SIGUSR1, &action, NULL));
	programs[0] = open_workload("loop");
	programs[1] = must(memfd_create("unreadable", MFD_CLOEXEC));
	while (must(sendfile(programs[1], programs[0], NULL, 1 << 20)))
		;
	must(fchmod(programs[1], 0111));
}

void announce_task(void)
{
	store_release(shared->tasks[below(NR_TASKS)], gettid());
}

pid_t some_task(void)
{
	pid_t recent = load_acquire(shared->tasks[below(NR_TASKS)]);

	return ONE_OF(pid_t, 0, 0, 0, recent, recent, recent, shared->bystander, 1 + below(2));
}

void op_spin(int fd)
{
	count_window(NO_SET, 1 + below(20000));
}

/* A snapshot starts wherever the stack pointer is. A signal's frame would too, so block them. */
void op_spin_off_stack(int fd)
{
	uintptr_t stack = ONE_OF(uintptr_t, 0, (uintptr_t)some_area(), (uintptr_t)(scratch + 1),
				 1UL << 47, ~0UL << 31, random_u64()) + below(2 * PAGE_BYTES) -
			  PAGE_BYTES;
	unsigned long turns = 1 + below(20000);
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	asm volatile("xchg %1, %%rsp; 1: dec %0; jnz 1b; xchg %1, %%rsp"
		     : "+r" (turns), "+r" (stack) : : "memory");
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* KVM adds a preempt notifier of its own, and runs the guest without a return to user mode. */
void op_guest(int fd)
{
	static __thread struct guest *guest;
	static __thread int vcpu;

	if (!shared->guests)
		return;
	if (!guest) {
		guest = shared_memory(sizeof(*guest));
		vcpu = create_vcpu(guest, one_in(2) ? USER_RING : 0);
	}
	guest->turns_per_exit = 1 + below(20000);
	must(TEMP_FAILURE_RETRY(ioctl(vcpu, KVM_RUN, 0)));
	tally(shared->guest_runs);
}

void op_yield(int fd)
{
	if (one_in(8))
		usleep(below(2000));
	else
		sched_yield();
}

void op_migrate(int fd)
{
	pid_t task = some_task();
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (int i = below(3); i >= 0; i--)
		CPU_SET(below(shared->nr_cpus), &cpus);
	if (task != 1 && task != 2)
		sched_setaffinity(task, sizeof(cpus), &cpus);
}

/* Root moves any worker or child. The other user may move nothing. */
void op_move(int fd)
{
	pid_t task = some_task();

	if (!getuid() && task != 1 && task != 2 && task != shared->bystander)
		try_move(shared->cgroups[below(NR_CGROUPS)], task);
}

static void *live_briefly(void *seed)
{
	random_state = (uintptr_t)seed;
	announce_task();
	op_spin(NO_SET);
	op_yield(NO_SET);
	return NULL;
}

void op_thread(int fd)
{
	pthread_t thread = start_thread(live_briefly, (void *)random_u64());

	if (one_in(2))
		join_thread(thread);
	else
		pthread_detach(thread);
}

static void *exec_program(void *seed)
{
	static char *const arguments[] = { "loop", "20000", NULL };

	random_state = (uintptr_t)seed;
	announce_task();
	must(fexecve(programs[one_in(3)], arguments, environ));
	return NULL;
}

static void live_as_child(void)
{
	announce_task();
	run_in_child(below(12));

	switch (below(6)) {
	case 0:
	case 1:
		exec_program((void *)random_u64());
		break;
	case 2:
		/* An exec from a thread other than the leader gives it the leader's id. */
		join_thread(start_thread(exec_program, (void *)random_u64()));
		break;
	case 3:
		start_thread(live_briefly, (void *)random_u64());
		pthread_exit(NULL);
	case 4:
		pause();
	}
}

static void end_child(pid_t child)
{
	int status;

	must(kill(child, SIGKILL));
	must(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)));
	expect(!status || status == SIGKILL || status == SIGUSR1, "child's status %#x", status);
}

void op_fork(int fd)
{
	pid_t *child = &children[below(NR_CHILDREN)];

	if (*child)
		end_child(*child);
	*child = must(fork());
	if (!*child) {
		live_as_child();
		_exit(0);
	}
}

void op_signal(int fd)
{
	pid_t child = children[below(NR_CHILDREN)];
	int number = ONE_OF(int, SIGSTOP, SIGCONT, SIGCONT, SIGUSR1, SIGKILL);

	if (one_in(3))
		must(kill(getpid(), SIGUSR1));
	else if (child)
		must(kill(child, number));
}

void op_hotplug(int fd)
{
	static pthread_mutex_t alone = PTHREAD_MUTEX_INITIALIZER;
	int cpu = below(shared->nr_cpus);

	if (getuid() || !cpu || pthread_mutex_trylock(&alone))
		return;
	set_cpu_online(cpu, false);
	op_new_set(fd);
	set_cpu_online(cpu, true);
	pthread_mutex_unlock(&alone);
}

/* perf gets the PMU only while no set has it. */
void op_perf(int fd)
{
	int event = perf_open_instructions();

	if (event >= 0)
		close(event);
}
