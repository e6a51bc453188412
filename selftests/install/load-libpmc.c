// SPDX-License-Identifier: GPL-2.0-only
/* load-libpmc LIBRARY: load it with dlopen(), and print why it cannot publish sites, if so. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	void *library = dlopen(argv[argc - 1], RTLD_NOW);
	const char *(*error)(void);
	int (*enable)(void);

	if (!library)
		errx(1, "%s", dlerror());
	enable = dlsym(library, "pmc_sites_enable");
	error = dlsym(library, "pmc_error");
	if (enable())
		puts(error());
	return 0;
}
