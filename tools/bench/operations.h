/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The things whose cost is measured. */
#ifndef BENCH_OPERATIONS_H
#define BENCH_OPERATIONS_H

#include "scenario.h"

/**
 * struct operation - something to repeat on a fixture
 * @begin: get ready, if not NULL
 * @before: if not NULL, steps come singly and each after this, which is not measured
 * @step: do it
 * @end: check the outcome and restore the fixture, if not NULL
 * @per_step: how many times a step does it, if more than once
 * @rest_ms: if not 0, steps come singly and this far apart
 */
struct operation {
	void (*begin)(struct fixture *fixture);
	void (*before)(void);
	void (*step)(struct fixture *fixture);
	void (*end)(struct fixture *fixture);
	unsigned int per_step;
	unsigned int rest_ms;
};

static inline void begin_operation(const struct operation *operation, struct fixture *fixture)
{
	if (operation->begin)
		operation->begin(fixture);
}

static inline void end_operation(const struct operation *operation, struct fixture *fixture)
{
	if (operation->end)
		operation->end(fixture);
}

/* Both perf and pmc leave hooks in the scheduler for a second after they were last needed. */
#define COOLING_MS	1200

extern const struct operation switch_out_and_in, one_switch, start_and_stop, read_by_call;
extern const struct operation read_in_user_space, mark_region, open_and_close, first_open;
extern const struct operation fork_and_exit, whole_stat, take_sample, take_fault, add_thread;
extern const struct operation read_one_in_line, read_four_in_line, block_and_resume, first_read;

#endif
