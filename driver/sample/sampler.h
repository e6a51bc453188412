/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SAMPLER_H
#define PMC_SAMPLER_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/rbtree.h>

#include "core/context.h"
#include "ring.h"

#define PMC_PROCESS_SLOTS	256
#define PMC_MAP_REQUESTS	4

/* A sample whose process's mappings have yet to be checked for changes. */
struct pmc_map_sample {
	u64 time;
	unsigned long address;
	u64 tlb_generation;
	u32 epoch;
	pid_t pid;
};

struct pmc_map_request {
	struct callback_head work;
	struct pmc_sampler *sampler;	/* NULL while the request is free */
	struct pmc_map_sample sample;
};

/**
 * struct pmc_known_maps - the executable mappings that were last seen in a process
 * @mutex: nests inside the process's mmap_lock. The NMI reads @program, @displaced
 *	and @tlb_generation without it.
 * @tree: the mappings, by address
 * @gone: those that the records still have, although they are unmapped
 * @time: of the latest list or changes in the records
 * @quick_hash: of what can be seen of the mappings without looking them up
 * @program: tells the process's address space from others that use this slot
 * @displaced: a bit, chosen by a hash, for each earlier @program
 * @tlb_generation: of that address space when it was last checked
 * @epoch: the sampler's @map_epoch at that time
 * @nr_listed: how many in @tree belong in the records
 * @changed: the records are behind @tree
 * @has_base: they hold something of this process for changes to build on
 */
struct pmc_known_maps {
	struct mutex mutex;	/* protects the rest */
	struct rb_root tree;
	struct list_head gone;
	u64 time;
	u64 quick_hash;
	u64 program;
	u64 displaced;
	u64 tlb_generation;
	u32 epoch;
	unsigned int nr_listed;
	bool changed;
	bool has_base;
};

/* Caches the ids of the thread in a CPU's last sample, and whether the ring has its name. */
struct pmc_last_thread {
	u64 start_time;
	u64 migrations;
	pid_t global_tid;
	pid_t tid;
	pid_t pid;
	bool named;
	char comm[TASK_COMM_LEN];
};

/**
 * struct pmc_sampler_cpu - one CPU's part of a sampler, used there without a lock
 * @writer: its ring
 * @pages: behind the ring's records and room for a snapshot, or NULL until the CPU has been
 *	online; set once
 * @last: the thread of its last sample
 * @region: the last that its ring has a record of
 * @starving_stride: the longest stride that has kept this CPU from its interrupts
 * @map_key: a hash of all that shows a change of mappings, as of @map_sample
 * @map_sample: the last sample that asked for them to be checked
 * @map_task: its thread, only ever compared
 * @map_work: runs after the NMI, and fills in one of @map_requests
 * @map_requests: each is in one task's list of work
 * @sampler: to which this belongs
 */
struct pmc_sampler_cpu {
	struct pmc_ring_writer writer;
	struct pmc_ring_pages *pages;
	struct pmc_last_thread last;
	u64 region;
	s64 starving_stride;
	u64 map_key;
	struct pmc_map_sample map_sample;
	struct task_struct *map_task;
	struct irq_work map_work;
	struct pmc_map_request map_requests[PMC_MAP_REQUESTS];
	struct pmc_sampler *sampler;
};

/**
 * struct pmc_sampler - where a set's samples go
 * @refcount: the set's, and one for each map request
 * @node: in the list of all samplers, for hotplug
 * @set: whose pollers to wake; NULL once it is closed
 * @pid_ns: in which records give their ids
 * @quota: the set's, which pays for this and the known mappings; holds a reference
 * @period: events from one sample to the next; 1 when sampling at a rate
 * @interval_ns: the time between samples at that rate, or 0
 * @last_stride: the latest stride of any context at that rate
 * @stack_size: the most bytes of stack in a snapshot, or 0 to take none
 * @event: the sampled event's index
 * @callers: samples carry call chains
 * @frame_pointers: those go on in user space
 * @kernel_mode: they may hold kernel addresses
 * @outsiders: tasks outside @pid_ns get ids of their own
 * @map_changes: long lists of mappings are recorded by their changes
 * @headers: a page for each CPU's struct pmc_ring
 * @rings_size: of the mapping of all the rings, in bytes
 * @cpus: the writers
 * @map_epoch: incremented to have the records confirm every process's mappings again
 * @processes: by process id; two that share a slot are recorded more often
 */
struct pmc_sampler {
	struct kref refcount;
	struct list_head node;
	struct pmc_set __rcu *set;
	struct pid_namespace *pid_ns;
	struct pmc_quota *quota;
	u64 period;
	u32 interval_ns;
	u32 last_stride;
	u32 stack_size;
	unsigned int event;
	bool callers;
	bool frame_pointers;
	bool kernel_mode;
	bool outsiders;
	bool map_changes;
	void *headers;
	size_t rings_size;
	struct pmc_sampler_cpu __percpu *cpus;
	atomic_t map_epoch;
	struct pmc_known_maps processes[PMC_PROCESS_SLOTS];
};

int pmc_sampler_add(struct pmc_set *set, struct pmc_sampling *request);
void pmc_sampler_close(struct pmc_set *set);
void pmc_sampler_put(struct pmc_sampler *sampler);
struct page *pmc_sampler_page(struct pmc_sampler *sampler, size_t offset);
void pmc_samplers_add_cpu(int cpu);
bool pmc_sampler_wants_reader(const struct pmc_sampler *sampler);
pid_t pmc_sampler_id(const struct pmc_sampler *sampler, struct task_struct *task,
		     enum pid_type type);

/* These use this CPU's ring, so preemption is off. */
struct pmc_record_snapshot *pmc_sampler_snapshot(struct pmc_sampler *sampler);
bool pmc_sampler_write(struct pmc_sampler *sampler, struct pmc_record *record,
		       struct pmc_record *snapshot);
bool pmc_sampler_write_other(struct pmc_sampler *sampler, struct pmc_record *record);
void pmc_sampler_record_fork(struct pmc_sampler *sampler, struct task_struct *child);
void pmc_sampler_record_exec(struct pmc_sampler *sampler);

#endif /* PMC_SAMPLER_H */
