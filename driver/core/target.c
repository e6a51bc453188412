// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moves a target on and off a CPU.
 *
 * A usual switch touches only the target, however many contexts it has: it adds
 * counts to the target's slots. Everything else happens in pmc_target_sync(), which
 * credits them to the contexts, and then starts or stops each as its set requires.
 */
#include <linux/hrtimer.h>
#include <linux/sched/clock.h>
#include <linux/smp.h>

#include "compat.h"
#include "context.h"
#include "page.h"
#include "plan.h"
#include "pmu/running.h"
#include "sample/nmi.h"
#include "stats.h"

/*
 * Assume under 64 events a nanosecond. Reading every 2^(width - 7) ns then keeps
 * each delta below half the counter's range.
 */
#define MAX_RATE_SHIFT		7

/**
 * struct cpu_targets - what one CPU has loaded; only that CPU uses it, with interrupts off
 * @loaded: by scope, a thread and the CPU itself. Use this and not current, which
 *	changes before the thread's counters do.
 * @parked_at: the clock when a thread last parked its counters
 * @timer_mode: the enum pmc_timer_mode for which @timer is armed
 * @timer: syncs the targets. It is armed when one counts, and is not cancelled
 *	when that stops, which would cost every switch.
 */
struct cpu_targets {
	struct pmc_target *loaded[PMC_NR_SCOPES];
	u64 parked_at;
	u8 timer_mode;
	struct hrtimer timer;
};

static DEFINE_PER_CPU(struct cpu_targets, cpu_targets) = { .timer_mode = PMC_TIMER_DISABLED };
static u64 wrap_period_ns __ro_after_init;

void pmc_target_init(struct pmc_target *target, struct task_struct *task)
{
	raw_spin_lock_init(&target->lock);
	INIT_LIST_HEAD(&target->contexts);
	target->task = task;
	target->scope = task ? PMC_SCOPE_THREADS : PMC_SCOPE_CPUS;
	target->cpu = -1;
	target->unchecked_cpu = -1;
	target->stale = true;
}

static noinline void arm_timer(u8 timer_mode)
{
	u64 expiry = ktime_get_ns();

	if (timer_mode == PMC_TIMER_ROTATION)
		expiry = round_up(expiry + 1, BIT_ULL(PMC_PHASE_SHIFT));
	else
		expiry += wrap_period_ns;

	__this_cpu_write(cpu_targets.timer_mode, timer_mode);
	hrtimer_start(this_cpu_ptr(&cpu_targets.timer), expiry, HRTIMER_MODE_ABS_PINNED_HARD);
}

/* sched_clock() is cheaper, but can stop in deep idle. A running thread is never idle. */
static __always_inline u64 read_clock(const struct pmc_target *target)
{
	return target->task ? sched_clock() : local_clock();
}

/*
 * Add at least 1 ns. Time is the only evidence that an event was rotated out or
 * lacking on this core, so a stay below the clock's resolution must not vanish.
 */
static __always_inline void take_time(struct pmc_target *target, u64 now)
{
	target->counts[PMC_SLOT_TIME] += max_t(s64, now - target->since, 1);
	target->since = now;
}

/* Returns whether it has resumed parked counters. For @direct, see pmc_target_resume(). */
static __always_inline bool start_counting(struct pmc_target *target, bool direct)
{
	target->since = direct ? __this_cpu_read(cpu_targets.parked_at) : read_clock(target);
	if (pmc_counters_resume(&target->program, direct))
		return true;

	if (unlikely(target->program.sampled))
		pmc_periods_load(target);
	else if (likely(target->program.counters))
		pmc_counters_load(&target->program);
	return false;
}

static __always_inline void stop_counting(struct pmc_target *target)
{
	if (unlikely(target->program.sampled))
		pmc_periods_save(target);
	else if (likely(target->program.counters))
		pmc_counters_save(&target->program, target->counts);
	take_time(target, read_clock(target));
}

/* For a thread. Returns whether its counters were parked, and not saved. */
static __always_inline bool park_or_stop(struct pmc_target *target)
{
	if (unlikely(!pmc_counters_park(&target->program, target->counts))) {
		stop_counting(target);
		return false;
	}
	take_time(target, sched_clock());
	return true;
}

static __always_inline void keep_timer_armed(const struct pmc_target *target)
{
	if (unlikely(__this_cpu_read(cpu_targets.timer_mode) < target->timer_mode))
		arm_timer(target->timer_mode);
}

/* Make each running set check the CPU that the target has left, at its next stop or read. */
static void request_check(struct pmc_target *target)
{
	const struct pmc_context *context;
	int cpu = target->unchecked_cpu;

	lockdep_assert_held(&target->lock);

	if (cpu < 0)
		return;

	target->unchecked_cpu = -1;
	pmc_for_each_context(context, target)
		if (context->running && context->reserved)
			pmc_set_request_ipi(context->set, cpu);
}

/* Add the growth of the software counts to the slots. Returns whether there was any. */
static __always_inline bool take_software(struct pmc_target *target, struct pmc_software now)
{
	const struct pmc_software *then = &target->software;

	if (now.switches == then->switches && now.migrations == then->migrations &&
	    now.minor_faults == then->minor_faults && now.major_faults == then->major_faults)
		return false;

	target->counts[PMC_SLOT_SWITCHES] += now.switches - then->switches;
	target->counts[PMC_SLOT_MIGRATIONS] += now.migrations - then->migrations;
	target->counts[PMC_SLOT_MINOR_FAULTS] += now.minor_faults - then->minor_faults;
	target->counts[PMC_SLOT_MAJOR_FAULTS] += now.major_faults - then->major_faults;
	target->software = now;
	return true;
}

/* Zero @context if its set has been reset, and return whether it has. */
static __always_inline bool apply_reset(struct pmc_context *context)
{
	u32 generation = READ_ONCE(context->set->generation);

	if (likely(context->generation == generation))
		return false;

	context->generation = generation;
	pmc_context_zero(context);
	return true;
}

/*
 * Empty the slots into the running contexts, and apply any reset. The time slot
 * grows whenever a counter's does, so if it is zero they all are.
 */
static void flush_counts(struct pmc_target *target)
{
	bool any = target->counts[PMC_SLOT_TIME];
	struct pmc_context *context;

	lockdep_assert_held(&target->lock);

	if (target->task)
		any |= take_software(target, pmc_software_of_task(target->task));
	else if (target->cpu >= 0)
		any |= take_software(target, pmc_software_of_cpu());

	pmc_for_each_context(context, target)
		if (!apply_reset(context) && any && context->running)
			pmc_context_credit(context, target->counts);
	if (any)
		memset(target->counts, 0, sizeof(target->counts));
}

/*
 * Set fast_set if the only context has never missed an event, which only a new plan
 * can change. After a reset it may stay NULL until the next plan, at a cost in speed.
 */
static void update_fast_set(struct pmc_target *target)
{
	const struct pmc_context *context;

	lockdep_assert_held(&target->lock);

	WRITE_ONCE(target->fast_set, NULL);
	if (!list_is_singular(&target->contexts))
		return;

	context = pmc_first_context(target);
	if (context->planned && context->set->plain && !pmc_context_has_gaps(context))
		/* Pairs with fast_target(). */
		smp_store_release(&target->fast_set, context->set);
}

static noinline void replan(struct pmc_target *target)
{
	flush_counts(target);
	pmc_plan(target);
	update_fast_set(target);
}

/* Note which contexts should run. Returns whether any, or the target, must start or stop. */
static bool poll_contexts(struct pmc_target *target)
{
	struct pmc_context *context;
	bool changed = false;

	pmc_for_each_context(context, target) {
		context->wanted = pmc_context_should_run(context);
		changed |= context->wanted != context->running || context->wanted > target->active;
	}
	return changed;
}

/* An idle target keeps its plan, which the next start most likely wants again. */
static void start_and_stop_contexts(struct pmc_target *target)
{
	struct pmc_context *context;
	bool active = false, differs = false;

	pmc_for_each_context(context, target) {
		if (unlikely(context->set->sampler) && !context->wanted)
			pmc_period_stop(context);
		context->running = context->wanted;
		active |= context->running;
		differs |= context->running != context->planned;
	}
	target->active = active;
	target->stale |= active && differs;
}

/*
 * Apply the starts, stops and resets that a dozing target has missed. It has not run since,
 * so there is nothing to credit first. A move to another CPU counts from when it runs there.
 */
static void catch_up(struct pmc_target *target)
{
	struct pmc_context *context;

	pmc_for_each_context(context, target)
		apply_reset(context);
	if (poll_contexts(target))
		start_and_stop_contexts(target);
}

static noinline void wake_up_contexts(struct pmc_target *target)
{
	struct pmc_context *context;

	target->dozing = false;
	pmc_for_each_context(context, target)
		pmc_context_wake(context);
	/* Pairs with pmc_set_sync(): it finds the context awake, or this sees the set's change. */
	smp_mb();
	catch_up(target);
}

static __always_inline bool run(struct pmc_target *target, bool direct)
{
	bool resumed;

	if (unlikely(pmc_plan_outdated(target)))
		replan(target);

	keep_timer_armed(target);
	resumed = start_counting(target, direct);
	if (target->mapped)
		pmc_pages_update(target);
	return resumed;
}

/*
 * The target starts to run on this CPU; with @direct, straight after a thread that parked
 * its counters. Returns whether it has resumed those.
 */
bool pmc_target_resume(struct pmc_target *target, bool direct)
{
	lockdep_assert_irqs_disabled();
	lockdep_assert_held(&target->lock);

	if (unlikely(target->dozing))
		wake_up_contexts(target);

	__this_cpu_write(cpu_targets.loaded[target->scope], target);
	target->cpu = smp_processor_id();
	if (!target->active)
		return false;

	if (unlikely(target->unchecked_cpu != target->cpu)) {
		request_check(target);
		target->unchecked_cpu = target->cpu;
		/* If it is new here, it may have followed that thread before it was attached. */
		direct = false;
	}
	return run(target, direct);
}

void pmc_target_load(struct pmc_target *target)
{
	pmc_target_resume(target, false);
}

static __always_inline void unload(struct pmc_target *target)
{
	lockdep_assert_irqs_disabled();
	lockdep_assert_held(&target->lock);

	target->cpu = -1;
	__this_cpu_write(cpu_targets.loaded[target->scope], NULL);

	/* The IPI that is on its way syncs only loaded targets, so do its work now. */
	if (unlikely(target->pending))
		pmc_target_sync(target);
}

/* The target leaves this CPU, and nothing of its counts stays in the registers. */
void pmc_target_save(struct pmc_target *target)
{
	if (target->active)
		stop_counting(target);
	else
		pmc_counters_unpark();
	unload(target);
}

/* The same, but if it returns true, the thread's counters have been parked. */
bool pmc_target_park(struct pmc_target *target)
{
	bool parked = false;

	if (likely(target->active))
		parked = park_or_stop(target);
	else
		pmc_counters_unpark();
	__this_cpu_write(cpu_targets.parked_at, target->since);
	unload(target);
	return parked;
}

/* Bring the contexts' totals up to date. The target is loaded on this CPU, or on none. */
void pmc_target_sync(struct pmc_target *target)
{
	bool restart;

	lockdep_assert_irqs_disabled();
	lockdep_assert_held(&target->lock);

	if (unlikely(target->dozing))
		catch_up(target);
	restart = poll_contexts(target);
	target->pending = false;

	if (target->cpu < 0) {
		request_check(target);
	} else if (target->active) {
		pmc_counters_check();
		/* A counter that is armed belongs to the NMI, so it cannot be read as it runs. */
		restart |= target->program.sampled || pmc_plan_outdated(target);
		if (restart) {
			stop_counting(target);
			target->unchecked_cpu = -1;
		} else {
			pmc_counters_update(&target->program, target->counts);
			take_time(target, read_clock(target));
			keep_timer_armed(target);
		}
	} else if (target->task) {
		/* A fast stop may have parked its counters, and the set may now be leaving. */
		pmc_counters_unpark();
	}

	flush_counts(target);
	if (restart)
		start_and_stop_contexts(target);

	if (restart && target->active && target->cpu >= 0)
		pmc_target_load(target);
	else if (target->mapped)
		pmc_pages_update(target);
}

/*
 * The fast path, for a thread that measures itself, where the driver's own cost
 * matters most. It applies while a plain set is alone on the calling thread and
 * has never had another target. It does the work of a sync, but leaves the counts
 * in the slots for the next real sync to credit. A stop parks the counters, which
 * the thread may see, until it starts again, is synced or is switched out.
 *
 * It needs no lock. Only the CPU on which a target is loaded changes its slots, its
 * state and its contexts' totals, and interrupts are off there. Other CPUs may add
 * contexts behind the first, but those need an IPI to run; and so does a start or stop
 * by another thread, which therefore has the last word. So does the attach of the set's
 * second target.
 *
 * Returns the caller's target or NULL, and needs interrupts off. A fast_set's
 * context has been planned, so it is neither provisional nor dormant.
 */
static __always_inline struct pmc_target *fast_target(const struct pmc_set *set)
{
	struct pmc_target *target = __this_cpu_read(cpu_targets.loaded[PMC_SCOPE_THREADS]);

	/* Pairs with update_fast_set(), so that the set's context is seen first in the list. */
	if (unlikely(!target || smp_load_acquire(&target->fast_set) != set))
		return NULL;
	if (unlikely(READ_ONCE(set->serials) != 1))
		return NULL;
	/* Pairs with sync_cpus(), so that what its checks found is seen. */
	return smp_load_acquire(&set->ipi_state) == PMC_IPI_NONE ? target : NULL;
}

static noinline void with_lock(struct pmc_target *target, void (*action)(struct pmc_target *))
{
	raw_spin_lock(&target->lock);
	action(target);
	raw_spin_unlock(&target->lock);
}

/* The timer may have seen that the set was started or stopped, and done the work already. */
static __always_inline void start_alone(struct pmc_target *target)
{
	if (unlikely(target->active))
		return;

	pmc_first_context(target)->running = true;
	target->active = true;
	target->unchecked_cpu = target->cpu;
	if (unlikely(READ_ONCE(target->stale) || !pmc_counters_restart(&target->program))) {
		with_lock(target, pmc_target_load);
		return;
	}

	keep_timer_armed(target);
	target->since = sched_clock();
	if (target->mapped)
		with_lock(target, pmc_pages_update);
}

static __always_inline void stop_alone(struct pmc_target *target)
{
	if (unlikely(!target->active))
		return;

	pmc_counters_check();
	park_or_stop(target);
	target->active = false;
	target->unchecked_cpu = -1;
	if (target->mapped)
		with_lock(target, pmc_pages_update);
}

bool pmc_fast_start(struct pmc_set *set)
{
	struct pmc_target *target;
	bool done;

	local_irq_disable();
	target = fast_target(set);
	done = target && pmc_set_change_state(set, true);
	if (likely(done))
		start_alone(target);
	local_irq_enable();
	return done;
}

bool pmc_fast_stop(struct pmc_set *set)
{
	struct pmc_target *target;
	bool done;

	local_irq_disable();
	target = fast_target(set);
	done = target && pmc_set_change_state(set, false);
	if (likely(done)) {
		stop_alone(target);
		pmc_set_note_foreign_writes(set);
	}
	local_irq_enable();
	return done;
}

/*
 * Fill in fast_ns and each event's fast_count, and return whether they are exact.
 * The counters run on, so the set's page needs no update.
 */
bool pmc_fast_read(struct pmc_set *set)
{
	const struct pmc_context *context;
	struct pmc_set_event *event, *end;
	const struct pmc_entry *entry;
	struct pmc_target *target;
	bool exact = false;

	local_irq_disable();
	target = fast_target(set);
	if (unlikely(!target))
		goto out;

	if (likely(target->active)) {
		pmc_counters_check();
		pmc_counters_update(&target->program, target->counts);
		take_time(target, sched_clock());
	}

	context = pmc_first_context(target);
	set->fast_ns = context->enabled_ns + target->counts[PMC_SLOT_TIME];
	entry = context->entries;
	event = set->events;
	end = event + set->nr_events;
	do {
		event->fast_count = entry->total.count + target->counts[entry->slots[0]];
		entry++;
	} while (++event < end);
	exact = pmc_context_valid(context) && !READ_ONCE(set->incomplete);
out:
	local_irq_enable();
	return exact;
}

/* @context starts to run at a later sync. */
void pmc_target_add(struct pmc_target *target, struct pmc_context *context)
{
	lockdep_assert_held(&context->set->lock);
	lockdep_assert_held(&target->lock);

	context->target = target;
	context->generation = context->set->generation;
	list_add_tail_rcu(&context->target_node, &target->contexts);
	WRITE_ONCE(target->fast_set, NULL);
}

/* A sync has stopped @context, unless the target dozes. So the registers need not change. */
void pmc_target_remove(struct pmc_context *context)
{
	struct pmc_target *target = context->target;

	lockdep_assert_held(&context->set->lock);
	lockdep_assert_held(&target->lock);

	if (target->dozing)
		catch_up(target);
	WARN_ON_ONCE(context->running);

	if (context->planned)
		WRITE_ONCE(target->stale, true);
	list_del_rcu(&context->target_node);
	context->target = NULL;
	update_fast_set(target);
}

struct pmc_context *pmc_target_find(const struct pmc_target *target, const struct pmc_set *set)
{
	struct pmc_context *context;

	lockdep_assert_held(&target->lock);

	pmc_for_each_context(context, target)
		if (context->set == set)
			return context;
	return NULL;
}

/* The thread comes last, because loading the CPU can move the baselines in the thread's page. */
static __always_inline void on_loaded_targets(void (*action)(struct pmc_target *))
{
	unsigned int i = ARRAY_SIZE(cpu_targets.loaded);

	lockdep_assert_irqs_disabled();

	while (i--) {
		struct pmc_target *target = __this_cpu_read(cpu_targets.loaded[i]);

		if (target) {
			raw_spin_lock(&target->lock);
			action(target);
			raw_spin_unlock(&target->lock);
		}
	}
}

void pmc_targets_sync(void)
{
	pmc_counters_check();
	on_loaded_targets(pmc_target_sync);
}

/* This needs no lock, because only the CPU on which a target is loaded changes its slots. */
void pmc_targets_count_fault(void)
{
	int scope;

	lockdep_assert_irqs_disabled();

	for (scope = 0; scope < PMC_NR_SCOPES; scope++) {
		struct pmc_target *target = __this_cpu_read(cpu_targets.loaded[scope]);

		if (target && target->active)
			target->counts[PMC_SLOT_PAGE_FAULTS]++;
	}
}

static void pause_target(struct pmc_target *target)
{
	if (target->active)
		stop_counting(target);
}

/* Stop and save the loaded targets. Interrupts stay off until pmc_targets_resume(). */
void pmc_targets_pause(void)
{
	pmc_counters_check();
	on_loaded_targets(pause_target);
}

void pmc_targets_resume(void)
{
	on_loaded_targets(pmc_target_load);
}

/* A target that still counts arms the timer again as it is synced. */
static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	u8 timer_mode = __this_cpu_read(cpu_targets.timer_mode);

	if (timer_mode == PMC_TIMER_DISABLED)
		return HRTIMER_NORESTART;
	if (timer_mode == PMC_TIMER_ROTATION)
		pmc_stat_inc(PMC_STAT_ROTATIONS);

	__this_cpu_write(cpu_targets.timer_mode, PMC_TIMER_NONE);
	pmc_targets_sync();
	return HRTIMER_NORESTART;
}

void pmc_timer_enable(void)
{
	this_cpu_write(cpu_targets.timer_mode, PMC_TIMER_NONE);
}

/* Hotplug would migrate an armed timer to another CPU, whose own state it would then use. */
void pmc_timer_disable(void)
{
	this_cpu_write(cpu_targets.timer_mode, PMC_TIMER_DISABLED);
	hrtimer_cancel(raw_cpu_ptr(&cpu_targets.timer));
}

void __init pmc_timers_init(void)
{
	u8 width = min_not_zero(pmc_pmu.general_width, pmc_pmu.fixed_width) ?: 64;
	int cpu;

	wrap_period_ns = min_t(u64, BIT_ULL(width - MAX_RATE_SHIFT), NSEC_PER_SEC);
	for_each_possible_cpu(cpu)
		hrtimer_setup(&per_cpu_ptr(&cpu_targets, cpu)->timer, on_timer, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_PINNED_HARD);
}
