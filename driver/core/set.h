/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A set counts its events on targets, which are threads or CPUs, through one
 * context on each. Documentation/internals.rst gives the order of the locks, and
 * says when each object is freed.
 */
#ifndef PMC_SET_H
#define PMC_SET_H

#include <linux/cpumask.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/poll.h>
#include <linux/spinlock.h>

#include "event.h"
#include "pmu/pmu.h"

struct pmc_context;

/* Whether some CPU must be interrupted before a set's totals can be trusted. */
enum pmc_ipi_state {
	PMC_IPI_NONE,
	PMC_IPI_NEEDED,
	PMC_IPI_SENT,
};

/* Tells a higher layer of a change that no ioctl has made. It is called under the set's mutex. */
struct pmc_listener {
	void (*notify)(void *data);
	void *data;
};

/**
 * struct pmc_set - the events that one descriptor counts, with their contexts and totals
 * @lock: covers everything down to @cursor. It is held across IPIs, so it is
 *	never taken with interrupts off. @running, @invalid, @incomplete,
 *	@generation, @foreign_writes, @serials and @nr_contexts are also read without it.
 *	The fast path writes @running, @invalid and @foreign_writes without it; a cgroup's
 *	probes and a failed attach write @incomplete and @attach_incomplete.
 * @running: the set is started
 * @closed: no context may be added
 * @invalid: a foreign write was found while the set was started
 * @incomplete: why some threads are left out, or PMC_REASON_NONE
 * @attach_incomplete: what @incomplete becomes if the present attach succeeds
 * @generation: how often the set has been reset; changed under @totals_lock too
 * @foreign_writes: pmc_foreign_writes when @invalid was last brought up to date
 * @serials: how many contexts the set has ever had, not counting provisional ones
 * @contexts: those that have a target and a serial, in the order of their serials
 * @provisional: those of the present attach
 * @exits: contexts of exited threads, kept as their exit records
 * @nr_contexts: length of @contexts and @provisional together
 * @nr_exits: length of @exits
 * @lost_exits: threads that exited while @exits was full
 * @cursor: the next node of a walk over @contexts or @awake
 * @walk_mutex: held for such a walk, which gives up @lock between contexts
 * @totals_lock: covers the next two and the events' credited totals; interrupts are off
 * @awake: the contexts that do not doze. One leaves only under @lock too, so a holder of
 *	that may walk the list.
 * @credited_ns: enabled time that the contexts have been credited with
 * @ipi_cpus: CPUs that the next stop or read must interrupt; changed atomically
 * @ipi_state: an enum pmc_ipi_state
 * @fast_ns: enabled time at the last pmc_fast_read(). It needs no lock, because
 *	only the set's one thread writes and reads it.
 * @mutex: held by the ioctls that attach, sample, reset and read, except on the fast
 *	path. A page fault can take mmap_lock under it, so mmap() must not take it. A fault
 *	or a target's exec can hold it for any time, so sysfs must not take it either.
 * @read_mutex: held to read or reset the totals, and to start or stop a set that has
 *	published counters; covers @total_ns and each event's total
 * @total_ns: enabled time of all contexts at the last pmc_set_read()
 * @readings: room for one for each event, on their way to user space; under @mutex
 * @sampler: set at most once, before the first context; or NULL
 * @cgroup: set at most once, under @mutex; or NULL
 * @seal: likewise
 * @page: the state of the page through which a thread reads the set with rdpmc
 * @page.data: what the thread maps, or NULL; set once, under @lock
 * @page.mappings: how many mappings there are, each with an rdpmc grant
 * @page.granted: the thread may execute rdpmc on every CPU; only it changes this
 * @page.refreshes: attempts so far to bring the grant into force
 * @page.exec_id: of the program that mapped the page; a mapping can outlive an exec
 * @page.waiting: the thread, while those attempts go on; only ever compared
 * @sharing: what other sets need to know of this one; under sets_mutex
 * @sharing.node: in the list of all sets, oldest first
 * @sharing.name_node: in the table of names, if it has one
 * @sharing.counters: reserved by any context that the set has had. Until the
 *	close it changes under @mutex too, so an attach reads it under that alone.
 * @sharing.pid: the process that made the set
 * @sharing.comm: that process's name
 * @name: in sysfs, or empty
 * @wait: the descriptor's queue for poll()
 * @wake: wakes @wait on behalf of a tracepoint probe or an NMI
 * @rcu: probes reach a set through a context that they found under RCU
 * @pid_ns: in which rows give their ids
 * @quota: of the user who made the set; pays for the contexts too
 * @max_exits: the limit for @nr_exits
 * @program_id: plus a core type, that of the program of a thread that only this set counts
 * @counters: those in the events' slots, and their extra registers, unless the set rotates
 * @scope: what the targets are
 * @follows_cgroup: they are the threads of a cgroup
 * @rotates: the groups may take turns on the counters
 * @plain: each event is one hardware counter, which neither rotates nor samples
 * @cpu_software: the set has software events that must be counted for each CPU
 * @page_faults: the set counts page faults
 * @nr_groups: how many groups have a hardware event
 * @nr_events: length of @events
 * @groups: those groups
 * @events: in the user's order; the memory of @readings and @ipi_cpus follows
 */
struct pmc_set {
	raw_spinlock_t lock;
	bool running;
	bool closed;
	bool invalid;
	u8 incomplete;
	u8 attach_incomplete;
	u32 generation;
	u64 foreign_writes;
	u64 serials;
	struct list_head contexts;
	struct list_head provisional;
	struct list_head exits;
	u32 nr_contexts;
	u32 nr_exits;
	u64 lost_exits;
	struct list_head *cursor;
	struct mutex walk_mutex;	/* inside read_mutex */

	raw_spinlock_t totals_lock;	/* inside a target's lock */
	struct list_head awake;
	u64 credited_ns;

	struct cpumask *ipi_cpus;
	u8 ipi_state;
	u64 fast_ns;

	struct mutex mutex;	/* outside mmap_lock */
	struct mutex read_mutex;	/* inside mutex, outside walk_mutex */
	u64 total_ns;
	struct pmc_reading *readings;
	struct pmc_sampler *sampler;
	struct pmc_cgroup *cgroup;
	struct pmc_seal *seal;

	struct {
		struct pmc_page *data;
		atomic_t mappings;
		bool granted;
		u8 refreshes;
		u64 exec_id;
		const struct task_struct *waiting;
	} page;

	struct {
		struct list_head node;
		struct hlist_node name_node;
		pmc_counters_t counters;
		struct pid *pid;
		char comm[PMC_COMM_SIZE];
	} sharing;

	char name[PMC_NAME_SIZE];
	wait_queue_head_t *wait;
	struct irq_work wake;
	struct rcu_head rcu;
	struct pid_namespace *pid_ns;
	struct pmc_quota *quota;
	u32 max_exits;
	u64 program_id;
	pmc_counters_t counters;
	enum pmc_scope scope;
	bool follows_cgroup;
	bool rotates;
	bool plain;
	bool cpu_software;
	bool page_faults;
	u8 nr_groups;
	u8 nr_events;
	struct pmc_group groups[PMC_MAX_EVENTS];
	struct pmc_set_event events[];
};

static inline void pmc_set_lock(struct pmc_set *set)
	__acquires(&set->lock)
{
	lockdep_assert_irqs_enabled();
	raw_spin_lock(&set->lock);
}

static inline void pmc_set_unlock(struct pmc_set *set)
	__releases(&set->lock)
{
	raw_spin_unlock(&set->lock);
}

/* Take all that a walk needs. */
static inline void pmc_set_lock_all(struct pmc_set *set)
	__acquires(&set->lock)
{
	mutex_lock(&set->walk_mutex);
	pmc_set_lock(set);
}

static inline void pmc_set_unlock_all(struct pmc_set *set)
	__releases(&set->lock)
{
	pmc_set_unlock(set);
	mutex_unlock(&set->walk_mutex);
}

/* Let forks, exits and other tasks in, so that no wait grows with the number of threads. */
static inline void pmc_set_yield(struct pmc_set *set)
	__must_hold(&set->lock)
{
	pmc_set_unlock(set);
	cond_resched();
	pmc_set_lock(set);
}

static inline struct list_head *pmc_walk_to(struct pmc_set *set, struct list_head *head,
					    struct list_head *node)
{
	lockdep_assert_held(&set->walk_mutex);

	if (node == head)
		return NULL;
	set->cursor = READ_ONCE(node->next);
	return node;
}

/* After pmc_set_lock_all(), these two visit each node that stays in a set's list throughout. */
static inline struct list_head *pmc_walk_first(struct pmc_set *set, struct list_head *head)
{
	return pmc_walk_to(set, head, READ_ONCE(head->next));
}

static inline struct list_head *pmc_walk_next(struct pmc_set *set, struct list_head *head)
	__must_hold(&set->lock)
{
	if (set->cursor != head)
		pmc_set_yield(set);
	return pmc_walk_to(set, head, set->cursor);
}

/* @node is about to leave its list. */
static inline void pmc_walk_skip(struct pmc_set *set, const struct list_head *node)
{
	lockdep_assert_held(&set->lock);

	if (set->cursor == node)
		set->cursor = node->next;
}

/*
 * Start or stop the set, whose contexts follow at their next sync. Returns false if it was so
 * already. The fast path can race with this, so the foreign writes are read first: a count that
 * is too old can only make the set invalid.
 */
static __always_inline bool pmc_set_change_state(struct pmc_set *set, bool running)
{
	u64 foreign_writes = running ? atomic64_read_acquire(&pmc_foreign_writes) : 0;

	if (READ_ONCE(set->running) == running)
		return false;

	if (running)
		WRITE_ONCE(set->foreign_writes, foreign_writes);
	WRITE_ONCE(set->running, running);
	return true;
}

/* The driver cannot tell whose counts a foreign write damaged, so all started sets are invalid. */
static inline void pmc_set_note_foreign_writes(struct pmc_set *set)
{
	if (unlikely(READ_ONCE(set->foreign_writes) != atomic64_read(&pmc_foreign_writes)))
		WRITE_ONCE(set->invalid, true);
}

/* For callers that hold neither the set's mutex nor a context. */
static inline struct pmc_sampler *pmc_set_sampler(struct pmc_set *set)
{
	/* Pairs with the release in pmc_sampler_add(). */
	return smp_load_acquire(&set->sampler);
}

static inline void pmc_set_request_ipi(struct pmc_set *set, int cpu)
{
	if (!cpumask_test_cpu(cpu, set->ipi_cpus) &&
	    !cpumask_test_and_set_cpu(cpu, set->ipi_cpus))
		WRITE_ONCE(set->ipi_state, PMC_IPI_NEEDED);
}

int pmc_config_check(struct pmc_config *config);
struct pmc_set *pmc_set_create(struct pmc_config *config, const struct pmc_event *events,
			       wait_queue_head_t *wait);
void pmc_set_destroy(struct pmc_set *set);

void pmc_set_start(struct pmc_set *set);
void pmc_set_stop(struct pmc_set *set);
__poll_t pmc_set_poll(struct pmc_set *set);

/* This needs the set's read_mutex. */
void pmc_set_read(struct pmc_set *set);

/* These need the set's mutex, and a reset its read_mutex too. */
void pmc_set_drop_exits(struct pmc_set *set, u32 count);
void pmc_set_reset(struct pmc_set *set);

/* This needs pmc_set_lock_all(), and may give up the set's lock meanwhile. */
void pmc_set_sync(struct pmc_set *set);

/* This needs the set's lock. */
void pmc_set_sync_one(struct pmc_context *context);

#endif /* PMC_SET_H */
