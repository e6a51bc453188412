// SPDX-License-Identifier: MIT
/*
 * perf's events that pmc cannot count. They parse as absent, so that a command line for perf
 * still runs. What is not known to be one of them remains a mistake.
 */
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "events.h"

#define PMU_DIRECTORY		"/sys/bus/event_source/devices"
#define TRACEPOINT_DIRECTORY	"/sys/kernel/tracing/events"

#define WORD_CHARACTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-*?"

static const char *const software_events[] = {
	"alignment-faults", "emulation-faults", "cgroup-switches", "dummy", "bpf-output", NULL
};

/* Those that the kernel names: PEBS, the PERF_METRICS register, transactions and msr/. */
static const char *const core_events[] = {
	"mem-loads", "mem-loads-aux", "mem-stores", "topdown-retiring", "topdown-bad-spec",
	"topdown-fe-bound", "topdown-be-bound", "topdown-heavy-ops", "topdown-br-mispredict",
	"topdown-fetch-lat", "topdown-mem-bound", "topdown-total-slots", "topdown-slots-issued",
	"topdown-slots-retired", "topdown-fetch-bubbles", "topdown-recovery-bubbles", "cycles-t",
	"cycles-ct", "tx-start", "tx-commit", "tx-abort", "tx-conflict", "tx-capacity",
	"tx-capacity-read", "tx-capacity-write", "el-start", "el-commit", "el-abort", "el-conflict",
	"el-capacity", "el-capacity-read", "el-capacity-write", "tsc", "aperf", "mperf", "smi", NULL
};

static const char *const energy_events[] = {
	"energy-pkg", "energy-cores", "energy-gpu", "energy-ram", "energy-psys", NULL
};

/* perf lets an uncore PMU's name go without its prefix, and without its number. */
static const char *const shared_pmus[] = {
	"uncore_*", "power", "power_core", "cstate_core", "cstate_pkg", "cstate_module", "amd_l2",
	"amd_l3", "amd_df", "amd_nb", "amd_umc*", "amd_iommu*", "imc", "imc_*", "cha", "cha_*",
	"cbox", "cbox_*", "arb", "arb_*", "upi", "upi_*", "iio", "iio_*", "pcu", NULL
};

static const char *const other_pmus[] = {
	"msr", "ibs_op", "ibs_fetch", "intel_pt", "intel_bts", "software", "tracepoint",
	"breakpoint", "kprobe", "uprobe", "i915*", "hwmon_*", NULL
};

/* Most subsystems' tracepoints begin with the subsystem's name. These have others. */
static const char *const subsystems[] = {
	"syscalls", "raw_syscalls", "kmem", "irq", "irq_vectors", "exceptions", "timer", "net",
	"skb", "napi", "sock", "power", "vmscan", "filemap", "compaction", "huge_memory", "migrate",
	"pagemap", "mmap", "lock", "msr", "nmi", "ipi", "ftrace", "printk", "writeback", "filelock",
	"oom", "probe", "probe_*", "sdt_*", NULL
};

static bool is_among(const char *const *patterns, const char *name)
{
	for (; *patterns; patterns++)
		if (!fnmatch(*patterns, name, FNM_CASEFOLD))
			return true;
	return false;
}

static bool is_word(const char *text)
{
	return *text && !text[strspn(text, WORD_CHARACTERS)];
}

void pmc__make_absent(const char *name, unsigned int reason, bool hardware,
		      struct parsed_event *parsed)
{
	snprintf(parsed->canonical, sizeof(parsed->canonical), "%s", name);
	parsed->info = (struct pmc_event_info){
		.canonical = parsed->canonical,
		.aliases = "",
		.description = "",
		.unit = "",
		.kind = hardware ? PMC_KIND_RAW : PMC_KIND_SOFTWARE,
		.hardware = hardware,
		.absent = reason,
	};
}

static bool tracefs_has(const char *subsystem, const char *name)
{
	char pattern[sizeof(TRACEPOINT_DIRECTORY) + EVENT_TEXT_SIZE + sizeof("/id")];
	glob_t matches;

	snprintf(pattern, sizeof(pattern), TRACEPOINT_DIRECTORY "/%s/%s/id", subsystem, name);
	if (glob(pattern, GLOB_NOSORT, NULL, &matches))
		return false;
	globfree(&matches);
	return true;
}

/* Only root can usually read tracefs. For other users, go by the look of the name. */
static bool is_tracepoint(const char *text)
{
	defer_cancellation();
	char subsystem[EVENT_TEXT_SIZE], *name = subsystem;
	size_t length;

	snprintf(subsystem, sizeof(subsystem), "%s", text);
	length = strlen(strsep(&name, ":"));
	if (!name || !is_word(subsystem) || !is_word(name))
		return false;
	if (!access(TRACEPOINT_DIRECTORY, R_OK | X_OK))
		return tracefs_has(subsystem, name);
	return is_among(subsystems, subsystem) || *name == '*' ||
	       (!strncmp(name, subsystem, length) && name[length] && strchr("_*", name[length]));
}

bool pmc__find_foreign_event(const char *name, struct parsed_event *parsed)
{
	if (is_among(core_events, name))
		pmc__make_absent(name, PMC_REASON_PERF_ONLY, true, parsed);
	else if (is_among(software_events, name) || is_tracepoint(name))
		pmc__make_absent(name, PMC_REASON_PERF_ONLY, false, parsed);
	else if (is_among(energy_events, name) || pmc__is_uncore_event(name))
		pmc__make_absent(name, PMC_REASON_NOT_PER_CORE, true, parsed);
	else
		return false;
	return true;
}

unsigned int pmc__foreign_pmu(const char *name)
{
	char path[sizeof(PMU_DIRECTORY) + EVENT_TEXT_SIZE];

	if (is_among(shared_pmus, name))
		return PMC_REASON_NOT_PER_CORE;
	snprintf(path, sizeof(path), PMU_DIRECTORY "/%s", name);
	if (is_among(other_pmus, name) || (is_word(name) && !access(path, F_OK)))
		return PMC_REASON_PERF_ONLY;
	return 0;
}
