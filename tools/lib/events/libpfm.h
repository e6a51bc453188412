/* SPDX-License-Identifier: MIT */
/* libpfm4 is loaded with dlopen() on first use, so that libpmc links only libc. */
#ifndef LIBPMC_LIBPFM_H
#define LIBPMC_LIBPFM_H

#include <perfmon/pfmlib.h>

#include "../util.h"

#define MAX_CORE_TABLES		8
#define ARCHITECTURAL_TABLE	"ix86arch"

struct libpfm {
	typeof(pfm_initialize) *initialize;
	typeof(pfm_strerror) *strerror;
	typeof(pfm_get_pmu_info) *get_pmu_info;
	typeof(pfm_get_event_next) *get_event_next;
	typeof(pfm_get_event_info) *get_event_info;
	typeof(pfm_get_event_attr_info) *get_event_attr_info;
	typeof(pfm_get_os_event_encoding) *get_os_event_encoding;

	pfm_pmu_info_t tables[MAX_CORE_TABLES];	/* of this processor's cores */
	size_t nr_tables;
	bool intel;
	bool hybrid;	/* there is a table for each core type */
};

/* Valid once pmc__have_libpfm() has returned true. */
extern struct libpfm pmc__libpfm;

bool pmc__have_libpfm(void);
/* The CORE_TYPE_* that a hybrid's table is for, or 0 if it is for every core. */
unsigned int pmc__table_core_type(const pfm_pmu_info_t *table);

/* What to add to the message for an unknown name: nothing, or why libpfm4 did not help. */
const char *pmc__libpfm_advice(void);

/* Like pfm_get_os_event_encoding(), for the one table that is used though it is not present. */
int pmc__encode_zen4(const pfm_pmu_info_t *table, const char *name, pfm_pmu_encode_arg_t *result);

#endif /* LIBPMC_LIBPFM_H */
