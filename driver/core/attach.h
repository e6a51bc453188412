/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_ATTACH_H
#define PMC_ATTACH_H

#include <linux/sched.h>

#include "set.h"

int pmc_check_rights(const struct pmc_set *set, bool privileged, struct pmc_refusal *refusal);
int pmc_access_check(struct task_struct *task, bool privileged);
int pmc_access_begin(struct task_struct *task, bool privileged);
void pmc_access_end(struct task_struct *task);

int pmc_attach_check(const struct pmc_set *set, struct pmc_attach *attach);
int pmc_set_attach(struct pmc_set *set, struct pmc_attach *attach);
void pmc_set_detach(struct pmc_set *set);

#endif /* PMC_ATTACH_H */
