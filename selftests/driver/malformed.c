// SPDX-License-Identifier: GPL-2.0-only
/* Each wrong value, in a request that is otherwise valid, gets its errno and changes nothing. */
#include <sys/ioctl.h>

#include "../support/request.h"
#include "../support/test.h"

/* A field of an ioctl's request. */
#define FIELD(command, member) ({						\
	__auto_type __place = &request.member;					\
										\
	(struct field){ PMC_IOC_##command, #member, __place, sizeof(*__place) };	\
})

static struct request request;

struct field {
	unsigned long command;
	const char *name;
	void *place;
	size_t size;
};

/* The refusal must be written whatever it held, and name the event where there is one. */
static void expect_refused(struct __test_metadata *_metadata, const struct field *field,
			   uint64_t value, int error, uint32_t reason)
{
	bool in_event = field->place >= (void *)&request.event;
	uint64_t valid;

	prepare_request(&request, field->command);
	memcpy(&valid, field->place, field->size);
	memcpy(field->place, &value, field->size);
	if (request.refusal)
		memset(request.refusal, 0xa5, sizeof(*request.refusal));
	EXPECT_EQ(error, try_request(&request))
		TH_LOG("%s = %#lx", field->name, value);
	if (request.refusal) {
		struct pmc_refusal expected = {
			.reason = reason,
			.event = in_event ? 0 : NO_EVENT,
		};

		EXPECT_EQ(0, memcmp(&expected, request.refusal, sizeof(expected)))
			TH_LOG("%s = %#lx: reason %u, event %d", field->name, value,
			       request.refusal->reason, request.refusal->event);
	}

	memcpy(field->place, &valid, field->size);
	EXPECT_EQ(0, try_request(&request))
		TH_LOG("after %s = %#lx", field->name, value);
	close(request.fd);
}

TEST(every_unknown_flag_and_every_bit_of_padding)
{
	const struct {
		struct field field;
		uint64_t known;
	} cases[] = {
		{ FIELD(CONFIGURE, config.flags),
		  PMC_CONFIG_CPUS | PMC_CONFIG_ALLOW_ABSENT | PMC_CONFIG_ROTATE |
		  PMC_CONFIG_CGROUP },
		/* A set without a name takes neither these three nor PMC_CONFIG_READERS. */
		{ FIELD(CONFIGURE, config.readers), 0 },
		{ FIELD(CONFIGURE, config.description_size), 0 },
		{ FIELD(CONFIGURE, config.description), 0 },
		{ FIELD(CONFIGURE, config.padding), 0 },
		{ FIELD(CONFIGURE, event.flags), 0 },
		{ FIELD(CONFIGURE, event.counters), 0 },
		{ FIELD(CONFIGURE, event.core_type), 0 },
		{ FIELD(ATTACH, attach.flags),
		  PMC_ATTACH_INHERIT | PMC_ATTACH_FROM_EXEC },
		{ FIELD(READ, totals.flags), 0 },
		{ FIELD(READ_ROWS, rows.flags), PMC_ROWS_CONSUME },
		{ FIELD(READ_ROWS, rows.padding), 0 },
		{ FIELD(DECLARE, declare.flags), 0 },
		{ FIELD(READ_APP, app.flags), 0 },
		{ FIELD(SAMPLE, sampling.flags),
		  PMC_SAMPLE_CALLERS | PMC_SAMPLE_OUTSIDERS | PMC_SAMPLE_MAP_CHANGES },
		{ FIELD(SAMPLE, sampling.padding), 0 },
		{ FIELD(SITES, sites.flags), 0 },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++)
		for (int bit = 0; bit < 8 * cases[i].field.size; bit++)
			if (!(cases[i].known >> bit & 1))
				expect_refused(_metadata, &cases[i].field, 1ULL << bit, EINVAL,
					       PMC_REASON_MALFORMED);
}

/* A check that is made on too few bits, or on a signed value, lets one of these through. */
TEST(numbers_are_checked_in_their_full_width)
{
	const struct {
		struct field field;
		uint64_t limit;
		int error;
		uint32_t reason;
	} cases[] = {
		{ FIELD(CONFIGURE, config.nr_events), PMC_MAX_EVENTS,
		  E2BIG, PMC_REASON_LIMIT },
		{ FIELD(CONFIGURE, config.exit_records), PMC_MAX_EXIT_RECORDS,
		  E2BIG, PMC_REASON_LIMIT },
		{ FIELD(CONFIGURE, event.kind), PMC_KIND_ABSENT,
		  EINVAL, PMC_REASON_MALFORMED },
		{ FIELD(CONFIGURE, event.config), device_info().nr_software - 1,
		  EINVAL, PMC_REASON_MALFORMED },
		{ FIELD(ATTACH, attach.target), PMC_TARGET_CGROUP,
		  EINVAL, PMC_REASON_MALFORMED },
		{ FIELD(DECLARE, declare.kind), PMC_APP_MARK,
		  EINVAL, PMC_REASON_MALFORMED },
		{ FIELD(READ_APP, app.number), PMC_APP_FIRST_CUSTOM,
		  ENOENT, PMC_REASON_UNDECLARED },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct field *field = &cases[i].field;
		uint64_t values[] = { cases[i].limit + 1, 0x10001, 1U << 31, ~1U,
				      1ULL << 32, (1ULL << 32) + 1, 1ULL << 63, ~0ULL };

		for (int j = 0; j < field->size; j++)
			expect_refused(_metadata, field, values[j], cases[i].error,
				       cases[i].reason);
	}
}

TEST(zero_where_it_means_nothing)
{
	const struct field fields[] = {
		FIELD(CONFIGURE, config.nr_events),
		FIELD(CONFIGURE, event.kind),
		FIELD(ATTACH, attach.target),
		FIELD(DECLARE, declare.kind),
	};

	for (int i = 0; i < ARRAY_SIZE(fields); i++)
		expect_refused(_metadata, &fields[i], 0, EINVAL, PMC_REASON_MALFORMED);
}

TEST(negative_ids)
{
	const struct field fields[] = {
		FIELD(ATTACH, attach.id),
		FIELD(READ_APP, app.pid),
	};

	for (int i = 0; i < ARRAY_SIZE(fields); i++) {
		expect_refused(_metadata, &fields[i], ~0U, EINVAL, PMC_REASON_MALFORMED);
		expect_refused(_metadata, &fields[i], 1U << 31, EINVAL, PMC_REASON_MALFORMED);
	}
}

TEST(the_refusal_names_the_event_at_fault)
{
	struct pmc_event wrong[] = {
		PRESET(INSTRUCTIONS, .flags = 1U << 2),
		PRESET(INSTRUCTIONS, .app_name = "apples"),
		PRESET(INSTRUCTIONS, .extra = 1),
		SOFTWARE(TASK_CLOCK, .extra = 1),
		EVENT(PMC_KIND_PRESET, device_info().nr_presets),
		EVENT(PMC_KIND_PRESET, 1ULL << 32 | PMC_PRESET_INSTRUCTIONS),
		EVENT(PMC_KIND_PRESET, ~0ULL),
		EVENT(PMC_KIND_APP, 1, .app_name = "apples"),
		APP("apples", .flags = PMC_EVENT_USER),
		APP("apples", .counters = 1),
		APP("apples", .core_type = 1),
		PLACEHOLDER(NONE),
		PLACEHOLDER(MALFORMED),
		EVENT(PMC_KIND_ABSENT, 1ULL << 32 | PMC_REASON_ERRATUM),
		PLACEHOLDER(ERRATUM, .flags = 1U << 2),
		PLACEHOLDER(ERRATUM, .counters = 1),
		PLACEHOLDER(ERRATUM, .core_type = 1),
		PLACEHOLDER(ERRATUM, .extra = 1),
		PLACEHOLDER(ERRATUM, .app_name = "apples"),
	};

	for (int i = 0; i < ARRAY_SIZE(wrong); i++) {
		struct pmc_query query = query_request(&wrong[i]);

		EXPECT_REFUSED(try_config(CONFIG(PMC_CONFIG_ALLOW_ABSENT, SOFTWARE(TASK_CLOCK),
						 SOFTWARE(PAGE_FAULTS), wrong[i])),
			       EINVAL, PMC_REASON_MALFORMED, 2);
		EXPECT_EQ(EINVAL, try_ioctl(open_device(), PMC_IOC_QUERY, &query));
		EXPECT_EQ(PMC_REASON_MALFORMED, query.reason);
	}
}

TEST(the_events_of_a_group_are_adjacent)
{
	EXPECT_REFUSED(try_config(CONFIG(0, SOFTWARE(TASK_CLOCK, .group = 7), SOFTWARE(PAGE_FAULTS),
					 SOFTWARE(MINOR_FAULTS, .group = 7))),
		       EINVAL, PMC_REASON_BAD_GROUP, 2);
	EXPECT_ACCEPTED(try_config(CONFIG(0, SOFTWARE(TASK_CLOCK, .group = ~0U),
					  SOFTWARE(PAGE_FAULTS, .group = ~0U),
					  SOFTWARE(MINOR_FAULTS, .group = 1))));
}

TEST(names_of_sets_and_of_published_counters)
{
	static const char * const bad[] = {
		".", "..", ".a", "-a", "a/b", "a b", "a\n", "a:b", "a%s", "\xc3\xa9",
	};
	struct pmc_config clock = CONFIG(0, SOFTWARE(TASK_CLOCK, .label = "t"));
	int fd = open_device();

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		struct pmc_event event = APP("");

		strcpy(event.app_name, bad[i]);
		EXPECT_REFUSED(try_config(named(bad[i], clock)),
			       EINVAL, PMC_REASON_BAD_NAME, NO_EVENT);
		EXPECT_REFUSED(try_declare(fd, bad[i], PMC_APP_SUM),
			       EINVAL, PMC_REASON_BAD_NAME, NO_EVENT);
		EXPECT_REFUSED(try_config(CONFIG(0, event)), EINVAL, PMC_REASON_BAD_NAME, 0);
	}
	EXPECT_REFUSED(try_declare(fd, "", PMC_APP_SUM), EINVAL, PMC_REASON_BAD_NAME, NO_EVENT);
	EXPECT_REFUSED(try_config(CONFIG(0, APP(""))), EINVAL, PMC_REASON_BAD_NAME, 0);
	EXPECT_ACCEPTED(try_declare(fd, "_A-z.9", PMC_APP_SUM));
}

TEST(labels_matter_only_in_a_named_set)
{
	static const char * const bad[] = { "", ".", "..", ".a", "a/b", "a\n", "\ta", "a\x7f" };
	struct pmc_event events[] = { SOFTWARE(TASK_CLOCK, .label = "t"), SOFTWARE(PAGE_FAULTS) };
	struct pmc_config config = config_of(0, events, 2);

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		strcpy(events[1].label, bad[i]);
		EXPECT_REFUSED(try_config(named("labels", config)),
			       EINVAL, PMC_REASON_BAD_LABEL, 1);
		EXPECT_ACCEPTED(try_config(config));
	}
	strcpy(events[1].label, "t");
	EXPECT_REFUSED(try_config(named("labels", config)), EINVAL, PMC_REASON_DUPLICATE_LABEL, 1);
	EXPECT_ACCEPTED(try_config(config));
	EXPECT_EQ(ENOENT, try_read(PMC_SYSFS "sets/labels/state"));
}

TEST(unknown_commands)
{
	const unsigned long unknown[] = {
		_IO(PMC_IOC_MAGIC, 0x0f), _IO(PMC_IOC_MAGIC, 0xff), _IO(PMC_IOC_MAGIC + 1, 0x04),
		_IOR(PMC_IOC_MAGIC, 0x00, struct pmc_info), TCGETS,
	};
	struct pmc_info info = { .size = sizeof(info) };
	int blank = open_device(), set = OPEN_SET(0, SOFTWARE(TASK_CLOCK));

	for (int i = 0; i < ARRAY_SIZE(unknown); i++) {
		EXPECT_EQ(ENOTTY, try_ioctl(blank, unknown[i], &info));
		EXPECT_EQ(ENOTTY, try_ioctl(set, unknown[i], &info));
	}
}

TEST(start_stop_reset_and_seal_take_only_zero)
{
	int set = on_self(OPEN_SET(0, SOFTWARE(TASK_CLOCK)));

	for (int bit = 0; bit < 64; bit++) {
		void *argument = (void *)(1UL << bit);
		uint64_t before;

		ASSERT_EQ(EINVAL, try_ioctl(set, PMC_IOC_SEAL, argument));
		ASSERT_EQ(EINVAL, try_ioctl(set, PMC_IOC_START, argument));
		ASSERT_EQ(0, exact_value(set, 0));
		start_set(set);
		ASSERT_EQ(EINVAL, try_ioctl(set, PMC_IOC_STOP, argument));
		before = exact_value(set, 0);
		stop_set(set);
		ASSERT_EQ(EINVAL, try_ioctl(set, PMC_IOC_RESET, argument));
		ASSERT_LT(before, exact_value(set, 0));
		reset_set(set);
	}
}

static void expect_no_set(struct __test_metadata *_metadata, int fd)
{
	struct pmc_reading reading;
	struct pmc_row row;
	struct pmc_totals totals = totals_request(&reading, 1);
	struct pmc_rows rows = rows_request(&row, &reading, 1);

	EXPECT_REFUSED(try_attach(fd, PMC_TARGET_THREAD, 0, 0),
		       EBADFD, PMC_REASON_NOT_CONFIGURED, NO_EVENT);
	EXPECT_EQ(EBADFD, try_ioctl(fd, PMC_IOC_START, NULL));
	EXPECT_EQ(EBADFD, try_ioctl(fd, PMC_IOC_STOP, NULL));
	EXPECT_EQ(EBADFD, try_ioctl(fd, PMC_IOC_RESET, NULL));
	EXPECT_EQ(EBADFD, try_ioctl(fd, PMC_IOC_SEAL, NULL));
	EXPECT_EQ(EBADFD, try_ioctl(fd, PMC_IOC_READ, &totals));
	EXPECT_EQ(EBADFD, try_ioctl(fd, PMC_IOC_READ_ROWS, &rows));
}

TEST(a_descriptor_holds_one_thing)
{
	struct pmc_config config = CONFIG(0, SOFTWARE(TASK_CLOCK));
	int fd = open_device(), set = open_set(config);

	expect_no_set(_metadata, fd);
	declare(fd, "apples", PMC_APP_SUM);
	expect_no_set(_metadata, fd);
	EXPECT_REFUSED(try_configure(fd, config), EBADFD, PMC_REASON_CONFIGURED, NO_EVENT);
	close(fd);
	EXPECT_REFUSED(try_configure(set, config), EBADFD, PMC_REASON_CONFIGURED, NO_EVENT);
	EXPECT_REFUSED(try_declare(set, "apples", PMC_APP_SUM),
		       EBADFD, PMC_REASON_CONFIGURED, NO_EVENT);
}

TEST(too_little_room_for_the_readings_writes_none)
{
	int set = on_self(OPEN_SET(0, SOFTWARE(TASK_CLOCK), SOFTWARE(PAGE_FAULTS)));
	struct pmc_reading readings[3] = { { .value = 1 }, { .value = 1 }, { .value = 1 } };
	struct pmc_totals totals = totals_request(readings, 1);

	EXPECT_EQ(ENOSPC, try_ioctl(set, PMC_IOC_READ, &totals));
	EXPECT_EQ(1, readings[0].value);
	totals.nr_readings = ~0U;
	EXPECT_EQ(0, try_ioctl(set, PMC_IOC_READ, &totals));
	EXPECT_EQ(0, readings[1].value);
	EXPECT_EQ(1, readings[2].value);
}

TEST_HARNESS_MAIN
