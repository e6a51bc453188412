/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What is done to this CPU's counters while they keep running, and so takes only rdpmc.
 * These are most of a switch, a start, a stop and a read, and are inline for that reason.
 */
#ifndef PMC_PMU_RUNNING_H
#define PMC_PMU_RUNNING_H

#include "backend.h"

/* A step up to this size is under half the range of any counter, and needs no further test. */
#define PMC_SMALL_STEP		S32_MAX

/*
 * Counts are taken long before half a wrap, so a larger step means that someone
 * has set the counter back.
 */
static __always_inline void pmc_take_count(struct pmc_cpu_counters *cpu, unsigned long counter,
					   u64 *counts)
{
	u64 value = pmc_read_counter(counter);
	u64 step = value - cpu->baseline[counter];

	if (unlikely(step > PMC_SMALL_STEP)) {
		step &= pmc_registers.mask[counter];
		if (step > pmc_registers.mask[counter] / 2)
			atomic64_inc(&pmc_foreign_writes);
	}
	cpu->baseline[counter] = value;
	counts[counter] += step;
}

/* Add to @counts, indexed by counter, and go on counting. */
static __always_inline void pmc_counters_update(const struct pmc_program *program, u64 *counts)
{
	struct pmc_cpu_counters *cpu = this_cpu_ptr(&pmc_cpu_counters);
	unsigned long counter;

	lockdep_assert_irqs_disabled();
	pmc_for_each_counter(counter, program->counters & ~program->merged & cpu->loaded)
		pmc_take_count(cpu, counter, counts);
}

/*
 * Add to @counts and leave the counters running. The caller sees to it that they are
 * resumed or unparked before any other thread runs in user mode.
 * Returns false, having done nothing, if the program must be saved instead.
 */
static __always_inline bool pmc_counters_park(const struct pmc_program *program, u64 *counts)
{
	struct pmc_cpu_counters *cpu = this_cpu_ptr(&pmc_cpu_counters);
	unsigned long counter;

	lockdep_assert_irqs_disabled();
	if (unlikely(!program->may_park || !cpu->taken))
		return false;

	pmc_for_each_counter(counter, program->counters)
		pmc_take_count(cpu, counter, counts);
	cpu->loaded &= ~program->used;
	cpu->parked = (struct pmc_parked) {
		program->counters, program->fixed_control, program->id, program->space
	};
	return true;
}

static __always_inline void pmc_adopt_parked(struct pmc_cpu_counters *cpu,
					     const struct pmc_program *program)
{
	pmc_counters_t used = program->used;

	cpu->parked.counters = 0;
	cpu->loaded |= used;
	cpu->unchecked |= used;
	cpu->resumed = true;
}

/*
 * Counters of user mode stand still in the kernel. If one has moved, then it has counted a
 * KVM guest, which is not for the thread to learn, or perf has zeroed it as dirty.
 */
static __always_inline bool pmc_stood_still(const struct pmc_cpu_counters *cpu)
{
	unsigned long counter;

	pmc_for_each_counter(counter, cpu->parked.counters)
		if (unlikely(pmc_read_counter(counter) != cpu->baseline[counter]))
			return false;
	return true;
}

/*
 * Go on with the parked counters if they are @program's, in its address space. Otherwise
 * unpark any, and return false. With @unchanged, nothing can have moved them.
 */
static __always_inline bool pmc_counters_resume(const struct pmc_program *program, bool unchanged)
{
	struct pmc_cpu_counters *cpu = this_cpu_ptr(&pmc_cpu_counters);

	lockdep_assert_irqs_disabled();
	if (!cpu->parked.counters)
		return false;

	if (unlikely(cpu->parked.id != program->id || cpu->parked.space != program->space ||
		     (!unchanged && !pmc_stood_still(cpu)))) {
		pmc_counters_unpark();
		return false;
	}
	pmc_adopt_parked(cpu, program);
	return true;
}

/* The same for a thread that has stayed on this CPU since it stopped, and has moved them itself. */
static __always_inline bool pmc_counters_restart(const struct pmc_program *program)
{
	struct pmc_cpu_counters *cpu = this_cpu_ptr(&pmc_cpu_counters);
	unsigned long counter;

	lockdep_assert_irqs_disabled();
	if (unlikely(!cpu->parked.counters || cpu->parked.id != program->id))
		return false;

	pmc_for_each_counter(counter, program->counters)
		cpu->baseline[counter] = pmc_read_counter(counter);
	pmc_adopt_parked(cpu, program);
	return true;
}

#endif /* PMC_PMU_RUNNING_H */
