/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Exporting a profile in the format of perf record. */
#ifndef PMCCTL_PERF_DATA_H
#define PMCCTL_PERF_DATA_H

#include <stdio.h>

#include "profile/profile.h"

/* @reader and @summary are those of read_history(). @file may be a pipe. */
void write_perf_data(FILE *file, struct pmc_reader *reader, const struct profile_summary *summary);

#endif
