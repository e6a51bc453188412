// SPDX-License-Identifier: GPL-2.0-only
/* names MODE TURNS [COUNT]: like split, for code whose name is hard to find. It is optimised. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <libpmc_profile.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

#define PAGE_BYTES	4096

/* 1: dec %rdi; jnz 1b; ret */
static const char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };

static unsigned long turns, count;

static inline __attribute__((always_inline)) void seven(void)
{
	SPIN(7 * turns);
}

static __attribute__((noipa)) void inlined(void)
{
	seven();
	SPIN(3 * turns);
}

#define LEGACY		"_ZN43_$LT$r..Grid$LT$T$GT$$u20$as$u20$r..Sum$GT$5seven17hbbe0855b6f9024c2E"
#define VERSION_0	"_RNvXCs6GmmlP4bgsG_1rINtB2_4GridhENtB2_3Sum5threeB2_"

void legacy(void)
	__asm__(LEGACY);
void version_0(void)
	__asm__(VERSION_0);

__attribute__((noipa)) void legacy(void)
{
	SPIN(7 * turns);
}

__attribute__((noipa)) void version_0(void)
{
	SPIN(3 * turns);
}

static void rust(void)
{
	legacy();
	version_0();
}

/* With an @fd of -1, the memory is anonymous. */
static char *generate(int fd)
{
	char *code = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			  fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);

	if (code == MAP_FAILED)
		err(1, "cannot generate code");
	memcpy(code, loop, sizeof(loop));
	memcpy(code + sizeof(loop), loop, sizeof(loop));
	return code;
}

static void run(void *code, unsigned long share)
{
	((void (*)(unsigned long turns))code)(share * turns * TURN_INSTRUCTIONS / 2);
}

static FILE *create(const char *pattern)
{
	char path[32];
	FILE *file;

	snprintf(path, sizeof(path), pattern, getpid());
	file = fopen(path, "w+");
	if (!file)
		err(1, "%s", path);
	setbuf(file, NULL);
	return file;
}

static void memfd(void)
{
	FILE *map = create("/tmp/perf-%d.map");
	int fd = memfd_create("code", 0);
	char *code;

	if (ftruncate(fd, PAGE_BYTES))
		err(1, "memfd");
	code = generate(fd);
	fprintf(map, "%p %zx seven\n", code, sizeof(loop));
	fprintf(map, "%p %zx three\n", code + sizeof(loop), sizeof(loop));
	run(code, 7);
	run(code + sizeof(loop), 3);
}

static void run_with_symbol(void *code, const char *name, unsigned long share)
{
	uint64_t room[16] = {};
	struct pmc_record_symbol *symbol = (void *)room;

	symbol->head.tag = PMC_TAG_SYMBOL;
	symbol->head.size = sizeof(*symbol) + sizeof(uint64_t);
	symbol->head.site = (uintptr_t)code;
	symbol->length = sizeof(loop);
	strcpy(symbol->name, name);
	if (pmc_site_record(&symbol->head))
		errx(1, "%s", pmc_error());
	run(code, share);
}

static void symbols(void)
{
	char *code = generate(-1);

	run_with_symbol(code, "seven", 7);
	run_with_symbol(code, "three", 3);
}

static void run_with_dump(FILE *dump, void *code, const char *name, unsigned long share)
{
	struct {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t start, address, length, number;
		char name[8], code[8];
	} load = {
		.size = sizeof(load), .pid = getpid(), .tid = getpid(), .start = (uintptr_t)code,
		.address = (uintptr_t)code, .length = sizeof(loop), .number = share,
	};
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	load.time = now.tv_sec * 1000000000L + now.tv_nsec;
	strcpy(load.name, name);
	fwrite(&load, sizeof(load), 1, dump);
	run(code, share);
}

/* A runtime announces its dump by mapping it as code. */
static void jitdump(void)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, getpid() };
	FILE *dump = create("jit-%d.dump");
	char *code = generate(-1);

	fwrite(header, sizeof(header), 1, dump);
	if (mmap(NULL, PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) ==
	    MAP_FAILED)
		err(1, "cannot map the dump");
	run_with_dump(dump, code, "seven", 7);
	run_with_dump(dump, code, "three", 3);
}

/* The files 1.so to COUNT.so stay loaded, and each runs as soon as it is. */
static void libraries(void)
{
	for (unsigned long i = 1; i <= count; i++) {
		void (*plugin_run)(unsigned long turns);
		char path[32];
		void *library;

		snprintf(path, sizeof(path), "./%lu.so", i);
		library = dlopen(path, RTLD_NOW);
		plugin_run = library ? dlsym(library, "plugin_run") : NULL;
		if (!plugin_run)
			errx(1, "%s", dlerror());
		plugin_run((i % 2 ? 7 : 3) * turns);
	}
}

/*
 * Prints the kernel's instructions during a loop that changes its address space all the time, as
 * an allocator does, among COUNT mappings of data.
 */
static void mappings(void)
{
	struct pmc_set *set = pmc_open("instructions:k");
	uint64_t instructions;

	for (unsigned long i = 0; i < count; i++)
		if (mmap(NULL, PAGE_BYTES, i % 2 ? PROT_READ : PROT_NONE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
			err(1, "mmap");
	if (!set || pmc_start(set))
		errx(1, "%s", pmc_error());
	for (int i = 0; i < 100; i++) {
		char *page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		*page = 1;
		munmap(page, PAGE_BYTES);
		SPIN(turns);
	}
	if (pmc_read(set, &instructions, 1))
		errx(1, "%s", pmc_error());
	printf("%lu\n", instructions);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "inlined", inlined },
		{ "rust", rust },
		{ "memfd", memfd },
		{ "symbols", symbols },
		{ "jitdump", jitdump },
		{ "libraries", libraries },
		{ "mappings", mappings },
	};

	for (size_t i = 0; argc >= 3 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			turns = strtoul(argv[2], NULL, 10);
			count = argv[3] ? strtoul(argv[3], NULL, 10) : 0;
			modes[i].run();
			return 0;
		}
	}
	errx(2, "usage: names MODE TURNS [COUNT]");
}
