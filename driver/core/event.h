/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_EVENT_H
#define PMC_EVENT_H

#include "pmu/encode.h"

#define PMC_NR_SOFTWARE		(PMC_SOFTWARE_MAJOR_FAULTS + 1)

struct pmc_set;

/* How a set finds its targets. */
enum pmc_scope {
	PMC_SCOPE_THREADS,
	PMC_SCOPE_CPUS,
	PMC_NR_SCOPES
};

/* Indexes of a target's counts. The hardware counters come first, under their own numbers. */
enum pmc_slot {
	PMC_SLOT_SWITCHES = PMC_MAX_COUNTERS,
	PMC_SLOT_MIGRATIONS,
	PMC_SLOT_PAGE_FAULTS,
	PMC_SLOT_MINOR_FAULTS,
	PMC_SLOT_MAJOR_FAULTS,
	PMC_SLOT_TIME,
	PMC_SLOT_ZERO,
	PMC_NR_SLOTS
};

/**
 * struct pmc_total - what has been counted of one event
 * @count: signed, because the two terms of a difference are not read at one instant
 * @waiting_ns: time for which the event was rotated out
 * @elsewhere_ns: time on core types that lack the event
 */
struct pmc_total {
	s64 count;
	u64 waiting_ns;
	u64 elsewhere_ns;
};

/**
 * struct pmc_set_event - one event of a set, checked and encoded
 * @encoding: has terms only for a hardware event that this CPU can count
 * @slots: the two that add up to the event, where its set has the PMU to itself
 * @extra: its extra register there, if it needs one
 * @kind: PMC_KIND_*
 * @absent: why this CPU cannot count the event, or PMC_REASON_NONE
 * @kernel_mode: the event counts ring 0, or would if it were present
 * @credited: what all its contexts have been credited with; under the set's totals_lock
 * @total: the same at the last pmc_set_read(); under the set's read_mutex
 * @fast_count: the count at the last pmc_fast_read(); see fast_ns in struct pmc_set
 */
struct pmc_set_event {
	struct pmc_encoding encoding;
	u8 slots[PMC_MAX_TERMS];
	u8 extra;
	u8 kind;
	u8 absent;
	bool kernel_mode;
	struct pmc_total credited;
	struct pmc_total total;
	u64 fast_count;
};

/* The events from @first up to @end, which rotate together. */
struct pmc_group {
	u8 first;
	u8 end;
};

/* A reading has the marks of all the statuses that apply, and the reason of the highest. */
static inline void pmc_reading_mark(struct pmc_reading *reading, u32 status, u32 reason)
{
	reading->marks |= BIT(status);
	if (status <= reading->status)
		return;

	reading->status = status;
	reading->reason = reason;
	if (status >= PMC_STATUS_INVALID) {
		reading->value = PMC_NO_VALUE;
		reading->counted = PMC_NO_VALUE;
	}
}

int pmc_events_init(struct pmc_set *set, struct pmc_config *config, const struct pmc_event *events);
int pmc_events_redo(struct pmc_set *set, struct pmc_config *config, const struct pmc_event *events,
		    u32 absent);
int pmc_event_query(const struct pmc_event *event, struct pmc_query *query);
bool pmc_name_valid(const char *name, size_t size);

#endif /* PMC_EVENT_H */
