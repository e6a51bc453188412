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

/* The function @name of libdw or libelf. Each place that uses one looks it up once. */
#define DW(name) ({					\
	static typeof(name) *function_;			\
							\
	if (!function_)					\
		function_ = libdw_symbol(#name);	\
	function_;					\
})

void *libdw_symbol(const char *name);

/* Call this before any use of DW(). It ends pmcctl if libdw is not installed. */
void libdw_load(void);

/*
 * libdw takes a failed allocation for a missing or bad part of the file. So clear errno before
 * using libdw and call this afterwards: it ends pmcctl if memory ran out.
 */
void libdw_check_memory(void);

#endif
