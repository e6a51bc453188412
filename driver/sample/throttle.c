// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rate limit of sampling. It needs no timer: samples that come too close
 * make the next ones rarer.
 *
 * In kernel mode, an NMI's own events can end the next period before it has
 * returned, and so on for ever. The clock does not show that where the way from
 * one NMI into the next is slow, so there the stride has a floor too.
 */
#include <linux/irq_work.h>

#include "throttle.h"

#define MAX_STRIDE	BIT_ULL(31)

/* The floor, as a multiple of a sample's own events and of a stride that has starved a CPU. */
#define OVERHEAD_MARGIN	8
#define STARVING_MARGIN	4

/* In samples. Long enough for most code that runs with interrupts off. */
#define PROBE_INTERVAL	256

struct probe {
	struct irq_work work;
	unsigned int samples;
};

static DEFINE_PER_CPU(struct probe, probes);

/* What the kernel does after our handler cannot be measured, except by what it keeps out. */
static bool interrupts_starve(void)
{
	struct probe *probe = this_cpu_ptr(&probes);

	return !(++probe->samples % PROBE_INTERVAL) && !irq_work_queue(&probe->work);
}

static s64 least_stride(struct pmc_context *context, s64 overhead)
{
	struct pmc_sampler_cpu *cpu = this_cpu_ptr(context->ledger->sampler->cpus);

	if (interrupts_starve())
		cpu->starving_stride = max(cpu->starving_stride, pmc_stride(context));
	return max(OVERHEAD_MARGIN * overhead, STARVING_MARGIN * cpu->starving_stride);
}

/*
 * In the NMI, after a sample. @gap_ns have passed since this CPU's last one, and
 * taking samples has cost @overhead of its events.
 */
void pmc_throttle(struct pmc_context *context, u64 gap_ns, s64 overhead)
{
	s64 least = context->ledger->sampler->kernel_mode ? least_stride(context, overhead) : 0;
	struct pmc_period *period = pmc_context_period(context);
	s64 stride = pmc_stride(context);

	if (gap_ns < PMC_MIN_SAMPLE_GAP_NS || stride < least) {
		if (stride < MAX_STRIDE)
			period->skip++;
	} else if (period->skip && gap_ns > 4 * PMC_MIN_SAMPLE_GAP_NS && stride > 4 * least) {
		period->skip--;
	}
}

/* The probe's only answer is that it can be queued again. */
static void do_nothing(struct irq_work *work)
{
}

void __init pmc_throttle_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(probes, cpu).work = IRQ_WORK_INIT_HARD(do_nothing);
}

void pmc_throttle_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(probes, cpu).work);
}
