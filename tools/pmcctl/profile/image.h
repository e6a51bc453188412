/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An open ELF file and its debug file: what they say about the instruction at an offset. */
#ifndef PMCCTL_IMAGE_H
#define PMCCTL_IMAGE_H

#include <libpmc_profile.h>

#include "profile/libdw.h"
#include "profile/symbols.h"

#define VDSO	"[vdso]"

/* Inlining that is nested deeper than this is left out. */
#define MAX_INLINE_DEPTH	255

/* Texts are interned, and NULL if they are not known. */
struct source {
	const char *symbol;	/* still mangled */
	const char *file;
	unsigned int line;
};

struct code {
	uint64_t address;	/* as the file numbers it */
	uint64_t start;		/* of its function, or 0 if that is not known */
	size_t depth;		/* at least 1 */
	/* The inlined functions, innermost first, then the one that has the symbol. */
	struct source sources[MAX_INLINE_DEPTH + 1];
};

struct image {
	const char *path;
	Dwfl_Module *module;
	Elf *elf;
	GElf_Addr bias;		/* from the file's addresses to libdw's */

	/* functions.c */
	bool functions_read, unsized_read;
	struct symbols functions, stubs, unwind_table;
	const char *problem;	/* why it has no functions at all */

	/* lines.c */
	bool units_read;
	struct index units;	/* each compilation unit's Dwarf_Die, by start and end address */
	Dwarf_Addr units_bias;
	const char *lines_problem;	/* why there are no lines although there should be */
};

/*
 * Takes @fd over. Debug files are sought near @path and in /usr/lib/debug, both under @root, and
 * then in pmcctl's own. Returns NULL with *problem set.
 */
struct image *image_open(int fd, const char *root, const char *path, bool ask_debuginfod,
			 const char **problem);
/* Without @lines, only the one source's symbol is set. Returns false if there is no code there. */
bool image_describe(struct image *image, uint64_t offset, bool lines, struct code *code);
/* Fills in the record's id and length. Returns false if the file has none. */
bool read_build_id(Elf *elf, struct pmc_record_build_id *record);

/* The parts of image_describe(). They take code->address. */
void find_function(struct image *image, struct code *code);
void find_sources(struct image *image, struct code *code);

/* Returns NULL if the section has no name, or else fills in its header. */
const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header);

#endif
