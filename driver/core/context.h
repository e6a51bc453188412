/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A ledger is the counting part of a set; a target is a thread or a CPU; a
 * context is one ledger on one target. Documentation/internals.rst tells how
 * they live and die. The locks nest in this order:
 *
 *	ledger->lock, the scheduler's pi_lock and runqueue lock
 *	  target->lock
 */
#ifndef PMC_CONTEXT_H
#define PMC_CONTEXT_H

#include <linux/cpumask.h>
#include <linux/irq_work.h>
#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "event.h"
#include "pmu/pmu.h"
#include "hooks/software.h"

/**
 * struct pmc_sum - one event's total
 * @count: signed, because the two terms of a difference are not read at one instant
 * @waiting_ns: time for which it was rotated out
 * @elsewhere_ns: time on core types that lack it
 */
struct pmc_sum {
	s64 count;
	u64 waiting_ns;
	u64 elsewhere_ns;
};

/**
 * struct pmc_line - one event of a ledger
 * @spec: what it is
 * @retired: its total over the contexts that are gone
 * @total: its total over all contexts, as of the last pmc_ledger_read()
 * @solo_count: from pmc_solo_read(), which only one thread ever gets through
 */
struct pmc_line {
	struct pmc_spec spec;
	struct pmc_sum retired;
	struct pmc_sum total;
	u64 solo_count;
};

/* Lines that rotate together: from @first up to @end. */
struct pmc_group {
	u8 first;
	u8 end;
};

/* Whether some CPU has registers that must be checked before the totals can be trusted. */
enum pmc_visit_state {
	PMC_VISIT_NONE,
	PMC_VISIT_DUE,
	PMC_VISIT_UNDER_WAY,
};

/**
 * struct pmc_ledger - a set's events, contexts and totals
 * @lock: covers everything down to @retired_ns, and the lines' @retired. It is
 *	held across IPIs, so it is never taken with interrupts off. Targets read
 *	@running, @generation, @invalid, @foreign_writes, @serials and @page without it.
 * @running: the set is started
 * @closed: no context may be added
 * @invalid: a foreign write was found while the set was started
 * @incomplete: why some threads are left out, or PMC_REASON_NONE
 * @generation: counts the resets
 * @foreign_writes: pmc_foreign_writes when @invalid was last brought up to date
 * @serials: how many contexts have ever joined, provisional ones apart
 * @page: what the only thread reads through rdpmc, once mapped
 * @granted: that thread may execute rdpmc on every CPU; only it changes this
 * @contexts: those that have a target
 * @exits: contexts of exited threads, kept as their records
 * @nr_contexts: length of @contexts
 * @nr_exits: length of @exits
 * @lost_exits: threads that exited while @exits was full
 * @retired_ns: enabled time of the contexts that are gone
 * @total_ns: enabled time of all contexts, as of the last pmc_ledger_read()
 * @solo_ns: enabled time, from pmc_solo_read()
 * @visit: CPUs that the next stop or read must interrupt; changed atomically
 * @visit_state: an enum pmc_visit_state
 * @wait: for poll()
 * @wake: wakes @wait on behalf of a tracepoint probe
 * @rcu: probes reach a ledger through a context that they found under RCU
 * @sampler: set at most once, before the first context; or NULL
 * @pid_ns: in which rows give their ids
 * @quota: pays for the contexts
 * @max_exits: the limit for @nr_exits
 * @counters: those in its lines' slots, unless it rotates
 * @on_cpus: the targets are CPUs
 * @rotates: the groups may take turns
 * @plain: each event is one hardware counter, which neither rotates nor samples
 * @nr_groups: groups with a hardware event
 * @nr_lines: the set's events
 * @groups: those groups
 * @lines: those events; the memory of @visit follows
 */
struct pmc_ledger {
	raw_spinlock_t lock;
	bool running;
	bool closed;
	bool invalid;
	u8 incomplete;
	u64 generation;
	u64 foreign_writes;
	u64 serials;
	struct pmc_page *page;
	bool granted;
	struct list_head contexts;
	struct list_head exits;
	u32 nr_contexts;
	u32 nr_exits;
	u64 lost_exits;
	u64 retired_ns;

	u64 total_ns;
	u64 solo_ns;
	struct cpumask *visit;
	u8 visit_state;
	wait_queue_head_t wait;
	struct irq_work wake;
	struct rcu_head rcu;

	struct pmc_sampler *sampler;
	struct pid_namespace *pid_ns;
	struct pmc_quota *quota;
	u32 max_exits;
	u16 counters;
	bool on_cpus;
	bool rotates;
	bool plain;
	u8 nr_groups;
	u8 nr_lines;
	struct pmc_group groups[PMC_MAX_EVENTS];
	struct pmc_line lines[];
};

/* How soon a loaded target needs its CPU's timer. */
enum pmc_urgency {
	PMC_URGENCY_NONE,
	PMC_URGENCY_WRAP,
	PMC_URGENCY_ROTATION,
};

/**
 * struct pmc_target - a thread or a CPU, with all that a switch touches
 * @lock: covers the rest, and the contexts' tallies and flags
 * @cpu: where it is loaded, or -1
 * @unchecked_cpu: where it has used counters since they were last checked, or -1
 * @active: it counts whenever it is loaded, because some context is running
 * @pending: another CPU waits for it to be synced
 * @mapped: some context's ledger has had a page
 * @stale: the plan, from here down to @program, does not match the contexts
 * @rotates: the plan depends on @room, and on @phase if @urgency says so
 * @core_type: for which the plan was made
 * @urgency: an enum pmc_urgency
 * @room: the counters that rotation could use when the plan was made
 * @phase: of the rotation
 * @program: the register values
 * @task: NULL for a CPU
 * @solo: the ledger of its only context, if that is plain, planned and has no gaps
 * @contexts: changed under their ledger's lock too; @task may walk it under RCU
 * @since: the clock when time was last added to @counts
 * @software: the kernel's totals when they were last added to @counts
 * @counts: by enum pmc_slot, what has not yet been credited to the contexts
 */
struct pmc_target {
	raw_spinlock_t lock;
	int cpu;
	int unchecked_cpu;
	bool active;
	bool pending;
	bool mapped;

	bool stale;
	bool rotates;
	u8 core_type;
	u8 urgency;
	u16 room;
	u32 phase;
	struct pmc_program program;

	struct task_struct *task;
	const struct pmc_ledger *solo;
	struct list_head contexts;
	u64 since;
	struct pmc_software software;
	u64 counts[PMC_NR_SLOTS];
};

enum pmc_placement {
	PMC_PLACED,
	PMC_WAITING,
	PMC_ELSEWHERE,
};

/**
 * struct pmc_entry - one event of a context
 * @tally: its total
 * @slots: it grows by the first slot plus or minus the second
 * @subtract: minus
 * @placement: an enum pmc_placement; @slots mean something only when placed
 */
struct pmc_entry {
	struct pmc_sum tally;
	u8 slots[PMC_MAX_TERMS];
	bool subtract;
	u8 placement;
};

/**
 * struct pmc_context - one ledger on one target
 * @ledger: its owner
 * @target: NULL once it has left; changed under both locks
 * @ledger_node: in the ledger's contexts, then perhaps in its exits
 * @target_node: in the target's contexts
 * @generation: the last of the ledger's resets that was applied
 * @rcu: takes the place of @generation when the context is freed
 * @row: its serial and CPU; a thread's ids are filled in when it exits
 * @enabled_ns: how long the target ran while this did
 * @reserved: counters that no other context on the target may take from it
 * @incomplete: why it left before its thread exited, or PMC_REASON_NONE
 * @running: the target's slots are credited to it. After pmc_target_halt() that
 *	lasts until the next sync, though the target is not active.
 * @wanted: what @running is about to become
 * @planned: the target's program includes it
 * @provisional: its attach may yet fail; changed under both locks
 * @dormant: it waits for its thread's exec, or for its CPU to come online
 * @leaving: it is about to lose its target
 * @inherit: children get a copy
 * @privileged: it was attached with CAP_PERFMON
 * @entries: one for each line of the ledger; a struct pmc_period follows if it samples
 */
struct pmc_context {
	struct pmc_ledger *ledger;
	struct pmc_target *target;
	struct list_head ledger_node;
	struct list_head target_node;
	union {
		u64 generation;
		struct rcu_head rcu;
	};
	struct pmc_row row;
	u64 enabled_ns;
	u16 reserved;
	u8 incomplete;
	bool running;
	bool wanted;
	bool planned;
	bool provisional;
	bool dormant;
	bool leaving;
	bool inherit;
	bool privileged;
	struct pmc_entry entries[];
};

/**
 * struct pmc_period - how far a context is from its next sample
 * @count: of the sampled event up to the last save; a reset leaves it alone
 * @accounted: the part of it whose periods have been sampled or given up
 * @skip: the rate limit allows one sample in 2^skip periods
 */
struct pmc_period {
	u64 count;
	u64 accounted;
	unsigned int skip;
};

#define pmc_for_each_context(context, target) \
	list_for_each_entry(context, &(target)->contexts, target_node)

#define pmc_first_context(target) \
	list_first_entry(&(target)->contexts, struct pmc_context, target_node)

static inline void pmc_ledger_lock(struct pmc_ledger *ledger)
	__acquires(&ledger->lock)
{
	lockdep_assert_irqs_enabled();
	raw_spin_lock(&ledger->lock);
}

static inline void pmc_ledger_unlock(struct pmc_ledger *ledger)
	__releases(&ledger->lock)
{
	raw_spin_unlock(&ledger->lock);
}

static inline size_t pmc_context_size(const struct pmc_ledger *ledger)
{
	return sizeof(struct pmc_context) + ledger->nr_lines * sizeof(struct pmc_entry) +
	       (ledger->sampler ? sizeof(struct pmc_period) : 0);
}

static inline struct pmc_period *pmc_context_period(struct pmc_context *context)
{
	return (struct pmc_period *)&context->entries[context->ledger->nr_lines];
}

/* For callers that hold neither the set's mutex nor a context. */
static inline struct pmc_sampler *pmc_ledger_sampler(struct pmc_ledger *ledger)
{
	/* Pairs with the release in pmc_sampler_add(). */
	return smp_load_acquire(&ledger->sampler);
}

static inline bool pmc_context_should_run(const struct pmc_context *context)
{
	return READ_ONCE(context->ledger->running) && !context->provisional &&
	       !context->dormant && !context->leaving;
}

/*
 * For callers without the ledger's lock: whether no foreign write has been found,
 * up to this moment, in the time that @context's totals cover.
 */
static inline bool pmc_context_sound(const struct pmc_context *context)
{
	const struct pmc_ledger *ledger = context->ledger;

	if (READ_ONCE(ledger->invalid) ||
	    READ_ONCE(ledger->foreign_writes) != atomic64_read(&pmc_foreign_writes))
		return false;

	/* Pairs with zero_contexts(): a reset may have cleared those, but not yet the totals. */
	smp_rmb();
	return context->generation == READ_ONCE(ledger->generation);
}

static inline void pmc_ledger_request_visit(struct pmc_ledger *ledger, int cpu)
{
	if (!cpumask_test_cpu(cpu, ledger->visit) && !cpumask_test_and_set_cpu(cpu, ledger->visit))
		WRITE_ONCE(ledger->visit_state, PMC_VISIT_DUE);
}

static inline void pmc_sum_add(struct pmc_sum *sum, const struct pmc_sum *tally)
{
	sum->count += tally->count;
	sum->waiting_ns += tally->waiting_ns;
	sum->elsewhere_ns += tally->elsewhere_ns;
}

void pmc_context_init(struct pmc_context *context, struct pmc_ledger *ledger);
void pmc_context_copy(struct pmc_context *child, const struct pmc_context *parent);
void pmc_context_credit(struct pmc_context *context, const u64 *counts);
bool pmc_context_has_gaps(const struct pmc_context *context);
void pmc_context_zero(struct pmc_context *context);
void pmc_context_identify(const struct pmc_context *context, struct pmc_row *row);

#endif /* PMC_CONTEXT_H */
