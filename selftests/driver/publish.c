// SPDX-License-Identifier: GPL-2.0-only
/* A process's own counters: by ioctl, in sysfs, and as the events of a set. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "../support/test.h"

#define SUM	PMC_APP_GC_RUNS
#define MARK	PMC_APP_GC_DEFERRALS_MAX
#define GAUGE	PMC_APP_FIRST_CUSTOM

/* Publish one counter of each kind, all at @value. */
static uint64_t *publish(uint64_t value)
{
	int fd = open_device();
	uint64_t *values;

	check(declare(fd, "gc-runs", PMC_APP_SUM) == SUM);
	check(declare(fd, "Heap", PMC_APP_GAUGE) == GAUGE);
	check(declare(fd, "GC-Deferrals-Max", PMC_APP_MARK) == MARK);
	values = map_values(fd);
	close(fd);
	values[SUM] = value;
	values[GAUGE] = value;
	values[MARK] = value;
	return values;
}

static void publish_seven(void *unused)
{
	publish(7);
}

static int open_app_set(void)
{
	return OPEN_SET(0, APP("gc-runs"), APP("HEAP"), APP("gc-deferrals-max"));
}

static void expect_values(struct __test_metadata *_metadata, int set, uint64_t sum, uint64_t gauge,
			  uint64_t mark)
{
	EXPECT_EQ(sum, exact_value(set, 0));
	EXPECT_EQ(gauge, exact_value(set, 1));
	EXPECT_EQ(mark, exact_value(set, 2));
	EXPECT_EQ(PMC_APP_SUM, reading_of(set, 0).app_kind);
	EXPECT_EQ(PMC_APP_GAUGE, reading_of(set, 1).app_kind);
	EXPECT_EQ(PMC_APP_MARK, reading_of(set, 2).app_kind);
}

TEST(the_standard_names_have_their_numbers_and_kinds)
{
	static const char * const names[] = {
		"bytecodes", "thread-switches", "objects-allocated", "bytes-allocated",
		"bytes-freed", "gc-runs", "gc-deferrals", "gc-deferrals-max", "gc-rescans",
	};
	int fd = open_device();

	for (int number = ARRAY_SIZE(names) - 1; number >= 0; number--) {
		EXPECT_EQ(EINVAL, try_declare(fd, names[number], PMC_APP_GAUGE).error);
		EXPECT_EQ(number, declare(fd, names[number],
					  number == MARK ? PMC_APP_MARK : PMC_APP_SUM));
	}
}

TEST(another_process_reads_them_by_number_as_a_list_and_in_sysfs)
{
	pid_t pid = spawn_sleeper(publish_seven, NULL);
	struct pmc_app_value values[3];
	struct pmc_app_query query = app_request(pid, PMC_APP_ALL, values, 2);
	int fd = open_device();

	EXPECT_EQ(7, read_app(pid, GAUGE).value);
	EXPECT_EQ(7, read_number(PMC_SYSFS "apps/%d/Heap", pid));
	EXPECT_STREQ("Heap gc-deferrals-max gc-runs", list_directory(PMC_SYSFS "apps/%d", pid));

	EXPECT_EQ(ENOSPC, try_ioctl(fd, PMC_IOC_READ_APP, &query));
	ASSERT_EQ(3, query.nr_values);
	ASSERT_EQ(0, try_ioctl(fd, PMC_IOC_READ_APP, &query));
	EXPECT_EQ(SUM, values[0].number);
	EXPECT_STREQ("Heap", values[1].name);
	EXPECT_EQ(PMC_APP_GAUGE, values[1].kind);
	EXPECT_STREQ("gc-deferrals-max", values[2].name);
	EXPECT_EQ(7, values[2].value);

	kill_and_reap(pid);
	EXPECT_EQ(ENOENT, try_read(PMC_SYSFS "apps/%d", pid));
	EXPECT_REFUSED(try_read_app(pid, SUM, values), ESRCH, PMC_REASON_NO_SUCH_TARGET, NO_EVENT);
}

TEST(an_undeclared_counter_is_never_zero)
{
	int set = started_on(OPEN_SET(0, APP("bytecodes")), PMC_TARGET_PROCESS, 0);
	struct pmc_app_value value;

	EXPECT_REFUSED(try_read_app(0, SUM, &value), ENOENT, PMC_REASON_UNDECLARED, NO_EVENT);
	publish(1)[PMC_APP_BYTECODES] = 1;
	EXPECT_REFUSED(try_read_app(0, PMC_APP_BYTECODES, &value),
		       ENOENT, PMC_REASON_UNDECLARED, NO_EVENT);
	EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_NOT_COUNTED, PMC_REASON_UNDECLARED);
}

TEST(a_sum_gives_its_growth_while_the_set_is_started)
{
	uint64_t *values = publish(100);
	int set = started_on(open_app_set(), PMC_TARGET_PROCESS, 0);

	values[SUM] += 5;
	values[GAUGE] = 20;
	expect_values(_metadata, set, 5, 20, 100);
	stop_set(set);
	values[SUM] += 1000;
	values[GAUGE] = 30;
	expect_values(_metadata, set, 5, 20, 100);
	start_set(set);
	values[SUM] += 1ULL << 40;
	expect_values(_metadata, set, 5 + (1ULL << 40), 30, 100);
	reset_set(set);
	expect_values(_metadata, set, 0, 30, 100);
}

static void *count_own_thread(void *set)
{
	started_on((long)set, PMC_TARGET_THREAD, 0);
	return NULL;
}

TEST(a_sealed_set_keeps_its_totals_although_the_process_publishes_on)
{
	uint64_t *values = publish(100);
	long set = open_set(named("job", CONFIG(0, APP("gc-runs", .label = "runs"))));

	join_thread(start_thread(count_own_thread, (void *)set));
	values[SUM] += 5;
	ASSERT_EQ(0, try_ioctl(set, PMC_IOC_SEAL, NULL));
	wait_until(!strcmp(read_text(PMC_SYSFS "sets/job/state"), "stopped"));
	EXPECT_EQ(5, exact_value(set, 0));
	values[SUM] += 1000;
	EXPECT_EQ(5, exact_value(set, 0));
}

TEST(a_stopped_set_takes_no_level)
{
	int set = on_self(open_app_set());
	uint64_t *values = publish(100);

	expect_values(_metadata, set, 0, 0, 0);
	start_set(set);
	stop_set(set);
	expect_values(_metadata, set, 0, 100, 100);
	reset_set(set);
	values[GAUGE] = 200;
	expect_values(_metadata, set, 0, 0, 0);
}

TEST(final_values_outlive_their_processes_and_combine_by_kind)
{
	int set = open_app_set();

	attach(set, PMC_TARGET_THREAD, 0, PMC_ATTACH_INHERIT);
	start_set(set);
	IN_CHILD {
		publish(30);
	}
	kill_and_reap(spawn_sleeper(publish_seven, NULL));
	IN_CHILD {
		munmap(publish(2), PAGE_BYTES);
	}
	expect_values(_metadata, set, 39, 39, 30);
}

static void *do_nothing(void *unused)
{
	return NULL;
}

TEST(a_process_counts_once_however_many_threads_it_has)
{
	int set = open_app_set();
	uint64_t *values;

	attach(set, PMC_TARGET_PROCESS, 0, PMC_ATTACH_INHERIT);
	start_set(set);
	values = publish(3);
	for (int i = 0; i < 3; i++) {
		join_thread(start_thread(do_nothing, NULL));
		values[SUM]++;
	}
	expect_values(_metadata, set, 6, 3, 3);
	EXPECT_STATUS(read_rows(set, 0).readings[0],
		      PMC_STATUS_NOT_COUNTED, PMC_REASON_PER_PROCESS);
}

TEST(kinds_that_differ_between_processes_give_no_value)
{
	int set = open_app_set();

	attach(set, PMC_TARGET_THREAD, 0, PMC_ATTACH_INHERIT);
	start_set(set);
	IN_CHILD {
		publish(1);
	}
	IN_CHILD {
		declare(open_device(), "heap", PMC_APP_SUM);
	}
	EXPECT_EQ(1, exact_value(set, 0));
	EXPECT_STATUS(reading_of(set, 1), PMC_STATUS_INVALID, PMC_REASON_KINDS_DIFFER);

	reset_set(set);
	publish(5);
	expect_values(_metadata, set, 5, 5, 5);
}

TEST(a_reset_forgets_the_kind_of_a_publisher_that_has_gone)
{
	int set = open_app_set();

	attach(set, PMC_TARGET_THREAD, 0, PMC_ATTACH_INHERIT);
	start_set(set);
	IN_CHILD {
		declare(open_device(), "heap", PMC_APP_SUM);
	}
	reset_set(set);
	publish(5);
	expect_values(_metadata, set, 5, 5, 5);
}

TEST(a_process_has_one_descriptor_and_each_name_once)
{
	int fd = open_device();

	declare(fd, "Apples", PMC_APP_SUM);
	EXPECT_REFUSED(try_declare(fd, "aPPLES", PMC_APP_SUM),
		       EEXIST, PMC_REASON_NAME_TAKEN, NO_EVENT);
	EXPECT_REFUSED(try_declare(open_device(), "pears", PMC_APP_SUM),
		       EEXIST, PMC_REASON_ALREADY_ATTACHED, NO_EVENT);
	IN_CHILD {
		EXPECT_EQ(EACCES, try_declare(fd, "pears", PMC_APP_SUM).error);
		EXPECT_EQ(EACCES, try_map(fd, PAGE_BYTES, PROT_READ, MAP_SHARED, PMC_MMAP_APP));
	}
	EXPECT_EQ(EINVAL, try_map(fd, 2 * PAGE_BYTES, PROT_READ, MAP_SHARED, PMC_MMAP_APP));
	EXPECT_EQ(EINVAL, try_map(fd, PAGE_BYTES, PROT_READ, MAP_PRIVATE, PMC_MMAP_APP));
	close(fd);
	EXPECT_ACCEPTED(try_declare(open_device(), "apples", PMC_APP_GAUGE));
}

TEST(garbage_in_the_page_harms_only_its_own_process)
{
	pid_t neighbour = spawn_sleeper(publish_seven, NULL);
	uint64_t *values = publish(0);

	memset(values, 0xa5, PAGE_BYTES);
	EXPECT_EQ(0xa5a5a5a5a5a5a5a5, read_app(0, GAUGE).value);
	EXPECT_EQ(PMC_APP_GAUGE, read_app(0, GAUGE).kind);
	EXPECT_STREQ("Heap gc-deferrals-max gc-runs",
		     list_directory(PMC_SYSFS "apps/%d", getpid()));
	EXPECT_EQ(7, read_app(neighbour, GAUGE).value);
	IN_CHILD {
		EXPECT_EQ(-1, msync(values, PAGE_BYTES, MS_ASYNC));
	}
	kill_and_reap(neighbour);

	munmap(values, PAGE_BYTES);
	values = publish(0);
	for (int i = 0; i < PAGE_BYTES / sizeof(*values); i++)
		ASSERT_EQ(0, values[i]);
}

TEST(a_reopened_descriptor_can_publish_and_cannot_count)
{
	struct pmc_event event = SOFTWARE(TASK_CLOCK);
	struct pmc_config config = {
		.size = sizeof(config), .events = (uintptr_t)&event,
		.nr_events = 1, .event_size = sizeof(event),
	};
	int set = open_app_set(), fd = open_device();

	attach(set, PMC_TARGET_PROCESS, 0, PMC_ATTACH_INHERIT);
	must(ioctl(set, PMC_IOC_START, 0));
	EXPECT_EQ(EBADFD, try_ioctl(fd, PMC_IOC_REOPEN, NULL));
	EXPECT_EQ(EBADFD, try_ioctl(set, PMC_IOC_REOPEN, NULL));
	declare(fd, "gc-runs", PMC_APP_SUM);
	EXPECT_EQ(EINVAL, try_ioctl(fd, PMC_IOC_REOPEN, &fd));
	IN_CHILD {
		int own;

		become(ALICE, 0);
		own = must(ioctl(fd, PMC_IOC_REOPEN, 0));
		EXPECT_EQ(FD_CLOEXEC, fcntl(own, F_GETFD));
		EXPECT_EQ(EBADFD, try_ioctl(own, PMC_IOC_CONFIGURE, &config));
		declare(own, "gc-runs", PMC_APP_SUM);
		map_values(own)[SUM] = 3;
	}
	EXPECT_EQ(3, exact_value(set, 0));
	EXPECT_EQ(0, try_ioctl(open_device(), PMC_IOC_CONFIGURE, &config));
}

TEST(a_childs_loss_marks_the_counters_that_its_parent_declared)
{
	int set = on_self(open_app_set()), fd = open_device();
	uint64_t *loss;

	declare(fd, "gc-runs", PMC_APP_SUM);
	loss = mmap(NULL, getpagesize(), PROT_WRITE, MAP_SHARED, fd, PMC_MMAP_APP_LOSS);
	ASSERT_NE(MAP_FAILED, loss);
	must(ioctl(set, PMC_IOC_START, 0));
	EXPECT_EQ(0, exact_value(set, 0));
	IN_CHILD
		*loss = 1;
	EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_INCOMPLETE, PMC_REASON_UNPUBLISHED_CHILD);
	EXPECT_EQ(PMC_MARK_NOT_COUNTED, reading_of(set, 1).marks);
}

TEST(each_open_has_its_own_id)
{
	int fd = open_device();
	uint64_t first, copy, second;

	must(ioctl(fd, PMC_IOC_FILE_ID, &first));
	must(ioctl(must(dup(fd)), PMC_IOC_FILE_ID, &copy));
	must(ioctl(open_device(), PMC_IOC_FILE_ID, &second));
	EXPECT_EQ(first, copy);
	EXPECT_NE(first, second);
	EXPECT_EQ(EFAULT, try_ioctl(fd, PMC_IOC_FILE_ID, NULL));
}

TEST_HARNESS_MAIN
