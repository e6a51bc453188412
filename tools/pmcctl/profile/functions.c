// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a file's functions lie: by its symbols, its PLT and its unwind table. */
#include <string.h>

#include "profile/demangle.h"
#include "profile/image.h"

/* The instructions of a stub. */
#define ENDBR64		"\xf3\x0f\x1e\xfa"
#define MOV_TO_R11D	"\x41\xbb"	/* and 4 bytes */
#define BND		"\xf2"
#define JMP_INDIRECT	"\xff\x25"	/* and 4 bytes, from the next instruction to the slot */
#define PUSH		"\x68"		/* and 4 bytes */
#define JMP		"\xe9"		/* and 4 bytes, from the next instruction to the target */

#define STUB_ALIGNMENT	8

/* The rest of a section's bytes, and their address. */
struct cursor {
	const uint8_t *next, *end;
	uint64_t address;
};

static struct cursor cursor_of(Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = DW(elf_getdata)(section, NULL);
	const uint8_t *bytes = data ? data->d_buf : NULL;

	return (struct cursor){ bytes, bytes ? bytes + data->d_size : NULL, header->sh_addr };
}

static bool skip(struct cursor *cursor, size_t size)
{
	if (!cursor->next || size > (size_t)(cursor->end - cursor->next))
		return false;
	cursor->next += size;
	cursor->address += size;
	return true;
}

static bool take(struct cursor *cursor, void *to, size_t size)
{
	return skip(cursor, size) && memcpy(to, cursor->next - size, size);
}

static bool take_opcode(struct cursor *cursor, const char *opcode)
{
	struct cursor rest = *cursor;

	if (!skip(&rest, strlen(opcode)) || memcmp(cursor->next, opcode, strlen(opcode)))
		return false;
	*cursor = rest;
	return true;
}

/* Returns the address that the instruction refers to, or 0 if it has another opcode. */
static uint64_t take_jump(struct cursor *cursor, const char *opcode)
{
	int32_t distance;

	if (!take_opcode(cursor, opcode) || !take(cursor, &distance, sizeof(distance)))
		return 0;
	return cursor->address + distance;
}

/* Among a function's aliases, prefer few leading underscores, then global, then short. */
static uint64_t rank_of(const GElf_Sym *symbol, const char *name)
{
	uint64_t penalty = 2 * strspn(name, "_") + (GELF_ST_BIND(symbol->st_info) == STB_LOCAL);

	return UINT64_MAX - (penalty << 32) - strcspn(name, "@");
}

static void add_symbol(struct image *image, int number)
{
	GElf_Addr address, bias;
	GElf_Word section_number;
	GElf_Shdr section;
	GElf_Sym symbol;
	const char *name;
	Elf *elf;

	name = DW(dwfl_module_getsym_info)(image->module, number, &symbol, &address,
					   &section_number, &elf, &bias);
	if (!name || !*name || !DW(gelf_getshdr)(DW(elf_getscn)(elf, section_number), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return;
	if (symbol.st_size)
		symbols_add(&image->functions, address - image->bias, symbol.st_size,
			    rank_of(&symbol, name), name);
	else
		symbols_add_label(&image->functions, address - image->bias,
				  section.sh_addr + section.sh_size + bias - address, name);
}

static void read_symbols(struct image *image)
{
	int count = DW(dwfl_module_getsymtab)(image->module);

	libdw_check_memory();
	for (int i = 1; i < count; i++)
		add_symbol(image, i);
}

/* The function whose address the relocation stores, or NULL. */
static const char *relocation_name(struct image *image, const GElf_Shdr *table,
				   const GElf_Rela *relocation)
{
	Elf_Scn *symbols = DW(elf_getscn)(image->elf, table->sh_link);
	const struct symbol *resolver;
	GElf_Shdr header;
	GElf_Sym symbol;

	switch (GELF_R_TYPE(relocation->r_info)) {
	case R_X86_64_IRELATIVE:
		resolver = symbols_find(&image->functions, relocation->r_addend);
		return resolver && resolver->start == (uint64_t)relocation->r_addend ?
		       resolver->name : NULL;
	case R_X86_64_JUMP_SLOT:
	case R_X86_64_GLOB_DAT:
		if (!DW(gelf_getshdr)(symbols, &header) ||
		    !DW(gelf_getsym)(DW(elf_getdata)(symbols, NULL), GELF_R_SYM(relocation->r_info),
				    &symbol))
			return NULL;
		return DW(elf_strptr)(image->elf, header.sh_link, symbol.st_name);
	}
	return NULL;
}

static void read_slots(struct image *image, struct hash *slots, Elf_Scn *section,
		       const GElf_Shdr *header)
{
	Elf_Data *data = DW(elf_getdata)(section, NULL);
	GElf_Rela relocation;

	for (int i = 0; DW(gelf_getrela)(data, i, &relocation); i++) {
		const char *name = relocation_name(image, header, &relocation);

		if (name && *name && !hash_get(slots, KEY(relocation.r_offset, 0)))
			hash_put(slots, KEY(relocation.r_offset, 0), (void *)name);
	}
}

/* A stub is named after the slot of the GOT that it jumps through, whichever linker made it. */
static const char *take_stub(struct cursor *cursor, const struct hash *slots)
{
	struct cursor rest = *cursor;
	const char *name;

	take_opcode(&rest, ENDBR64);
	if (take_opcode(&rest, MOV_TO_R11D))
		skip(&rest, sizeof(uint32_t));
	take_opcode(&rest, BND);
	name = hash_get(slots, KEY(take_jump(&rest, JMP_INDIRECT), 0));
	if (!name)
		return NULL;
	/* What follows runs only until the slot is bound. */
	if (take_opcode(&rest, PUSH) && skip(&rest, sizeof(uint32_t)))
		take_jump(&rest, JMP);
	*cursor = rest;
	return intern_format("%.*s" PLT_SUFFIX, (int)strcspn(name, "@"), name);
}

static void read_stubs(struct image *image, const struct hash *slots, struct cursor cursor)
{
	uint64_t padding;

	do {
		uint64_t start = cursor.address;
		const char *name = take_stub(&cursor, slots);

		if (name)
			symbols_add(&image->stubs, start, cursor.address - start, 0, name);
		padding = name ? -cursor.address % STUB_ALIGNMENT : STUB_ALIGNMENT;
	} while (skip(&cursor, padding));
}

static void read_plt(struct image *image)
{
	struct hash slots = {};
	GElf_Shdr header;
	Elf_Scn *section;

	for (size_t i = 1; (section = DW(elf_getscn)(image->elf, i)); i++)
		if (section_name(image->elf, section, &header) && header.sh_type == SHT_RELA)
			read_slots(image, &slots, section, &header);
	for (size_t i = 1; (section = DW(elf_getscn)(image->elf, i)); i++) {
		const char *name = section_name(image->elf, section, &header);

		if (name && (!strncmp(name, ".plt", strlen(".plt")) || !strcmp(name, ".iplt")))
			read_stubs(image, &slots, cursor_of(section, &header));
	}
}

static bool take_encoded(struct cursor *cursor, uint8_t encoding, uint64_t *value)
{
	uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? cursor->address : 0;
	int32_t small;

	switch (encoding & 0x0f) {
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		if (!take(cursor, &small, sizeof(small)))
			return false;
		*value = base + (encoding & DW_EH_PE_signed ? (uint64_t)small : (uint32_t)small);
		return true;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		if (!take(cursor, value, sizeof(*value)))
			return false;
		*value += base;
		return true;
	}
	return false;
}

/* How the entries that refer to @cie encode addresses. */
static uint8_t address_encoding(const Dwarf_CIE *cie)
{
	struct cursor data = { cie->augmentation_data, cie->initial_instructions, 0 };
	uint64_t personality;
	uint8_t encoding;

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (!strchr("LPR", *letter))
			continue;
		if (!take(&data, &encoding, sizeof(encoding)))
			break;
		if (*letter == 'R')
			return encoding;
		if (*letter == 'P' && !take_encoded(&data, encoding, &personality))
			break;
	}
	return DW_EH_PE_omit;
}

static void read_unwind_entries(struct image *image, Elf_Data *data, uint64_t address)
{
	const unsigned char *ident = (void *)DW(elf_getident)(image->elf, NULL);
	struct hash encodings = {};
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0, next; !DW(dwarf_next_cfi)(ident, data, true, at, &next, &entry);
	     at = next) {
		bool is_cie = dwarf_cfi_cie_p(&entry);
		uint8_t *encoding = hash_obtain(&encodings,
						KEY(is_cie ? at : entry.fde.CIE_pointer, 0), 1);
		struct cursor cursor = { entry.fde.start, entry.fde.end, address };
		uint64_t start, length;

		if (is_cie) {
			*encoding = address_encoding(&entry.cie);
			continue;
		}
		cursor.address += entry.fde.start - (const uint8_t *)data->d_buf;
		if (take_encoded(&cursor, *encoding, &start) &&
		    take_encoded(&cursor, *encoding & 0x0f, &length))
			symbols_add(&image->unwind_table, start, length, 0, NULL);
	}
}

static void read_unwind_table(struct image *image)
{
	GElf_Shdr header;
	Elf_Scn *section;

	for (size_t i = 1; (section = DW(elf_getscn)(image->elf, i)); i++) {
		const char *name = section_name(image->elf, section, &header);
		Elf_Data *data = name && !strcmp(name, ".eh_frame") ?
				 DW(elf_getdata)(section, NULL) : NULL;

		if (data && data->d_buf)
			read_unwind_entries(image, data, header.sh_addr);
	}
}

static struct cursor code_at(const struct image *image, uint64_t address)
{
	GElf_Shdr header;
	Elf_Scn *section;

	for (size_t i = 1; (section = DW(elf_getscn)(image->elf, i)); i++) {
		if (DW(gelf_getshdr)(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    address - header.sh_addr < header.sh_size) {
			struct cursor cursor = cursor_of(section, &header);

			if (skip(&cursor, address - header.sh_addr))
				return cursor;
		}
	}
	return (struct cursor){};
}

/* Some of the vDSO's functions are one jump, to a body that has no symbol. */
static const char *name_by_jump(const struct image *image, uint64_t start)
{
	const struct symbol *best = NULL;

	for (size_t i = 0; i < image->functions.all.count; i++) {
		const struct symbol *symbol = image->functions.all.entries[i].value;
		struct cursor cursor = code_at(image, symbol->start);

		take_opcode(&cursor, ENDBR64);
		if (take_jump(&cursor, JMP) != start)
			continue;
		if (best && best->start != symbol->start)
			return NULL;
		if (!best || symbol->rank > best->rank)
			best = symbol;
	}
	return best ? best->name : NULL;
}

/* For an address that has no symbol with a size. @label is the nearest one without, or NULL. */
static const struct symbol *find_unsized(struct image *image, uint64_t address,
					 const struct symbol *label)
{
	const struct symbol *found;

	if (!image->unsized_read) {
		image->unsized_read = true;
		read_plt(image);
		read_unwind_table(image);
		if (!image->functions.all.count && !image->unwind_table.all.count)
			image->problem = intern("it has no symbols, and no debug file was found");
	}
	found = symbols_find(&image->stubs, address);
	if (found)
		return found;
	found = symbols_find(&image->unwind_table, address);
	/* A label does not reach into a later function, whose own symbol was stripped. */
	return label && (!found || found->start <= label->start) ? label : found;
}

void find_function(struct image *image, struct code *code)
{
	const struct symbol *symbol;
	const char *name;

	if (!image->functions_read) {
		image->functions_read = true;
		read_symbols(image);
	}
	symbol = symbols_find(&image->functions, code->address);
	if (!symbol || symbol->is_label)
		symbol = find_unsized(image, code->address, symbol);
	code->start = symbol ? symbol->start : 0;
	name = symbol ? symbol->name : NULL;
	if (symbol && !name && !strcmp(image->path, VDSO))
		name = name_by_jump(image, symbol->start);
	code->sources[code->depth - 1].symbol = name ? intern(name) : NULL;
}
