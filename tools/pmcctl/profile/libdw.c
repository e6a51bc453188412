// SPDX-License-Identifier: GPL-2.0-or-later
#include <dlfcn.h>
#include <errno.h>

#include "profile/libdw.h"
#include "util/util.h"

static void *found(void *address)
{
	if (!address)
		fail(EXIT_TROUBLE, "profiles need libdw, from elfutils: %s", dlerror());
	return address;
}

void *libdw_symbol(const char *name)
{
	static void *library;

	if (!library)
		library = found(dlopen("libdw.so.1", RTLD_LAZY));
	return found(dlsym(library, name));
}

void libdw_load(void)
{
	DW(elf_version)(EV_CURRENT);
}

void libdw_check_memory(void)
{
	if (errno == ENOMEM)
		allocated(NULL);
}
