// SPDX-License-Identifier: MIT
/* Formatting a record as one line of text. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../error.h"
#include "record.h"

static void print_site(FILE *line, uint64_t site, bool bytecode)
{
	if (!site)
		fputc('-', line);
	else if (bytecode)
		fprintf(line, "%u@%u", PMC_SITE_METHOD(site), PMC_SITE_INDEX(site));
	else
		fprintf(line, "%#" PRIx64, site);
}

static void print_trap(FILE *line, unsigned int trap)
{
	unsigned int reason = trap & PMC_TRAP_REASON;

	if (reason == PMC_TRAP_NONE || reason == PMC_TRAP_MANY)
		fprintf(line, " trap=%s", reason ? "many" : "none");
	else
		fprintf(line, " trap=%u", reason);
	if (trap & PMC_TRAP_RECOMPILED)
		fputs(",recompiled", line);
}

/* The name of a sample's PMC_CHAIN_STATE(), or NULL. */
static const char *chain_name(const struct pmc_record *record)
{
	static const char *const names[PMC_CHAIN_STATE(UINT16_MAX) + 1] = {
		[PMC_CHAIN_WHOLE] = "whole",
		[PMC_CHAIN_FOLLOWED] = "followed",
		[PMC_CHAIN_BROKEN] = "broken",
		[PMC_CHAIN_NO_FRAME_POINTER] = "no-frame-pointer",
		[PMC_CHAIN_TOO_DEEP] = "too-deep",
		[PMC_CHAIN_NO_TABLE] = "no-table",
		[PMC_CHAIN_OTHER_STACK] = "other-stack",
		[PMC_CHAIN_DENIED] = "denied",
		[PMC_CHAIN_NO_REGISTERS] = "no-registers",
	};

	return record->tag == PMC_TAG_SAMPLE ? names[PMC_CHAIN_STATE(record->flags)] : NULL;
}

static void print_flags(FILE *line, const struct pmc_record *record)
{
	static const struct {
		unsigned int flag;
		const char *name;
	} names[] = {
		{ PMC_RECORD_LOST, "lost" },
		{ PMC_RECORD_THROTTLED, "throttled" },
		{ PMC_RECORD_ESTIMATED, "estimated" },
		{ PMC_RECORD_KERNEL, "kernel" },
		{ PMC_RECORD_CUT, "cut" },
		{ PMC_RECORD_UNCHECKED, "unchecked" },
	};
	/* PMC_RECORD_BYTECODE already shows in the way that the site is printed. */
	unsigned int flags = record->flags & ~PMC_RECORD_BYTECODE;
	const char *separator = "";

	fputs(flags || record->own_flags ? " flags=" : " flags=none", line);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!(flags & names[i].flag))
			continue;
		fprintf(line, "%s%s", separator, names[i].name);
		flags &= ~names[i].flag;
		separator = ",";
	}
	if (chain_name(record)) {
		fprintf(line, "%schain:%s", separator, chain_name(record));
		flags &= ~PMC_CHAIN_FLAGS(PMC_CHAIN_STATE(flags));
		separator = ",";
	}
	if (flags) {
		fprintf(line, "%s%#x", separator, flags);
		separator = ",";
	}
	if (record->own_flags)
		fprintf(line, "%sown:%#x", separator, record->own_flags);
}

/* Only printable ASCII comes out, so a name can neither break the line nor drive a terminal. */
static void print_text(FILE *line, const char *text)
{
	fputc('"', line);
	for (; *text; text++) {
		unsigned char byte = *text;

		if (byte < ' ' || byte > '~')
			fprintf(line, "\\x%02x", byte);
		else if (byte == '"' || byte == '\\')
			fprintf(line, "\\%c", byte);
		else
			fputc(byte, line);
	}
	fputc('"', line);
}

static void print_cell(FILE *line, const struct pmc_cell *cell)
{
	fprintf(line, " %s=", cell->name);
	switch (cell->type) {
	case PMC_CELL_NUMBER:
		fprintf(line, "%" PRIu64, cell->value);
		break;
	case PMC_CELL_SITE:
		print_site(line, cell->value, true);
		break;
	case PMC_CELL_TEXT:
		print_text(line, cell->data);
		break;
	case PMC_CELL_BYTES:
		for (size_t i = 0; i < cell->value; i++)
			fprintf(line, "%02x", (unsigned char)cell->data[i]);
		break;
	default:
		fprintf(line, "0x%" PRIx64, cell->value);
	}
}

static void print_record(FILE *line, const struct pmc_record *record)
{
	const char *type = pmc_tag_name(record->tag);
	struct pmc_cell cell;

	print_site(line, record->site, record->flags & PMC_RECORD_BYTECODE);
	if (type)
		fprintf(line, " %s", type);
	else
		fprintf(line, " tag-%u", record->tag);
	print_trap(line, record->trap);
	print_flags(line, record);
	for (size_t i = 0; pmc_record_cell(record, i, &cell, sizeof(cell)) > 0; i++)
		print_cell(line, &cell);
}

char *pmc_record_format(const struct pmc_record *record)
{
	char *text = NULL;
	size_t length;
	FILE *line;

	if (pmc__record_check(record))
		return NULL;
	line = open_memstream(&text, &length);
	if (line) {
		bool failed;

		print_record(line, record);
		failed = ferror(line);
		if (!fclose(line) && !failed && text)
			return text;
	}
	free(text);
	no_memory();
	return NULL;
}
