/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_TRACEPOINT_H
#define PMC_TRACEPOINT_H

#include <linux/mm_types.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

/*
 * A function hooked to one of the kernel's tracepoints. Recent kernels call it
 * with preemption on and outside any RCU read-side section.
 */
struct pmc_probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;
};

/* The kernel takes any pointer as a probe, so have the compiler check its type. */
#define PMC_PROBE_FITS(event, type)	sizeof(check_trace_callback_type_##event((type *)NULL), 1)

#define PMC_PROBE(event, probe) {						\
	.name = #event,								\
	.function = PMC_PROBE_FITS(event, typeof(probe)) ? probe : NULL,	\
}

int pmc_probes_register(struct pmc_probe *probes, unsigned int count);
void pmc_probes_unregister(struct pmc_probe *probes, unsigned int count);

#endif /* PMC_TRACEPOINT_H */
