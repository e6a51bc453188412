/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A runtime's own records at a site, as text and as JSON. */
#ifndef PMCCTL_SITES_H
#define PMCCTL_SITES_H

#include <libpmc_profile.h>

#include "output/json.h"

/* Allocated text. The records are in the order of their processes. */
char *describe_site_records(const struct pmc_record *const *records, size_t count);
void put_site_record(json_object *object, const struct pmc_record *record);

#endif
