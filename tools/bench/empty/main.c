// SPDX-License-Identifier: GPL-2.0-or-later
/* The program that the stat rows count. It links no libc, so all their cost is the counter's. */
asm("	.globl	_start\n"
	"_start: xor	%edi, %edi\n"
	"	mov	$60, %eax\n"	/* exit */
	"	syscall\n");
