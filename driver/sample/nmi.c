// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a counter overflow at the end of each period, and serves the NMI.
 *
 * A context counts its events and the periods that it has accounted for, and
 * the counter is loaded with the difference. So an overflow that a switch
 * overtakes is not lost: it comes just after the next load.
 *
 * The NMI takes no lock. It owns a context's period, and the counter, exactly
 * while the counter is in this CPU's armed mask; everyone else saves first.
 */
#include <linux/irq_work.h>
#include <linux/ktime.h>
#include <asm/nmi.h>

#include "nmi.h"
#include "record.h"
#include "throttle.h"

/* How long an NMI may trail its counter, as perf has it for AMD. */
#define LATE_NMI_NS	(100 * NSEC_PER_MSEC)

/* Counters that overflow again while they are served are served again, this often. */
#define MAX_ROUNDS	32

struct cpu_periods {
	u16 armed;
	u64 last_nmi_ns;
	u64 late_until;
	struct irq_work late_work;
	struct pmc_context *contexts[PMC_MAX_COUNTERS];
};

static DEFINE_PER_CPU(struct cpu_periods, cpu_periods);

/* Events from when the counter was loaded to the next sample. */
static s64 distance(struct pmc_context *context)
{
	const struct pmc_period *period = pmc_context_period(context);

	return period->accounted + pmc_stride(context) - period->count;
}

/* Account for the whole periods up to @count, and return how many they are. */
static u64 take_periods(struct pmc_context *context, u64 count)
{
	struct pmc_period *period = pmc_context_period(context);
	u64 length = context->ledger->sampler->period;
	u64 periods = div64_u64(count - period->accounted, length);

	period->accounted += periods * length;
	return periods;
}

static void start_waiting(struct irq_work *work)
{
	this_cpu_write(cpu_periods.late_until, ktime_get_mono_fast_ns() + LATE_NMI_NS);
}

/*
 * A hypervisor can halt this CPU for longer than the wait, with the NMI latched. So the wait
 * begins only at an ordinary interrupt, which cannot overtake that NMI.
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
		const struct pmc_sampler *sampler = context->ledger->sampler;
		const struct pmc_entry *entry;

		if (!context->running || !sampler)
			continue;

		entry = &context->entries[sampler->line];
		if (entry->placement == PMC_PLACED) {
			cpu->contexts[entry->slots[0]] = context;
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
	u16 sampled = target->program.sampled;
	unsigned int counter;

	lockdep_assert_held(&target->lock);

	WRITE_ONCE(cpu->armed, cpu->armed & ~sampled);
	barrier();

	pmc_for_each_counter(counter, sampled)
		pmc_context_period(cpu->contexts[counter])->count -= target->counts[counter];
	pmc_counters_save(&target->program, target->counts);
	pmc_for_each_counter(counter, sampled) {
		pmc_context_period(cpu->contexts[counter])->count += target->counts[counter];
		if (pmc_overflow_outstanding(counter))
			expect_late_nmi(cpu);
	}
	pmc_overflow_disarm(sampled);
}

/* @context is saved, and stops: periods that ended without a sample will get none. */
void pmc_period_stop(struct pmc_context *context)
{
	const struct pmc_period *period = pmc_context_period(context);
	u64 periods = take_periods(context, period->count);

	lockdep_assert_held(&context->target->lock);

	if (periods)
		pmc_ring_lose(&this_cpu_ptr(context->ledger->sampler->cpus)->writer,
			      period->skip ? PMC_LOSS_THROTTLED : PMC_LOSS_SAMPLES, periods);
}

static void serve_counter(struct cpu_periods *cpu, unsigned int counter, struct pt_regs *regs,
			  u64 now)
{
	struct pmc_context *context = cpu->contexts[counter];
	u64 count = pmc_context_period(context)->count + pmc_overflow_elapsed(counter);
	struct pmc_sampler *sampler = context->ledger->sampler;
	s64 due = distance(context), overhead = 0;
	u64 periods = take_periods(context, count);

	if (periods) {
		pmc_sample_write(sampler, regs, now, periods);
		/* In kernel mode it counts its own NMIs, and those of the other armed counters. */
		if (sampler->kernel_mode)
			overhead = (pmc_overflow_elapsed(counter) - due) * hweight16(cpu->armed);
		pmc_throttle(context, now - cpu->last_nmi_ns, overhead);
	}
	pmc_overflow_rearm(counter, distance(context));
}

static void serve(struct cpu_periods *cpu, u16 pending, struct pt_regs *regs)
{
	u64 now = ktime_get_mono_fast_ns();
	unsigned int counter;

	pmc_overflow_acknowledge();
	pmc_for_each_counter(counter, pending & cpu->armed)
		serve_counter(cpu, counter, regs, now);
	cpu->last_nmi_ns = ktime_get_mono_fast_ns();

	/* Last, or Haswell and later raise a spurious NMI. */
	pmc_overflow_unmask();
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	struct cpu_periods *cpu = this_cpu_ptr(&cpu_periods);
	u16 pending = pmc_overflow_pending();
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

int __init pmc_periods_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(cpu_periods, cpu).late_work = IRQ_WORK_INIT_HARD(start_waiting);
	pmc_throttle_init();
	return register_nmi_handler(NMI_LOCAL, on_nmi, NMI_FLAG_FIRST, KBUILD_MODNAME);
}

void pmc_periods_exit(void)
{
	int cpu;

	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	pmc_throttle_exit();
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(cpu_periods, cpu).late_work);
}
