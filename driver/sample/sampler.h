/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SAMPLER_H
#define PMC_SAMPLER_H

#include <linux/kref.h>

#include "core/context.h"
#include "ring.h"

#define PMC_PROCESS_SLOTS	256
#define PMC_MAP_REQUESTS	4

/* A sample that is waiting for its process's mappings to be looked at. */
struct pmc_map_request {
	struct callback_head work;
	struct pmc_sampler *sampler;	/* NULL while the request is free */
	u64 time;
	unsigned long address;
};

/* The thread of a CPU's last sample. Its ids are slow to look up, and its name is in the ring. */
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
 * @last: see above
 * @starving_stride: the longest stride that has kept this CPU from its interrupts
 * @map_key: what could be seen of the mappings when they were last asked for
 * @map_time: when that was
 * @map_address: the sample that asked
 * @map_task: its thread, only ever compared
 * @map_work: takes that over from the NMI, and fills in one of @map_requests
 * @map_requests: each is in one task's list of work
 * @sampler: the whole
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
 * @references: the set's, and one for each map request
 * @ledger: whose pollers to wake; NULL once it is closed
 * @pid_ns: in which records give their ids
 * @period: events from one sample to the next
 * @line: the sampled event
 * @callers: samples carry call chains
 * @kernel_mode: they may hold kernel addresses
 * @rings: all the CPUs' rings, as mapped
 * @rings_size: in bytes
 * @cpus: the writers
 * @processes: hashes of the mappings that were last recorded; races cost a repeat
 */
struct pmc_sampler {
	struct kref references;
	struct pmc_ledger __rcu *ledger;
	struct pid_namespace *pid_ns;
	u64 period;
	unsigned int line;
	bool callers;
	bool kernel_mode;
	void *rings;
	size_t rings_size;
	struct pmc_sampler_cpu __percpu *cpus;
	struct {
		u64 glance;
		u64 digest;
	} processes[PMC_PROCESS_SLOTS];
};

int pmc_sampler_add(struct pmc_ledger *ledger, struct pmc_sampling *request,
		    void (*map_work)(struct irq_work *));
void pmc_sampler_close(struct pmc_ledger *ledger);
void pmc_sampler_put(struct pmc_sampler *sampler);
bool pmc_sampler_wants_reader(const struct pmc_sampler *sampler);

/* These use this CPU's ring, so preemption is off. */
bool pmc_sampler_write(struct pmc_sampler *sampler, struct pmc_record *record);
bool pmc_sampler_note(struct pmc_sampler *sampler, struct pmc_record *record);
void pmc_sampler_note_fork(struct pmc_sampler *sampler, struct task_struct *child);
void pmc_sampler_note_exec(struct pmc_sampler *sampler);

#endif /* PMC_SAMPLER_H */
