// SPDX-License-Identifier: GPL-2.0-or-later
#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "profile/binary.h"
#include "profile/symbols.h"
#include "util/text.h"

/*
 * libdw is loaded at run time. Linking it would load it and the four libraries that it needs in
 * every command. That adds about 1.5 million instructions to the "stat" row of "make bench", and
 * on Zen 4 makes a whole "pmcctl stat" cost more than a tenth of "perf stat".
 */
static struct {
	typeof(dwarf_getsrc_die) *dwarf_getsrc_die;
	typeof(dwarf_lineno) *dwarf_lineno;
	typeof(dwarf_linesrc) *dwarf_linesrc;
	typeof(dwarf_ranges) *dwarf_ranges;
	typeof(dwelf_elf_begin) *dwelf_elf_begin;
	typeof(dwelf_elf_gnu_build_id) *dwelf_elf_gnu_build_id;
	typeof(dwfl_begin) *dwfl_begin;
	typeof(dwfl_errmsg) *dwfl_errmsg;
	typeof(dwfl_module_getelf) *dwfl_module_getelf;
	typeof(dwfl_module_getsym_info) *dwfl_module_getsym_info;
	typeof(dwfl_module_getsymtab) *dwfl_module_getsymtab;
	typeof(dwfl_module_info) *dwfl_module_info;
	typeof(dwfl_module_nextcu) *dwfl_module_nextcu;
	typeof(dwfl_report_elf) *dwfl_report_elf;
	typeof(dwfl_report_end) *dwfl_report_end;
	typeof(dwfl_standard_find_debuginfo) *dwfl_standard_find_debuginfo;
	typeof(elf_compress) *elf_compress;
	typeof(elf_end) *elf_end;
	typeof(elf_getscn) *elf_getscn;
	typeof(elf_getshdrstrndx) *elf_getshdrstrndx;
	typeof(elf_strptr) *elf_strptr;
	typeof(elf_version) *elf_version;
	typeof(gelf_getchdr) *gelf_getchdr;
	typeof(gelf_getphdr) *gelf_getphdr;
	typeof(gelf_getshdr) *gelf_getshdr;
} dw;

#define LOAD(name)	(dw.name = found(dlsym(library, #name)))

struct binary {
	const char *path;
	struct pmc_record_build_id *expected;
	bool loaded;
	Dwfl_Module *module;	/* NULL if the file cannot be used */
	struct symbols functions;
	bool units_loaded;
	struct index units;	/* each compilation unit's Dwarf_Die, by start and end address */
	Dwarf_Addr units_bias;
};

static void *found(void *address)
{
	if (!address)
		fail(EXIT_TROUBLE, "profiles need libdw, from elfutils: %s", dlerror());
	return address;
}

void binary_load_libdw(void)
{
	static void *library;

	if (library)
		return;
	library = found(dlopen("libdw.so.1", RTLD_LAZY));
	LOAD(dwarf_getsrc_die);
	LOAD(dwarf_lineno);
	LOAD(dwarf_linesrc);
	LOAD(dwarf_ranges);
	LOAD(dwelf_elf_begin);
	LOAD(dwelf_elf_gnu_build_id);
	LOAD(dwfl_begin);
	LOAD(dwfl_errmsg);
	LOAD(dwfl_module_getelf);
	LOAD(dwfl_module_getsym_info);
	LOAD(dwfl_module_getsymtab);
	LOAD(dwfl_module_info);
	LOAD(dwfl_module_nextcu);
	LOAD(dwfl_report_elf);
	LOAD(dwfl_report_end);
	LOAD(dwfl_standard_find_debuginfo);
	LOAD(elf_compress);
	LOAD(elf_end);
	LOAD(elf_getscn);
	LOAD(elf_getshdrstrndx);
	LOAD(elf_strptr);
	LOAD(elf_version);
	LOAD(gelf_getchdr);
	LOAD(gelf_getphdr);
	LOAD(gelf_getshdr);
	dw.elf_version(EV_CURRENT);
}

struct binary *binary_get(const char *path, uint64_t inode)
{
	static struct hash binaries;
	struct binary *binary;

	path = intern(path);
	binary = hash_obtain(&binaries, KEY(path, inode), sizeof(*binary));
	binary->path = path;
	return binary;
}

const char *binary_path(const struct binary *binary)
{
	return binary->path;
}

void binary_expect(const struct pmc_record_build_id *record)
{
	struct binary *binary = binary_get(record->path, record->inode);

	if (!binary->expected)
		binary->expected = memcpy(new_array(1, sizeof(*record)), record, sizeof(*record));
}

static bool copy_build_id(Elf *elf, struct pmc_record_build_id *record)
{
	const void *id;
	ssize_t length = elf ? dw.dwelf_elf_gnu_build_id(elf, &id) : 0;

	if (length <= 0)
		return false;
	record->length = (size_t)length < sizeof(record->id) ? (size_t)length : sizeof(record->id);
	memcpy(record->id, id, record->length);
	return true;
}

bool read_build_id(const char *path, struct pmc_record_build_id *record)
{
	int fd = open_regular(path);
	bool found;
	Elf *elf;

	if (fd < 0)
		return false;
	binary_load_libdw();
	elf = dw.dwelf_elf_begin(fd);
	found = copy_build_id(elf, record);
	dw.elf_end(elf);
	close(fd);
	return found;
}

static bool has_changed(const struct binary *binary, Dwfl_Module *module)
{
	struct pmc_record_build_id present = {};
	GElf_Addr bias;

	if (!binary->expected)
		return false;
	copy_build_id(dw.dwfl_module_getelf(module, &bias), &present);
	return present.length != binary->expected->length ||
	       memcmp(present.id, binary->expected->id, present.length);
}

static void warn_unnamed(const struct binary *binary, const char *why)
{
	warnx("%s: %s; its functions go unnamed", printable(binary->path), why);
}

static Dwfl_Module *open_module(const struct binary *binary)
{
	static Dwfl_Callbacks callbacks;
	int fd = open_regular(binary->path);
	Dwfl_Module *module;
	Dwfl *session;

	if (fd < 0) {
		warn_unnamed(binary, strerror(errno));
		return NULL;
	}
	binary_load_libdw();
	callbacks.find_debuginfo = dw.dwfl_standard_find_debuginfo;
	session = allocated(dw.dwfl_begin(&callbacks));
	module = dw.dwfl_report_elf(session, binary->path, binary->path, fd, 0, true);
	if (!module) {
		warn_unnamed(binary, dw.dwfl_errmsg(-1));
		close(fd);
		return NULL;
	}
	dw.dwfl_report_end(session, NULL, NULL);
	if (!has_changed(binary, module))
		return module;
	warn_unnamed(binary, "its build id has changed since it was recorded");
	return NULL;
}

/* Among a function's aliases, prefer few leading underscores, then global, then short. */
static uint64_t rank_of(const GElf_Sym *symbol, const char *name)
{
	uint64_t penalty = 2 * strspn(name, "_") + (GELF_ST_BIND(symbol->st_info) == STB_LOCAL);

	return UINT64_MAX - (penalty << 32) - strcspn(name, "@");
}

static void add_function(struct binary *binary, int number)
{
	GElf_Addr address, bias;
	GElf_Word section_number;
	GElf_Shdr section;
	GElf_Sym symbol;
	const char *name;
	Elf *elf;

	name = dw.dwfl_module_getsym_info(binary->module, number, &symbol, &address,
					   &section_number, &elf, &bias);
	if (!name || !*name || !dw.gelf_getshdr(dw.elf_getscn(elf, section_number), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return;
	if (symbol.st_size)
		symbols_add(&binary->functions, address, symbol.st_size, rank_of(&symbol, name),
			    name);
	else
		symbols_add_label(&binary->functions, address,
				  section.sh_addr + section.sh_size + bias - address, name);
}

static bool load(struct binary *binary)
{
	int count;

	if (binary->loaded)
		return binary->module;
	binary->loaded = true;
	/* "[vdso]" has no file. */
	if (binary->path[0] != '[')
		binary->module = open_module(binary);
	if (!binary->module)
		return false;
	count = dw.dwfl_module_getsymtab(binary->module);
	for (int i = 1; i < count; i++)
		add_function(binary, i);
	if (!binary->functions.by_start.count)
		warn_unnamed(binary, "it has no symbols, and no debug file was found");
	return true;
}

static bool address_of(struct binary *binary, uint64_t offset, GElf_Addr *address)
{
	GElf_Phdr segment;
	GElf_Addr bias;
	Elf *elf;

	if (!load(binary))
		return false;
	elf = dw.dwfl_module_getelf(binary->module, &bias);
	for (int i = 0; dw.gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr + bias;
			return true;
		}
	}
	return false;
}

/* C++ names stay mangled on a machine that has no C++ library. */
static char *demangle(const char *name)
{
	static char *(*function)(const char *name, char *buffer, size_t *length, int *status);
	static bool tried;

	if (strncmp(name, "_Z", 2))
		return NULL;
	if (!tried) {
		void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

		function = library ? dlsym(library, "__cxa_demangle") : NULL;
		tried = true;
	}
	return function ? function(name, NULL, NULL, NULL) : NULL;
}

static const char *readable_name(const char *symbol)
{
	/* A version follows the '@'. */
	const char *name = intern_format("%.*s", (int)strcspn(symbol + 1, "@") + 1, symbol);
	char *demangled = demangle(name);

	if (demangled)
		name = intern(demangled);
	free(demangled);
	return name;
}

const char *binary_function(struct binary *binary, uint64_t offset)
{
	static struct hash names;
	const struct symbol *symbol;
	GElf_Addr address;

	if (!address_of(binary, offset, &address))
		return NULL;
	symbol = symbols_find(&binary->functions, address);
	if (!symbol)
		return NULL;
	return hash_get(&names, KEY(symbol, 0)) ?:
	       hash_put(&names, KEY(symbol, 0), (void *)readable_name(symbol->name));
}

/* Why libdw gives no lines from a section, or NULL if it does or if the section has none. */
static const char *why_unreadable(const struct binary *binary, Elf *elf, Elf_Scn *section)
{
	GElf_Chdr compression;
	const char *name;
	GElf_Shdr header;
	size_t names;

	if (!dw.gelf_getshdr(section, &header) || dw.elf_getshdrstrndx(elf, &names))
		return NULL;
	name = dw.elf_strptr(elf, names, header.sh_name);
	if (!name || header.sh_type == SHT_NOBITS || strncmp(name, ".debug_", strlen(".debug_")))
		return NULL;
	if (dw.gelf_getchdr(section, &compression) && compression.ch_type != ELFCOMPRESS_ZLIB &&
	    dw.elf_compress(section, 0, 0) < 0)
		return "libdw cannot decompress its debug sections (zstd needs elfutils 0.189)";
	if (!strcmp(name, ".debug_line") && !binary->units.count)
		return "libdw cannot read its debug sections";
	return NULL;
}

/* libdw passes over what it cannot read, so look at the file that it took the sections from. */
static void warn_of_unreadable_lines(const struct binary *binary)
{
	const char *path = NULL, *why = NULL;
	Elf *elf;
	int fd;

	dw.dwfl_module_info(binary->module, NULL, NULL, NULL, NULL, NULL, NULL, &path);
	path = path ?: binary->path;
	fd = open_regular(path);
	if (fd < 0)
		return;
	elf = dw.dwelf_elf_begin(fd);
	for (size_t i = 1; !why && dw.elf_getscn(elf, i); i++)
		why = why_unreadable(binary, elf, dw.elf_getscn(elf, i));
	if (why)
		warnx("%s: %s; its lines go unnamed", printable(path), why);
	dw.elf_end(elf);
	close(fd);
}

/* libdw's own search needs .debug_aranges, which clang leaves out. */
static void load_units(struct binary *binary)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die *unit = NULL;

	binary->units_loaded = true;
	while ((unit = dw.dwfl_module_nextcu(binary->module, unit, &binary->units_bias))) {
		/* The linker moves the ranges of the code that it discards to 0. */
		for (ptrdiff_t at = 0; (at = dw.dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
			if (start && start < end)
				index_add(&binary->units, KEY(start, end), unit);
	}
	index_sort(&binary->units);
	warn_of_unreadable_lines(binary);
}

const char *binary_line(struct binary *binary, uint64_t offset)
{
	const struct entry *range;
	GElf_Addr address;
	const char *file;
	Dwarf_Line *line;
	int number;

	if (!address_of(binary, offset, &address))
		return NULL;
	if (!binary->units_loaded)
		load_units(binary);
	address -= binary->units_bias;
	range = index_floor(&binary->units, KEY(address, UINT64_MAX));
	if (!range || address >= range->key.minor)
		return NULL;
	line = dw.dwarf_getsrc_die((Dwarf_Die *)range->value, address);
	file = line ? dw.dwarf_linesrc(line, NULL, NULL) : NULL;
	if (!file || dw.dwarf_lineno(line, &number))
		return NULL;
	return intern_format("%s:%d", file, number);
}
