// SPDX-License-Identifier: GPL-2.0-only
/*
 * A CPU on which a real-time task starves all kernel threads. From Linux 6.12 on, the scheduler
 * prevents that.
 */
#include "../support/test.h"

#define RT_RUNTIME	"/proc/sys/kernel/sched_rt_runtime_us"

TEST(attaching_it_is_refused_and_holds_nothing)
{
	struct pmc_config config = fillers(PMC_CONFIG_CPUS, 0, nr_general_counters());
	struct spinner *spinner;
	char *runtime;
	int set;

	NEED_TEST_MACHINE();
	pin(0, 0);
	set = open_set(config);
	runtime = strdup(read_text(RT_RUNTIME));
	write_text("-1", RT_RUNTIME);
	spinner = start_spinner(NO_SET, 1);
	set_real_time(spinner->pid, 1);

	EXPECT_REFUSED(try_attach(set, PMC_TARGET_CPU, 1, 0),
		       EBUSY, PMC_REASON_CPU_STARVED, NO_EVENT);
	finish_spinner(spinner);
	write_text(runtime, RT_RUNTIME);
	free(runtime);

	EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_NOT_COUNTED, PMC_REASON_NO_TARGET);
	EXPECT_ACCEPTED(try_attach(open_set(config), PMC_TARGET_CPU, 1, 0));
}

TEST_HARNESS_MAIN
