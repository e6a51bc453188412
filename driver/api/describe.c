// SPDX-License-Identifier: GPL-2.0-only
/* What the driver knows of the PMU, in the ABI's terms, for ioctls and sysfs alike. */
#include <linux/string.h>

#include "describe.h"
#include "core/event.h"
#include "pmu/pmu.h"

#define FEATURES	(PMC_FEATURE_CPUS | PMC_FEATURE_ROTATION | PMC_FEATURE_NAMED_SETS | \
			 PMC_FEATURE_ROWS | PMC_FEATURE_PAGE | PMC_FEATURE_APP | \
			 PMC_FEATURE_SAMPLING | PMC_FEATURE_MARKS | PMC_FEATURE_ABSENT)

#define DRIVER_BITS	(PMC_SELECT_USER | PMC_SELECT_KERNEL | PMC_SELECT_ENABLE)

/* Leaves the size zero. */
void pmc_describe_pmu(struct pmc_info *info)
{
	unsigned int i;

	*info = (struct pmc_info) {
		.flags = (pmc_pmu.hybrid ? PMC_INFO_HYBRID : 0) |
			 (pmc_pmu.hypervisor ? PMC_INFO_HYPERVISOR : 0),
		.features = FEATURES,
		.counters = pmc_counters_to_abi(pmc_pmu.counters),
		.reason = pmc_pmu.reason,
		.vendor = pmc_pmu.vendor,
		.family = pmc_pmu.family,
		.model = pmc_pmu.model,
		.stepping = pmc_pmu.stepping,
		.version = pmc_pmu.version,
		.general_width = pmc_pmu.general_width,
		.fixed_width = pmc_pmu.fixed_width,
		.errata = pmc_pmu.errata,
		.nr_presets = PMC_NR_PRESETS,
		.nr_software = PMC_NR_SOFTWARE,
		.nr_core_types = pmc_pmu_nr_core_types(),
	};

	strscpy(info->name, pmc_pmu.name, sizeof(info->name));
	for (i = 0; i < info->nr_core_types; i++) {
		struct pmc_core_type *type = &info->core_types[i];

		type->id = pmc_pmu.cores[i].id;
		strscpy(type->name, pmc_pmu.cores[i].name, sizeof(type->name));
	}
}

/* Fills in the fields of @query that are out. */
int pmc_describe_event(const struct pmc_event *event, struct pmc_query *query)
{
	struct pmc_spec spec;
	u32 wrong = pmc_spec_init(&spec, event, false);
	const struct pmc_encoding *encoding = &spec.encoding;
	unsigned int term, type;

	*query = (struct pmc_query) {
		.size = query->size,
		.event_size = query->event_size,
		.event = query->event,
		.reason = wrong ?: spec.absent,
	};
	if (wrong)
		return -EINVAL;

	query->flags = encoding->subtract ? PMC_QUERY_SUBTRACT : 0;
	query->nr_terms = encoding->nr_terms;
	query->core_types = encoding->core_types;
	for (term = 0; term < encoding->nr_terms; term++) {
		const struct pmc_term *from = &encoding->terms[term];

		query->counters[term] = pmc_counters_to_abi(from->counters);
		for (type = 0; type < PMC_MAX_CORE_TYPES; type++)
			query->select[term][type] = from->select[type] & ~DRIVER_BITS;
	}
	return 0;
}
