// SPDX-License-Identifier: GPL-2.0-only
/* Unlike cores, on the test machine's profile whose even CPUs are P-cores and odd ones E-cores. */
#include "../support/test.h"

#define P_CPU	0
#define E_CPU	1

FIXTURE(hybrid)
{
	uint32_t p_core, e_core;
	unsigned int p_index, e_index;
};

FIXTURE_SETUP(hybrid)
{
	struct pmc_info info = device_info();

	NEED_TEST_MACHINE();
	ASSERT_EQ(2, info.nr_core_types);
	self->e_index = info.core_types[1].id >> 24 == CORE_TYPE_E;
	self->p_index = !self->e_index;
	self->p_core = info.core_types[self->p_index].id;
	self->e_core = info.core_types[self->e_index].id;
	ASSERT_EQ(CORE_TYPE_P, self->p_core >> 24);
	ASSERT_EQ(CORE_TYPE_E, self->e_core >> 24);
}

FIXTURE_TEARDOWN(hybrid)
{
}

static void count_on(int cpu, int set, uint64_t turns)
{
	pin(0, cpu);
	count_window(set, turns);
}

TEST_F(hybrid, a_preset_has_an_encoding_for_each_core_type_and_one_sum)
{
	struct pmc_query query = query_event(PRESET(BRANCHES_TAKEN));
	int set = OPEN_SET(0, PRESET(INSTRUCTIONS), PRESET(BRANCHES_TAKEN));
	struct spinner *spinner = start_spinner(set, P_CPU);
	uint64_t turns;

	EXPECT_EQ(3, query.core_types);
	EXPECT_EQ(0x20c4, query.select[0][self->p_index]);
	EXPECT_EQ(0xc0c4, query.select[0][self->e_index]);
	for (int move = 1; move <= 40; move++) {
		pin(spinner->pid, move % 2);
		let_spin(spinner, 1000);
	}
	turns = finish_spinner(spinner);
	EXPECT_EXACT(SPINNER_INSTRUCTIONS(turns), reading_of(set, 0));
	EXPECT_EXACT(turns - 1, reading_of(set, 1));
}

TEST_F(hybrid, a_preset_that_one_type_lacks_is_partial_and_never_scaled)
{
	int set = on_self(OPEN_SET(0, PRESET(BRANCHES_NOT_TAKEN), PRESET(BRANCHES)));
	struct pmc_reading reading;

	EXPECT_EQ(1 << self->p_index, query_event(PRESET(BRANCHES_NOT_TAKEN)).core_types);
	count_on(E_CPU, set, TURNS);
	EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_NOT_COUNTED, PMC_REASON_OTHER_CORE_TYPE);

	count_on(P_CPU, set, TURNS);
	reading = reading_of(set, 0);
	EXPECT_STATUS(reading, PMC_STATUS_PARTIAL, PMC_REASON_OTHER_CORE_TYPE);
	EXPECT_EQ(1, reading.value);
	EXPECT_BETWEEN(1, reading.enabled_ns - 1, reading.running_ns);
	EXPECT_EXACT(2 * WINDOW_BRANCHES(TURNS), reading_of(set, 1));

	reset_set(set);
	count_on(P_CPU, set, TURNS);
	EXPECT_EXACT(1, reading_of(set, 0));
}

TEST_F(hybrid, an_event_for_one_core_type_counts_only_there)
{
	int set = on_self(OPEN_SET(0, PRESET(INSTRUCTIONS, .core_type = self->p_core),
				   PRESET(INSTRUCTIONS, .core_type = self->e_core),
				   RAW(0xc0c4, .core_type = self->e_core)));

	count_on(P_CPU, set, 1000);
	count_on(E_CPU, set, 3000);
	EXPECT_EQ(WINDOW_INSTRUCTIONS(1000), reading_of(set, 0).value);
	EXPECT_EQ(WINDOW_INSTRUCTIONS(3000), reading_of(set, 1).value);
	EXPECT_EQ(2999, reading_of(set, 2).value);
	EXPECT_STATUS(reading_of(set, 2), PMC_STATUS_PARTIAL, PMC_REASON_OTHER_CORE_TYPE);
}

TEST_F(hybrid, a_scaled_count_of_one_core_type_has_both_marks)
{
	struct pmc_config config = fillers(PMC_CONFIG_ROTATE, 0, nr_general_counters() + 1);
	struct pmc_reading reading;
	int set;

	for (int i = 0; i < config.nr_events; i++)
		events_of(config)[i].core_type = self->p_core;
	set = on_self(open_set(config));

	/* Each event waits in one phase out of several, and the clock picks the phase. */
	do {
		count_on(P_CPU, set, TURNS);
		reading = reading_of(set, 0);
	} while (reading.status != PMC_STATUS_ESTIMATED);
	EXPECT_EQ(PMC_MARK_ESTIMATED, reading.marks);

	count_on(E_CPU, set, TURNS);
	reading = reading_of(set, 0);
	EXPECT_STATUS(reading, PMC_STATUS_PARTIAL, PMC_REASON_OTHER_CORE_TYPE);
	EXPECT_EQ(PMC_MARK_ESTIMATED | PMC_MARK_PARTIAL, reading.marks);
	EXPECT_GT(reading.value, reading.counted);
	EXPECT_EQ(reading.marks, read_rows(set, 0).readings[0].marks);
}

TEST_F(hybrid, a_rotating_set_gives_no_room_to_the_other_types_events)
{
	struct pmc_config config = fillers(PMC_CONFIG_ROTATE, 0, 2 * nr_general_counters());
	int set;

	for (int i = 0; i < config.nr_events; i++)
		events_of(config)[i].core_type = i % 2 ? self->e_core : self->p_core;
	set = on_self(open_set(config));
	count_on(P_CPU, set, TURNS);
	for (int i = 0; i < config.nr_events; i += 2)
		EXPECT_EXACT(model_weight(filler(i).config) * WINDOW_INSTRUCTIONS(TURNS),
			     reading_of(set, i));
}

TEST_F(hybrid, each_core_type_has_its_own_off_core_codes_and_bits)
{
	const struct model_work work = { .instructions = WINDOW_INSTRUCTIONS(1000) };
	const uint64_t first_only = 1ULL << 63 | 1;
	int small = on_self(OPEN_SET(0, RAW(0x01b7, .core_type = self->e_core, .extra = 2),
				     RAW(0x02b7, .core_type = self->e_core, .extra = first_only)));

	count_on(E_CPU, small, 1000);
	count_on(P_CPU, small, 3000);
	EXPECT_EQ(model_extra_count(2, work), reading_of(small, 0).value);
	EXPECT_EQ(model_extra_count(first_only, work), reading_of(small, 1).value);
	EXPECT_REFUSED(try_config(CONFIG(0, RAW(0x012a, .core_type = self->p_core,
						.extra = first_only))),
		       EINVAL, PMC_REASON_EXTRA_BITS, 0);
}

TEST_F(hybrid, slots_count_on_the_p_cores_without_their_fixed_counter)
{
	int set = on_self(OPEN_SET(0, RAW(0x0400), PRESET(CYCLES)));

	EXPECT_EQ(1 << self->p_index, query_event(RAW(0x0400)).core_types);
	count_on(P_CPU, set, 1000);
	EXPECT_EXACT(model_width(model_read(MODEL_CORE)) * exact_value(set, 1), reading_of(set, 0));
}

TEST_F(hybrid, a_model_specific_raw_event_needs_a_core_type_that_exists)
{
	EXPECT_REFUSED(try_config(CONFIG(0, RAW(0x20c4))), EINVAL, PMC_REASON_NEEDS_CORE_TYPE, 0);
	EXPECT_REFUSED(try_config(CONFIG(0, RAW(0x20c4, .core_type = 0x30000001))),
		       EOPNOTSUPP, PMC_REASON_NO_SUCH_CORE_TYPE, 0);
	EXPECT_ACCEPTED(try_config(CONFIG(0, RAW(SELECT_INSTRUCTIONS))));
}

TEST_F(hybrid, only_counters_that_every_core_has_are_used)
{
	EXPECT_REFUSED(try_config(CONFIG(0, PRESET(BRANCHES, .counters = GENERAL_COUNTER(7)))),
		       EINVAL, PMC_REASON_BAD_COUNTERS, 0);
}

TEST_F(hybrid, a_core_type_that_appears_later_never_gets_the_others_encoding)
{
	struct pmc_reading reading;
	int set;

	for (int cpu = E_CPU; cpu < nr_cpus(); cpu += 2)
		set_cpu_online(cpu, false);
	ASSERT_EQ(0, try_unload_module());
	load_module();
	set = on_self(OPEN_SET(0, PRESET(BRANCHES_TAKEN)));
	set_all_cpus_online();

	EXPECT_EQ(2, device_info().nr_core_types);
	count_on(E_CPU, set, 1000);
	reading = reading_of(set, 0);
	if (reading.status == PMC_STATUS_EXACT)
		EXPECT_EXACT(999, reading);
	else
		EXPECT_STATUS(reading, PMC_STATUS_NOT_COUNTED, PMC_REASON_OTHER_CORE_TYPE);
}

TEST_HARNESS_MAIN
