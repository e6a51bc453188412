// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each allocation, and each copy to or from user space, fails in turn. The call
 * then fails cleanly and can be made again, or its result is right or labelled.
 * This needs the debug kernel, which looks for leaks afterwards.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../support/cgroups.h"
#include "../support/faults.h"
#include "../support/rings.h"
#include "../support/test.h"

#define SHORT_TURNS	1000
#define PERIOD		1000003

static int fault_switch;
static unsigned int nth, failures;
static bool fault_hit;

/* Run the body with the first fault point armed, then the second, until none is reached. */
#define FOR_EACH_FAULT	for (begin_sweep(); next_fault(_metadata);)

/* Evaluate @call, which gives 0 or an errno, with the fault armed. */
#define WITH_FAULT(call) ({				\
	int __error;					\
							\
	arm_fault(fault_switch, nth);			\
	__error = (call);				\
	fault_hit = disarm_fault(fault_switch);		\
	failures += !!__error;				\
	__error;					\
})

/*
 * @call must succeed, or fail cleanly and succeed when repeated. If only the copy of its result
 * failed, the call has taken effect, and repeating it gives the errno @done.
 */
#define EXPECT_RECOVERS(call, done) do {				\
	int __first = WITH_FAULT(call), __second;			\
									\
	if (!__first)							\
		break;							\
	__second = (call);						\
	EXPECT_TRUE(__first == ENOMEM || __first == EFAULT)		\
		TH_LOG("fault %u gave errno %d", nth, __first);		\
	EXPECT_TRUE(!__second || (__first == EFAULT && __second == (done)))	\
		TH_LOG("after fault %u, errno %d", nth, __second);	\
} while (0)

static void begin_sweep(void)
{
	fault_switch = open_fault_switch();
	nth = 0;
	failures = 0;
	fault_hit = true;
}

static bool next_fault(struct __test_metadata *_metadata)
{
	if (fault_hit && _metadata->passed) {
		nth++;
		return true;
	}
	TH_LOG("%u faults, of which %u showed", nth - 1, failures);
	EXPECT_LT(0, failures);
	close(fault_switch);
	return false;
}

static int error_of(struct answer answer)
{
	check(answer.error != ENOMEM || answer.refusal.reason == PMC_REASON_NO_MEMORY);
	return answer.error;
}

FIXTURE(faults) {};

/* Run as an unprivileged user too, whose quota must return to zero after each failure. */
FIXTURE_VARIANT(faults) {
	uid_t user;
};

FIXTURE_VARIANT_ADD(faults, root) { 0 };
FIXTURE_VARIANT_ADD(faults, user) { ALICE };

FIXTURE_SETUP(faults)
{
	NEED_TEST_MACHINE();
	allow_faults();
	use_private_dev();
	if (variant->user)
		become(variant->user, 0);
}

FIXTURE_TEARDOWN(faults)
{
	EXPECT_EQ(0, driver_stat("sets"));
	EXPECT_EQ(0, driver_stat("threads"));
	EXPECT_STREQ("", list_directory(PMC_SYSFS "sets"));
	EXPECT_STREQ("", list_directory(PMC_SYSFS "apps"));
}

static int try_open(int *fd)
{
	*fd = open("/dev/pmc", O_RDWR);
	return *fd < 0 ? errno : 0;
}

TEST_F(faults, opening)
{
	int fd;

	FOR_EACH_FAULT {
		EXPECT_RECOVERS(try_open(&fd), 0);
		close(fd);
	}
}

TEST_F(faults, configuring_a_named_set)
{
	struct pmc_config config = named("starved", CONFIG(0, PRESET(INSTRUCTIONS, .label = "i"),
							   APP("jobs", .label = "jobs")));

	config.description = ADDRESS("text");
	config.description_size = 4;
	FOR_EACH_FAULT {
		int set = open_device();

		EXPECT_RECOVERS(error_of(try_configure(set, config)), EBADFD);
		count_window(on_self(set), SHORT_TURNS);
		EXPECT_EQ(WINDOW_INSTRUCTIONS(SHORT_TURNS),
			  read_number(PMC_SYSFS "sets/starved/counts/i"));
		close(set);
	}
}

TEST_F(faults, reading_a_named_sets_files)
{
	static const char * const files[] = { "counts/instructions", "readings" };
	int set = on_self(open_set(named("starved", KNOWN_CONFIG(0))));

	for (unsigned int i = 0; i < ARRAY_SIZE(files); i++)
		FOR_EACH_FAULT
			EXPECT_RECOVERS(try_read(PMC_SYSFS "sets/starved/%s", files[i]), 0);
	close(set);
}

TEST_F(faults, sealing)
{
	FOR_EACH_FAULT {
		int set = on_self(open_known_set(0));

		EXPECT_RECOVERS(try_ioctl(set, PMC_IOC_SEAL, NULL), 0);
		EXPECT_EQ(PMC_REASON_SEALED,
			  try_attach(set, PMC_TARGET_THREAD, 0, 0).refusal.reason);
		close(set);
	}
}

TEST_F(faults, attaching_to_a_process)
{
	FOR_EACH_FAULT {
		struct gated gated = spawn_gated(3, SHORT_TURNS);
		int set = open_known_set(0);

		EXPECT_RECOVERS(error_of(try_attach(set, PMC_TARGET_PROCESS, gated.pid, 0)),
				EEXIST);
		EXPECT_EQ(3, read_rows(set, 0).nr_rows);
		finish_gated(gated);
		close(set);
	}
}

/* A thread that is not asleep needs a tracepoint probe, which lingers for a second. */
TEST_F(faults, attaching_to_a_running_thread)
{
	struct spinner *spinner = start_spinner(NO_SET, 1);

	FOR_EACH_FAULT {
		int set = open_known_set(0);

		EXPECT_RECOVERS(error_of(try_attach(set, PMC_TARGET_THREAD, spinner->pid, 0)),
				EEXIST);
		start_set(set);
		let_spin(spinner, SHORT_TURNS);
		EXPECT_LE(SHORT_TURNS - 1, exact_value(set, 1));
		close(set);
	}
	finish_spinner(spinner);
}

static int try_fork(pid_t *child)
{
	*child = syscall(SYS_fork);
	if (!*child)
		exec_loop(SHORT_TURNS);
	return *child < 0 ? errno : 0;
}

/* Returns how many totals were labelled. */
static unsigned int sweep_fork(struct __test_metadata *_metadata)
{
	unsigned int labelled = 0;
	pid_t child;

	FOR_EACH_FAULT {
		int sets[] = { on_commands(open_known_set(0)), on_commands(open_known_set(0)) };

		EXPECT_RECOVERS(try_fork(&child), 0);
		reap(child);
		for (int i = 0; i < 2; i++) {
			struct pmc_reading reading = reading_of(sets[i], 0);

			if (reading.status == PMC_STATUS_EXACT) {
				EXPECT_KNOWN(sets[i], LOOP, SHORT_TURNS);
			} else {
				EXPECT_STATUS(reading, PMC_STATUS_INCOMPLETE, PMC_REASON_NO_MEMORY);
				labelled++;
			}
			close(sets[i]);
		}
	}
	return labelled;
}

/* A fork's own allocations vary in number, so one sweep can step over some of the driver's. */
TEST_F(faults, a_child_is_counted_or_the_total_says_so)
{
	unsigned int labelled = 0;

	for (int sweep = 0; sweep < 10 && labelled < 2; sweep++)
		labelled += sweep_fork(_metadata);
	EXPECT_LE(2, labelled);
}

TEST_F(faults, exit_records_outlive_a_failed_read)
{
	struct pmc_reading readings[2 * 2];
	struct pmc_row rows[2];

	FOR_EACH_FAULT {
		int set = on_commands(open_set(with_exit_records(2, KNOWN_CONFIG(0))));
		struct pmc_rows request = rows_request(rows, readings, 2);

		request.flags = PMC_ROWS_CONSUME;
		run_loop(SHORT_TURNS);
		memset(readings, 0, sizeof(readings));
		EXPECT_RECOVERS(try_ioctl(set, PMC_IOC_READ_ROWS, &request), 0);
		EXPECT_EXACT(LOOP_INSTRUCTIONS(SHORT_TURNS), readings[0]);
		close(set);
	}
}

static int try_map_page(int set, void **page)
{
	*page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, set, PMC_MMAP_PAGE);
	return *page == MAP_FAILED ? errno : 0;
}

TEST_F(faults, mapping_the_page)
{
	void *page;

	FOR_EACH_FAULT {
		int set = on_self(open_known_set(0));

		EXPECT_RECOVERS(try_map_page(set, &page), 0);
		count_window(set, SHORT_TURNS);
		EXPECT_KNOWN(set, WINDOW, SHORT_TURNS);
		must(munmap(page, PAGE_BYTES));
		close(set);
	}

	/* A CPU keeps rdpmc enabled until it next switches address space. */
	pin(0, 0);
	run_loop(1);
	EXPECT_TRUE(rdpmc_faults(0));
}

static int try_map_rings(int set)
{
	return try_map(set, nr_cpus() * (PMC_RING_DATA + PMC_MIN_RING_SIZE), PROT_READ | PROT_WRITE,
		       MAP_SHARED, PMC_MMAP_RINGS);
}

/*
 * A failed vmalloc() prints a trace. A real warning taints the kernel, which still fails the run.
 */
TEST(making_rings)
{
	struct pmc_sampling sampling = SAMPLING(PERIOD, PMC_MIN_RING_SIZE,
						.flags = PMC_SAMPLE_STACKS,
						.stack_size = PMC_MIN_STACK_SIZE);

	NEED_TEST_MACHINE();
	allow_faults();
	use_private_dev();
	write_text("4", "/proc/sys/kernel/printk");
	IN_CHILD {
		become(ALICE, 0);
		FOR_EACH_FAULT {
			int set = open_known_set(0);

			EXPECT_RECOVERS(error_of(try_sample(set, sampling)), EBADFD);
			EXPECT_EQ(0, try_map_rings(set));
			count_window(on_self(set), TURNS);
			EXPECT_KNOWN(set, WINDOW, TURNS);
			close(set);
		}
	}
	write_text("5", "/proc/sys/kernel/printk");
}

/* Returns an error if the sample's mappings were recorded as unknown. */
static int try_one_sample(struct rings *rings)
{
	count_window(rings->set, PERIOD * 3 / 4);
	drain(rings);
	return rings->unknown_lists ? ENOMEM : 0;
}

/* This program has two mappings of code, its own and the vDSO. */
TEST(listing_a_samples_mappings)
{
	NEED_TEST_MACHINE();
	allow_faults();
	pin(0, FIRST_CPU);
	FOR_EACH_FAULT {
		struct rings rings = open_rings(open_known_set(0),
						SAMPLING(PERIOD, PMC_MIN_RING_SIZE));
		int error;

		on_self(rings.set);
		must(mlockall(MCL_CURRENT));
		error = WITH_FAULT(try_one_sample(&rings));
		EXPECT_EQ(error ? 1 : 2, rings.by_tag[PMC_TAG_MAP]);
		try_one_sample(&rings);
		EXPECT_EQ(error ? 3 : 2, rings.by_tag[PMC_TAG_MAP]);
		close_rings(&rings);
	}
}

static int try_sites(int fd)
{
	struct pmc_sites request = { .size = sizeof(request) };
	int error = try_ioctl(fd, PMC_IOC_SITES, &request);

	return error_of((struct answer){ error, request.refusal });
}

TEST_F(faults, publishing_sites)
{
	FOR_EACH_FAULT {
		int fd = open_device();

		EXPECT_RECOVERS(try_sites(fd), EBADFD);
		close(fd);
	}
}

static int open_subscriber(void)
{
	return OPEN_SET(0, APP("jobs"));
}

static void add_jobs(int publisher, uint64_t jobs)
{
	uint64_t *values = map_values(publisher);

	values[PMC_APP_FIRST_CUSTOM] += jobs;
	munmap(values, PAGE_BYTES);
}

static void expect_jobs_or_label(struct __test_metadata *_metadata, int set, uint64_t jobs)
{
	struct pmc_reading reading = reading_of(set, 0);

	EXPECT_TRUE(reading.status == PMC_STATUS_EXACT ? reading.value == jobs :
		    reading.reason == PMC_REASON_NO_MEMORY);
}

TEST_F(faults, declaring_to_a_subscriber)
{
	FOR_EACH_FAULT {
		int set = started_on(open_subscriber(), PMC_TARGET_THREAD, 0);
		int publisher = open_device();

		EXPECT_RECOVERS(error_of(try_declare(publisher, "jobs", PMC_APP_SUM)), EEXIST);
		add_jobs(publisher, 7);
		EXPECT_EQ(7, read_number(PMC_SYSFS "apps/%d/jobs", getpid()));
		expect_jobs_or_label(_metadata, set, 7);
		close(publisher);
		close(set);
	}
}

TEST_F(faults, subscribing_and_reading_what_is_published)
{
	int publisher = open_device();
	struct pmc_app_value value;

	declare(publisher, "jobs", PMC_APP_SUM);
	FOR_EACH_FAULT {
		int set = open_subscriber();

		EXPECT_RECOVERS(error_of(try_attach(set, PMC_TARGET_THREAD, 0, 0)), EEXIST);
		start_set(set);
		add_jobs(publisher, 7);
		expect_jobs_or_label(_metadata, set, 7);
		close(set);
	}
	FOR_EACH_FAULT {
		struct pmc_app_query query = app_request(0, PMC_APP_FIRST_CUSTOM, &value, 1);

		EXPECT_RECOVERS(try_ioctl(publisher, PMC_IOC_READ_APP, &query), 0);
	}
	close(publisher);
}

TEST(counting_cpus)
{
	struct pmc_config config = CONFIG(PMC_CONFIG_CPUS, PRESET(INSTRUCTIONS),
					  SOFTWARE(CONTEXT_SWITCHES));

	NEED_TEST_MACHINE();
	allow_faults();
	FOR_EACH_FAULT {
		int set = open_device();

		EXPECT_RECOVERS(error_of(try_configure(set, config)), EBADFD);
		close(set);
	}
	FOR_EACH_FAULT {
		int set = open_set(config);

		EXPECT_RECOVERS(error_of(try_attach(set, PMC_TARGET_ALL_CPUS, 0, 0)), EEXIST);
		EXPECT_EQ(nr_cpus(), read_rows(set, 0).nr_rows);
		close(set);
	}
}

#define CGROUP_CONFIG	CONFIG(PMC_CONFIG_CGROUP, PRESET(INSTRUCTIONS, .flags = PMC_EVENT_USER))

TEST(attaching_to_a_cgroup)
{
	int cgroup;

	NEED_TEST_MACHINE();
	allow_faults();
	cgroup = make_cgroup(mount_cgroups(), "starved");
	FOR_EACH_FAULT {
		struct gated gated = spawn_gated(3, SHORT_TURNS);
		int set = open_set(CGROUP_CONFIG);

		move_to(cgroup, gated.pid);
		EXPECT_RECOVERS(error_of(try_attach(set, PMC_TARGET_CGROUP, cgroup, 0)), EEXIST);
		EXPECT_EQ(3, read_rows(set, 0).nr_rows);
		finish_gated(gated);
		close(set);
	}
}

/* The move's own failures are the kernel's, and leave the process where it was. */
TEST(a_process_that_moves_in_is_counted_or_the_total_says_so)
{
	unsigned int labelled = 0;
	int cgroup;

	NEED_TEST_MACHINE();
	/*
	 * The sweep would step over some of the driver's allocations if the number of the kernel's
	 * varied. Those of pages do, and those for a cgroup's first member.
	 */
	allow_slab_faults();
	cgroup = make_cgroup(mount_cgroups(), "starved");
	move_to(cgroup, spawn_gated(1, SHORT_TURNS).pid);
	FOR_EACH_FAULT {
		int set = started_on(open_set(CGROUP_CONFIG), PMC_TARGET_CGROUP, cgroup);
		struct gated gated = spawn_gated(2, SHORT_TURNS);

		if (WITH_FAULT(try_move(cgroup, gated.pid)))
			move_to(cgroup, gated.pid);
		if (reading_of(set, 0).status == PMC_STATUS_EXACT) {
			EXPECT_EQ(3, read_rows(set, 0).nr_rows);
		} else {
			EXPECT_STATUS(reading_of(set, 0), PMC_STATUS_INCOMPLETE,
				      PMC_REASON_NO_MEMORY);
			labelled++;
		}
		finish_gated(gated);
		close(set);
	}
	EXPECT_LE(4, labelled);
}

TEST_HARNESS_MAIN
