// SPDX-License-Identifier: GPL-2.0-only
/*
 * After a foreign write to the PMU, a thread reads its own count while another thread operates on
 * the same set. Needs three CPUs.
 */
#include "../support/test.h"

#define FOREIGN_SELECT	(0x2e | SELECT_USER | SELECT_ENABLE)
#define ROUNDS		300
#define LONGEST_PAUSE	3000

enum { DAMAGED_CPU, RIVALS_CPU, OTHER_CPU };
enum turn { IDLE, ASKED, ACTING };

static void (*action)(int);
static _Atomic enum turn turn;
static int set;

static void pause_for(unsigned int most)
{
	count_window(NO_SET, 1 + random() % most);
}

static void *act_when_asked(void *argument)
{
	pin(0, RIVALS_CPU);
	for (;;) {
		while (turn != ASKED)
			;
		turn = ACTING;
		pause_for(LONGEST_PAUSE / 10);
		action(set);
		turn = IDLE;
	}
	return NULL;
}

static void open_shared_set(void)
{
	set = on_self(OPEN_SET(0, PRESET(INSTRUCTIONS, .counters = GENERAL_COUNTER(0))));
	start_thread(act_when_asked, NULL);
}

static void start_and_damage(void)
{
	pin(0, DAMAGED_CPU);
	reset_set(set);
	start_set(set);
	write_msr(DAMAGED_CPU, select_msr(0), FOREIGN_SELECT);
}

static struct pmc_reading read_beside(void (*rivals_action)(int), unsigned int longest_pause)
{
	struct pmc_reading reading;

	action = rivals_action;
	turn = ASKED;
	while (turn == ASKED)
		;
	pause_for(longest_pause);
	reading = reading_of(set, 0);
	while (turn != IDLE)
		;
	return reading;
}

static void read_set(int fd)
{
	reading_of(fd, 0);
}

TEST(a_read_does_not_overtake_the_check_of_another)
{
	NEED_TEST_MACHINE();
	open_shared_set();
	for (int round = 0; round < ROUNDS; round++) {
		start_and_damage();
		pin(0, OTHER_CPU);
		ASSERT_EQ(PMC_STATUS_INVALID, read_beside(read_set, LONGEST_PAUSE).status);
		stop_set(set);
	}
}

TEST(a_reset_does_not_make_the_old_count_valid)
{
	NEED_TEST_MACHINE();
	open_shared_set();
	for (int round = 0; round < ROUNDS; round++) {
		struct pmc_reading reading;

		start_and_damage();
		stop_set(set);
		reading = read_beside(reset_set, LONGEST_PAUSE / 10);
		ASSERT_EQ(reading.status == PMC_STATUS_EXACT ? 0 : PMC_NO_VALUE, reading.value);
	}
}

TEST_HARNESS_MAIN
