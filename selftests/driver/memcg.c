// SPDX-License-Identifier: GPL-2.0-only
/* The driver's memory inside a memory cgroup. The debug kernel has none. */
#include "../support/cgroups.h"
#include "../support/rings.h"
#include "../support/test.h"

#define PERIOD		100003

static int new_set(void)
{
	return OPEN_SET(0, PRESET(INSTRUCTIONS));
}

/* Move the caller into a new cgroup with this limit. */
static void limit_memory(const char *limit)
{
	int root = mount_cgroups();
	char name[16];

	write_text("+memory", CGROUPS "/cgroup.subtree_control");
	snprintf(name, sizeof(name), "%d", getpid());
	move_to(make_cgroup(root, name), 0);
	write_text(limit, CGROUPS "/%s/memory.max", name);
}

/* Linux 5.10 cannot charge a page that user space maps. */
static bool mapped_pages_are_charged(void)
{
	return strverscmp(read_text("/proc/sys/kernel/osrelease"), "5.11") > 0;
}

TEST(rings_that_exceed_the_memory_cgroup_are_refused_and_kill_nobody)
{
	struct answer answer;

	NEED_TEST_MACHINE();
	limit_memory("32M");
	answer = try_sample(new_set(), SAMPLING(PERIOD, PMC_MAX_RING_SIZE));
	if (mapped_pages_are_charged())
		EXPECT_REFUSED(answer, ENOMEM, PMC_REASON_NO_MEMORY, NO_EVENT);
	else
		EXPECT_ACCEPTED(answer);
	EXPECT_NE(NULL, strstr(read_text(CGROUPS "/%d/memory.events", getpid()), "oom 0"));
}

/* A page that must not be mapped shows as a kernel warning when it is unmapped. */
TEST(the_other_mappings_work_inside_a_memory_cgroup)
{
	int fd = open_device();

	NEED_TEST_MACHINE();
	limit_memory("32M");
	EXPECT_EQ(0, map_page(on_self(new_set()))->nr_events);
	declare(fd, "apples", PMC_APP_SUM);
	map_values(fd)[PMC_APP_FIRST_CUSTOM] = 7;
	EXPECT_EQ(7, read_app(0, PMC_APP_FIRST_CUSTOM).value);
}

TEST(an_offline_cpu_gets_its_ring_when_it_comes_online)
{
	uint32_t size = 16 << 20;
	struct rings rings;

	NEED_TEST_MACHINE();
	for (int cpu = 1; cpu < nr_cpus(); cpu++)
		set_cpu_online(cpu, false);
	limit_memory("24M");
	rings = open_rings(new_set(), SAMPLING(1000000, size));
	set_all_cpus_online();

	pin(0, 1);
	count_window(on_self(rings.set), 5 * TURNS);
	drain(&rings);
	EXPECT_LE(5, rings.samples);
	EXPECT_EQ(0, rings.lost);
	EXPECT_EQ(1, rings.last->cpu);
}

TEST_HARNESS_MAIN
