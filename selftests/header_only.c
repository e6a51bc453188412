// SPDX-License-Identifier: GPL-2.0-only
/* A program that has nothing but the uapi header counts. Built for 64 and for 32 bits. */
#include <fcntl.h>
#include <linux/pmc.h>
#include <sys/ioctl.h>

#include <kselftest_harness.h>

#define TURNS	1000000

/* Not inlined, so that every call runs the same instructions around the loop. */
static __attribute__((noipa)) int count_loop(int set, unsigned long turns,
					     struct pmc_totals *totals)
{
	int failed = ioctl(set, PMC_IOC_RESET, 0) | ioctl(set, PMC_IOC_START, 0);

	asm volatile("1: dec %0; jnz 1b" : "+r" (turns) : : "cc");
	return failed | ioctl(set, PMC_IOC_STOP, 0) | ioctl(set, PMC_IOC_READ, totals);
}

TEST(a_longer_loop_adds_its_length)
{
	struct pmc_event event = { .kind = PMC_KIND_PRESET, .config = PMC_PRESET_INSTRUCTIONS };
	struct pmc_config config = {
		.size = sizeof(config),
		.events = (uintptr_t)&event,
		.nr_events = 1,
		.event_size = sizeof(event),
	};
	struct pmc_attach attach = { .size = sizeof(attach), .target = PMC_TARGET_THREAD };
	struct pmc_reading reading;
	struct pmc_totals totals = {
		.size = sizeof(totals),
		.readings = (uintptr_t)&reading,
		.nr_readings = 1,
		.reading_size = sizeof(reading),
	};
	int set = open("/dev/pmc", O_RDWR), tolerance = getenv("PMC_PROFILE") ? 0 : 200;
	uint64_t shortest;

	ASSERT_EQ(0, ioctl(set, PMC_IOC_CONFIGURE, &config));
	ASSERT_EQ(0, ioctl(set, PMC_IOC_ATTACH, &attach));
	ASSERT_EQ(0, count_loop(set, 1, &totals));
	shortest = reading.value;
	ASSERT_EQ(0, count_loop(set, 1 + TURNS, &totals));
	EXPECT_EQ(PMC_STATUS_EXACT, reading.status);
	EXPECT_GE(tolerance, llabs((int64_t)(reading.value - shortest) - 2 * TURNS));

	/* The upper half of an address is not thrown away. */
	totals.readings |= 1ULL << 46 | 1ULL << 62;
	EXPECT_EQ(-1, ioctl(set, PMC_IOC_READ, &totals));
	EXPECT_EQ(EFAULT, errno);
}

TEST_HARNESS_MAIN
