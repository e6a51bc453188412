// SPDX-License-Identifier: GPL-2.0-or-later
/* Each peer in turn plays every scene, each in a new process. */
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

static void measure_row(const struct row *row, struct stage *stage, struct cost *cost)
{
	if (row->figure == BYTES)
		measure_memory(row->operation, stage, cost);
	else
		measure_work(row->operation, stage, cost);
}

static void play_scene(struct result *results, size_t count, enum peer_id peer)
{
	struct stage stage;

	set_stage(&stage, results->row->scene, peers[peer]);
	for (size_t i = 0; i < count; i++)
		if (takes_part(&results[i], peer))
			measure_row(results[i].row, &stage, &results[i].costs[peer]);

	/* Last, because the probes add to the work. */
	if (scene_cpus(results->row->scene) > 1) {
		open_probes();
		for (size_t i = 0; i < count; i++)
			if (takes_part(&results[i], peer))
				measure_waits(results[i].row->operation, &stage,
					      &results[i].costs[peer]);
	}
	clear_stage(&stage);
}

static bool measure_scene(struct result *results, size_t count, enum peer_id peer)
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
		play_scene(results, count, peer);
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
		while (end < count && results[end].row->scene == results[first].row->scene)
			end++;
		whole &= measure_scene(&results[first], end - first, peer);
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
			for (enum quantity j = 0; j < NR_QUANTITIES; j++)
				results[i].costs[peer].of[j] -= results[i].costs[NOBODY].of[j];
	return whole;
}
