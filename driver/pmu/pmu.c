// SPDX-License-Identifier: GPL-2.0-only
/* Finds this machine's PMU and its registers, and the core type of each CPU. */
#include <linux/cpu.h>
#include <linux/mutex.h>
#include <linux/nospec.h>

#include "compat.h"
#include "backend.h"

struct pmc_pmu pmc_pmu __read_mostly;
unsigned int pmc_pmu_generation;
struct pmc_registers pmc_registers __ro_after_init;
const struct pmc_backend *pmc_backend __ro_after_init;

DEFINE_PER_CPU(u8, pmc_core_type) = PMC_NO_CORE_TYPE;
DEFINE_PER_CPU(struct pmc_cpu_counters, pmc_cpu_counters);

/* Keeps the core types and the usable counters from changing in the middle of an encoding. */
static DEFINE_MUTEX(core_types_mutex);

/* A cache of the presets as most sets ask for them: in user mode, on any counter and core. */
static struct {
	struct pmc_encoding encoding;
	u32 reason;
} presets[PMC_NR_PRESETS];

/* SMT can be switched on while a set lives, so ask whether it is possible at all. */
static u32 encode(const struct pmc_event *event, u32 mode, struct pmc_encoding *encoding)
{
	return pmc_encode(&pmc_pmu, event, mode, cpu_smt_possible(), encoding);
}

static void encode_presets(void)
{
	struct pmc_event event = { .kind = PMC_KIND_PRESET };

	for (; event.config < PMC_NR_PRESETS; event.config++)
		presets[event.config].reason = encode(&event, PMC_EVENT_USER,
						      &presets[event.config].encoding);
}

static struct pmc_cpuid_regs read_cpuid(u32 leaf, u32 subleaf, const void *unused)
{
	struct pmc_cpuid_regs regs;

	cpuid_count(leaf, subleaf, &regs.eax, &regs.ebx, &regs.ecx, &regs.edx);
	return regs;
}

static void detect_here(struct pmc_pmu *pmu)
{
	local_irq_disable();
	pmc_detect(pmu, read_cpuid, NULL);
	if (!pmu->reason)
		pmu->cores[0].missing_extras = pmc_claim_probe_extras(pmu);
	local_irq_enable();
}

/* Runs on each CPU as it comes online. */
void pmc_pmu_identify_cpu(void)
{
	struct pmc_pmu here;
	int type;

	if (pmc_pmu.reason)
		return;

	detect_here(&here);
	mutex_lock(&core_types_mutex);
	type = pmc_add_core(&pmc_pmu, &here);
	encode_presets();
	mutex_unlock(&core_types_mutex);

	if (type < 0)
		pr_warn("CPU %d is unlike the others; its counters stay unused\n",
			raw_smp_processor_id());
	this_cpu_write(pmc_core_type, type < 0 ? PMC_NO_CORE_TYPE : type);
}

/* Keep these counters out of new encodings. Call it under claim_mutex, before any set claims. */
void pmc_pmu_withhold(pmc_counters_t firmware, pmc_counters_t failed)
{
	if (firmware == pmc_pmu.firmware && failed == pmc_pmu.failed)
		return;

	mutex_lock(&core_types_mutex);
	pmc_pmu.firmware = firmware;
	pmc_pmu.failed = failed;
	encode_presets();
	WRITE_ONCE(pmc_pmu_generation, pmc_pmu_generation + 1);
	mutex_unlock(&core_types_mutex);
}

/* How many entries of pmc_pmu.cores are filled in. Those never change again. */
unsigned int pmc_pmu_nr_core_types(void)
{
	unsigned int count;

	mutex_lock(&core_types_mutex);
	count = pmc_pmu.nr_cores;
	mutex_unlock(&core_types_mutex);
	return count;
}

u32 pmc_pmu_encode(const struct pmc_event *event, u32 mode, struct pmc_encoding *encoding)
{
	u32 reason;

	mutex_lock(&core_types_mutex);
	if (event->kind == PMC_KIND_PRESET && event->config < PMC_NR_PRESETS &&
	    mode == PMC_EVENT_USER && !event->counters && !event->core_type) {
		unsigned int preset = array_index_nospec(event->config, PMC_NR_PRESETS);

		*encoding = presets[preset].encoding;
		reason = presets[preset].reason;
	} else {
		reason = encode(event, mode, encoding);
	}
	mutex_unlock(&core_types_mutex);
	return reason;
}

static void __init locate_registers(void)
{
	unsigned int counter;

	pmc_backend = pmc_pmu.vendor == PMC_VENDOR_INTEL ? &pmc_intel_backend : &pmc_amd_backend;
	pmc_backend->locate(&pmc_pmu, &pmc_registers);

	pmc_for_each_counter(counter, pmc_pmu.counters) {
		u8 width = counter < PMC_MAX_GENERAL ? pmc_pmu.general_width : pmc_pmu.fixed_width;

		pmc_registers.mask[counter] = GENMASK_ULL(width - 1, 0);
	}
}

/* CPUID cannot deny AMD's legacy counters, so a guest without a PMU appears to have them. */
static u32 __init why_unresponsive(void)
{
	return pmc_pmu.hypervisor && pmc_backend == &pmc_amd_backend && !pmc_pmu.version ?
	       PMC_REASON_NO_PMU : PMC_REASON_PMU_UNRESPONSIVE;
}

void __init pmc_pmu_init(void)
{
	detect_here(&pmc_pmu);
	if (!pmc_pmu.reason) {
		locate_registers();
		if (!pmc_claim_probe()) {
			pmc_pmu.reason = why_unresponsive();
			pmc_pmu.counters = 0;
		}
	}
	encode_presets();

	if (pmc_pmu.reason)
		pr_info("%s: no usable counters, software events only\n", pmc_pmu.name);
	else
		pr_info("%s: %u general and %u fixed counters\n", pmc_pmu.name,
			hweight32(pmc_pmu.counters & PMC_GENERAL_MASK),
			hweight32(pmc_pmu.counters >> PMC_MAX_GENERAL));
}
