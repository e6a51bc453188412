// SPDX-License-Identifier: MIT
/* The events that need no model's table: built-in names, and raw select values. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "../error.h"
#include "events.h"

#define ARROW_LAKE_H	0xc5
#define CRESTMONT_ID	0x20000002

#define ALIAS_SEPARATOR	", "

#define EVENT(event_name, other_names, text, ...) \
	{ .name = event_name, .canonical = event_name, .aliases = other_names, \
	  .description = text, __VA_ARGS__ }
#define PRESET(number, ...) \
	EVENT(__VA_ARGS__, .unit = "", .kind = PMC_KIND_PRESET, .config = PMC_PRESET_##number, \
	      .hardware = 1)
#define SOFTWARE(number, its_unit, ...) \
	EVENT(__VA_ARGS__, .unit = its_unit, .kind = PMC_KIND_SOFTWARE, \
	      .config = PMC_SOFTWARE_##number)
#define APP(counter, text) \
	EVENT(APP_PREFIX counter, "", text, .unit = "", .kind = PMC_KIND_APP)
#define PERF_ONLY(event_name, other_names) \
	EVENT(event_name, other_names, "", .unit = "", .kind = PMC_KIND_RAW, .hardware = 1, \
	      .absent = PMC_REASON_NO_SUCH_EVENT)

const struct pmc_event_info pmc__known_events[] = {
	PRESET(CYCLES, "cycles", "cpu-cycles, TOT_CYC", "Core cycles while not halted"),
	PRESET(INSTRUCTIONS, "instructions", "TOT_INS", "Instructions retired"),
	PRESET(CACHE_REFERENCES, "cache-references", "",
	       "Requests to the last-level cache; on AMD, to the L2 cache"),
	PRESET(CACHE_MISSES, "cache-misses", "",
	       "Misses in the last-level cache; on AMD, in the L2 cache"),
	PRESET(BRANCHES, "branches", "branch-instructions, branch-loads, BR_INS",
	       "Branches retired"),
	PRESET(BRANCH_MISSES, "branch-misses", "branch-load-misses, BR_MIS",
	       "Mispredicted branches retired"),
	PRESET(BUS_CYCLES, "bus-cycles", "", "Ticks of the bus or crystal clock while not halted"),
	PRESET(STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend", "idle-cycles-frontend",
	       "Cycles in which the front end delivered nothing"),
	PRESET(STALLED_CYCLES_BACKEND, "stalled-cycles-backend", "idle-cycles-backend",
	       "Cycles in which the back end was stalled"),
	PRESET(REF_CYCLES, "ref-cycles", "", "Cycles at the nominal frequency while not halted"),
	PRESET(BRANCHES_TAKEN, "branches-taken", "BR_TKN", "Taken branches retired"),
	PRESET(BRANCHES_NOT_TAKEN, "branches-not-taken", "BR_NTK",
	       "Branches retired that were not taken"),
	PRESET(BRANCH_MISSES_TAKEN, "branch-misses-taken", "BR_TKN_MIS",
	       "Mispredicted branches that were taken"),
	PRESET(BRANCH_MISSES_NOT_TAKEN, "branch-misses-not-taken", "BR_NTK_MIS",
	       "Mispredicted branches that were not taken"),
	PRESET(FP_INSTRUCTIONS, "fp-instructions", "FP_INS", "Floating-point instructions retired"),
	PRESET(DTLB_MISSES, "dTLB-load-misses", "dtlb-misses, TLB_DM", "Misses in the data TLB"),
	PRESET(ITLB_MISSES, "iTLB-load-misses", "itlb-misses, TLB_IM",
	       "Misses in the instruction TLB"),
	PRESET(TLB_MISSES, "tlb-misses", "TLB_TL", "Misses in the data and instruction TLBs"),
	PRESET(L1D_LOADS, "L1-dcache-loads", "l1d-loads", "Loads from the level 1 data cache"),
	PRESET(L1D_LOAD_MISSES, "L1-dcache-load-misses", "l1d-load-misses",
	       "Loads that missed the level 1 data cache"),
	PRESET(L1D_STORES, "L1-dcache-stores", "l1d-stores", "Stores to the level 1 data cache"),
	PRESET(L1I_MISSES, "L1-icache-load-misses", "l1i-misses",
	       "Misses in the level 1 instruction cache"),

	SOFTWARE(TASK_CLOCK, "ns", "task-clock", "cpu-clock", "Time on a CPU"),
	SOFTWARE(CONTEXT_SWITCHES, "", "context-switches", "cs", "Context switches"),
	SOFTWARE(CPU_MIGRATIONS, "", "cpu-migrations", "migrations", "Moves to another CPU"),
	SOFTWARE(PAGE_FAULTS, "", "page-faults", "faults", "Page faults"),
	SOFTWARE(MINOR_FAULTS, "", "minor-faults", "", "Page faults served from memory"),
	SOFTWARE(MAJOR_FAULTS, "", "major-faults", "", "Page faults that waited for storage"),

	APP("bytecodes", "Bytecodes that a runtime executed"),
	APP("thread-switches", "Switches between a runtime's own threads"),
	APP("objects-allocated", "Objects that a runtime allocated"),
	APP("bytes-allocated", "Bytes that a runtime allocated"),
	APP("bytes-freed", "Bytes that a runtime freed"),
	APP("gc-runs", "Garbage collections"),
	APP("gc-deferrals", "Objects that a collector's marker tried to queue for later"),
	APP("gc-deferrals-max", "High-water mark of a collector's mark queue"),
	APP("gc-rescans", "Extra passes over the heap after the mark queue overflowed"),
	{}
};

/* perf's names that pmc lacks. They parse as absent, so a command line for perf still runs. */
static const struct pmc_event_info perf_only_events[] = {
	PERF_ONLY("L1-dcache-store-misses", ""),
	PERF_ONLY("L1-dcache-prefetches", ""),
	PERF_ONLY("L1-dcache-prefetch-misses", ""),
	PERF_ONLY("L1-icache-loads", ""),
	PERF_ONLY("LLC-loads", ""),
	PERF_ONLY("LLC-load-misses", "LLC-misses"),
	PERF_ONLY("LLC-stores", ""),
	PERF_ONLY("LLC-store-misses", ""),
	PERF_ONLY("LLC-prefetches", ""),
	PERF_ONLY("LLC-prefetch-misses", ""),
	PERF_ONLY("dTLB-loads", ""),
	PERF_ONLY("dTLB-stores", ""),
	PERF_ONLY("dTLB-store-misses", ""),
	PERF_ONLY("iTLB-loads", ""),
	PERF_ONLY("node-loads", ""),
	PERF_ONLY("node-load-misses", ""),
	PERF_ONLY("node-stores", ""),
	PERF_ONLY("node-store-misses", ""),
	{}
};

size_t pmc__next_alias(const char **alias, size_t previous_length)
{
	*alias += previous_length;
	*alias += strspn(*alias, ALIAS_SEPARATOR);
	return strcspn(*alias, ALIAS_SEPARATOR);
}

/* '_' must differ from '-': LLC_MISSES and ITLB_MISSES are Intel's names for other events. */
static bool is_spelling(const char *known, const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (known[i] != name[i] && pmc__fold(known[i]) != pmc__fold(name[i]))
			return false;
	return !known[length] || known[length] == ALIAS_SEPARATOR[0];
}

static bool has_alias(const struct pmc_event_info *info, const char *name, size_t length)
{
	const char *alias = info->aliases;

	for (size_t size = 0; (size = pmc__next_alias(&alias, size));)
		if (size == length && is_spelling(alias, name, length))
			return true;
	return false;
}

static const struct pmc_event_info *find_in(const struct pmc_event_info *table, const char *name,
					    size_t length)
{
	const struct pmc_event_info *info;

	for (info = table; info->name; info++)
		if (is_spelling(info->name, name, length))
			return info;
	for (info = table; info->name; info++)
		if (has_alias(info, name, length))
			return info;
	return NULL;
}

const struct pmc_event_info *pmc__find_known(const char *name, size_t length)
{
	static const char papi[] = "PAPI_";
	size_t skip = sizeof(papi) - 1;

	if (length > skip && pmc__fold(*name) == 'p' && !strncasecmp(name, papi, skip))
		return find_in(pmc__known_events, name + skip, length - skip);
	return find_in(pmc__known_events, name, length) ?: find_in(perf_only_events, name, length);
}

const struct pmc_event_info *pmc__preset(unsigned int preset)
{
	return &pmc__known_events[preset];
}

int pmc__make_raw(uint64_t select, const char *text, struct parsed_event *parsed)
{
	if (select & ~ALLOWED_BITS)
		return pmc__fail(EINVAL, PMC_REASON_SELECT_BITS,
				 "'%s' sets bits beyond event, umask, edge, inv and cmask; write r%llx, with :u or :k for the mode",
				 text, select & ALLOWED_BITS);
	snprintf(parsed->canonical, sizeof(parsed->canonical), "r%" PRIx64, select);
	parsed->info = (struct pmc_event_info){
		.canonical = parsed->canonical,
		.aliases = "",
		.description = "",
		.unit = "",
		.kind = PMC_KIND_RAW,
		.config = select & SELECT_BITS,
		.hardware = 1,
		.absent = select & SELECT_ANY_THREAD ? PMC_REASON_NOT_PER_CORE : 0,
	};
	return 0;
}

/* Arrow Lake H has two kinds of E-core, and Linux calls its Crestmonts cpu_lowpower. */
static bool is_low_power(const struct pmc_info *info, uint32_t id)
{
	return info->family == 6 && info->model == ARROW_LAKE_H && id == CRESTMONT_ID;
}

int pmc__set_core_type(struct pmc_event_info *event, unsigned int type, bool low_power)
{
	struct pmc_info info;

	if (pmc_get_info(&info, sizeof(info)))
		return -1;
	for (unsigned int i = 0; i < info.nr_core_types; i++) {
		uint32_t id = info.core_types[i].id;

		if (id >> CORE_TYPE_SHIFT == type && is_low_power(&info, id) == low_power) {
			event->core_type = id;
			return 0;
		}
	}
	event->absent = PMC_REASON_NO_SUCH_CORE_TYPE;
	return 0;
}
