// SPDX-License-Identifier: GPL-2.0-only
/* Someone else writes the PMU's registers: a count stays right, or says that it is invalid. */
#include "../support/test.h"

#define FOREIGN_SELECT	(0x2e | SELECT_USER | SELECT_ENABLE)

#define EXPECT_INVALID(set) \
	EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_INVALID, PMC_REASON_FOREIGN_WRITE)

static int open_pinned_set(uint32_t flags, uint64_t counter)
{
	return OPEN_SET(flags, PRESET(INSTRUCTIONS, .counters = counter));
}

/* The writer keeps its CPU, since a context switch could restore the register before any check. */
FIXTURE(writer)
{
	int set;
};

FIXTURE_SETUP(writer)
{
	NEED_TEST_MACHINE();
	pin(0, 1);
	set_real_time(0, 99);
	self->set = on_self(open_pinned_set(0, GENERAL_COUNTER(0)));
}

FIXTURE_TEARDOWN(writer)
{
	close(self->set);
	EXPECT_EQ(0, nr_enabled_counters(1));
}

TEST_F(writer, a_read_finds_it_and_a_reset_recovers)
{
	const struct {
		uint32_t msr;
		uint64_t value;
	} writes[] = {
		{ select_msr(0), FOREIGN_SELECT },
		{ select_msr(0), 0 },
		{ global_control_msr(), 0 },
	};

	for (int i = 0; i < ARRAY_SIZE(writes) && writes[i].msr; i++) {
		uint64_t found = driver_stat("foreign_writes");

		start_set(self->set);
		write_msr(1, writes[i].msr, writes[i].value);
		EXPECT_INVALID(self->set);
		EXPECT_LT(found, driver_stat("foreign_writes"));
		stop_set(self->set);
		EXPECT_INVALID(self->set);

		reset_set(self->set);
		count_window(self->set, 1000);
		EXPECT_EXACT(WINDOW_INSTRUCTIONS(1000), reading_of(self->set, 0));
	}
}

/* Without a global control the switch itself overwrites the select, and the write goes unseen. */
TEST_F(writer, a_read_finds_it_on_a_cpu_that_the_thread_has_left)
{
	start_set(self->set);
	write_msr(1, select_msr(0), FOREIGN_SELECT);
	if (global_control_msr())
		pin(0, 0);
	EXPECT_INVALID(self->set);
}

TEST_F(writer, stop_finds_it_on_every_kind_of_counter)
{
	start_set(self->set);
	write_msr(1, select_msr(0), FOREIGN_SELECT);
	stop_set(self->set);
	EXPECT_INVALID(self->set);

	if (device_info().counters & FIXED_COUNTER(0)) {
		int fixed = started_on(open_pinned_set(0, FIXED_COUNTER(0)), PMC_TARGET_THREAD, 0);

		write_msr(1, MSR_INTEL_FIXED_CONTROL, 0);
		stop_set(fixed);
		EXPECT_INVALID(fixed);
		close(fixed);
	}
}

TEST_F(writer, the_timer_finds_a_write_that_is_undone_before_the_read)
{
	int cpu = open_pinned_set(PMC_CONFIG_CPUS, GENERAL_COUNTER(1));
	uint64_t ours, found = driver_stat("foreign_writes");

	started_on(cpu, PMC_TARGET_CPU, 1);
	ours = read_msr(1, select_msr(1));
	write_msr(1, select_msr(1), FOREIGN_SELECT);
	wait_until(driver_stat("foreign_writes") > found);
	write_msr(1, select_msr(1), ours);
	EXPECT_INVALID(cpu);
	close(cpu);
}

TEST_F(writer, every_started_set_is_marked_and_no_stopped_one)
{
	struct gated program = spawn_gated(1, 1000);
	int elsewhere = started_on(open_known_set(0), PMC_TARGET_THREAD, program.pid);
	int stopped = on_self(open_pinned_set(0, GENERAL_COUNTER(0)));

	count_window(stopped, 1000);
	start_set(self->set);
	write_msr(1, select_msr(0), FOREIGN_SELECT);
	stop_set(self->set);
	EXPECT_INVALID(elsewhere);
	EXPECT_EXACT(WINDOW_INSTRUCTIONS(1000), reading_of(stopped, 0));
	finish_gated(program);
	close(elsewhere);
	close(stopped);
}

/* Have a spinner count on CPU 1, write there while it is stopped, and let it go on. */
static struct pmc_reading write_while_switched_out(uint32_t msr, uint64_t value, uint64_t *turns)
{
	int set = open_pinned_set(0, GENERAL_COUNTER(0));
	struct spinner *spinner = start_spinner(set, 1);
	struct pmc_reading reading;

	stop_child(spinner->pid);
	wait_until(strcmp(read_text("/proc/%d/syscall", spinner->pid), "running"));
	/* This clears any parked counters first. parking.c has the write that comes before that. */
	pin(0, 1);
	write_msr(1, msr, value);
	count_window(NO_SET, TURNS);
	must(kill(spinner->pid, SIGCONT));
	let_spin(spinner, 1000);
	*turns = finish_spinner(spinner);
	reading = reading_of(set, 0);
	close(set);
	return reading;
}

TEST(a_write_while_the_target_is_switched_out_never_gives_a_wrong_count)
{
	uint64_t turns, controls[] = { 0, device_info().counters };
	struct pmc_reading reading;

	NEED_TEST_MACHINE();
	for (int i = 0; i < ARRAY_SIZE(controls) && global_control_msr(); i++) {
		reading = write_while_switched_out(global_control_msr(), controls[i], &turns);
		EXPECT_EXACT(SPINNER_INSTRUCTIONS(turns), reading);
	}

	reading = write_while_switched_out(select_msr(0), FOREIGN_SELECT, &turns);
	if (reading.status != PMC_STATUS_INVALID)
		EXPECT_EXACT(SPINNER_INSTRUCTIONS(turns), reading);
}

TEST(a_counter_that_firmware_left_enabled_refuses_the_claim_and_is_left_alone)
{
	uint32_t msr = select_msr(nr_general_counters() - 1);

	NEED_TEST_MACHINE();
	write_msr(1, msr, FOREIGN_SELECT);
	EXPECT_REFUSED(try_config(KNOWN_CONFIG(0)), EBUSY, PMC_REASON_PMU_IN_USE, NO_EVENT);
	EXPECT_STREQ("busy", read_text(PMC_SYSFS "pmu/state"));
	EXPECT_EQ(FOREIGN_SELECT, read_msr(1, msr));
	write_msr(1, msr, 0);
	EXPECT_ACCEPTED(try_config(KNOWN_CONFIG(0)));
}

TEST_HARNESS_MAIN
