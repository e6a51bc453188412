// SPDX-License-Identifier: GPL-2.0-only
/* A program that has nothing but the uapi headers counts and samples, in 64 and in 32 bits. */
#include <fcntl.h>
#include <linux/pmc.h>
#include <linux/pmc_record.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#define TURNS	10000000
/* Long enough that the fastest CPU is not throttled. */
#define PERIOD	3000007

extern const char loop_start[], loop_end[];

/* Not inlined, so that every call runs the same instructions around the loop. */
static __attribute__((noipa)) int count_loop(int set, unsigned long turns,
					     struct pmc_totals *totals)
{
	int failed = ioctl(set, PMC_IOC_RESET, 0) | ioctl(set, PMC_IOC_START, 0);

	asm volatile("loop_start: dec %0; jnz loop_start; loop_end:" : "+r" (turns) : : "cc");
	return failed | ioctl(set, PMC_IOC_STOP, 0) | ioctl(set, PMC_IOC_READ, totals);
}

static int open_set(void)
{
	struct pmc_event event = { .kind = PMC_KIND_PRESET, .config = PMC_PRESET_INSTRUCTIONS };
	struct pmc_config config = {
		.size = sizeof(config),
		.events = (uintptr_t)&event,
		.nr_events = 1,
		.event_size = sizeof(event),
	};
	int set = open("/dev/pmc", O_RDWR);

	return ioctl(set, PMC_IOC_CONFIGURE, &config) ?: set;
}

static struct pmc_attach attach = { .size = sizeof(attach), .target = PMC_TARGET_THREAD };
static struct pmc_reading reading;

static struct pmc_totals totals_request(void)
{
	return (struct pmc_totals){
		.size = sizeof(struct pmc_totals),
		.readings = (uintptr_t)&reading,
		.nr_readings = 1,
		.reading_size = sizeof(reading),
	};
}

TEST(a_longer_loop_adds_its_length)
{
	int set = open_set(), tolerance = getenv("PMC_PROFILE") ? 0 : 200;
	struct pmc_totals totals = totals_request();
	uint64_t shortest;

	ASSERT_EQ(0, ioctl(set, PMC_IOC_ATTACH, &attach));
	ASSERT_EQ(0, count_loop(set, 1, &totals));
	shortest = reading.value;
	ASSERT_EQ(0, count_loop(set, 1 + TURNS, &totals));
	EXPECT_EQ(PMC_STATUS_EXACT, reading.status);
	EXPECT_GE(tolerance, llabs((int64_t)(reading.value - shortest) - 2 * TURNS));

	/* The driver must not truncate a 32-bit caller's 64-bit address. */
	totals.readings |= 1ULL << 46 | 1ULL << 62;
	EXPECT_EQ(-1, ioctl(set, PMC_IOC_READ, &totals));
	EXPECT_EQ(EFAULT, errno);
}

TEST(each_period_gives_a_sample_in_the_loop)
{
	struct pmc_sampling sampling = {
		.size = sizeof(sampling),
		.flags = PMC_SAMPLE_CALLERS,
		.period = PERIOD,
		.ring_size = 8 * PMC_MIN_RING_SIZE,
	};
	size_t stride = PMC_RING_DATA + sampling.ring_size;
	struct pmc_totals totals = totals_request();
	int set = open_set(), cpu = sched_getcpu();
	const struct pmc_record_sample *sample;
	uint64_t periods = 0, head;
	cpu_set_t cpus = {};
	void *ring;

	CPU_SET(cpu, &cpus);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpus), &cpus));
	ASSERT_EQ(0, ioctl(set, PMC_IOC_SAMPLE, &sampling));
	ring = mmap(NULL, sampling.nr_rings * stride, PROT_READ, MAP_SHARED, set, PMC_MMAP_RINGS);
	ASSERT_NE(MAP_FAILED, ring);
	ring += cpu * stride;
	ASSERT_EQ(0, ioctl(set, PMC_IOC_ATTACH, &attach));
	ASSERT_EQ(0, count_loop(set, TURNS, &totals));

	head = ((struct pmc_ring *)ring)->head;
	for (size_t at = 0; at < head; at += sample->head.size) {
		sample = ring + PMC_RING_DATA + at;
		if (sample->head.tag != PMC_TAG_SAMPLE)
			continue;
		periods += sample->periods;
		EXPECT_EQ(getpid(), sample->tid);
		EXPECT_LE((uintptr_t)loop_start, sample->head.site);
		EXPECT_GT((uintptr_t)loop_end, sample->head.site);
		/* The driver follows only 64-bit frames. */
		EXPECT_TRUE(sizeof(long) == 8 || sample->head.size == sizeof(*sample));
	}
	EXPECT_EQ(2 * TURNS / PERIOD, periods);
}

TEST_HARNESS_MAIN
