/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_EVENT_H
#define PMC_EVENT_H

#include "pmu/encode.h"

#define PMC_NR_SOFTWARE		(PMC_SOFTWARE_MAJOR_FAULTS + 1)

/* What a target counts. The hardware counters come first, under their own numbers. */
enum pmc_slot {
	PMC_SLOT_SWITCHES = PMC_MAX_COUNTERS,
	PMC_SLOT_MIGRATIONS,
	PMC_SLOT_MINOR_FAULTS,
	PMC_SLOT_MAJOR_FAULTS,
	PMC_SLOT_TIME,
	PMC_SLOT_ZERO,
	PMC_NR_SLOTS
};

/**
 * struct pmc_spec - an event, checked and encoded
 * @encoding: has terms only for a hardware event that this CPU can count
 * @slots: the two that add up to it, where its set has the PMU to itself
 * @kind: PMC_KIND_*
 * @absent: why this CPU cannot count it, or PMC_REASON_NONE
 * @kernel_mode: it counts ring 0, or would if it were present
 */
struct pmc_spec {
	struct pmc_encoding encoding;
	u8 slots[PMC_MAX_TERMS];
	u8 kind;
	u8 absent;
	bool kernel_mode;
};

/* Returns why @event is wrong, or PMC_REASON_NONE; an absent event is not wrong. */
u32 pmc_spec_init(struct pmc_spec *spec, const struct pmc_event *event, bool on_cpus);

bool pmc_name_valid(const char *name, size_t size);
bool pmc_label_valid(const char *label);

#endif /* PMC_EVENT_H */
