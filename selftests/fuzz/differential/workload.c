// SPDX-License-Identifier: GPL-2.0-only
/*
 * workload STEP...: see steps.h.
 *
 * It links no libc, and no branch depends on timing or on an address, so it runs the same
 * instructions every time. With WITH_REGIONS it marks its regions through libpmc, and does not.
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <linux/futex.h>

#include "steps.h"

#define PAGE_SIZE	4096
#define STACK_SIZE	(16 * PAGE_SIZE)
#define SA_RESTORER	0x04000000
#define THREAD_FLAGS	(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)

struct task {
	char **steps;
	pid_t pid;		/* of a process */
	pid_t tid;		/* of a thread */
	pid_t alive;		/* the same, until the kernel clears it */
	pthread_t thread;
};

static char **first_step, **environment;
/* Each is used once, by the step with its index, so no wake-up is meant for an earlier user. */
static struct task tasks[MAX_STEPS];

static char **run_block(char **step);

static long call(long number, long a, long b, long c, long d)
{
	register long r10 asm("r10") = d, r8 asm("r8") = -1, r9 asm("r9") = 0;

	asm volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
		     : "rcx", "r11", "memory");
	return number;
}

static long must(long result)
{
	if (result < 0)
		call(SYS_exit_group, 2, 0, 0, 0);
	return result;
}

static char *map(long size, int flags)
{
	return (char *)must(call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | flags));
}

static pid_t clone_thread(long flags, void *(*function)(void *), struct task *task)
{
	char *stack = map(STACK_SIZE, 0) + STACK_SIZE;
	long result = SYS_clone;

	/* Nothing may be called after this, as a call may change the register. */
	register pid_t *r10 asm("r10") = &task->alive;

	asm volatile("	syscall\n"
		     "	test	%%eax, %%eax\n"
		     "	jnz	1f\n"
		     "	mov	%[task], %%rdi\n"
		     "	call	*%[function]\n"
		     "	xor	%%edi, %%edi\n"
		     "	mov	%[exit], %%eax\n"
		     "	syscall\n"
		     "1:"
		     : "+&a"(result)
		     : "D"(THREAD_FLAGS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID | flags),
		       "S"(stack), "d"(&task->alive), "r"(r10), [task] "r"(task),
		       [function] "r"(function), [exit] "i"(SYS_exit)
		     : "rcx", "r11", "memory");
	return must(result);
}

static void *run_task(void *task)
{
	run_block(((struct task *)task)->steps);
	return NULL;
}

static void *exec_task(void *task)
{
	must(call(SYS_execve, (long)"/proc/self/exe", (long)(((struct task *)task)->steps - 1),
		  (long)environment, 0));
	return NULL;
}

#ifdef WITH_REGIONS
#include <unistd.h>

#include "libpmc.h"

#define start_thread(task)	must(-pthread_create(&(task)->thread, NULL, run_task, task))
#define join_thread(task)	pthread_join((task)->thread, NULL)
#define start_process()		must(fork())
#define begin_region()		pmc_region_begin("r")
#define end_region()		pmc_region_end("r")
#else
#define start_thread(task)	((task)->tid = clone_thread(0, run_task, task))
#define join_thread(task)	call(SYS_futex, (long)&(task)->alive, FUTEX_WAIT, (task)->tid, 0)
#define start_process()		must(call(SYS_fork, 0, 0, 0, 0))
#define begin_region()		((void)0)
#define end_region()		((void)0)
#endif

/* Populated pages are only read: after another thread's fork, a write to each would fault. */
static void use_pages(long pages, int flags)
{
	volatile char *memory = map(pages * PAGE_SIZE, flags);

	call(SYS_madvise, (long)memory, pages * PAGE_SIZE, MADV_NOHUGEPAGE, 0);
	for (long i = 0; i < pages; i++) {
		if (flags & MAP_POPULATE)
			(void)memory[i * PAGE_SIZE];
		else
			memory[i * PAGE_SIZE] = 1;
	}
	call(SYS_munmap, (long)memory, pages * PAGE_SIZE, 0, 0);
}

/* The load that faults is two bytes long. */
static void on_signal(int signal, siginfo_t *info, void *context)
{
	((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += signal == SIGSEGV ? 2 : 0;
}

static __attribute__((naked)) void return_from_signal(void)
{
	asm("mov $15, %eax; syscall");
}

static void run_simple_step(enum step step, long n)
{
	switch (step) {
	case STEP_LOOP:
		asm volatile("1: dec %0; jnz 1b" : "+r"(n) : : "cc");
		break;
	case STEP_TOUCH:
	case STEP_POPULATE:
		use_pages(n, step == STEP_POPULATE ? MAP_POPULATE : 0);
		break;
	case STEP_SEGV:
		while (n--)
			asm volatile("movb (%%rax), %%cl" : : "a"(0L) : "rcx");
		break;
	case STEP_SIGNAL:
		while (n--)
			call(SYS_tkill, call(SYS_gettid, 0, 0, 0, 0), SIGUSR1, 0, 0);
		break;
	case STEP_SLEEP:
		call(SYS_nanosleep, (long)&(struct timespec){ .tv_nsec = n * 1000000 }, 0, 0, 0);
		break;
	case STEP_YIELD:
		while (n--)
			call(SYS_sched_yield, 0, 0, 0, 0);
		break;
	case STEP_MOVE:
		must(call(SYS_sched_setaffinity, 0, sizeof(n), (long)&n, 0));
		break;
	case STEP_GATE:
		must(call(SYS_read, 0, (long)&n, 1, 0));
		break;
	default:
		must(-1);
	}
}

static long number_of(const char *step)
{
	long n = 0;

	while (*++step)
		n = 10 * n + *step - '0';
	return n;
}

/* Returns the step that ends the block which @step begins. */
static char **skip_block(char **step)
{
	for (int depth = 1; depth;) {
		char letter = **++step;

		depth += letter == STEP_THREAD || letter == STEP_FORK || letter == STEP_REGION;
		depth -= letter == STEP_END;
	}
	return step;
}

/* Waits for the tasks that the steps from @step up to @end have started. */
static void wait_for_tasks(char **step, char **end)
{
	for (; step < end; step++) {
		struct task *task = &tasks[step - first_step];
		int status = 0;

		if (**step == STEP_THREAD)
			join_thread(task);
		else if (**step == STEP_FORK)
			must(call(SYS_wait4, task->pid, (long)&status, 0, 0));
		else if (**step != STEP_REGION)
			continue;
		must(-status);
		step = skip_block(step);
	}
}

/* Returns the step that ends the block. */
static char **run_block(char **step)
{
	char **unwaited = step;

	for (; *step && **step != STEP_END; step++) {
		struct task *task = &tasks[step - first_step];

		switch (**step) {
		case STEP_THREAD:
			task->steps = step + 1;
			start_thread(task);
			step = skip_block(step);
			break;
		case STEP_FORK:
			task->pid = start_process();
			if (!task->pid) {
				run_block(step + 1);
				call(SYS_exit_group, 0, 0, 0, 0);
			}
			step = skip_block(step);
			break;
		case STEP_REGION:
			begin_region();
			step = run_block(step + 1);
			end_region();
			break;
		case STEP_WAIT:
			wait_for_tasks(unwaited, step);
			unwaited = step;
			break;
		case STEP_EXEC:
			wait_for_tasks(unwaited, step);
			task->steps = step + 1;
			/* With CLONE_VFORK the caller sleeps until the exec kills it. */
			if (number_of(*step))
				clone_thread(CLONE_VFORK, exec_task, task);
			exec_task(task);
			break;
		default:
			run_simple_step(**step, number_of(*step));
		}
	}
	wait_for_tasks(unwaited, step);
	return step;
}

int main(int argc, char **argv)
{
	const long action[] = {
		(long)on_signal, SA_SIGINFO | SA_RESTORER, (long)return_from_signal, 0,
	};

	first_step = argv + 1;
	environment = argv + argc + 1;
	must(MAX_STEPS - argc);
	must(call(SYS_rt_sigaction, SIGSEGV, (long)action, 0, sizeof(long)));
	must(call(SYS_rt_sigaction, SIGUSR1, (long)action, 0, sizeof(long)));
	run_block(first_step);
	return call(SYS_exit_group, 0, 0, 0, 0);
}

#ifndef WITH_REGIONS
asm("	.text\n"
	"	.globl	_start\n"
	"_start: mov	(%rsp), %edi\n"
	"	lea	8(%rsp), %rsi\n"
	"	call	main\n");
#endif
