// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moves a target on and off a CPU.
 *
 * A switch touches the target alone, however many contexts it has: counts pile
 * up in its slots. Everything else happens in pmc_target_sync(), which credits
 * them to the contexts, and then makes the target match what its ledgers want.
 */
#include <linux/sched/clock.h>
#include <linux/smp.h>

#include "compat.h"
#include "page.h"
#include "sample/nmi.h"
#include "plan.h"
#include "stats.h"
#include "target.h"

/* No event occurs this often in a nanosecond, so a period's count is under half a wrap. */
#define MAX_RATE_SHIFT		7

#define TIMER_DISABLED		U8_MAX

DEFINE_PER_CPU(struct pmc_cpu_targets, pmc_cpu_targets) = { .urgency = TIMER_DISABLED };
static u64 wrap_period_ns __ro_after_init;

void pmc_target_init(struct pmc_target *target, struct task_struct *task)
{
	raw_spin_lock_init(&target->lock);
	INIT_LIST_HEAD(&target->contexts);
	target->task = task;
	target->cpu = -1;
	target->unchecked_cpu = -1;
	target->stale = true;
}

static noinline void arm_timer(u8 urgency)
{
	u64 expiry = ktime_get_ns();

	if (urgency == PMC_URGENCY_ROTATION)
		expiry = round_up(expiry + 1, BIT_ULL(PMC_PHASE_SHIFT));
	else
		expiry += wrap_period_ns;

	__this_cpu_write(pmc_cpu_targets.urgency, urgency);
	hrtimer_start(this_cpu_ptr(&pmc_cpu_targets.timer), expiry, HRTIMER_MODE_ABS_PINNED_HARD);
}

/* The cheaper clock can stop in deep idle, which a thread never sees. */
static __always_inline u64 read_clock(const struct pmc_target *target)
{
	return target->task ? sched_clock() : local_clock();
}

/* Never 0, or a short stay without an event would leave that event looking exact. */
static __always_inline void take_time(struct pmc_target *target)
{
	u64 now = read_clock(target);

	target->counts[PMC_SLOT_TIME] += max_t(s64, now - target->since, 1);
	target->since = now;
}

static __always_inline void start_counting(struct pmc_target *target)
{
	target->since = read_clock(target);
	if (unlikely(target->program.sampled))
		pmc_periods_load(target);
	else if (likely(target->program.counters))
		pmc_counters_load(&target->program);
}

static __always_inline void stop_counting(struct pmc_target *target)
{
	if (unlikely(target->program.sampled))
		pmc_periods_save(target);
	else if (likely(target->program.counters))
		pmc_counters_save(&target->program, target->counts);
	take_time(target);
}

static __always_inline void fold(struct pmc_target *target)
{
	pmc_counters_fold(&target->program, target->counts);
	take_time(target);
}

static __always_inline void keep_timer_armed(const struct pmc_target *target)
{
	if (unlikely(__this_cpu_read(pmc_cpu_targets.urgency) < target->urgency))
		arm_timer(target->urgency);
}

/* Have each set look at the registers that the target has left, before it trusts its totals. */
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
			pmc_ledger_request_visit(context->ledger, cpu);
}

/* Returns whether there was anything to take. */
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

/*
 * Empty the slots into the running contexts, then apply any reset. No counter's
 * slot grows without the time's, so a thread that has slept has nothing to give.
 */
static void settle(struct pmc_target *target)
{
	bool any = target->counts[PMC_SLOT_TIME];
	struct pmc_context *context;

	lockdep_assert_held(&target->lock);

	if (target->task)
		any |= take_software(target, pmc_software_of_task(target->task));
	else if (target->cpu >= 0)
		any |= take_software(target, pmc_software_of_cpu());

	pmc_for_each_context(context, target) {
		u64 generation = READ_ONCE(context->ledger->generation);

		if (unlikely(context->generation != generation)) {
			context->generation = generation;
			pmc_context_zero(context);
		} else if (any && context->running) {
			pmc_context_credit(context, target->counts);
		}
	}
	if (any)
		memset(target->counts, 0, sizeof(target->counts));
}

/* Gaps open and close only with a new plan. A reset closes them too, but can wait. */
static void find_solo(struct pmc_target *target)
{
	const struct pmc_context *context;

	lockdep_assert_held(&target->lock);

	target->solo = NULL;
	if (!list_is_singular(&target->contexts))
		return;

	context = pmc_first_context(target);
	if (context->planned && context->ledger->plain && !pmc_context_has_gaps(context))
		target->solo = context->ledger;
}

static noinline void replan(struct pmc_target *target)
{
	settle(target);
	pmc_plan(target);
	find_solo(target);
}

static __always_inline void run(struct pmc_target *target)
{
	if (unlikely(pmc_plan_outdated(target)))
		replan(target);

	keep_timer_armed(target);
	start_counting(target);
	if (target->mapped)
		pmc_pages_update(target);
}

/* The target starts to run on this CPU. */
void pmc_target_load(struct pmc_target *target)
{
	lockdep_assert_irqs_disabled();
	lockdep_assert_held(&target->lock);

	__this_cpu_write(pmc_cpu_targets.loaded[!target->task], target);
	target->cpu = smp_processor_id();
	if (!target->active)
		return;

	if (unlikely(target->unchecked_cpu != target->cpu)) {
		request_check(target);
		target->unchecked_cpu = target->cpu;
	}
	run(target);
}

void pmc_target_save(struct pmc_target *target)
{
	lockdep_assert_irqs_disabled();
	lockdep_assert_held(&target->lock);

	if (target->active)
		stop_counting(target);
	target->cpu = -1;
	__this_cpu_write(pmc_cpu_targets.loaded[!target->task], NULL);

	/* The IPI that is on its way would no longer find it. */
	if (unlikely(target->pending))
		pmc_target_sync(target);
}

/* Returns whether any context, or the target, is to start or stop. */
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
		if (unlikely(context->ledger->sampler) && !context->wanted)
			pmc_period_stop(context);
		context->running = context->wanted;
		active |= context->running;
		differs |= context->running != context->planned;
	}
	target->active = active;
	target->stale |= active && differs;
}

/* Bring the contexts' totals up to date. The target is loaded on this CPU, or on none. */
void pmc_target_sync(struct pmc_target *target)
{
	bool restart = poll_contexts(target);

	lockdep_assert_irqs_disabled();
	lockdep_assert_held(&target->lock);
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
			fold(target);
			keep_timer_armed(target);
		}
	}

	settle(target);
	if (restart)
		start_and_stop_contexts(target);

	if (restart && target->active && target->cpu >= 0)
		pmc_target_load(target);
	else if (target->mapped)
		pmc_pages_update(target);
}

/*
 * These three stand in for a sync of a loaded target that has a solo ledger. They
 * leave the counts in the slots, for the next sync to credit.
 */
void pmc_target_proceed(struct pmc_target *target)
{
	lockdep_assert_held(&target->lock);

	pmc_first_context(target)->running = true;
	target->active = true;
	target->unchecked_cpu = target->cpu;
	run(target);
}

void pmc_target_halt(struct pmc_target *target)
{
	lockdep_assert_held(&target->lock);

	pmc_counters_check();
	stop_counting(target);
	target->active = false;
	target->unchecked_cpu = -1;
	if (target->mapped)
		pmc_pages_update(target);
}

/* Its page stays true. */
void pmc_target_fold(struct pmc_target *target)
{
	lockdep_assert_held(&target->lock);

	pmc_counters_check();
	fold(target);
}

/* @context starts to run at a later sync. */
void pmc_target_add(struct pmc_target *target, struct pmc_context *context)
{
	lockdep_assert_held(&context->ledger->lock);
	lockdep_assert_held(&target->lock);

	context->target = target;
	context->generation = context->ledger->generation;
	list_add_tail_rcu(&context->target_node, &target->contexts);
	target->solo = NULL;
}

/* A sync has stopped @context, so the registers do not need to change. */
void pmc_target_remove(struct pmc_context *context)
{
	struct pmc_target *target = context->target;

	lockdep_assert_held(&context->ledger->lock);
	lockdep_assert_held(&target->lock);
	WARN_ON_ONCE(context->running);

	target->stale |= context->planned;
	list_del_rcu(&context->target_node);
	context->target = NULL;
	find_solo(target);
}

struct pmc_context *pmc_target_find(const struct pmc_target *target,
				    const struct pmc_ledger *ledger)
{
	struct pmc_context *context;

	lockdep_assert_held(&target->lock);

	pmc_for_each_context(context, target)
		if (context->ledger == ledger)
			return context;
	return NULL;
}

/* The thread comes last: loading the CPU can move its baselines, and so outdate its page. */
static __always_inline void on_loaded_targets(void (*action)(struct pmc_target *))
{
	unsigned int i = ARRAY_SIZE(pmc_cpu_targets.loaded);

	lockdep_assert_irqs_disabled();

	while (i--) {
		struct pmc_target *target = __this_cpu_read(pmc_cpu_targets.loaded[i]);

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

static void pause_target(struct pmc_target *target)
{
	if (target->active)
		stop_counting(target);
}

/* Free the registers for a moment. Interrupts stay off until pmc_targets_resume(). */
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
	u8 urgency = __this_cpu_read(pmc_cpu_targets.urgency);

	if (urgency == TIMER_DISABLED)
		return HRTIMER_NORESTART;
	if (urgency == PMC_URGENCY_ROTATION)
		pmc_stat_inc(PMC_STAT_ROTATIONS);

	__this_cpu_write(pmc_cpu_targets.urgency, PMC_URGENCY_NONE);
	pmc_targets_sync();
	return HRTIMER_NORESTART;
}

void pmc_timer_enable(void)
{
	this_cpu_write(pmc_cpu_targets.urgency, PMC_URGENCY_NONE);
}

/* A timer that stayed would move to another CPU. */
void pmc_timer_disable(void)
{
	this_cpu_write(pmc_cpu_targets.urgency, TIMER_DISABLED);
	hrtimer_cancel(raw_cpu_ptr(&pmc_cpu_targets.timer));
}

void __init pmc_timers_init(void)
{
	u8 width = min_not_zero(pmc_pmu.general_width, pmc_pmu.fixed_width) ?: 64;
	int cpu;

	wrap_period_ns = min_t(u64, BIT_ULL(width - MAX_RATE_SHIFT), NSEC_PER_SEC);
	for_each_possible_cpu(cpu)
		hrtimer_setup(&per_cpu_ptr(&pmc_cpu_targets, cpu)->timer, on_timer, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_PINNED_HARD);
}
