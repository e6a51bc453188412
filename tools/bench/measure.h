/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "rows.h"

/*
 * Fill in the costs of results that have their rows, in memory that children share. If there is a
 * module, load it before pmc's turn. Returns whether every measurement succeeded.
 */
bool measure_all(struct result *results, size_t count, const char *module);

#endif
