// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starts, stops and reads one CPU's counters. All of it runs with interrupts off.
 *
 * MSR writes are what a switch costs. Where global control can gate the counters,
 * selects therefore stay in the registers between threads, as extra registers do,
 * and only those that differ are written. Totals never go to the hardware: a counter
 * starts from whatever it holds. Counters of user mode may even be parked: left
 * running, until their program resumes or something else needs them zeroed.
 *
 * Fixed counters that firmware has enabled are treated as a program that is always
 * loaded, so that every write of a control register keeps their bits.
 */
#include <linux/irqflags.h>

#include "compat.h"
#include "backend.h"
#include "extra.h"
#include "running.h"

/* A fixed counter's field in its control register. */
#define FIXED_KERNEL		BIT(0)
#define FIXED_USER		BIT(1)
#define FIXED_INTERRUPT		BIT(3)
#define FIXED_FIELD_BITS	4

atomic64_t pmc_foreign_writes;

u64 pmc_program_new_id(void)
{
	static atomic64_t last_id;

	return atomic64_add_return(PMC_NO_CORE_TYPE + 1, &last_id);
}

/* The caller gives it its id. */
void pmc_program_clear(struct pmc_program *program)
{
	program->counters = 0;
	program->used = 0;
	program->merged = 0;
	program->sampled = 0;
	program->fixed_control = 0;
	program->may_park = false;
}

static unsigned int fixed_shift(unsigned int counter)
{
	return (counter - PMC_FIXED(0)) * FIXED_FIELD_BITS;
}

/* All the bits of the fixed control register that belong to @counters. */
static u32 fixed_fields(pmc_counters_t counters)
{
	unsigned int counter;
	u32 fields = 0;

	pmc_for_each_counter(counter, counters & ~PMC_GENERAL_MASK)
		fields |= GENMASK(FIXED_FIELD_BITS - 1, 0) << fixed_shift(counter);
	return fields;
}

static u32 fixed_field(unsigned int counter, u64 select)
{
	u32 field = (select & PMC_SELECT_USER ? FIXED_USER : 0) |
		    (select & PMC_SELECT_KERNEL ? FIXED_KERNEL : 0) |
		    (select & PMC_SELECT_INTERRUPT ? FIXED_INTERRUPT : 0);

	return field << fixed_shift(counter);
}

void pmc_program_add(struct pmc_program *program, unsigned int counter,
		     const struct pmc_term *term, unsigned int core_type)
{
	u64 select;

	if (core_type == PMC_NO_CORE_TYPE || !term->select[core_type])
		return;

	select = term->select[core_type];
	program->may_park = (program->may_park || !program->counters) && !term->paired &&
			    !(select & (PMC_SELECT_KERNEL | PMC_SELECT_INTERRUPT));
	program->counters |= BIT(counter);
	if (select & PMC_SELECT_INTERRUPT)
		program->sampled |= BIT(counter);
	if (counter >= PMC_FIXED(0))
		program->fixed_control |= fixed_field(counter, select);
	else
		program->select[counter] = select;

	if (term->paired) {
		program->counters |= BIT(counter + 1);
		program->merged |= BIT(counter + 1);
		program->select[counter + 1] = PMC_SELECT_MERGE;
	}
	program->used |= program->counters;
}

/* @term has been added on @counter. Give it register @extra, as PMC_EXTRA() numbers it. */
void pmc_program_add_extra(struct pmc_program *program, unsigned int counter, unsigned int extra,
			   const struct pmc_term *term, unsigned int core_type)
{
	const struct pmc_extra_event *offcore = pmc_pmu.cores[core_type].extras->offcore;

	if (!term->extra[core_type])
		return;

	program->used |= BIT(extra);
	program->extra[extra - PMC_EXTRA(0)] = term->extra[core_type];
	if (extra == PMC_EXTRA(PMC_OFFCORE_1))
		program->select[counter] ^= offcore[PMC_OFFCORE_0].code ^
					    offcore[PMC_OFFCORE_1].code;
}

static void zero_counter(unsigned long counter)
{
	native_wrmsrq(pmc_registers.counter[counter], 0);
}

static void write_select(struct pmc_cpu_counters *cpu, unsigned int counter, u64 select)
{
	cpu->written = 0;
	cpu->select[counter] = select;
	native_wrmsrq(pmc_registers.select[counter], select);
}

/* A model may lack a bit that its relatives have. The next check then finds the write missing. */
static void write_extra(struct pmc_cpu_counters *cpu, enum pmc_extra extra, u64 value)
{
	cpu->written = 0;
	cpu->extra[extra] = value;
	wrmsrq_safe(pmc_extra_msrs[extra], value);
}

static void write_fixed_control(struct pmc_cpu_counters *cpu, u32 value)
{
	cpu->written = 0;
	cpu->fixed_control = value;
	native_wrmsrq(pmc_registers.fixed_control, value);
}

static void write_global_control(u64 value)
{
	if (likely(pmc_registers.global_control))
		native_wrmsrq(pmc_registers.global_control, value);
}

/*
 * The erratum's sequence zeroes counters that are loaded or armed. An armed one
 * gets its value back, which fits the 32 bits of a write; no overflow is looked
 * for meanwhile. The others keep their counts through their baselines.
 */
static noinline void flush_pmu(struct pmc_cpu_counters *cpu)
{
	pmc_counters_t interrupting = cpu->interrupting;
	u64 values[PMC_MAX_GENERAL];
	unsigned int counter;

	write_global_control(cpu->firmware_global_control);
	WRITE_ONCE(cpu->interrupting, 0);
	barrier();
	for_each_general_counter(counter)
		values[counter] = pmc_read_counter(counter);

	pmc_backend->flush(&pmc_registers, cpu->firmware_global_control);

	for_each_general_counter(counter) {
		write_select(cpu, counter, cpu->select[counter]);
		if (interrupting & BIT(counter))
			native_wrmsrq(pmc_registers.counter[counter], values[counter]);
		cpu->baseline[counter] += pmc_read_counter(counter) - values[counter];
	}
	barrier();
	WRITE_ONCE(cpu->interrupting, interrupting);
}

static noinline void write_extras(struct pmc_cpu_counters *cpu, const struct pmc_program *program)
{
	unsigned int extra;

	for_each_extra(extra, program->used)
		if (cpu->extra[extra] != program->extra[extra])
			write_extra(cpu, extra, program->extra[extra]);
}

/* Write those that differ. Extra registers and the upper half of a pair must come first. */
static void write_selects(struct pmc_cpu_counters *cpu, const struct pmc_program *program)
{
	unsigned long counter;
	bool changed = false;

	if (unlikely(program->used & PMC_EXTRA_MASK))
		write_extras(cpu, program);
	pmc_for_each_counter(counter, program->merged)
		write_select(cpu, counter, PMC_SELECT_MERGE);

	pmc_for_each_counter(counter, program->counters & PMC_GENERAL_MASK) {
		if (cpu->select[counter] != program->select[counter]) {
			write_select(cpu, counter, program->select[counter]);
			changed = true;
		}
	}

	if (program->fixed_control && cpu->fixed_control != cpu->loaded_fixed_control) {
		write_fixed_control(cpu, cpu->loaded_fixed_control);
		changed = true;
	}
	if (changed && pmc_pmu.errata & PMC_ERRATUM_AAK100)
		flush_pmu(cpu);

	cpu->written = program->id;
}

/* No counters may be parked. */
void pmc_counters_load(const struct pmc_program *program)
{
	struct pmc_cpu_counters *cpu = this_cpu_ptr(&pmc_cpu_counters);
	unsigned long counter;

	lockdep_assert_irqs_disabled();
	if (unlikely(cpu->halted))
		return;

	cpu->loaded_fixed_control |= program->fixed_control;
	if (unlikely(cpu->written != program->id))
		write_selects(cpu, program);

	/* The counters were zeroed, but someone may have enabled them in global control since. */
	pmc_for_each_counter(counter, program->counters & ~program->sampled)
		cpu->baseline[counter] = pmc_read_counter(counter);

	cpu->loaded |= program->used;
	cpu->unchecked |= program->used;
	cpu->global_control |= pmc_counters_to_abi(program->counters);
	write_global_control(cpu->global_control);
}

static noinline void disable_selects(struct pmc_cpu_counters *cpu, pmc_counters_t counters)
{
	unsigned int counter;

	pmc_for_each_counter(counter, counters & PMC_GENERAL_MASK)
		write_select(cpu, counter, 0);
	cpu->unchecked &= ~(counters & PMC_GENERAL_MASK);
	if (counters & PMC_FIXED_MASK)
		write_fixed_control(cpu, cpu->loaded_fixed_control);
}

static noinline bool extras_intact(const struct pmc_cpu_counters *cpu)
{
	unsigned int extra;

	for_each_extra(extra, cpu->unchecked)
		if (__rdmsr(pmc_extra_msrs[extra]) != cpu->extra[extra])
			return false;
	return true;
}

static __always_inline bool selects_intact(const struct pmc_cpu_counters *cpu)
{
	unsigned long counter;

	pmc_for_each_counter(counter, cpu->unchecked & PMC_GENERAL_MASK)
		if (__rdmsr(pmc_registers.select[counter]) != cpu->select[counter])
			return false;

	if (unlikely(cpu->unchecked & PMC_EXTRA_MASK) && !extras_intact(cpu))
		return false;

	return !(cpu->unchecked & PMC_FIXED_MASK) ||
	       __rdmsr(pmc_registers.fixed_control) == cpu->fixed_control;
}

/* Extra enable bits do no harm, since a count starts from the baseline that is read at load. */
static __always_inline bool global_control_intact(const struct pmc_cpu_counters *cpu)
{
	return !pmc_registers.global_control || !cpu->global_control ||
	       (__rdmsr(pmc_registers.global_control) & cpu->global_control) == cpu->global_control;
}

static noinline void write_all_controls(struct pmc_cpu_counters *cpu)
{
	unsigned int counter, extra;

	for (extra = 0; extra < PMC_NR_EXTRAS; extra++)
		if (cpu->extra[extra])
			write_extra(cpu, extra, cpu->extra[extra]);
	for_each_general_counter(counter)
		write_select(cpu, counter, cpu->select[counter]);
	if (pmc_registers.fixed_control)
		write_fixed_control(cpu, cpu->fixed_control);
	write_global_control(cpu->global_control);
}

/* Look for foreign writes to the controls that were used since the last check, and repair them. */
void pmc_counters_check(void)
{
	struct pmc_cpu_counters *cpu = this_cpu_ptr(&pmc_cpu_counters);

	lockdep_assert_irqs_disabled();
	if (!cpu->unchecked)
		return;

	if (unlikely(!selects_intact(cpu) || !global_control_intact(cpu))) {
		atomic64_inc(&pmc_foreign_writes);
		write_all_controls(cpu);
	}
	cpu->unchecked = cpu->loaded;
	cpu->resumed = false;
}

/*
 * Each load enables its counters afresh, but a resume trusts that they still run. So after
 * one, look for a foreign write before overwriting the register that would show it.
 */
static noinline void check_enabled(struct pmc_cpu_counters *cpu)
{
	cpu->resumed = false;
	if (cpu->keep_selects ? !global_control_intact(cpu) : !selects_intact(cpu))
		atomic64_inc(&pmc_foreign_writes);
}

static __always_inline void disable(struct pmc_cpu_counters *cpu, pmc_counters_t counters,
				    u32 fixed_control, bool merged)
{
	if (unlikely(cpu->resumed))
		check_enabled(cpu);

	cpu->global_control &= ~pmc_counters_to_abi(counters);
	write_global_control(cpu->global_control);
	cpu->loaded_fixed_control &= ~fixed_control;

	/* A Merge that stayed would corrupt the next user of the counter below it. */
	if (unlikely(!cpu->keep_selects || merged))
		disable_selects(cpu, counters);
}

/* Stop, add to @counts, and zero the counters, which the next thread may read with rdpmc. */
void pmc_counters_save(const struct pmc_program *program, u64 *counts)
{
	struct pmc_cpu_counters *cpu = this_cpu_ptr(&pmc_cpu_counters);
	unsigned long counter;

	lockdep_assert_irqs_disabled();
	if (unlikely(cpu->halted))
		return;

	disable(cpu, program->counters, program->fixed_control, program->merged);
	cpu->loaded &= ~program->used;

	pmc_for_each_counter(counter, program->counters & ~program->merged) {
		pmc_take_count(cpu, counter, counts);
		zero_counter(counter);
	}
	pmc_for_each_counter(counter, program->merged)
		zero_counter(counter);
}

/* Stop and zero any parked counters. */
void pmc_counters_unpark(void)
{
	struct pmc_cpu_counters *cpu = this_cpu_ptr(&pmc_cpu_counters);
	unsigned long counter;

	lockdep_assert_irqs_disabled();
	if (!cpu->parked.counters)
		return;

	disable(cpu, cpu->parked.counters, cpu->parked.fixed_control, false);
	pmc_for_each_counter(counter, cpu->parked.counters)
		zero_counter(counter);
	cpu->parked.counters = 0;
}

/* How user space reads a loaded counter. */
void pmc_counters_describe(unsigned int counter, struct pmc_page_event *event)
{
	lockdep_assert_irqs_disabled();

	event->base = __this_cpu_read(pmc_cpu_counters.baseline[counter]);
	event->mask = pmc_registers.mask[counter];
	event->index = pmc_registers.rdpmc[counter];
}

/*
 * Fixed counters that are enabled without an interrupt are taken to be the firmware's.
 * From version 6 they may be perf's, which the reservation does not keep out.
 */
static pmc_counters_t firmware_counters(u64 fixed_control)
{
	pmc_counters_t counters = 0;
	unsigned int counter;

	if (!fixed_control || pmc_pmu.version >= 6)
		return 0;

	for (counter = PMC_FIXED(0); counter < PMC_MAX_COUNTERS; counter++) {
		u64 field = fixed_control >> fixed_shift(counter);

		if (field & (FIXED_KERNEL | FIXED_USER) && !(field & FIXED_INTERRUPT))
			counters |= BIT(counter);
	}
	return counters;
}

/* Whether anyone but firmware has enabled a counter. If not, @firmware gets the firmware's. */
bool pmc_counters_in_use(pmc_counters_t *firmware)
{
	u64 fixed_control;
	unsigned int counter;

	for_each_general_counter(counter)
		if (__rdmsr(pmc_registers.select[counter]) & PMC_SELECT_ENABLE)
			return true;

	fixed_control = pmc_registers.fixed_control ? __rdmsr(pmc_registers.fixed_control) : 0;
	*firmware = firmware_counters(fixed_control);
	return fixed_control & ~(u64)fixed_fields(*firmware);
}

static void clear_registers(struct pmc_cpu_counters *cpu)
{
	unsigned int counter, extra;

	for (extra = 0; extra < PMC_NR_EXTRAS; extra++)
		if (cpu->extra[extra])
			write_extra(cpu, extra, 0);
	memset(cpu->select, 0, sizeof(cpu->select));
	cpu->fixed_control = cpu->loaded_fixed_control;
	cpu->global_control = cpu->firmware_global_control;
	cpu->unchecked = 0;
	cpu->vector_ready = false;
	write_all_controls(cpu);

	pmc_for_each_counter(counter, pmc_pmu.counters & ~pmc_pmu.firmware)
		zero_counter(counter);
}

/* Take and return the registers of this CPU. No program may be loaded. */
void pmc_counters_take(void)
{
	struct pmc_cpu_counters *cpu = this_cpu_ptr(&pmc_cpu_counters);

	lockdep_assert_irqs_disabled();

	if (!pmc_cpu_usable())
		return;

	if (pmc_registers.global_control) {
		cpu->found_global_control = __rdmsr(pmc_registers.global_control);
		cpu->keep_selects = true;
	}

	/* The firmware's bits may differ from CPU to CPU, and after a wake-up. */
	cpu->firmware_global_control = cpu->found_global_control &
				       pmc_counters_to_abi(pmc_pmu.firmware);
	cpu->loaded_fixed_control = fixed_fields(pmc_pmu.firmware);
	if (pmc_pmu.firmware)
		cpu->loaded_fixed_control &= __rdmsr(pmc_registers.fixed_control);
	clear_registers(cpu);
	cpu->taken = true;
}

/* A thread may yet run on a CPU that is going offline, and must then disable its own selects. */
void pmc_counters_return(void)
{
	struct pmc_cpu_counters *cpu = this_cpu_ptr(&pmc_cpu_counters);

	lockdep_assert_irqs_disabled();

	if (!pmc_cpu_usable())
		return;

	pmc_counters_unpark();
	pmc_overflow_acknowledge();
	cpu->keep_selects = false;
	cpu->taken = false;
	clear_registers(cpu);
	write_global_control(cpu->found_global_control);
}
