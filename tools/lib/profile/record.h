/* SPDX-License-Identifier: MIT */
/* What the readers and writers of records share. */
#ifndef LIBPMC_RECORD_H
#define LIBPMC_RECORD_H

#include "../libpmc_profile.h"

#define CELL_SIZE	sizeof(uint64_t)

union record_buffer {
	struct pmc_record record;
	char bytes[PMC_MAX_RECORD_SIZE];
};

extern const struct pmc_file_header pmc__file_header;

/* These return what is wrong, or NULL. The first looks only at the tag and the size. */
const char *pmc__header_defect(const struct pmc_record *record);
const char *pmc__record_defect(const struct pmc_record *record);

/* For a record that comes from the caller: 0, or -1 with the error set. */
int pmc__record_check(const struct pmc_record *record);

/* Copy @record's fixed cells and @text to @buffer. Returns 0, or -1 with the error set. */
int pmc__record_with_text(union record_buffer *buffer, const struct pmc_record *record,
			  const char *text);

uint64_t pmc__record_checksum(uint64_t sum, const struct pmc_record *record);

/* The time now, as records give it: CLOCK_MONOTONIC in nanoseconds. */
uint64_t pmc__record_time(void);

#endif /* LIBPMC_RECORD_H */
