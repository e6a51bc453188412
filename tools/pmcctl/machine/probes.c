// SPDX-License-Identifier: GPL-2.0-or-later
#include <cpuid.h>
#include <math.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine/probes.h"
#include "util/events.h"

#define ITERATIONS		2000000
#define SWITCHES	10
#define CPUID_HYBRID	0x1a

struct test_event {
	const char *name;
	unsigned int per_iteration;	/* 0 if that depends on the CPU */
};

static const struct test_event judged_events[] = { { "instructions", 2 }, { "branches", 1 } };
static const struct test_event fixed_events[] = {
	{ "instructions", 2 }, { "cycles", 0 }, { "ref-cycles", 0 },
};

/* Counts ITERATIONS of the known loop. Returns non-zero if libpmc failed. */
typedef int workload(struct pmc_set *set, struct count *count);

static void known_loop(unsigned long iterations)
{
	asm volatile("1:	dec	%0\n"
		     "	jnz	1b\n" : "+r"(iterations) : : "cc", "memory");
}

static int stop_and_read(struct pmc_set *set, struct count *count)
{
	struct pmc_reading reading;

	if (pmc_stop(set) || pmc_read_full(set, &reading, 1, sizeof(reading)) < 0)
		return -1;
	*count = count_from_reading(&reading);
	return 0;
}

static int loop_alone(struct pmc_set *set, struct count *count)
{
	if (pmc_start(set))
		return -1;
	known_loop(ITERATIONS);
	return stop_and_read(set, count);
}

static int loop_between_reads(struct pmc_set *set, struct count *count)
{
	uint64_t before, after;

	if (pmc_start(set) || pmc_read(set, &before, 1) < 0)
		return -1;
	known_loop(ITERATIONS);
	if (pmc_read(set, &after, 1) < 0 || stop_and_read(set, count))
		return -1;
	*count = count_merge_marks(count_subtract(count_exact(after), count_exact(before)), *count);
	return 0;
}

/* The peer inherits this CPU, so each message forces a switch. Its own loop must not be counted. */
static pid_t start_peer(int *socket)
{
	int ends[2];
	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ? -1 : fork();
	char token;

	if (pid < 0)
		fail(EXIT_TROUBLE, "cannot start a process: %m");
	close(ends[!!pid]);
	*socket = ends[!pid];
	if (pid)
		return pid;
	while (read(*socket, &token, 1) == 1) {
		known_loop(ITERATIONS / SWITCHES);
		send(*socket, &token, 1, MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

static void yield_to_peer(int socket)
{
	char token = 0;

	if (send(socket, &token, 1, MSG_NOSIGNAL) != 1 || read(socket, &token, 1) != 1)
		fail(EXIT_TROUBLE, "the process to switch to has gone");
}

static int loop_across_switches(struct pmc_set *set, struct count *count)
{
	int socket, error;
	pid_t peer = start_peer(&socket);

	/* The first calls to send() and read() run the dynamic linker, so make them uncounted. */
	yield_to_peer(socket);
	error = pmc_start(set);
	for (int i = 0; i < SWITCHES && !error; i++) {
		known_loop(ITERATIONS / SWITCHES);
		yield_to_peer(socket);
	}
	error = error || stop_and_read(set, count);
	close(socket);
	waitpid(peer, NULL, 0);
	return error;
}

static struct pmc_set *open_probe(const struct probe *probe, workload *run)
{
	const struct pmc_options options = { .flags = PMC_CONFIG_ALLOW_ABSENT };
	struct pmc_events *events;
	struct pmc_set *set;

	/* Only a set from pmc_open() is read with rdpmc. */
	if (run == loop_between_reads)
		return pmc_open(probe->event);
	events = events_new();
	checked(pmc_events_add(events, probe->event));
	if (probe->counter >= 0)
		checked(pmc_events_pin(events, 0, 1ULL << probe->counter, 0));
	set = pmc_open_with(events, &options, sizeof(options));
	pmc_events_free(events);
	if (set && pmc_add_target(set, PMC_TARGET_THREAD, 0, 0)) {
		pmc_close(set);
		return NULL;
	}
	return set;
}

static enum probe_result judge(const struct probe *probe)
{
	struct count share = count_derive(probe->count, COUNT_DIVIDED_BY,
					  count_exact(probe->expected));

	if (probe->count.status == PMC_STATUS_NOT_SUPPORTED)
		return probe->count.reason == PMC_REASON_PMU_UNRESPONSIVE ? PROBE_WRONG :
									    PROBE_ABSENT;
	if (!probe->expected)
		return PROBE_NOT_JUDGED;
	if (is_exact(&share) && fabsl(100 * share.value - 100) <= PROBE_TOLERANCE_PERCENT)
		return PROBE_CORRECT;
	return PROBE_WRONG;
}

static void run_probe(struct probes *probes, struct probe probe, const struct test_event *event,
		      workload *run)
{
	struct pmc_set *set;

	if (probes->refusal)
		return;
	probe.event = event->name;
	probe.expected = (uint64_t)event->per_iteration * ITERATIONS;
	set = open_probe(&probe, run);
	if (set && !run(set, &probe.count)) {
		probe.result = judge(&probe);
		*APPEND(probes->list, probes->count) = probe;
	} else if (probe.expected || pmc_error_reason() != PMC_REASON_BAD_COUNTERS) {
		probes->refusal = pmc_error_reason();
		probes->refusal_text = format("%s", pmc_error());
	}
	pmc_close(set);
}

static void probe_counter(struct probes *probes, struct probe probe, int counter)
{
	size_t fixed = counter - PMC_FIRST_FIXED_BIT;

	probe.test = "counter";
	probe.counter = counter;
	if (fixed < ARRAY_SIZE(fixed_events))
		run_probe(probes, probe, &fixed_events[fixed], loop_alone);
	for (size_t i = 0; i < ARRAY_SIZE(judged_events) && counter < PMC_FIRST_FIXED_BIT; i++)
		run_probe(probes, probe, &judged_events[i], loop_alone);
}

static void probe_core(struct probes *probes, struct probe probe, uint64_t counters)
{
	for (int counter = 0; counter < 64; counter++)
		if (counters >> counter & 1)
			probe_counter(probes, probe, counter);
	probe.counter = -1;
	probe.test = "context-switch";
	for (size_t i = 0; i < ARRAY_SIZE(judged_events); i++)
		run_probe(probes, probe, &judged_events[i], loop_across_switches);
	probe.test = "user-read";
	run_probe(probes, probe, &judged_events[0], loop_between_reads);
}

/* Moves to an allowed CPU of this type and returns its number, or -1. */
static int move_to_core_type(const cpu_set_t *allowed, uint32_t id)
{
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		unsigned int type = 0, unused;

		if (!CPU_ISSET(cpu, allowed))
			continue;
		move_to_cpu(cpu);
		__get_cpuid_count(CPUID_HYBRID, 0, &type, &unused, &unused, &unused);
		if (!id || type == id)
			return cpu;
	}
	return -1;
}

void probes_run(struct probes *probes, const struct pmc_info *info)
{
	cpu_set_t allowed;

	allowed_cpus(&allowed);
	for (size_t i = 0; i < info->nr_core_types; i++) {
		struct probe probe = {
			.core_type = info->core_types[i].name,
			.cpu = move_to_core_type(&allowed, info->core_types[i].id),
		};

		probes->cpus[i] = probe.cpu;
		if (probe.cpu >= 0)
			probe_core(probes, probe, info->counters);
	}
}
