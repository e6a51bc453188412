// SPDX-License-Identifier: GPL-2.0-only
/* What the sampling ioctls and the rings' mapping refuse, and how long the rings live. */
#include <pthread.h>
#include <sys/mman.h>

#include "../support/rings.h"
#include "../support/test.h"

#define PERIOD		100003
#define PAGE		4096

#define EXPECT_MALFORMED(sampling) \
	EXPECT_REFUSED(try_once(sampling), EINVAL, PMC_REASON_MALFORMED, NO_EVENT)

static int new_set(void)
{
	return OPEN_SET(0, PRESET(INSTRUCTIONS));
}

static struct answer try_once(struct pmc_sampling sampling)
{
	int set = new_set();
	struct answer answer = try_sample(set, sampling);

	close(set);
	return answer;
}

static uint64_t nr_rings(void)
{
	struct rings rings = open_rings(new_set(), SAMPLING(PERIOD, PMC_MIN_RING_SIZE));

	close_rings(&rings);
	return rings.count;
}

static int map_error(int set, size_t length, int flags, off_t offset)
{
	return try_map(set, length, PROT_READ | PROT_WRITE, flags, offset);
}

TEST(the_feature_is_announced)
{
	EXPECT_TRUE(device_info().features & PMC_FEATURE_SAMPLING);
}

TEST(periods_have_limits)
{
	const uint64_t wrong[] = {
		0, PMC_MIN_PERIOD - 1, PMC_MAX_PERIOD + 1ULL, (1ULL << 32) + PERIOD, ~0ULL,
	};

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		struct answer answer = try_once(SAMPLING(wrong[i], RING_SIZE));

		EXPECT_EQ(EINVAL, answer.error);
		EXPECT_EQ(PMC_REASON_BAD_PERIOD, answer.refusal.reason);
	}
	EXPECT_EQ(0, try_once(SAMPLING(PMC_MIN_PERIOD, RING_SIZE)).error);
	EXPECT_EQ(0, try_once(SAMPLING(PMC_MAX_PERIOD, RING_SIZE)).error);
}

TEST(the_longest_period_counts_exactly)
{
	struct rings rings = open_rings(new_set(), SAMPLING(PMC_MAX_PERIOD, PMC_MIN_RING_SIZE));

	count_window(on_self(rings.set), TURNS);
	drain(&rings);
	EXPECT_TRUE(is_count(WINDOW_INSTRUCTIONS(TURNS), exact_value(rings.set, 0)));
	EXPECT_EQ(0, accounted_periods(&rings));
}

TEST(ring_sizes_have_limits)
{
	EXPECT_ACCEPTED(try_once(SAMPLING(PERIOD, PMC_MIN_RING_SIZE)));
	/* The largest rings for every possible CPU could exhaust a real machine's memory. */
	if (nr_rings() <= 8)
		EXPECT_ACCEPTED(try_once(SAMPLING(PERIOD, PMC_MAX_RING_SIZE)));
	EXPECT_MALFORMED(SAMPLING(PERIOD, 0));
	EXPECT_MALFORMED(SAMPLING(PERIOD, PMC_MIN_RING_SIZE / 2));
	EXPECT_MALFORMED(SAMPLING(PERIOD, 3 * PMC_MIN_RING_SIZE));
	EXPECT_REFUSED(try_once(SAMPLING(PERIOD, 2 * PMC_MAX_RING_SIZE)), E2BIG, PMC_REASON_LIMIT,
		       NO_EVENT);
	EXPECT_REFUSED(try_once(SAMPLING(PERIOD, 1U << 31)), E2BIG, PMC_REASON_LIMIT, NO_EVENT);
	EXPECT_NE(0, try_once(SAMPLING(PERIOD, ~0U)).error);
}

TEST(flags_padding_and_the_index_are_checked)
{
	uint32_t valid_alone = PMC_SAMPLE_CALLERS | PMC_SAMPLE_OUTSIDERS | PMC_SAMPLE_MAP_CHANGES;

	for (uint32_t flag = 1; flag; flag <<= 1)
		if (!(flag & valid_alone))
			EXPECT_MALFORMED(SAMPLING(PERIOD, RING_SIZE, .flags = flag));
	EXPECT_MALFORMED(SAMPLING(PERIOD, RING_SIZE, .padding = 1));
	EXPECT_MALFORMED(SAMPLING(PERIOD, RING_SIZE, .event = 1));
	EXPECT_MALFORMED(SAMPLING(PERIOD, RING_SIZE, .event = 1U << 31));
	EXPECT_MALFORMED(SAMPLING(PERIOD, RING_SIZE, .event = ~0U));
}

TEST(there_is_a_ring_for_each_cpu)
{
	struct pmc_sampling sampling = SAMPLING(PERIOD, PMC_MIN_RING_SIZE);

	EXPECT_EQ(0, try_ioctl(new_set(), PMC_IOC_SAMPLE, &sampling));
	EXPECT_LE(nr_cpus(), sampling.nr_rings);
}

TEST(sites_take_no_flags)
{
	struct pmc_sites sites = { .size = sizeof(sites), .flags = 1 };

	EXPECT_EQ(EINVAL, try_ioctl(open_device(), PMC_IOC_SITES, &sites));
	sites.flags = 0;
	EXPECT_EQ(EBADFD, try_ioctl(new_set(), PMC_IOC_SITES, &sites));
	sites.size -= 8;
	EXPECT_EQ(EINVAL, try_ioctl(open_device(), PMC_IOC_SITES, &sites));
}

TEST(it_comes_once_between_configuring_and_attaching)
{
	struct pmc_sampling sampling = SAMPLING(PERIOD, PMC_MIN_RING_SIZE);

	EXPECT_REFUSED(try_sample(open_device(), sampling), EBADFD, PMC_REASON_NOT_CONFIGURED,
		       NO_EVENT);
	EXPECT_REFUSED(try_sample(on_self(new_set()), sampling), EBADFD, PMC_REASON_HAS_TARGETS,
		       NO_EVENT);
	EXPECT_REFUSED(try_sample(open_rings(new_set(), sampling).set, sampling), EBADFD,
		       PMC_REASON_CONFIGURED, NO_EVENT);
}

TEST(only_a_counter_of_its_own_can_sample)
{
	const int sets[] = {
		OPEN_SET(0, SOFTWARE(TASK_CLOCK)),
		OPEN_SET(PMC_CONFIG_ROTATE, PRESET(INSTRUCTIONS)),
	};
	int absent = OPEN_SET(PMC_CONFIG_ALLOW_ABSENT, PRESET(CYCLES, .core_type = ~0U));

	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		struct answer answer = try_sample(sets[i], SAMPLING(PERIOD, RING_SIZE));

		EXPECT_EQ(EINVAL, answer.error);
		EXPECT_EQ(PMC_REASON_CANNOT_SAMPLE, answer.refusal.reason);
	}
	EXPECT_REFUSED(try_sample(absent, SAMPLING(PERIOD, RING_SIZE)), EOPNOTSUPP,
		       PMC_REASON_NO_SUCH_CORE_TYPE, 0);
}

static void *sample_or_fail(void *set)
{
	return (void *)(long)try_sample(*(int *)set, SAMPLING(PERIOD, PMC_MIN_RING_SIZE)).error;
}

TEST(of_two_threads_that_ask_at_once_one_wins)
{
	for (int i = 0; i < 50; i++) {
		int set = new_set();
		void *theirs, *ours;
		pthread_t thread;

		ASSERT_EQ(0, pthread_create(&thread, NULL, sample_or_fail, &set));
		ours = sample_or_fail(&set);
		pthread_join(thread, &theirs);
		EXPECT_EQ(EBADFD, (long)ours + (long)theirs);
		close(set);
	}
}

TEST(the_rings_are_mapped_whole_and_shared)
{
	struct rings rings = open_rings(new_set(), SAMPLING(PERIOD, PMC_MIN_RING_SIZE));

	EXPECT_EQ(0, map_error(rings.set, rings.length, MAP_SHARED, PMC_MMAP_RINGS));
	EXPECT_EQ(EINVAL, map_error(rings.set, rings.length + PAGE, MAP_SHARED, PMC_MMAP_RINGS));
	EXPECT_EQ(EINVAL, map_error(rings.set, rings.length - PAGE, MAP_SHARED, PMC_MMAP_RINGS));
	EXPECT_EQ(EINVAL, map_error(rings.set, rings.length, MAP_SHARED, PMC_MMAP_RINGS + PAGE));
	EXPECT_EQ(EINVAL, map_error(rings.set, rings.length, MAP_PRIVATE, PMC_MMAP_RINGS));
	EXPECT_NE(0, map_error(new_set(), rings.length, MAP_SHARED, PMC_MMAP_RINGS));
	EXPECT_EQ(MAP_FAILED, mremap(rings.memory, rings.length, 2 * rings.length, MREMAP_MAYMOVE));
	for (size_t i = 0; i < rings.length; i++)
		ASSERT_EQ(0, rings.memory[i]);
}

TEST(a_forked_child_has_no_rings)
{
	struct rings rings = open_rings(new_set(), SAMPLING(PERIOD, PMC_MIN_RING_SIZE));
	pid_t child = fork_child();

	if (!child)
		_exit(!msync(rings.memory, PAGE, MS_ASYNC) || errno != ENOMEM);
	reap(child);
}

TEST(the_rings_last_until_both_descriptor_and_mapping_are_gone)
{
	uint64_t sets = driver_stat("sets");
	struct rings rings = open_rings(new_set(), SAMPLING(PERIOD, RING_SIZE));

	pin(0, FIRST_CPU);
	close(started_on(rings.set, PMC_TARGET_THREAD, 0));
	count_window(NO_SET, TURNS);
	drain(&rings);
	EXPECT_LT(0, rings.samples);
	must(munmap(rings.memory + PAGE, PAGE));
	count_window(NO_SET, TURNS);
	must(munmap(rings.memory, rings.length));
	count_window(NO_SET, TURNS);
	EXPECT_EQ(sets, driver_stat("sets"));
}

TEST(a_set_samples_on_without_its_mapping)
{
	struct rings rings = open_rings(new_set(), SAMPLING(PERIOD, RING_SIZE));

	must(munmap(rings.memory, rings.length));
	count_window(on_self(rings.set), TURNS);
	rings.memory = mmap(NULL, rings.length, PROT_READ | PROT_WRITE, MAP_SHARED, rings.set,
			    PMC_MMAP_RINGS);
	ASSERT_NE(MAP_FAILED, rings.memory);
	drain(&rings);
	EXPECT_EQ(WINDOW_INSTRUCTIONS(TURNS) / PERIOD, accounted_periods(&rings));
}

TEST(a_reader_that_writes_nonsense_only_loses_samples)
{
	struct rings rings = open_rings(new_set(), SAMPLING(PERIOD, PMC_MIN_RING_SIZE));
	struct pmc_ring *ring = ring_of(&rings, FIRST_CPU);

	pin(0, FIRST_CPU);
	memset(ring, 0x7f, sizeof(*ring));
	count_window(on_self(rings.set), TURNS);
	EXPECT_TRUE(is_count(WINDOW_INSTRUCTIONS(TURNS), exact_value(rings.set, 0)));
	EXPECT_BETWEEN(1, WINDOW_INSTRUCTIONS(TURNS) / PERIOD, ring->lost);
	ring->tail = 0;
	count_window(rings.set, TURNS);
	EXPECT_BETWEEN(1, PMC_MIN_RING_SIZE, ring->head);
}

TEST(rings_count_against_their_users_quota)
{
	struct pmc_sampling sampling = SAMPLING(PERIOD, PMC_MIN_RING_SIZE);
	struct answer answer;
	int set, last = -1;

	/* The rings of one set take an eighth of the quota or more, whatever the number of CPUs. */
	for (uint64_t count = nr_rings(); count * sampling.ring_size < 8 * RING_SIZE;)
		sampling.ring_size *= 2;
	use_private_dev();
	become(ALICE, 0);
	EXPECT_REFUSED(try_once(SAMPLING(PERIOD, PMC_MAX_RING_SIZE)), EDQUOT, PMC_REASON_QUOTA,
		       NO_EVENT);
	for (int held = 0; held < 16; held++, last = set) {
		set = new_set();
		answer = try_sample(set, sampling);
		if (answer.error)
			break;
	}
	EXPECT_REFUSED(answer, EDQUOT, PMC_REASON_QUOTA, NO_EVENT);
	ASSERT_EQ(0, close(last));
	EXPECT_EQ(0, try_sample(set, sampling).error);
}

TEST_HARNESS_MAIN
