/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "rows.h"

/**
 * struct report - one run
 * @results: its rows
 * @count: how many
 * @cpu: the processor's code name
 * @kernel: its release
 * @command_line: the kernel's
 * @nr_cpus: that the run could use
 * @module_first: the module was loaded all along, so the baseline includes it
 */
struct report {
	struct result *results;
	size_t count;
	const char *cpu;
	const char *kernel;
	const char *command_line;
	unsigned int nr_cpus;
	bool module_first;
};

void print_tables(const struct report *report);
void write_json(const struct report *report, const char *path);

#endif
