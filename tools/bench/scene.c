// SPDX-License-Identifier: GPL-2.0-or-later
#include <signal.h>

#include "scene.h"
#include "threads.h"

static void start_counters(struct stage *stage)
{
	struct request request = stage->request;

	if (stage->subject == STRANGER) {
		stage->stranger = add_sleeping_process();
		request.pid = stage->stranger;
		request.mapped = false;
	}
	stage->counters = stage->peer.open(&request);
	stage->peer.start(stage->counters);
}

void set_stage(struct stage *stage, const struct scene *scene, const struct peer *peer)
{
	*stage = (struct stage){
		.peer = *peer, .request = scene->request, .subject = scene->subject,
	};
	move_to_cpu(0);
	peer->prepare(&scene->request);
	if (scene->subject != PAIR)
		add_partner();
	if (scene->subject != NOTHING)
		start_counters(stage);
	if (scene->subject == PAIR)
		add_partner();
	add_sleepers(scene->sleepers);
	for (unsigned int cpu = 1; cpu <= scene->spinners; cpu++)
		add_spinner(cpu);
}

/* Counters that do not count would be cheap. */
static void check_counting(struct stage *stage)
{
	uint64_t before = stage->peer.instructions(stage->counters);

	if (stage->peer.instructions(stage->counters) <= before)
		errx(EXIT_FAILURE, "%s is not counting", stage->peer.name);
}

void clear_stage(struct stage *stage)
{
	if (stage->stranger) {
		kill(stage->stranger, SIGKILL);
		succeeded(stage->stranger);
	} else if (stage->counters) {
		check_counting(stage);
	}
}
