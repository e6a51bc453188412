// SPDX-License-Identifier: GPL-2.0-or-later
#include <signal.h>

#include "cgroup.h"
#include "scenario.h"
#include "threads.h"

static void start_counters(struct fixture *fixture)
{
	struct request request = fixture->request;

	if (fixture->subject == OTHER_TASK) {
		fixture->other_task = add_sleeping_process();
		request.pid = fixture->other_task;
		request.mapped = false;
	}
	if (request.cgroup)
		enter_cgroup(request.pid);
	fixture->counters = fixture->peer.open(&request);
	fixture->peer.start(fixture->counters);
}

void set_up_fixture(struct fixture *fixture, const struct scenario *scenario,
		    const struct peer *peer)
{
	*fixture = (struct fixture){
		.peer = *peer, .request = scenario->request, .subject = scenario->subject,
	};
	move_to_cpu(0);
	peer->prepare(&scenario->request);
	if (scenario->subject != PAIR)
		add_partner(scenario->partner_process);
	if (scenario->subject != NOTHING)
		start_counters(fixture);
	if (scenario->subject == PAIR)
		add_partner(scenario->partner_process);
	add_sleepers(scenario->sleepers);
	for (unsigned int cpu = 1; cpu <= scenario->spinners; cpu++)
		add_spinner(cpu);
}

/* Fail if the counters have stopped, since the measured cost would then be too low. */
static void check_counting(struct fixture *fixture)
{
	uint64_t before = fixture->peer.instructions(fixture->counters);

	if (fixture->peer.instructions(fixture->counters) <= before)
		errx(EXIT_FAILURE, "%s is not counting", fixture->peer.name);
}

void tear_down_fixture(struct fixture *fixture)
{
	if (fixture->other_task) {
		kill(fixture->other_task, SIGKILL);
		succeeded(fixture->other_task);
	} else if (fixture->counters) {
		check_counting(fixture);
	}
}
