// SPDX-License-Identifier: GPL-2.0-only
/* What the driver says about the CPU, by ioctl and in sysfs. */
#include "../support/test.h"

#define PMU	PMC_SYSFS "pmu/"

struct description {
	const char *profile;
	uint32_t vendor, family, model, stepping, version, general, fixed, width, errata;
};

#define INTEL	PMC_VENDOR_INTEL
#define AMD	PMC_VENDOR_AMD
#define NEHALEM	(PMC_ERRATUM_AAJ80 | PMC_ERRATUM_AAK100)

/* The counters are those of CPUID leaf 0xA, which every core type has. */
static const struct description descriptions[] = {
	{ "intel-v1",	   INTEL, 0x06, 0x0e, 8,  1, 2,  0, 40, 0 },
	{ "core2",	   INTEL, 0x06, 0x17, 10, 2, 2,  3, 40, 0 },
	{ "nehalem-s4",	   INTEL, 0x06, 0x1a, 4,  3, 4,  3, 48, NEHALEM | PMC_ERRATUM_AAJ79 },
	{ "nehalem-s5",	   INTEL, 0x06, 0x1a, 5,  3, 4,  3, 48, NEHALEM },
	{ "skylake",	   INTEL, 0x06, 0x5e, 3,  4, 4,  3, 48, 0 },
	{ "intel-32bit",   INTEL, 0x06, 0x5e, 3,  4, 4,  3, 32, 0 },
	{ "intel-unknown", INTEL, 0x06, 0xfe, 0,  4, 4,  3, 48, 0 },
	{ "hybrid",	   INTEL, 0x06, 0x97, 2,  5, 6,  3, 48, 0 },
	{ "intel-v6",	   INTEL, 0x06, 0xbd, 1,  6, 8,  3, 48, 0 },
	{ "lunar-lake",	   INTEL, 0x06, 0xbd, 1,  6, 8,  3, 48, 0 },
	{ "emerald-rapids", INTEL, 0x06, 0xcf, 2, 5, 8,  4, 48, 0 },
	{ "k10",	   AMD,   0x10, 0x04, 2,  0, 4,  0, 48, 0 },
	{ "zen2",	   AMD,   0x17, 0x71, 0,  1, 6,  0, 48, 0 },
	{ "zen4",	   AMD,   0x19, 0x61, 2,  2, 6,  0, 48, 0 },
	{ "zen5",	   AMD,   0x1a, 0x44, 0,  2, 6,  0, 48, 0 },
};

TEST(the_profile_is_recognised)
{
	bool two_types = is_profile("hybrid") || is_profile("lunar-lake");
	const struct description *known = descriptions;
	struct pmc_info info = device_info();

	NEED_TEST_MACHINE();
	while (!is_profile(known->profile))
		ASSERT_GT(descriptions + ARRAY_SIZE(descriptions), ++known);

	EXPECT_EQ(PMC_REASON_NONE, info.reason);
	EXPECT_EQ(known->vendor, info.vendor);
	EXPECT_EQ(known->family, info.family);
	EXPECT_EQ(known->model, info.model);
	EXPECT_EQ(known->stepping, info.stepping);
	EXPECT_EQ(known->version, info.version);
	EXPECT_EQ((GENERAL_COUNTER(known->general) - 1) | (FIXED_COUNTER(known->fixed) -
							   FIXED_COUNTER(0)), info.counters);
	EXPECT_EQ(known->width, info.general_width);
	EXPECT_EQ(known->fixed ? known->width : 0, info.fixed_width);
	EXPECT_EQ(known->errata, info.errata);
	EXPECT_EQ(two_types || is_profile("intel-v6"), is_hybrid());
	EXPECT_EQ(1 + two_types, info.nr_core_types);
	if (is_profile("intel-unknown"))
		EXPECT_STREQ("unknown", info.name);
}

TEST(sysfs_agrees_with_the_ioctl)
{
	struct pmc_info info = device_info();
	uint32_t general = info.counters, fixed = info.counters >> PMC_FIRST_FIXED_BIT;

	EXPECT_EQ(info.family, read_number(PMU "family"));
	EXPECT_EQ(info.model, read_number(PMU "model"));
	EXPECT_EQ(info.stepping, read_number(PMU "stepping"));
	EXPECT_EQ(info.version, read_number(PMU "version"));
	EXPECT_STREQ(info.name, read_text(PMU "name"));
	EXPECT_EQ(general, read_number(PMU "general_mask"));
	EXPECT_EQ(__builtin_popcount(general), read_number(PMU "general_counters"));
	EXPECT_EQ(info.general_width, read_number(PMU "general_width"));
	EXPECT_EQ(fixed, read_number(PMU "fixed_mask"));
	EXPECT_EQ(__builtin_popcount(fixed), read_number(PMU "fixed_counters"));
	EXPECT_EQ(info.fixed_width, read_number(PMU "fixed_width"));
	EXPECT_STREQ("none", read_text(PMU "reason"));
}

TEST(output_does_not_depend_on_what_the_buffer_held)
{
	struct pmc_info clean = device_info(), stale;

	memset(&stale, 0xa5, sizeof(stale));
	stale.size = sizeof(stale);
	ASSERT_EQ(0, try_ioctl(open_device(), PMC_IOC_INFO, &stale));
	EXPECT_EQ(0, memcmp(&clean, &stale, sizeof(clean)));
	for (size_t i = strlen(clean.name); i < sizeof(clean.name); i++)
		EXPECT_EQ(0, clean.name[i]);
	EXPECT_EQ(0, clean.core_types[0].padding);
}

TEST_HARNESS_MAIN
