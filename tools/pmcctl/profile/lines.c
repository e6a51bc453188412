// SPDX-License-Identifier: GPL-2.0-or-later
/* Source lines and inlined functions, from DWARF. */
#include <string.h>
#include <unistd.h>

#include "profile/demangle.h"
#include "profile/image.h"

/* These keep damaged DWARF from exhausting the stack, or from leading round in a circle. */
#define MAX_NESTING	1024
#define MAX_REFERENCES	16

/* A namespace, a type, a function, or a call that was inlined. */
struct scope {
	Dwarf_Die die;
	int tag;
	struct scope *outer;
	struct source call;	/* the inlined function, and where it was called */
};

struct unit {
	struct symbols calls;	/* the addresses of each inlined call, ranked by its nesting */
	struct hash functions;	/* the scopes of those that have no mangled name, by their DIEs */
};

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return DW(dwarf_formstring)(DW(dwarf_attr_integrate)(die, name, &attribute));
}

static bool number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return !DW(dwarf_formudata)(DW(dwarf_attr)(die, name, &attribute), number);
}

static bool follow(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return DW(dwarf_formref_die)(DW(dwarf_attr)(die, name, &attribute), die);
}

/* The linker moves the code that it discards to 0, from where it could reach over other code. */
static bool is_discarded(Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;

	return DW(dwarf_ranges)(function, 0, &base, &start, &end) > 0 && !start;
}

static void add_call(struct unit *unit, struct scope *scope, unsigned int nesting)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = DW(dwarf_ranges)(&scope->die, at, &base, &start, &end)) > 0;)
		if (start < end)
			symbols_add(&unit->calls, start, end - start, nesting, NULL)->data = scope;
}

static struct scope *new_scope(const Dwarf_Die *die, int tag, struct scope *outer)
{
	struct scope *scope = new_array(1, sizeof(*scope));

	*scope = (struct scope){ .die = *die, .tag = tag, .outer = outer };
	return scope;
}

static void read_children(struct unit *unit, Dwarf_Die *parent, struct scope *outer,
			  unsigned int nesting);

static void read_die(struct unit *unit, Dwarf_Die *die, struct scope *scope, unsigned int nesting)
{
	int tag = DW(dwarf_tag)(die);

	switch (tag) {
	case DW_TAG_subprogram:
		if (is_discarded(die))
			return;
		scope = new_scope(die, tag, scope);
		if (!DW(dwarf_hasattr)(die, DW_AT_linkage_name))
			hash_put(&unit->functions, KEY(die->addr, 0), scope);
		break;
	case DW_TAG_inlined_subroutine:
		scope = new_scope(die, tag, scope);
		add_call(unit, scope, nesting);
		break;
	case DW_TAG_namespace:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		scope = new_scope(die, tag, scope);
		break;
	case DW_TAG_module:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		break;
	default:
		return;
	}
	read_children(unit, die, scope, nesting + 1);
}

static void read_children(struct unit *unit, Dwarf_Die *parent, struct scope *outer,
			  unsigned int nesting)
{
	Dwarf_Die child;

	if (nesting > MAX_NESTING || DW(dwarf_child)(parent, &child))
		return;
	do
		read_die(unit, &child, outer, nesting);
	while (!DW(dwarf_siblingof)(&child, &child));
}

/* libdw would search the whole unit again for each address. */
static struct unit *unit_of(Dwarf_Die *die)
{
	static struct hash units;
	struct unit *unit = hash_get(&units, KEY(die->cu, 0));
	Dwarf_Die root;

	if (unit)
		return unit;
	unit = hash_put(&units, KEY(die->cu, 0), new_array(1, sizeof(*unit)));
	if (DW(dwarf_diecu)(die, &root, NULL, NULL))
		read_children(unit, &root, NULL, 0);
	return unit;
}

static const char *function_symbol(Dwarf_Die die, unsigned int nesting);

static const char *qualified_name(struct scope *scope, unsigned int nesting)
{
	const char *name = text_of(&scope->die, DW_AT_name), *outer;

	if (!name)
		name = scope->tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
	if (!scope->outer || nesting > MAX_REFERENCES)
		return intern(name);
	if (scope->outer->tag == DW_TAG_subprogram ||
	    scope->outer->tag == DW_TAG_inlined_subroutine)
		outer = short_name(function_symbol(scope->outer->die, nesting + 1) ?: intern(""));
	else
		outer = qualified_name(scope->outer, nesting + 1);
	return intern_format("%s::%s", outer, name);
}

/* gcc gives no mangled name to a function that is local to its unit, such as a lambda. */
static const char *function_symbol(Dwarf_Die die, unsigned int nesting)
{
	const char *name = text_of(&die, DW_AT_linkage_name) ?:
			   text_of(&die, DW_AT_MIPS_linkage_name);
	struct scope *scope;

	/* In C, this name is at most an internal alias, as in glibc. */
	if (name && (!strncmp(name, "_Z", 2) || !strncmp(name, "_R", 2)))
		return intern(name);
	name = text_of(&die, DW_AT_name);
	if (!name)
		return NULL;
	for (int i = 0; i < MAX_REFERENCES; i++)
		if (!follow(&die, DW_AT_abstract_origin) && !follow(&die, DW_AT_specification))
			break;
	scope = hash_get(&unit_of(&die)->functions, KEY(die.addr, 0));
	return scope ? qualified_name(scope, nesting) : intern(name);
}

static const struct source *call_of(struct scope *scope, Dwarf_Die *unit)
{
	Dwarf_Word file, line;
	Dwarf_Files *files;
	const char *path;

	if (scope->call.symbol)
		return &scope->call;
	scope->call.symbol = function_symbol(scope->die, 0);
	if (!number_of(&scope->die, DW_AT_call_file, &file) ||
	    !number_of(&scope->die, DW_AT_call_line, &line) ||
	    DW(dwarf_getsrcfiles)(unit, &files, NULL))
		return &scope->call;
	path = DW(dwarf_filesrc)(files, file, NULL, NULL);
	scope->call.file = path ? intern(path) : NULL;
	scope->call.line = line;
	return &scope->call;
}

static void add_inlined_calls(struct code *code, Dwarf_Die *unit, Dwarf_Addr address)
{
	const struct symbol *innermost;
	Dwarf_Die split = {};
	uint8_t type;

	/* With -gsplit-dwarf, the unit here is only a skeleton. */
	if (!DW(dwarf_cu_info)(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton && split.addr)
		unit = &split;
	innermost = symbols_find(&unit_of(unit)->calls, address);
	for (struct scope *scope = innermost ? innermost->data : NULL;
	     scope && scope->tag == DW_TAG_inlined_subroutine; scope = scope->outer) {
		const struct source *call = call_of(scope, unit);

		if (call->symbol && code->depth <= MAX_INLINE_DEPTH)
			code->sources[code->depth++ - 1].symbol = call->symbol;
		code->sources[code->depth - 1] = (struct source){ NULL, call->file, call->line };
	}
}

/* Why libdw gives no lines from a section, or NULL if it does or if the section has none. */
static const char *why_unreadable(const struct image *image, Elf *elf, Elf_Scn *section)
{
	GElf_Chdr compression;
	GElf_Shdr header;
	const char *name = section_name(elf, section, &header);

	if (!name || header.sh_type == SHT_NOBITS || strncmp(name, ".debug_", strlen(".debug_")))
		return NULL;
	if (DW(gelf_getchdr)(section, &compression) && compression.ch_type != ELFCOMPRESS_ZLIB &&
	    DW(elf_compress)(section, 0, 0) < 0)
		return "libdw cannot decompress its debug sections (zstd needs elfutils 0.189)";
	if (!strcmp(name, ".debug_line") && !image->units.count)
		return "libdw cannot read its debug sections";
	return NULL;
}

/* libdw passes over what it cannot read, so look at the file that it took the sections from. */
static void look_for_unreadable_lines(struct image *image)
{
	const char *path = NULL, *why = NULL;
	Elf *elf;
	int fd;

	DW(dwfl_module_info)(image->module, NULL, NULL, NULL, NULL, NULL, NULL, &path);
	path = path ?: image->path;
	fd = open_regular(path);
	if (fd < 0)
		return;
	elf = DW(dwelf_elf_begin)(fd);
	for (size_t i = 1; !why && DW(elf_getscn)(elf, i); i++)
		why = why_unreadable(image, elf, DW(elf_getscn)(elf, i));
	libdw_check_memory();
	if (why)
		image->lines_problem = intern_format("%s: %s", path, why);
	DW(elf_end)(elf);
	close(fd);
}

/* libdw's own search needs .debug_aranges, which clang leaves out. */
static void read_units(struct image *image)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die *unit = NULL;

	image->units_read = true;
	while ((unit = DW(dwfl_module_nextcu)(image->module, unit, &image->units_bias))) {
		for (ptrdiff_t at = 0; (at = DW(dwarf_ranges)(unit, at, &base, &start, &end)) > 0;)
			if (start && start < end)
				index_add(&image->units, KEY(start, end), unit);
	}
	libdw_check_memory();
	index_sort(&image->units);
	look_for_unreadable_lines(image);
}

void find_sources(struct image *image, struct code *code)
{
	const struct entry *range;
	Dwarf_Addr address;
	const char *file;
	Dwarf_Line *line;
	int number;

	if (!image->units_read)
		read_units(image);
	address = code->address + image->bias - image->units_bias;
	range = index_floor(&image->units, KEY(address, UINT64_MAX));
	if (!range || address >= range->key.minor)
		return;
	line = DW(dwarf_getsrc_die)((Dwarf_Die *)range->value, address);
	file = line ? DW(dwarf_linesrc)(line, NULL, NULL) : NULL;
	if (file && !DW(dwarf_lineno)(line, &number))
		code->sources[0] = (struct source){ NULL, intern(file), number };
	add_inlined_calls(code, (Dwarf_Die *)range->value, address);
	libdw_check_memory();
}
