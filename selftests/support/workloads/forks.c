// SPDX-License-Identifier: GPL-2.0-only
/* forks CHILDREN TURNS: run the known loop in that many children, one after another. */
#include "asm.h"

asm(ENTRY(2)
	ARGUMENT(1, 12)
	ARGUMENT(2, 13)
	"spawn:\n"
	SYSCALL(__NR_fork)
	"	test	%eax, %eax\n"
	"	js	fail\n"
	"	jz	child\n"
	"	mov	%eax, %edi\n"
	"	xor	%esi, %esi\n"
	"	xor	%edx, %edx\n"
	"	xor	%r10d, %r10d\n"
	SYSCALL(__NR_wait4)
	"	dec	%r12\n"
	"	jnz	spawn\n"
	"	xor	%edi, %edi\n"
	SYSCALL(__NR_exit)
	"child:\n"
	LOOP_AND_EXIT("%r13"));
