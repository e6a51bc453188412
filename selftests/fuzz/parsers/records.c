// SPDX-License-Identifier: GPL-2.0-only
/* libpmc's reader of profiles, and the cells and text of each record. */
#include <libpmc_profile.h>

#include "harness.h"

/* Check a copy of the record's exact size, so that ASan sees a read past its end. */
static void check_record(const struct pmc_record *lent)
{
	struct pmc_record *record = memcpy(malloc(lent->size), lent, lent->size);
	char *line = pmc_record_format(record);
	struct pmc_cell cell;
	int result;

	assert(line && !strchr(line, '\n'));
	for (size_t i = 0; (result = pmc_record_cell(record, i, &cell, sizeof(cell))); i++) {
		assert(result == 1 && cell.name);
		assert(!cell.data || cell.data + cell.value <= (char *)record + record->size);
	}
	free(line);
	free(record);
}

static void read_all(const char *path)
{
	struct pmc_reader *reader = pmc_reader_open(path);
	const struct pmc_record *record;
	size_t count = 0;

	if (!reader)
		return;
	for (; pmc_reader_next(reader, &record) > 0; count++)
		check_record(record);

	assert(!pmc_reader_rewind(reader));
	while (pmc_reader_next(reader, &record) > 0)
		count--;
	assert(!count);
	pmc_reader_close(reader);
}

void parse(const char *input, size_t size)
{
	read_all(as_file(input, size));
	read_all(as_profile(input, size));
}
