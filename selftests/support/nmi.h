/* SPDX-License-Identifier: GPL-2.0-only */
/* What the driver's handler says to NMIs, as the kernel's tracing sees it. */
#ifndef PMC_SUPPORT_NMI_H
#define PMC_SUPPORT_NMI_H

#include <stdbool.h>

struct verdicts {
	unsigned int claimed, passed_on;
};

void watch_nmis(void);

/* Have the kernel do tens of thousands of instructions more after each handler, or not. */
void slow_down_nmis(bool slow);

/* Ends the watch. */
struct verdicts nmi_verdicts(void);

#endif /* PMC_SUPPORT_NMI_H */
