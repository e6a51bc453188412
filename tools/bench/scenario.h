/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is being counted while an operation is measured. */
#ifndef BENCH_SCENARIO_H
#define BENCH_SCENARIO_H

#include "peer.h"

enum subject {
	SELF,		/* the measuring thread */
	PAIR,		/* that thread, and the one that it switches with */
	OTHER_TASK,	/* a sleeping process */
	NOTHING,
};

/**
 * struct scenario - what some rows count, and among which threads
 * @request: the events. Its pid stays 0, and with OTHER_TASK only they matter.
 *	With its cgroup, the subject is moved there.
 * @subject: whom they count
 * @partner_process: the one that the measuring thread switches with is another process
 * @sleepers: threads that inherit the events, and sleep
 * @spinners: threads that inherit the events, and each keep another CPU busy
 * @idle_cpus: other CPUs that must merely exist
 */
struct scenario {
	struct request request;
	enum subject subject;
	bool partner_process;
	unsigned int sleepers;
	unsigned int spinners;
	unsigned int idle_cpus;
};

/* The state of a scenario while one peer is measured, in a process of its own. */
struct fixture {
	struct peer peer;
	struct counters *counters;
	struct request request;
	enum subject subject;
	pid_t other_task;
};

static inline unsigned int scenario_cpus(const struct scenario *scenario)
{
	return 1 + scenario->spinners + scenario->idle_cpus;
}

void set_up_fixture(struct fixture *fixture, const struct scenario *scenario,
		    const struct peer *peer);
void tear_down_fixture(struct fixture *fixture);

#endif
