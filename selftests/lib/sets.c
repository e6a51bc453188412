// SPDX-License-Identifier: GPL-2.0-only
/* Sets through libpmc: their life, their rows, and the sentence for each refusal. */
#include <dirent.h>
#include <libpmc_profile.h>

#include "test.h"

#define TOO_MANY	"r10000c4,r20000c4,r30000c4,r40000c4,r50000c4,r60000c4,r70000c4,r80000c4"
#define SECOND_MSR	"cpu/event=0xcd,umask=1,ldlat=3/"

static uint64_t value_of(struct pmc_set *set)
{
	uint64_t value;

	check(!pmc_read(set, &value, 1));
	return value;
}

static int nr_descriptors(void)
{
	struct dirent **entries;

	return must(scandir("/proc/self/fd", &entries, NULL, NULL));
}

TEST(start_resumes_stop_keeps_and_reset_zeroes)
{
	struct pmc_set *set = given(pmc_open("TOT_INS"));
	uint64_t stopped;

	loop(TURNS);
	EXPECT_EQ(0, value_of(set));
	for (int i = 0; i < 2; i++) {
		must(pmc_start(set));
		loop(TURNS);
		must(pmc_stop(set));
		loop(TURNS);
	}
	stopped = value_of(set);
	EXPECT_NEAR(4 * TURNS, stopped, 1);
	EXPECT_EQ(stopped, value_of(set));
	must(pmc_reset(set));
	EXPECT_EQ(0, value_of(set));

	must(pmc_start(set));
	loop(TURNS);
	must(pmc_reset(set));
	loop(TURNS);
	EXPECT_NEAR(2 * TURNS, value_of(set), 1);
}

TEST(too_little_room_is_an_error_and_writes_nothing)
{
	struct pmc_set *set = started("instructions,branches");
	uint64_t values[2] = { 7, 7 };

	EXPECT_FAILURE(pmc_read(set, values, 1) < 0, ENOSPC, PMC_REASON_MALFORMED, "2 events");
	EXPECT_EQ(7, values[0]);
	EXPECT_EQ(7, values[1]);
}

TEST(a_set_keeps_its_events_whatever_becomes_of_their_list)
{
	struct pmc_events *events = list_of("TOT_INS,r00c4");
	struct pmc_set *first = given(pmc_open_events(events, 0, NULL, 0)), *second;
	const struct pmc_events *kept = pmc_get_events(first);

	must(pmc_events_pin(events, 1, 1, 0));
	must(pmc_events_add(events, TOO_MANY));
	EXPECT_EQ(2, pmc_events_count(kept));
	EXPECT_EQ(0, pmc_events_get(kept, 1)->counters);
	pmc_events_free(events);
	second = given(pmc_open_events(kept, 0, NULL, 0));
	pmc_close(first);

	/* This would take over any memory that had been freed too soon. */
	events = list_of("TOT_CYC,r00c5," TOO_MANY);
	kept = pmc_get_events(second);
	EXPECT_STREQ("TOT_INS", pmc_events_get(kept, 0)->name);
	EXPECT_STREQ("rc4", pmc_events_get(kept, 1)->canonical);
}

TEST(an_absent_event_refuses_the_set_or_has_no_value)
{
	struct pmc_events *events = list_of("instructions," SECOND_MSR ",dTLB-prefetches");
	struct pmc_reading readings[3];
	struct pmc_set *set;
	uint64_t values[3];

	EXPECT_FAILURE(!pmc_open_events(events, 0, NULL, 0), EOPNOTSUPP, PMC_REASON_EXTRA_MSR,
		       "cannot count '" SECOND_MSR "': the event needs a second MSR");
	EXPECT_EQ(1, pmc_error_event());

	set = given(pmc_open_events(events, PMC_CONFIG_ALLOW_ABSENT, NULL, 0));
	pmc_events_free(events);
	must(pmc_add_target(set, PMC_TARGET_THREAD, 0, 0));
	must(pmc_start(set));
	loop(TURNS);
	EXPECT_EQ(1, pmc_read(set, values, 3));
	EXPECT_NEAR(2 * TURNS, values[0], 1);
	EXPECT_EQ(PMC_NO_VALUE, values[1]);
	EXPECT_EQ(1, pmc_read_full(set, readings, 3, sizeof(readings[0])));
	EXPECT_STATUS(readings[1], PMC_STATUS_NOT_SUPPORTED, PMC_REASON_EXTRA_MSR);
	EXPECT_STATUS(readings[2], PMC_STATUS_NOT_SUPPORTED, PMC_REASON_NO_SUCH_EVENT);
}

/* libpfm4 4.13 does not recognise the model of the zen4 profile by itself. */
TEST(a_model_specific_name_reaches_the_hardware)
{
	const char *name = is_hybrid() ? "LLC_MISSES" :
			   is_intel() ? "LSD.UOPS" : "retired_near_returns";
	uint64_t select = is_hybrid() ? 0x412e : is_intel() ? 0x01a8 : 0xc8;
	struct pmc_set *set;

	NEED_TEST_MACHINE();
	set = started(name);
	loop(TURNS);
	EXPECT_NEAR(model_weight(select) * 2 * TURNS, value_of(set), 1);
	EXPECT_EQ(select, pmc_events_get(pmc_get_events(set), 0)->config);
	EXPECT_NE(NULL, pmc_events_get(given(pmc_events_find(name, PMC_FIND_MODEL)), 0));
	EXPECT_EQ(NULL, getenv("LIBPFM_ENCODE_INACTIVE"));
}

/* The test machine's hybrid has P-cores at even numbers and E-cores at odd ones. */
TEST(a_core_type_confines_an_event_or_makes_it_absent)
{
	struct pmc_events *events = list_of("cpu_core/instructions/,cpu_atom/event=0xc0/");
	struct pmc_set *set = given(pmc_open_events(events, PMC_CONFIG_ALLOW_ABSENT, NULL, 0));
	struct pmc_reading readings[2];

	NEED_TEST_MACHINE();
	pin(0, 0);
	must(pmc_add_target(set, PMC_TARGET_THREAD, 0, 0));
	must(pmc_start(set));
	loop(TURNS);
	pin(0, 1);
	loop(3 * TURNS);
	must(pmc_read_full(set, readings, 2, sizeof(readings[0])));
	if (is_hybrid()) {
		EXPECT_NEAR(2 * TURNS, readings[0].value, 1);
		EXPECT_NEAR(6 * TURNS, readings[1].value, 1);
	} else {
		EXPECT_STATUS(readings[1], PMC_STATUS_NOT_SUPPORTED, PMC_REASON_NO_SUCH_CORE_TYPE);
	}
}

TEST(a_larger_struct_than_the_librarys_is_filled_with_zeroes)
{
	struct { struct pmc_reading reading; uint64_t later; } readings[2];
	struct { struct pmc_info info; uint64_t later; } info = { .later = 7 };

	memset(readings, 0xff, sizeof(readings));
	EXPECT_EQ(0, pmc_read_full(started("instructions,branches"), &readings[0].reading, 2,
				   sizeof(readings[0])));
	EXPECT_STATUS(readings[1].reading, PMC_STATUS_EXACT, PMC_REASON_NONE);
	EXPECT_EQ(0, readings[0].later | readings[1].later);
	EXPECT_EQ(0, pmc_get_info(&info.info, sizeof(info)));
	EXPECT_EQ(device_info().counters, info.info.counters);
	EXPECT_EQ(0, info.later);
}

/* struct pmc_reading as libpmc 1.0's header has it. */
struct first_reading {
	uint64_t value, counted, enabled_ns, running_ns;
	uint32_t status, reason, app_kind, padding;
};

TEST(readings_of_the_first_release_are_filled_to_their_size_and_no_further)
{
	struct pmc_events *events = list_of("instructions,dTLB-prefetches");
	struct pmc_set *set = given(pmc_open_events(events, PMC_CONFIG_ALLOW_ABSENT, NULL, 0));
	struct { struct first_reading readings[2]; uint64_t after; } old = { .after = ~0ULL };

	must(pmc_add_target(set, PMC_TARGET_THREAD, 0, 0));
	must(pmc_start(set));
	loop(TURNS);
	EXPECT_EQ(1, pmc_read_full(set, (void *)&old, 2, sizeof(old.readings[0])));
	EXPECT_NEAR(2 * TURNS, old.readings[0].value, 1);
	EXPECT_EQ(PMC_STATUS_EXACT, old.readings[0].status);
	EXPECT_EQ(PMC_NO_VALUE, old.readings[1].value);
	EXPECT_EQ(PMC_REASON_NO_SUCH_EVENT, old.readings[1].reason);
	EXPECT_EQ(~0ULL, old.after);
}

TEST(readings_and_rows_carry_their_marks)
{
	struct pmc_events *events = list_of("task-clock,dTLB-prefetches," TOO_MANY);
	unsigned int flags = PMC_CONFIG_ALLOW_ABSENT | PMC_CONFIG_ROTATE;
	struct pmc_set *set = given(pmc_open_events(events, flags, NULL, 0));
	uint32_t expected[] = { 0, PMC_MARK_NOT_SUPPORTED, PMC_MARK_ESTIMATED };
	struct pmc_reading readings[10];
	struct pmc_row_list *rows;

	pin(0, 0);
	must(pmc_add_target(set, PMC_TARGET_THREAD, 0, 0));
	must(pmc_start(set));
	wait_until(pmc_read_full(set, readings, 10, sizeof(readings[0])) > 0 &&
		   readings[2].status == PMC_STATUS_ESTIMATED);
	rows = given(pmc_read_rows(set, 0));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		EXPECT_EQ(expected[i], readings[i].marks);
		EXPECT_EQ(expected[i], pmc_rows_reading(rows, 0, i)->marks);
	}
}

TEST(merging_keeps_the_highest_status_and_names_every_mark)
{
	struct pmc_reading inputs[] = {
		{ .status = PMC_STATUS_PARTIAL, .reason = PMC_REASON_OTHER_CORE_TYPE,
		  .marks = PMC_MARK_PARTIAL | PMC_MARK_ESTIMATED },
		{ .status = PMC_STATUS_INCOMPLETE, .reason = PMC_REASON_QUOTA },
		{ .status = PMC_STATUS_INCOMPLETE, .reason = PMC_REASON_NO_MEMORY },
		{ .status = PMC_STATUS_EXACT },
	};
	struct pmc_region_count sum = {};

	for (size_t i = 0; i < ARRAY_SIZE(inputs);)
		PMC_MERGE_STATUS(&sum, &inputs[i++]);
	EXPECT_EQ(PMC_STATUS_INCOMPLETE, sum.status);
	EXPECT_EQ(PMC_REASON_QUOTA, sum.reason);
	EXPECT_EQ(PMC_MARK_ESTIMATED | PMC_MARK_PARTIAL | PMC_MARK_INCOMPLETE, sum.marks);
	EXPECT_STREQ("estimated", pmc_mark_name(PMC_MARK_ESTIMATED));
	EXPECT_STREQ("not-supported", pmc_mark_name(PMC_MARK_NOT_SUPPORTED));
	EXPECT_STREQ("unknown", pmc_mark_name(sum.marks));
	EXPECT_STREQ("unknown", pmc_mark_name(1));
	EXPECT_STREQ("unknown", pmc_mark_name(0));
}

TEST(one_options_object_opens_a_set_and_its_rings)
{
	struct pmc_options options = {
		.flags = PMC_CONFIG_ALLOW_ABSENT, .exit_records = 1, .name = "options",
		.sample_event = 1, .sample_period = TURNS, .ring_size = PMC_MIN_RING_SIZE,
	};
	struct pmc_events *events = list_of("dTLB-prefetches,instructions");
	struct pmc_set *set = given(pmc_open_with(events, &options, sizeof(options)));
	struct pmc_rings *rings = given(pmc_rings_open_with(set, &options, sizeof(options)));
	struct gated gated = spawn_gated(1, 10 * TURNS);
	const struct pmc_record *record;
	uint64_t periods = 0;

	must(pmc_add_target(set, PMC_TARGET_PROCESS, gated.pid, 0));
	must(pmc_start(set));
	finish_gated(gated);
	EXPECT_EQ(1, pmc_rows_count(given(pmc_read_rows(set, 0))));
	EXPECT_EQ(0, access(PMC_SYSFS "sets/options", F_OK));
	while (must(pmc_rings_next(rings, &record))) {
		const struct pmc_record_loss *loss = (const void *)record;

		periods += record->tag == PMC_TAG_SAMPLE;
		periods += record->tag == PMC_TAG_LOSS ? loss->lost + loss->throttled : 0;
	}
	EXPECT_EQ(20, periods);
}

TEST(options_of_a_later_release_are_refused_only_if_set)
{
	struct { struct pmc_options known; uint64_t later; } options = {
		.known = { .sample_period = TURNS, .ring_size = PMC_MIN_RING_SIZE },
		.later = 1ULL << 63,
	};
	struct pmc_events *events = list_of("instructions");
	struct pmc_set *set = given(pmc_open_with(events, &options.known, sizeof(options.known)));

	EXPECT_FAILURE(!pmc_open_with(events, &options.known, sizeof(options)), E2BIG,
		       PMC_REASON_MALFORMED, "upgrade libpmc");
	EXPECT_FAILURE(!pmc_rings_open_with(set, &options.known, sizeof(options)), E2BIG,
		       PMC_REASON_MALFORMED, "upgrade libpmc");
	options.later = 0;
	EXPECT_NE(NULL, pmc_open_with(events, &options.known, sizeof(options)));
	EXPECT_NE(NULL, pmc_rings_open_with(set, &options.known, sizeof(options)));

	EXPECT_FAILURE(!pmc_open_with(events, &options.known, sizeof(void *)), EINVAL,
		       PMC_REASON_MALFORMED, "sizeof");
	options.known.padding = 1;
	EXPECT_FAILURE(!pmc_open_with(events, &options.known, sizeof(options)), EINVAL,
		       PMC_REASON_MALFORMED, "padding");
}

TEST(rows_come_for_more_threads_than_the_first_guess)
{
	struct pmc_set *set = given(pmc_open_events(list_of("instructions"), 0, NULL, 40));
	struct gated gated = spawn_gated(50, TURNS / 10);
	struct pmc_row_list *rows;

	must(pmc_add_target(set, PMC_TARGET_PROCESS, gated.pid, 0));
	must(pmc_start(set));
	rows = given(pmc_read_rows(set, 0));
	EXPECT_EQ(50, pmc_rows_count(rows));
	pmc_rows_free(rows);

	finish_gated(gated);
	rows = given(pmc_read_rows(set, PMC_ROWS_CONSUME));
	ASSERT_EQ(40, pmc_rows_count(rows));
	EXPECT_EQ(10, pmc_rows_lost(rows));
	for (int i = 0; i < 40; i++) {
		EXPECT_EQ(gated.pid, pmc_rows_get(rows, i)->pid);
		EXPECT_EXACT(GATED_INSTRUCTIONS(TURNS / 10), *pmc_rows_reading(rows, i, 0));
	}
	EXPECT_EQ(NULL, pmc_rows_get(rows, 40));
	EXPECT_EQ(NULL, pmc_rows_reading(rows, 0, 1));
}

TEST(a_named_set_shows_its_events_as_typed)
{
	struct pmc_events *events = list_of("TOT_INS:u,cpu/event=0xc0/");

	must(pmc_add_target(given(pmc_open_events(events, 0, "mine", 0)), PMC_TARGET_THREAD, 0, 0));
	EXPECT_EQ(0, read_number(PMC_SYSFS "sets/mine/counts/TOT_INS:u"));
	EXPECT_EQ(0, read_number(PMC_SYSFS "sets/mine/counts/cpu!event=0xc0!"));
	EXPECT_FAILURE(!pmc_open_events(events, 0, "mine", 0), EEXIST, PMC_REASON_NAME_TAKEN,
		       "'mine': the name is taken (");
	EXPECT_FAILURE(!pmc_open_events(events, 0, "a b", 0), EINVAL, PMC_REASON_BAD_NAME,
		       "use letters");
	EXPECT_FAILURE(!pmc_open_events(list_of("cycles,cycles"), 0, "twice", 0), EINVAL,
		       PMC_REASON_DUPLICATE_LABEL, "name=NAME");
}

TEST(a_named_set_shows_why_an_event_is_absent)
{
	struct pmc_events *events = list_of("r1cd/ldlat=3,name=latency/,dTLB-prefetches");
	struct pmc_set *set = given(pmc_open_events(events, PMC_CONFIG_ALLOW_ABSENT, "mine", 0));
	const struct pmc_reading *in_row;

	must(pmc_add_target(set, PMC_TARGET_THREAD, 0, 0));
	EXPECT_STREQ("not-supported", read_text(PMC_SYSFS "sets/mine/status/latency"));
	EXPECT_STREQ("extra-msr", read_text(PMC_SYSFS "sets/mine/reason/latency"));
	EXPECT_STREQ("no-such-event", read_text(PMC_SYSFS "sets/mine/reason/dTLB-prefetches"));
	in_row = pmc_rows_reading(given(pmc_read_rows(set, 0)), 0, 0);
	EXPECT_STATUS(*in_row, PMC_STATUS_NOT_SUPPORTED, PMC_REASON_EXTRA_MSR);
}

TEST(refusals_name_the_cause_and_the_cure)
{
	struct pmc_events *pinned = list_of("r10000c4,r20000c4");
	struct pmc_set *sets[2];

	EXPECT_FAILURE(!pmc_open(TOO_MANY), ENOSPC, PMC_REASON_TOO_MANY_EVENTS, "--passes");
	for (int i = 0; i < 2; i++) {
		struct pmc_events *one = given(pmc_events_new());

		must(pmc_events_pin(pinned, i, GENERAL_COUNTER(0), 0));
		must(pmc_events_copy(one, pinned, i));
		sets[i] = given(pmc_open_events(one, 0, i ? NULL : "holder", 0));
	}
	must(pmc_add_target(sets[0], PMC_TARGET_THREAD, 0, 0));
	EXPECT_FAILURE(pmc_add_target(sets[1], PMC_TARGET_THREAD, 0, 0), EBUSY,
		       PMC_REASON_COUNTERS_HELD, "(set 'holder' of lib_sets, pid ");
	EXPECT_FAILURE(pmc_add_target(sets[1], PMC_TARGET_PROCESS, 4000000, 0), ESRCH,
		       PMC_REASON_NO_SUCH_TARGET, "cannot count process 4000000");
}

TEST(the_watchdog_is_named)
{
	NEED_TEST_MACHINE();
	set_watchdog(true);
	EXPECT_FAILURE(!pmc_open("cycles"), EBUSY, PMC_REASON_PMU_RESERVED,
		       "sysctl kernel.nmi_watchdog=0");
	set_watchdog(false);
}

TEST(a_lack_of_rights_is_explained)
{
	IN_CHILD {
		become(ALICE, 0);
		EXPECT_FAILURE(!pmc_open("cycles"), EACCES, PMC_REASON_NO_ACCESS, "group 'pmc'");
	}
	IN_CHILD {
		use_private_dev();
		become(ALICE, 0);
		EXPECT_FAILURE(!pmc_open("cycles,instructions:k"), EACCES,
			       PMC_REASON_KERNEL_MODE_DENIED, "'instructions:k'");
	}
}

static void *open_fail_and_close(void *unused)
{
	for (int i = 0; i < 50; i++) {
		struct pmc_set *set = started("instructions");
		char name[32];

		snprintf(name, sizeof(name), "cycles:%d", gettid());
		check(!pmc_open(name) && !pmc_open(TOO_MANY) && !pmc_open(name));
		loop(TURNS / 100);
		check(value_of(set) >= 2 * TURNS / 100 && strstr(pmc_error(), name));
		pmc_close(set);
	}
	return NULL;
}

TEST(threads_keep_their_own_errors_and_leave_nothing_behind)
{
	int before = nr_descriptors();

	in_threads(8, open_fail_and_close, NULL);
	EXPECT_EQ(before, nr_descriptors());
	wait_until(!driver_stat("sets"));
}

static char **usual_environ;
static bool environ_changed;

/* This takes libc's place, also for libpfm4, which reads its settings while libpmc loads it. */
char *getenv(const char *name)
{
	environ_changed |= usual_environ && environ != usual_environ;
	return secure_getenv(name);
}

/* The profile zen4 is a model that libpfm4 does not detect. */
TEST(a_vendors_name_is_found_without_a_change_to_the_environment)
{
	bool amd = device_info().vendor == PMC_VENDOR_AMD;
	const char *name = amd ? "RETIRED_TAKEN_BRANCH_INSTRUCTIONS" : "BR_INST_RETIRED.NEAR_TAKEN";

	NEED_TEST_MACHINE();
	usual_environ = environ;
	EXPECT_NE(NULL, pmc_events_find(NULL, PMC_FIND_MODEL));
	EXPECT_FALSE(environ_changed);
	if (!(device_info().flags & PMC_INFO_HYBRID))
		EXPECT_EQ(amd ? 0xc4 : 0x20c4, pmc_events_get(list_of(name), 0)->config);
}

TEST(a_refusal_names_the_limit)
{
	struct pmc_set *sampled;

	for (int i = 0; i < PMC_MAX_SETS_PER_TARGET; i++)
		given(pmc_open("task-clock"));
	EXPECT_FAILURE(!pmc_open("task-clock"), E2BIG, PMC_REASON_LIMIT, "32 sets");

	use_private_dev();
	become(ALICE, 0);
	sampled = given(pmc_open_events(list_of("cycles"), 0, NULL, 0));
	EXPECT_FAILURE(!pmc_rings_open(sampled, 0, PMC_MIN_PERIOD, PMC_MAX_RING_SIZE, 0), EDQUOT,
		       PMC_REASON_QUOTA, "64 MiB");
}

static void *call_while_cancelled(void *finished)
{
	struct pmc_info info;

	pthread_cancel(pthread_self());
	pmc_close(started("instructions"));
	must(pmc_get_info(&info, sizeof(info)));
	check(!pmc_open("@/dev/null"));
	check(!pmc_reader_open("/dev/null"));
	must(pmc_writer_close(given(pmc_writer_open("/dev/null"))));
	*(bool *)finished = true;
	pthread_testcancel();
	*(bool *)finished = false;
	return NULL;
}

TEST(a_cancelled_thread_finishes_its_call_and_leaks_nothing)
{
	int fd = next_descriptor();
	bool finished = false;

	in_threads(1, call_while_cancelled, &finished);
	EXPECT_TRUE(finished);
	EXPECT_EQ(fd, next_descriptor());
}

TEST_HARNESS_MAIN
