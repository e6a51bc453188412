// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "profile/image.h"

#define DEBUG_DIRECTORY		"/usr/lib/debug"
#define SERVERS_VARIABLE	"DEBUGINFOD_URLS"

struct session {
	Dwfl_Callbacks callbacks;
	char *debug_path;
};

/* libdw has no switch for debuginfod but the environment. */
static int find_local_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
				const char *path, const char *link, GElf_Word checksum,
				char **found)
{
	const char *servers = getenv(SERVERS_VARIABLE);
	int fd;

	if (servers)
		servers = intern(servers);
	unsetenv(SERVERS_VARIABLE);
	fd = DW(dwfl_standard_find_debuginfo)(module, data, name, base, path, link, checksum,
					      found);
	if (servers)
		setenv(SERVERS_VARIABLE, servers, true);
	return fd;
}

static Dwfl *begin_session(const char *root, bool ask_debuginfod)
{
	struct session *session = new_array(1, sizeof(*session));

	if (*root)
		session->debug_path =
			format(":.debug:%s" DEBUG_DIRECTORY ":" DEBUG_DIRECTORY, root);
	session->callbacks.debuginfo_path = &session->debug_path;
	session->callbacks.find_debuginfo = ask_debuginfod ? DW(dwfl_standard_find_debuginfo) :
							     find_local_debuginfo;
	return allocated(DW(dwfl_begin)(&session->callbacks));
}

struct image *image_open(int fd, const char *root, const char *path, bool ask_debuginfod,
			 const char **problem)
{
	struct image *image;
	Dwfl_Module *module;
	Dwfl *session;

	libdw_load();
	session = begin_session(root, ask_debuginfod);
	errno = 0;
	module = DW(dwfl_report_elf)(session, path, intern_format("%s%s", root, path), fd, 0, true);
	libdw_check_memory();
	if (!module) {
		*problem = intern(DW(dwfl_errmsg)(-1));
		close(fd);
		return NULL;
	}
	DW(dwfl_report_end)(session, NULL, NULL);
	image = new_array(1, sizeof(*image));
	image->path = path;
	image->module = module;
	image->elf = DW(dwfl_module_getelf)(module, &image->bias);
	return image;
}

bool read_build_id(Elf *elf, struct pmc_record_build_id *record)
{
	const void *id;
	ssize_t length;

	errno = 0;
	length = elf ? DW(dwelf_elf_gnu_build_id)(elf, &id) : 0;
	libdw_check_memory();
	if (length <= 0)
		return false;
	record->length = MIN((size_t)length, sizeof(record->id));
	memcpy(record->id, id, record->length);
	return true;
}

const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;

	if (!DW(gelf_getshdr)(section, header) || DW(elf_getshdrstrndx)(elf, &names))
		return NULL;
	return DW(elf_strptr)(elf, names, header->sh_name);
}

static bool find_address(const struct image *image, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; DW(gelf_getphdr)(image->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

bool image_describe(struct image *image, uint64_t offset, bool lines, struct code *code)
{
	if (!find_address(image, offset, &code->address))
		return false;
	code->depth = 1;
	code->sources[0] = (struct source){};
	errno = 0;
	if (lines)
		find_sources(image, code);
	find_function(image, code);
	libdw_check_memory();
	return !image->problem;
}
