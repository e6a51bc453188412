/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libdw is loaded at run time. Linking it would load it and the four libraries that it needs in
 * every command. That adds about 1.5 million instructions to the "stat" row of "make bench", and
 * on Zen 4 makes a whole "pmcctl stat" cost more than a tenth of "perf stat".
 */
#ifndef PMCCTL_LIBDW_H
#define PMCCTL_LIBDW_H

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>

#define FOR_EACH_LIBDW_FUNCTION(action) \
	action(dwarf_attr) \
	action(dwarf_attr_integrate) \
	action(dwarf_begin_elf) \
	action(dwarf_cfi_addrframe) \
	action(dwarf_child) \
	action(dwarf_cu_info) \
	action(dwarf_diecu) \
	action(dwarf_filesrc) \
	action(dwarf_formref_die) \
	action(dwarf_formstring) \
	action(dwarf_formudata) \
	action(dwarf_frame_cfa) \
	action(dwarf_frame_info) \
	action(dwarf_frame_register) \
	action(dwarf_getcfi) \
	action(dwarf_getcfi_elf) \
	action(dwarf_getsrc_die) \
	action(dwarf_getsrcfiles) \
	action(dwarf_hasattr) \
	action(dwarf_lineno) \
	action(dwarf_linesrc) \
	action(dwarf_next_cfi) \
	action(dwarf_ranges) \
	action(dwarf_siblingof) \
	action(dwarf_tag) \
	action(dwelf_elf_begin) \
	action(dwelf_elf_gnu_build_id) \
	action(dwfl_begin) \
	action(dwfl_end) \
	action(dwfl_errmsg) \
	action(dwfl_module_getdwarf) \
	action(dwfl_module_getelf) \
	action(dwfl_module_getsym_info) \
	action(dwfl_module_getsymtab) \
	action(dwfl_module_info) \
	action(dwfl_module_nextcu) \
	action(dwfl_report_elf) \
	action(dwfl_report_end) \
	action(dwfl_standard_find_debuginfo) \
	action(elf_begin) \
	action(elf_compress) \
	action(elf_end) \
	action(elf_getdata) \
	action(elf_getident) \
	action(elf_getscn) \
	action(elf_getshdrstrndx) \
	action(elf_strptr) \
	action(elf_version) \
	action(gelf_getchdr) \
	action(gelf_getehdr) \
	action(gelf_getphdr) \
	action(gelf_getrela) \
	action(gelf_getshdr) \
	action(gelf_getsym)

#define LIBDW_POINTER(name)	typeof(name) *name;

struct libdw {
	FOR_EACH_LIBDW_FUNCTION(LIBDW_POINTER)
};

extern struct libdw dw;

/* Fills in @dw. Ends pmcctl if libdw is not installed. */
void libdw_load(void);

/*
 * libdw takes a failed allocation for a missing or bad part of the file. So clear errno before
 * using libdw and call this afterwards: it ends pmcctl if memory ran out.
 */
void libdw_check_memory(void);

/* For a function that is not in the list. */
#define LIBDW_FUNCTION(name)	((typeof(name) *)libdw_symbol(#name))
void *libdw_symbol(const char *name);

#endif
