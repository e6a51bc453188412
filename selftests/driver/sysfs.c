// SPDX-License-Identifier: GPL-2.0-only
/* Named sets, and the driver's own state, as files. */
#include <fcntl.h>

#include "../support/test.h"

#define SET	PMC_SYSFS "sets/test/"

static int open_named_set(void)
{
	return open_set(named("test", KNOWN_CONFIG(0)));
}

TEST(a_count_grows_while_its_target_runs_and_then_agrees_with_the_ioctl)
{
	int set = open_named_set();
	struct spinner *spinner = start_spinner(set, SECOND_CPU);
	uint64_t turns, last = 0;

	pin(0, FIRST_CPU);
	EXPECT_STREQ("started", read_text(SET "state"));
	for (int i = 0; i < 5; i++) {
		let_spin(spinner, 1000);
		EXPECT_LE(last + 999, read_number(SET "counts/branches"));
		last = read_number(SET "counts/branches");
	}
	turns = finish_spinner(spinner);

	EXPECT_STREQ("stopped", read_text(SET "state"));
	EXPECT_EQ(getpid(), read_number(SET "pid"));
	EXPECT_COUNT(SPINNER_INSTRUCTIONS(turns), read_number(SET "counts/instructions"));
	EXPECT_EQ(exact_value(set, 1), read_number(SET "counts/branches"));
	EXPECT_EQ(reading_of(set, 1).enabled_ns, read_number(SET "enabled_ns/branches"));
	EXPECT_EQ(reading_of(set, 1).running_ns, read_number(SET "running_ns/branches"));
	EXPECT_STREQ("exact", read_text(SET "status/branches"));
	EXPECT_STREQ("", read_text(SET "marks/branches"));
	EXPECT_STREQ("none", read_text(SET "reason/branches"));
	close(set);
	EXPECT_EQ(ENOENT, try_read(SET));
}

TEST(what_was_not_counted_never_reads_zero)
{
	open_named_set();
	EXPECT_EQ(ENODATA, try_read(SET "counts/branches"));
	EXPECT_STREQ("not-counted", read_text(SET "status/branches"));
	EXPECT_STREQ("no-target", read_text(SET "reason/branches"));
}

TEST(a_placeholder_shows_the_reason_that_it_was_given)
{
	struct pmc_event events[] = {
		PLACEHOLDER(EXTRA_MSR, .label = "offcore"),
		EVENT(PMC_KIND_ABSENT, PMC_REASON_MALFORMED - 1, .label = "later"),
	};
	int set;

	EXPECT_EQ(PMC_REASON_EXTRA_MSR, query_event(events[0]).reason);
	EXPECT_REFUSED(try_config(config_of(0, events, 2)), EOPNOTSUPP, PMC_REASON_EXTRA_MSR, 0);

	set = open_set(named("test", config_of(PMC_CONFIG_ALLOW_ABSENT, events, 2)));
	EXPECT_STREQ("not-counted not-supported", read_text(SET "marks/offcore"));
	started_on(set, PMC_TARGET_THREAD, 0);
	EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_NOT_SUPPORTED, PMC_REASON_EXTRA_MSR);
	EXPECT_EQ(ENODATA, try_read(SET "counts/offcore"));
	EXPECT_STREQ("not-supported", read_text(SET "marks/offcore"));
	EXPECT_STREQ("extra-msr", read_text(SET "reason/offcore"));
	EXPECT_STREQ("unknown", read_text(SET "reason/later"));
	EXPECT_STREQ("free", read_text(PMC_SYSFS "pmu/state"));
}

TEST(only_the_owner_and_root_may_read)
{
	use_private_dev();
	IN_CHILD {
		become(ALICE, 0);
		on_self(open_named_set());
		EXPECT_EQ(0, read_number(SET "counts/branches"));
	}
	on_self(open_named_set());
	IN_CHILD {
		static const char * const files[] = {
			"counts/branches", "status/branches", "marks/branches", "reason/branches",
			"enabled_ns/branches", "running_ns/branches", "state", "pid",
		};

		become(BOB, 0);
		for (int i = 0; i < ARRAY_SIZE(files); i++)
			EXPECT_EQ(EACCES, try_read(SET "%s", files[i]));
	}
}

static void hold_named_set(void *unused)
{
	started_on(open_named_set(), PMC_TARGET_THREAD, 0);
}

static void *read_until_gone(void *file)
{
	char text[32];

	while (pread(*(int *)file, text, sizeof(text), 0) > 0)
		;
	check(errno == ENODEV);
	return NULL;
}

TEST(the_files_go_with_a_killed_holder_even_under_a_reader)
{
	for (int i = 0; i < 10; i++) {
		pid_t holder = spawn_sleeper(hold_named_set, NULL);
		int file = must(open(SET "counts/instructions", O_RDONLY));
		pthread_t reader = start_thread(read_until_gone, &file);

		usleep(5000);
		kill_and_reap(holder);
		EXPECT_EQ(ENOENT, try_read(SET));
		join_thread(reader);
		close(file);
	}
}

TEST(a_taken_name_is_refused_with_its_holder)
{
	pid_t holder = spawn_sleeper(hold_named_set, NULL);
	int fd = open_device();
	struct answer answer = try_configure(fd, named("test", KNOWN_CONFIG(0)));

	EXPECT_REFUSED(answer, EEXIST, PMC_REASON_NAME_TAKEN, NO_EVENT);
	EXPECT_EQ(holder, answer.refusal.holder_pid);
	EXPECT_STREQ("test", answer.refusal.holder_name);
	EXPECT_EQ(holder, read_number(SET "pid"));
	kill_and_reap(holder);
	EXPECT_ACCEPTED(try_configure(fd, named("test", KNOWN_CONFIG(0))));
}

TEST(labels_stay_text)
{
	open_set(named("test", CONFIG(0, SOFTWARE(TASK_CLOCK, .label = "%s%n"),
				      SOFTWARE(TASK_CLOCK, .label = "cpu!event=0xc0,inv!u"),
				      SOFTWARE(TASK_CLOCK, .label = "state"),
				      SOFTWARE(TASK_CLOCK, .label = "\xc3\xa9 *"))));
	EXPECT_STREQ("%s%n cpu!event=0xc0,inv!u state \xc3\xa9 *", list_directory(SET "counts"));
}

TEST(the_pmu_is_claimed_from_the_first_hardware_set_to_the_last)
{
	int software = OPEN_SET(0, SOFTWARE(TASK_CLOCK)), set;
	pid_t oldest;

	EXPECT_STREQ("free", read_text(PMC_SYSFS "pmu/state"));
	EXPECT_EQ(0, read_number(PMC_SYSFS "pmu/holder"));
	oldest = spawn_sleeper(hold_named_set, NULL);
	set = open_known_set(0);
	EXPECT_STREQ("claimed", read_text(PMC_SYSFS "pmu/state"));
	EXPECT_EQ(oldest, read_number(PMC_SYSFS "pmu/holder"));
	kill_and_reap(oldest);
	EXPECT_EQ(getpid(), read_number(PMC_SYSFS "pmu/holder"));
	close(set);
	EXPECT_STREQ("free", read_text(PMC_SYSFS "pmu/state"));
	close(software);
}

TEST(the_statistics_follow_the_drivers_work)
{
	uint64_t sets = driver_stat("sets"), refusals = driver_stat("refusals");
	uint64_t forks = driver_stat("forks"), exits = driver_stat("exits");
	int set = on_commands(open_known_set(0));

	run_forks(5, 1);
	try_attach(set, PMC_TARGET_CPU, FIRST_CPU, 0);
	EXPECT_EQ(sets + 1, driver_stat("sets"));
	EXPECT_EQ(forks + 6, driver_stat("forks"));
	EXPECT_EQ(exits + 6, driver_stat("exits"));
	EXPECT_EQ(refusals + 1, driver_stat("refusals"));
	close(set);
	EXPECT_EQ(sets, driver_stat("sets"));
}

TEST_HARNESS_MAIN
