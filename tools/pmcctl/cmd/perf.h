/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to type in place of the commands of perf and options of perf stat that pmcctl lacks. */
#ifndef PMCCTL_PERF_H
#define PMCCTL_PERF_H

#include "util/options.h"

extern const struct lacking_option perf_stat_options[];

/* A clause, or NULL if perf has no such command either. */
const char *perf_command_advice(const char *name);
/* For a program that stat did not find: gives advice if it is a subcommand of perf stat. */
void perf_advise_on_stat(const char *program);

#endif
