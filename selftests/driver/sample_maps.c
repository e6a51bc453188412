// SPDX-License-Identifier: GPL-2.0-only
/* When the names of threads and the mappings of processes are recorded. */
#include <fcntl.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "../support/rings.h"
#include "../support/test.h"

/* Never throttled, even at 20 instructions a nanosecond. */
#define PERIOD		2100001

/* The driver keeps the mappings of one process for each remainder of its id by this. */
#define PROCESS_SLOTS	256

static struct rings sample_instructions(unsigned int ring_size)
{
	return open_rings(open_known_set(0), SAMPLING(PERIOD, ring_size));
}

/* Has the caller's mappings listed. */
static struct rings sample_both_modes(void)
{
	int set = OPEN_SET(0, PRESET(INSTRUCTIONS, .flags = BOTH_MODES));
	struct rings rings = open_rings(set, SAMPLING(PERIOD, RING_SIZE));

	pin(0, FIRST_CPU);
	count_window(on_self(set), PERIOD);
	return rings;
}

/* The flags of @count more samples, nearly all of them in the kernel. */
static unsigned int flags_in_kernel(struct rings *rings, unsigned int count, bool unmap)
{
	static char memory[4096 * PAGE_BYTES];
	int zero = must(open("/dev/zero", O_RDONLY));

	drain(rings);
	rings->flags = 0;
	for (count += rings->samples; rings->samples < count; drain(rings)) {
		start_set(rings->set);
		if (unmap)
			munmap(memset(shared_memory(PAGE_BYTES), 1, 1), PAGE_BYTES);
		must(read(zero, memory, sizeof(memory)));
		stop_set(rings->set);
	}
	return rings->flags & (PMC_RECORD_KERNEL | PMC_RECORD_UNCHECKED);
}

TEST(a_sample_in_the_kernel_is_unchecked_only_after_something_was_unmapped)
{
	struct rings rings;

	/* On a real machine, compaction and NUMA balancing flush the TLB at any time. */
	NEED_TEST_MACHINE();
	must(mlockall(MCL_CURRENT));
	rings = sample_both_modes();
	EXPECT_EQ(PMC_RECORD_KERNEL, flags_in_kernel(&rings, 20, false));
	EXPECT_EQ(PMC_RECORD_KERNEL | PMC_RECORD_UNCHECKED, flags_in_kernel(&rings, 20, true));
}

TEST(a_process_that_has_no_list_has_none_to_doubt)
{
	int set = OPEN_SET(0, PRESET(INSTRUCTIONS, .flags = PMC_EVENT_KERNEL));
	struct rings rings = open_rings(set, SAMPLING(PERIOD, RING_SIZE));

	NEED_TEST_MACHINE();
	must(mlockall(MCL_CURRENT));
	on_self(set);
	EXPECT_EQ(PMC_RECORD_KERNEL, flags_in_kernel(&rings, 3, false));
}

TEST(a_process_whose_list_was_displaced_is_unchecked)
{
	struct rings rings = sample_both_modes();
	pid_t child;

	do {
		child = fork_child();
		if (!child && getpid() % PROCESS_SLOTS == getppid() % PROCESS_SLOTS)
			count_window(on_self(rings.set), PERIOD);
		if (!child)
			_exit(0);
		reap(child);
	} while (child % PROCESS_SLOTS != getpid() % PROCESS_SLOTS);
	EXPECT_EQ(PMC_RECORD_KERNEL | PMC_RECORD_UNCHECKED, flags_in_kernel(&rings, 3, true));
}

TEST(names_and_mappings_are_written_only_when_they_change)
{
	struct rings rings = sample_instructions(RING_SIZE);
	uint64_t mappings;

	pin(0, FIRST_CPU);
	count_window(on_self(rings.set), PERIOD);
	drain(&rings);
	mappings = rings.by_tag[PMC_TAG_MAP];
	EXPECT_BETWEEN(1, 2, mappings);	/* this static program and the vDSO */
	EXPECT_EQ(1, rings.by_tag[PMC_TAG_COMM]);
	prctl(PR_SET_NAME, "renamed");
	count_window(rings.set, 5 * PERIOD);
	drain(&rings);
	EXPECT_EQ(mappings, rings.by_tag[PMC_TAG_MAP]);
	EXPECT_EQ(2, rings.by_tag[PMC_TAG_COMM]);
}

/* A reader takes the latest name in any ring, and the first CPU's has only the old one. */
TEST(a_name_that_comes_back_is_written_again)
{
	struct rings rings = sample_instructions(RING_SIZE);

	on_self(rings.set);
	for (int i = 0; i < 3; i++) {
		pin(0, usable_cpu(i % 2));
		prctl(PR_SET_NAME, i % 2 ? "busy" : "idle");
		count_window(rings.set, PERIOD);
	}
	drain(&rings);
	EXPECT_EQ(3, rings.by_tag[PMC_TAG_COMM]);
}

/* The first file of a new file system, which holds a function that counts its argument down. */
static int first_file(struct stat *status)
{
	static const unsigned char code[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	int fd;

	must(mount("code", "/tmp", "tmpfs", 0, NULL));
	fd = must(open("/tmp/code", O_RDWR | O_CREAT, 0700));
	must(write(fd, code, sizeof(code)));
	must(fstat(fd, status));
	return fd;
}

TEST(another_file_with_the_same_inode_number_is_another_mapping)
{
	struct rings rings = sample_instructions(RING_SIZE);
	void (*count_down)(uint64_t) = shared_memory(PAGE_BYTES);
	struct stat files[2];
	uint64_t mappings[2];

	must(unshare(CLONE_NEWNS));
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	on_self(rings.set);
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(count_down, mmap(count_down, PAGE_BYTES, PROT_READ | PROT_EXEC,
					   MAP_PRIVATE | MAP_FIXED, first_file(&files[i]), 0));
		start_set(rings.set);
		count_down(PERIOD);
		stop_set(rings.set);
		drain(&rings);
		mappings[i] = rings.by_tag[PMC_TAG_MAP];
	}
	ASSERT_EQ(files[0].st_ino, files[1].st_ino);
	EXPECT_LT(0, mappings[0]);
	EXPECT_EQ(2 * mappings[0], mappings[1]);
}

static void map_own_program(void *address, int protection)
{
	int fd = must(open("/proc/self/exe", O_RDONLY));

	check(mmap(address, PAGE_BYTES, protection, MAP_PRIVATE | (address ? MAP_FIXED : 0), fd,
		   0) != MAP_FAILED);
	close(fd);
}

/* Its list of mappings overflows its ring, after which every process's list is written again. */
static pid_t spawn_overflower(int set, int gate)
{
	pid_t pid = fork_child();

	if (!pid) {
		pin(0, SECOND_CPU);
		for (int i = 0; i < 500; i++)
			map_own_program(NULL, PROT_READ | PROT_EXEC);
		count_waiting_window(on_self(set), gate, PERIOD);
		_exit(0);
	}
	return pid;
}

/* Writable code is no part of the code size, and unmapping an untouched page flushes no TLB. */
TEST(a_mapping_that_went_without_a_trace_is_not_listed_again)
{
	struct rings rings = sample_instructions(PMC_MIN_RING_SIZE);
	char *pages = memset(shared_memory(3 * PAGE_BYTES), 1, 3 * PAGE_BYTES);
	int gate = must(eventfd(0, 0));
	pid_t child = spawn_overflower(rings.set, gate);
	uint64_t first, both;

	wait_until(!strncmp(read_text("/proc/%d/syscall", child), "0 ", 2));
	pin(0, FIRST_CPU);
	must(mlockall(MCL_CURRENT));
	map_own_program(pages + PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC);
	count_window(on_self(rings.set), PERIOD);
	drain(&rings);
	first = rings.by_tag[PMC_TAG_MAP];

	must(munmap(pages + PAGE_BYTES, PAGE_BYTES));
	start_set(rings.set);
	must(eventfd_write(gate, 1));
	reap(child);
	drain(&rings);
	both = rings.by_tag[PMC_TAG_MAP];
	count_window(rings.set, PERIOD);
	drain(&rings);
	EXPECT_EQ(first - 1, rings.by_tag[PMC_TAG_MAP] - both);
}

TEST_HARNESS_MAIN
