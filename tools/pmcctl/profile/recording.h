/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile being written: the driver's records, and what a report could not find out later. */
#ifndef PMCCTL_RECORDING_H
#define PMCCTL_RECORDING_H

#include "profile/backlog.h"
#include "profile/profile.h"
#include "profile/runtimes.h"
#include "profile/sampler.h"
#include "util/command.h"
#include "util/lookup.h"

struct recording {
	struct sampler sampler;
	struct pmc_writer *writer;
	struct profile_summary summary;
	struct backlog backlog;
	struct runtimes runtimes;
	uint64_t start_ns;		/* before the set was started */
	struct hash processes;
	struct hash kernel_addresses;
};

/*
 * Open the sampler and give its set the targets; start; launch the command, if there is one; then
 * run until the measurement is over. Any failure ends pmcctl.
 */
void recording_start(struct recording *recording);
void recording_run(struct recording *recording, struct command *command, const char *path);

/*
 * All of that for a command and its children, with no output but warnings. Returns what
 * command_start() would, and sets the command's status and signal.
 */
bool record_command(const struct sampling *how, struct command *command, const char *path);

#endif
