// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lets a switch leave a thread's counters running, and so write no MSR.
 *
 * Counters are stopped and zeroed only so that no stranger reads them, which takes
 * an rdpmc in user mode. So that work waits for the next return to user mode on the
 * CPU, and is dropped if a thread that may see the counters resumes them first.
 */
#include "parking.h"
#include "pmu/pmu.h"

DEFINE_PER_CPU(struct pmc_parking, pmc_parking);

static void on_user_return(struct user_return_notifier *notifier)
{
	pmc_counters_unpark();
	pmc_parking_end();
}

/* Older kernels do not relocate a module's per-CPU data, so no initialiser can do this. */
void __init pmc_parking_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(pmc_parking, cpu).notifier.on_user_return = on_user_return;
}
