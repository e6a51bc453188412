// SPDX-License-Identifier: GPL-2.0-only
/* From Intel's version 6 on, perf reaches the counters at addresses that no reservation covers. */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "../support/test.h"

#define MSR_V6_SELECT(n)	(0x1901 + 4 * (n))

/* Branch misses on CPU 1, which need a general counter. The descriptor, or -1. */
static int start_perf_on_cpu(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_BRANCH_MISSES,
	};

	return syscall(SYS_perf_event_open, &attr, -1, 1, -1, 0);
}

TEST(any_enabled_counter_refuses_the_claim)
{
	NEED_TEST_MACHINE();
	ASSERT_EQ(6, device_info().version);
	for (unsigned int counter = 0; counter < nr_general_counters(); counter++) {
		write_msr(1, MSR_V6_SELECT(counter), SELECT_INSTRUCTIONS | SELECT_ENABLE);
		EXPECT_REFUSED(try_config(KNOWN_CONFIG(0)), EBUSY, PMC_REASON_PMU_IN_USE, NO_EVENT);
		write_msr(1, MSR_V6_SELECT(counter), 0);
	}
	write_msr(1, MSR_INTEL_FIXED_CONTROL, 0x30);
	EXPECT_REFUSED(try_config(KNOWN_CONFIG(0)), EBUSY, PMC_REASON_PMU_IN_USE, NO_EVENT);
	write_msr(1, MSR_INTEL_FIXED_CONTROL, 0);
	EXPECT_ACCEPTED(try_config(KNOWN_CONFIG(0)));
}

TEST(a_running_perf_event_refuses_the_claim)
{
	int event = must(start_perf_on_cpu());

	EXPECT_EQ(EBUSY, try_config(KNOWN_CONFIG(0)).error);
	close(event);
	EXPECT_ACCEPTED(try_config(KNOWN_CONFIG(0)));
}

/* Kernels that predate version 6 use the legacy addresses, which the reservation covers. */
TEST(perf_is_kept_out_or_makes_the_result_invalid)
{
	int set = OPEN_SET(0, PRESET(INSTRUCTIONS, .counters = GENERAL_COUNTER(0)));
	struct spinner *spinner = start_spinner(set, 1);
	int event = start_perf_on_cpu();
	uint64_t turns;

	let_spin(spinner, 1000);
	turns = finish_spinner(spinner);
	TH_LOG("perf %s", event < 0 ? "was kept out" : "got in");
	if (event < 0)
		EXPECT_EXACT(SPINNER_INSTRUCTIONS(turns), reading_of(set, 0));
	else
		EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_INVALID, PMC_REASON_FOREIGN_WRITE);
}

TEST_HARNESS_MAIN
