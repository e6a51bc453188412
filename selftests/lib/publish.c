// SPDX-License-Identifier: GPL-2.0-only
/* Published counters through libpmc, and the example interpreter's by each route. */
#include <fcntl.h>

#include "test.h"

#define NR_STANDARD	(PMC_APP_GC_RESCANS + 1)
#define NR_UPDATES	100000

static uint64_t published(pid_t pid, unsigned int number)
{
	struct pmc_app_value value;

	check(pmc_read_published(pid, number, &value, 1, sizeof(value)) == 1);
	return value.value;
}

static void *update(void *unused)
{
	uint64_t *sum = given(pmc_publish("bytecodes", PMC_APP_SUM));
	uint64_t *mark = given(pmc_publish("gc-deferrals-max", PMC_APP_MARK));

	for (int i = 0; i < NR_UPDATES; i++) {
		pmc_sum_add(sum, 3);
		pmc_mark_raise(mark, i % 1000);
	}
	pmc_mark_raise(mark, 1);
	return NULL;
}

TEST(threads_share_a_counter_and_lose_no_update)
{
	in_threads(NR_THREADS, update, NULL);
	EXPECT_EQ(3 * NR_THREADS * NR_UPDATES, published(0, PMC_APP_BYTECODES));
	EXPECT_EQ(999, published(getpid(), PMC_APP_GC_DEFERRALS_MAX));
}

TEST(mistakes_are_errors_and_never_zero)
{
	struct pmc_app_value values[PMC_MAX_APP_COUNTERS];
	char name[16];

	EXPECT_FAILURE(!pmc_publish("a/b", PMC_APP_SUM), EINVAL, PMC_REASON_BAD_NAME, "'a/b'");
	EXPECT_FAILURE(!pmc_publish("gc-runs", PMC_APP_GAUGE), EINVAL, PMC_REASON_MALFORMED,
		       "are sums");
	for (int i = 0; i < PMC_MAX_APP_COUNTERS; i++) {
		snprintf(name, sizeof(name), "own-%d", i);
		pmc_gauge_set(given(pmc_publish(name, PMC_APP_GAUGE)), i);
	}
	EXPECT_EQ(63, *pmc_publish("OWN-63", PMC_APP_GAUGE));
	EXPECT_FAILURE(!pmc_publish("own-0", PMC_APP_SUM), EEXIST, PMC_REASON_NAME_TAKEN, "kind");
	EXPECT_FAILURE(!pmc_publish("more", PMC_APP_SUM), E2BIG, PMC_REASON_LIMIT, "at most 64");
	EXPECT_FAILURE(pmc_read_published(0, PMC_APP_GC_RUNS, values, 1, sizeof(values[0])) < 0,
		       ENOENT, PMC_REASON_UNDECLARED, "this process");
	EXPECT_FAILURE(pmc_read_published(0, PMC_APP_ALL, values, 1, sizeof(values[0])) < 0,
		       ENOSPC, PMC_REASON_MALFORMED, "there are 64");
	EXPECT_EQ(64, pmc_read_published(0, PMC_APP_ALL, values, 64, sizeof(values[0])));
	EXPECT_STREQ("own-63", values[63].name);
}

static struct pmc_set *count_jobs(void)
{
	struct pmc_set *set = given(pmc_open_events(list_of("app:jobs"), 0, NULL, 0));

	must(pmc_add_target(set, PMC_TARGET_PROCESS, 0, PMC_ATTACH_INHERIT));
	must(pmc_start(set));
	return set;
}

TEST(a_child_counts_its_own_at_the_same_address)
{
	struct pmc_set *set = count_jobs();
	uint64_t *jobs = given(pmc_publish("jobs", PMC_APP_SUM)), total;

	pmc_sum_add(jobs, 5);
	IN_CHILD {
		pmc_sum_add(jobs, 20);
		EXPECT_EQ(20, published(0, PMC_APP_FIRST_CUSTOM));
		EXPECT_EQ(5, published(getppid(), PMC_APP_FIRST_CUSTOM));
		IN_CHILD
			pmc_sum_add(jobs, 100);
	}
	EXPECT_EQ(5, *jobs);
	EXPECT_EQ(0, pmc_read(set, &total, 1));
	EXPECT_EQ(125, total);
}

TEST(workers_publish_after_their_server_gives_up_root)
{
	struct pmc_set *set = count_jobs();
	uint64_t *jobs = given(pmc_publish("jobs", PMC_APP_SUM)), total;

	become(ALICE, 0);
	IN_CHILD {
		pmc_sum_add(jobs, 20);
		EXPECT_NE(NULL, pmc_publish("more", PMC_APP_SUM));
		EXPECT_FAILURE(!pmc_open("task-clock"), EACCES, PMC_REASON_NO_ACCESS, "group");
		IN_CHILD
			pmc_sum_add(jobs, 100);
	}
	EXPECT_EQ(0, pmc_read(set, &total, 1));
	EXPECT_EQ(120, total);
}

TEST(a_child_spares_the_set_that_took_the_descriptors_number)
{
	int fd = next_descriptor();
	struct pmc_set *set;
	uint64_t value;

	given(pmc_publish("jobs", PMC_APP_SUM));
	must(close(fd));
	set = started("task-clock");
	ASSERT_EQ(fd, pmc_get_fd(set));
	IN_CHILD
		EXPECT_EQ(0, pmc_read(set, &value, 1));
}

TEST(a_child_that_cannot_publish_counts_in_private_and_marks_the_total)
{
	struct pmc_set *set = count_jobs();
	int fd = next_descriptor();
	uint64_t *jobs = given(pmc_publish("jobs", PMC_APP_SUM));
	struct pmc_reading total;

	must(close(fd));
	become(ALICE, 0);
	IN_CHILD {
		pmc_sum_add(jobs, 20);
		EXPECT_EQ(20, *jobs);
		EXPECT_FAILURE(!pmc_publish("more", PMC_APP_SUM), EACCES, PMC_REASON_NO_ACCESS,
			       "forked");
	}
	EXPECT_EQ(0, *jobs);
	EXPECT_EQ(1, pmc_read_full(set, &total, 1, sizeof(total)));
	EXPECT_STATUS(total, PMC_STATUS_INCOMPLETE, PMC_REASON_UNPUBLISHED_CHILD);
}

/* The driver refuses a second descriptor for a process that has its sites. */
TEST(a_child_has_sites_after_its_parent_gives_up_root)
{
	struct pmc_sites sites = { .size = sizeof(sites) };
	int probe = open_device();

	must(pmc_sites_enable());
	become(ALICE, 0);
	IN_CHILD
		EXPECT_EQ(EEXIST, try_ioctl(probe, PMC_IOC_SITES, &sites));
}

TEST(a_daemon_keeps_the_file_that_took_the_descriptors_number)
{
	int fd = next_descriptor(), zeroes;
	uint64_t *jobs = given(pmc_publish("jobs", PMC_APP_SUM));
	char byte;

	zeroes = must(open("/dev/zero", O_RDONLY));
	must(dup2(zeroes, fd));
	pmc_sum_add(jobs, 5);
	EXPECT_EQ(5, published(0, PMC_APP_FIRST_CUSTOM));
	EXPECT_FAILURE(!pmc_publish("more", PMC_APP_SUM), EBADF, PMC_REASON_SYSTEM, "closed");
	IN_CHILD {
		EXPECT_EQ(1, read(fd, &byte, 1));
		pmc_sum_add(jobs, 20);
		EXPECT_EQ(20, published(0, PMC_APP_FIRST_CUSTOM));
	}
}

TEST(garbage_in_the_page_harms_only_its_own_values)
{
	uint64_t *runs = given(pmc_publish("gc-runs", PMC_APP_SUM));

	*runs = 7;
	IN_CHILD {
		struct pmc_set *set = started("instructions,app:gc-runs");
		struct pmc_app_value values[2];
		uint64_t counts[2];

		memset(runs - PMC_APP_GC_RUNS, 0xa5, getpagesize());
		loop(TURNS);
		EXPECT_EQ(1, pmc_read_published(0, PMC_APP_ALL, values, 2, sizeof(values[0])));
		EXPECT_STREQ("gc-runs", values[0].name);
		EXPECT_EQ(PMC_APP_SUM, values[0].kind);
		EXPECT_EQ(0xa5a5a5a5a5a5a5a5, values[0].value);
		EXPECT_LE(0, pmc_read(set, counts, 2));
		EXPECT_NEAR(2 * TURNS, counts[0], 1);
		EXPECT_EQ(7, published(getppid(), PMC_APP_GC_RUNS));
	}
	EXPECT_EQ(7, published(0, PMC_APP_GC_RUNS));
}

/* It prints its tally on @output, then waits for the end of @input. */
static pid_t spawn_interpreter(int *input, FILE **output)
{
	char *directory = given(realpath("/proc/self/exe", NULL));
	int to[2], from[2];
	pid_t pid;

	must(pipe2(to, O_CLOEXEC));
	must(pipe2(from, O_CLOEXEC));
	pid = fork_child();
	if (!pid) {
		*strrchr(directory, '/') = '\0';
		must(chdir(directory));
		must(dup2(to[0], STDIN_FILENO));
		must(dup2(from[1], STDOUT_FILENO));
		must(execl("../examples/interpreter", "interpreter", "--wait", NULL));
	}
	close(from[1]);
	*input = to[1];
	*output = fdopen(from[0], "r");
	return pid;
}

TEST(the_interpreters_nine_counters_equal_its_tally_by_three_routes)
{
	struct pmc_set *set = given(pmc_open_events(given(pmc_events_find("app:", 0)), 0, NULL, 0));
	uint64_t tally[NR_STANDARD], counted[NR_STANDARD];
	struct pmc_app_value all[NR_STANDARD];
	char name[PMC_APP_NAME_SIZE];
	FILE *output;
	int input;
	pid_t pid;

	must(pmc_add_target(set, PMC_TARGET_THREAD, 0, PMC_ATTACH_INHERIT | PMC_ATTACH_FROM_EXEC));
	must(pmc_start(set));
	pid = spawn_interpreter(&input, &output);
	for (int i = 0; i < NR_STANDARD; i++) {
		ASSERT_EQ(2, fscanf(output, "%lu %47s", &tally[i], name));
		EXPECT_LT(0, tally[i]);
		EXPECT_EQ(tally[i], published(pid, i));
		EXPECT_EQ(tally[i], read_number(PMC_SYSFS "apps/%d/%s", pid, name));
	}
	ASSERT_EQ(NR_STANDARD,
		  pmc_read_published(pid, PMC_APP_ALL, all, NR_STANDARD, sizeof(all[0])));
	close(input);
	reap(pid);
	ASSERT_EQ(0, pmc_read(set, counted, NR_STANDARD));
	for (int i = 0; i < NR_STANDARD; i++) {
		EXPECT_EQ(tally[i], all[i].value);
		EXPECT_EQ(tally[i], counted[i]);
	}
}

TEST_HARNESS_MAIN
