/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways to count that are compared. Every function ends the process if it fails. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "util.h"

#define USUAL_EVENTS	4
#define MAX_EVENTS	6	/* all that Zen 4 has, and one short of Skylake's */
#define SAMPLE_PERIOD	1000000	/* instructions */
#define RING_SIZE	(16 * PAGE_SIZE)

/* In the order of measurement: pmc is last, so that the others run without its module. */
enum peer_id { NOBODY, PERF, PAPI, PMC, NR_PEERS };

/**
 * struct request - what to count, always in user mode
 * @nr_events: this many of instructions, cycles, branches, branch misses, cache
 *	misses and cache references
 * @pid: the thread, or 0 for the caller
 * @mapped: allow reads without a system call
 * @inherit: count later threads and children too
 * @cgroup: count the benchmark's cgroup in place of a thread
 * @faults: count page faults in place of the events
 * @sample: take a sample every SAMPLE_PERIOD of the first event
 */
struct request {
	unsigned int nr_events;
	pid_t pid;
	bool mapped;
	bool inherit;
	bool cgroup;
	bool faults;
	bool sample;
};

/* Each peer has its own. */
struct counters;

/**
 * struct peer - one way to count
 * @name: for people and for JSON
 * @prepare: do what a program does once, however often it opens the request
 * @open: make stopped counters
 * @close: free them
 * @start: start them
 * @stop: stop them
 * @read: get the totals by a system call, or as the peer likes if it has no choice
 * @read_mapped: get them without one
 * @read_one: the same in line, by code that is compiled for one event
 * @read_four: likewise, for four
 * @instructions: the first event's total, to show that it was really counted
 * @samples: how many samples were taken
 * @open_regions: have regions collected
 * @region: begin and end an empty region
 * @stat: the program whose stat command counts another
 */
struct peer {
	const char *name;
	void (*prepare)(const struct request *request);
	struct counters *(*open)(const struct request *request);
	void (*close)(struct counters *counters);
	void (*start)(struct counters *counters);
	void (*stop)(struct counters *counters);
	void (*read)(struct counters *counters);
	void (*read_mapped)(struct counters *counters);
	void (*read_one)(struct counters *counters);
	void (*read_four)(struct counters *counters);
	uint64_t (*instructions)(struct counters *counters);
	uint64_t (*samples)(struct counters *counters);
	void (*open_regions)(void);
	void (*region)(void);
	const char *(*stat)(void);
};

extern const char region_name[];
extern const struct peer nobody_peer, perf_peer, papi_peer, pmc_peer;
extern const struct peer *const peers[NR_PEERS];

/* The first events, in the syntax that perf and libpmc share. */
char *event_list(unsigned int nr_events);

#endif
