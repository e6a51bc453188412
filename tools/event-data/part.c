// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <stdarg.h>
#include <stdlib.h>

#include "part.h"

void *allocated(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

char *format(const char *text, ...)
{
	char *result;
	va_list args;
	int length;

	va_start(args, text);
	length = vasprintf(&result, text, args);
	va_end(args);
	return allocated(length < 0 ? NULL : result);
}

/* Add @size zero bytes, and return their offset. */
static uint32_t grow(struct draft *draft, size_t size)
{
	size_t offset = draft->size;

	draft->size += size;
	if (draft->size > MAX_PART_SIZE)
		errx(EXIT_FAILURE, "one CPU's list is larger than %d MiB", MAX_PART_SIZE >> 20);
	draft->bytes = allocated(realloc(draft->bytes, draft->size));
	memset(draft->bytes + offset, 0, size);
	return offset;
}

void draft_init(struct draft *draft, size_t count, size_t record_size)
{
	*draft = (struct draft){ .count = count, .offsets = allocated(json_object_new_object()) };
	grow(draft, count * record_size + 1);
}

uint32_t draft_string(struct draft *draft, const char *text)
{
	struct json_object *known = json_object_object_get(draft->offsets, text);
	size_t size = strlen(text) + 1;
	uint32_t offset;

	if (known)
		return json_object_get_int(known);
	offset = grow(draft, size);
	memcpy(draft->bytes + offset, text, size);
	json_object_object_add(draft->offsets, text, allocated(json_object_new_int(offset)));
	return offset;
}

void draft_record(struct draft *draft, size_t index, const void *record, size_t size)
{
	memcpy(draft->bytes + index * size, record, size);
}

struct data_part draft_write(struct draft *draft, FILE *file)
{
	struct data_part part = { .offset = ftell(file), .count = draft->count };

	grow(draft, -draft->size % sizeof(uint64_t));
	part.size = draft->size;
	part.checksum = data_checksum(draft->bytes, draft->size);
	fwrite(draft->bytes, 1, draft->size, file);
	free(draft->bytes);
	json_object_put(draft->offsets);
	return part;
}
