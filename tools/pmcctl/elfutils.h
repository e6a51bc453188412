/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libdw and libelf, loaded on demand. Linking them would make every command pay
 * for loading five libraries, "pmcctl stat" too.
 */
#ifndef PMCCTL_ELFUTILS_H
#define PMCCTL_ELFUTILS_H

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>

#define ELFUTILS_FUNCTIONS(each)		\
	each(dwelf_elf_begin)			\
	each(dwelf_elf_gnu_build_id)		\
	each(dwfl_begin)			\
	each(dwfl_errmsg)			\
	each(dwfl_lineinfo)			\
	each(dwfl_module_getelf)		\
	each(dwfl_module_getsrc)		\
	each(dwfl_module_getsym_info)		\
	each(dwfl_module_getsymtab)		\
	each(dwfl_report_elf)			\
	each(dwfl_report_end)			\
	each(dwfl_standard_find_debuginfo)	\
	each(elf_end)				\
	each(elf_getscn)			\
	each(elf_version)			\
	each(gelf_getphdr)			\
	each(gelf_getshdr)

struct elfutils {
#define MEMBER(name)	typeof(name) *name;
	ELFUTILS_FUNCTIONS(MEMBER)
#undef MEMBER
};

/* Ends pmcctl if they are not installed. */
const struct elfutils *elfutils(void);

#endif
