/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measuring one operation. */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include "operations.h"

enum quantity {
	/* measure_work() gives these; outside the test machine, only those before RDMSR. */
	WORK,		/* instructions in both rings in the test machine, elsewhere TSC ticks */
	MEAN_WORK,	/* the same over all batches, with interrupts and deferred work */
	NANOSECONDS,
	RDMSR,
	WRMSR,
	RDPMC,
	SYSTEM_CALLS,
	/* modelled_cycles() */
	MODELLED_CYCLES,
	/* measure_memory() */
	BYTES,
	/* measure_waits() */
	IPIS,
	GRACE_PERIODS,
	CORE_SYNCS,
	NR_QUANTITIES
};

/* For one operation. What was not measured is NAN. */
struct cost {
	double of[NR_QUANTITIES];
};

bool in_test_machine(void);
double modelled_cycles(const struct cost *cost);

/* For measure_waits(). They last as long as the process. */
void open_probes(void);

/* Each fills in its own quantities. */
void measure_work(const struct operation *operation, struct fixture *fixture, struct cost *cost);
void measure_memory(const struct operation *operation, struct fixture *fixture, struct cost *cost);
void measure_waits(const struct operation *operation, struct fixture *fixture, struct cost *cost);

#endif
