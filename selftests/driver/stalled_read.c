// SPDX-License-Identifier: GPL-2.0-only
/* A read holds its set while it writes to user memory, whose page fault can stall for any time. */
#include <fcntl.h>
#include <glob.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <linux/userfaultfd.h>

#include "../support/test.h"

#define WAIT_SECONDS	20

/* A child whose read of @set stalls until it is killed. */
static pid_t spawn_stalled_reader(int set)
{
	pid_t pid = fork_child();

	if (!pid) {
		void *page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		struct pmc_totals totals = totals_request(page, 2);
		int faults = must(syscall(SYS_userfaultfd, 0));
		struct uffdio_api api = { .api = UFFD_API };
		struct uffdio_register range = {
			.range = { ADDRESS(page), PAGE_BYTES },
			.mode = UFFDIO_REGISTER_MODE_MISSING,
		};

		must(ioctl(faults, UFFDIO_API, &api));
		must(ioctl(faults, UFFDIO_REGISTER, &range));
		_exit(try_ioctl(set, PMC_IOC_READ, &totals));
	}
	wait_until(strstr(read_text("/proc/%d/stack", pid), "handle_userfault"));
	return pid;
}

static pid_t spawn_waiting_reader(int set)
{
	pid_t pid = fork_child();

	if (!pid)
		_exit(reading_of(set, 0).status);
	wait_until(has_exited(pid) || strstr(read_text("/proc/%d/stack", pid), "[pmc]"));
	return pid;
}

static unsigned int nr_tasks_in_driver(void)
{
	unsigned int count = 0;
	glob_t stacks;

	check(!glob("/proc/[0-9]*/stack", 0, NULL, &stacks));
	for (char **path = stacks.gl_pathv; *path; path++) {
		char stack[PAGE_BYTES] = "";
		int fd = open(*path, O_RDONLY);

		count += read(fd, stack, sizeof(stack) - 1) > 0 && strstr(stack, "[pmc]");
		close(fd);
	}
	globfree(&stacks);
	return count;
}

TEST(another_reader_waits_and_can_be_killed)
{
	int set = on_self(open_known_set(0));
	pid_t stalled, waiting;

	count_window(set, TURNS);
	stalled = spawn_stalled_reader(set);
	kill_and_reap(spawn_waiting_reader(set));
	waiting = spawn_waiting_reader(set);
	usleep(100000);
	EXPECT_FALSE(has_exited(waiting));
	kill_and_reap(stalled);
	reap(waiting);
}

TEST(the_sets_files_do_not_wait)
{
	int set = on_self(open_set(named("stalled", KNOWN_CONFIG(0))));
	pid_t stalled;

	count_window(set, TURNS);
	stalled = spawn_stalled_reader(set);
	alarm(WAIT_SECONDS);
	EXPECT_EQ(WINDOW_INSTRUCTIONS(TURNS),
		  read_number(PMC_SYSFS "sets/stalled/counts/instructions"));
	EXPECT_EQ(0, try_read(PMC_SYSFS "sets/stalled/readings"));
	kill_and_reap(stalled);
}

TEST(no_worker_waits_to_give_a_sealed_sets_counters_back)
{
	struct gated gated = spawn_gated(1, TURNS);
	int set = started_on(open_known_set(0), PMC_TARGET_PROCESS, gated.pid);
	pid_t stalled;

	ASSERT_EQ(0, try_ioctl(set, PMC_IOC_SEAL, NULL));
	stalled = spawn_stalled_reader(set);
	finish_gated(gated);
	usleep(100000);
	wait_until(nr_tasks_in_driver() == 1);
	kill_and_reap(stalled);
	wait_until(!strcmp(read_text(PMC_SYSFS "pmu/state"), "free"));
}

TEST_HARNESS_MAIN
