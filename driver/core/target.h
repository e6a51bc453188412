/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_TARGET_H
#define PMC_TARGET_H

#include <linux/list.h>
#include <linux/spinlock.h>

#include "event.h"
#include "hooks/cpu.h"
#include "pmu/pmu.h"

struct pmc_context;

/* What a CPU's timer is needed for. A later mode needs it sooner than an earlier one. */
enum pmc_timer_mode {
	PMC_TIMER_NONE,
	PMC_TIMER_WRAP,		/* to read the counters before they can wrap */
	PMC_TIMER_ROTATION,	/* to move on to the next phase */
	PMC_TIMER_DISABLED,	/* the CPU is offline; no mode is above this, so none arms it */
};

/**
 * struct pmc_target - a thread or a CPU, with all that a context switch touches
 * @lock: covers the rest, and the contexts' totals and flags; but see fast_target()
 * @scope: whether it is a thread or a CPU
 * @cpu: where it is loaded, or -1
 * @unchecked_cpu: where it has used counters since the last check for foreign writes, or -1
 * @active: it counts whenever it is loaded, because some context is running
 * @pending: another CPU waits for it to be synced
 * @dozing: it is switched out, its slots are empty, and some set may have changed without it
 * @mapped: some context's set has had its page mapped
 * @stale: the plan, from here down to @program, does not match the contexts
 * @rotates: the plan depends on @borrowable, and on @phase under PMC_TIMER_ROTATION
 * @core_type: for which the plan was made
 * @timer_mode: an enum pmc_timer_mode
 * @borrowable: the counters that rotation could use when the plan was made
 * @phase: of the rotation
 * @program: the register values
 * @task: NULL for a CPU
 * @fast_set: the set of its only context, if that may take the fast path; or NULL
 * @contexts: changed under their set's lock too; @task may walk the list under RCU
 * @since: the clock when time was last added to @counts
 * @software: the kernel's totals when they were last added to @counts
 * @counts: by enum pmc_slot, what has not yet been credited to the contexts
 */
struct pmc_target {
	raw_spinlock_t lock;
	enum pmc_scope scope;
	int cpu;
	int unchecked_cpu;
	bool active;
	bool pending;
	bool dozing;
	bool mapped;

	bool stale;
	bool rotates;
	u8 core_type;
	u8 timer_mode;
	pmc_counters_t borrowable;
	u32 phase;
	struct pmc_program program;

	struct task_struct *task;
	const struct pmc_set *fast_set;
	struct list_head contexts;
	u64 since;
	struct pmc_software software;
	u64 counts[PMC_NR_SLOTS];
};

void pmc_target_init(struct pmc_target *target, struct task_struct *task);

/* These need the target's lock, with interrupts off. */
void pmc_target_load(struct pmc_target *target);
void pmc_target_save(struct pmc_target *target);
bool pmc_target_park(struct pmc_target *target);
bool pmc_target_resume(struct pmc_target *target, bool direct);
void pmc_target_sync(struct pmc_target *target);
void pmc_target_add(struct pmc_target *target, struct pmc_context *context);
void pmc_target_remove(struct pmc_context *context);
struct pmc_context *pmc_target_find(const struct pmc_target *target, const struct pmc_set *set);

/* For a thread that counts itself. If they return false, the general path must do the work. */
bool pmc_fast_start(struct pmc_set *set);
bool pmc_fast_stop(struct pmc_set *set);
bool pmc_fast_read(struct pmc_set *set);

/* These act on the targets that are loaded on this CPU, with interrupts off. */
void pmc_targets_sync(void);
void pmc_targets_count_fault(void);
void pmc_targets_pause(void);
void pmc_targets_resume(void);

/* This CPU's timer, from its hotplug callbacks. */
void pmc_timer_enable(void);
void pmc_timer_disable(void);
void pmc_timers_init(void);

#endif /* PMC_TARGET_H */
