// SPDX-License-Identifier: GPL-2.0-only
/*
 * compose FILE: write a profile from the lines of standard input, each
 *
 *	TYPE[/FLAGS[/TRAP[/OWN_FLAGS]]] SITE TIME PID [CELL]... [:TEXT]
 *
 * A site of the form METHOD@INDEX is a bytecode's. In text, '^' is a line feed.
 */
#include <err.h>
#include <libpmc_profile.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static union {
	struct pmc_record head;
	uint64_t cells[PMC_MAX_RECORD_SIZE / sizeof(uint64_t)];
} record;

static uint64_t number(const char *word)
{
	const char *at = word ? strchr(word, '@') : NULL;

	if (at)
		return PMC_SITE(strtoul(word, NULL, 0), strtoul(at + 1, NULL, 0));
	return word ? strtoull(word, NULL, 0) : 0;
}

static unsigned int tag_of(const char *word)
{
	for (unsigned int tag = 1; tag < PMC_TAG_FIRST_UNCHECKED; tag++)
		if (pmc_tag_name(tag) && !strcmp(pmc_tag_name(tag), word))
			return tag;
	return number(word);
}

static int add_line(struct pmc_writer *writer, char *line)
{
	char *text = line, *words = strsep(&text, ":"), *type = strsep(&words, " ");
	size_t count = 1;

	memset(&record, 0, sizeof(record));
	record.head.tag = tag_of(strsep(&type, "/"));
	record.head.flags = number(strsep(&type, "/"));
	record.head.trap = number(strsep(&type, "/"));
	record.head.own_flags = number(strsep(&type, "/"));
	for (char *word = strtok(words, " "); word; word = strtok(NULL, " ")) {
		if (count == 1 && strchr(word, '@'))
			record.head.flags |= PMC_RECORD_BYTECODE;
		record.cells[count++] = number(word);
	}
	record.head.size = count * sizeof(*record.cells);
	if (!text)
		return pmc_writer_add(writer, &record.head);
	for (char *caret = text; (caret = strchr(caret, '^'));)
		*caret = '\n';
	return pmc_writer_add_text(writer, &record.head, text);
}

int main(int argc, char **argv)
{
	struct pmc_writer *writer;
	char *line = NULL;
	size_t room = 0;

	if (argc != 2)
		errx(2, "usage: compose FILE");
	writer = pmc_writer_open(argv[1]);
	if (!writer)
		errx(1, "%s", pmc_error());
	while (getline(&line, &room, stdin) > 0) {
		line[strcspn(line, "\n")] = '\0';
		if (add_line(writer, line))
			errx(1, "%s: %s", line, pmc_error());
	}
	free(line);
	if (pmc_writer_close(writer))
		errx(1, "%s", pmc_error());
	return 0;
}
