// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Counting and overflow. Translated code keeps only tallies; the counters catch up with them
 * ("settle") before each access, and when a ring's budget of instructions runs out.
 */
#include "pmu.h"

#include "exec/helper-proto.h"
#include "hw/i386/apic_internal.h"
#include "migration/vmstate.h"
#include "qemu/main-loop.h"
#include "system/reset.h"

#define MAX_CPUS	64
#define NO_DEADLINE	BIT_ULL(60)

#define FIXED_KERNEL	BIT(0)
#define FIXED_USER	BIT(1)
#define FIXED_INTERRUPT	BIT(3)

static struct pmu pmus[MAX_CPUS];

struct pmu *pmu_of(CPUState *cs)
{
	return &pmus[cs->cpu_index];
}

static struct model_work retired(CPUState *cs, enum pmu_ring ring)
{
	const struct pmu_tally *tally = &cpu_env(cs)->pmu_tally[ring];

	return (struct model_work) {
		.instructions = pmu_of(cs)->granted[ring] - tally->budget,
		.branches = tally->taken + tally->not_taken,
		.taken = tally->taken,
		.locked = tally->locked,
	};
}

/* A fixed counter's control bits are given in the form of a select. */
static uint64_t select_of(const struct pmu *pmu, unsigned int counter)
{
	unsigned int bits;

	if (counter < FIRST_FIXED)
		return pmu->regs.select[counter];

	bits = pmu->regs.fixed_control >> 4 * (counter - FIRST_FIXED);
	return (bits & FIXED_KERNEL ? SELECT_ENABLE | SELECT_KERNEL : 0) |
	       (bits & FIXED_USER ? SELECT_ENABLE | SELECT_USER : 0) |
	       (bits & FIXED_INTERRUPT ? SELECT_INTERRUPT : 0);
}

uint64_t pmu_running(const struct pmu *pmu)
{
	uint64_t mask = 0, left = pmu_counter_mask(pmu);

	if (pmu->regs.global_status & STATUS_FROZEN)
		return 0;
	if (pmu_has_global_registers())
		left &= pmu->regs.global_control;
	for (; left; left &= left - 1)
		if (select_of(pmu, ctz64(left)) & SELECT_ENABLE)
			mask |= BIT_ULL(ctz64(left));
	return mask;
}

/*
 * KVM backs each enabled counter with a pinned event on the host. One that finds no place stands
 * still until it is enabled anew. Fixed counter 1 competes for a general counter, since the host's
 * watchdog has the real one. Counters that are enabled together are served in order.
 */
void pmu_share_host_counters(struct pmu *pmu, uint64_t were_running)
{
	uint64_t rivals = pmu_running(pmu) & (pmu_general_mask(pmu) | BIT_ULL(CYCLES_COUNTER));
	uint64_t backed = rivals & were_running & ~pmu->regs.starved;

	for (uint64_t left = rivals & ~were_running; left; left &= left - 1)
		if (ctpop64(backed) < MODEL_CROWDED_PLACES)
			backed |= BIT_ULL(ctz64(left));
	pmu->regs.starved = rivals & ~backed;
}

/* AMD's HostOnly or GuestOnly bit, if it is set alone, counts nothing while SVM is off. */
static bool counts_in_this_mode(const CPUX86State *env, uint64_t select)
{
	bool host_only = select & MODEL_AMD_HOST_ONLY, guest_only = select & MODEL_AMD_GUEST_ONLY;

	if (!pmu_is_amd() || host_only == guest_only)
		return true;
	if (!(env->efer & MSR_EFER_SVME))
		return false;
	return env->hflags & HF_GUEST_MASK ? guest_only : host_only;
}

/* KVM's event filter looks at the event and the unit mask. */
static bool is_filtered(uint16_t code)
{
	static const uint16_t architectural[] = { 0x3c, 0xc0, 0x13c, 0x4f2e, 0x412e, 0xc4, 0xc5 };

	for (size_t i = 0; i < ARRAY_SIZE(architectural); i++)
		if (code == architectural[i])
			return false;
	return pmu_profile->lie == LIE_FILTER;
}

static bool counts_spec_locks(const struct pmu *pmu, uint64_t select)
{
	uint64_t code = select & MODEL_CODE_MASK & ~(MODEL_AMD_GUEST_ONLY | MODEL_AMD_HOST_ONLY);

	return pmu_profile->spec_lock_map && code == MODEL_SPEC_LOCK_MAP_EVENT &&
	       !(pmu->regs.ls_cfg & MODEL_LS_CFG_NO_SPEC_LOCK_MAP);
}

static uint64_t general_events(const struct pmu *pmu, uint64_t select, struct model_work work)
{
	enum model_extra extra = model_extra_of(pmu->core, select);

	if (extra < MODEL_NR_EXTRAS)
		return model_extra_count(pmu->regs.extra[extra], work);
	return model_count(pmu->core, select, work);
}

/* What a running counter makes of @work in @ring. */
static uint64_t events(const struct pmu *pmu, unsigned int counter, enum pmu_ring ring,
		       struct model_work work)
{
	uint64_t select = select_of(pmu, counter), count = 0;

	if (!(select & (ring == PMU_USER ? SELECT_USER : SELECT_KERNEL)))
		return 0;
	if (pmu_profile->lie == LIE_ZERO)
		return 0;

	if (counter >= FIRST_FIXED)
		count = model_fixed_count(pmu->core, counter - FIRST_FIXED, work);
	else if (counts_spec_locks(pmu, select))
		count = work.locked;
	else if (pmu_event_fits(pmu->core, select, counter) && !is_filtered(select))
		count = general_events(pmu, select, work);
	return pmu_profile->lie == LIE_LOW ? count / MODEL_LIE_LOW_DIVISOR : count;
}

static bool counts_cycles(const struct pmu *pmu, unsigned int counter, enum pmu_ring ring)
{
	uint64_t select = select_of(pmu, counter);

	return select & (ring == PMU_USER ? SELECT_USER : SELECT_KERNEL) &&
	       (counter == CYCLES_COUNTER || (select & MODEL_CODE_MASK) == SELECT_CYCLES);
}

static uint64_t events_between(const struct pmu *pmu, unsigned int counter, enum pmu_ring ring,
			       struct model_work then, struct model_work now)
{
	uint64_t count = events(pmu, counter, ring, now) - events(pmu, counter, ring, then);

	if (pmu_profile->jitter && counts_cycles(pmu, counter, ring))
		count += model_stalls(then.instructions, now.instructions);
	return count;
}

static void raise_overflow_interrupt(CPUState *cs)
{
	BQL_LOCK_GUARD();

	pmu_of(cs)->overflow_interrupts++;
	apic_deliver_pmi(X86_CPU(cs)->apic_state, !pmu_is_amd());
}

/* Returns whether the counter asks for an interrupt. */
static bool advance(struct pmu *pmu, unsigned int counter, uint64_t amount)
{
	uint64_t sum = pmu->regs.count[counter] + amount;

	pmu->regs.count[counter] = sum & pmu_width_mask();
	if (sum <= pmu_width_mask())
		return false;
	pmu->regs.global_status |= BIT_ULL(counter);
	return select_of(pmu, counter) & SELECT_INTERRUPT;
}

/* The bytes of PERF_METRICS follow these events, from which the formulas take dropped slots. */
static void metrics_of(enum model_core core, struct model_work work, uint64_t *metrics)
{
	struct model_topdown slots = model_topdown(core, work);
	uint64_t frontend = model_count(core, 0x019c, work);
	uint64_t backend = model_count(core, 0x02a4, work);
	const uint64_t values[NR_METRICS] = {
		slots.retiring, slots.slots - slots.retiring - frontend - backend, frontend,
		backend, slots.heavy, slots.mispredicts,
		slots.fetch_latency + frontend - slots.frontend, slots.memory,
	};

	memcpy(metrics, values, sizeof(values));
}

static void advance_metrics(struct pmu *pmu, enum pmu_ring ring, struct model_work now,
			    struct model_work then)
{
	uint64_t before[NR_METRICS], after[NR_METRICS];

	if (!(select_of(pmu, SLOTS_COUNTER) & (ring == PMU_USER ? SELECT_USER : SELECT_KERNEL)))
		return;

	metrics_of(pmu->core, then, before);
	metrics_of(pmu->core, now, after);
	for (unsigned int n = 0; n < NR_METRICS; n++)
		pmu->regs.metrics[n] += after[n] - before[n];
}

void pmu_settle(CPUState *cs)
{
	struct pmu *pmu = pmu_of(cs);
	uint64_t counters = pmu_running(pmu) & ~pmu->regs.starved;
	bool interrupt = false;

	for (enum pmu_ring ring = 0; ring < PMU_RINGS; ring++) {
		struct model_work now = retired(cs, ring), then = pmu->settled[ring];

		for (uint64_t left = counters; left; left &= left - 1) {
			unsigned int n = ctz64(left);

			if (counts_in_this_mode(cpu_env(cs), select_of(pmu, n)))
				interrupt |= advance(pmu, n,
						     events_between(pmu, n, ring, then, now));
		}
		if (counters & BIT_ULL(SLOTS_COUNTER) && pmu->regs.global_control & CONTROL_METRICS)
			advance_metrics(pmu, ring, now, then);
		pmu->settled[ring] = now;
	}
	if (interrupt && pmu_profile->lie != LIE_NO_NMI)
		raise_overflow_interrupt(cs);
}

/*
 * Let each ring run no further than would use half of what is left of the nearest period, were it
 * to count at the highest rate. The deadlines so close in on an overflow, and never pass it by more
 * than a translation block. The counters must be settled.
 */
void pmu_set_deadline(CPUState *cs)
{
	struct pmu *pmu = pmu_of(cs);
	uint64_t budget = NO_DEADLINE;

	for (uint64_t left = pmu_running(pmu); left; left &= left - 1) {
		uint64_t room = pmu_width_mask() - pmu->regs.count[ctz64(left)];

		if (select_of(pmu, ctz64(left)) & SELECT_INTERRUPT)
			budget = MIN(budget, room / (PMU_RINGS * MODEL_MAX_RATE) + 1);
	}
	for (enum pmu_ring ring = 0; ring < PMU_RINGS; ring++) {
		pmu->granted[ring] = pmu->settled[ring].instructions + budget;
		cpu_env(cs)->pmu_tally[ring].budget = budget;
	}
}

void helper_pmu_deadline(CPUX86State *env)
{
	pmu_settle(env_cpu(env));
	pmu_set_deadline(env_cpu(env));
}

void pmu_note_interrupt(CPUState *cs)
{
	if (cpu_env(cs)->hflags & HF_CPL_MASK)
		pmu_of(cs)->user_interrupts++;
}

uint64_t pmu_odometer(CPUState *cs, uint32_t reading)
{
	const struct pmu *pmu = pmu_of(cs);
	uint64_t user = retired(cs, PMU_USER).instructions;
	uint64_t kernel = retired(cs, PMU_KERNEL).instructions;
	uint64_t system_calls = cpu_env(cs)->pmu_tally[PMU_USER].system_calls;
	const uint64_t readings[] = {
		[MODEL_INSTRUCTIONS]		= user + kernel,
		[MODEL_USER_INSTRUCTIONS]	= user,
		[MODEL_KERNEL_INSTRUCTIONS]	= kernel,
		[MODEL_RDMSR]			= pmu->rdmsr,
		[MODEL_WRMSR]			= pmu->wrmsr,
		[MODEL_RDPMC]			= pmu->rdpmc,
		[MODEL_SYSTEM_CALLS]		= system_calls,
		[MODEL_KERNEL_ENTRIES]		= system_calls + pmu->user_interrupts,
		[MODEL_OVERFLOW_INTERRUPTS]	= pmu->overflow_interrupts,
		[MODEL_CORE]			= pmu->core,
		[MODEL_RUNNING]			= pmu_running(pmu),
		[MODEL_RUNNING_AT_RESET]	= pmu->running_at_reset,
		[MODEL_FIXED_CONTROL]		= pmu->regs.fixed_control,
		[MODEL_FIRMWARE_UPSETS]		= pmu->firmware_upsets,
	};

	if (reading - MODEL_SELECT < pmu->general)
		return pmu->regs.select[reading - MODEL_SELECT];
	if (reading - MODEL_EXTRA < MODEL_NR_EXTRAS)
		return pmu->regs.extra[reading - MODEL_EXTRA];
	return reading < ARRAY_SIZE(readings) ? readings[reading] : 0;
}

/* As on silicon, the INIT that brings a CPU online leaves the registers alone. */
static void machine_reset(void *cs)
{
	struct pmu *pmu = pmu_of(cs);

	pmu->running_at_reset = pmu_running(pmu);
	memset(&pmu->regs, 0, sizeof(pmu->regs));
	pmu->regs.global_control = pmu_general_mask(pmu);
	if (pmu_profile->firmware) {
		pmu->regs.fixed_control = FIRMWARE_FIXED_CONTROL;
		pmu->regs.global_control |= FIRMWARE_COUNTERS;
	}
}

/* Register @size bytes as part of a snapshot of the machine. */
static void keep_in_snapshots(CPUState *cs, const char *name, void *data, size_t size)
{
	VMStateDescription *description = g_new0(VMStateDescription, 1);
	const VMStateField fields[] = {
		{ .name = name, .size = size, .info = &vmstate_info_buffer, .flags = VMS_BUFFER },
		VMSTATE_END_OF_LIST()
	};

	description->name = name;
	description->fields = g_memdup2(fields, sizeof(fields));
	vmstate_register(NULL, cs->cpu_index, description, data);
}

void pmu_realize(CPUState *cs)
{
	CPUX86State *env = cpu_env(cs);

	assert(cs->cpu_index < MAX_CPUS);
	pmu_apply_profile(cs);
	qemu_register_reset(machine_reset, cs);
	keep_in_snapshots(cs, "pmu", pmu_of(cs), sizeof(struct pmu));
	keep_in_snapshots(cs, "pmu-tally", env->pmu_tally, sizeof(env->pmu_tally));
}
