// SPDX-License-Identifier: GPL-2.0-only
/* Each kind of caller against each kind of target, mode, mapping and file. */
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "../support/cgroups.h"
#include "../support/rings.h"
#include "../support/test.h"

#define PMC_GROUP	4100
#define PERFMON		(1ULL << CAP_PERFMON)
#define SYS_ADMIN	(1ULL << CAP_SYS_ADMIN)
#define PERIOD		100003

/* Processes to be counted. Each holds a set named after its pid, and publishes a counter. */
enum target { ALICES, BOBS, UNDUMPABLE, CAPABLE, OTHER_GROUP, SAVED_UID, ROOTS, NR_TARGETS };

#define ONLY(target)	(1U << (target))
#define ALL_OF_ALICES	(ONLY(ALICES) | ONLY(UNDUMPABLE) | ONLY(CAPABLE) | ONLY(OTHER_GROUP) | \
			 ONLY(SAVED_UID))
#define EVERYONE	(ONLY(NR_TARGETS) - 1)

static void become_target(void *argument)
{
	enum target target = (uintptr_t)argument;
	char name[16];

	if (target != ROOTS)
		become(target == BOBS ? BOB : ALICE, 1ULL << CAP_SETUID | 1ULL << CAP_SETGID);
	if (target == OTHER_GROUP)
		must(setresgid(BOB, BOB, BOB));
	if (target == SAVED_UID)
		must(setresuid(ALICE, ALICE, BOB));
	if (target != ROOTS && target != CAPABLE)
		keep_capabilities(0);
	must(prctl(PR_SET_DUMPABLE, target != UNDUMPABLE));

	snprintf(name, sizeof(name), "%d", getpid());
	on_self(open_set(named(name, CONFIG(0, SOFTWARE(TASK_CLOCK, .label = "clock")))));
	declare(open_device(), "gc-runs", PMC_APP_SUM);
}

static void enter_user_namespace(void)
{
	char map[32];

	must(unshare(CLONE_NEWUSER));
	snprintf(map, sizeof(map), "0 %d 1", ALICE);
	write_text(map, "/proc/self/uid_map");
	write_text("deny", "/proc/self/setgroups");
	write_text(map, "/proc/self/gid_map");
}

/* The first refusal on the way to counting a target, or the acceptance. */
static struct answer try_count(struct pmc_config config, uint32_t target, int id)
{
	int fd = open_device();
	struct answer answer = try_configure(fd, config);

	if (!answer.error)
		answer = try_attach(fd, target, id, 0);
	close(fd);
	return answer;
}

/* Accepted if @allowed, and otherwise denied for the reason @why. */
#define EXPECT_VERDICT(allowed, why, outcome) do {				\
	struct answer __verdict = (outcome);					\
	bool __allowed = (allowed);						\
										\
	EXPECT_EQ(__allowed ? 0 : EACCES, __verdict.error);			\
	EXPECT_EQ(__allowed ? 0 : PMC_REASON_##why, __verdict.refusal.reason);	\
} while (0)

FIXTURE(caller)
{
	pid_t targets[NR_TARGETS];
};

FIXTURE_VARIANT(caller)
{
	uid_t user;
	uint64_t capabilities;
	bool in_user_namespace;
	unsigned int may_count, may_read_set;
};

FIXTURE_VARIANT_ADD(caller, member) { ALICE, 0, false, ONLY(ALICES), ALL_OF_ALICES };
FIXTURE_VARIANT_ADD(caller, cap_perfmon) { ALICE, PERFMON, false, EVERYONE, ALL_OF_ALICES };
FIXTURE_VARIANT_ADD(caller, cap_sys_admin) { ALICE, SYS_ADMIN, false, EVERYONE, ALL_OF_ALICES };
FIXTURE_VARIANT_ADD(caller, root_without_capabilities) { 0, 0, false, 0, ONLY(ROOTS) };
FIXTURE_VARIANT_ADD(caller, root_of_a_user_namespace) { ALICE, 0, true, 0, ALL_OF_ALICES };
FIXTURE_VARIANT_ADD(caller, root) {
	0, PERFMON | 1ULL << CAP_DAC_OVERRIDE, false, EVERYONE, EVERYONE
};

FIXTURE_SETUP(caller)
{
	if (variant->in_user_namespace)
		NEED_USER_NAMESPACES();
	use_private_dev();
	for (uintptr_t target = 0; target < NR_TARGETS; target++)
		self->targets[target] = spawn_sleeper(become_target, (void *)target);
}

FIXTURE_TEARDOWN(caller)
{
	for (int target = 0; target < NR_TARGETS; target++)
		kill_and_reap(self->targets[target]);
}

/* Give the device to the group, as the udev rule does. */
static void open_device_to_group(void)
{
	must(chown("/dev/pmc", 0, PMC_GROUP));
	must(chmod("/dev/pmc", 0660));
}

static void become_member(uid_t user, uint64_t capabilities)
{
	become(user, capabilities | 1ULL << CAP_SETGID);
	must(setgroups(1, &(gid_t){ PMC_GROUP }));
	keep_capabilities(capabilities);
}

static void become_caller(const FIXTURE_VARIANT(caller) * variant)
{
	open_device_to_group();
	become_member(variant->user, variant->capabilities);
	if (variant->in_user_namespace)
		enter_user_namespace();
}

TEST_F(caller, counts_itself_and_maps_its_pages)
{
	IN_CHILD {
		int set, fd;

		become_caller(variant);
		set = on_self(open_known_set(0));
		map_page(set);
		count_window(set, TURNS);
		EXPECT_KNOWN(set, WINDOW, TURNS);

		fd = open_device();
		declare(fd, "gc-runs", PMC_APP_SUM);
		map_values(fd)[PMC_APP_GC_RUNS] = 3;
		EXPECT_EQ(3, read_number(PMC_SYSFS "apps/%d/gc-runs", getpid()));
	}
}

TEST_F(caller, samples_itself_and_maps_its_rings)
{
	IN_CHILD {
		struct rings rings;

		become_caller(variant);
		rings = open_rings(open_known_set(0),
				   SAMPLING(PERIOD, PMC_MIN_RING_SIZE,
					    .flags = PMC_SAMPLE_CALLERS));
		count_window(on_self(rings.set), TURNS);
		drain(&rings);
		EXPECT_LT(0, rings.samples);
		EXPECT_EQ(0, rings.kernel_addresses);
	}
}

/* Small rings, which fit a user's quota however many CPUs there may be. */
#define AT_A_RATE(more, ...)								\
	SAMPLING(PERIOD, PMC_MIN_RING_SIZE, .flags = PMC_SAMPLE_RATE | (more), .rate = 1000,	\
		 __VA_ARGS__)
#define WITH_STACKS	AT_A_RATE(PMC_SAMPLE_STACKS, .stack_size = PMC_MIN_STACK_SIZE)

TEST_F(caller, copies_its_own_stack_while_dumpable_or_with_cap_perfmon)
{
	bool privileged = variant->capabilities & (PERFMON | SYS_ADMIN);

	IN_CHILD {
		become_caller(variant);
		for (int dumpable = 0; dumpable <= 1; dumpable++) {
			struct rings rings = open_rings(open_known_set(0), WITH_STACKS);

			on_self(rings.set);
			must(prctl(PR_SET_DUMPABLE, dumpable));
			while (drain(&rings), !rings.samples)
				count_window(rings.set, TURNS);
			EXPECT_EQ(dumpable || privileged ? rings.samples : 0,
				  rings.by_tag[PMC_TAG_SNAPSHOT]);
			EXPECT_EQ(0, rings.kernel_addresses);
			close_rings(&rings);
		}
	}
}

/* The first refusal on the way to sampling a process with @set, which is closed. */
static struct answer try_sampling(int set, struct pmc_sampling sampling, pid_t pid)
{
	struct answer answer = try_sample(set, sampling);

	if (!answer.error)
		answer = try_attach(set, PMC_TARGET_PROCESS, pid, 0);
	close(set);
	return answer;
}

/* The targets are the caller's siblings. */
TEST_F(caller, a_rate_needs_no_more_than_counting_and_others_stacks_need_cap_perfmon)
{
	bool privileged = variant->capabilities & (PERFMON | SYS_ADMIN);

	IN_CHILD {
		int roots = open_known_set(0);

		become_caller(variant);
		for (int target = 0; target < NR_TARGETS; target++) {
			bool may_count = variant->may_count & ONLY(target);
			pid_t pid = self->targets[target];
			struct answer stacks = try_sampling(open_known_set(0), WITH_STACKS, pid);

			EXPECT_VERDICT(may_count, TASK_DENIED,
				       try_sampling(open_known_set(0), AT_A_RATE(0), pid));
			if (may_count)
				EXPECT_VERDICT(privileged, STACK_DENIED, stacks);
			else
				EXPECT_VERDICT(false, TASK_DENIED, stacks);
		}
		EXPECT_EQ(privileged ? 0 : EACCES,
			  try_sampling(roots, WITH_STACKS, self->targets[ALICES]).error);
	}
}

TEST_F(caller, sampling_the_kernel_needs_cap_perfmon_and_no_lockdown)
{
	bool allowed = variant->capabilities & (PERFMON | SYS_ADMIN) && !is_locked_down();

	IN_CHILD {
		/* The set is root's, so the refusal cannot come from configuring it. */
		int set = OPEN_SET(0, PRESET(INSTRUCTIONS, .flags = BOTH_MODES));
		struct answer answer;

		become_caller(variant);
		answer = try_sample(set, SAMPLING(PERIOD, PMC_MIN_RING_SIZE));
		EXPECT_VERDICT(allowed, KERNEL_MODE_DENIED,
			       answer.error ? answer : try_attach(set, PMC_TARGET_THREAD, 0, 0));
	}
}

TEST_F(caller, kernel_mode_and_cpus_need_cap_perfmon)
{
	IN_CHILD {
		bool allowed = variant->capabilities & (PERFMON | SYS_ADMIN);
		struct pmc_event in_kernel[] = {
			PRESET(INSTRUCTIONS, .flags = PMC_EVENT_KERNEL),
			RAW(SELECT_INSTRUCTIONS, .flags = BOTH_MODES),
		};
		struct pmc_event on_cpus[] = {
			PRESET(INSTRUCTIONS, .flags = PMC_EVENT_USER), SOFTWARE(CONTEXT_SWITCHES),
		};

		become_caller(variant);
		for (int i = 0; i < 2; i++) {
			EXPECT_VERDICT(allowed, KERNEL_MODE_DENIED,
				       try_count(CONFIG(0, in_kernel[i]), PMC_TARGET_THREAD, 0));
			EXPECT_VERDICT(allowed, CPU_DENIED,
				       try_count(CONFIG(PMC_CONFIG_CPUS, on_cpus[i]),
						 i ? PMC_TARGET_ALL_CPUS : PMC_TARGET_CPU, 0));
		}
	}
}

TEST_F(caller, a_cgroup_needs_cap_perfmon)
{
	NEED_TEST_MACHINE();
	IN_CHILD {
		int cgroup = make_cgroup(mount_cgroups(), "privilege");

		become_caller(variant);
		EXPECT_VERDICT(variant->capabilities & (PERFMON | SYS_ADMIN), CGROUP_DENIED,
			       try_count(CONFIG(PMC_CONFIG_CGROUP, SOFTWARE(TASK_CLOCK)),
					 PMC_TARGET_CGROUP, cgroup));
	}
}

static void hold_set_for_readers(void *group)
{
	struct pmc_config config = CONFIG(PMC_CONFIG_READERS, SOFTWARE(TASK_CLOCK, .label = "c"));
	char name[16];

	become(BOB, 0);
	config.readers = (uintptr_t)group;
	config.description = ADDRESS("text");
	config.description_size = 4;
	snprintf(name, sizeof(name), "%u", config.readers);
	on_self(open_set(named(name, config)));
}

static void expect_of_every_file(struct __test_metadata *_metadata, gid_t group, int error)
{
	unsigned int files = 0;
	char pattern[64];
	glob_t found;

	snprintf(pattern, sizeof(pattern), PMC_SYSFS "sets/%u/{*,*/*}", group);
	ASSERT_EQ(0, glob(pattern, GLOB_BRACE | GLOB_MARK, NULL, &found));
	for (char **path = found.gl_pathv; *path; path++) {
		if (strchr(*path, 0)[-1] == '/')
			continue;
		EXPECT_EQ(error, try_read("%s", *path))
			TH_LOG("%s", *path);
		EXPECT_GT(0, open(*path, O_WRONLY));
		files++;
	}
	EXPECT_LE(15, files);
}

TEST_F(caller, reads_every_file_of_a_set_that_names_its_group_and_none_of_another)
{
	pid_t ours = spawn_sleeper(hold_set_for_readers, (void *)PMC_GROUP);
	pid_t theirs = spawn_sleeper(hold_set_for_readers, (void *)PMC_GROUP + 1);

	IN_CHILD {
		become_caller(variant);
		expect_of_every_file(_metadata, PMC_GROUP, 0);
		expect_of_every_file(_metadata, PMC_GROUP + 1,
				     variant->may_read_set == EVERYONE ? 0 : EACCES);
	}
	kill_and_reap(ours);
	kill_and_reap(theirs);
}

TEST_F(caller, other_processes_their_published_counters_and_their_sets)
{
	IN_CHILD {
		become_caller(variant);
		for (int target = 0; target < NR_TARGETS; target++) {
			bool allowed = variant->may_count & ONLY(target);
			pid_t pid = self->targets[target];
			struct rings rings = open_rings(open_known_set(0),
							SAMPLING(PERIOD, PMC_MIN_RING_SIZE));
			struct pmc_app_value value;

			EXPECT_VERDICT(allowed, TASK_DENIED,
				       try_attach(rings.set, PMC_TARGET_PROCESS, pid, 0));
			close_rings(&rings);
			EXPECT_VERDICT(allowed, TASK_DENIED,
				       try_count(KNOWN_CONFIG(0), PMC_TARGET_THREAD, pid));
			EXPECT_VERDICT(allowed, TASK_DENIED,
				       try_count(KNOWN_CONFIG(0), PMC_TARGET_PROCESS, pid));
			EXPECT_VERDICT(allowed, TASK_DENIED,
				       try_read_app(pid, PMC_APP_GC_RUNS, &value));
			EXPECT_EQ(allowed ? 0 : EACCES, try_read(PMC_SYSFS "apps/%d/gc-runs", pid));
			EXPECT_EQ(variant->may_read_set & ONLY(target) ? 0 : EACCES,
				  try_read(PMC_SYSFS "sets/%d/counts/clock", pid));
			ASSERT_TRUE(_metadata->passed) {
				TH_LOG("with target %d", target);
			}
		}
	}
}

TEST(a_plain_user_has_no_device_and_reads_only_its_own_values)
{
	pid_t own, other;

	IN_CHILD {
		become(ALICE, 0);
		EXPECT_EQ(EACCES, try_read("/dev/pmc"));
	}
	use_private_dev();
	own = spawn_sleeper(become_target, (void *)ALICES);
	other = spawn_sleeper(become_target, (void *)BOBS);
	open_device_to_group();
	IN_CHILD {
		become(ALICE, 0);
		EXPECT_EQ(EACCES, try_read("/dev/pmc"));
		EXPECT_EQ(0, try_read(PMC_SYSFS "sets/%d/counts/clock", own));
		EXPECT_EQ(0, try_read(PMC_SYSFS "apps/%d/gc-runs", own));
		EXPECT_EQ(EACCES, try_read(PMC_SYSFS "sets/%d/counts/clock", other));
		EXPECT_EQ(EACCES, try_read(PMC_SYSFS "apps/%d/gc-runs", other));
	}
	kill_and_reap(own);
	kill_and_reap(other);
}

TEST(a_plain_user_cannot_disturb_perf_through_sysfs)
{
	become(ALICE, 0);

	/* Telling "free" from "busy" would briefly reserve the PMU, which could make perf fail. */
	EXPECT_STREQ("unclaimed", read_text(PMC_SYSFS "pmu/state"));
}

TEST(a_member_of_the_devices_group_counts_commands_and_is_named_as_the_holder)
{
	int set;

	use_private_dev();
	open_device_to_group();
	become_member(ALICE, 0);
	set = on_commands(open_known_set(0));
	run_forks(2, TURNS);
	EXPECT_KNOWN(set, FORKS, 2, TURNS);
	EXPECT_EQ(getpid(), read_number(PMC_SYSFS "pmu/holder"));
}

TEST(a_passed_descriptor_lends_its_counts_but_not_its_makers_rights)
{
	int blank = open_device(), user = open_known_set(0), cpus = open_known_set(PMC_CONFIG_CPUS);
	int kernel = OPEN_SET(0, PRESET(INSTRUCTIONS, .flags = PMC_EVENT_KERNEL));
	int counted = on_commands(open_known_set(0));

	run_loop(TURNS);
	IN_CHILD {
		become(ALICE, 0);
		EXPECT_KNOWN(counted, LOOP, TURNS);
		EXPECT_VERDICT(false, TASK_DENIED,
			       try_attach(user, PMC_TARGET_THREAD, getppid(), 0));
		EXPECT_VERDICT(false, CPU_DENIED,
			       try_attach(cpus, PMC_TARGET_CPU, 0, 0));
		EXPECT_VERDICT(false, KERNEL_MODE_DENIED,
			       try_attach(kernel, PMC_TARGET_THREAD, 0, 0));
		EXPECT_VERDICT(false, KERNEL_MODE_DENIED,
			       try_configure(blank, CONFIG(0, PRESET(CYCLES,
								     .flags = BOTH_MODES))));
	}
}

TEST(a_passed_descriptor_lends_its_rings_but_no_other_mapping)
{
	struct rings rings = open_rings(open_known_set(0), SAMPLING(PERIOD, PMC_MIN_RING_SIZE));
	int set = on_self(open_known_set(0)), publisher = open_device();

	declare(publisher, "gc-runs", PMC_APP_SUM);
	IN_CHILD {
		struct pmc_app_value value;
		struct pmc_app_query query = app_request(getppid(), PMC_APP_GC_RUNS, &value, 1);

		become(ALICE, 0);
		EXPECT_EQ(0, try_map(rings.set, rings.length, PROT_READ, MAP_SHARED,
				     PMC_MMAP_RINGS));
		EXPECT_EQ(EINVAL, try_map(set, PAGE_BYTES, PROT_READ, MAP_SHARED, PMC_MMAP_PAGE));
		EXPECT_EQ(EACCES, try_map(publisher, PAGE_BYTES, PROT_READ, MAP_SHARED,
					  PMC_MMAP_APP));
		EXPECT_EQ(EACCES, try_ioctl(publisher, PMC_IOC_READ_APP, &query));
		EXPECT_NE(0, try_declare(publisher, "jobs", PMC_APP_SUM).error);
	}
}

/* Copies of the loop that leave their process non-dumpable, for all but their owner. */
FIXTURE(guarded_program) {};

FIXTURE_VARIANT(guarded_program)
{
	mode_t mode;
};

FIXTURE_VARIANT_ADD(guarded_program, set_uid) { S_ISUID | 0755 };
FIXTURE_VARIANT_ADD(guarded_program, set_gid) { S_ISGID | 0755 };
FIXTURE_VARIANT_ADD(guarded_program, unreadable) { 0711 };

FIXTURE_SETUP(guarded_program)
{
	int copy;

	use_private_dev();
	copy = must(creat("/dev/guarded", 0700));
	must(sendfile(copy, open_workload("loop"), NULL, 1 << 20));
	must(fchown(copy, BOB, BOB));
	must(fchmod(copy, variant->mode));
	close(copy);
}

FIXTURE_TEARDOWN(guarded_program)
{
}

static void run_guarded_program(void)
{
	pid_t pid = fork_child();

	if (!pid)
		must(execl("/dev/guarded", "guarded", "1000000", NULL));
	reap(pid);
}

TEST_F(guarded_program, leaves_an_unprivileged_set_but_not_roots)
{
	int roots = on_commands(open_known_set(0)), own, passed = open_known_set(0);

	become(ALICE, 0);
	own = on_commands(open_known_set(0));
	on_commands(passed);
	run_loop(1000);
	EXPECT_KNOWN(own, LOOP, 1000);

	run_guarded_program();
	EXPECT_STATUS(reading_of(own, 0), PMC_STATUS_INCOMPLETE, PMC_REASON_PRIVILEGED_EXEC);
	EXPECT_COUNT(LOOP_INSTRUCTIONS(1000), reading_of(own, 0).value);
	EXPECT_STATUS(reading_of(passed, 0), PMC_STATUS_INCOMPLETE, PMC_REASON_PRIVILEGED_EXEC);
	EXPECT_EXACT(LOOP_INSTRUCTIONS(1000) + LOOP_INSTRUCTIONS(1000000), reading_of(roots, 0));
}

TEST_F(guarded_program, shows_an_unprivileged_sampler_no_sample_and_no_mapping)
{
	struct rings rings;

	become(ALICE, 0);
	rings = open_rings(open_known_set(0), SAMPLING(PERIOD, PMC_MIN_RING_SIZE));
	on_commands(rings.set);
	run_guarded_program();
	drain(&rings);
	EXPECT_EQ(0, rings.samples);
	EXPECT_EQ(0, rings.by_tag[PMC_TAG_MAP]);

	run_loop(TURNS);
	wait_until((drain(&rings), rings.samples && rings.by_tag[PMC_TAG_MAP]));
}

TEST_HARNESS_MAIN
