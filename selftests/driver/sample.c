// SPDX-License-Identifier: GPL-2.0-only
/* What samples hold, and that every period is accounted for. */
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>

#include "../support/rings.h"
#include "../support/test.h"

/* Never throttled, even at 20 instructions a nanosecond. MANY_TURNS ends well inside a period. */
#define PERIOD		2100001
#define SHORT_PERIOD	20011

static struct rings sample_instructions(uint64_t period, unsigned int ring_size, uint32_t flags)
{
	return open_rings(OPEN_SET(0, PRESET(INSTRUCTIONS), PRESET(BRANCHES)),
			  SAMPLING(period, ring_size, .flags = flags));
}

static void finish(struct rings *rings)
{
	stop_set(rings->set);
	drain(rings);
}

/* Loops with @frame as its frame pointer, and returns the loop's address. */
static __attribute__((noipa)) uintptr_t spin_on_frame(const void *frame, uint64_t turns)
{
	uintptr_t loop;

	asm volatile("mov %%rbp, %%r8\n"
		     "mov %[frame], %%rbp\n"
		     "1: dec %[turns]\n"
		     "jnz 1b\n"
		     "mov %%r8, %%rbp\n"
		     "lea 1b(%%rip), %[loop]"
		     : [loop] "=a" (loop), [turns] "+S" (turns) : [frame] "D" (frame)
		     : "r8", "memory");
	return loop;
}

/* The last of two samples, both of which fall in spin_on_frame(). */
static struct pmc_record_sample *sample_on_frame(const void *frame)
{
	struct rings rings = sample_instructions(PERIOD, RING_SIZE, PMC_SAMPLE_CALLERS);

	started_on(rings.set, PMC_TARGET_THREAD, 0);
	spin_on_frame(frame, PERIOD * 5 / 4);
	finish(&rings);
	check(rings.samples == 2 && !rings.kernel_addresses);
	close_rings(&rings);
	return rings.last;
}

TEST(totals_stay_exact)
{
	struct rings rings = sample_instructions(PERIOD, RING_SIZE, 0);

	count_window(on_self(rings.set), MANY_TURNS);
	drain(&rings);
	EXPECT_TRUE(is_count(WINDOW_INSTRUCTIONS(MANY_TURNS), exact_value(rings.set, 0)));
	EXPECT_TRUE(is_count(WINDOW_BRANCHES(MANY_TURNS), exact_value(rings.set, 1)));
	EXPECT_EQ(WINDOW_INSTRUCTIONS(MANY_TURNS) / PERIOD, rings.samples);
	EXPECT_EQ(0, rings.lost + rings.throttled);
	EXPECT_EQ(0, rings.flags);
}

TEST(any_event_of_a_set_can_be_the_sampled_one)
{
	int set = OPEN_SET(0, SOFTWARE(TASK_CLOCK), PRESET(INSTRUCTIONS), PRESET(BRANCHES));
	struct rings rings = open_rings(set, SAMPLING(PERIOD, RING_SIZE, .event = 2));

	count_window(on_self(set), MANY_TURNS);
	drain(&rings);
	EXPECT_EQ(WINDOW_BRANCHES(MANY_TURNS) / PERIOD, rings.samples);
}

TEST(a_sample_says_where_who_and_when)
{
	struct rings rings = sample_instructions(PERIOD, RING_SIZE, 0);
	uint64_t before = clock_ns(CLOCK_MONOTONIC);
	int last_cpu = usable_cpu(nr_usable_cpus() - 1);
	uintptr_t loop;

	pin(0, last_cpu);
	started_on(rings.set, PMC_TARGET_THREAD, 0);
	loop = spin_on_frame(NULL, PERIOD * 3 / 4);
	finish(&rings);
	ASSERT_EQ(1, rings.samples);
	EXPECT_BETWEEN(loop, loop + 3, rings.last->head.site);
	EXPECT_BETWEEN(before, clock_ns(CLOCK_MONOTONIC), rings.last->head.time);
	EXPECT_EQ(getpid(), rings.last->head.pid);
	EXPECT_EQ(gettid(), rings.last->tid);
	EXPECT_EQ(last_cpu, rings.last->cpu);
	EXPECT_EQ(1, rings.last->periods);
	EXPECT_EQ(0, rings.last->bytecode);
	EXPECT_EQ(0, nr_callers(rings.last));
}

/*
 * The thread migrates more often than once a period, so it gets samples only if the rest of the
 * period moves with it.
 */
TEST(the_rest_of_a_period_follows_its_thread)
{
	struct rings rings = sample_instructions(PERIOD, RING_SIZE, 0);

	started_on(rings.set, PMC_TARGET_THREAD, 0);
	for (int i = 0; i < 105; i++) {
		pin(0, usable_cpu(i));
		spin_on_frame(NULL, PERIOD / 20);
		usleep(1);
	}
	finish(&rings);
	EXPECT_EQ(10, exact_value(rings.set, 0) / PERIOD);
	EXPECT_EQ(10, rings.samples);
}

TEST(a_period_lasts_through_stops_and_resets)
{
	struct rings rings = sample_instructions(PERIOD, RING_SIZE, 0);

	on_self(rings.set);
	for (int i = 0; i < 35; i++) {
		count_window(rings.set, PERIOD / 20);
		reset_set(rings.set);
	}
	drain(&rings);
	EXPECT_EQ(3, rings.samples);
}

TEST(migrating_threads_account_for_every_period)
{
	enum { THREADS = 4 };
	struct rings rings = sample_instructions(SHORT_PERIOD, PMC_MIN_RING_SIZE, 0);
	struct gated gated = spawn_gated(THREADS, turns_lasting(50));
	unsigned int nr_tids, moves = 0;
	pid_t tids[THREADS + 1];
	uint64_t periods;

	nr_tids = list_threads(gated.pid, tids, THREADS + 1);
	started_on(rings.set, PMC_TARGET_PROCESS, gated.pid);
	open_gate(gated);
	for (; !has_exited(gated.pid); moves++) {
		cpu_set_t cpus = {};

		/* The thread may have ended. */
		CPU_SET(usable_cpu(moves / nr_tids), &cpus);
		sched_setaffinity(tids[moves % nr_tids], sizeof(cpus), &cpus);
		drain(&rings);
		usleep(200);
	}
	reap(gated.pid);
	finish(&rings);
	periods = exact_value(rings.set, 0) / SHORT_PERIOD;
	EXPECT_LT(nr_tids, moves);
	EXPECT_LT(0, rings.samples);
	EXPECT_BETWEEN(periods - nr_tids, periods, accounted_periods(&rings));
	EXPECT_LE(rings.periods, rings.samples + rings.throttled);
}

TEST(children_are_sampled_and_announced)
{
	enum { CHILDREN = 5 };
	struct rings rings = sample_instructions(PERIOD, RING_SIZE, 0);

	on_commands(rings.set);
	run_forks(CHILDREN, PERIOD * 5 / 4);
	finish(&rings);
	EXPECT_EQ(exact_value(rings.set, 0) / (PERIOD * 5 / 2) * 2, rings.samples);
	EXPECT_LE(2 * CHILDREN, rings.samples);
	EXPECT_LE(CHILDREN, rings.by_tag[PMC_TAG_MAP]);
	EXPECT_BETWEEN(CHILDREN, CHILDREN + 1, rings.by_tag[PMC_TAG_FORK]);
	EXPECT_EQ(1, rings.by_tag[PMC_TAG_EXEC]);
}

TEST(a_cpu_accounts_for_every_period)
{
	struct rings rings = open_rings(OPEN_SET(PMC_CONFIG_CPUS, PRESET(INSTRUCTIONS)),
					SAMPLING(PERIOD, RING_SIZE));

	pin(0, FIRST_CPU);
	started_on(rings.set, PMC_TARGET_CPU, FIRST_CPU);
	run_loop(MANY_TURNS / 2);
	finish(&rings);
	EXPECT_LE(MANY_TURNS / PERIOD, rings.samples);
	EXPECT_EQ(exact_value(rings.set, 0) / PERIOD, accounted_periods(&rings));
}

TEST(sets_on_one_thread_keep_their_own_periods)
{
	struct rings first = open_rings(OPEN_SET(0, PRESET(INSTRUCTIONS)),
					SAMPLING(PERIOD, RING_SIZE));
	struct rings second = open_rings(OPEN_SET(0, PRESET(INSTRUCTIONS)),
					 SAMPLING(3 * PERIOD, RING_SIZE));
	bool third_counter = __builtin_popcountll(device_info().counters) > 2;
	int counting = third_counter ? on_self(OPEN_SET(0, PRESET(INSTRUCTIONS))) : NO_SET;

	started_on(first.set, PMC_TARGET_THREAD, 0);
	started_on(second.set, PMC_TARGET_THREAD, 0);
	count_window(counting, MANY_TURNS);
	finish(&first);
	finish(&second);
	if (third_counter)
		EXPECT_TRUE(is_count(WINDOW_INSTRUCTIONS(MANY_TURNS), exact_value(counting, 0)));
	EXPECT_EQ(exact_value(first.set, 0) / PERIOD, accounted_periods(&first));
	EXPECT_EQ(exact_value(second.set, 0) / (3 * PERIOD), accounted_periods(&second));
	EXPECT_LT(0, second.samples);
}

TEST(a_full_ring_loses_samples_and_says_how_many)
{
	struct rings rings = sample_instructions(SHORT_PERIOD, PMC_MIN_RING_SIZE, 0);

	pin(0, FIRST_CPU);
	on_self(rings.set);
	EXPECT_EQ(0, poll_now(rings.set));
	wait_until((count_window(rings.set, TURNS), ring_of(&rings, FIRST_CPU)->lost > 100));
	EXPECT_EQ(POLLIN, poll_now(rings.set));
	drain(&rings);
	EXPECT_EQ(0, poll_now(rings.set));
	EXPECT_GE(PMC_MIN_RING_SIZE / sizeof(*rings.last), rings.samples);
	EXPECT_EQ(exact_value(rings.set, 0) / SHORT_PERIOD, accounted_periods(&rings));

	/*
	 * Sampling resumes and wraps round the ring, and the new samples are flagged for the loss.
	 */
	rings.last = NULL;
	count_window(rings.set, turns_lasting(5));
	drain(&rings);
	ASSERT_NE(NULL, rings.last);
	EXPECT_TRUE(rings.last->head.flags & PMC_RECORD_LOST);
	EXPECT_EQ(exact_value(rings.set, 0) / SHORT_PERIOD, accounted_periods(&rings));
}

static long sleeps(void)
{
	struct rusage usage;

	must(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

TEST(a_filling_ring_wakes_its_reader_once)
{
	struct rings rings = sample_instructions(SHORT_PERIOD, PMC_MIN_RING_SIZE, 0);
	struct pollfd set = { .fd = rings.set, .events = POLLIN };
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	pid_t spinner = spawn_loop(0);
	long before;

	pin(0, FIRST_CPU);
	pin(spinner, SECOND_CPU);
	EXPECT_EQ(0, poll(&set, 1, 0));
	started_on(rings.set, PMC_TARGET_PROCESS, spinner);
	before = sleeps();
	EXPECT_EQ(1, poll(&set, 1, PATIENCE_NS / NSEC_PER_MSEC));
	EXPECT_GE(before + 1, sleeps());
	EXPECT_GT(PATIENCE_NS, clock_ns(CLOCK_MONOTONIC) - start);
	EXPECT_EQ(POLLIN, set.revents);
	kill_and_reap(spinner);
}

static struct rings sample_system_calls(uint32_t modes)
{
	struct rings rings = open_rings(OPEN_SET(0, PRESET(INSTRUCTIONS, .flags = modes)),
					SAMPLING(PMC_MIN_PERIOD + 9, RING_SIZE,
						 .flags = PMC_SAMPLE_CALLERS));

	started_on(rings.set, PMC_TARGET_THREAD, 0);
	while (rings.samples < 500) {
		for (int i = 0; i < 10000; i++)
			getppid();
		drain(&rings);
	}
	finish(&rings);
	return rings;
}

TEST(a_user_mode_profile_holds_no_kernel_address)
{
	struct rings rings = sample_system_calls(PMC_EVENT_USER);

	EXPECT_EQ(0, rings.kernel_addresses);
	EXPECT_FALSE(rings.flags & PMC_RECORD_KERNEL);
	EXPECT_EQ(exact_value(rings.set, 0) / (PMC_MIN_PERIOD + 9), accounted_periods(&rings));
}

TEST(a_kernel_mode_profile_has_the_kernels_callers)
{
	struct rings rings = sample_system_calls(PMC_EVENT_KERNEL);

	EXPECT_TRUE(rings.flags & PMC_RECORD_KERNEL);
	EXPECT_LT(rings.samples, rings.kernel_addresses);
}

struct frame {
	const struct frame *next;
	uintptr_t caller;
};

static struct frame *chain_of(size_t depth)
{
	static struct frame frames[2 * PMC_MAX_CALLERS];

	for (size_t i = 0; i < depth; i++)
		frames[i] = (struct frame){ i + 1 < depth ? &frames[i + 1] : NULL, 0x1000 + i };
	return frames;
}

TEST(callers_come_innermost_first)
{
	struct pmc_record_sample *sample = sample_on_frame(chain_of(3));

	ASSERT_EQ(3, nr_callers(sample));
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(0x1000 + i, sample->callers[i]);
	EXPECT_FALSE(sample->head.flags & PMC_RECORD_CUT);
}

TEST(a_deep_chain_is_cut_and_marked)
{
	struct pmc_record_sample *sample = sample_on_frame(chain_of(2 * PMC_MAX_CALLERS));

	EXPECT_EQ(PMC_MAX_CALLERS, nr_callers(sample));
	EXPECT_TRUE(sample->head.flags & PMC_RECORD_CUT);
}

/* Code without frame pointers may keep any value in RBP. */
TEST(a_chain_ends_at_what_is_no_frame)
{
	struct frame *frames = chain_of(3);

	EXPECT_EQ(0, nr_callers(sample_on_frame((void *)8)));
	EXPECT_EQ(0, nr_callers(sample_on_frame((void *)-4096L)));
	frames[2].next = frames;
	EXPECT_EQ(3, nr_callers(sample_on_frame(frames)));
	frames[1].caller = -4096L;
	EXPECT_EQ(1, nr_callers(sample_on_frame(frames)));
}

static __thread uint64_t site = PMC_SITE(7, 3);

static struct answer try_sites(int fd, const void *word)
{
	struct pmc_sites sites = {
		.size = sizeof(sites),
		.offset = (uintptr_t)word - (uintptr_t)__builtin_thread_pointer(),
	};
	int error = try_ioctl(fd, PMC_IOC_SITES, &sites);

	return (struct answer){ error, sites.refusal };
}

TEST(samples_carry_the_site_while_its_descriptor_is_open)
{
	int fd = open_device();

	ASSERT_EQ(0, try_sites(fd, &site).error);
	EXPECT_EQ(PMC_SITE(7, 3), sample_on_frame(NULL)->bytecode);
	EXPECT_REFUSED(try_sites(fd, &site), EBADFD, PMC_REASON_CONFIGURED, NO_EVENT);
	EXPECT_REFUSED(try_sites(open_device(), &site), EEXIST, PMC_REASON_ALREADY_ATTACHED,
		       NO_EVENT);
	close(fd);
	EXPECT_EQ(0, sample_on_frame(NULL)->bytecode);
}

TEST(a_region_is_recorded_when_it_changes_and_leaves_the_site_alone)
{
	static __thread volatile uint64_t region;
	struct pmc_sites request = {
		.size = sizeof(request),
		.offset = (uintptr_t)&region - (uintptr_t)__builtin_thread_pointer(),
	};
	struct rings rings = sample_instructions(PERIOD, RING_SIZE, 0);
	const uint64_t regions[] = { 0, 5, 5, 6, 0 };

	ASSERT_EQ(0, try_ioctl(open_device(), PMC_IOC_REGIONS, &request));
	EXPECT_EQ(EEXIST, try_ioctl(open_device(), PMC_IOC_REGIONS, &request));
	ASSERT_EQ(0, try_sites(open_device(), &site).error);
	pin(0, 0);
	started_on(rings.set, PMC_TARGET_THREAD, 0);
	for (size_t i = 0; i < ARRAY_SIZE(regions); i++) {
		region = regions[i];
		spin_on_frame(NULL, 2 * PERIOD);
	}
	finish(&rings);
	EXPECT_EQ(3, rings.by_tag[PMC_TAG_REGION]);
	EXPECT_EQ(PMC_SITE(7, 3), rings.last->bytecode);
}

TEST(a_site_that_cannot_be_read_is_none)
{
	const void *const words[] = { NULL, (void *)(1ULL << 60), (void *)-4096L };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		int fd = open_device();

		ASSERT_EQ(0, try_sites(fd, words[i]).error);
		EXPECT_EQ(0, sample_on_frame(NULL)->bytecode);
		close(fd);
	}
}

TEST_HARNESS_MAIN
