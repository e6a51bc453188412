// SPDX-License-Identifier: GPL-2.0-or-later
#include <dlfcn.h>

#include "elfutils.h"
#include "util.h"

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
#define LOAD(name)	functions.name = found(dlsym(library, #name));
	ELFUTILS_FUNCTIONS(LOAD)
	functions.elf_version(EV_CURRENT);
	return &functions;
}
