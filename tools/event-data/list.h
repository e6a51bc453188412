/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef EVENT_DATA_LIST_H
#define EVENT_DATA_LIST_H

#include "part.h"

/* Write the parts for one CPU's folder of JSON files. */
void write_list(const char *folder, FILE *file, struct data_part parts[NR_PART_KINDS]);

#endif /* EVENT_DATA_LIST_H */
