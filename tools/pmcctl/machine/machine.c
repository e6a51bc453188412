// SPDX-License-Identifier: GPL-2.0-or-later
#include <cpuid.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "machine/machine.h"

#define CPUID_BRAND		0x80000002
#define CPUID_HYPERVISOR_BIT	0x80000000
#define CPUID_HYPERVISOR_NAME	0x40000000
#define PERF_DEVICES		"/sys/bus/event_source/devices"
#define GENERAL_COUNTERS	((1ULL << PMC_FIRST_FIXED_BIT) - 1)

struct erratum {
	unsigned int bit;
	const char *name;
	const char *fault;
	const char *cure;
};

static const struct erratum errata[] = {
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

char *counter_name(int counter)
{
	if (counter < 0)
		return NULL;
	return format("%s%d", counter < PMC_FIRST_FIXED_BIT ? "general" : "fixed",
		      counter % PMC_FIRST_FIXED_BIT);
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

void findings_add(struct findings *findings, const char *topic, enum severity severity,
		  const char *cure, const char *detail, ...)
{
	va_list args;

	va_start(args, detail);
	*APPEND(findings->list, findings->count) =
		(struct finding){ topic, severity, format_list(detail, args), cure };
	va_end(args);
}

static void check_hypervisor(struct findings *findings)
{
	unsigned int name[4] = {}, features, unused;

	__cpuid(1, unused, unused, features, unused);
	if (!(features & CPUID_HYPERVISOR_BIT)) {
		findings_add(findings, "hypervisor", SEVERITY_OK, NULL, "none");
		return;
	}
	__cpuid(CPUID_HYPERVISOR_NAME, unused, name[0], name[1], name[2]);
	findings_add(findings, "hypervisor", SEVERITY_NOTE,
		     "pass the PMU through (QEMU: -cpu host,pmu=on), or use bare metal",
		     "%s, which may hide the counters or add to them",
		     name[0] ? (char *)name : "an unnamed one");
}

static void check_watchdog(struct findings *findings)
{
	char *setting = read_line("/proc/sys/kernel/nmi_watchdog");

	if (setting && atoi(setting))
		findings_add(findings, "watchdog", SEVERITY_PROBLEM,
			     "sudo sysctl kernel.nmi_watchdog=0", "on, and it holds a counter");
	else
		findings_add(findings, "watchdog", SEVERITY_OK, NULL, "off");
	free(setting);
}

static void check_owners(struct findings *findings)
{
	char *state = read_line(SYSFS "/pmu/state"), *holder = read_line(SYSFS "/pmu/holder");

	if (state && !strcmp(state, "busy"))
		findings_add(findings, "owners", SEVERITY_PROBLEM,
			     "end perf, rr and virtual machines that count, and pause the watchdog",
			     "someone other than pmc has the counters");
	else if (state && !strcmp(state, "claimed"))
		findings_add(findings, "owners", SEVERITY_NOTE,
			     "end that set if it counts CPUs and leaves too few counters",
			     "process %s has a set open", holder ? holder : "0");
	else if (state && !strcmp(state, "unclaimed"))
		findings_add(findings, "owners", SEVERITY_OK, NULL,
			     "no set is open; only CAP_PERFMON can ask whether perf counts");
	else
		findings_add(findings, "owners", SEVERITY_OK, NULL, "none");
	free(holder);
	free(state);
}

static bool rdpmc_works(void)
{
	struct pmc_set *set = pmc_open("instructions");
	bool works = set && !pmc_start(set) && pmc_uses_rdpmc(set);

	pmc_close(set);
	return works;
}

/* Only root can read the setting, so others find out by trying. */
static void check_rdpmc(struct findings *findings)
{
	static const char cure[] = "echo 1 | sudo tee " PERF_DEVICES "/cpu*/rdpmc";
	char *setting = read_line(PERF_DEVICES "/cpu/rdpmc");

	if (!setting)
		setting = read_line(PERF_DEVICES "/cpu_core/rdpmc");
	if (setting && atoi(setting) > 1)
		findings_add(findings, "rdpmc", SEVERITY_NOTE, cure,
			     "open to every process, which can then read its CPU's counts");
	else if (setting ? atoi(setting) : rdpmc_works())
		findings_add(findings, "rdpmc", SEVERITY_OK, NULL, "on");
	else
		findings_add(findings, "rdpmc", SEVERITY_NOTE, cure,
			     "not usable, so each read is a system call");
	free(setting);
}

static void check_errata(struct findings *findings, const struct pmc_info *info)
{
	if (!info->errata)
		findings_add(findings, "errata", SEVERITY_OK, NULL, "none known");
	for (const struct erratum *erratum = errata; erratum->name; erratum++)
		if (info->errata & erratum->bit)
			findings_add(findings, "errata", SEVERITY_NOTE, erratum->cure, "%s: %s",
				     erratum->name, erratum->fault);
}

void findings_collect(struct findings *findings, const struct pmc_info *info)
{
	check_hypervisor(findings);
	check_watchdog(findings);
	if (!info)
		return;
	check_owners(findings);
	if (!info->reason)
		check_rdpmc(findings);
	check_errata(findings, info);
}
