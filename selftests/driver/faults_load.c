// SPDX-License-Identifier: GPL-2.0-only
/* Each allocation of the module's start fails in turn. Needs the debug kernel, as faults.c does. */
#include <fcntl.h>
#include <limits.h>

#include "../support/faults.h"
#include "../support/test.h"

static unsigned int allocations_of_a_load(int fault_switch)
{
	unsigned int count;

	arm_fault(fault_switch, INT_MAX);
	load_module();
	count = INT_MAX - read_number("/proc/thread-self/fail-nth");
	disarm_fault(fault_switch);
	return count;
}

/*
 * gcov makes the last allocation before the module's init function, and logs its failure. That
 * message shows that the sweep has passed all of the driver's allocations.
 */
static bool gcov_has_complained(int log)
{
	char line[1024];
	ssize_t length;

	while ((length = read(log, line, sizeof(line))) > 0)
		if (memmem(line, length, "gcov: could not", 15))
			return true;
	return false;
}

static void unload(void)
{
	wait_until(!try_unload_module());
}

static bool has_hotplug_state(void)
{
	return strstr(read_text("/sys/devices/system/cpu/hotplug/states"), "pmc:");
}

static void expect_whole(struct __test_metadata *_metadata)
{
	int set = on_self(open_set(named("whole", KNOWN_CONFIG(0))));

	count_window(set, 1000);
	EXPECT_EQ(WINDOW_BRANCHES(1000), read_number(PMC_SYSFS "sets/whole/counts/branches"));
	EXPECT_STREQ("", list_directory(PMC_SYSFS "apps"));
	EXPECT_TRUE(has_hotplug_state());
	close(set);
}

/*
 * Run a program too: a leaked tracepoint probe would call into freed memory at fork, exec or exit.
 */
static void expect_gone(struct __test_metadata *_metadata)
{
	EXPECT_EQ(ENOENT, try_read("/dev/pmc"));
	EXPECT_EQ(ENOENT, try_read(PMC_SYSFS));
	EXPECT_FALSE(has_hotplug_state());
	run_loop(1);
}

TEST(a_load_fails_cleanly_or_gives_a_whole_driver)
{
	unsigned int nth, last, failures = 0;
	int fault_switch, error, log;

	NEED_TEST_MACHINE();
	allow_slab_faults();
	fault_switch = open_fault_switch();
	unload();
	last = allocations_of_a_load(fault_switch);
	unload();
	log = must(open("/dev/kmsg", O_RDONLY | O_NONBLOCK));
	must(lseek(log, 0, SEEK_END));

	/* Start from the last allocation, and stop before those of the module loader. */
	for (nth = last; nth && !gcov_has_complained(log); nth--) {
		ASSERT_TRUE(_metadata->passed) {
			TH_LOG("at fault %u", nth + 1);
		}
		arm_fault(fault_switch, nth);
		error = try_load_module();
		disarm_fault(fault_switch);
		if (error) {
			EXPECT_EQ(ENOMEM, error);
			expect_gone(_metadata);
			failures++;
		} else {
			expect_whole(_metadata);
			unload();
		}
	}
	TH_LOG("faults %u down to %u, of which %u showed", last, nth + 1, failures);
	EXPECT_LT(0, failures);
	load_module();
	expect_whole(_metadata);
}

TEST_HARNESS_MAIN
