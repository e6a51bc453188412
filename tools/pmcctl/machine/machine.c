// SPDX-License-Identifier: GPL-2.0-or-later
#include <cpuid.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "machine/machine.h"

#define CPUID_BRAND 0x80000002

const struct erratum errata[] = {
	{ PMC_ERRATUM_FIXED_COUNT, "fixed-count", "CPUID reports too few fixed counters",
	  "none is needed: pmc uses all three" },
	{ PMC_ERRATUM_AAJ79, "aaj79", "event 3C/01 is advertised but does not work",
	  "none is needed: pmc does not offer it" },
	{ PMC_ERRATUM_AAJ80, "aaj80", "event C5/00, mispredicted branches, is unreliable",
	  "none is needed: pmc does not offer it" },
	{ PMC_ERRATUM_AAK100, "aak100", "new events need a reset sequence",
	  "none is needed: pmc performs it" },
	{ PMC_ERRATUM_HT_LEAK, "ht-leak", "events D0 to D3 leak to the other thread of a core",
	  "switch SMT off to count them" },
	{ PMC_ERRATUM_TSX_PMC3, "tsx-pmc3", "TSX corrupts counter 3",
	  "none is needed: pmc does not use it" },
	{ PMC_ERRATUM_OVERCOUNT, "overcount", "far transfers add to instruction and branch counts",
	  "leave gates a margin for system calls and interrupts" },
	{}
};

static const char *vendor_name(unsigned int vendor)
{
	static const char *const names[] = {
		[PMC_VENDOR_UNKNOWN] = "unknown",
		[PMC_VENDOR_INTEL] = "intel",
		[PMC_VENDOR_AMD] = "amd",
		[PMC_VENDOR_HYGON] = "hygon",
		[PMC_VENDOR_ZHAOXIN] = "zhaoxin",
	};

	return names[vendor < ARRAY_SIZE(names) ? vendor : PMC_VENDOR_UNKNOWN];
}

static void put_processor(json_object *machine, const struct pmc_info *info)
{
	unsigned int brand[13] = {};

	for (unsigned int i = 0, *part = brand; i < 3; i++, part += 4)
		__get_cpuid(CPUID_BRAND + i, &part[0], &part[1], &part[2], &part[3]);
	json_put_text(machine, "processor", trim((char *)brand));
	json_put_text(machine, "vendor", vendor_name(info->vendor));
	json_put_text(machine, "name", info->name);
	json_put_count(machine, "family", info->family);
	json_put_count(machine, "model", info->model);
	json_put_count(machine, "stepping", info->stepping);
	json_put_count(machine, "cpus", sysconf(_SC_NPROCESSORS_ONLN));
	json_put_bool(machine, "hypervisor", info->flags & PMC_INFO_HYPERVISOR);
}

static void put_counters(json_object *machine, const struct pmc_info *info)
{
	json_object *list;

	json_put_count(machine, "pmu-version", info->version);
	json_put_count(machine, "general-counters",
		       __builtin_popcountll(info->counters & GENERAL_COUNTERS));
	json_put_count(machine, "general-width", info->general_width);
	json_put_count(machine, "fixed-counters",
		       __builtin_popcountll(info->counters & ~GENERAL_COUNTERS));
	json_put_count(machine, "fixed-width", info->fixed_width);
	list = json_put_array(machine, "core-types");
	for (size_t i = 0; i < info->nr_core_types; i++)
		json_put_text(list, NULL, info->core_types[i].name);
	list = json_put_array(machine, "errata");
	for (const struct erratum *erratum = errata; erratum->name; erratum++)
		if (info->errata & erratum->bit)
			json_put_text(list, NULL, erratum->name);
}

json_object *machine_describe(const struct pmc_info *info)
{
	json_object *machine = json_new();
	struct utsname system;

	put_processor(machine, info);
	put_counters(machine, info);
	uname(&system);
	json_put_text(machine, "kernel", system.release);
	return machine;
}
