/* SPDX-License-Identifier: GPL-2.0-only */
/* A workload is a list of steps, one an argument. A step is a letter, and for some a number N. */
#ifndef PMC_DIFFERENTIAL_STEPS_H
#define PMC_DIFFERENTIAL_STEPS_H

#define MAX_STEPS	200

enum step {
	STEP_LOOP	= 'l',	/* N turns of two instructions */
	STEP_TOUCH	= 't',	/* fault N pages in */
	STEP_POPULATE	= 'p',	/* have the kernel map N pages, which raises no fault */
	STEP_SEGV	= 'v',	/* handle N segmentation faults */
	STEP_SIGNAL	= 'k',	/* handle N signals */
	STEP_SLEEP	= 's',	/* for N milliseconds */
	STEP_YIELD	= 'y',	/* N times */
	STEP_MOVE	= 'm',	/* to the CPUs in the mask N */
	STEP_GATE	= 'g',	/* wait for the end of standard input */
	STEP_WAIT	= 'w',	/* for the tasks that this block has started */
	STEP_EXEC	= 'e',	/* go on in a new image; if N is 1, a new thread makes the call */

	/* Each of these begins a block. A block waits for its tasks at its end. */
	STEP_THREAD	= 'T',
	STEP_FORK	= 'F',
	STEP_REGION	= 'R',
	STEP_END	= '.',
};

#endif /* PMC_DIFFERENTIAL_STEPS_H */
