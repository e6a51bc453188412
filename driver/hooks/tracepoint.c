// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's tracepoints are not exported, so they are found by name. */
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "tracepoint.h"

static void match_tracepoint(struct tracepoint *tracepoint, void *arg)
{
	struct pmc_probe *probe = arg;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

static int register_probe(struct pmc_probe *probe)
{
	if (!probe->tracepoint)
		for_each_kernel_tracepoint(match_tracepoint, probe);
	if (!probe->tracepoint) {
		pr_err("this kernel has no tracepoint %s\n", probe->name);
		return -EOPNOTSUPP;
	}
	return tracepoint_probe_register(probe->tracepoint, probe->function, NULL);
}

int pmc_probes_register(struct pmc_probe *probes, unsigned int count)
{
	unsigned int i;
	int err;

	for (i = 0; i < count; i++) {
		err = register_probe(&probes[i]);
		if (err) {
			pmc_probes_unregister(probes, i);
			return err;
		}
	}
	return 0;
}

/* Calls in progress may go on; the module's exit waits for them. */
void pmc_probes_unregister(struct pmc_probe *probes, unsigned int count)
{
	while (count--)
		tracepoint_probe_unregister(probes[count].tracepoint, probes[count].function, NULL);
}
