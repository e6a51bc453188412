/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file's call frame information: how to get from a function's registers to its caller's. */
#ifndef PMCCTL_CFI_H
#define PMCCTL_CFI_H

#include "profile/binary.h"

struct registers {
	uint64_t at[PMC_NR_REGISTERS];
};

struct cfi_rule {
	bool outermost;		/* the function has no caller */
	bool signal_frame;	/* its "caller" was interrupted by a signal */
	bool frame_pointer;	/* rbp points to its frame */
	size_t nr_steps;
	struct cfi_step *steps;
};

enum cfi_result { CFI_DONE, CFI_OUT_OF_REACH, CFI_FAILED };

/* The rule at an offset in the file, or NULL if it has none. */
const struct cfi_rule *cfi_rule_at(struct binary *binary, uint64_t offset);

/* The rule for any function that keeps a frame pointer. */
extern const struct cfi_rule cfi_frame_pointer_rule;

/* Changes @registers to the caller's. CFI_OUT_OF_REACH if that needs more than the snapshot. */
enum cfi_result cfi_apply(const struct cfi_rule *rule, const struct pmc_record_snapshot *snapshot,
			  struct registers *registers);

static inline uint64_t snapshot_end(const struct pmc_record_snapshot *snapshot)
{
	return snapshot->head.site + snapshot->head.size - sizeof(*snapshot);
}

#endif
