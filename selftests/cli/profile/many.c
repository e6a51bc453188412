// SPDX-License-Identifier: GPL-2.0-only
/* many SAMPLES FILE: write a large profile, of eight threads whose stacks lie in the C library. */
#include <err.h>
#include <libpmc_profile.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define STACKS		20000
#define DEPTH		16
#define THREADS		8
#define PID		1000

static uint64_t stacks[STACKS][DEPTH];

static int find_library(struct dl_phdr_info *object, size_t size, void *writer)
{
	for (int i = 0; strstr(object->dlpi_name, "/libc.so") && i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];
		struct pmc_record_map map = {
			.head = { .tag = PMC_TAG_MAP, .site = segment->p_vaddr, .pid = PID },
			.length = segment->p_filesz,
			.offset = segment->p_offset,
		};

		if (!(segment->p_flags & PF_X))
			continue;
		/* Each stack shares its outer half, or more, with an earlier one. */
		for (int stack = 0; stack < STACKS; stack++) {
			int own = stack ? 1 + random() % (DEPTH / 2) : DEPTH;

			if (stack)
				memcpy(stacks[stack], stacks[random() % stack], sizeof(*stacks));
			while (own--)
				stacks[stack][own] = map.head.site + random() % map.length;
		}
		return !pmc_writer_add_text(writer, &map.head, object->dlpi_name);
	}
	return 0;
}

static int add_sample(struct pmc_writer *writer, uint64_t time)
{
	union {
		struct pmc_record_sample sample;
		char room[sizeof(struct pmc_record_sample) + (DEPTH - 1) * sizeof(uint64_t)];
	} record;
	const uint64_t *stack = stacks[random() % STACKS];

	record.sample = (struct pmc_record_sample){
		.head.tag = PMC_TAG_SAMPLE,
		.head.size = sizeof(record),
		.head.site = *stack,
		.head.time = time,
		.head.pid = PID,
		.tid = PID + time % THREADS,
		.periods = 1,
	};
	memcpy(record.sample.callers, stack + 1, (DEPTH - 1) * sizeof(*stack));
	return pmc_writer_add(writer, &record.sample.head);
}

int main(int argc, char **argv)
{
	struct pmc_writer *writer;

	if (argc != 3)
		errx(2, "usage: many SAMPLES FILE");
	writer = pmc_writer_open(argv[2]);
	if (!writer || !dl_iterate_phdr(find_library, writer))
		errx(1, "cannot begin: %s", pmc_error());
	for (uint64_t i = 0, count = strtoull(argv[1], NULL, 10); i < count; i++)
		if (add_sample(writer, i))
			break;
	if (pmc_writer_close(writer))
		errx(1, "%s", pmc_error());
	return 0;
}
