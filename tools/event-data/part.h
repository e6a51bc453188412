/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Building one part of the file of event data. Every failure ends the program. */
#ifndef EVENT_DATA_PART_H
#define EVENT_DATA_PART_H

#include <json.h>
#include <stdio.h>

#include "events/datafile.h"

struct draft {
	char *bytes;
	size_t size;
	size_t count;
	struct json_object *offsets;	/* of the strings so far, so that each is stored once */
};

void *allocated(void *memory);
__printf(1, 2) char *format(const char *text, ...);

void draft_init(struct draft *draft, size_t count, size_t record_size);
/* Returns the offset of @text in the part. It may move @draft->bytes. */
uint32_t draft_string(struct draft *draft, const char *text);
void draft_record(struct draft *draft, size_t index, const void *record, size_t size);
/* Write the part at the file's position, and free it. */
struct data_part draft_write(struct draft *draft, FILE *file);

#endif /* EVENT_DATA_PART_H */
