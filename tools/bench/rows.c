// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "rows.h"

#define NO_PERF		(1U << PERF)
#define NO_PAPI		(1U << PAPI)
#define INHERITED	{ .nr_events = USUAL_EVENTS, .inherit = true }
#define IN_CGROUP	{ .nr_events = USUAL_EVENTS, .cgroup = true }
#define BUDGET(ratio, wrmsr, rdpmc) .least_ratio = ratio, .most_wrmsr = wrmsr, .most_rdpmc = rdpmc
#define MAPPED(count)	{ .nr_events = (count), .mapped = true }

static const struct scenario plain = { .request.nr_events = USUAL_EVENTS };
static const struct scenario apart = { .request.nr_events = USUAL_EVENTS, .partner_process = true };
static const struct scenario mapped = { .request = MAPPED(USUAL_EVENTS) };
static const struct scenario idle = { .request.nr_events = USUAL_EVENTS, .subject = NOTHING };
static const struct scenario regions = { .request.nr_events = USUAL_EVENTS, .subject = NOTHING };
static const struct scenario claimed = { .request.nr_events = USUAL_EVENTS, .subject = OTHER_TASK };
static const struct scenario claimed_mapped = { .request = MAPPED(USUAL_EVENTS),
						.subject = OTHER_TASK };
static const struct scenario inherited = { .request = INHERITED };
static const struct scenario pair = { .request = INHERITED, .subject = PAIR };
static const struct scenario sampled = { .request = { .nr_events = 1, .sample = true } };
static const struct scenario events_1 = { .request.nr_events = 1 };
static const struct scenario events_6 = { .request.nr_events = MAX_EVENTS };
static const struct scenario mapped_1 = { .request = MAPPED(1) };
static const struct scenario mapped_6 = { .request = MAPPED(MAX_EVENTS) };
static const struct scenario threads_100 = { .request = INHERITED, .sleepers = 99 };
static const struct scenario threads_10000 = { .request = INHERITED, .sleepers = 9999 };
static const struct scenario cpus_2 = { .request = INHERITED, .spinners = 1 };
static const struct scenario cpus_4 = { .request = INHERITED, .spinners = 3 };
static const struct scenario cpus_8 = { .request = INHERITED, .spinners = 7 };
static const struct scenario cgroup = { .request = IN_CGROUP };
static const struct scenario cgroup_apart = { .request = IN_CGROUP, .partner_process = true };
static const struct scenario other_cgroup = { .request = IN_CGROUP, .subject = OTHER_TASK };
static const struct scenario faults = {
	.request = { .nr_events = 1, .faults = true }, .subject = OTHER_TASK,
};

static const struct scenario idle_cpus = {
	.request.nr_events = USUAL_EVENTS, .subject = NOTHING, .idle_cpus = 1,
};

#define GROWTH(scenario, name, text) \
	{ "switch-" name, "Switch, " text, &switch_out_and_in, scenario, .without = NO_PAPI }, \
	{ "start-stop-" name, "Start and stop, " text, &start_and_stop, scenario, \
	  .without = NO_PAPI }, \
	{ "read-" name, "Read, " text, &read_by_call, scenario, .without = NO_PAPI }

const struct row rows[] = {
	{ "switch-process", "Switch to another process and back", &switch_out_and_in, &apart,
	  BUDGET(9, 6, 8) },
	{ "switch", "Switch out and in", &switch_out_and_in, &plain, BUDGET(7, 6, 8) },
	{ "switch-idle", "Block, idle and resume", &block_and_resume, &plain, BUDGET(12, 0, 8) },
	{ "start-stop", "Start and stop", &start_and_stop, &plain, BUDGET(5, 0, 8) },
	{ "read", "Read by system call", &read_by_call, &plain, .without = NO_PAPI,
	  BUDGET(2, 0, 4) },
	{ "read-user", "Read in user space", &read_in_user_space, &mapped, .rival = PAPI,
	  .most = 80 },
	{ "read-inline", "Read in line", &read_four_in_line, &mapped, .without = NO_PAPI,
	  .least_ratio = 1.1 },
	{ "switch-mapped", "Switch out and in, mapped", &switch_out_and_in, &mapped,
	  BUDGET(7, 6, 8) },
	{ "start-stop-mapped", "Start and stop, mapped", &start_and_stop, &mapped,
	  BUDGET(5, 0, 8) },
	{ "region", "Region begin and end", &mark_region, &regions, .without = NO_PERF,
	  .rival = PAPI, .least_ratio = 12 },
	{ "bystander", "Switch of uncounted threads", &one_switch, &claimed, .most = 10 },
	{ "open", "Open and close", &open_and_close, &claimed, .least_ratio = 2 },
	{ "open-mapped", "Open and close, mapped", &open_and_close, &claimed_mapped,
	  .least_ratio = 2 },
	{ "fork", "Fork and exit of a child", &fork_and_exit, &inherited, .least_ratio = 4 },
	{ "memory", "Kernel memory of a thread", &add_thread, &inherited,
	  .figure = BYTES, .most = 1024 },
	{ "sample", "One sample", &take_sample, &sampled, .least_ratio = 2.2 },
	{ "stat", "Whole stat", &whole_stat, &idle, .without = NO_PAPI, .least_ratio = 10 },

	{ "first-open", "First open and last close", &first_open, &idle, .without = NO_PAPI },
	{ "switch-inherited", "Switch within a counted process", &one_switch, &pair,
	  .without = NO_PAPI, BUDGET(0.91, 0, 4) },
	{ "switch-cgroup", "Switch out of a cgroup and back", &switch_out_and_in, &cgroup_apart,
	  .without = NO_PAPI },
	{ "switch-in-cgroup", "Switch within a cgroup", &one_switch, &cgroup, .without = NO_PAPI },
	{ "bystander-cgroup", "Switch outside a counted cgroup", &one_switch, &other_cgroup,
	  .without = NO_PAPI },
	{ "bystander-cgroup-fork", "Fork and exit outside a counted cgroup", &fork_and_exit,
	  &other_cgroup, .without = NO_PAPI },

	GROWTH(&events_1, "1-event", "1 event"),
	{ "read-user-1-event", "Read in user space, 1 event", &read_in_user_space, &mapped_1,
	  .rival = PERF },
	{ "read-inline-1-event", "Read in line, 1 event", &read_one_in_line, &mapped_1,
	  .without = NO_PAPI, .least_ratio = 1.1 },
	GROWTH(&events_6, "6-events", "6 events"),
	{ "read-user-6-events", "Read in user space, 6 events", &read_in_user_space, &mapped_6,
	  .without = NO_PAPI },
	GROWTH(&threads_100, "100-threads", "100 threads"),
	GROWTH(&threads_10000, "10000-threads", "10,000 threads"),
	{ "first-read-10000-threads", "Read after 10,000 threads have run", &first_read,
	  &threads_10000, .without = NO_PAPI },
	GROWTH(&cpus_2, "2-cpus", "2 CPUs"),
	GROWTH(&cpus_4, "4-cpus", "4 CPUs"),
	GROWTH(&cpus_8, "8-cpus", "8 CPUs"),

	{ "first-open-smp", "First open, several CPUs", &first_open, &idle_cpus,
	  .without = NO_PAPI },
	{ "stat-clock", "Whole stat, by the clock", &whole_stat, &idle_cpus, .figure = NANOSECONDS,
	  .without = NO_PAPI, .least_ratio = 1 },

	/* This comes last, because its probes linger and would add to the rows after it. */
	{ "bystander-fault", "Page fault of an uncounted thread", &take_fault, &faults,
	  .without = NO_PAPI },
};

const size_t nr_rows = ARRAY_SIZE(rows);

const char *row_unit(const struct row *row)
{
	if (row->figure == WORK)
		return in_test_machine() ? "instructions" : "ticks";
	return row->figure == BYTES ? "bytes" : "ns";
}

enum peer_id row_rival(const struct row *row)
{
	return row->rival ?: PERF;
}

/* Less than one instruction, tick or byte is no basis for a ratio. */
double result_ratio(const struct result *result)
{
	double ours = result->costs[PMC].of[result->row->figure];
	double theirs = result->costs[row_rival(result->row)].of[result->row->figure];

	return ours >= 1 && theirs >= 1 ? theirs / ours : NAN;
}

/* The targets for work are in instructions, and say nothing of ticks. */
enum verdict result_verdict(const struct result *result)
{
	const struct row *row = result->row;
	const double *ours = result->costs[PMC].of;
	const double *theirs = result->costs[row_rival(row)].of;

	if (!(row->least_ratio || row->most) || (row->figure == WORK && !in_test_machine()))
		return NO_VERDICT;
	if (isnan(ours[row->figure]) || (row->least_ratio && isnan(theirs[row->figure])))
		return NO_VERDICT;
	if (row->most_rdpmc &&
	    (round(ours[WRMSR]) > row->most_wrmsr || round(ours[RDPMC]) > row->most_rdpmc))
		return MISSED;
	if (row->most)
		return round(ours[row->figure]) <= row->most ? MET : MISSED;
	return result_ratio(result) >= row->least_ratio ? MET : MISSED;
}
