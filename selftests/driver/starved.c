// SPDX-License-Identifier: GPL-2.0-only
/*
 * A CPU on which a real-time task starves all kernel threads. From Linux 6.12 on, the scheduler
 * prevents that.
 */
#include "../support/test.h"

#define RT_RUNTIME	"/proc/sys/kernel/sched_rt_runtime_us"

static char *runtime;

static struct spinner *starve_second_cpu(void)
{
	struct spinner *spinner;

	pin(0, 0);
	runtime = strdup(read_text(RT_RUNTIME));
	write_text("-1", RT_RUNTIME);
	spinner = start_spinner(NO_SET, 1);
	set_real_time(spinner->pid, 1);
	return spinner;
}

static void stop_starving(struct spinner *spinner)
{
	finish_spinner(spinner);
	write_text(runtime, RT_RUNTIME);
}

/* A child makes the calls, since one that waited for a worker there could not be killed. */
TEST(the_task_itself_can_be_attached_and_detached)
{
	int holds_the_claim = open_known_set(0);
	struct spinner *spinner;
	pid_t child;

	NEED_TEST_MACHINE();
	spinner = starve_second_cpu();
	child = fork_child();
	if (!child) {
		int set = started_on(open_known_set(0), PMC_TARGET_THREAD, spinner->pid);

		let_spin(spinner, TURNS);
		check(exact_value(set, 1) >= TURNS);
		_exit(close(set));
	}
	wait_until(has_exited(child));
	reap(child);
	stop_starving(spinner);
	close(holds_the_claim);
}

TEST(attaching_it_is_refused_and_holds_nothing)
{
	struct pmc_config config = fillers(PMC_CONFIG_CPUS, 0, nr_general_counters());
	int set = open_set(config);
	struct spinner *spinner;

	NEED_TEST_MACHINE();
	spinner = starve_second_cpu();
	EXPECT_REFUSED(try_attach(set, PMC_TARGET_CPU, 1, 0),
		       EBUSY, PMC_REASON_CPU_STARVED, NO_EVENT);
	stop_starving(spinner);

	EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_NOT_COUNTED, PMC_REASON_NO_TARGET);
	EXPECT_ACCEPTED(try_attach(open_set(config), PMC_TARGET_CPU, 1, 0));
}

TEST_HARNESS_MAIN
