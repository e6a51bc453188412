/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the workloads run in user mode, from exec to exit, over all their threads
 * and children. A system call is an instruction but not a branch.
 */
#ifndef PMC_WORKLOADS_COUNTS_H
#define PMC_WORKLOADS_COUNTS_H

#define LOOP_INSTRUCTIONS(turns)		(2ULL * (turns) + 91)
#define LOOP_BRANCHES(turns)			((turns) + 1ULL)
#define LOOP_TAKEN_BRANCHES(turns)		((turns) - 1ULL)

#define THREADS_INSTRUCTIONS(threads, turns)	((threads) * (2ULL * (turns) + 20) + 164)
#define THREADS_BRANCHES(threads, turns)	((threads) * ((turns) + 5ULL) - 3)

/* One thread of "threads", from its sleep at the gate. */
#define GATED_INSTRUCTIONS(turns)		(2ULL * (turns) + 3)
#define GATED_BRANCHES(turns)			((turns) + 0ULL)

#define FORKS_INSTRUCTIONS(children, turns)	((children) * (2ULL * (turns) + 19) + 177)
#define FORKS_BRANCHES(children, turns)		((children) * ((turns) + 5ULL) + 1)

/* One child of "forks". */
#define CHILD_INSTRUCTIONS(turns)		(2ULL * (turns) + 6)

#endif /* PMC_WORKLOADS_COUNTS_H */
