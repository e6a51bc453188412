// SPDX-License-Identifier: GPL-2.0-or-later
/* What a count of instructions hides, found with kprobes in a run of its own. */
#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>

#include "meter.h"
#include "perf.h"

#define STEPS	3

static const struct {
	const char *function;
	enum quantity quantity;
} probes[] = {
	{ "synchronize_rcu", GRACE_PERIODS },
	{ "synchronize_rcu_expedited", GRACE_PERIODS },
	{ "synchronize_srcu", GRACE_PERIODS },
	{ "rcu_barrier", GRACE_PERIODS },
	{ "do_sync_core", CORE_SYNCS },	/* on every CPU, when the kernel patches its code */
};

static int fds[ARRAY_SIZE(probes)];

static uint64_t number_in(char *line)
{
	return strtoull(line, NULL, 10);
}

/* An event on the task would itself make perf hook the scheduler, so this one is on the CPU. */
static int open_probe(const char *function)
{
	struct perf_event_attr attr = {
		.type = sum_lines("/sys/bus/event_source/devices/kprobe/type", number_in),
		.kprobe_func = (uintptr_t)function,
	};
	int fd = open_perf_event(&attr, -1, sched_getcpu(), -1, 0);

	must(ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "!(comm ~ \"kworker*\")"), "filter a kprobe");
	return fd;
}

void open_probes(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		fds[i] = open_probe(probes[i].function);
}

static uint64_t function_call_interrupts(char *line)
{
	char *next = strstr(line, "CAL:"), *end;
	uint64_t sum = 0;

	if (!next)
		return 0;
	for (end = next + strlen("CAL:"); end != next; sum += strtoull(next, &end, 10))
		next = end;
	return sum;
}

static struct cost read_probes(void)
{
	struct cost tallies = { };
	uint64_t calls;

	tallies.of[IPIS] = sum_lines("/proc/interrupts", function_call_interrupts);
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		must(read(fds[i], &calls, sizeof(calls)), "read a kprobe");
		tallies.of[probes[i].quantity] += calls;
	}
	return tallies;
}

static void watch_step(const struct operation *operation, struct fixture *fixture,
		       struct cost *cost)
{
	struct cost before, after;

	if (operation->rest_ms)
		sleep_ms(operation->rest_ms);
	before = read_probes();
	operation->step(fixture);
	after = read_probes();
	for (enum quantity i = IPIS; i <= CORE_SYNCS; i++)
		cost->of[i] = fmin(cost->of[i],
				   (after.of[i] - before.of[i]) / (operation->per_step ?: 1));
}

void measure_waits(const struct operation *operation, struct fixture *fixture, struct cost *cost)
{
	begin_operation(operation, fixture);
	for (unsigned int i = 0; i < STEPS; i++)
		watch_step(operation, fixture, cost);
	end_operation(operation, fixture);
}
