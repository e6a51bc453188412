// SPDX-License-Identifier: GPL-2.0-only
/* Events that need no PMU, against what the kernel says elsewhere. */
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "../support/test.h"

#define NR_PAGES	500
#define NR_NAPS		20

static struct rusage usage(void)
{
	struct rusage usage;

	must(getrusage(RUSAGE_THREAD, &usage));
	return usage;
}

/* The memory is private, because Linux 5.10 counts a first write to shared memory as major. */
static char *new_pages(unsigned int count, int flags)
{
	must(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	return mmap(NULL, count * PAGE_BYTES, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

static void touch_new_pages(unsigned int count)
{
	char *memory = new_pages(count, 0);

	/* This fails only on a kernel that has no huge pages. */
	madvise(memory, count * PAGE_BYTES, MADV_NOHUGEPAGE);
	for (unsigned int i = 0; i < count; i++)
		memory[i * PAGE_BYTES] = 1;
	munmap(memory, count * PAGE_BYTES);
}

static void nap(unsigned int count)
{
	while (count--)
		usleep(5000);
}

static int open_faults_set(void)
{
	return OPEN_SET(0, SOFTWARE(PAGE_FAULTS), SOFTWARE(MINOR_FAULTS), SOFTWARE(MAJOR_FAULTS));
}

TEST(task_clock_runs_only_on_a_cpu)
{
	int set = on_self(OPEN_SET(0, SOFTWARE(TASK_CLOCK)));
	uint64_t wall = clock_ns(CLOCK_MONOTONIC), cpu;

	start_set(set);
	cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	count_window(NO_SET, MANY_TURNS);
	usleep(200000);
	cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
	stop_set(set);
	wall = clock_ns(CLOCK_MONOTONIC) - wall;
	EXPECT_BETWEEN(cpu / 2, wall - 190 * NSEC_PER_MSEC, exact_value(set, 0));
	EXPECT_EQ(reading_of(set, 0).enabled_ns, exact_value(set, 0));
}

TEST(context_switches)
{
	int set = on_self(OPEN_SET(0, SOFTWARE(CONTEXT_SWITCHES)));
	struct rusage at[4];
	long switches[4];

	nap(2);
	at[0] = usage();
	start_set(set);
	at[1] = usage();
	nap(NR_NAPS);
	at[2] = usage();
	stop_set(set);
	at[3] = usage();
	nap(2);
	for (int i = 0; i < 4; i++)
		switches[i] = at[i].ru_nvcsw + at[i].ru_nivcsw;
	EXPECT_LT(0, switches[2] - switches[1]);
	EXPECT_BETWEEN(switches[2] - switches[1], switches[3] - switches[0], exact_value(set, 0));
}

TEST(cpu_migrations)
{
	int set = OPEN_SET(0, SOFTWARE(CPU_MIGRATIONS));

	pin(0, FIRST_CPU);
	started_on(set, PMC_TARGET_THREAD, 0);
	for (int move = 1; move <= 10; move++) {
		pin(0, usable_cpu(move % 2));
		nap(1);
	}
	EXPECT_EXACT(10, reading_of(set, 0));
}

TEST(minor_faults)
{
	int set = open_faults_set();

	must(mlockall(MCL_CURRENT));
	started_on(set, PMC_TARGET_THREAD, 0);
	touch_new_pages(NR_PAGES);
	stop_set(set);
	touch_new_pages(NR_PAGES);
	EXPECT_EXACT(NR_PAGES, reading_of(set, 0));
	EXPECT_EXACT(NR_PAGES, reading_of(set, 1));
	EXPECT_EXACT(0, reading_of(set, 2));
}

TEST(major_faults)
{
	int set = open_faults_set();
	int file = open_workload("forks");
	const char *content = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_PRIVATE, file, 0);
	struct statfs filesystem;

	ASSERT_NE(MAP_FAILED, content);
	must(fstatfs(file, &filesystem));
	if (filesystem.f_type == TMPFS_MAGIC)
		SKIP(_exit(255), "needs a build on a disk");
	/* The pages of a fresh build are dirty, and would stay in memory. */
	must(fdatasync(file));
	ASSERT_EQ(0, posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED));
	started_on(set, PMC_TARGET_THREAD, 0);
	EXPECT_EQ(0x7f, content[0]);
	stop_set(set);
	EXPECT_LE(1, exact_value(set, 2));
	EXPECT_EQ(exact_value(set, 1) + exact_value(set, 2), exact_value(set, 0));
}

static char *guarded_page;

static void allow_writing(int signal)
{
	mprotect(guarded_page, PAGE_BYTES, PROT_READ | PROT_WRITE);
}

static void write_through_barrier(unsigned int count)
{
	while (count--) {
		mprotect(guarded_page, PAGE_BYTES, PROT_READ);
		*(volatile char *)guarded_page = 1;
	}
}

TEST(a_fault_that_ends_in_a_signal_is_a_page_fault_but_not_a_minor_one)
{
	int set = open_faults_set();

	guarded_page = new_pages(1, 0);
	signal(SIGSEGV, allow_writing);
	write_through_barrier(1);
	started_on(set, PMC_TARGET_THREAD, 0);
	write_through_barrier(NR_PAGES);
	stop_set(set);

	/* Some kernels leave the page read-only until a second fault, which is minor. */
	EXPECT_EQ(NR_PAGES, exact_value(set, 0) - exact_value(set, 1));
}

TEST(populating_a_mapping_raises_no_fault_but_a_system_calls_copy_does)
{
	size_t size = NR_PAGES * PAGE_BYTES;
	int set = open_faults_set(), zero = must(open("/dev/zero", O_RDONLY));
	char *memory;

	must(mlockall(MCL_CURRENT));
	memory = new_pages(NR_PAGES, 0);
	started_on(set, PMC_TARGET_THREAD, 0);
	new_pages(NR_PAGES, MAP_POPULATE);
	EXPECT_EXACT(0, reading_of(set, 0));
	EXPECT_EXACT(NR_PAGES, reading_of(set, 1));

	ASSERT_EQ(size, read(zero, memory, size));
	EXPECT_EXACT(NR_PAGES, reading_of(set, 0));
}

TEST(page_faults_of_a_real_command_agree_with_perf)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS,
		.inherit = 1, .disabled = 1, .enable_on_exec = 1,
	};
	int perf = must(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));
	int set = on_commands(open_faults_set());
	uint64_t faults;

	ASSERT_EQ(0, system("sha256sum /bin/sh | sort >/dev/null"));
	must(read(perf, &faults, sizeof(faults)));

	/* perf starts within the exec, so it also sees the few faults of loading the shell. */
	EXPECT_LT(100, faults);
	EXPECT_BETWEEN(faults - 4, faults, exact_value(set, 0));
}

TEST(children_add_their_own)
{
	int set = OPEN_SET(0, SOFTWARE(PAGE_FAULTS));

	attach(set, PMC_TARGET_THREAD, 0, PMC_ATTACH_INHERIT);
	touch_new_pages(4 * NR_PAGES);
	start_set(set);
	for (int i = 0; i < 4; i++) {
		IN_CHILD {
			touch_new_pages(NR_PAGES);
		}
	}
	EXPECT_BETWEEN(4 * NR_PAGES, 5 * NR_PAGES, exact_value(set, 0));
}

TEST(on_a_cpu)
{
	int set = OPEN_SET(PMC_CONFIG_CPUS, SOFTWARE(TASK_CLOCK), SOFTWARE(CONTEXT_SWITCHES),
			   SOFTWARE(PAGE_FAULTS), SOFTWARE(CPU_MIGRATIONS));
	uint64_t outer = clock_ns(CLOCK_MONOTONIC), inner;

	pin(0, FIRST_CPU);
	started_on(set, PMC_TARGET_CPU, SECOND_CPU);
	inner = clock_ns(CLOCK_MONOTONIC);
	touch_new_pages(4 * NR_PAGES);
	pin(0, SECOND_CPU);
	touch_new_pages(NR_PAGES);
	nap(NR_NAPS);
	inner = clock_ns(CLOCK_MONOTONIC) - inner;
	stop_set(set);
	outer = clock_ns(CLOCK_MONOTONIC) - outer;

	EXPECT_BETWEEN(inner - inner / 100, outer + outer / 100, exact_value(set, 0));
	EXPECT_LE(NR_NAPS, exact_value(set, 1));
	EXPECT_BETWEEN(NR_PAGES, is_emulated() ? 2 * NR_PAGES : ~0ULL, exact_value(set, 2));
	EXPECT_LE(1, exact_value(set, 3));
}

TEST_HARNESS_MAIN
