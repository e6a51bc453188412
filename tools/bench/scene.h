/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is being counted while an operation is measured. */
#ifndef BENCH_SCENE_H
#define BENCH_SCENE_H

#include "peer.h"

enum subject {
	SELF,		/* the measuring thread */
	PAIR,		/* that thread, and the one that it switches with */
	STRANGER,	/* a sleeping process */
	NOTHING,
};

/**
 * struct scene - the setting of some rows
 * @request: the events. Its pid stays 0, and with STRANGER only they matter.
 * @subject: whom they count
 * @sleepers: threads that inherit the events, and sleep
 * @spinners: threads that inherit the events, and each keep another CPU busy
 * @idle_cpus: other CPUs that must merely exist
 */
struct scene {
	struct request request;
	enum subject subject;
	unsigned int sleepers;
	unsigned int spinners;
	unsigned int idle_cpus;
};

/* A scene as one peer plays it, in a process of its own. */
struct stage {
	struct peer peer;
	struct counters *counters;
	struct request request;
	enum subject subject;
	pid_t stranger;
};

static inline unsigned int scene_cpus(const struct scene *scene)
{
	return 1 + scene->spinners + scene->idle_cpus;
}

void set_stage(struct stage *stage, const struct scene *scene, const struct peer *peer);
void clear_stage(struct stage *stage);

#endif
