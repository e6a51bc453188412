/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The threads that surround a measurement. They last as long as the process. */
#ifndef BENCH_THREADS_H
#define BENCH_THREADS_H

#include "util.h"

/* The caller may use this many CPUs, and the functions below number them from 0. */
unsigned int find_cpus(void);
void move_to_cpu(unsigned int cpu);

/* Each returns once its threads are in place. */
pid_t add_sleeping_process(void);
void add_sleepers(unsigned int count);
void add_spinner(unsigned int cpu);
void add_partner(bool process);

/* Have each sleeper run once. */
void stir_sleepers(void);

/* Between these, each sched_yield() is a switch to the partner and a switch back. */
void wake_partner(void);
void rest_partner(void);

#endif
