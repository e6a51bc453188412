// SPDX-License-Identifier: GPL-2.0-only
/* Each limit can be reached, and one more is refused. */
#include <sched.h>
#include <sys/resource.h>

#include "../support/test.h"

#define MIB		(1024 * 1024)
#define USER_QUOTA	(64 * MIB)
#define MAX_FILES	65536
#define MAX_MAPPINGS	16384

static struct pmc_config clocks(unsigned int count)
{
	static struct pmc_event events[PMC_MAX_EVENTS + 1];

	for (unsigned int i = 0; i < count; i++) {
		events[i] = SOFTWARE(TASK_CLOCK);
		snprintf(events[i].label, sizeof(events[i].label), "%u", i);
	}
	return config_of(0, events, count);
}

TEST(events_in_a_set)
{
	int set = on_commands(open_set(named("full", clocks(PMC_MAX_EVENTS))));

	run_loop(TURNS);
	EXPECT_LT(0, exact_value(set, 0));
	EXPECT_EQ(exact_value(set, 0), read_number(PMC_SYSFS "sets/full/counts/63"));
	EXPECT_REFUSED(try_config(clocks(PMC_MAX_EVENTS + 1)), E2BIG, PMC_REASON_LIMIT, NO_EVENT);
}

TEST(sets_on_a_thread)
{
	int sets[PMC_MAX_SETS_PER_TARGET], extra = open_known_set(0);

	for (int i = 0; i < ARRAY_SIZE(sets); i++)
		sets[i] = on_commands(open_known_set(0));
	EXPECT_REFUSED(try_attach(extra, PMC_TARGET_THREAD, 0, 0),
		       E2BIG, PMC_REASON_LIMIT, NO_EVENT);
	run_forks(2, 1000);
	for (int i = 0; i < ARRAY_SIZE(sets); i++)
		EXPECT_KNOWN(sets[i], FORKS, 2, 1000);
	close(sets[0]);
	EXPECT_ACCEPTED(try_attach(extra, PMC_TARGET_THREAD, 0, 0));
}

TEST(sets_on_a_cpu)
{
	struct pmc_config config = CONFIG(PMC_CONFIG_CPUS, SOFTWARE(TASK_CLOCK));

	for (int i = 0; i < PMC_MAX_SETS_PER_TARGET; i++)
		started_on(open_set(config), PMC_TARGET_CPU, SECOND_CPU);
	EXPECT_REFUSED(try_attach(open_set(config), PMC_TARGET_ALL_CPUS, 0, 0),
		       E2BIG, PMC_REASON_LIMIT, NO_EVENT);
	EXPECT_ACCEPTED(try_attach(open_set(config), PMC_TARGET_CPU, FIRST_CPU, 0));
}

TEST(exit_records_even_for_a_plain_user)
{
	use_private_dev();
	become(ALICE, 0);
	EXPECT_ACCEPTED(try_config(with_exit_records(PMC_MAX_EXIT_RECORDS, KNOWN_CONFIG(0))));
	EXPECT_REFUSED(try_config(with_exit_records(PMC_MAX_EXIT_RECORDS + 1, KNOWN_CONFIG(0))),
		       E2BIG, PMC_REASON_LIMIT, NO_EVENT);
}

TEST(published_counters)
{
	int fd = open_device();
	uint32_t last = 0;
	char name[16];

	for (int i = 0; i < PMC_MAX_APP_COUNTERS; i++) {
		snprintf(name, sizeof(name), "c%d", i);
		last = declare(fd, name, PMC_APP_SUM);
	}
	EXPECT_REFUSED(try_declare(fd, "gc-runs", PMC_APP_SUM), E2BIG, PMC_REASON_LIMIT, NO_EVENT);
	ASSERT_EQ(PMC_APP_FIRST_CUSTOM + PMC_MAX_APP_COUNTERS - 1, last);
	map_values(fd)[last] = 7;
	EXPECT_EQ(7, read_app(0, last).value);
}

TEST(mappings_of_a_page)
{
	int set = on_self(open_known_set(0));
	const struct pmc_page *page = NULL;

	for (int i = 0; i < MAX_MAPPINGS; i++)
		page = map_page(set);
	EXPECT_EQ(ENOMEM, try_map(set, PAGE_BYTES, PROT_READ, MAP_SHARED, PMC_MMAP_PAGE));
	munmap((void *)page, PAGE_BYTES);
	page = map_page(set);
	start_set(set);
	EXPECT_LT(0, page_total(page, 0));
}

TEST(the_lengths_of_names)
{
	struct pmc_event event = APP("");
	struct pmc_config config = config_of(0, &event, 1);
	struct pmc_declare request = declare_request("", PMC_APP_SUM);
	int fd = open_device();

	memset(config.name, 'n', PMC_NAME_SIZE);
	memset(event.label, 'l', PMC_LABEL_SIZE);
	memset(event.app_name, 'a', PMC_APP_NAME_SIZE - 1);
	EXPECT_REFUSED(try_config(config), EINVAL, PMC_REASON_BAD_NAME, NO_EVENT);
	config.name[PMC_NAME_SIZE - 1] = '\0';
	EXPECT_REFUSED(try_config(config), EINVAL, PMC_REASON_BAD_LABEL, 0);
	event.label[PMC_LABEL_SIZE - 1] = '\0';
	event.app_name[PMC_APP_NAME_SIZE - 1] = 'a';
	EXPECT_REFUSED(try_config(config), EINVAL, PMC_REASON_BAD_NAME, 0);
	event.app_name[PMC_APP_NAME_SIZE - 1] = '\0';
	started_on(open_set(config), PMC_TARGET_PROCESS, 0);

	memset(request.name, 'a', PMC_APP_NAME_SIZE);
	EXPECT_EQ(EINVAL, try_ioctl(fd, PMC_IOC_DECLARE, &request));
	request.name[PMC_APP_NAME_SIZE - 1] = '\0';
	ASSERT_EQ(0, try_ioctl(fd, PMC_IOC_DECLARE, &request));
	map_values(fd)[request.number] = 7;
	EXPECT_EQ(7, read_number(PMC_SYSFS "sets/%s/counts/%s", config.name, event.label));
}

/* Open smaller and smaller sets until none fits. Returns the first descriptor. */
static int spend_quota(void)
{
	int first = open_device(), fd = first;

	for (int events = PMC_MAX_EVENTS; events; events /= 2) {
		struct answer answer;

		while (!(answer = try_configure(fd, clocks(events))).error)
			fd = open_device();
		check(answer.error == EDQUOT && answer.refusal.reason == PMC_REASON_QUOTA);
	}
	return first;
}

static uint64_t free_memory(void)
{
	return (uint64_t)sysconf(_SC_AVPHYS_PAGES) * PAGE_BYTES;
}

FIXTURE(quota) {};

FIXTURE_SETUP(quota)
{
	use_private_dev();
	must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ MAX_FILES, MAX_FILES }));
}

FIXTURE_TEARDOWN(quota)
{
}

static void spend_alices_quota(void *unused)
{
	become(ALICE, 0);
	spend_quota();
}

TEST_F(quota, bounds_a_users_memory_over_all_processes_and_spares_other_users)
{
	uint64_t before = free_memory();
	pid_t spender = spawn_sleeper(spend_alices_quota, NULL);

	if (is_emulated())
		EXPECT_LT(before - USER_QUOTA - 16 * MIB, free_memory());
	IN_CHILD {
		become(ALICE, 0);
		EXPECT_REFUSED(try_config(clocks(PMC_MAX_EVENTS)),
			       EDQUOT, PMC_REASON_QUOTA, NO_EVENT);
	}
	IN_CHILD {
		become(BOB, 0);
		EXPECT_ACCEPTED(try_config(clocks(PMC_MAX_EVENTS)));
	}
	kill_and_reap(spender);
	become(ALICE, 0);
	EXPECT_ACCEPTED(try_config(clocks(PMC_MAX_EVENTS)));
}

TEST_F(quota, covers_the_subordinate_ids_in_a_users_namespace)
{
	pid_t spender, child;

	NEED_USER_NAMESPACES();
	spender = spawn_sleeper(spend_alices_quota, NULL);
	child = fork_child();
	if (!child) {
		become(ALICE, 0);
		must(unshare(CLONE_NEWUSER));
		raise(SIGSTOP);
		must(setresuid(1, 1, 1));
		_exit(try_config(clocks(PMC_MAX_EVENTS)).error != EDQUOT);
	}
	must(waitpid(child, NULL, WUNTRACED));
	/* As newuidmap does for a range in /etc/subuid. */
	write_text("0 100000 65536", "/proc/%d/uid_map", child);
	must(kill(child, SIGCONT));
	reap(child);
	kill_and_reap(spender);
}

TEST_F(quota, covers_exit_records_published_counters_and_sites)
{
	struct table table;
	int set, first;

	become(ALICE, 0);
	set = on_commands(open_set(with_exit_records(1000, clocks(PMC_MAX_EVENTS))));
	first = spend_quota();
	EXPECT_REFUSED(try_declare(open_device(), "apples", PMC_APP_SUM),
		       EDQUOT, PMC_REASON_QUOTA, NO_EVENT);
	EXPECT_EQ(EDQUOT, try_ioctl(open_device(), PMC_IOC_SITES,
				    &(struct pmc_sites){ .size = sizeof(struct pmc_sites) }));

	/* This gives back room for some rows, but not for all. */
	close(first);
	run_forks(100, 1);
	table = read_rows(set, 0);
	EXPECT_BETWEEN(1, 99, table.nr_rows);
	EXPECT_TRUE(table.lost || reading_of(set, 0).status == PMC_STATUS_INCOMPLETE);
}

TEST_F(quota, a_thread_that_does_not_fit_is_labelled)
{
	uint64_t lost = driver_stat("lost_children");
	int set, first;

	become(ALICE, 0);
	set = on_commands(open_known_set(0));
	first = spend_quota();
	run_threads(100, 1000);
	EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_INCOMPLETE, PMC_REASON_QUOTA);
	EXPECT_LT(lost, driver_stat("lost_children"));

	must(close_range(first, ~0U, 0));
	close(set);
	set = on_commands(open_known_set(0));
	run_threads(100, 20000);
	EXPECT_KNOWN(set, THREADS, 100, 20000);
}

TEST_HARNESS_MAIN
