/* SPDX-License-Identifier: GPL-2.0-only */
/* Fault injection, which only the debug kernel has. */
#ifndef PMC_SUPPORT_FAULTS_H
#define PMC_SUPPORT_FAULTS_H

#include <stdbool.h>

/* Let every kind of allocation fail, and without a report. */
void allow_faults(void);

/* The same, but not those of whole pages, whose number varies from run to run. */
void allow_slab_faults(void);

/* Open the calling thread's fail-nth file. */
int open_fault_switch(void);

/* Fail the thread's @nth allocation, or copy to or from user space, from now on. */
void arm_fault(int fault_switch, unsigned int nth);

/* Returns whether the fault has happened. */
bool disarm_fault(int fault_switch);

#endif /* PMC_SUPPORT_FAULTS_H */
