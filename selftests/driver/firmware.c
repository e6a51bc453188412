// SPDX-License-Identifier: GPL-2.0-only
/*
 * Firmware has enabled fixed counters 1 and 2. The driver counts on the rest, and no write of its
 * own disturbs them. This needs a firmware profile that was booted without the NMI watchdog.
 */
#include "../support/test.h"

#define FIRMWARE_CONTROL	0x330
#define FIRMWARE_COUNTERS	(FIXED_COUNTER(1) | FIXED_COUNTER(2))

static uint64_t upsets_on(int cpu)
{
	pin(0, cpu);
	return model_read(MODEL_FIRMWARE_UPSETS);
}

FIXTURE(firmware)
{
	uint64_t upsets[2];
	int set;
};

FIXTURE_SETUP(firmware)
{
	NEED_TEST_MACHINE();
	for (int cpu = 0; cpu < ARRAY_SIZE(self->upsets); cpu++)
		self->upsets[cpu] = upsets_on(cpu);
	self->set = on_self(open_known_set(0));
}

FIXTURE_TEARDOWN(firmware)
{
	close(self->set);
	for (int cpu = 0; cpu < ARRAY_SIZE(self->upsets); cpu++) {
		EXPECT_EQ(self->upsets[cpu], upsets_on(cpu));
		EXPECT_EQ(FIRMWARE_CONTROL, model_read(MODEL_FIXED_CONTROL));
		EXPECT_EQ(FIRMWARE_COUNTERS, model_read(MODEL_RUNNING));
	}
}

static void expect_exact_on(struct __test_metadata *_metadata, int set, int cpu)
{
	pin(0, cpu);
	reset_set(set);
	count_window(set, TURNS);
	EXPECT_KNOWN(set, WINDOW, TURNS);
}

TEST_F(firmware, the_other_counters_count)
{
	int cycles = on_self(OPEN_SET(0, PRESET(CYCLES)));

	expect_exact_on(_metadata, self->set, 0);
	count_window(cycles, TURNS);
	EXPECT_EXACT(WINDOW_INSTRUCTIONS(TURNS) + WINDOW_BRANCHES(TURNS), reading_of(cycles, 0));
	close(cycles);
}

TEST_F(firmware, the_driver_says_which_it_has)
{
	EXPECT_EQ(FIRMWARE_COUNTERS, device_info().firmware_counters);
	EXPECT_EQ(FIXED_COUNTER(0), device_info().counters & ~GENERAL_COUNTERS);
	EXPECT_EQ(FIRMWARE_COUNTERS, read_number(PMC_SYSFS "pmu/firmware_mask"));
	EXPECT_EQ(1, read_number(PMC_SYSFS "pmu/fixed_mask"));
	EXPECT_REFUSED(try_config(CONFIG(0, PRESET(REF_CYCLES))), EOPNOTSUPP, PMC_REASON_FIRMWARE,
		       0);
}

TEST_F(firmware, its_bits_last_through_hotplug)
{
	pin(0, 0);
	start_set(self->set);
	set_cpu_online(1, false);
	set_cpu_online(1, true);
	stop_set(self->set);
	expect_exact_on(_metadata, self->set, 1);
}

TEST_F(firmware, its_bits_last_through_suspend)
{
	start_set(self->set);
	suspend_to_ram();
	stop_set(self->set);
	expect_exact_on(_metadata, self->set, 0);
	expect_exact_on(_metadata, self->set, 1);
}

TEST_F(firmware, a_repair_puts_its_bits_back)
{
	const uint32_t controls[] = { MSR_INTEL_FIXED_CONTROL, global_control_msr() };

	set_real_time(0, 99);
	for (int i = 0; i < ARRAY_SIZE(controls); i++) {
		start_set(self->set);
		write_msr(1, controls[i], 0);
		self->upsets[1]++;
		stop_set(self->set);
		EXPECT_EQ(FIRMWARE_COUNTERS, model_read(MODEL_RUNNING) & FIRMWARE_COUNTERS);
		expect_exact_on(_metadata, self->set, 1);
	}
}

/* Each claim looks afresh, and a counter is the firmware's if it is so on any CPU. */
TEST(a_fixed_counter_that_would_interrupt_is_not_the_firmwares)
{
	NEED_TEST_MACHINE();
	write_msr(1, MSR_INTEL_FIXED_CONTROL, FIRMWARE_CONTROL | 0xb);
	EXPECT_REFUSED(try_config(KNOWN_CONFIG(0)), EBUSY, PMC_REASON_PMU_IN_USE, NO_EVENT);

	write_msr(1, MSR_INTEL_FIXED_CONTROL, FIRMWARE_CONTROL | 0x3);
	EXPECT_ACCEPTED(try_config(KNOWN_CONFIG(0)));
	EXPECT_EQ(FIRMWARE_COUNTERS | FIXED_COUNTER(0), device_info().firmware_counters);
	EXPECT_EQ(FIRMWARE_CONTROL, read_msr(0, MSR_INTEL_FIXED_CONTROL));
	EXPECT_EQ(FIRMWARE_CONTROL | 0x3, read_msr(1, MSR_INTEL_FIXED_CONTROL));

	write_msr(1, MSR_INTEL_FIXED_CONTROL, FIRMWARE_CONTROL);
	EXPECT_ACCEPTED(try_config(KNOWN_CONFIG(0)));
	EXPECT_EQ(FIRMWARE_COUNTERS, device_info().firmware_counters);
}

TEST_HARNESS_MAIN
