// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <string.h>

#include "profile/history.h"
#include "profile/sites.h"

static const char *receiver_name(const struct pmc_record *record, uint64_t type)
{
	return type_name(moment_of(record), type) ?: intern_format("[type %" PRIu64 "]", type);
}

static void print_tallies(FILE *text, const struct pmc_record_switch *record)
{
	size_t count = (record->head.size - sizeof(*record)) / sizeof(*record->cases);

	for (size_t i = 0; i < count; i++) {
		const struct pmc_tally *tally = &record->cases[i];

		if (record->head.tag == PMC_TAG_CALL)
			fprintf(text, " %s %llu,", receiver_name(&record->head, tally->key),
				tally->count);
		else
			fprintf(text, " to %llu %llu,", tally->key, tally->count);
	}
	fprintf(text, " other %llu", record->other);
}

static void print_counts(FILE *text, const struct pmc_record *record)
{
	const struct pmc_record_branch *branch = (const void *)record;
	const struct pmc_record_jump *jump = (const void *)record;

	switch (record->tag) {
	case PMC_TAG_COUNTER:
		fprintf(text, ": %llu", ((const struct pmc_record_counter *)record)->count);
		break;
	case PMC_TAG_JUMP:
		fprintf(text, " to %llu: taken %llu", jump->target, jump->taken);
		break;
	case PMC_TAG_BRANCH:
		fprintf(text, " to %llu: taken %llu, not taken %llu", branch->target, branch->taken,
			branch->not_taken);
		break;
	case PMC_TAG_SWITCH:
	case PMC_TAG_CALL:
		fputc(':', text);
		print_tallies(text, (const void *)record);
		break;
	}
}

static void print_record(FILE *text, const struct pmc_record *record)
{
	unsigned int reason = record->trap & PMC_TRAP_REASON;

	fputs(pmc_tag_name(record->tag), text);
	print_counts(text, record);
	if (reason == PMC_TRAP_MANY)
		fputs(" [trap many]", text);
	else if (reason)
		fprintf(text, " [trap %u]", reason);
	if (record->trap & PMC_TRAP_RECOMPILED)
		fputs(" [recompiled]", text);
	if (record->own_flags)
		fprintf(text, " [flags %#x]", record->own_flags);
}

char *describe_site_records(const struct pmc_record *const *records, size_t count)
{
	bool shared = count && records[0]->pid != records[count - 1]->pid;
	char *result = NULL;
	size_t length;
	FILE *text = allocated(open_memstream(&result, &length));

	for (size_t i = 0; i < count; i++) {
		if (i)
			fputs("; ", text);
		if (shared)
			fprintf(text, "pid %llu ", records[i]->pid);
		print_record(text, records[i]);
	}
	return allocated(fclose(text) ? NULL : result);
}

static void put_tallies(json_object *object, const struct pmc_record_switch *record)
{
	size_t count = (record->head.size - sizeof(*record)) / sizeof(*record->cases);
	struct moment moment = moment_of(&record->head);
	bool call = record->head.tag == PMC_TAG_CALL;
	json_object *list = json_put_array(object, call ? "receivers" : "cases");

	for (size_t i = 0; i < count; i++) {
		const struct pmc_tally *tally = &record->cases[i];
		json_object *item = json_put_object(list, NULL);

		json_put_count(item, call ? "type" : "target", tally->key);
		if (call)
			json_put_text(item, "name", type_name(moment, tally->key));
		json_put_count(item, "count", tally->count);
	}
}

void put_site_record(json_object *object, const struct pmc_record *record)
{
	bool tallies = record->tag == PMC_TAG_SWITCH || record->tag == PMC_TAG_CALL;
	struct pmc_cell cell;

	json_put_text(object, "type", pmc_tag_name(record->tag));
	json_put_count(object, "trap", record->trap & PMC_TRAP_REASON);
	json_put_bool(object, "recompiled", record->trap & PMC_TRAP_RECOMPILED);
	json_put_count(object, "flags", record->own_flags);
	for (size_t i = 0; pmc_record_cell(record, i, &cell, sizeof(cell)) > 0; i++) {
		json_put_count(object, cell.name, cell.value);
		if (tallies && !strcmp(cell.name, "other"))
			break;
	}
	if (tallies)
		put_tallies(object, (const void *)record);
}
