/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libdw and libelf, loaded on demand. Linking them would make every command pay
 * for loading five libraries, "pmcctl stat" too.
 */
#ifndef PMCCTL_ELFUTILS_H
#define PMCCTL_ELFUTILS_H

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>

struct elfutils {
	typeof(dwelf_elf_begin) *dwelf_elf_begin;
	typeof(dwelf_elf_gnu_build_id) *dwelf_elf_gnu_build_id;
	typeof(dwfl_begin) *dwfl_begin;
	typeof(dwfl_errmsg) *dwfl_errmsg;
	typeof(dwfl_lineinfo) *dwfl_lineinfo;
	typeof(dwfl_module_getelf) *dwfl_module_getelf;
	typeof(dwfl_module_getsrc) *dwfl_module_getsrc;
	typeof(dwfl_module_getsym_info) *dwfl_module_getsym_info;
	typeof(dwfl_module_getsymtab) *dwfl_module_getsymtab;
	typeof(dwfl_report_elf) *dwfl_report_elf;
	typeof(dwfl_report_end) *dwfl_report_end;
	typeof(dwfl_standard_find_debuginfo) *dwfl_standard_find_debuginfo;
	typeof(elf_end) *elf_end;
	typeof(elf_getscn) *elf_getscn;
	typeof(elf_version) *elf_version;
	typeof(gelf_getphdr) *gelf_getphdr;
	typeof(gelf_getshdr) *gelf_getshdr;
};

/* Ends pmcctl if they are not installed. */
const struct elfutils *elfutils(void);

#endif
