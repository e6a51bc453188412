// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes the PMU from perf_events for as long as any set has a hardware event.
 *
 * perf reserves every general counter in a bitmap while it has a hardware event,
 * the NMI watchdog's included, and fails with EBUSY if it cannot. On Intel v6 it
 * names addresses that the bitmap does not cover, and firmware never asks; so
 * the registers themselves are inspected too. Fixed counters that firmware has
 * enabled are left to it, and any other enabled counter refuses the claim.
 */
#include <linux/capability.h>
#include <linux/cpu.h>
#include <linux/mutex.h>
#include <linux/smp.h>
#include <asm/nmi.h>

#include "compat.h"
#include "backend.h"
#include "extra.h"

static DEFINE_MUTEX(claim_mutex);
static unsigned int users;

/* Written under cpus_read_lock(), so it cannot change during a hotplug callback. */
static bool claimed;

static u32 reserved_select(unsigned int counter)
{
	return pmc_registers.reserve_select + counter * pmc_registers.reserve_stride;
}

static u32 reserved_counter(unsigned int counter)
{
	return pmc_registers.reserve_counter + counter * pmc_registers.reserve_stride;
}

static bool reserve_counter(unsigned int counter)
{
	if (!reserve_perfctr_nmi(reserved_counter(counter)))
		return false;
	if (reserve_evntsel_nmi(reserved_select(counter)))
		return true;

	release_perfctr_nmi(reserved_counter(counter));
	return false;
}

static void release_counters(pmc_counters_t counters)
{
	unsigned int counter;

	pmc_for_each_counter(counter, counters & pmc_pmu.counters & PMC_GENERAL_MASK) {
		release_evntsel_nmi(reserved_select(counter));
		release_perfctr_nmi(reserved_counter(counter));
	}
}

static bool reserve_counters(void)
{
	unsigned int counter;

	for_each_general_counter(counter) {
		if (!reserve_counter(counter)) {
			release_counters(BIT(counter) - 1);
			return false;
		}
	}
	return true;
}

struct inspection {
	atomic_t firmware;	/* the counters that it has on any CPU */
	bool in_use;
};

static void inspect_cpu(void *data)
{
	struct inspection *inspection = data;
	pmc_counters_t firmware;

	if (!pmc_cpu_usable())
		return;

	if (pmc_counters_in_use(&firmware))
		WRITE_ONCE(inspection->in_use, true);
	else
		atomic_or(firmware, &inspection->firmware);
}

/* On success the caller holds the reservation. */
static u32 reserve_idle_pmu(void)
{
	struct inspection inspection = {};

	lockdep_assert_held(&claim_mutex);

	if (!reserve_counters())
		return PMC_REASON_PMU_RESERVED;

	on_each_cpu(inspect_cpu, &inspection, true);
	if (inspection.in_use) {
		release_counters(PMC_GENERAL_MASK);
		return PMC_REASON_PMU_IN_USE;
	}

	pmc_pmu_withhold(atomic_read(&inspection.firmware), pmc_pmu.failed);
	return PMC_REASON_NONE;
}

static void take_cpu(void *unused)
{
	pmc_counters_take();
}

static void return_cpu(void *unused)
{
	pmc_counters_return();
}

static void unclaim(void)
{
	lockdep_assert_held(&claim_mutex);

	cpus_read_lock();
	claimed = false;
	on_each_cpu(return_cpu, NULL, true);
	cpus_read_unlock();
	release_counters(PMC_GENERAL_MASK);
}

static bool any_counter_works(void)
{
	pmc_counters_t counters = pmc_pmu.counters & ~pmc_pmu.firmware;
	pmc_counters_t working = pmc_probe_counters(counters);

	pmc_pmu_withhold(pmc_pmu.firmware, counters & ~working);
	return working;
}

static u32 claim(void)
{
	u32 reason;

	cpus_read_lock();
	reason = reserve_idle_pmu();
	if (!reason) {
		on_each_cpu(take_cpu, NULL, true);
		claimed = true;
		if (!any_counter_works())
			reason = PMC_REASON_PMU_UNRESPONSIVE;
	}
	cpus_read_unlock();

	if (reason == PMC_REASON_PMU_UNRESPONSIVE)
		unclaim();
	return reason;
}

/* Claim the PMU for a moment if it is free, so that the first caller learns what is usable. */
void __init pmc_claim_init(void)
{
	mutex_lock(&claim_mutex);
	if (!pmc_pmu.reason && !claim())
		unclaim();
	mutex_unlock(&claim_mutex);
}

u32 pmc_claim_get(void)
{
	u32 reason = PMC_REASON_NONE;

	mutex_lock(&claim_mutex);
	if (!users)
		reason = claim();
	if (!reason)
		users++;
	mutex_unlock(&claim_mutex);

	if (reason == PMC_REASON_PMU_UNRESPONSIVE)
		pr_info_ratelimited("the counters failed a test; pmc.probe=0 skips it\n");
	else if (reason)
		pr_info_ratelimited("the PMU is busy: stop perf, or set kernel.nmi_watchdog=0\n");
	return reason;
}

void pmc_claim_put(void)
{
	mutex_lock(&claim_mutex);
	if (!--users)
		unclaim();
	mutex_unlock(&claim_mutex);
}

/*
 * The only way to read the kernel's reservation is to try to take it. That can make
 * a concurrent perf_event_open() fail, so only a caller with CAP_PERFMON may ask.
 */
const char *pmc_claim_state(void)
{
	const char *state = "free";

	if (pmc_pmu.reason)
		return "absent";

	mutex_lock(&claim_mutex);
	if (users)
		state = "claimed";
	else if (!perfmon_capable())
		state = "unclaimed";
	else if (reserve_idle_pmu())
		state = "busy";
	else
		release_counters(PMC_GENERAL_MASK);
	mutex_unlock(&claim_mutex);
	return state;
}

bool pmc_claimed(void)
{
	return claimed;
}

/* For hotplug and for suspend, both of which can lose the registers. */
void pmc_claim_cpu_up(void)
{
	lockdep_assert_irqs_disabled();

	if (claimed)
		pmc_counters_take();
}

void pmc_claim_cpu_down(void)
{
	lockdep_assert_irqs_disabled();

	if (claimed)
		pmc_counters_return();
}

/*
 * Disable the counters for good before a reboot or kexec, or the next kernel would
 * take them for the firmware's. Sets that are still started become invalid.
 */
void pmc_claim_cpu_halt(void)
{
	__this_cpu_write(pmc_cpu_counters.halted, true);
	atomic64_inc(&pmc_foreign_writes);
	pmc_claim_cpu_down();
}

static bool holds_value(u32 msr, u64 value)
{
	u64 old, seen = 0;
	bool held;

	if (rdmsrq_safe(msr, &old))
		return false;

	held = !wrmsrq_safe(msr, value) && !rdmsrq_safe(msr, &seen) && seen == value;
	wrmsrq_safe(msr, old);
	return held;
}

/* A register that holds a value works, and may be in perf's use. All have bit 0. */
static bool extra_works(const struct pmc_pmu *pmu, enum pmc_extra extra)
{
	u64 value;

	return !rdmsrq_safe(pmc_extra_msrs[extra], &value) &&
	       (value || !pmu->hypervisor || holds_value(pmc_extra_msrs[extra], BIT(0)));
}

/* Those extra registers of this CPU, which @pmu describes, that fault or ignore writes. */
pmc_counters_t pmc_claim_probe_extras(const struct pmc_pmu *pmu)
{
	const struct pmc_extras *extras = pmu->cores[0].extras;
	const bool expected[PMC_NR_EXTRAS] = {
		[PMC_OFFCORE_0]	= extras->offcore[0].code,
		[PMC_OFFCORE_1]	= extras->offcore[1].code,
		[PMC_FRONTEND]	= extras->frontend[0].code,
	};
	pmc_counters_t missing = 0;
	enum pmc_extra extra;

	lockdep_assert_irqs_disabled();

	for (extra = 0; extra < PMC_NR_EXTRAS; extra++)
		if (expected[extra] && !extra_works(pmu, extra))
			missing |= BIT(PMC_EXTRA(extra));
	return missing;
}

static bool registers_exist(void)
{
	unsigned int counter;
	u64 value;

	if (pmc_registers.global_control && rdmsrq_safe(pmc_registers.global_control, &value))
		return false;
	if (pmc_registers.fixed_control && rdmsrq_safe(pmc_registers.fixed_control, &value))
		return false;

	pmc_for_each_counter(counter, pmc_pmu.counters)
		if (rdmsrq_safe(pmc_registers.counter[counter], &value))
			return false;
	for_each_general_counter(counter)
		if (rdmsrq_safe(pmc_registers.select[counter], &value))
			return false;
	return true;
}

/*
 * Whether the registers work. A hypervisor may fault on them or ignore writes,
 * and no CPUID bit vouches for AMD's legacy counters. A PMU that someone is
 * using is left alone, and taken to work.
 */
bool __init pmc_claim_probe(void)
{
	pmc_counters_t firmware;
	unsigned int first;
	bool works;

	if (!registers_exist())
		return false;
	if (!reserve_counters())
		return true;

	first = __ffs(pmc_pmu.counters);
	preempt_disable();
	works = pmc_counters_in_use(&firmware) ||
		(holds_value(pmc_registers.select[first],
			     PMC_SELECT_USER | PMC_SELECT_INSTRUCTIONS) &&
		 holds_value(pmc_registers.counter[first], 0xabcd));
	preempt_enable();

	release_counters(PMC_GENERAL_MASK);
	return works;
}
