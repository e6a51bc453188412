// SPDX-License-Identifier: GPL-2.0-only
/* The rules for sizes and addresses that pmc.h gives for every argument and every array. */
#include "../support/request.h"
#include "../support/test.h"

#define STALE		0xa5
#define KERNEL_ADDRESS	0xffffffff81000000ULL

static const uint64_t bad_addresses[] = { 0, 8, 1ULL << 47, 1ULL << 63, KERNEL_ADDRESS, ~0ULL };

/* How many bytes the loaded module's structs have beyond ours; see grown.sh. */
static uint32_t growth(void)
{
	return atoi(getenv("PMC_GROWTH") ?: "0");
}

static int error_for_size(uint32_t size, uint32_t first_size)
{
	if (size > PMC_MAX_STRUCT_SIZE)
		return E2BIG;
	return size < first_size || size % 8 ? EINVAL : 0;
}

static bool is_filled(const unsigned char *bytes, size_t size, unsigned char filling)
{
	return bytes[0] == filling && !memcmp(bytes, bytes + 1, size - 1);
}

FIXTURE(argument)
{
	struct request request;
};

FIXTURE_VARIANT(argument)
{
	unsigned long command;
};

FIXTURE_VARIANT_ADD(argument, info) { PMC_IOC_INFO };
FIXTURE_VARIANT_ADD(argument, query) { PMC_IOC_QUERY };
FIXTURE_VARIANT_ADD(argument, configure) { PMC_IOC_CONFIGURE };
FIXTURE_VARIANT_ADD(argument, attach) { PMC_IOC_ATTACH };
FIXTURE_VARIANT_ADD(argument, read) { PMC_IOC_READ };
FIXTURE_VARIANT_ADD(argument, read_rows) { PMC_IOC_READ_ROWS };
FIXTURE_VARIANT_ADD(argument, declare) { PMC_IOC_DECLARE };
FIXTURE_VARIANT_ADD(argument, read_app) { PMC_IOC_READ_APP };
FIXTURE_VARIANT_ADD(argument, sample) { PMC_IOC_SAMPLE };
FIXTURE_VARIANT_ADD(argument, sites) { PMC_IOC_SITES };
FIXTURE_VARIANT_ADD(argument, regions) { PMC_IOC_REGIONS };

FIXTURE_SETUP(argument)
{
	prepare_request(&self->request, variant->command);
}

FIXTURE_TEARDOWN(argument)
{
	close(self->request.fd);
}

/* A call that changes anything succeeds only once, so a last valid call shows that none did. */
TEST_F(argument, bad_sizes_change_nothing)
{
	static const uint32_t huge[] = { PMC_MAX_STRUCT_SIZE + 8, 1U << 16, 1U << 31, ~7U };
	struct request *request = &self->request;
	uint32_t first_size = variant->command == PMC_IOC_INFO ? PMC_INFO_SIZE_VER0 : request->size;

	if (variant->command == PMC_IOC_SAMPLE)
		first_size = PMC_SAMPLING_SIZE_VER0;
	if (variant->command == PMC_IOC_CONFIGURE)
		first_size = PMC_CONFIG_SIZE_VER0;
	for (uint32_t size = 0; size < PMC_MAX_STRUCT_SIZE; size++) {
		request->stated_size = size;
		if (error_for_size(size, first_size))
			ASSERT_EQ(EINVAL, try_request(request)) TH_LOG("size %u", size);
	}
	for (int i = 0; i < ARRAY_SIZE(huge); i++) {
		request->stated_size = huge[i];
		EXPECT_EQ(E2BIG, try_request(request));
	}
	request->stated_size = request->size;
	EXPECT_EQ(0, try_request(request));
}

TEST_F(argument, a_longer_struct_must_end_in_zeroes)
{
	struct request *request = &self->request;
	uint32_t end = request->size + growth();
	uint32_t places[] = { end, end + 7, PMC_MAX_STRUCT_SIZE - 1 };

	request->stated_size = PMC_MAX_STRUCT_SIZE;
	request->bytes[PMC_MAX_STRUCT_SIZE] = STALE;
	for (int i = 0; i < ARRAY_SIZE(places); i++) {
		/* All of pmc_info is output, so its excess is zeroed instead. */
		request->bytes[places[i]] = STALE;
		if (variant->command == PMC_IOC_INFO)
			continue;
		EXPECT_EQ(E2BIG, try_request(request));
		request->bytes[places[i]] = 0;
	}
	EXPECT_EQ(0, try_request(request));
	EXPECT_TRUE(is_filled(request->bytes + request->size,
			      PMC_MAX_STRUCT_SIZE - request->size, 0));
	EXPECT_EQ(STALE, request->bytes[PMC_MAX_STRUCT_SIZE]);
	EXPECT_EQ(PMC_MAX_STRUCT_SIZE, request->stated_size);
}

/* The driver knows every byte below its own size, which also shows that a grown one is loaded. */
TEST(the_driver_has_structs_of_the_expected_size)
{
	struct { struct pmc_sites known; unsigned char later[64]; } sites = {};

	sites.known.size = sizeof(sites);
	memset(sites.later, STALE, growth() + 1);
	EXPECT_EQ(E2BIG, try_ioctl(open_device(), PMC_IOC_SITES, &sites));
	sites.later[growth()] = 0;
	EXPECT_EQ(0, try_ioctl(open_device(), PMC_IOC_SITES, &sites));
}

TEST_F(argument, nothing_is_written_past_the_stated_size)
{
	struct request *request = &self->request;

	memset(request->bytes + request->size, STALE, 64);
	EXPECT_EQ(0, try_request(request));
	EXPECT_TRUE(is_filled(request->bytes + request->size, 64, STALE));
	EXPECT_EQ(request->size, request->stated_size);
}

TEST_F(argument, bad_addresses_change_nothing)
{
	struct request *request = &self->request;

	for (int i = 0; i < ARRAY_SIZE(bad_addresses); i++)
		EXPECT_EQ(EFAULT, try_ioctl(request->fd, request->command,
					    (void *)bad_addresses[i]));
	EXPECT_EQ(0, try_request(request));
}

TEST_F(argument, may_end_at_a_guard_page_but_not_cross_it)
{
	struct request *request = &self->request;
	unsigned char *start = before_guard_page(request->size) - request->size;

	memcpy(start + 8, request->bytes, request->size - 8);
	EXPECT_EQ(EFAULT, try_ioctl(request->fd, request->command, start + 8));
	memcpy(start, request->bytes, request->size);
	EXPECT_EQ(0, try_ioctl(request->fd, request->command, start));
}

TEST_F(argument, a_read_only_struct_changes_nothing)
{
	struct request *request = &self->request;
	void *copy = memcpy(shared_memory(PAGE_BYTES), request->bytes, request->size);

	/* Only pmc_totals has no field for output. */
	must(mprotect(copy, PAGE_BYTES, PROT_READ));
	EXPECT_EQ(variant->command == PMC_IOC_READ ? 0 : EFAULT,
		  try_ioctl(request->fd, request->command, copy));
	EXPECT_EQ(0, try_request(request));
}

FIXTURE(array)
{
	struct request request;
	__u64 *address;
	uint32_t *size;
	unsigned char *element;
};

FIXTURE_VARIANT(array)
{
	unsigned long command;
	size_t address, size;
	uint32_t first_size;
	bool is_input;
};

#define AT(field)	offsetof(struct request, field)

FIXTURE_VARIANT_ADD(array, query_event) {
	PMC_IOC_QUERY, AT(query.event), AT(query.event_size), PMC_EVENT_SIZE_VER0, true
};

FIXTURE_VARIANT_ADD(array, config_events) {
	PMC_IOC_CONFIGURE, AT(config.events), AT(config.event_size), PMC_EVENT_SIZE_VER0, true
};

FIXTURE_VARIANT_ADD(array, totals) {
	PMC_IOC_READ, AT(totals.readings), AT(totals.reading_size), PMC_READING_SIZE_VER0, false
};

FIXTURE_VARIANT_ADD(array, rows) {
	PMC_IOC_READ_ROWS, AT(rows.rows), AT(rows.row_size), PMC_ROW_SIZE_VER0, false
};

FIXTURE_VARIANT_ADD(array, row_readings) {
	PMC_IOC_READ_ROWS, AT(rows.readings), AT(rows.reading_size), PMC_READING_SIZE_VER0, false
};

FIXTURE_VARIANT_ADD(array, app_values) {
	PMC_IOC_READ_APP, AT(app.values), AT(app.value_size), PMC_APP_VALUE_SIZE_VER0, false
};

FIXTURE_SETUP(array)
{
	prepare_request(&self->request, variant->command);
	self->address = (void *)&self->request + variant->address;
	self->size = (void *)&self->request + variant->size;
	self->element = (void *)*self->address;
}

FIXTURE_TEARDOWN(array)
{
	close(self->request.fd);
}

TEST_F(array, bad_element_sizes_change_nothing)
{
	uint32_t first = variant->first_size;
	uint32_t sizes[] = { 0, 8, first - 8, first - 1, first + 1, first + 4,
			     PMC_MAX_STRUCT_SIZE + 8, 1U << 31, ~7U };

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		*self->size = sizes[i];
		EXPECT_EQ(error_for_size(sizes[i], first), try_request(&self->request))
			TH_LOG("size %u", sizes[i]);
	}
	*self->size = first;
	EXPECT_EQ(0, try_request(&self->request));
}

TEST_F(array, the_excess_of_a_longer_element_is_zero)
{
	uint32_t first = *self->size, excess = PMC_MAX_STRUCT_SIZE - first;

	*self->size = PMC_MAX_STRUCT_SIZE;
	memset(self->element + first, STALE, excess + 8);
	if (variant->is_input) {
		memset(self->element + first, 0, excess - 1);
		EXPECT_EQ(E2BIG, try_request(&self->request));
		self->element[PMC_MAX_STRUCT_SIZE - 1] = 0;
	}
	EXPECT_EQ(0, try_request(&self->request));
	EXPECT_TRUE(is_filled(self->element + first, excess, 0));
	EXPECT_TRUE(is_filled(self->element + PMC_MAX_STRUCT_SIZE, 8, STALE));
}

TEST_F(array, bad_addresses_change_nothing)
{
	for (int i = 0; i < ARRAY_SIZE(bad_addresses); i++) {
		*self->address = bad_addresses[i];
		EXPECT_EQ(EFAULT, try_request(&self->request));
	}
	*self->address = ADDRESS(self->element);
	EXPECT_EQ(0, try_request(&self->request));
}

TEST_F(array, may_end_at_a_guard_page_but_not_cross_it)
{
	unsigned char *start = before_guard_page(*self->size) - *self->size;

	*self->address = ADDRESS(memcpy(start + 8, self->element, *self->size - 8));
	EXPECT_EQ(EFAULT, try_request(&self->request));
	*self->address = ADDRESS(memcpy(start, self->element, *self->size));
	EXPECT_EQ(0, try_request(&self->request));
}

TEST_F(array, an_element_of_the_first_size_may_end_at_a_guard_page)
{
	unsigned char *start = before_guard_page(variant->first_size) - variant->first_size;

	*self->size = variant->first_size;
	*self->address = ADDRESS(memcpy(start, self->element, variant->first_size));
	EXPECT_EQ(0, try_request(&self->request));
}

/* A thread's own plain set is read by a fast path, and one with a software event is not. */
TEST(readings_of_any_size_are_whole_and_found_at_their_stride)
{
	int sets[] = {
		open_known_set(0),
		OPEN_SET(0, PRESET(INSTRUCTIONS), PRESET(BRANCHES), SOFTWARE(TASK_CLOCK)),
	};

	for (int i = 0; i < ARRAY_SIZE(sets); i++) {
		unsigned int count = 2 + i;

		count_window(on_self(sets[i]), 1000);
		for (uint32_t size = PMC_READING_SIZE_VER0; size <= 128; size += 8) {
			unsigned char bytes[4 * 128];
			struct pmc_totals totals = totals_request((void *)bytes, count);

			totals.reading_size = size;
			memset(bytes, STALE, sizeof(bytes));
			ASSERT_EQ(0, try_ioctl(sets[i], PMC_IOC_READ, &totals));
			for (unsigned int event = 0; event < count; event++) {
				union {
					unsigned char bytes[128];
					struct pmc_reading reading;
				} expected = {};

				expected.reading = reading_of(sets[i], event);
				EXPECT_EQ(0, memcmp(&expected, bytes + event * size, size));
			}
			EXPECT_TRUE(is_filled(bytes + count * size, 128, STALE));
		}
		close(sets[i]);
	}
}

TEST(longer_elements_are_found_at_their_stride)
{
	struct { struct pmc_event known; uint64_t later; } events[] = {
		{ .known = SOFTWARE(MAJOR_FAULTS) }, { .known = APP("absent") },
	};
	struct { struct pmc_reading known; uint64_t later; } readings[2];
	struct pmc_config config = config_of(0, &events[0].known, 2);
	struct pmc_totals totals = totals_request(&readings[0].known, 2);

	config.event_size = sizeof(events[0]);
	totals.reading_size = sizeof(readings[0]);
	ASSERT_EQ(0, try_ioctl(on_self(open_set(config)), PMC_IOC_READ, &totals));
	EXPECT_EXACT(0, readings[0].known);
	EXPECT_STATUS(readings[1].known, PMC_STATUS_NOT_COUNTED, PMC_REASON_UNDECLARED);
}

TEST_HARNESS_MAIN
