/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_CONTEXT_H
#define PMC_CONTEXT_H

#include "set.h"
#include "target.h"

/* Where one event of a context stands in its target's plan. */
enum pmc_placement {
	PMC_PLACED,		/* it has its counters, or needs none */
	PMC_WAITING,		/* it is rotated out */
	PMC_ELSEWHERE,		/* this core type lacks it */
};

/**
 * struct pmc_entry - one event of a context
 * @total: what has been credited to it
 * @slots: it grows by the target's count in the first slot, plus that in the second
 * @extra: its extra register, if it needs one
 * @subtract: the second is subtracted instead
 * @placement: an enum pmc_placement; @slots mean something only when placed
 */
struct pmc_entry {
	struct pmc_total total;
	u8 slots[PMC_MAX_TERMS];
	u8 extra;
	bool subtract;
	u8 placement;
};

/**
 * struct pmc_context - one set on one target
 * @set: owns it
 * @target: NULL once it has left; changed under both locks
 * @set_node: in the set's provisional contexts, then in its contexts, then perhaps in its exits
 * @target_node: in the target's contexts
 * @awake_node: in the set's awake contexts, or empty; that changes under the target's lock
 * @rcu: takes the place of @awake_node when the context is freed
 * @row: its serial and CPU; a thread's ids are filled in when it exits
 * @enabled_ns: how long the target ran while this did
 * @generation: the last of the set's resets that was applied
 * @reserved: counters and extra registers that no other context on the target may take
 * @incomplete: why it left before its thread exited, or PMC_REASON_NONE
 * @running: the target's slots are credited to it. After pmc_fast_stop() that
 *	lasts until the next sync, though the target is not active.
 * @wanted: what @running is about to become
 * @planned: the target's program includes it
 * @provisional: its attach may yet fail; changed under both locks
 * @dormant: it waits for its thread's exec, or for its CPU to come online
 * @leaving: it is about to be taken off its target
 * @inherit: children get a copy
 * @privileged: it was attached with CAP_PERFMON
 * @usual_slots: it has the slots that pmc_plan_alone() gave its set
 * @entries: one for each event of the set; a struct pmc_period follows if it samples
 */
struct pmc_context {
	struct pmc_set *set;
	struct pmc_target *target;
	struct list_head set_node;
	struct list_head target_node;
	union {
		struct list_head awake_node;
		struct rcu_head rcu;
	};
	struct pmc_row row;
	u64 enabled_ns;
	u32 generation;
	pmc_counters_t reserved;
	u8 incomplete;
	bool running;
	bool wanted;
	bool planned;
	bool provisional;
	bool dormant;
	bool leaving;
	/* These are constant once it has joined its target. */
	bool inherit : 1;
	bool privileged : 1;
	bool usual_slots : 1;
	struct pmc_entry entries[];
};

/**
 * struct pmc_period - how far a context is from its next sample
 * @count: of the sampled event up to the last save; a reset leaves it alone
 * @accounted: the part of it whose periods have been sampled or given up
 * @throttle_shift: the rate limit allows one sample in 2^throttle_shift periods
 * @stride: when sampling at a rate, the events from the last sample to the next; else 0
 * @clock: then also the running time since that sample, less the present time while loaded
 */
struct pmc_period {
	u64 count;
	u64 accounted;
	unsigned int throttle_shift;
	u64 stride;
	u64 clock;
};

/**
 * struct pmc_context_request - a context that an attach wants to add
 * @inherit: as in struct pmc_context
 * @from_exec: it starts dormant
 * @privileged: as in struct pmc_context
 * @cpu: the target, or -1 for a thread
 * @available: the counters that sets of the other scope leave
 * @reserved: out: the counters that it took
 * @unplaced: out: for -EBUSY, the event that found no counter
 */
struct pmc_context_request {
	bool inherit;
	bool from_exec;
	bool privileged;
	int cpu;
	pmc_counters_t available;
	pmc_counters_t reserved;
	int unplaced;
};

#define pmc_for_each_context(context, target) \
	list_for_each_entry(context, &(target)->contexts, target_node)

#define pmc_first_context(target) \
	list_first_entry(&(target)->contexts, struct pmc_context, target_node)

static inline size_t pmc_context_size(const struct pmc_set *set)
{
	return sizeof(struct pmc_context) + set->nr_events * sizeof(struct pmc_entry) +
	       (set->sampler ? sizeof(struct pmc_period) : 0);
}

static inline struct pmc_period *pmc_context_period(struct pmc_context *context)
{
	return (struct pmc_period *)&context->entries[context->set->nr_events];
}

static inline bool pmc_context_should_run(const struct pmc_context *context)
{
	return READ_ONCE(context->set->running) && !context->provisional &&
	       !context->dormant && !context->leaving;
}

/*
 * Whether @context's totals are free of foreign writes, as far as any check has
 * found. This is for callers that do not hold the set's lock.
 */
static inline bool pmc_context_valid(const struct pmc_context *context)
{
	const struct pmc_set *set = context->set;

	if (READ_ONCE(set->invalid) ||
	    READ_ONCE(set->foreign_writes) != atomic64_read(&pmc_foreign_writes))
		return false;

	/*
	 * Pairs with zero_contexts(). A reset clears the two fields above before it
	 * zeroes this context, so the totals are valid only once that has happened.
	 */
	smp_rmb();
	return context->generation == READ_ONCE(set->generation);
}

/* These need the target's lock. */
void pmc_context_credit(struct pmc_context *context, const u64 *counts);
bool pmc_context_has_gaps(const struct pmc_context *context);
void pmc_context_zero(struct pmc_context *context);
void pmc_context_wake(struct pmc_context *context);

/* These need the set's lock, and the first needs the target's too. */
void pmc_context_doze(struct pmc_context *context);
void pmc_context_identify(const struct pmc_context *context, struct pmc_row *row);

/* The set's mutex serialises these. */
int pmc_context_add(struct pmc_set *set, struct pmc_target *target,
		    struct pmc_context_request *request);
bool pmc_contexts_commit(struct pmc_set *set);
struct pmc_target *pmc_context_evict(struct pmc_set *set);
struct pmc_target *pmc_context_leave(struct pmc_set *set, struct task_struct *task);
void pmc_context_free(struct pmc_context *context);

/* For a context of the calling thread, found under RCU. They return false if it is gone. */
bool pmc_context_inherit(struct pmc_context *parent, struct pmc_target *target);
bool pmc_context_retire(struct pmc_context *context, u32 reason);

#endif /* PMC_CONTEXT_H */
