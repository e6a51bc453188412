// SPDX-License-Identifier: GPL-2.0-only
/*
 * Things that happen at once. A bystander counts all the while and must stay
 * exact, and afterwards the driver must hold nothing.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

#include "../support/rings.h"
#include "../support/test.h"

enum operation {
	CONFIGURE, SAMPLE, ATTACH, START, STOP, RESET, READ, ROWS, DECLARE, SITES, MAP, CLOSE,
	NR_OPERATIONS
};

enum state { BLANK, CONFIGURED, COUNTING };

struct racer {
	enum operation operation;
	int fd, error;
	unsigned int *arrived;
};

FIXTURE(race)
{
	struct spinner *spinner;
	int bystander;
};

FIXTURE_SETUP(race)
{
	self->bystander = open_known_set(0);
	self->spinner = start_spinner(self->bystander, ANY_CPU);
	must(setpriority(PRIO_PROCESS, self->spinner->pid, 19));
}

FIXTURE_TEARDOWN(race)
{
	uint64_t turns = finish_spinner(self->spinner);

	EXPECT_KNOWN(self->bystander, SPINNER, turns);
	close(self->bystander);
	wait_until(!driver_stat("sets"));
	EXPECT_EQ(0, driver_stat("threads"));
	EXPECT_STREQ("free", read_text(PMC_SYSFS "pmu/state"));
	EXPECT_STREQ("", list_directory(PMC_SYSFS "sets"));
	EXPECT_STREQ("", list_directory(PMC_SYSFS "apps"));
}

static int perform(int fd, enum operation operation)
{
	struct pmc_reading readings[2 * 4];
	struct pmc_row rows[4];
	struct pmc_totals totals = totals_request(readings, 2);
	struct pmc_rows table = rows_request(rows, readings, 4);
	struct pmc_sites sites = { .size = sizeof(sites) };

	switch (operation) {
	case CONFIGURE:
		return try_configure(fd, named("race", KNOWN_CONFIG(0))).error;
	case SAMPLE:
		return try_sample(fd, SAMPLING(TURNS, PMC_MIN_RING_SIZE)).error;
	case ATTACH:
		return try_attach(fd, PMC_TARGET_PROCESS, 0, 0).error;
	case START:
		return try_ioctl(fd, PMC_IOC_START, NULL);
	case STOP:
		return try_ioctl(fd, PMC_IOC_STOP, NULL);
	case RESET:
		return try_ioctl(fd, PMC_IOC_RESET, NULL);
	case READ:
		return try_ioctl(fd, PMC_IOC_READ, &totals);
	case ROWS:
		return try_ioctl(fd, PMC_IOC_READ_ROWS, &table);
	case DECLARE:
		return try_declare(fd, "race", PMC_APP_SUM).error;
	case SITES:
		return try_ioctl(fd, PMC_IOC_SITES, &sites);
	case MAP:
		return try_map(fd, PAGE_BYTES, PROT_READ, MAP_SHARED, PMC_MMAP_PAGE);
	default:
		/* This closes the device, yet keeps its number from being reused. */
		return dup2(STDIN_FILENO, fd) < 0 ? errno : 0;
	}
}

static void *race(void *argument)
{
	struct racer *racer = argument;

	__atomic_add_fetch(racer->arrived, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(racer->arrived, __ATOMIC_SEQ_CST) < 2)
		;
	racer->error = perform(racer->fd, racer->operation);
	return NULL;
}

static void *race_on_second_cpu(void *racer)
{
	pin(0, SECOND_CPU);
	return race(racer);
}

static bool is_expected(const struct racer *racer, const struct racer *rival)
{
	if (!racer->error || racer->error == EBADFD)
		return true;
	if (rival->operation == CLOSE && racer->error == ENOTTY)
		return true;
	if (racer->operation == MAP)
		return racer->error == EINVAL || rival->operation == CLOSE;
	return racer->error == EEXIST &&
	       (racer->operation == ATTACH || racer->operation == rival->operation);
}

static bool takes_descriptor(enum operation operation)
{
	return operation == CONFIGURE || operation == DECLARE || operation == SITES;
}

static int open_in(enum state state)
{
	int fd = state == BLANK ? open_device() : open_known_set(0);

	return state == COUNTING ? started_on(fd, PMC_TARGET_THREAD, 0) : fd;
}

static void race_pair(struct __test_metadata *_metadata, enum operation first,
		      enum operation second, enum state state)
{
	int fd = open_in(state);
	unsigned int arrived = 0;
	struct racer one = { first, fd, 0, &arrived }, other = { second, fd, 0, &arrived };
	pthread_t thread = start_thread(race_on_second_cpu, &other);

	race(&one);
	join_thread(thread);
	EXPECT_TRUE(is_expected(&one, &other) && is_expected(&other, &one)) {
		TH_LOG("%d gave errno %d and %d gave %d", first, one.error, second, other.error);
	}
	if (takes_descriptor(first) && takes_descriptor(second))
		EXPECT_EQ(state == BLANK, !one.error + !other.error);
	close(fd);
}

TEST_F(race, every_pair_of_operations_on_one_descriptor)
{
	pin(0, FIRST_CPU);
	for (int second = 0; second < NR_OPERATIONS; second++) {
		for (int first = 0; first < NR_OPERATIONS; first++) {
			race_pair(_metadata, first, second, BLANK);
			race_pair(_metadata, first, second, COUNTING);
		}
		/* Only sampling and attaching change the state of a configured set. */
		race_pair(_metadata, SAMPLE, second, CONFIGURED);
		race_pair(_metadata, ATTACH, second, CONFIGURED);
	}
}

static void *fork_for_ever(void *unused)
{
	for (;;)
		run_forks(20, 100);
	return NULL;
}

static void start_forking(void *unused)
{
	must(setpgid(0, 0));
	start_thread(fork_for_ever, NULL);
	start_thread(fork_for_ever, NULL);
}

TEST_F(race, sets_come_and_go_while_children_fork_and_exit)
{
	pid_t parent = spawn_sleeper(start_forking, NULL);
	uint64_t forks = driver_stat("forks");

	for (int i = 0; i < 50 || driver_stat("forks") < forks + 50; i++) {
		int set = open_set(with_exit_records(2, KNOWN_CONFIG(0)));

		attach(set, PMC_TARGET_PROCESS, parent, PMC_ATTACH_INHERIT);
		start_set(set);
		usleep(i % 10 * 5000);
		read_rows(set, PMC_ROWS_CONSUME);
		reset_set(set);
		EXPECT_EQ(PMC_STATUS_EXACT, reading_of(set, 0).status);
		close(set);
	}
	must(kill(-parent, SIGKILL));
	kill_and_reap(parent);
}

TEST_F(race, attaching_to_a_task_as_it_dies)
{
	for (int i = 0; i < 50; i++) {
		struct gated program = spawn_gated(2, 1 + 500 * i);
		int set = open_known_set(0), error;

		start_set(set);
		open_gate(program);
		error = try_attach(set, PMC_TARGET_PROCESS, program.pid, 0).error;
		reap(program.pid);
		EXPECT_TRUE(!error || error == ESRCH);
		EXPECT_EQ(0, read_rows(set, 0).nr_rows);
		close(set);
	}
}

TEST_F(race, no_timer_outlives_its_set_or_its_thread)
{
	for (int i = 0; i < 30; i++) {
		int set = open_set(fillers(PMC_CONFIG_ROTATE, 0, 2 * nr_general_counters()));
		pid_t pid = spawn_loop(0);

		started_on(set, PMC_TARGET_THREAD, pid);
		usleep(500 * i);
		if (i % 2)
			close(set);
		kill_and_reap(pid);
		if (!(i % 2))
			close(set);
	}
}

static void publish_in_windows(int set)
{
	int publisher = open_device();
	uint32_t number = declare(publisher, "jobs", PMC_APP_SUM);
	uint64_t *values = map_values(publisher);

	pin(0, SECOND_CPU);
	on_self(set);
	for (;;) {
		start_set(set);
		values[number]++;
		stop_set(set);
		reset_set(set);
	}
}

/* A reading of many events takes long enough for a start to fall inside it. */
static int open_many_published(void)
{
	struct pmc_event events[PMC_MAX_EVENTS];

	for (unsigned int i = 0; i < PMC_MAX_EVENTS; i++) {
		events[i] = APP("jobs");
		snprintf(events[i].label, sizeof(events[i].label), "jobs-%u", i);
	}
	return open_set(named("race", config_of(0, events, PMC_MAX_EVENTS)));
}

/* A job is only ever counted while the set is started, so it comes with some enabled time. */
TEST(readings_in_sysfs_are_of_one_instant)
{
	int set = open_many_published();
	int file = must(open(PMC_SYSFS "sets/race/readings", O_RDONLY));
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + 2000000000;
	unsigned int with_a_job = 0, torn = 0;
	pid_t publisher = fork_child();

	if (!publisher)
		publish_in_windows(set);

	pin(0, FIRST_CPU);
	while (clock_ns(CLOCK_MONOTONIC) < end || !with_a_job) {
		struct pmc_reading reading;

		must(pread(file, &reading, sizeof(reading), 0));
		if (reading.status == PMC_STATUS_EXACT && reading.value) {
			with_a_job++;
			torn += !reading.enabled_ns;
		}
	}
	EXPECT_EQ(0, torn);
	kill_and_reap(publisher);
}

TEST_HARNESS_MAIN
