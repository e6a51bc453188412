/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The parts of the workloads. They are assembly, and link no libc, so that no
 * compiler or loader has a say in how many instructions they run.
 */
#ifndef PMC_WORKLOADS_ASM_H
#define PMC_WORKLOADS_ASM_H

#include <asm/unistd.h>

#define TEXT_OF(x)	#x
#define TEXT(x)		TEXT_OF(x)

/* 2 instructions, 1 branch. A workload that cannot do its work exits with status 2. */
#define ENTRY(nr_arguments)					\
	"	.text\n"					\
	"	.globl	_start\n"				\
	"fail:	mov	$2, %edi\n"				\
	SYSCALL(__NR_exit_group)				\
	"_start: cmpq	$" #nr_arguments " + 1, (%rsp)\n"	\
	"	jne	fail\n"

/* Parse up to 12 decimal digits into register r@n, in 86 instructions however many there are. */
#define ARGUMENT(index, n)					\
	"	mov	8 + 8 * " #index "(%rsp), %rsi\n"	\
	"	xor	%r" #n ", %r" #n "\n"			\
	"	.rept	12\n"					\
	"	movzbl	(%rsi), %eax\n"				\
	"	sub	$48, %eax\n"				\
	"	imul	$10, %r" #n ", %rdx\n"			\
	"	add	%rax, %rdx\n"				\
	"	cmp	$10, %eax\n"				\
	"	cmovb	%rdx, %r" #n "\n"			\
	"	adc	$0, %rsi\n"				\
	"	.endr\n"

/* 2 instructions. */
#define SYSCALL(number)						\
	"	mov	$" TEXT(number) ", %eax\n"		\
	"	syscall\n"

/* 2 instructions and 1 branch a turn, then 3 instructions that end the thread. */
#define LOOP_AND_EXIT(reg)					\
	"9:	dec	" reg "\n"				\
	"	jnz	9b\n"					\
	"	xor	%edi, %edi\n"				\
	SYSCALL(__NR_exit)

#endif /* PMC_WORKLOADS_ASM_H */
