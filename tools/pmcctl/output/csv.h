/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing CSV to an output, a field at a time. */
#ifndef PMCCTL_CSV_H
#define PMCCTL_CSV_H

#include "output/json.h"
#include "output/output.h"

/* Text is quoted as RFC 4180 asks, and kept from being read as a formula. NULL is empty. */
void csv_text(struct output *output, const char *text);
__printf(2, 3) void csv_number(struct output *output, const char *text, ...);
/* Empty unless the value is finite. */
void csv_real(struct output *output, double value, int decimals);
/* A flat object as fields: its keys for a header, or its values. */
void csv_keys(struct output *output, json_object *object);
void csv_values(struct output *output, json_object *object);
void csv_end(struct output *output);

#endif
