// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>
#include <sys/syscall.h>

#include "check.h"
#include "loops.h"
#include "set.h"
#include "task.h"

/* The last three instructions are counted too. */
#define BETWEEN_START_AND_STOP(set, body, ...) ({				\
	asm volatile("mov %[ioctl], %%eax; mov %[start], %%esi; syscall\n"	\
		     body "\n"							\
		     "mov %[ioctl], %%eax; mov %[stop], %%esi; syscall"		\
		     : __VA_ARGS__						\
		     : "D" (set), "d" (0L), [ioctl] "i" (SYS_ioctl),		\
		       [start] "i" (PMC_IOC_START), [stop] "i" (PMC_IOC_STOP)	\
		     : "rax", "rsi", "rcx", "r11", "cc", "memory");		\
})

void count_window(int set, uint64_t turns)
{
	BETWEEN_START_AND_STOP(set, "1: dec %0; jnz 1b", "+&r" (turns));
}

uint64_t turns_lasting(unsigned int ms)
{
	const uint64_t turns = 1000000;
	uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	count_window(NO_SET, turns);
	return turns * ms * NSEC_PER_MSEC / (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start);
}

void count_wide_window(int set, uint64_t turns)
{
	BETWEEN_START_AND_STOP(set, "1: .rept 30; nop; .endr; dec %0; jnz 1b", "+&r" (turns));
}

void count_waiting_window(int set, int eventfd, uint64_t turns)
{
	uint64_t value;

	BETWEEN_START_AND_STOP(set, "xchg %1, %%edi; xor %%eax, %%eax; lea %2, %%rsi\n"
				    "mov $8, %%edx; syscall; xchg %1, %%edi; xor %%edx, %%edx\n"
				    "1: dec %0; jnz 1b",
			       "+&r" (turns), "+&r" (eventfd), "=m" (value));
}

struct spinner *start_spinner(int set, int cpu)
{
	struct spinner *spinner = shared_memory(sizeof(*spinner));
	pid_t pid = fork_child();

	if (!pid) {
		pin(0, cpu);
		if (set != NO_SET)
			on_self(set);
		BETWEEN_START_AND_STOP(set, "1: incq %0; cmpl $0, %1; je 1b",
				       "+m" (spinner->turns), "+m" (spinner->finish));
		_exit(0);
	}
	spinner->pid = pid;
	let_spin(spinner, 1);
	return spinner;
}

uint64_t spinner_turns(const struct spinner *spinner)
{
	return __atomic_load_n(&spinner->turns, __ATOMIC_SEQ_CST);
}

void let_spin(const struct spinner *spinner, uint64_t turns)
{
	uint64_t goal = spinner_turns(spinner) + turns;

	wait_until(spinner_turns(spinner) >= goal);
}

uint64_t finish_spinner(struct spinner *spinner)
{
	uint64_t turns;

	__atomic_store_n(&spinner->finish, 1, __ATOMIC_SEQ_CST);
	reap(spinner->pid);
	turns = spinner->turns;
	munmap(spinner, sizeof(*spinner));
	return turns;
}
