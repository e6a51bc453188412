/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts the NMIs that the driver's handler claims and passes on, through the kernel's tracing. */
#ifndef PMC_SUPPORT_NMI_H
#define PMC_SUPPORT_NMI_H

#include <stdbool.h>

struct nmi_counts {
	unsigned int claimed, passed_on;
};

void watch_nmis(void);

/* Have the kernel do tens of thousands of instructions more after each handler, or not. */
void slow_down_nmis(bool slow);

/* Stop tracing, and return the counts since watch_nmis(). */
struct nmi_counts end_nmi_watch(void);

#endif /* PMC_SUPPORT_NMI_H */
