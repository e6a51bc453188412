// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sampling at the shortest period: the machine stays responsive, and ending a set, a task or a CPU
 * meanwhile causes no kernel message.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/syslog.h>

#include "../support/nmi.h"
#include "../support/rings.h"
#include "../support/test.h"

#define ROUNDS	20

/* Longer than the driver waits for a late NMI. */
#define LATE_NMI_US	300000

static struct rings open_storm(uint32_t flags)
{
	return open_rings(OPEN_SET(flags, PRESET(INSTRUCTIONS, .flags = BOTH_MODES)),
			  SAMPLING(PMC_MIN_PERIOD, 8 * PMC_MIN_RING_SIZE,
				   .flags = PMC_SAMPLE_CALLERS));
}

static struct rings storm_on(uint32_t target, int id, uint32_t flags)
{
	struct rings rings = open_storm(target == PMC_TARGET_ALL_CPUS ? PMC_CONFIG_CPUS : 0);

	attach(rings.set, target, id, flags);
	start_set(rings.set);
	return rings;
}

static void wait_for_samples(struct rings *rings, uint64_t count)
{
	count += rings->samples;
	wait_until((drain(rings), rings->samples >= count));
}

FIXTURE(storm) {
	int log;
	pid_t spinner;
};

FIXTURE_SETUP(storm)
{
	self->log = must(open("/dev/kmsg", O_RDONLY | O_NONBLOCK));
	must(lseek(self->log, 0, SEEK_END));
	self->spinner = spawn_loop(0);
}

FIXTURE_TEARDOWN(storm)
{
	kill_and_reap(self->spinner);
}

/* Ignore notices of slow handlers, which are usual under emulation on a busy host. */
static bool log_is_quiet(int log)
{
	char line[1024];
	bool quiet = true;
	ssize_t length;

	while ((length = read(log, line, sizeof(line))) > 0) {
		if (atoi(line) > LOG_WARNING || memmem(line, length, "hrtimer: interrupt took", 23))
			continue;
		fprintf(stderr, "# %.*s", (int)length, line);
		quiet = false;
	}
	return quiet;
}

TEST_F(storm, all_cpus_are_throttled_and_say_so)
{
	struct rings rings = storm_on(PMC_TARGET_ALL_CPUS, 0, 0);
	uint64_t start = clock_ns(CLOCK_MONOTONIC), periods, most;

	run_loop(MANY_TURNS);
	wait_for_samples(&rings, 500);
	stop_set(rings.set);
	most = nr_cpus() * ((clock_ns(CLOCK_MONOTONIC) - start) / PMC_MIN_SAMPLE_GAP_NS + 100);
	drain(&rings);
	periods = exact_value(rings.set, 0) / PMC_MIN_PERIOD;
	EXPECT_LT(0, rings.throttled);
	EXPECT_GT(most, rings.samples);
	EXPECT_TRUE(rings.flags & PMC_RECORD_THROTTLED);
	EXPECT_BETWEEN(periods - nr_cpus(), periods, accounted_periods(&rings));
	EXPECT_TRUE(log_is_quiet(self->log));
}

TEST_F(storm, its_owner_can_be_killed)
{
	volatile bool *raging = shared_memory(sizeof(*raging));
	uint64_t sets = driver_stat("sets");
	pid_t owner = fork_child();

	if (!owner) {
		struct rings rings = storm_on(PMC_TARGET_ALL_CPUS, 0, 0);

		wait_for_samples(&rings, 100);
		for (;;)
			*raging = true;
	}
	wait_until(*raging);
	kill_and_reap(owner);
	wait_until(driver_stat("sets") == sets);
	EXPECT_TRUE(log_is_quiet(self->log));
}

TEST_F(storm, sets_stop_and_close)
{
	for (int i = 0; i < ROUNDS; i++) {
		struct rings rings = i % 2 ? storm_on(PMC_TARGET_ALL_CPUS, 0, 0) :
					     storm_on(PMC_TARGET_PROCESS, self->spinner, 0);

		wait_for_samples(&rings, 5);
		for (int j = 0; j < i; j++) {
			stop_set(rings.set);
			start_set(rings.set);
		}
		close_rings(&rings);
	}
	EXPECT_TRUE(log_is_quiet(self->log));
}

TEST_F(storm, targets_fork_exec_and_exit)
{
	struct rings rings = storm_on(PMC_TARGET_THREAD, 0, PMC_ATTACH_INHERIT);

	for (int i = 0; i < 3; i++) {
		run_forks(ROUNDS, 10000);
		run_threads(ROUNDS, 10000);
		drain(&rings);
	}
	EXPECT_LT(0, rings.samples);
	close_rings(&rings);
	EXPECT_TRUE(log_is_quiet(self->log));
}

TEST_F(storm, a_cpu_goes_and_comes_back)
{
	struct rings rings = storm_on(PMC_TARGET_ALL_CPUS, 0, 0);
	int cpu = nr_cpus() - 1;
	uint64_t head;

	set_cpu_online(cpu, false);
	set_cpu_online(cpu, true);
	pin(self->spinner, cpu);
	head = ring_of(&rings, cpu)->head;
	wait_until((drain(&rings), ring_of(&rings, cpu)->head > head + PMC_MIN_RING_SIZE));
	close_rings(&rings);
	EXPECT_TRUE(log_is_quiet(self->log));
}

TEST_F(storm, the_module_unloads_straight_afterwards)
{
	for (int i = 0; i < 3; i++) {
		struct rings rings = storm_on(PMC_TARGET_ALL_CPUS, 0, 0);

		wait_for_samples(&rings, 50);
		EXPECT_EQ(EWOULDBLOCK, try_unload_module());
		close_rings(&rings);
		/* A thread that was sampled holds the module until it next runs. */
		wait_until(!try_unload_module());
		load_module();
	}
	EXPECT_TRUE(log_is_quiet(self->log));
}

static uint64_t cost_of_system_calls(int set)
{
	started_on(set, PMC_TARGET_THREAD, 0);
	for (int i = 0; i < 300; i++)
		getppid();
	stop_set(set);
	return exact_value(set, 0);
}

/*
 * A period can expire while the NMI returns, and so can each one after it, so that the thread never
 * runs. Tracing slows the return, so that the rate of samples alone does not reveal this livelock.
 */
TEST(no_period_livelocks_a_thread_in_nmis)
{
	struct pmc_event event = PRESET(INSTRUCTIONS, .flags = BOTH_MODES);
	uint64_t plain = cost_of_system_calls(OPEN_SET(0, event));

	watch_nmis();
	for (uint64_t period = PMC_MIN_PERIOD; period < 8 * PMC_MIN_PERIOD; period += period / 8) {
		struct rings rings = open_rings(OPEN_SET(0, event),
						SAMPLING(period, PMC_MIN_RING_SIZE));

		ASSERT_GT(20 * plain, cost_of_system_calls(rings.set)) {
			TH_LOG("with a period of %lu", period);
		}
		close_rings(&rings);
	}
	EXPECT_LT(0, end_nmi_watch().claimed);
}

/*
 * The time goes after the driver's handler has returned, where the driver cannot measure it. Unless
 * it detects the livelock, the CPU never leaves its NMIs. Call chains are off: a fault on the
 * user's stack lets NMIs nest, and the tracer's unwinder warns in a nested one.
 */
TEST(a_thread_makes_progress_however_slowly_nmis_return)
{
	struct rings rings = open_rings(OPEN_SET(0, PRESET(INSTRUCTIONS, .flags = BOTH_MODES)),
					SAMPLING(PMC_MIN_PERIOD, PMC_MIN_RING_SIZE));

	NEED_TEST_MACHINE();
	pin(0, 0);
	slow_down_nmis(true);
	started_on(rings.set, PMC_TARGET_THREAD, 0);
	wait_for_samples(&rings, 100);
	stop_set(rings.set);
	slow_down_nmis(false);
	drain(&rings);
	EXPECT_LT(0, rings.throttled);
	EXPECT_EQ(exact_value(rings.set, 0) / PMC_MIN_PERIOD, accounted_periods(&rings));
}

static struct nmi_counts watch_handler(void)
{
	watch_nmis();
	count_window(NO_SET, 10 * TURNS);
	return end_nmi_watch();
}

TEST(only_its_own_nmis_are_claimed)
{
	struct perf_event_attr cycles = {
		.size = sizeof(cycles), .sample_period = TURNS, .exclude_kernel = true,
	};
	struct rings rings = open_rings(OPEN_SET(0, PRESET(CYCLES)), SAMPLING(TURNS, RING_SIZE));
	struct nmi_counts nmis;

	started_on(rings.set, PMC_TARGET_THREAD, 0);
	nmis = watch_handler();
	EXPECT_LT(0, nmis.claimed);
	EXPECT_EQ(0, nmis.passed_on);
	close_rings(&rings);

	usleep(LATE_NMI_US);
	must(syscall(SYS_perf_event_open, &cycles, 0, -1, -1, 0));
	nmis = watch_handler();
	EXPECT_EQ(0, nmis.claimed);
	EXPECT_LT(0, nmis.passed_on);
}

TEST_HARNESS_MAIN
