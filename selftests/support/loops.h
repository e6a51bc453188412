/* SPDX-License-Identifier: GPL-2.0-only */
/* Known loops inside the test program, between a start and a stop of their own. */
#ifndef PMC_SUPPORT_LOOPS_H
#define PMC_SUPPORT_LOOPS_H

#include <stdint.h>
#include <sys/types.h>

#define WINDOW_INSTRUCTIONS(turns)	(2ULL * (turns) + 3)
#define WINDOW_BRANCHES(turns)		((turns) + 0ULL)
#define WIDE_INSTRUCTIONS(turns)	(32ULL * (turns) + 3)
#define WIDE_BRANCHES(turns)		((turns) + 0ULL)
#define WAITING_INSTRUCTIONS(turns)	(2ULL * (turns) + 10)
#define WAITING_BRANCHES(turns)		((turns) + 0ULL)
#define SPINNER_INSTRUCTIONS(turns)	(3ULL * (turns) + 3)
#define SPINNER_BRANCHES(turns)		((turns) + 0ULL)

/* Instead of a set, for a loop that starts and stops nothing. */
#define NO_SET	(-1)

/* Start @set, loop, and stop it. */
void count_window(int set, uint64_t turns);

/* How many turns of it take about @ms on this CPU. */
uint64_t turns_lasting(unsigned int ms);

/* The same as count_window() with a longer body, of which an emulator runs more a second. */
void count_wide_window(int set, uint64_t turns);

/* The same as count_window(), but it first waits, with @set started, to read an eventfd. */
void count_waiting_window(int set, int eventfd, uint64_t turns);

/* A child that loops for as long as a test needs it, and says how often it did. */
struct spinner {
	uint64_t turns;
	uint32_t finish;
	pid_t pid;
};

/* The child attaches itself to @set and starts it. Returns once it spins on @cpu. */
struct spinner *start_spinner(int set, int cpu);
uint64_t spinner_turns(const struct spinner *spinner);

/* Return once the spinner has gone round @turns more times. */
void let_spin(const struct spinner *spinner, uint64_t turns);

/* The child stops its set and exits. Returns its turns. */
uint64_t finish_spinner(struct spinner *spinner);

#endif /* PMC_SUPPORT_LOOPS_H */
