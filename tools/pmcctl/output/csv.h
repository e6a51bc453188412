/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CSV, a field at a time: for the table's CSV writer, and for the lines of perf stat. */
#ifndef PMCCTL_CSV_H
#define PMCCTL_CSV_H

#include "output/output.h"

/* Text is quoted as RFC 4180 asks, and kept from being read as a formula. NULL is empty. */
void csv_text(struct output *output, const char *text);
__printf(2, 3) void csv_number(struct output *output, const char *text, ...);
/* Empty unless the value is finite. */
void csv_real(struct output *output, long double value, int decimals);
void csv_end(struct output *output);

#endif
