// SPDX-License-Identifier: GPL-2.0-only
/* Lockdown cannot be undone, so this has a boot of its own. privilege.c can follow it. */
#include <sys/mount.h>

#include "../support/rings.h"
#include "../support/test.h"

static void lock_down(void)
{
	if (is_locked_down())
		return;
	must(mount("securityfs", "/sys/kernel/security", "securityfs", 0, NULL));
	write_text("confidentiality", LOCKDOWN);
	check(is_locked_down() && try_read("/dev/mem") == EPERM);
}

/* Counts show no kernel address and no register, so perf allows them too. */
TEST(counting_goes_on_under_lockdown)
{
	int set;

	NEED_TEST_MACHINE();
	lock_down();
	set = on_commands(open_known_set(0));
	run_loop(TURNS);
	EXPECT_KNOWN(set, LOOP, TURNS);
	set = started_on(open_known_set(PMC_CONFIG_CPUS), PMC_TARGET_ALL_CPUS, 0);
	run_loop(TURNS);
	EXPECT_LT(LOOP_INSTRUCTIONS(TURNS), exact_value(set, 0));
}

TEST(a_cpu_is_sampled_in_user_mode_only_and_shows_no_kernel_address)
{
	struct pmc_sampling sampling = SAMPLING(PMC_MIN_PERIOD, RING_SIZE,
						.flags = PMC_SAMPLE_CALLERS);
	struct rings rings;

	NEED_TEST_MACHINE();
	lock_down();
	EXPECT_REFUSED(try_sample(OPEN_SET(PMC_CONFIG_CPUS, PRESET(CYCLES)), sampling),
		       EACCES, PMC_REASON_KERNEL_MODE_DENIED, 0);

	rings = open_rings(OPEN_SET(PMC_CONFIG_CPUS, PRESET(CYCLES, .flags = PMC_EVENT_USER)),
			   sampling);
	started_on(rings.set, PMC_TARGET_ALL_CPUS, 0);
	for (int i = 0; i < 100000; i++)
		getppid();
	drain(&rings);
	EXPECT_LT(0, rings.samples);
	EXPECT_EQ(0, rings.kernel_addresses);
}

TEST_HARNESS_MAIN
