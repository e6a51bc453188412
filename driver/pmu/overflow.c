// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters that interrupt. Such a counter starts below zero, so a clear top bit
 * means that it has overflowed: that works without a status register, and with
 * one that perf's handler has cleared.
 */
#include <asm/apic.h>

#include "compat.h"
#include "backend.h"

/* Intel's legacy addresses take 32 bits and extend the sign. */
#define MAX_DISTANCE	S32_MAX

static bool has_overflowed(unsigned long counter, u64 value)
{
	return value <= pmc_registers.mask[counter] / 2;
}

static u64 preload(unsigned int counter, s64 distance)
{
	u64 value = -clamp_t(s64, distance, pmc_pmu.min_preload, MAX_DISTANCE) &
		    pmc_registers.mask[counter];

	native_wrmsrq(pmc_registers.counter[counter], value);
	return value;
}

/* Intel masks the vector as it delivers an interrupt, and it is masked until first used. */
void pmc_overflow_unmask(void)
{
	apic->write(APIC_LVTPC, APIC_DM_NMI);
}

/* Before pmc_counters_load(): have @counter interrupt after @distance events. */
void pmc_overflow_arm(unsigned int counter, s64 distance)
{
	struct pmc_cpu_counters *cpu = this_cpu_ptr(&pmc_cpu_counters);

	lockdep_assert_irqs_disabled();

	if (unlikely(!cpu->vector_ready)) {
		pmc_overflow_unmask();
		cpu->vector_ready = true;
	}

	cpu->baseline[counter] = preload(counter, distance);
	barrier();
	WRITE_ONCE(cpu->interrupting, cpu->interrupting | BIT(counter));
}

/* After pmc_counters_save(): whether an interrupt may still be on its way. */
bool pmc_overflow_outstanding(unsigned int counter)
{
	return has_overflowed(counter, __this_cpu_read(pmc_cpu_counters.baseline[counter]));
}

void pmc_overflow_disarm(pmc_counters_t counters)
{
	lockdep_assert_irqs_disabled();

	this_cpu_and(pmc_cpu_counters.interrupting, ~counters);
}

/* The rest is for the NMI. */
pmc_counters_t pmc_overflow_pending(void)
{
	unsigned long counter;
	pmc_counters_t pending = 0;

	pmc_for_each_counter(counter, __this_cpu_read(pmc_cpu_counters.interrupting))
		if (has_overflowed(counter, pmc_read_counter(counter)))
			pending |= BIT(counter);
	return pending;
}

/* keep_selects is set exactly while the status register exists and the claim makes it ours. */
void pmc_overflow_acknowledge(void)
{
	if (__this_cpu_read(pmc_cpu_counters.keep_selects))
		native_wrmsrq(pmc_registers.status_clear,
			      pmc_counters_to_abi(pmc_pmu.counters & ~pmc_pmu.firmware));
}

/* Events since @counter was armed. */
u64 pmc_overflow_elapsed(unsigned int counter)
{
	return (pmc_read_counter(counter) - __this_cpu_read(pmc_cpu_counters.baseline[counter])) &
	       pmc_registers.mask[counter];
}

/* Interrupt again at @due events since it was armed. The baseline moves with the counter. */
void pmc_overflow_rearm(unsigned int counter, u64 due)
{
	u64 elapsed = pmc_overflow_elapsed(counter);

	__this_cpu_write(pmc_cpu_counters.baseline[counter],
			 preload(counter, due - elapsed) - elapsed);
}
