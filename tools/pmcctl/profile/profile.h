/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What record, report and dump share: the file, and the summary of its samples and losses. */
#ifndef PMCCTL_PROFILE_H
#define PMCCTL_PROFILE_H

#include <libpmc_profile.h>

#include "profile/chains.h"
#include "util/util.h"

#define DEFAULT_PROFILE		"pmc.data"
#define INPUT_OPTION		{ "input", required_argument, NULL, 'i' }
#define INPUT_HELP		"  -i, --input FILE           the profile (" DEFAULT_PROFILE ")\n"

struct profile_summary {
	const char *event;	/* NULL if the profile does not say */
	uint64_t period;
	uint64_t rate;		/* of -F, and then the period is 1; or 0 */
	uint64_t samples, periods;
	uint64_t lost, throttled, lost_others;
	unsigned int status, reason;	/* of the event's total */
	bool has_total;
	unsigned int quality;
	struct chain_tally chains;
	char *truncation;	/* the message, if the file stops early */
};

/* Takes the path from -i, the one operand, or the default; "-" is standard input. */
const char *profile_path(const char *path, int argc, char **argv);
/* The next record, which is added to the summary; NULL after the last whole one. */
const struct pmc_record *next_record(struct pmc_reader *reader, struct profile_summary *summary);
/* Opens a profile, and reads it into the summary and the history, which forgets any earlier one. */
struct pmc_reader *read_history(const char *path, struct profile_summary *summary);
/* Reads that profile again, and passes each sample that the summary counted to @visit. */
void read_samples(struct pmc_reader *reader, const struct profile_summary *summary,
		  void (*visit)(const struct pmc_record_sample *sample, void *data), void *data);

/* Each binary of a report holds a descriptor, as does each spool of a recording. */
void raise_file_limit(void);

void summary_add(struct profile_summary *summary, const struct pmc_record *record);
/* As in "1,000 samples of cycles, one every 1,000,003". */
char *summary_text(const struct profile_summary *summary);
/* Says on standard error whatever makes the profile less than exact. */
void summary_warn(const struct profile_summary *summary);
/* Warns and returns true if @event, which may be NULL, ends with perf's modifier p or P. */
bool warn_if_precise(const char *event);

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

static inline size_t sample_depth(const struct pmc_record_sample *sample)
{
	return (sample->head.size - sizeof(*sample)) / sizeof(*sample->callers);
}

#endif
