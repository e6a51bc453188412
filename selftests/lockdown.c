// SPDX-License-Identifier: GPL-2.0-only
/* Lockdown cannot be undone, so this has a boot of its own. */
#include <sys/mount.h>

#include "helpers/test.h"

/* Counts show no kernel address and no register, so perf allows them too. */
TEST(counting_goes_on_under_lockdown)
{
	int set;

	NEED_TEST_MACHINE();
	must(mount("securityfs", "/sys/kernel/security", "securityfs", 0, NULL));
	write_text("confidentiality", "/sys/kernel/security/lockdown");
	ASSERT_EQ(EPERM, try_read("/dev/mem"));

	set = on_commands(open_known_set(0));
	run_loop(TURNS);
	EXPECT_KNOWN(set, LOOP, TURNS);
	set = started_on(open_known_set(PMC_CONFIG_CPUS), PMC_TARGET_ALL_CPUS, 0);
	run_loop(TURNS);
	EXPECT_LT(LOOP_INSTRUCTIONS(TURNS), exact_value(set, 0));
}

TEST_HARNESS_MAIN
