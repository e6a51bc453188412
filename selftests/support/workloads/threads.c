// SPDX-License-Identifier: GPL-2.0-only
/*
 * threads THREADS TURNS: become that many threads. Each waits at a gate, for one
 * byte or the end of standard input, and then runs the known loop.
 */
#include <linux/sched.h>

#include "asm.h"

/* No thread pushes anything, so all share one stack. */
#define THREAD_FLAGS	(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)

asm(ENTRY(2)
	ARGUMENT(1, 12)
	ARGUMENT(2, 13)
	"spawn:	dec	%r12\n"
	"	jz	gate\n"
	"	mov	$" TEXT(THREAD_FLAGS) ", %edi\n"
	"	xor	%esi, %esi\n"
	SYSCALL(__NR_clone)
	"	test	%eax, %eax\n"
	"	js	fail\n"
	"	jnz	spawn\n"
	"gate:	xor	%edi, %edi\n"
	"	mov	%rsp, %rsi\n"
	"	mov	$1, %edx\n"
	SYSCALL(__NR_read)
	LOOP_AND_EXIT("%r13"));
