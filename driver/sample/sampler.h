/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SAMPLER_H
#define PMC_SAMPLER_H

#include <linux/kref.h>

#include "core/context.h"
#include "ring.h"

#define PMC_PROCESS_SLOTS	256
#define PMC_MAP_REQUESTS	4

/* A sample whose process's mappings have yet to be checked for changes. */
struct pmc_map_request {
	struct callback_head work;
	struct pmc_sampler *sampler;	/* NULL while the request is free */
	u64 time;
	unsigned long address;
};

/* Caches the ids of the thread in a CPU's last sample, and whether the ring has its name. */
struct pmc_last_thread {
	u64 start_time;
	pid_t global_tid;
	pid_t tid;
	pid_t pid;
	bool named;
	char comm[TASK_COMM_LEN];
};

/**
 * struct pmc_sampler_cpu - one CPU's part of a sampler; all but @writer is the NMI's
 * @writer: its ring
 * @last: the thread of its last sample
 * @starving_stride: the longest stride that has kept this CPU from its interrupts
 * @map_key: a hash of the thread's fault counts and code size at the last map request
 * @map_time: when that was
 * @map_address: the address of the sample that made it
 * @map_task: its thread, only ever compared
 * @map_work: runs after the NMI, and fills in one of @map_requests
 * @map_requests: each is in one task's list of work
 * @sampler: to which this belongs
 */
struct pmc_sampler_cpu {
	struct pmc_ring_writer writer;
	struct pmc_last_thread last;
	s64 starving_stride;
	u64 map_key;
	u64 map_time;
	unsigned long map_address;
	struct task_struct *map_task;
	struct irq_work map_work;
	struct pmc_map_request map_requests[PMC_MAP_REQUESTS];
	struct pmc_sampler *sampler;
};

/**
 * struct pmc_sampler - where a set's samples go
 * @refcount: the set's, and one for each map request
 * @set: whose pollers to wake; NULL once it is closed
 * @pid_ns: in which records give their ids
 * @period: events from one sample to the next
 * @event: the sampled event's index
 * @callers: samples carry call chains
 * @kernel_mode: they may hold kernel addresses
 * @rings: all the CPUs' rings, as mapped
 * @rings_size: in bytes
 * @cpus: the writers
 * @processes: hashes of the mappings that were last recorded; a race only
 *	makes them be recorded again
 */
struct pmc_sampler {
	struct kref refcount;
	struct pmc_set __rcu *set;
	struct pid_namespace *pid_ns;
	u64 period;
	unsigned int event;
	bool callers;
	bool kernel_mode;
	void *rings;
	size_t rings_size;
	struct pmc_sampler_cpu __percpu *cpus;
	struct {
		u64 quick_hash;
		u64 full_hash;
	} processes[PMC_PROCESS_SLOTS];
};

int pmc_sampler_add(struct pmc_set *set, struct pmc_sampling *request);
void pmc_sampler_close(struct pmc_set *set);
void pmc_sampler_put(struct pmc_sampler *sampler);
bool pmc_sampler_wants_reader(const struct pmc_sampler *sampler);

/* These use this CPU's ring, so preemption is off. */
bool pmc_sampler_write(struct pmc_sampler *sampler, struct pmc_record *record);
bool pmc_sampler_write_other(struct pmc_sampler *sampler, struct pmc_record *record);
void pmc_sampler_record_fork(struct pmc_sampler *sampler, struct task_struct *child);
void pmc_sampler_record_exec(struct pmc_sampler *sampler);

#endif /* PMC_SAMPLER_H */
