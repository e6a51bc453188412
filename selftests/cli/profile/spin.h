/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PROFILE_SPIN_H
#define PMC_PROFILE_SPIN_H

/* Each turn is this many instructions, one of them a branch. */
#define TURN_INSTRUCTIONS	16

/* A macro, so that its samples fall on the line that uses it. */
#define SPIN(turns) do {							\
	unsigned long left = (turns);						\
										\
	asm volatile("1: .rept 14; nop; .endr; dec %0; jnz 1b" : "+r" (left));	\
} while (0)

#endif /* PMC_PROFILE_SPIN_H */
