// SPDX-License-Identifier: GPL-2.0-or-later
#include <dlfcn.h>

#include "profile/elfutils.h"
#include "util/util.h"

#define LOAD(name)	.name = found(dlsym(library, #name))

static void *found(void *address)
{
	if (!address)
		fail(EXIT_TROUBLE, "profiles need libdw, from elfutils: %s", dlerror());
	return address;
}

const struct elfutils *elfutils(void)
{
	static struct elfutils functions;
	static void *library;

	if (library)
		return &functions;
	library = found(dlopen("libdw.so.1", RTLD_LAZY));
	functions = (struct elfutils){
		LOAD(dwelf_elf_begin),
		LOAD(dwelf_elf_gnu_build_id),
		LOAD(dwfl_begin),
		LOAD(dwfl_errmsg),
		LOAD(dwfl_lineinfo),
		LOAD(dwfl_module_getelf),
		LOAD(dwfl_module_getsrc),
		LOAD(dwfl_module_getsym_info),
		LOAD(dwfl_module_getsymtab),
		LOAD(dwfl_report_elf),
		LOAD(dwfl_report_end),
		LOAD(dwfl_standard_find_debuginfo),
		LOAD(elf_end),
		LOAD(elf_getscn),
		LOAD(elf_version),
		LOAD(gelf_getphdr),
		LOAD(gelf_getshdr),
	};
	functions.elf_version(EV_CURRENT);
	return &functions;
}
