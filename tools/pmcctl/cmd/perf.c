// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "cmd/perf.h"

#define USE_PERF(what)	"pmc has no " what ", so use perf for that"
#define BY_CORE_TYPE	"name the core type in each event, as in -e cpu_core/cycles/,cpu_atom/cycles/"
#define NO_BPF		"counting needs no BPF here; leave the option out"
#define NO_SAMPLES	"pmc takes no precise samples; leave the option out"
#define FROM_BUILD_IDS	"'pmcctl dump' shows a profile's build ids, and report finds files by them"

const struct lacking_option perf_stat_options[] = {
	{ 0, "affinity", "pmcctl never moves itself; leave the option out" },
	{ 0, "no-affinity", "pmcctl never moves itself; leave the option out" },
	{ 0, "bpf-attr-map", NO_BPF },
	{ 0, "bpf-counters", NO_BPF },
	{ 'b', "bpf-prog", USE_PERF("counts of BPF programs") },
	{ 0, "cputype", BY_CORE_TYPE },
	{ 0, "filter", USE_PERF("tracepoints to filter") },
	{ 'g', "group", "write the group out, as in -e '{cycles,instructions}'" },
	{ 0, "hide-zero-events", "filter the lines, as in pmcctl stat -x, ... 2>&1 | grep -v ^0," },
	{ 0, "iostat", USE_PERF("uncore events") },
	{ 0, "no-merge", BY_CORE_TYPE },
	{ 0, "per-cache", "use --per-core, --per-die or --per-socket" },
	{ 0, "per-cluster", "use --per-core, --per-die or --per-socket" },
	{ 0, "percore-show-thread", "use --per-core, or -A for each hardware thread" },
	{ 0, "pmu-filter", BY_CORE_TYPE },
	{ 0, "quiet", "use -o /dev/null" },
	{ 0, "record-tpebs", NO_SAMPLES },
	{ 0, "smi-cost", USE_PERF("access to the count of SMIs") },
	{ 0, "tpebs-mode", NO_SAMPLES },
	{ 'T', "transaction", "give -e the events that 'pmcctl list RTM_RETIRED' shows" },
	{}
};

static const struct {
	const char *name;
	const char *advice;
} commands[] = {
	{ "annotate", "use 'pmcctl report --by line', or give perf that of 'report --perf-data'" },
	{ "archive", "copy the profile; " FROM_BUILD_IDS },
	{ "bench", "use 'pmcctl calibrate' for the cost of reading, or 'pmcctl compare'" },
	{ "buildid-cache", FROM_BUILD_IDS },
	{ "buildid-list", FROM_BUILD_IDS },
	{ "c2c", USE_PERF("samples of data addresses") },
	{ "config", "pmcctl has no settings; keep a list of events in a file, and give -e @FILE" },
	{ "daemon", "use 'pmcctl start NAME' and 'pmcctl stop NAME'" },
	{ "data", "'pmcctl report -j' and 'pmcctl dump' turn a profile into text" },
	{ "diff", "use 'pmcctl report --base OLD', or 'pmcctl compare --explain'" },
	{ "evlist", "'pmcctl report' names a profile's event" },
	{ "ftrace", USE_PERF("function tracer") },
	{ "inject", "'pmcctl report' reads a runtime's /tmp/perf-PID.map without that step" },
	{ "iostat", USE_PERF("uncore events") },
	{ "kallsyms", "look in /proc/kallsyms" },
	{ "kmem", USE_PERF("tracepoints") },
	{ "kvm", "run pmcctl inside the guest" },
	{ "kwork", USE_PERF("tracepoints") },
	{ "lock", USE_PERF("tracepoints") },
	{ "mem", USE_PERF("samples of data addresses") },
	{ "probe", "mark the code with pmc_region_begin(), and use 'pmcctl stat --regions'" },
	{ "sched", "'pmcctl stat --per-thread -e cs,migrations' counts each thread's switches" },
	{ "script", "use 'pmcctl dump', or 'pmcctl report --folded' for a flame graph's stacks" },
	{ "test", "use 'pmcctl check'" },
	{ "timechart", "'pmcctl stat -I 100' gives counts over time" },
	{ "top", "use 'pmcctl record -a sleep 5', then 'pmcctl report'" },
	{ "trace", "use strace, or perf, to trace system calls" },
	{ "version", "use 'pmcctl --version'" },
};

const char *perf_command_advice(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return commands[i].advice;
	return NULL;
}

void perf_advise_on_stat(const char *program)
{
	if (!strcmp(program, "record") || !strcmp(program, "report"))
		warnx("there is no 'stat %s'; keep counts with 'stat -j -o FILE'", program);
}
