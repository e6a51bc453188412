// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads that run a KVM guest. KVM adds a preempt notifier of its own to such a thread on each
 * call and removes it again, so the driver shares that unlocked list with it.
 */
#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "../support/guests.h"
#include "../support/rings.h"
#include "../support/test.h"

#define NR_ATTACHES	1000
#define PERIOD		1000003

FIXTURE(kvm)
{
	struct guest *guest;
	struct spinner *spinner;
	int bystander;
};

/* The bystander counts from before KVM switches SVM on, which rewrites the global control. */
FIXTURE_SETUP(kvm)
{
	NEED_TEST_MACHINE();
	pin(0, FIRST_CPU);
	self->bystander = open_known_set(0);
	self->spinner = start_spinner(self->bystander, SECOND_CPU);
	must(setpriority(PRIO_PROCESS, self->spinner->pid, 10));
	self->guest = shared_memory(sizeof(*self->guest));
	open_kvm();
}

FIXTURE_TEARDOWN(kvm)
{
	uint64_t turns = finish_spinner(self->spinner);

	EXPECT_KNOWN(self->bystander, SPINNER, turns);
}

/* Not inlined, so that every call runs the same instructions around the guest's. */
static __attribute__((noipa)) void count_guest(int set, int vcpu, struct guest *guest,
					       uint32_t turns)
{
	guest->turns_per_exit = turns;
	guest->turns = 0;
	reset_set(set);
	start_set(set);
	must(ioctl(vcpu, KVM_RUN, 0));
	stop_set(set);
	check(guest->turns == turns);
}

/* What TURNS more of the guest's loop in @ring add to the user and kernel instructions. */
static void count_longer_loop(struct guest *guest, int ring, int64_t added[2])
{
	int vcpu = create_vcpu(guest, ring);
	int set = on_self(OPEN_SET(0, PRESET(INSTRUCTIONS, .flags = PMC_EVENT_USER),
				   PRESET(INSTRUCTIONS, .flags = PMC_EVENT_KERNEL)));

	/* The first run starts at another instruction, and faults the guest's memory in. */
	count_guest(set, vcpu, guest, 1);
	count_guest(set, vcpu, guest, 1);
	for (int i = 0; i < 2; i++)
		added[i] = -exact_value(set, i);
	count_guest(set, vcpu, guest, 1 + TURNS);
	for (int i = 0; i < 2; i++)
		added[i] += exact_value(set, i);
}

static void *run_guest_for_ever(void *guest)
{
	int vcpu = create_vcpu(guest, USER_RING);

	for (;;)
		ioctl(vcpu, KVM_RUN, 0);
	return NULL;
}

/* The vCPU's thread enters its guest without returning to user mode, so the counters run on. */
TEST_F(kvm, a_guest_that_runs_while_a_thread_sleeps_leaves_it_nothing)
{
	int set = on_self(open_known_set(0));
	const struct pmc_page *page = map_page(set);
	uint32_t turns;

	start_thread(run_guest_for_ever, self->guest);
	wait_until(guest_turns(self->guest));
	start_set(set);
	await_page(set, page);
	reset_set(set);
	turns = guest_turns(self->guest);
	for (int i = 0; i < 20; i++) {
		usleep(5000);
		EXPECT_GT(100000, rdpmc(page->events[0].index));
	}
	EXPECT_GT(100000, exact_value(set, 0));
	EXPECT_LT(TURNS, guest_turns(self->guest) - turns);
}

static void expect_no_time_from_before(struct __test_metadata *_metadata, pid_t tid)
{
	int set = OPEN_SET(0, SOFTWARE(TASK_CLOCK));
	uint64_t start;

	pin(0, SECOND_CPU);
	usleep(300000);
	start = clock_ns(CLOCK_MONOTONIC);
	started_on(set, PMC_TARGET_THREAD, tid);
	pin(0, FIRST_CPU);
	usleep(10000);
	stop_set(set);
	EXPECT_GT(clock_ns(CLOCK_MONOTONIC) - start + 100 * NSEC_PER_MSEC, exact_value(set, 0));
}

/* A counted thread parks its counters for the vCPU's, which is not counted until much later. */
TEST_F(kvm, a_thread_that_once_followed_a_counted_one_starts_its_own_clock)
{
	pid_t tids[2];

	start_thread(run_guest_for_ever, self->guest);
	wait_until(guest_turns(self->guest));
	/* Later kernels give the guest a thread of their own, which is the third. */
	ASSERT_LE(2, list_threads(getpid(), tids, 2));
	started_on(open_known_set(0), PMC_TARGET_THREAD, 0);
	for (int i = 0; i < 4; i++)
		IN_CHILD
			expect_no_time_from_before(_metadata, tids[1]);
}

TEST_F(kvm, a_guests_user_mode_counts_as_the_threads)
{
	int64_t added[2];

	count_longer_loop(self->guest, USER_RING, added);
	EXPECT_EQ(TURN_LENGTH * TURNS, added[0]);
}

/* The host's interrupts count as kernel mode too, so that sum is not exact. */
TEST_F(kvm, a_guests_kernel_counts_as_the_threads_kernel_mode)
{
	int64_t added[2];

	count_longer_loop(self->guest, 0, added);
	EXPECT_EQ(0, added[0]);
	EXPECT_LT(TURN_LENGTH * TURNS * 9 / 10, added[1]);
}

TEST_F(kvm, a_guests_samples_fall_on_the_call_that_runs_it)
{
	struct rings rings = open_rings(open_known_set(0), SAMPLING(PERIOD, RING_SIZE));

	count_guest(on_self(rings.set), create_vcpu(self->guest, USER_RING), self->guest,
		    7 * TURNS / 2);
	drain(&rings);
	ASSERT_EQ(10, rings.samples);
	EXPECT_EQ(0, rings.kernel_addresses);
	EXPECT_BETWEEN(ADDRESS(ioctl), ADDRESS(ioctl) + 128, rings.last->head.site);
}

static pid_t spawn_guest(struct guest *guest, uint32_t turns_per_exit, int cpu)
{
	pid_t pid = fork_child();

	if (!pid) {
		int vcpu = create_vcpu(guest, USER_RING);

		pin(0, cpu);
		guest->turns_per_exit = turns_per_exit;
		for (;;)
			must(ioctl(vcpu, KVM_RUN, 0));
	}
	wait_until(guest_turns(guest));
	return pid;
}

/* Each set is the thread's only one, so the driver adds its notifier and removes it again. */
static void attach_and_detach(struct __test_metadata *_metadata, struct guest *guest, pid_t pid)
{
	uint64_t threads = driver_stat("threads");

	for (int i = 0; i < NR_ATTACHES && _metadata->passed; i++) {
		int set = started_on(open_known_set(0), PMC_TARGET_THREAD, pid);

		/* Now and then, wait to see that the notifier works. */
		if (!(i % 50)) {
			uint32_t start = guest_turns(guest);

			wait_until(guest_turns(guest) - start > 100);
			EXPECT_LE(100, exact_value(set, 1));
		}
		close(set);
	}
	EXPECT_EQ(threads, driver_stat("threads"));
	kill_and_reap(pid);
}

/* The thread spends its time in KVM's entry and exit, or preempted there by the bystander. */
TEST_F(kvm, attaching_while_a_guest_exits_all_the_time)
{
	attach_and_detach(_metadata, self->guest, spawn_guest(self->guest, 10, SECOND_CPU));
}

TEST_F(kvm, attaching_on_the_cpu_that_the_guest_runs_on)
{
	attach_and_detach(_metadata, self->guest, spawn_guest(self->guest, 10, FIRST_CPU));
}

/* With a CPU to itself the thread is never switched out, and no IPI finds it preemptible. */
TEST_F(kvm, attaching_while_a_guest_never_exits)
{
	pin(self->spinner->pid, FIRST_CPU);
	attach_and_detach(_metadata, self->guest, spawn_guest(self->guest, 0, SECOND_CPU));
}

TEST_HARNESS_MAIN
