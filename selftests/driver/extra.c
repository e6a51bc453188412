// SPDX-License-Identifier: GPL-2.0-only
/* Intel's off-core and front-end registers, on CPU 0 of a profile that has all three. */
#include "../support/rings.h"
#include "../support/test.h"

#define MSR_OFFCORE_0	0x1a6
#define MSR_OFFCORE_1	0x1a7
#define MSR_FRONTEND	0x3f7

#define ROTATING_TURNS	100000000ULL

static const struct core {
	uint16_t offcore[2], frontend;
	uint64_t offcore_bits, frontend_bits;
} cores[MODEL_NR_CORES] = {
	[MODEL_SKYLAKE]		= { { 0x01b7, 0x01bb }, 0x01c6, 0x3fffff8fff, 0x7fff17 },
	[MODEL_SUNNY_COVE]	= { { 0x01b7, 0x01bb }, 0x01c6, 0x3fffffbfff, 0x7fff17 },
	[MODEL_GOLDEN_COVE]	= { { 0x012a, 0x012b }, 0x01c6, 0x3fffffffff, 0x7fff1f },
	[MODEL_LION_COVE]	= { { 0x012a, 0x012b }, 0x03c6, 0xfffffffffff, 0x7fff1f },
};

static const struct core *core;
static uint32_t core_type;

/* The emulator counts 1 + value for each instruction, for values up to 12. */
#define OFFCORE(value, ...) \
	RAW(core->offcore[0], .extra = (value), .core_type = core_type, __VA_ARGS__)
#define FRONTEND(value)	RAW(core->frontend, .extra = (value), .core_type = core_type)

static uint64_t count_of(uint64_t value, uint64_t instructions)
{
	return model_extra_count(value, (struct model_work){ .instructions = instructions });
}

#define EXPECT_WINDOW(value, set, event) \
	EXPECT_EXACT(count_of(value, WINDOW_INSTRUCTIONS(1000)), reading_of(set, event))

#define EXPECT_HELD(name, outcome) do {						\
	struct answer __held = (outcome);					\
										\
	EXPECT_EQ(EBUSY, __held.error);						\
	EXPECT_EQ(PMC_REASON_COUNTERS_HELD, __held.refusal.reason);		\
	EXPECT_STREQ(name, __held.refusal.holder_name);				\
} while (0)

FIXTURE(extra)
{
};

FIXTURE_SETUP(extra)
{
	struct pmc_info info = device_info();

	NEED_TEST_MACHINE();
	pin(0, 0);
	core = &cores[model_read(MODEL_CORE)];
	core_type = info.core_types[info.core_types[1].id >> 24 == CORE_TYPE_P].id;
	ASSERT_NE(0, core->frontend);
	ASSERT_TRUE(info.features & PMC_FEATURE_EXTRA);
}

FIXTURE_TEARDOWN(extra)
{
}

TEST_F(extra, three_values_count_at_once_and_leave_nothing_behind)
{
	int set = on_self(OPEN_SET(0, OFFCORE(1), OFFCORE(2), FRONTEND(4)));

	count_window(set, 1000);
	EXPECT_WINDOW(1, set, 0);
	EXPECT_WINDOW(2, set, 1);
	EXPECT_WINDOW(4, set, 2);
	close(set);
	for (int extra = 0; extra < MODEL_NR_EXTRAS; extra++)
		EXPECT_EQ(0, model_read(MODEL_EXTRA + extra));
}

TEST_F(extra, only_the_valid_bits_get_through)
{
	for (int bit = 0; bit < 64; bit++) {
		struct pmc_event events[] = { OFFCORE(1ULL << bit), FRONTEND(1ULL << bit) };
		uint64_t valid[] = { core->offcore_bits, core->frontend_bits };

		for (int i = 0; i < ARRAY_SIZE(events); i++) {
			int set;

			if (!(valid[i] >> bit & 1)) {
				EXPECT_REFUSED(try_config(CONFIG(PMC_CONFIG_ALLOW_ABSENT,
								 events[i])),
					       EINVAL, PMC_REASON_EXTRA_BITS, 0);
				continue;
			}
			set = on_self(OPEN_SET(0, events[i]));
			count_window(set, 1000);
			EXPECT_WINDOW(1ULL << bit, set, 0);
			close(set);
		}
	}
	EXPECT_REFUSED(try_config(CONFIG(0, RAW(SELECT_INSTRUCTIONS, .extra = 1))),
		       EINVAL, PMC_REASON_EXTRA_BITS, 0);
}

TEST_F(extra, either_code_stands_for_both_and_equal_values_take_one_register)
{
	struct pmc_event second = OFFCORE(1), starts = OFFCORE(1);
	int set;

	second.config = core->offcore[1];
	starts.config |= PMC_SELECT_EDGE;
	set = on_self(OPEN_SET(0, second, OFFCORE(2), starts, OFFCORE(1)));
	count_window(set, 1000);
	for (int i = 0; i < 4; i++)
		EXPECT_WINDOW(i == 1 ? 2 : 1, set, i);

	EXPECT_REFUSED(try_config(CONFIG(0, OFFCORE(1), OFFCORE(2), OFFCORE(3))),
		       ENOSPC, PMC_REASON_TOO_MANY_EVENTS, 2);
	EXPECT_REFUSED(try_config(CONFIG(0, FRONTEND(1), FRONTEND(2))),
		       ENOSPC, PMC_REASON_TOO_MANY_EVENTS, 1);
}

static int open_named(const char *name, uint32_t flags, struct pmc_event event)
{
	strcpy(event.label, "event");
	return open_set(named(name, CONFIG(flags, event)));
}

TEST_F(extra, sets_on_a_thread_share_a_register_only_for_one_value)
{
	int bystander = on_self(open_named("bystander", 0, filler(0)));
	int first = on_commands(open_named("first", 0, OFFCORE(1)));
	int second = on_commands(OPEN_SET(0, OFFCORE(2)));
	int same = on_commands(OPEN_SET(0, OFFCORE(2)));
	int third = OPEN_SET(0, OFFCORE(3));

	EXPECT_HELD("first", try_attach(third, PMC_TARGET_THREAD, 0, 0));
	run_forks(3, 1000);
	EXPECT_EXACT(count_of(1, FORKS_INSTRUCTIONS(3, 1000)), reading_of(first, 0));
	EXPECT_EXACT(count_of(2, FORKS_INSTRUCTIONS(3, 1000)), reading_of(second, 0));

	/* The register stays with the set that only shared it. */
	close(second);
	EXPECT_HELD("first", try_attach(third, PMC_TARGET_THREAD, 0, 0));
	close(first);
	on_commands(third);
	run_loop(1000);
	EXPECT_EXACT(count_of(3, LOOP_INSTRUCTIONS(1000)), reading_of(third, 0));
	EXPECT_EXACT(count_of(2, FORKS_INSTRUCTIONS(3, 1000) + LOOP_INSTRUCTIONS(1000)),
		     reading_of(same, 0));
	close(bystander);
}

/* Their selects are the same, so a switch writes nothing but the extra registers. */
TEST_F(extra, threads_on_one_cpu_each_have_their_own_values)
{
	int sets[] = { OPEN_SET(0, OFFCORE(1), FRONTEND(2)), OPEN_SET(0, OFFCORE(3), FRONTEND(4)) };
	struct spinner *spinners[] = { start_spinner(sets[0], 0), start_spinner(sets[1], 0) };

	for (int i = 0; i < 10; i++)
		let_spin(spinners[i % 2], 1000);
	for (int i = 0; i < 2; i++) {
		uint64_t instructions = SPINNER_INSTRUCTIONS(finish_spinner(spinners[i]));

		EXPECT_EXACT(count_of(2 * i + 1, instructions), reading_of(sets[i], 0));
		EXPECT_EXACT(count_of(2 * i + 2, instructions), reading_of(sets[i], 1));
	}
}

TEST_F(extra, a_thread_and_a_cpu_never_share_a_register)
{
	int cpu = started_on(OPEN_SET(PMC_CONFIG_CPUS, OFFCORE(1, .flags = PMC_EVENT_USER)),
			     PMC_TARGET_CPU, 0);
	int thread = on_self(open_named("thread", 0, OFFCORE(2)));

	count_window(thread, MANY_TURNS);
	EXPECT_EXACT(count_of(2, WINDOW_INSTRUCTIONS(MANY_TURNS)), reading_of(thread, 0));
	EXPECT_CPU_HOLDS(count_of(1, WINDOW_INSTRUCTIONS(MANY_TURNS)), reading_of(cpu, 0));
	EXPECT_HELD("", try_attach(OPEN_SET(0, OFFCORE(1)), PMC_TARGET_THREAD, 0, 0));
}

/* Each has instructions in its group, so its count is known whenever its turns fall. */
TEST_F(extra, values_rotate_around_one_that_is_held)
{
	int steady = on_self(OPEN_SET(0, OFFCORE(12), PRESET(INSTRUCTIONS)));
	static const uint64_t values[] = { 1, 2, 3, 5, 6 };
	struct pmc_event events[2 * ARRAY_SIZE(values)];
	unsigned int waiting;
	int set;

	for (int i = 0; i < ARRAY_SIZE(values); i++) {
		events[2 * i] = i < 3 ? OFFCORE(values[i]) : FRONTEND(values[i]);
		events[2 * i + 1] = PRESET(INSTRUCTIONS);
		events[2 * i].group = i + 1;
		events[2 * i + 1].group = i + 1;
	}
	set = on_self(open_set(config_of(PMC_CONFIG_ROTATE, events, ARRAY_SIZE(events))));
	start_set(steady);
	do {
		count_window(set, TURNS);
		waiting = 0;
		for (int i = 0; i < ARRAY_SIZE(events); i++)
			waiting += reading_of(set, i).status != PMC_STATUS_ESTIMATED;
	} while (waiting && exact_value(steady, 1) < WINDOW_INSTRUCTIONS(ROTATING_TURNS));
	stop_set(steady);

	EXPECT_EQ(0, waiting);
	for (int i = 0; i < ARRAY_SIZE(values); i++)
		EXPECT_EQ(count_of(values[i], reading_of(set, 2 * i + 1).counted),
			  reading_of(set, 2 * i).counted);
	EXPECT_EXACT(count_of(12, exact_value(steady, 1)), reading_of(steady, 0));
}

TEST_F(extra, a_sampled_event_keeps_its_value)
{
	struct rings rings = open_rings(OPEN_SET(0, OFFCORE(1), OFFCORE(2)),
					SAMPLING(2100001, RING_SIZE, .event = 1));
	uint64_t count = count_of(2, WINDOW_INSTRUCTIONS(4 * TURNS));

	count_window(on_self(rings.set), 4 * TURNS);
	drain(&rings);
	EXPECT_EXACT(count, reading_of(rings.set, 1));
	EXPECT_EQ(count / 2100001, accounted_periods(&rings));
	EXPECT_LT(0, rings.samples);
}

TEST_F(extra, a_foreign_write_is_found_and_repaired)
{
	static const uint32_t msrs[] = { MSR_OFFCORE_0, MSR_OFFCORE_1, MSR_FRONTEND };
	int set = on_self(OPEN_SET(0, OFFCORE(1), OFFCORE(2), FRONTEND(4)));

	for (int i = 0; i < ARRAY_SIZE(msrs); i++) {
		start_set(set);
		write_msr(0, msrs[i], 0x10);
		stop_set(set);
		EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_INVALID, PMC_REASON_FOREIGN_WRITE);

		reset_set(set);
		count_window(set, 1000);
		EXPECT_WINDOW(1 << i, set, i);
	}
}

/* perf leaves its last value in a register, and a later claim must not take it for the driver's. */
TEST_F(extra, each_claim_writes_its_values_afresh)
{
	for (int i = 0; i < 2; i++) {
		int set = on_self(OPEN_SET(0, OFFCORE(1)));

		count_window(set, 1000);
		EXPECT_WINDOW(1, set, 0);
		close(set);
		write_msr(0, MSR_OFFCORE_0, 2);
	}
	write_msr(0, MSR_OFFCORE_0, 0);
}

static uint64_t accesses_of_a_window(int set)
{
	uint64_t before;

	count_window(set, 1000);
	before = model_read(MODEL_RDMSR) + model_read(MODEL_WRMSR);
	count_window(set, 1000);
	return model_read(MODEL_RDMSR) + model_read(MODEL_WRMSR) - before;
}

/* A switch or the timer can only add accesses. */
static uint64_t fewest_accesses(struct pmc_event event)
{
	int set = on_self(OPEN_SET(0, event));
	uint64_t fewest = UINT64_MAX;

	for (int i = 0; i < 20; i++) {
		uint64_t accesses = accesses_of_a_window(set);

		fewest = accesses < fewest ? accesses : fewest;
	}
	close(set);
	return fewest;
}

TEST_F(extra, a_value_costs_one_read_and_other_sets_nothing)
{
	int claim = OPEN_SET(0, filler(0));
	uint64_t plain = fewest_accesses(filler(0));

	EXPECT_EQ(plain + 1, fewest_accesses(OFFCORE(1)));
	EXPECT_EQ(plain, fewest_accesses(filler(0)));
	close(claim);
}

TEST_HARNESS_MAIN
