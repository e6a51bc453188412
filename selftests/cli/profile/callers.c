// SPDX-License-Identifier: GPL-2.0-only
/* callers MODE TURNS: an optimised program whose stacks are known, and hard to unwind. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION	static __attribute__((noipa)) void

/* Keeps the call before it from becoming a jump. */
#define KEEP_FRAME()	asm volatile("")

static unsigned long turns;

FUNCTION spin(unsigned long count)
{
	asm volatile("1: dec %0; jnz 1b" : "+r" (count));
}

FUNCTION seven(void)
{
	spin(7 * turns);
	KEEP_FRAME();
}

/* A realigned frame of variable size is described by DWARF expressions. */
FUNCTION three(size_t size)
{
	char aligned[64] __attribute__((__aligned__(64))), variable[size];

	spin(3 * turns);
	asm volatile("" : : "r" (aligned), "r" (variable));
}

FUNCTION functions(void)
{
	seven();
	three(100);
	KEEP_FRAME();
}

static void *in_thread(void *unused)
{
	functions();
	return NULL;
}

FUNCTION thread(void)
{
	pthread_t other;

	pthread_create(&other, NULL, in_thread, NULL);
	pthread_join(other, NULL);
}

FUNCTION child(void)
{
	if (!fork()) {
		functions();
		_exit(0);
	}
	wait(NULL);
}

FUNCTION vdso(void)
{
	while (turns--)
		time(NULL);
	KEEP_FRAME();
}

FUNCTION system_calls(void)
{
	while (turns--)
		getppid();
	KEEP_FRAME();
}

FUNCTION handler(int number)
{
	functions();
	_exit(0);
}

/* The signal comes at the first instruction, so the byte before it is another function's. */
static __attribute__((noipa, naked)) void trap(void)
{
	asm("ud2");
}

FUNCTION in_signal(void)
{
	sigaction(SIGILL, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	trap();
	KEEP_FRAME();
}

FUNCTION on_other_stack(void)
{
	static char stack[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	in_signal();
}

FUNCTION recurse(unsigned int depth)
{
	volatile char frame[64] = {};

	if (depth)
		recurse(depth - 1);
	else
		functions();
	frame[1] = frame[0];
}

FUNCTION deep(void)
{
	recurse(200);
}

/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
FUNCTION generated(void)
{
	static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
	void (*function)(void (*)(void)) = mmap(NULL, sizeof(code), PROT_WRITE | PROT_EXEC,
						MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(function, code, sizeof(code));
	function(functions);
	KEEP_FRAME();
}

FUNCTION undumpable(void)
{
	seven();
	prctl(PR_SET_DUMPABLE, 0);
	three(100);
	KEEP_FRAME();
}

FUNCTION with_secret(void)
{
	char secret[] = "the-stacks-own-secret";

	asm volatile("" : : "r" (secret) : "memory");
	functions();
	asm volatile("" : : "r" (secret) : "memory");
}

#define MODE(name)	{ #name, name }

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		MODE(functions), MODE(thread), MODE(child), MODE(vdso), MODE(system_calls),
		MODE(in_signal), MODE(on_other_stack), MODE(deep), MODE(generated),
		MODE(undumpable), MODE(with_secret),
	};

	for (size_t i = 0; argc == 3 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			turns = strtoul(argv[2], NULL, 10);
			modes[i].run();
			return 0;
		}
	}
	fputs("usage: callers MODE TURNS\n", stderr);
	return 2;
}
