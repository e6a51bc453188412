// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdio.h>
#include <time.h>
#include <x86intrin.h>

#include "../../selftests/vm/model.h"
#include "meter.h"

/* A batch is shorter than a timer tick, so that the cheapest has none in it. */
#define BATCH_WORK	1000000
#define MAX_STEPS	1000
#define BATCHES		15
#define FEW_BATCHES	3
#define LONG_STEP_WORK	(2 * BATCH_WORK)
#define SETTLING_MS	100

bool in_test_machine(void)
{
	return model_present();
}

static uint64_t read_work(bool odometer)
{
	uint64_t ticks;

	if (odometer)
		return model_read(MODEL_INSTRUCTIONS);
	_mm_lfence();
	ticks = __rdtsc();
	_mm_lfence();
	return ticks;
}

static void read_tallies(bool odometer, struct cost *tallies)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	tallies->of[NANOSECONDS] = now.tv_sec * 1e9 + now.tv_nsec;
	tallies->of[RDMSR] = odometer ? (double)model_read(MODEL_RDMSR) : NAN;
	tallies->of[WRMSR] = odometer ? (double)model_read(MODEL_WRMSR) : NAN;
	tallies->of[RDPMC] = odometer ? (double)model_read(MODEL_RDPMC) : NAN;
	tallies->of[SYSTEM_CALLS] = odometer ? (double)model_read(MODEL_SYSTEM_CALLS) : NAN;
}

static struct cost run_batch(const struct operation *operation, struct fixture *fixture,
			     unsigned int steps)
{
	double count = steps * (operation->per_step ?: 1);
	bool odometer = in_test_machine();
	struct cost before, cost;
	uint64_t start;

	if (operation->rest_ms)
		sleep_ms(operation->rest_ms);
	if (operation->before)
		operation->before();
	read_tallies(odometer, &before);
	start = read_work(odometer);
	while (steps--)
		operation->step(fixture);
	cost.of[WORK] = (read_work(odometer) - start) / count;
	read_tallies(odometer, &cost);
	for (enum quantity i = NANOSECONDS; i <= SYSTEM_CALLS; i++)
		cost.of[i] = (cost.of[i] - before.of[i]) / count;
	return cost;
}

/* The first step pays for page faults and lazy set-up, and the second shows what one costs. */
static double warm_up(const struct operation *operation, struct fixture *fixture)
{
	operation->step(fixture);
	return run_batch(operation, fixture, 1).of[WORK] * (operation->per_step ?: 1);
}

void measure_work(const struct operation *operation, struct fixture *fixture, struct cost *cost)
{
	bool singly = operation->rest_ms || operation->before;
	unsigned int steps, batches;
	double step, sum = 0;

	begin_operation(operation, fixture);
	step = warm_up(operation, fixture);
	steps = singly ? 1 : fmin(ceil(BATCH_WORK / step), MAX_STEPS);
	batches = singly || step > LONG_STEP_WORK ? FEW_BATCHES : BATCHES;
	for (unsigned int i = 0; i < batches; i++) {
		struct cost batch = run_batch(operation, fixture, steps);

		sum += batch.of[WORK];
		cost->of[WORK] = fmin(cost->of[WORK], batch.of[WORK]);
		for (enum quantity j = NANOSECONDS; j <= SYSTEM_CALLS; j++)
			cost->of[j] = fmin(cost->of[j], batch.of[j]);
	}
	cost->of[MEAN_WORK] = sum / batches;
	end_operation(operation, fixture);
}

/* The weights are assumptions about bare metal, which performance.rst explains. */
double modelled_cycles(const struct cost *cost)
{
	const double *of = cost->of;

	return of[WORK] / 1.5 + 120 * of[WRMSR] + 70 * of[RDMSR] + 30 * of[RDPMC] +
	       150 * of[SYSTEM_CALLS];
}

static uint64_t bytes_in_use(char *line)
{
	unsigned long objects, size;

	return sscanf(line, "%*s %lu %*u %lu", &objects, &size) == 2 ? objects * size : 0;
}

static double slab_bytes(void)
{
	sleep_ms(SETTLING_MS);
	return sum_lines("/proc/slabinfo", bytes_in_use);
}

/*
 * /proc/slabinfo counts the free objects in per-CPU caches as active. An unmeasured first step uses
 * them up.
 */
void measure_memory(const struct operation *operation, struct fixture *fixture, struct cost *cost)
{
	double before;

	begin_operation(operation, fixture);
	operation->step(fixture);
	before = slab_bytes();
	operation->step(fixture);
	cost->of[BYTES] = (slab_bytes() - before) / (operation->per_step ?: 1);
	end_operation(operation, fixture);
}
