// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a counter overflow at the end of each period, and serves the NMI.
 *
 * A context counts its events and the periods that it has accounted for, and
 * the counter is loaded with the difference. So if a switch comes between an
 * overflow and its NMI, the sample is taken just after the next load.
 *
 * The NMI takes no lock. It owns a context's period, and the counter, exactly
 * while the counter is in this CPU's armed mask; everyone else saves first.
 */
#include <linux/irq_work.h>
#include <linux/ktime.h>
#include <asm/nmi.h>

#include "compat.h"
#include "nmi.h"
#include "pace.h"
#include "record.h"

/* How long after its counter was stopped an NMI is still ours. perf uses the same on AMD. */
#define LATE_NMI_NS	(100 * NSEC_PER_MSEC)

/* How often one NMI serves counters that have overflowed again meanwhile. */
#define MAX_ROUNDS	32

/* The rate limit stops doubling the stride here. */
#define MAX_STRIDE	BIT_ULL(31)

/*
 * In kernel mode the stride is at least this many times the events of one NMI, and
 * this many times a stride that has starved the CPU of interrupts.
 */
#define OVERHEAD_MARGIN	8
#define STARVING_MARGIN	4

/* Samples between two tests for livelock. Most code that disables interrupts is shorter. */
#define LIVELOCK_INTERVAL	256

/**
 * struct cpu_periods - the sampling state of one CPU
 * @armed: the counters that belong to the NMI
 * @last_nmi_ns: when the last overflow had been served
 * @free_ns: the rate limit's clock, which stands still while overflows are served
 * @paid_until: by that clock, when the samples so far will have been within the budget
 * @late_until: until then, claim an NMI even if no counter has overflowed
 * @late_work: starts that wait
 * @kernel_samples: how many samples have been taken of events that count kernel mode
 * @livelock_work: does nothing, but stays pending until an interrupt gets to run
 * @contexts: the context of each armed counter
 * @last_sample: @free_ns at each counter's last sample
 */
struct cpu_periods {
	pmc_counters_t armed;
	u64 last_nmi_ns;
	u64 free_ns;
	u64 paid_until;
	u64 late_until;
	struct irq_work late_work;
	unsigned int kernel_samples;
	struct irq_work livelock_work;
	struct pmc_context *contexts[PMC_MAX_COUNTERS];
	u64 last_sample[PMC_MAX_COUNTERS];
};

static DEFINE_PER_CPU(struct cpu_periods, cpu_periods);

/* Events from one sample to the next. Without a rate: the period, or a multiple if throttled. */
static s64 stride(struct pmc_context *context)
{
	const struct pmc_period *period = pmc_context_period(context);

	return period->stride ?: context->set->sampler->period << period->throttle_shift;
}

/* Events from when the counter was loaded to the next sample. */
static s64 distance(struct pmc_context *context)
{
	const struct pmc_period *period = pmc_context_period(context);

	return period->accounted + stride(context) - period->count;
}

/* Account for the whole periods up to @count, and return how many they are. */
static u64 take_periods(struct pmc_context *context, u64 count)
{
	struct pmc_period *period = pmc_context_period(context);
	u64 length = context->set->sampler->period;
	u64 periods = div64_u64(count - period->accounted, length);

	period->accounted += periods * length;
	return periods;
}

static void start_waiting(struct irq_work *work)
{
	this_cpu_write(cpu_periods.late_until, ktime_get_mono_fast_ns() + LATE_NMI_NS);
}

/*
 * Claim an NMI that arrives with no overflow to show for it. A hypervisor can halt
 * this CPU for longer than LATE_NMI_NS with that NMI latched, so the time runs only
 * from the next ordinary interrupt, which cannot be delivered before the NMI.
 */
static void expect_late_nmi(struct cpu_periods *cpu)
{
	WRITE_ONCE(cpu->late_until, U64_MAX);
	irq_work_queue(&cpu->late_work);
}

void pmc_periods_load(struct pmc_target *target)
{
	struct cpu_periods *cpu = this_cpu_ptr(&cpu_periods);
	struct pmc_context *context;

	lockdep_assert_held(&target->lock);

	pmc_for_each_context(context, target) {
		const struct pmc_sampler *sampler = context->set->sampler;
		const struct pmc_entry *entry;

		if (!context->running || !sampler)
			continue;

		entry = &context->entries[sampler->event];
		if (entry->placement == PMC_PLACED) {
			cpu->contexts[entry->slots[0]] = context;
			if (sampler->interval_ns)
				pmc_pace_load(context);
			pmc_overflow_arm(entry->slots[0], distance(context));
		}
	}

	barrier();
	WRITE_ONCE(cpu->armed, cpu->armed | target->program.sampled);
	pmc_counters_load(&target->program);
}

void pmc_periods_save(struct pmc_target *target)
{
	struct cpu_periods *cpu = this_cpu_ptr(&cpu_periods);
	pmc_counters_t sampled = target->program.sampled;
	unsigned int counter;

	lockdep_assert_held(&target->lock);

	WRITE_ONCE(cpu->armed, cpu->armed & ~sampled);
	barrier();

	pmc_for_each_counter(counter, sampled)
		pmc_context_period(cpu->contexts[counter])->count -= target->counts[counter];
	pmc_counters_save(&target->program, target->counts);
	pmc_for_each_counter(counter, sampled) {
		struct pmc_period *period = pmc_context_period(cpu->contexts[counter]);

		period->count += target->counts[counter];
		if (period->stride)
			pmc_pace_save(cpu->contexts[counter]);
		if (pmc_overflow_outstanding(counter))
			expect_late_nmi(cpu);
	}
	pmc_overflow_disarm(sampled);
}

/* @context has been saved and is stopping. Count the periods that got no sample as lost. */
void pmc_period_stop(struct pmc_context *context)
{
	const struct pmc_period *period = pmc_context_period(context);
	u64 periods;

	lockdep_assert_held(&context->target->lock);

	/* At a rate, only a sample that was due is lost. */
	if (context->set->sampler->interval_ns)
		periods = distance(context) <= 0 && take_periods(context, period->count);
	else
		periods = take_periods(context, period->count);
	if (periods)
		pmc_ring_lose(&this_cpu_ptr(context->set->sampler->cpus)->writer,
			      period->throttle_shift ? PMC_LOSS_THROTTLED : PMC_LOSS_SAMPLES,
			      periods);
}

/*
 * Detect NMI livelock: if the irq_work that was queued LIVELOCK_INTERVAL samples
 * ago is still pending, no interrupt has run since.
 */
static bool interrupts_starve(struct cpu_periods *cpu)
{
	return !(++cpu->kernel_samples % LIVELOCK_INTERVAL) && !irq_work_queue(&cpu->livelock_work);
}

/*
 * In kernel mode an NMI's own events, @overhead of them, can end the next period
 * before it has returned, and so on for ever. The time between samples does not
 * show that if the kernel's way from one NMI to the next is slow, so such an event
 * has a least stride as well.
 */
static s64 least_stride(struct cpu_periods *cpu, struct pmc_context *context, s64 overhead)
{
	struct pmc_sampler_cpu *part = this_cpu_ptr(context->set->sampler->cpus);

	if (interrupts_starve(cpu))
		part->starving_stride = max(part->starving_stride, stride(context));
	return max(OVERHEAD_MARGIN * overhead, STARVING_MARGIN * part->starving_stride);
}

/*
 * Charge a sample to this CPU's budget of one in PMC_MIN_SAMPLE_GAP_NS, and return
 * how far apart its counter's samples must be. While the CPU keeps to the budget,
 * any counter may use all of it. Otherwise each armed counter gets an equal share,
 * so that one which takes less is never throttled for another's sake.
 */
static u64 least_gap(struct cpu_periods *cpu)
{
	u64 share = hweight32(cpu->armed) * PMC_MIN_SAMPLE_GAP_NS;

	/* The debt is capped, so that a burst is soon forgotten. */
	cpu->paid_until = clamp(cpu->paid_until, cpu->free_ns, cpu->free_ns + share) +
			  PMC_MIN_SAMPLE_GAP_NS;
	return cpu->paid_until > cpu->free_ns + share ? share : PMC_MIN_SAMPLE_GAP_NS;
}

/*
 * The rate limit needs no timer: double the stride if this sample came too soon after
 * its counter's last, or is below @least, and halve it again once there is ample room.
 * At a rate the stride is chosen afresh, within the same limits.
 */
static void choose_stride(struct cpu_periods *cpu, unsigned int counter, s64 least, u64 periods,
			  u64 now)
{
	struct pmc_context *context = cpu->contexts[counter];
	struct pmc_period *period = pmc_context_period(context);
	u64 gap = cpu->free_ns - cpu->last_sample[counter], limit = least_gap(cpu);
	s64 events = stride(context);

	cpu->last_sample[counter] = cpu->free_ns;
	if (period->stride) {
		pmc_pace_sample(context, periods, now, max(least, gap < limit ? 2 * events : 0));
	} else if (gap < limit || events < least) {
		if (events < MAX_STRIDE)
			period->throttle_shift++;
	} else if (period->throttle_shift && gap > 4 * limit && events > 4 * least) {
		period->throttle_shift--;
	}
}

static void serve_counter(struct cpu_periods *cpu, unsigned int counter, struct pt_regs *regs,
			  u64 now)
{
	struct pmc_context *context = cpu->contexts[counter];
	u64 count = pmc_context_period(context)->count + pmc_overflow_elapsed(counter);
	struct pmc_sampler *sampler = context->set->sampler;
	s64 due = distance(context), least = 0;
	u64 periods = take_periods(context, count);

	if (periods) {
		pmc_record_sample(context, regs, now, periods);
		/* In kernel mode it counts its own NMIs, and those of the other armed counters. */
		if (sampler->kernel_mode)
			least = least_stride(cpu, context, (pmc_overflow_elapsed(counter) - due) *
							   hweight32(cpu->armed));
		choose_stride(cpu, counter, least, periods, now);
	}
	pmc_overflow_rearm(counter, distance(context));
}

static void serve(struct cpu_periods *cpu, pmc_counters_t pending, struct pt_regs *regs)
{
	u64 now = ktime_get_mono_fast_ns();
	unsigned int counter;

	cpu->free_ns += now - cpu->last_nmi_ns;
	pmc_overflow_acknowledge();
	pmc_for_each_counter(counter, pending & cpu->armed)
		serve_counter(cpu, counter, regs, now);
	cpu->last_nmi_ns = ktime_get_mono_fast_ns();

	/* This must come last, or Haswell and later cores raise a spurious NMI. */
	pmc_overflow_unmask();
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	struct cpu_periods *cpu = this_cpu_ptr(&cpu_periods);
	pmc_counters_t pending = pmc_overflow_pending();
	unsigned int rounds = 0;

	if (!pending && ktime_get_mono_fast_ns() >= cpu->late_until)
		return NMI_DONE;

	/* An overflow while the vector is masked raises nothing, so look again afterwards. */
	do {
		if (rounds || pending & (pending - 1))
			expect_late_nmi(cpu);
		serve(cpu, pending, regs);
		pending = pmc_overflow_pending() & cpu->armed;
	} while (pending && ++rounds < MAX_ROUNDS);
	return NMI_HANDLED;
}

static void do_nothing(struct irq_work *work)
{
}

int __init pmc_nmi_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		per_cpu(cpu_periods, cpu).late_work = IRQ_WORK_INIT_HARD(start_waiting);
		per_cpu(cpu_periods, cpu).livelock_work = IRQ_WORK_INIT_HARD(do_nothing);
	}
	return register_nmi_handler(NMI_LOCAL, on_nmi, NMI_FLAG_FIRST, KBUILD_MODNAME);
}

void pmc_nmi_exit(void)
{
	int cpu;

	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	for_each_possible_cpu(cpu) {
		irq_work_sync(&per_cpu(cpu_periods, cpu).late_work);
		irq_work_sync(&per_cpu(cpu_periods, cpu).livelock_work);
	}
}
