// SPDX-License-Identifier: GPL-2.0-or-later
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "profile/binary.h"
#include "profile/elfutils.h"
#include "profile/symbols.h"
#include "util/text.h"

struct binary {
	const char *path;
	struct pmc_record_build_id *expected;
	bool loaded;
	Dwfl_Module *module;	/* NULL if the file cannot be used */
	struct symbols functions;
};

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
	ssize_t length = elf ? elfutils()->dwelf_elf_gnu_build_id(elf, &id) : 0;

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
	elf = elfutils()->dwelf_elf_begin(fd);
	found = copy_build_id(elf, record);
	elfutils()->elf_end(elf);
	close(fd);
	return found;
}

static bool has_changed(const struct binary *binary, Dwfl_Module *module)
{
	struct pmc_record_build_id present = {};
	GElf_Addr bias;

	if (!binary->expected)
		return false;
	copy_build_id(elfutils()->dwfl_module_getelf(module, &bias), &present);
	return present.length != binary->expected->length ||
	       memcmp(present.id, binary->expected->id, present.length);
}

static void give_up(const struct binary *binary, const char *why)
{
	warnx("%s: %s; its functions go unnamed", printable(binary->path), why);
}

static Dwfl_Module *open_module(const struct binary *binary)
{
	static Dwfl_Callbacks callbacks;
	const struct elfutils *dw = elfutils();
	int fd = open_regular(binary->path);
	Dwfl_Module *module;
	Dwfl *session;

	if (fd < 0) {
		give_up(binary, strerror(errno));
		return NULL;
	}
	callbacks.find_debuginfo = dw->dwfl_standard_find_debuginfo;
	session = allocated(dw->dwfl_begin(&callbacks));
	module = dw->dwfl_report_elf(session, binary->path, binary->path, fd, 0, true);
	if (!module) {
		give_up(binary, dw->dwfl_errmsg(-1));
		close(fd);
		return NULL;
	}
	dw->dwfl_report_end(session, NULL, NULL);
	if (!has_changed(binary, module))
		return module;
	give_up(binary, "its build id has changed since it was recorded");
	return NULL;
}

/* Of a function's aliases, people know the short, global one without leading underscores. */
static uint64_t rank_of(const GElf_Sym *symbol, const char *name)
{
	uint64_t obscurity = 2 * strspn(name, "_") + (GELF_ST_BIND(symbol->st_info) == STB_LOCAL);

	return UINT64_MAX - (obscurity << 32) - strcspn(name, "@");
}

static void add_function(struct binary *binary, int number)
{
	const struct elfutils *dw = elfutils();
	GElf_Addr address, bias;
	GElf_Word section_number;
	GElf_Shdr section;
	GElf_Sym symbol;
	const char *name;
	Elf *elf;

	name = dw->dwfl_module_getsym_info(binary->module, number, &symbol, &address,
					   &section_number, &elf, &bias);
	if (!name || !*name || !dw->gelf_getshdr(dw->elf_getscn(elf, section_number), &section) ||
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
	count = elfutils()->dwfl_module_getsymtab(binary->module);
	for (int i = 1; i < count; i++)
		add_function(binary, i);
	if (!binary->functions.by_start.count)
		give_up(binary, "it has no symbols, and no debug file was found");
	return true;
}

static bool address_of(struct binary *binary, uint64_t offset, GElf_Addr *address)
{
	GElf_Phdr segment;
	GElf_Addr bias;
	Elf *elf;

	if (!load(binary))
		return false;
	elf = elfutils()->dwfl_module_getelf(binary->module, &bias);
	for (int i = 0; elfutils()->gelf_getphdr(elf, i, &segment); i++) {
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

const char *binary_line(struct binary *binary, uint64_t offset)
{
	GElf_Addr address;
	const char *file;
	Dwfl_Line *line;
	int number;

	if (!address_of(binary, offset, &address))
		return NULL;
	line = elfutils()->dwfl_module_getsrc(binary->module, address);
	file = line ? elfutils()->dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
	return file ? intern_format("%s:%d", file, number) : NULL;
}
