// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts page faults as perf does: each that the CPU raises for a user address,
 * whatever comes of it. A task's own min_flt and maj_flt are something else: they
 * leave out faults that end in a signal, and include pages that the kernel faults
 * in by itself, as for MAP_POPULATE.
 */
#include <linux/mutex.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "core/target.h"
#include "faults.h"
#include "tracepoint.h"

/* Adding the probes patches the kernel's code. Keep them, so the next set need not wait. */
#define LINGER		(10 * HZ)

static DEFINE_MUTEX(faults_mutex);
static unsigned int users;
static bool registered;

/* Interrupts are off. An access from an NMI has page faults disabled, so it ends here. */
static void on_fault(void *data, unsigned long address, struct pt_regs *regs,
		     unsigned long error_code)
{
	if (address < TASK_SIZE_MAX && !pagefault_disabled() && current->mm)
		pmc_targets_count_fault();
}

static struct pmc_probe probes[] = {
	PMC_PROBE(page_fault_user, on_fault),
	PMC_PROBE(page_fault_kernel, on_fault),
};

static void drop_probes(struct work_struct *work)
{
	mutex_lock(&faults_mutex);
	if (registered && !users) {
		pmc_probes_unregister(probes, ARRAY_SIZE(probes));
		registered = false;
	}
	mutex_unlock(&faults_mutex);
}

static DECLARE_DELAYED_WORK(drop_probes_work, drop_probes);

int pmc_faults_get(void)
{
	int err = 0;

	mutex_lock(&faults_mutex);
	if (!registered)
		err = pmc_probes_register(probes, ARRAY_SIZE(probes));
	if (!err) {
		registered = true;
		users++;
	}
	mutex_unlock(&faults_mutex);
	return err;
}

void pmc_faults_put(void)
{
	mutex_lock(&faults_mutex);
	if (!--users)
		mod_delayed_work(system_long_wq, &drop_probes_work, LINGER);
	mutex_unlock(&faults_mutex);
}

void pmc_faults_exit(void)
{
	cancel_delayed_work_sync(&drop_probes_work);
	drop_probes(NULL);
}
