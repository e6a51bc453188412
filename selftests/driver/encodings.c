// SPDX-License-Identifier: GPL-2.0-only
/* The right select value reaches the right counter, and no other bit does. */
#include "../support/test.h"

#define WINDOW_TURNS	1000
#define USER_ENABLED	(SELECT_USER | SELECT_ENABLE)

#define ABSENT(reason)	(1ULL << 63 | PMC_REASON_##reason)
#define IS_ABSENT(code)	((code) >> 63)

#define NEHALEM	"nehalem-s4 nehalem-s5"
#define SKYLAKE	"skylake intel-32bit"
#define COVE	"hybrid emerald-rapids intel-v6 lunar-lake"
#define INTEL	"intel-v1 core2 intel-unknown " NEHALEM " " SKYLAKE " " COVE
#define ZEN	"zen2 zen4 zen5"
#define AMD	"k10 " ZEN

/* From the vendors' event lists. The first line that names the profile holds. */
static const struct encoding {
	unsigned int preset;
	const char *profiles;
	uint64_t select;
} encodings[] = {
	{ PMC_PRESET_CYCLES,			INTEL,		0x003c },
	{ PMC_PRESET_CYCLES,			AMD,		0x0076 },
	{ PMC_PRESET_INSTRUCTIONS,		INTEL " " AMD,	0x00c0 },
	{ PMC_PRESET_CACHE_REFERENCES,		INTEL,		0x4f2e },
	{ PMC_PRESET_CACHE_REFERENCES,		"k10",		0x077d },
	{ PMC_PRESET_CACHE_REFERENCES,		ZEN,		0xff60 },
	{ PMC_PRESET_CACHE_MISSES,		INTEL,		0x412e },
	{ PMC_PRESET_CACHE_MISSES,		"k10",		0x077e },
	{ PMC_PRESET_CACHE_MISSES,		ZEN,		0x0964 },
	{ PMC_PRESET_BRANCHES,			INTEL,		0x00c4 },
	{ PMC_PRESET_BRANCHES,			AMD,		0x00c2 },
	{ PMC_PRESET_BRANCH_MISSES,		NEHALEM,	ABSENT(ERRATUM) },
	{ PMC_PRESET_BRANCH_MISSES,		INTEL,		0x00c5 },
	{ PMC_PRESET_BRANCH_MISSES,		AMD,		0x00c3 },
	{ PMC_PRESET_BUS_CYCLES,		"nehalem-s4",	ABSENT(ERRATUM) },
	{ PMC_PRESET_BUS_CYCLES,		"nehalem-s5",	ABSENT(CPUID_BIT) },
	{ PMC_PRESET_BUS_CYCLES,		INTEL,		0x013c },
	{ PMC_PRESET_BUS_CYCLES,		AMD,		ABSENT(NO_SUCH_EVENT) },
	{ PMC_PRESET_STALLED_CYCLES_FRONTEND,	"k10",		0x00d0 },
	{ PMC_PRESET_STALLED_CYCLES_FRONTEND,	ZEN,		0x00a9 },
	{ PMC_PRESET_REF_CYCLES,		"zen4 zen5",	0x100000120 },
	{ PMC_PRESET_REF_CYCLES,		AMD,		ABSENT(NO_SUCH_EVENT) },
	{ PMC_PRESET_BRANCHES_TAKEN,		"core2",	0x0cc4 },
	{ PMC_PRESET_BRANCHES_TAKEN,		SKYLAKE " " COVE, 0x20c4 },
	{ PMC_PRESET_BRANCHES_TAKEN,		"intel-unknown", ABSENT(UNKNOWN_MODEL) },
	{ PMC_PRESET_BRANCHES_TAKEN,		AMD,		0x00c4 },
	{ PMC_PRESET_BRANCHES_NOT_TAKEN,	"core2",	0x03c4 },
	{ PMC_PRESET_BRANCHES_NOT_TAKEN,	SKYLAKE " " COVE, 0x10c4 },
	{ PMC_PRESET_BRANCH_MISSES_TAKEN,	"core2",	0x08c4 },
	{ PMC_PRESET_BRANCH_MISSES_TAKEN,	SKYLAKE " " COVE, 0x20c5 },
	{ PMC_PRESET_BRANCH_MISSES_TAKEN,	AMD,		0x00c5 },
	{ PMC_PRESET_BRANCH_MISSES_NOT_TAKEN,	"core2",	0x02c4 },
	{ PMC_PRESET_BRANCH_MISSES_NOT_TAKEN,	COVE,		0x10c5 },
	{ PMC_PRESET_FP_INSTRUCTIONS,		"k10 zen2",	0x07cb },
	{ PMC_PRESET_DTLB_MISSES,		"core2 " NEHALEM, 0x0208 },
	{ PMC_PRESET_DTLB_MISSES,		SKYLAKE,	0x0e08 },
	{ PMC_PRESET_DTLB_MISSES,		COVE,		0x0e12 },
	{ PMC_PRESET_DTLB_MISSES,		"intel-unknown", ABSENT(UNKNOWN_MODEL) },
	{ PMC_PRESET_DTLB_MISSES,		"k10",		0x0746 },
	{ PMC_PRESET_DTLB_MISSES,		ZEN,		0xf045 },
	{ PMC_PRESET_ITLB_MISSES,		"core2",	0x1282 },
	{ PMC_PRESET_ITLB_MISSES,		NEHALEM,	0x0285 },
	{ PMC_PRESET_ITLB_MISSES,		SKYLAKE,	0x0e85 },
	{ PMC_PRESET_ITLB_MISSES,		COVE,		0x0e11 },
	{ PMC_PRESET_ITLB_MISSES,		"k10",		0x0385 },
	{ PMC_PRESET_ITLB_MISSES,		"zen2",		0xff85 },
	{ PMC_PRESET_ITLB_MISSES,		"zen4 zen5",	0x0f85 },
	{ PMC_PRESET_L1D_LOADS,			NEHALEM,	0x010b },
	{ PMC_PRESET_L1D_LOADS,			SKYLAKE " " COVE, 0x81d0 },
	{ PMC_PRESET_L1D_STORES,		NEHALEM,	0x020b },
	{ PMC_PRESET_L1D_STORES,		SKYLAKE " " COVE, 0x82d0 },
};

static const struct model_work window = {
	.instructions = WINDOW_INSTRUCTIONS(WINDOW_TURNS),
	.branches = WINDOW_BRANCHES(WINDOW_TURNS),
	.taken = WINDOW_TURNS - 1,
};

/* These tests run on CPU 0, which on a hybrid CPU is a P-core. */
FIXTURE(cpu0)
{
	uint32_t core_type;
	unsigned int core_index;
};

FIXTURE_SETUP(cpu0)
{
	NEED_TEST_MACHINE();
	pin(0, 0);
	self->core_index = device_info().core_types[1].id >> 24 == CORE_TYPE_P;
	self->core_type = device_info().core_types[self->core_index].id;
}

FIXTURE_TEARDOWN(cpu0)
{
}

static uint64_t modelled(uint64_t select)
{
	return model_count(model_read(MODEL_CORE), select, window);
}

static uint64_t modelled_fixed(unsigned int counter)
{
	return model_fixed_count(model_read(MODEL_CORE), counter, window);
}

static struct pmc_reading count_alone(struct pmc_event event)
{
	int set = on_self(OPEN_SET(PMC_CONFIG_ALLOW_ABSENT, event));
	struct pmc_reading reading;

	count_window(set, WINDOW_TURNS);
	reading = reading_of(set, 0);
	close(set);
	return reading;
}

/* The select register of the one general counter that @event enables. */
static uint64_t select_in_hardware(struct pmc_event event)
{
	uint64_t running, select;
	int set;

	event.counters = GENERAL_COUNTERS & device_info().counters;
	set = started_on(OPEN_SET(0, event), PMC_TARGET_THREAD, 0);
	running = model_read(MODEL_RUNNING);
	check(__builtin_popcountll(running) == 1);
	select = model_read(MODEL_SELECT + __builtin_ctzll(running));
	close(set);
	return select;
}

/* What @event, whose code is @select, counts. An off-core preset's value is read back. */
static uint64_t modelled_preset(struct pmc_event event, uint64_t select)
{
	enum model_extra extra = model_extra_of(model_read(MODEL_CORE), select);
	uint64_t value;
	int set;

	if (extra == MODEL_NR_EXTRAS)
		return modelled(select);
	set = started_on(OPEN_SET(0, event), PMC_TARGET_THREAD, 0);
	value = model_read(MODEL_EXTRA + extra);
	close(set);
	check(value);
	return model_extra_count(value, window);
}

TEST_F(cpu0, presets_have_the_vendors_encodings)
{
	uint64_t seen = 0;

	for (int i = 0; i < ARRAY_SIZE(encodings); i++) {
		const struct encoding *row = &encodings[i];
		struct pmc_event event = EVENT(PMC_KIND_PRESET, row->preset);

		if (seen >> row->preset & 1 || !strstr(row->profiles, profile_name()))
			continue;
		seen |= 1ULL << row->preset;
		EXPECT_EQ(IS_ABSENT(row->select) ? (uint32_t)row->select : PMC_REASON_NONE,
			  query_event(event).reason) {
			TH_LOG("preset %u", row->preset);
		}
		if (!query_event(event).reason)
			EXPECT_EQ(row->select | USER_ENABLED, select_in_hardware(event));
	}
	EXPECT_LE(7, __builtin_popcountll(seen));
}

TEST_F(cpu0, every_preset_counts_what_the_query_says_or_is_refused_with_its_reason)
{
	for (unsigned int preset = 0; preset < device_info().nr_presets; preset++) {
		struct pmc_event event = EVENT(PMC_KIND_PRESET, preset);
		struct pmc_query query = query_event(event);
		int64_t expected = modelled_preset(event, query.select[0][self->core_index]);

		if (query.reason) {
			EXPECT_REFUSED(try_config(CONFIG(0, event)), EOPNOTSUPP, query.reason, 0);
			EXPECT_STATUS(count_alone(event), PMC_STATUS_NOT_SUPPORTED, query.reason);
			continue;
		}
		if (!(query.core_types >> self->core_index & 1)) {
			EXPECT_STATUS(count_alone(event), PMC_STATUS_NOT_COUNTED,
				      PMC_REASON_OTHER_CORE_TYPE);
			continue;
		}
		if (!(query.counters[0] & GENERAL_COUNTERS))
			expected = modelled_fixed(__builtin_ctzll(query.counters[0]) -
						  PMC_FIRST_FIXED_BIT);
		if (query.nr_terms == 2)
			expected += (query.flags & PMC_QUERY_SUBTRACT ? -1 : 1) *
				    modelled(query.select[1][self->core_index]);

		/* The emulator's weights can make a preset's difference negative. That reads 0. */
		EXPECT_EQ(expected < 0 ? 0 : expected, count_alone(event).value) {
			TH_LOG("preset %u", preset);
		}
	}
}

TEST_F(cpu0, presets_of_two_counters_add_up)
{
	if (!query_event(PRESET(BRANCHES_NOT_TAKEN)).reason)
		EXPECT_EXACT(1, count_alone(PRESET(BRANCHES_NOT_TAKEN)));
	if (!query_event(PRESET(TLB_MISSES)).reason)
		EXPECT_EXACT(count_alone(PRESET(DTLB_MISSES)).value +
			     count_alone(PRESET(ITLB_MISSES)).value,
			     count_alone(PRESET(TLB_MISSES)));
	EXPECT_EQ(query_event(PRESET(DTLB_MISSES)).reason, query_event(PRESET(TLB_MISSES)).reason);
}

TEST_F(cpu0, modes_reach_the_hardware)
{
	uint64_t select = SELECT_INSTRUCTIONS | SELECT_ENABLE;

	EXPECT_EQ(select | SELECT_USER, select_in_hardware(RAW(SELECT_INSTRUCTIONS)));
	EXPECT_EQ(select | SELECT_KERNEL,
		  select_in_hardware(RAW(SELECT_INSTRUCTIONS, .flags = PMC_EVENT_KERNEL)));
	EXPECT_EQ(select | SELECT_USER | SELECT_KERNEL,
		  select_in_hardware(RAW(SELECT_INSTRUCTIONS, .flags = BOTH_MODES)));
}

TEST_F(cpu0, only_the_listed_select_bits_get_through)
{
	uint64_t listed = PMC_SELECT_EVENT | PMC_SELECT_UMASK | PMC_SELECT_EDGE |
			  PMC_SELECT_INVERT | PMC_SELECT_CMASK |
			  (is_intel() ? 0 : PMC_SELECT_EVENT_HIGH) |
			  (device_info().version >= 6 ? PMC_SELECT_UMASK2 | PMC_SELECT_EQ : 0);

	for (int bit = 0; bit < 64; bit++) {
		struct pmc_event event = RAW(0x2e ^ 1ULL << bit, .core_type = self->core_type);

		if (!(listed >> bit & 1)) {
			EXPECT_REFUSED(try_config(CONFIG(PMC_CONFIG_ALLOW_ABSENT, event)),
				       EINVAL, PMC_REASON_SELECT_BITS, 0);
		} else if (query_event(event).reason != PMC_REASON_EXTRA_MSR) {
			EXPECT_EQ(event.config | USER_ENABLED, select_in_hardware(event));
			EXPECT_EXACT(modelled(event.config), count_alone(event));
		}
	}
}

TEST_F(cpu0, events_that_would_count_wrongly_are_refused)
{
	static const struct {
		const char *profiles;
		uint64_t select;
		int error;
		uint32_t reason;
	} cases[] = {
		{ NEHALEM " " SKYLAKE,	0x01b7,		EOPNOTSUPP, PMC_REASON_EXTRA_MSR },
		{ COVE,			0x012a,		EOPNOTSUPP, PMC_REASON_EXTRA_MSR },
		{ "k10",		0x00e0,		EOPNOTSUPP, PMC_REASON_NOT_PER_CORE },
		{ ZEN,			0xf000000ff,	EINVAL,	    PMC_REASON_SELECT_BITS },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++)
		if (strstr(cases[i].profiles, profile_name()))
			EXPECT_REFUSED(try_config(CONFIG(0, RAW(cases[i].select,
								.core_type = self->core_type))),
				       cases[i].error, cases[i].reason, 0);
	EXPECT_REFUSED(try_config(CONFIG(0, PRESET(BRANCHES, .counters = FIXED_COUNTER(0)))),
		       EINVAL, PMC_REASON_BAD_COUNTERS, 0);
}

/*
 * An event counts nothing on a counter that its constraint excludes. Each is put last in a full
 * set, so the driver must move other events to make room for it.
 */
TEST_F(cpu0, constrained_events_get_their_counters)
{
	static const uint64_t selects[] = { 0x10, 0x11, 0x0148, 0x0151, 0x01c0, 0x04a4, 0x01b1 };
	unsigned int last = nr_general_counters() - 1;

	for (int i = 0; i < ARRAY_SIZE(selects); i++) {
		struct pmc_config config = fillers(0, 0, last + 1);
		int set;

		events_of(config)[last] = RAW(selects[i], .core_type = self->core_type);
		set = on_self(open_set(config));
		count_window(set, WINDOW_TURNS);
		for (unsigned int j = 0; j <= last; j++)
			EXPECT_EXACT(modelled(events_of(config)[j].config), reading_of(set, j));
		close(set);
	}
}

TEST_F(cpu0, fixed_counters_leave_the_general_ones_free)
{
	unsigned int general = nr_general_counters(), fixed = is_profile("intel-v1") ? 0 : 3;
	struct pmc_config config = fillers(0, 0, general);
	int set;

	events_of(config)[general] = PRESET(INSTRUCTIONS);
	events_of(config)[general + 1] = PRESET(CYCLES);
	events_of(config)[general + 2] = PRESET(REF_CYCLES);
	config.nr_events += is_intel() ? fixed : 0;
	set = on_self(open_set(config));
	count_window(set, WINDOW_TURNS);
	for (unsigned int i = 0; i < general; i++)
		EXPECT_EXACT(modelled(filler(i).config), reading_of(set, i));
	for (unsigned int i = general; i < config.nr_events; i++)
		EXPECT_EXACT(modelled_fixed(i - general), reading_of(set, i));
}

TEST_HARNESS_MAIN
