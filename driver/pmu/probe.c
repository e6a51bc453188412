// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds out which of a guest's counters count, by running a known loop.
 *
 * A hypervisor may offer counters that keep what is written to them, and stay at
 * 0 or count far too little. KVM also offers more than it can back while the host
 * uses some, and one of them then stands still only when all are enabled. So all
 * are tried together.
 */
#include <linux/moduleparam.h>
#include <linux/smp.h>

#include "compat.h"
#include "backend.h"

#define TRIES			3
#define TURNS			50000

/* There is no upper limit: an excess may be the hypervisor's own work, or an NMI's. */
#define LEAST_INSTRUCTIONS	(2 * TURNS * 9 / 10)

/* Allow for two turns a cycle, on a core that runs at eight times the reference clock. */
#define LEAST_CYCLES		(TURNS / 16)

/* The other fixed counters count cycles, or a multiple of them. */
#define INSTRUCTION_COUNTERS	(PMC_GENERAL_MASK | BIT(PMC_FIXED(0)))

static bool probe = true;
module_param(probe, bool, 0444);
MODULE_PARM_DESC(probe, "Under a hypervisor, use only counters that pass a test (default: on)");

struct trial {
	pmc_counters_t counters;
	pmc_counters_t working;
};

/* Count the loop as a thread would be counted, and return the counters that saw enough of it. */
static pmc_counters_t try_counters(pmc_counters_t counters)
{
	unsigned int counter, type = __this_cpu_read(pmc_core_type), turns = TURNS;
	u64 counts[PMC_MAX_COUNTERS] = {};
	struct pmc_term term = {};
	struct pmc_program program;
	pmc_counters_t working = 0;

	term.select[type] = PMC_SELECT_INSTRUCTIONS | PMC_SELECT_KERNEL | PMC_SELECT_ENABLE;
	pmc_program_clear(&program);
	program.id = pmc_program_new_id();
	pmc_for_each_counter(counter, counters)
		pmc_program_add(&program, counter, &term, type);

	pmc_counters_load(&program);
	asm volatile("1: dec %0; jnz 1b" : "+r" (turns) : : "cc", "memory");
	pmc_counters_save(&program, counts);

	pmc_for_each_counter(counter, counters)
		if (counts[counter] >=
		    (INSTRUCTION_COUNTERS & BIT(counter) ? LEAST_INSTRUCTIONS : LEAST_CYCLES))
			working |= BIT(counter);

	/* The limit for cycles is too loose to vouch for a PMU that miscounts instructions. */
	return working & INSTRUCTION_COUNTERS ? working : 0;
}

/* Counters from different tries are not combined, since they may not work at once. */
static void keep_best_try(void *data)
{
	struct trial *trial = data;
	unsigned int i;

	for (i = 0; i < TRIES && trial->working != trial->counters; i++) {
		pmc_counters_t working = try_counters(trial->counters);

		if (hweight32(working) > hweight32(trial->working))
			trial->working = working;
	}
}

static unsigned int first_usable_cpu(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		if (per_cpu(pmc_core_type, cpu) != PMC_NO_CORE_TYPE)
			break;
	return cpu;
}

/*
 * Returns those of @counters that count when all are enabled. The caller holds the
 * claim's mutex and cpus_read_lock(), and has taken the registers. A probe that
 * found working counters is not repeated, unless there is a new one to try.
 */
pmc_counters_t pmc_probe_counters(pmc_counters_t counters)
{
	static pmc_counters_t tried, working;
	struct trial trial = { .counters = counters };

	if (!probe || !pmc_pmu.hypervisor)
		return counters;
	if (working && !(counters & ~tried))
		return counters & working;

	smp_call_function_single(first_usable_cpu(), keep_best_try, &trial, true);
	tried = counters;
	working = trial.working;
	return working;
}
