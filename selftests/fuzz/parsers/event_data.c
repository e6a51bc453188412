// SPDX-License-Identifier: GPL-2.0-only
/* The file of event data. Its checksums are put right first, since no mutation would pass them. */
#include <errno.h>

#include "events/events.h"
#include "harness.h"

static bool is_within(const struct data_part *part, size_t size)
{
	return part->offset <= size && part->size <= size - part->offset;
}

static void seal(struct data_part *part, const char *file, size_t size)
{
	if (is_within(part, size))
		part->checksum = data_checksum(file + part->offset, part->size);
}

static void seal_all(char *file, size_t size)
{
	struct data_header *header = (void *)file;
	struct data_cpu cpu;

	if (size < sizeof(*header) || !is_within(&header->cpus, size))
		return;
	for (size_t at = header->cpus.offset, end = at + header->cpus.size; at + sizeof(cpu) <= end;
	     at += sizeof(cpu)) {
		memcpy(&cpu, file + at, sizeof(cpu));
		for (int kind = 0; kind < NR_PART_KINDS; kind++)
			seal(&cpu.parts[kind], file, size);
		memcpy(file + at, &cpu, sizeof(cpu));
	}
	seal(&header->cpus, file, size);
}

/* The sanitizer finds a string that runs past its part. */
static void check_text(const struct part *part, uint32_t offset)
{
	assert(strlen(part->bytes + offset) < MAX_PART_SIZE);
}

static void check_record(const struct part *part, enum part_kind kind, size_t index)
{
	if (kind == PART_EVENTS) {
		const struct data_event *event = (const struct data_event *)part->bytes + index;
		struct parsed_event parsed;

		check_text(part, event->name);
		check_text(part, event->description);
		assert(event->pmu < NR_PMUS &&
		       !pmc__make_raw(event->select, event->extra, "", &parsed));
	} else if (kind == PART_UNCORE) {
		check_text(part, ((const struct data_uncore *)part->bytes)[index].name);
	} else {
		const struct data_metric *metric = (const struct data_metric *)part->bytes + index;

		for (int text = 0; text < NR_METRIC_TEXTS; text++)
			check_text(part, metric->texts[text]);
		assert(metric->pmu < NR_PMUS);
	}
}

void parse(const char *input, size_t size)
{
	const struct cpu_id skylake = { "GenuineIntel", 6, 0x5e, 3 };
	char *file = memcpy(malloc(size + 1), input, size);
	const char *path;

	seal_all(file, size);
	path = as_file(file, size);
	free(file);
	for (enum part_kind kind = 0; kind < NR_PART_KINDS; kind++) {
		struct data_header header;
		struct part *part = NULL;
		int error = pmc__read_part(path, &skylake, kind, &header, &part);

		assert(!error == !!part);
		assert(error != -ENODEV || strlen(header.source) < sizeof(header.source));
		for (size_t i = 0; part && i < part->count; i++)
			check_record(part, kind, i);
		free(part);
	}
}
