/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting into a profile the names and lines that its samples need. */
#ifndef PMCCTL_CARRY_H
#define PMCCTL_CARRY_H

#include <libpmc_profile.h>

/*
 * These stand in for pmc_writer_open(), _flush() and _close(), for one profile at a time, and end
 * pmcctl if they fail. The last adds the names, and resets the history.
 */
struct pmc_writer *carry_open(const char *path, uint64_t start_ns);
void carry_flush(struct pmc_writer *writer);
void carry_close(struct pmc_writer *writer);

#endif
