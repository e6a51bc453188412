// SPDX-License-Identifier: GPL-2.0-only
/* The released files of sysfs. Add names here, but never change one. */
#include <sys/stat.h>

#include "../support/test.h"

static const char * const public_files[] = {
	"pmu/vendor", "pmu/family", "pmu/model", "pmu/stepping", "pmu/name", "pmu/version",
	"pmu/general_counters", "pmu/general_mask", "pmu/general_width", "pmu/fixed_counters",
	"pmu/fixed_mask", "pmu/fixed_width", "pmu/core_types", "pmu/errata", "pmu/reason",
	"pmu/state", "pmu/holder", "pmu/firmware_mask", "pmu/failed_mask",

	"stats/sets", "stats/threads", "stats/forks", "stats/exits", "stats/ipis",
	"stats/rotations", "stats/foreign_writes", "stats/lost_children",
	"stats/lost_exit_records", "stats/refusals",
};

static const char * const private_files[] = {
	"sets/abi/counts/clock", "sets/abi/status/clock", "sets/abi/reason/clock",
	"sets/abi/enabled_ns/clock", "sets/abi/running_ns/clock", "sets/abi/state", "sets/abi/pid",
	"sets/abi/marks/clock", "sets/abi/scope", "sets/abi/targets", "sets/abi/cgroup",
	"sets/abi/nr_events",
};

/* In the order of their numbers. */
static const char * const presets[] = {
	"cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses",
	"bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
	"branches-taken", "branches-not-taken", "branch-misses-taken", "branch-misses-not-taken",
	"fp-instructions", "dTLB-load-misses", "iTLB-load-misses", "tlb-misses", "L1-dcache-loads",
	"L1-dcache-load-misses", "L1-dcache-stores", "L1-icache-load-misses",
};

static void expect_file(struct __test_metadata *_metadata, const char *name, mode_t mode)
{
	struct stat status;
	char path[128];

	snprintf(path, sizeof(path), PMC_SYSFS "%s", name);
	ASSERT_EQ(0, stat(path, &status)) {
		TH_LOG("%s is gone", path);
	}
	EXPECT_EQ(S_IFREG | mode, status.st_mode);
	EXPECT_EQ(NULL, strchr(read_text("%s", path), '\n'));
}

TEST(each_file_is_there_with_its_mode_and_one_line)
{
	on_self(open_set(named("abi", CONFIG(0, SOFTWARE(TASK_CLOCK, .label = "clock")))));
	for (int i = 0; i < ARRAY_SIZE(public_files); i++)
		expect_file(_metadata, public_files[i], 0444);
	for (int i = 0; i < ARRAY_SIZE(private_files); i++)
		expect_file(_metadata, private_files[i], 0400);
}

TEST(a_preset_has_a_file_exactly_if_the_cpu_has_it)
{
	for (int i = 0; i < ARRAY_SIZE(presets); i++) {
		EXPECT_EQ(query_event(EVENT(PMC_KIND_PRESET, i)).reason ? ENOENT : 0,
			  try_read(PMC_SYSFS "events/%s", presets[i])) {
			TH_LOG("%s", presets[i]);
		}
	}
}

TEST_HARNESS_MAIN
