// SPDX-License-Identifier: GPL-2.0-only
/* The totals of each thread, and the queue of those that have exited. */
#include <poll.h>
#include <sys/epoll.h>

#include "../support/test.h"

static int open_recording_set(unsigned int records)
{
	return on_commands(open_set(with_exit_records(records, KNOWN_CONFIG(0))));
}

TEST(live_threads_have_their_ids_and_name)
{
	static const char comm[PMC_COMM_SIZE] = "threads";
	struct gated program = spawn_gated(3, TURNS);
	int set = started_on(open_known_set(0), PMC_TARGET_PROCESS, program.pid);
	struct table table = read_rows(set, 0);
	unsigned int seen = 0;
	pid_t tids[3];

	list_threads(program.pid, tids, 3);
	ASSERT_EQ(3, table.nr_rows);
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(0, table.rows[i].flags);
		EXPECT_EQ(-1, table.rows[i].cpu);
		EXPECT_EQ(program.pid, table.rows[i].pid);
		EXPECT_EQ(0, memcmp(comm, table.rows[i].comm, sizeof(comm)));
		EXPECT_EXACT(0, table.readings[2 * i]);
		for (int j = 0; j < 3; j++)
			seen |= (table.rows[i].tid == tids[j]) << j;
	}
	EXPECT_EQ(7, seen);
	finish_gated(program);
}

TEST(exited_threads_come_first_in_the_order_of_their_exit)
{
	int set = open_recording_set(8);
	struct gated live = spawn_gated(1, 1), older = spawn_gated(1, 2000);
	pid_t younger = spawn_loop(1000);
	struct table table;

	reap(younger);
	finish_gated(older);
	table = read_rows(set, 0);
	ASSERT_EQ(3, table.nr_rows);
	EXPECT_EQ(0, table.lost);

	EXPECT_EQ(younger, table.rows[0].tid);
	EXPECT_EQ(PMC_ROW_EXITED, table.rows[0].flags);
	EXPECT_STREQ("loop", table.rows[0].comm);
	EXPECT_EXACT(LOOP_INSTRUCTIONS(1000), table.readings[0]);
	EXPECT_EXACT(LOOP_BRANCHES(1000), table.readings[1]);

	EXPECT_EQ(older.pid, table.rows[1].tid);
	EXPECT_EXACT(THREADS_INSTRUCTIONS(1, 2000), table.readings[2]);

	EXPECT_EQ(live.pid, table.rows[2].tid);
	EXPECT_EQ(0, table.rows[2].flags);
	EXPECT_EQ(exact_value(set, 0),
		  table.readings[0].value + table.readings[2].value + table.readings[4].value);
	finish_gated(live);
}

TEST(a_serial_lasts_through_exit_and_is_never_reused)
{
	int set = open_recording_set(1);
	uint64_t serials[4];

	for (int i = 0; i < ARRAY_SIZE(serials); i++) {
		struct gated program = spawn_gated(1, 1);

		serials[i] = read_rows(set, 0).rows[0].serial;
		finish_gated(program);
		EXPECT_EQ(serials[i], read_rows(set, 0).rows[0].serial);
		for (int j = 0; j < i; j++)
			EXPECT_NE(serials[j], serials[i]);
		reset_set(set);
	}
}

TEST(a_full_queue_counts_its_losses_and_the_totals_lose_nothing)
{
	uint64_t lost = driver_stat("lost_exit_records");
	int set = open_recording_set(3);
	struct table table;

	run_forks(9, 1000);
	table = read_rows(set, 0);
	ASSERT_EQ(3, table.nr_rows);
	EXPECT_EQ(7, table.lost);
	EXPECT_EQ(lost + 7, driver_stat("lost_exit_records"));
	EXPECT_EXACT(CHILD_INSTRUCTIONS(1000), table.readings[4]);
	EXPECT_KNOWN(set, FORKS, 9, 1000);

	reset_set(set);
	table = read_rows(set, 0);
	EXPECT_EQ(0, table.nr_rows);
	EXPECT_EQ(0, table.lost);
}

TEST(consuming_makes_room_and_leaves_the_totals)
{
	int set = open_recording_set(1);

	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(0, poll_now(set));
		run_loop(1000);
		EXPECT_EQ(POLLIN, poll_now(set));
		EXPECT_EQ(1, read_rows(set, 0).nr_rows);
		EXPECT_EQ(1, read_rows(set, PMC_ROWS_CONSUME).nr_rows);
		EXPECT_EQ(0, read_rows(set, 0).nr_rows);
	}
	EXPECT_EQ(0, read_rows(set, 0).lost);
	EXPECT_EXACT(3 * LOOP_INSTRUCTIONS(1000), reading_of(set, 0));
}

TEST(a_failed_read_consumes_nothing)
{
	struct pmc_reading readings[4];
	struct pmc_row rows[2];
	struct pmc_rows request = rows_request(rows, readings, 1);
	int set = open_recording_set(2);

	run_forks(1, 1000);
	request.flags = PMC_ROWS_CONSUME;
	EXPECT_EQ(ENOSPC, try_ioctl(set, PMC_IOC_READ_ROWS, &request));
	EXPECT_EQ(2, request.nr_rows);
	request.readings = 0;
	EXPECT_EQ(EFAULT, try_ioctl(set, PMC_IOC_READ_ROWS, &request));
	EXPECT_EQ(2, read_rows(set, 0).nr_rows);
}

TEST(an_exit_wakes_a_poller)
{
	struct gated program = spawn_gated(1, MANY_TURNS);
	struct pollfd entry = { .fd = open_known_set(0) };

	started_on(entry.fd, PMC_TARGET_PROCESS, program.pid);
	open_gate(program);
	EXPECT_EQ(1, poll(&entry, 1, -1));
	EXPECT_EQ(POLLHUP, entry.revents);
	EXPECT_KNOWN(entry.fd, GATED, MANY_TURNS);
	reap(program.pid);
}

TEST(a_descriptor_that_joined_an_epoll_set_before_it_was_configured_wakes_it)
{
	struct gated program = spawn_gated(1, 1000);
	struct epoll_event event = { .events = EPOLLIN };
	int fd = open_device(), epoll = must(epoll_create1(0));

	must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event));
	ASSERT_EQ(0, try_configure(fd, KNOWN_CONFIG(0)).error);
	started_on(fd, PMC_TARGET_PROCESS, program.pid);
	EXPECT_EQ(0, epoll_wait(epoll, &event, 1, 0));

	open_gate(program);
	reap(program.pid);
	EXPECT_EQ(1, epoll_wait(epoll, &event, 1, 10000));
	EXPECT_EQ(EPOLLHUP, event.events);
}

TEST_HARNESS_MAIN
