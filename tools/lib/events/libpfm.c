// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "libpfm.h"

/* Not PFM_PMU_MAX: the libpfm4 that is loaded may be newer than this header, with more tables. */
#define MAX_TABLE_ID	4096

#define ZEN4_TABLE	"amd64_fam19h_zen4"

struct libpfm pmc__libpfm;
static bool loaded;
static char advice[256] = ", or install libpfm4 for model-specific names";

/* libpfm4 detects few of these; see zen4.c. */
static bool is_zen4(void)
{
	struct cpu_id cpu;

	pmc__read_cpu_id(&cpu);
	return !memcmp(cpu.vendor, "AuthenticAMD", VENDOR_LENGTH) && cpu.family == 0x19 &&
	       (cpu.model >> 4 == 1 || (cpu.model >= 0x60 && cpu.model <= 0xaf));
}

/* With a @name, that table; otherwise those that libpfm4 picked. */
static void find_core_tables(const char *name)
{
	struct libpfm *pfm = &pmc__libpfm;

	for (int id = 0; id < MAX_TABLE_ID && pfm->nr_tables < MAX_CORE_TABLES; id++) {
		pfm_pmu_info_t table = { .size = sizeof(table) };

		if (pfm->get_pmu_info(id, &table) || table.type != PFM_PMU_TYPE_CORE ||
		    (name ? strcmp(name, table.name) : !table.is_present))
			continue;
		pfm->tables[pfm->nr_tables++] = table;
		pfm->intel = strncmp(table.name, "amd64", strlen("amd64"));
	}
}

unsigned int pmc__table_core_type(const pfm_pmu_info_t *table)
{
	if (!strcmp(table->name, "adl_glc"))
		return CORE_TYPE_CORE;
	return !strcmp(table->name, "adl_grt") ? CORE_TYPE_ATOM : 0;
}

/*
 * libpfm4 offers the tables of both core types on a hybrid's model number, even if the
 * processor has only one type. Drop each table that is not known to be for a core here.
 */
static void drop_foreign_tables(void)
{
	struct libpfm *pfm = &pmc__libpfm;
	size_t nr_models = 0, kept = 0;
	unsigned int only;

	for (size_t i = 0; i < pfm->nr_tables; i++)
		nr_models += !!strcmp(pfm->tables[i].name, ARCHITECTURAL_TABLE);
	if (nr_models < 2)
		return;
	only = pmc__only_core_type();
	for (size_t i = 0; i < pfm->nr_tables; i++) {
		unsigned int type = pmc__table_core_type(&pfm->tables[i]);

		if ((type && (!only || type == only)) ||
		    !strcmp(pfm->tables[i].name, ARCHITECTURAL_TABLE))
			pfm->tables[kept++] = pfm->tables[i];
	}
	pfm->nr_tables = kept;
	pfm->hybrid = !only;
}

/* The library may be installed, and the process out of memory or descriptors. */
static void explain_dlopen(const char *error)
{
	if (error && !strstr(error, strerror(ENOENT)))
		snprintf(advice, sizeof(advice), "; libpfm4 failed to load: %s", error);
}

#define RESOLVE(library, function)	(pmc__libpfm.function = dlsym(library, "pfm_" #function))

static void load(void)
{
	defer_cancellation();
	void *library = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_LOCAL);
	bool zen4 = !getenv("LIBPFM_FORCE_PMU") && is_zen4();

	if (!library)
		explain_dlopen(dlerror());
	loaded = library && RESOLVE(library, initialize) && RESOLVE(library, strerror) &&
		 RESOLVE(library, get_pmu_info) && RESOLVE(library, get_event_next) &&
		 RESOLVE(library, get_event_info) && RESOLVE(library, get_event_attr_info) &&
		 RESOLVE(library, get_os_event_encoding) &&
		 !pmc__libpfm.initialize();
	if (!loaded)
		return;
	find_core_tables(zen4 ? ZEN4_TABLE : NULL);
	drop_foreign_tables();
}

/* The program may use libpfm4 too, and call pfm_terminate() when it has finished. */
static bool keep_initialized(void)
{
	defer_cancellation();
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pfm_pmu_info_t table = { .size = sizeof(table) };
	int error;

	if (pmc__libpfm.get_pmu_info(PFM_PMU_NONE, &table) != PFM_ERR_NOINIT)
		return true;
	pthread_mutex_lock(&lock);
	error = pmc__libpfm.initialize();
	pthread_mutex_unlock(&lock);
	return !error;
}

bool pmc__have_libpfm(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return loaded && keep_initialized();
}

const char *pmc__libpfm_advice(void)
{
	return pmc__have_libpfm() ? "" : advice;
}
