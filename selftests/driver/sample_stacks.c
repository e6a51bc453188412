// SPDX-License-Identifier: GPL-2.0-only
/* What a stack snapshot holds, and whose stack may be copied. */
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "../support/rings.h"
#include "../support/test.h"

/* Never throttled, even at 20 instructions a nanosecond. */
#define PERIOD		2100001
#define PAGE		4096
#define RED_ZONE	128
#define STACK_SIZE	(4 * PAGE)

#define WITH_STACKS(period, ring_size, size) \
	SAMPLING(period, ring_size, .flags = PMC_SAMPLE_STACKS, .stack_size = (size))

static struct rings sample_stacks(unsigned int ring_size, unsigned int size)
{
	return open_rings(open_known_set(0), WITH_STACKS(PERIOD, ring_size, size));
}

static struct answer try_once(struct pmc_sampling sampling)
{
	int set = open_known_set(0);
	struct answer answer = try_sample(set, sampling);

	close(set);
	return answer;
}

/* Runs for a period and a half on another stack, with each register set to its DWARF number. */
static __attribute__((noipa)) void spin_on_stack(void *stack)
{
	uint64_t turns = PERIOD * 3 / 4;

	asm volatile("movq %%rbp, %%xmm0; mov $6, %%ebp\n"
		     "mov $1, %%edx; mov $2, %%ecx; mov $3, %%ebx; mov $4, %%esi\n"
		     ".irp n, 8, 9, 10, 11, 12, 13, 14, 15; mov $\\n, %%r\\n; .endr\n"
		     "xchg %%rdi, %%rsp\n"
		     "1: dec %%rax; jnz 1b\n"
		     "xchg %%rdi, %%rsp; movq %%xmm0, %%rbp"
		     : "+a" (turns) : "D" (stack)
		     : "rdx", "rcx", "rbx", "rsi", "r8", "r9", "r10", "r11", "r12", "r13", "r14",
		       "r15", "xmm0", "memory");
}

static struct pmc_record_snapshot *snapshot_on(void *stack, unsigned int size)
{
	struct rings rings = sample_stacks(RING_SIZE, size);

	started_on(rings.set, PMC_TARGET_THREAD, 0);
	spin_on_stack(stack);
	stop_set(rings.set);
	drain(&rings);
	check(rings.samples == 1 && rings.by_tag[PMC_TAG_SNAPSHOT] == 1 && !nr_callers(rings.last));
	check(rings.last->head.site == rings.snapshot->registers[PMC_REGISTER_IP]);
	close_rings(&rings);
	return rings.snapshot;
}

/* Pages in which each word holds its own address, between two that cannot be read. */
static char *new_stack(size_t pages)
{
	char *guard = mmap(NULL, (pages + 2) * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t *words = (uint64_t *)(guard + PAGE);

	must(mprotect(words, pages * PAGE, PROT_READ | PROT_WRITE));
	for (size_t i = 0; i < pages * PAGE / sizeof(*words); i++)
		words[i] = (uintptr_t)&words[i];
	return (char *)words;
}

static size_t bytes_in(const struct pmc_record_snapshot *snapshot)
{
	return snapshot->head.size - sizeof(*snapshot);
}

static void expect_memory(struct __test_metadata *_metadata,
			  const struct pmc_record_snapshot *snapshot, char *start, size_t size)
{
	ASSERT_EQ((uintptr_t)start, snapshot->head.site);
	ASSERT_EQ(size, bytes_in(snapshot));
	EXPECT_EQ(0, memcmp(snapshot->words, start, size));
	EXPECT_EQ(PMC_RECORD_CUT, snapshot->head.flags);
}

TEST(requests_are_checked)
{
	static const uint32_t wrong[] = {
		8, PMC_MIN_STACK_SIZE - 8, PAGE + 4, PMC_MAX_STACK_SIZE + 8, 1 << 16, 1U << 31, ~7U,
	};

	EXPECT_TRUE(device_info().features & PMC_FEATURE_STACKS);
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		EXPECT_REFUSED(try_once(WITH_STACKS(PERIOD, RING_SIZE, wrong[i])), EINVAL,
			       PMC_REASON_BAD_STACK_SIZE, NO_EVENT);
	EXPECT_REFUSED(try_once(WITH_STACKS(PERIOD, RING_SIZE, 0)), EINVAL, PMC_REASON_MALFORMED,
		       NO_EVENT);
	EXPECT_REFUSED(try_once(SAMPLING(PERIOD, RING_SIZE, .stack_size = PAGE)), EINVAL,
		       PMC_REASON_MALFORMED, NO_EVENT);
	EXPECT_REFUSED(try_once(WITH_STACKS(PERIOD, 2 * PAGE, PAGE + 8)), EINVAL,
		       PMC_REASON_RING_TOO_SMALL, NO_EVENT);
	EXPECT_ACCEPTED(try_once(WITH_STACKS(PERIOD, 2 * PAGE, PAGE)));
}

TEST(the_registers_are_in_dwarfs_order)
{
	char *stack = new_stack(2) + PAGE;
	struct pmc_record_snapshot *snapshot = snapshot_on(stack, PMC_MIN_STACK_SIZE);

	for (int number = 1; number < PMC_REGISTER_IP; number++)
		if (number != 5 && number != PMC_REGISTER_SP)
			EXPECT_EQ(number, snapshot->registers[number]);
	EXPECT_NEAR(PERIOD / 4, snapshot->registers[0], 5);
	EXPECT_NEAR((uintptr_t)&stack, snapshot->registers[5], 1);
	EXPECT_EQ((uintptr_t)stack, snapshot->registers[PMC_REGISTER_SP]);
}

TEST(the_stack_is_copied_from_the_red_zone_up)
{
	char *start = new_stack(20) + 1000;

	expect_memory(_metadata, snapshot_on(start + RED_ZONE, PMC_MIN_STACK_SIZE), start,
		      PMC_MIN_STACK_SIZE);
	expect_memory(_metadata, snapshot_on(start + RED_ZONE + 7, PMC_MAX_STACK_SIZE), start,
		      PMC_MAX_STACK_SIZE);
}

TEST(the_copy_ends_where_memory_does)
{
	char *stack = new_stack(2);
	struct pmc_record_snapshot *snapshot;

	expect_memory(_metadata, snapshot_on(stack + RED_ZONE, 3 * PAGE - 8), stack, 2 * PAGE);

	snapshot = snapshot_on(stack, PAGE);
	ASSERT_EQ(PAGE, bytes_in(snapshot));
	EXPECT_EQ(0, snapshot->words[RED_ZONE / 8 - 1]);
	EXPECT_EQ((uintptr_t)stack, snapshot->words[RED_ZONE / 8]);

	EXPECT_EQ(0, bytes_in(snapshot_on(stack - PAGE / 2, PAGE)));
	EXPECT_EQ(0, bytes_in(snapshot_on(NULL, PAGE)));
}

/* A page in the middle is absent, as in a large variable that has not been written. */
static void *expect_top(void *top)
{
	char frame[3 * PAGE], *hole = (char *)(((uintptr_t)frame + PAGE) & -PAGE);
	struct pmc_record_snapshot *snapshot;

	memset(frame, 1, sizeof(frame));
	must(madvise(hole, PAGE, MADV_DONTNEED));
	snapshot = snapshot_on(frame, PMC_MAX_STACK_SIZE);
	check(snapshot->head.site + bytes_in(snapshot) == (top ? (uintptr_t)top : pthread_self()));
	check(!snapshot->head.flags);
	check(!snapshot->words[((uintptr_t)hole - snapshot->head.site) / 8]);
	check(snapshot->words[((uintptr_t)hole + PAGE - snapshot->head.site) / 8]);
	return NULL;
}

TEST(the_environment_and_a_threads_control_block_are_left_out)
{
	char **argc = environ - 2;

	while ((uintptr_t)*argc > PAGE)
		argc--;
	expect_top(argc);
	join_thread(start_thread(expect_top, NULL));
}

static __attribute__((noipa)) void call_kernel(unsigned int times)
{
	long number;

	while (times--)
		asm volatile("mov $3, %%ebx; mov $12, %%r12d; mov $15, %%r15d; syscall"
			     : "=a" (number) : "0" (SYS_getppid)
			     : "rbx", "rcx", "r11", "r12", "r15", "memory");
}

/* Samples fall all over the entry code, where the registers are partly saved. */
TEST(a_sample_in_the_kernel_has_the_users_registers_or_says_that_it_has_none)
{
	int set = OPEN_SET(0, PRESET(INSTRUCTIONS, .flags = PMC_EVENT_KERNEL));
	struct rings rings = open_rings(set, WITH_STACKS(20011, RING_SIZE, PMC_MIN_STACK_SIZE));
	unsigned int checked = 0, without = 0;

	pin(0, FIRST_CPU);
	started_on(rings.set, PMC_TARGET_THREAD, 0);
	while (checked < 200) {
		uint64_t before = rings.samples, ip;

		call_kernel(50);
		drain(&rings);
		if (rings.samples == before)
			continue;
		if (!rings.snapshot) {
			ASSERT_EQ(PMC_CHAIN_NO_REGISTERS, PMC_CHAIN_STATE(rings.last->head.flags));
			ASSERT_GT(100, ++without);
			continue;
		}
		ip = rings.snapshot->registers[PMC_REGISTER_IP];
		if (ip - (uintptr_t)call_kernel > 128 || *(uint16_t *)(ip - 2) != 0x050f)
			continue;
		ASSERT_EQ(3, rings.snapshot->registers[3]);
		ASSERT_EQ(12, rings.snapshot->registers[12]);
		ASSERT_EQ(15, rings.snapshot->registers[15]);
		checked++;
	}
}

TEST(a_full_ring_loses_a_snapshot_and_its_sample_together)
{
	struct rings rings = sample_stacks(2 * PAGE, PAGE);
	char *stack = new_stack(2) + RED_ZONE;

	pin(0, FIRST_CPU);
	started_on(rings.set, PMC_TARGET_THREAD, 0);
	for (int i = 0; i < 3; i++)
		spin_on_stack(stack);
	stop_set(rings.set);
	drain(&rings);
	EXPECT_EQ(1, rings.samples);
	EXPECT_EQ(1, rings.by_tag[PMC_TAG_SNAPSHOT]);
	EXPECT_EQ(3, rings.lost);
}

static void become_alice(void *unused)
{
	become(ALICE, 0);
	must(prctl(PR_SET_DUMPABLE, 1));
}

static void do_nothing(void *unused)
{
}

static void spawn_grandchild(void *pid)
{
	*(pid_t *)pid = spawn_sleeper(do_nothing, NULL);
}

static struct answer try_stacks_of(pid_t pid, uint32_t target)
{
	return try_attach(sample_stacks(RING_SIZE, PAGE).set, target, pid, 0);
}

TEST(a_user_copies_only_its_own_stacks_and_its_descendants)
{
	pid_t sibling = spawn_sleeper(become_alice, NULL);
	pid_t *grandchild = shared_memory(sizeof(*grandchild));

	use_private_dev();
	IN_CHILD {
		pid_t child;

		become_alice(NULL);
		child = spawn_sleeper(spawn_grandchild, grandchild);
		EXPECT_ACCEPTED(try_stacks_of(0, PMC_TARGET_PROCESS));
		EXPECT_ACCEPTED(try_stacks_of(child, PMC_TARGET_PROCESS));
		EXPECT_ACCEPTED(try_stacks_of(*grandchild, PMC_TARGET_THREAD));
		EXPECT_REFUSED(try_stacks_of(sibling, PMC_TARGET_PROCESS), EACCES,
			       PMC_REASON_STACK_DENIED, NO_EVENT);
		EXPECT_REFUSED(try_stacks_of(sibling, PMC_TARGET_THREAD), EACCES,
			       PMC_REASON_STACK_DENIED, NO_EVENT);
		EXPECT_ACCEPTED(try_attach(open_rings(open_known_set(0),
						      SAMPLING(PERIOD, RING_SIZE)).set,
					   PMC_TARGET_PROCESS, sibling, 0));
	}
	IN_CHILD {
		become(ALICE, 1ULL << CAP_PERFMON);
		EXPECT_ACCEPTED(try_stacks_of(sibling, PMC_TARGET_PROCESS));
	}
}

/* Returns the state of the last sample, after one that was taken while it was dumpable. */
static unsigned int sample_undumpable(uint64_t capabilities)
{
	struct rings rings;

	become(ALICE, capabilities);
	must(prctl(PR_SET_DUMPABLE, 1));
	pin(0, FIRST_CPU);
	rings = sample_stacks(RING_SIZE, STACK_SIZE);
	count_window(on_self(rings.set), PERIOD * 3 / 4);
	must(prctl(PR_SET_DUMPABLE, 0));
	count_window(rings.set, PERIOD);
	drain(&rings);
	check(rings.samples == 3 && rings.by_tag[PMC_TAG_SNAPSHOT] == (capabilities ? 3 : 1));
	return PMC_CHAIN_STATE(rings.last->head.flags);
}

TEST(a_user_gets_no_stack_from_a_thread_that_has_become_undumpable)
{
	use_private_dev();
	IN_CHILD
		EXPECT_EQ(PMC_CHAIN_DENIED, sample_undumpable(0));
	IN_CHILD
		EXPECT_EQ(PMC_CHAIN_UNJUDGED, sample_undumpable(1ULL << CAP_PERFMON));
}

TEST_HARNESS_MAIN
