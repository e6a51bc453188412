// SPDX-License-Identifier: GPL-2.0-only
/* The emulated PMU is exact, and as strict as silicon. This programs it through the msr module. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "../model.h"

#define USER		(1ULL << 16)
#define ENABLE		(1ULL << 22)
#define TURNS		100000
#define PAGE		4096

static const struct pmu {
	const char *profile;
	uint32_t select, counter, stride, global_control;
	unsigned int general, width;
} pmus[] = {
	{ "intel-v1",	 0x186,	     0xc1,	 1, 0,		2,  40 },
	{ "core2",	 0x186,	     0xc1,	 1, 0x38f,	2,  40 },
	{ "skylake",	 0x186,	     0xc1,	 1, 0x38f,	4,  48 },
	{ "intel-32bit", 0x186,	     0xc1,	 1, 0x38f,	4,  32 },
	{ "intel-v6",	 0x1901,     0x1900,	 4, 0x38f,	10, 48 },
	{ "k10",	 0xc0010000, 0xc0010004, 1, 0,		4,  48 },
	{ "zen4",	 0xc0010200, 0xc0010201, 2, 0xc0000301, 6,  48 },
	{ "zen2-speclock", 0xc0010200, 0xc0010201, 2, 0,	6,  48 },
};

static const struct pmu *pmu;
static int msr;

static bool msr_write(uint32_t address, uint64_t value)
{
	return pwrite(msr, &value, sizeof(value), address) == sizeof(value);
}

/* All ones, if the read faults. */
static uint64_t msr_read(uint32_t address)
{
	uint64_t value;

	return pread(msr, &value, sizeof(value), address) == sizeof(value) ? value : UINT64_MAX;
}

static uint64_t rdpmc(uint32_t index)
{
	return __builtin_ia32_rdpmc(index);
}

static bool program(unsigned int counter, uint64_t select)
{
	return msr_write(pmu->select + counter * pmu->stride, select) &&
	       (!pmu->global_control || msr_write(pmu->global_control, 1ULL << counter));
}

/* What a counter adds over a loop of 2 * @turns + 1 instructions, and a constant few more. */
static __attribute__((noinline)) uint64_t over_loop(unsigned int counter, uint64_t turns)
{
	uint64_t before = rdpmc(counter);

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
	return (rdpmc(counter) - before) & ((1ULL << pmu->width) - 1);
}

/* What it adds for TURNS more turns. */
static uint64_t per_turns(unsigned int counter)
{
	return over_loop(counter, 2 * TURNS) - over_loop(counter, TURNS);
}

static __attribute__((noinline)) uint64_t over_fill(char *memory, uint64_t length)
{
	uint64_t before = rdpmc(0);

	__asm__ volatile("movb $0, (%0); rep stosb" : "+D"(memory), "+c"(length) : "a"(0)
			 : "memory");
	return rdpmc(0) - before;
}

TEST(events_follow_the_model)
{
	const struct model_work loop = { 2 * TURNS, TURNS, TURNS, 0 };
	const uint64_t codes[] = { 0xc0, 0x3c, 0x76, 0xc2, 0xc4, 0xc5, 0x20c4, 0x4f2e, 0x010400c0 };

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		ASSERT_TRUE(program(0, codes[i] | USER | ENABLE));
		EXPECT_EQ(model_count(model_read(MODEL_CORE), codes[i], loop), per_turns(0));
	}
}

TEST(faults_and_repeats_add_nothing)
{
	char *fresh = mmap(NULL, 100 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	uint64_t with_faults;

	ASSERT_TRUE(program(0, 0xc0 | USER | ENABLE));
	with_faults = over_fill(fresh, 100 * PAGE);
	EXPECT_EQ(over_fill(fresh, 1), with_faults);
}

TEST(a_counter_needs_its_enable_its_mode_and_global_control)
{
	ASSERT_TRUE(program(0, 0xc0 | USER));
	EXPECT_EQ(0, per_turns(0));
	ASSERT_TRUE(program(0, 0xc0 | ENABLE));
	EXPECT_EQ(0, per_turns(0));
	ASSERT_TRUE(program(0, 0xc0 | USER | ENABLE));
	ASSERT_TRUE(program(1, 0));
	EXPECT_EQ(pmu->global_control ? 0 : 2 * TURNS, per_turns(0));
}

TEST(a_constrained_event_counts_only_on_its_counter)
{
	enum model_core core = model_read(MODEL_CORE);
	uint64_t select = (core == MODEL_CORE2 ? 0x12 : 0x01c0) | USER | ENABLE;

	ASSERT_TRUE(program(0, select));
	EXPECT_EQ(core == MODEL_CORE2 || core == MODEL_SKYLAKE, per_turns(0) == 0);
	ASSERT_TRUE(program(1, select));
	EXPECT_NE(0, per_turns(1));
}

TEST(an_off_core_event_counts_through_its_own_register)
{
	const struct model_work loop = { 2 * TURNS, TURNS, TURNS, 0 };
	enum model_core core = model_read(MODEL_CORE);
	uint64_t first = core == MODEL_LION_COVE ? 0x012a : 0x01b7;
	uint64_t second = core == MODEL_LION_COVE ? 0x012b : 0x01bb;

	if (core != MODEL_SKYLAKE && core != MODEL_LION_COVE) {
		EXPECT_EQ(UINT64_MAX, msr_read(0x1a6));
		return;
	}
	ASSERT_TRUE(msr_write(0x1a6, 0x10001) && msr_write(0x1a7, 0));
	ASSERT_TRUE(program(0, first | USER | ENABLE));
	EXPECT_EQ(model_extra_count(0x10001, loop), per_turns(0));
	ASSERT_TRUE(program(0, second | USER | ENABLE));
	EXPECT_EQ(0, per_turns(0));
	ASSERT_TRUE(msr_write(0x1a7, 0x10002));
	EXPECT_EQ(model_extra_count(0x10002, loop), per_turns(0));
	EXPECT_EQ(0x10002, model_read(MODEL_EXTRA + MODEL_OFFCORE_1));

	EXPECT_EQ(core == MODEL_LION_COVE, msr_write(0x1a6, 1 << 12));
	EXPECT_EQ(core == MODEL_LION_COVE, msr_write(0x3f7, 1 << 3));
	EXPECT_FALSE(msr_write(0x3f7, 1 << 23));
}

/* Intel has no such bits, and below version 6 refuses them. */
TEST(host_only_or_guest_only_counts_nothing_without_svm)
{
	enum model_core core = model_read(MODEL_CORE);

	if (!model_is_amd(core)) {
		EXPECT_EQ(core == MODEL_LION_COVE, program(0, MODEL_AMD_HOST_ONLY));
		return;
	}
	ASSERT_TRUE(program(0, 0xc0 | USER | ENABLE | MODEL_AMD_HOST_ONLY));
	EXPECT_EQ(0, per_turns(0));
	ASSERT_TRUE(program(0, 0xc0 | USER | ENABLE | MODEL_AMD_GUEST_ONLY));
	EXPECT_EQ(0, per_turns(0));
	ASSERT_TRUE(program(0, 0xc0 | USER | ENABLE | MODEL_AMD_HOST_ONLY | MODEL_AMD_GUEST_ONLY));
	EXPECT_EQ(2 * TURNS, per_turns(0));
}

static uint64_t over_locked_add(void)
{
	uint64_t before = rdpmc(0);
	int word = 0;

	__asm__ volatile("lock incl %0" : "+m"(word));
	return rdpmc(0) - before;
}

TEST(spec_lock_map_counts_locked_instructions_until_it_is_switched_off)
{
	bool on = !strcmp(pmu->profile, "zen2-speclock");

	ASSERT_TRUE(program(0, MODEL_SPEC_LOCK_MAP_EVENT | USER | ENABLE));
	EXPECT_EQ(on || !model_is_amd(model_read(MODEL_CORE)), over_locked_add() > 0);
	if (on) {
		ASSERT_TRUE(msr_write(MODEL_LS_CFG, MODEL_LS_CFG_NO_SPEC_LOCK_MAP));
		EXPECT_EQ(0, over_locked_add());
	}
}

TEST(writes_extend_and_counts_wrap_at_the_width)
{
	bool legacy = pmu->counter == 0xc1;
	uint64_t top = (1ULL << pmu->width) - 1;

	ASSERT_TRUE(program(0, 0));
	ASSERT_TRUE(msr_write(pmu->counter, 0x80000000));
	EXPECT_EQ(legacy ? top & ~0x7fffffffULL : 0x80000000, msr_read(pmu->counter));

	ASSERT_TRUE(msr_write(pmu->counter, top - TURNS));
	ASSERT_TRUE(program(0, 0xc0 | USER | ENABLE));
	over_loop(0, TURNS);
	EXPECT_GT(rdpmc(0), TURNS);
	EXPECT_LT(rdpmc(0), 2 * TURNS);
}

TEST(absent_registers_and_reserved_bits_fault)
{
	bool amd = model_is_amd(model_read(MODEL_CORE));
	uint32_t past_last = pmu->select + pmu->general * pmu->stride;

	EXPECT_NE(UINT64_MAX, msr_read(pmu->counter + (pmu->general - 1) * pmu->stride));
	EXPECT_EQ(UINT64_MAX, msr_read(amd ? 0xc001020c : past_last));
	EXPECT_EQ(UINT64_MAX, msr_read(amd ? 0x186 : 0xc0010000));
	EXPECT_FALSE(msr_write(pmu->select, 1ULL << 63));
	EXPECT_FALSE(msr_write(amd ? 0xc0000301 : 0x38f, 1ULL << pmu->general));
	EXPECT_FALSE(msr_write(amd ? 0xc0000300 : 0x38e, 0));
	EXPECT_FALSE(msr_write(0x4c1, 1ULL << pmu->width));
}

TEST_SIGNAL(a_bad_rdpmc_index_faults, SIGSEGV)
{
	rdpmc(pmu->general);
}

static __attribute__((noinline)) uint64_t odometer_over_loop(uint64_t turns)
{
	uint64_t before = model_read(MODEL_USER_INSTRUCTIONS);

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
	return model_read(MODEL_USER_INSTRUCTIONS) - before;
}

TEST(the_odometer_tallies_work_and_accesses)
{
	uint64_t before[MODEL_CORE];

	ASSERT_TRUE(model_present());
	EXPECT_EQ(2 * TURNS, odometer_over_loop(2 * TURNS) - odometer_over_loop(TURNS));

	for (int reading = 0; reading < MODEL_CORE; reading++)
		before[reading] = model_read(reading);
	msr_write(pmu->select, 0x1234);
	msr_read(pmu->select);
	msr_read(pmu->counter);
	rdpmc(0);
	EXPECT_EQ(before[MODEL_SYSTEM_CALLS] + 3, model_read(MODEL_SYSTEM_CALLS));
	EXPECT_LE(before[MODEL_KERNEL_ENTRIES] + 3, model_read(MODEL_KERNEL_ENTRIES));
	EXPECT_LT(before[MODEL_KERNEL_INSTRUCTIONS], model_read(MODEL_KERNEL_INSTRUCTIONS));
	EXPECT_EQ(before[MODEL_WRMSR] + 1, model_read(MODEL_WRMSR));
	EXPECT_EQ(before[MODEL_RDMSR] + 2, model_read(MODEL_RDMSR));
	EXPECT_EQ(before[MODEL_RDPMC] + 1, model_read(MODEL_RDPMC));
	EXPECT_EQ(0x1234, model_read(MODEL_SELECT));
}

/* Real-time priority keeps other programs out of the counts, which are the CPU's. */
static bool take_cpu0(void)
{
	struct sched_param priority = { .sched_priority = 1 };
	int rdpmc_rights = open("/sys/devices/cpu/rdpmc", O_WRONLY);
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	msr = open("/dev/cpu/0/msr", O_RDWR);
	return msr >= 0 && write(rdpmc_rights, "2", 1) == 1 &&
	       !sched_setaffinity(0, sizeof(cpus), &cpus) &&
	       !sched_setscheduler(0, SCHED_FIFO, &priority);
}

int main(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(pmus); i++)
		if (!strcmp(pmus[i].profile, getenv("PMC_PROFILE") ?: ""))
			pmu = &pmus[i];
	if (!pmu || !take_cpu0())
		ksft_exit_fail_msg("this needs the test machine, on a profile in its table\n");
	return test_harness_run(argc, argv);
}
