// SPDX-License-Identifier: GPL-2.0-or-later
/* Measure each peer in turn in every scenario, each time in a new process. */
#include <fcntl.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "measure.h"

static bool takes_part(const struct result *result, enum peer_id peer)
{
	return !(result->row->without & 1U << peer);
}

static void forget(struct cost *cost)
{
	for (enum quantity i = 0; i < NR_QUANTITIES; i++)
		cost->of[i] = NAN;
}

static void measure_row(const struct row *row, struct fixture *fixture, struct cost *cost)
{
	if (row->figure == BYTES)
		measure_memory(row->operation, fixture, cost);
	else
		measure_work(row->operation, fixture, cost);
}

static void run_scenario(struct result *results, size_t count, enum peer_id peer)
{
	struct fixture fixture;

	set_up_fixture(&fixture, results->row->scenario, peers[peer]);
	for (size_t i = 0; i < count; i++)
		if (takes_part(&results[i], peer))
			measure_row(results[i].row, &fixture, &results[i].costs[peer]);

	/* Count the waits last, because their kprobes would add to the other figures. */
	if (scenario_cpus(results->row->scenario) > 1) {
		open_probes();
		for (size_t i = 0; i < count; i++)
			if (takes_part(&results[i], peer))
				measure_waits(results[i].row->operation, &fixture,
					      &results[i].costs[peer]);
	}
	tear_down_fixture(&fixture);
}

static bool measure_scenario(struct result *results, size_t count, enum peer_id peer)
{
	bool wanted = false;
	pid_t child;

	for (size_t i = 0; i < count; i++)
		wanted |= takes_part(&results[i], peer);
	if (!wanted)
		return true;

	sleep_ms(COOLING_MS);
	child = must(fork(), "fork");
	if (!child) {
		run_scenario(results, count, peer);
		_exit(EXIT_SUCCESS);	/* or PAPI would leave a report */
	}
	if (succeeded(child))
		return true;
	for (size_t i = 0; i < count; i++) {
		warnx("%s has no figure for %s", peers[peer]->name, results[i].row->name);
		forget(&results[i].costs[peer]);
	}
	return false;
}

static bool measure_peer(struct result *results, size_t count, enum peer_id peer)
{
	bool whole = true;

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && results[end].row->scenario == results[first].row->scenario)
			end++;
		whole &= measure_scenario(&results[first], end - first, peer);
	}
	return whole;
}

static void load_module(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || syscall(SYS_finit_module, fd, "", 0))
		err(EXIT_FAILURE, "cannot load %s", path);
	close(fd);
}

static void subtract(struct cost *cost, const struct cost *nobodys)
{
	for (enum quantity i = 0; i < NR_QUANTITIES; i++)
		cost->of[i] -= nobodys->of[i];
	cost->of[MODELLED_CYCLES] = modelled_cycles(cost);
}

bool measure_all(struct result *results, size_t count, const char *module)
{
	bool whole = true;

	for (size_t i = 0; i < count; i++)
		for (enum peer_id peer = NOBODY; peer < NR_PEERS; peer++)
			forget(&results[i].costs[peer]);

	for (enum peer_id peer = NOBODY; peer < NR_PEERS; peer++) {
		if (peer == PMC && module)
			load_module(module);
		whole &= measure_peer(results, count, peer);
	}

	for (size_t i = 0; i < count; i++)
		for (enum peer_id peer = NOBODY + 1; peer < NR_PEERS; peer++)
			subtract(&results[i].costs[peer], &results[i].costs[NOBODY]);
	return whole;
}
