// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters are off before a reboot or a kexec, whichever PMC_RESTART names. In the
 * first boot this restarts the test machine under a running set; the tests run in the second.
 */
#include <fcntl.h>
#include <sys/klog.h>

#include "../support/test.h"

#define SYSLOG_ACTION_READ_ALL	3

static __attribute__((constructor)) void restart_while_counting(void)
{
	int set;

	if (!is_emulated() || strcmp(getenv("PMC_BOOT"), "1"))
		return;
	set = started_on(open_known_set(PMC_CONFIG_CPUS), PMC_TARGET_ALL_CPUS, 0);
	must(fcntl(set, F_SETFD, 0));
	must(fcntl(started_on(open_known_set(0), PMC_TARGET_THREAD, 0), F_SETFD, 0));
	check(model_read(MODEL_RUNNING));
	must(execlp("vm-restart", "vm-restart", getenv("PMC_RESTART"), NULL));
}

TEST(the_next_kernel_finds_no_counter_running)
{
	static char log[1 << 20];
	int set;

	NEED_TEST_MACHINE();
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		pin(0, cpu);
		EXPECT_EQ(0, model_read(MODEL_RUNNING_AT_RESET));
		EXPECT_EQ(0, nr_enabled_counters(cpu));
	}
	must(klogctl(SYSLOG_ACTION_READ_ALL, log, sizeof(log) - 1));
	EXPECT_NE(NULL, strstr(log, "Performance Events: "));
	EXPECT_EQ(NULL, strstr(log, "corrupted hw-PMU resources"));

	set = on_commands(open_known_set(0));
	run_loop(TURNS);
	EXPECT_KNOWN(set, LOOP, TURNS);
}

TEST_HARNESS_MAIN
