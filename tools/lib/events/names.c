// SPDX-License-Identifier: MIT
/* The events that need no model's table: built-in names, and raw select values. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "../error.h"
#include "events.h"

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
#define LACKING(...) \
	EVENT(__VA_ARGS__, .unit = "", .kind = PMC_KIND_RAW, .hardware = 1, \
	      .absent = PMC_REASON_NO_SUCH_EVENT)
#define TIME(...) \
	EVENT(__VA_ARGS__, .unit = "ns", .kind = PMC_KIND_SOFTWARE, .absent = PMC_REASON_PERF_ONLY)

/* The presets are in the order of their numbers. */
static const struct pmc_event_info common_events[] = {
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

/* The later presets are apart, so that they do not slow the search for the common names. */
static const struct pmc_event_info cache_events[] = {
	PRESET(L1D_STORE_MISSES, "L1-dcache-store-misses", "",
	       "Stores that missed the level 1 data cache"),
	PRESET(L1D_PREFETCHES, "L1-dcache-prefetches", "", "Prefetches to the level 1 data cache"),
	PRESET(L1D_PREFETCH_MISSES, "L1-dcache-prefetch-misses", "",
	       "Prefetches that missed the level 1 data cache"),
	PRESET(L1I_LOADS, "L1-icache-loads", "", "Fetches from the level 1 instruction cache"),
	PRESET(L1I_PREFETCHES, "L1-icache-prefetches", "",
	       "Prefetches to the level 1 instruction cache"),
	PRESET(LLC_LOADS, "LLC-loads", "", "Loads that reached the last-level cache"),
	PRESET(LLC_LOAD_MISSES, "LLC-load-misses", "LLC-misses",
	       "Loads that missed the last-level cache"),
	PRESET(LLC_STORES, "LLC-stores", "", "Stores that reached the last-level cache"),
	PRESET(LLC_STORE_MISSES, "LLC-store-misses", "", "Stores that missed the last-level cache"),
	PRESET(LLC_PREFETCHES, "LLC-prefetches", "",
	       "Prefetches that reached the last-level cache"),
	PRESET(LLC_PREFETCH_MISSES, "LLC-prefetch-misses", "",
	       "Prefetches that missed the last-level cache"),
	PRESET(DTLB_LOADS, "dTLB-loads", "", "Loads that looked in the data TLB"),
	PRESET(DTLB_STORES, "dTLB-stores", "", "Stores that looked in the data TLB"),
	PRESET(DTLB_STORE_MISSES, "dTLB-store-misses", "", "Stores that missed the data TLB"),
	PRESET(ITLB_LOADS, "iTLB-loads", "",
	       "Lookups in the instruction TLB; on most cores, hits in its second level"),
	PRESET(NODE_LOADS, "node-loads", "", "Loads from this NUMA node's memory"),
	PRESET(NODE_LOAD_MISSES, "node-load-misses", "", "Loads from another NUMA node"),
	PRESET(NODE_STORES, "node-stores", "", "Stores to this NUMA node's memory"),
	PRESET(NODE_STORE_MISSES, "node-store-misses", "", "Stores to another NUMA node"),
	PRESET(NODE_PREFETCHES, "node-prefetches", "", "Prefetches from this NUMA node's memory"),
	PRESET(NODE_PREFETCH_MISSES, "node-prefetch-misses", "",
	       "Prefetches from another NUMA node"),
	{}
};

/* perf's cache names that it counts on no x86 CPU, and the times that only a tool can measure. */
static const struct pmc_event_info unlisted_events[] = {
	LACKING("L1-icache-prefetch-misses", "", ""),
	LACKING("dTLB-prefetches", "", ""),
	LACKING("dTLB-prefetch-misses", "", ""),
	TIME("duration_time", "", "Time that passed"),
	TIME("user_time", "", "Time on a CPU in user mode"),
	TIME("system_time", "", "Time on a CPU in kernel mode"),
	{}
};

/* PAPI's names, beyond those among the aliases. */
static const char *const papi_names[][2] = {
	{ "BR_MSP", "branch-misses" },
	{ "REF_CYC", "ref-cycles" },
	{ "STL_ICY", "stalled-cycles-frontend" },
	{ "L1_DCR", "L1-dcache-loads" },
	{ "L1_DCW", "L1-dcache-stores" },
	{ "L1_DCM", "L1-dcache-load-misses" },
	{ "L1_LDM", "L1-dcache-load-misses" },
	{ "L1_STM", "L1-dcache-store-misses" },
	{ "L1_ICA", "L1-icache-loads" },
	{ "L1_ICR", "L1-icache-loads" },
	{ "L1_ICM", "L1-icache-load-misses" },
};

/* Those that a preset deserves only on Intel's cores with a level 3 cache. */
static const struct {
	struct pmc_event_info elsewhere;
	unsigned int preset;
} intel_events[] = {
	{ LACKING("L3_TCA", "", ""), PMC_PRESET_CACHE_REFERENCES },
	{ LACKING("L3_TCM", "", ""), PMC_PRESET_CACHE_MISSES },
	{ LACKING("LD_INS", "", ""), PMC_PRESET_L1D_LOADS },
	{ LACKING("SR_INS", "", ""), PMC_PRESET_L1D_STORES },
};

/* The words of perf's CACHE-OPERATION-RESULT. The first of each list is the one in our names. */
static const char *const cache_words[] = {
	"L1-dcache, l1-d, l1d, L1-data", "L1-icache, l1-i, l1i, L1-instruction", "LLC, L2",
	"dTLB, d-tlb, Data-TLB", "iTLB, i-tlb, Instruction-TLB", "branch, branches, bpu, btb, bpc",
	"node", NULL
};

static const char *const operation_words[] = {
	"load, loads, read", "store, stores, write",
	"prefetch, prefetches, speculative-read, speculative-load", NULL
};

static const char *const miss_words[] = { "misses, miss", NULL };
static const char *const access_words[] = { "refs, reference, ops, access", NULL };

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

	while (*alias && !is_spelling(alias, name, length)) {
		alias = strchrnul(alias, ALIAS_SEPARATOR[0]);
		alias += *alias ? strlen(ALIAS_SEPARATOR) : 0;
	}
	return *alias;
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

static const struct pmc_event_info *find_named(const char *name, size_t length)
{
	return find_in(common_events, name, length) ?: find_in(cache_events, name, length) ?:
	       find_in(unlisted_events, name, length);
}

static const struct pmc_event_info *find_papi_name(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(papi_names); i++)
		if (is_spelling(papi_names[i][0], name, length))
			return find_named(papi_names[i][1], strlen(papi_names[i][1]));
	for (size_t i = 0; i < ARRAY_SIZE(intel_events); i++)
		if (is_spelling(intel_events[i].elsewhere.name, name, length))
			return pmc__has_intel_l3() ? pmc__preset(intel_events[i].preset) :
						     &intel_events[i].elsewhere;
	return NULL;
}

/* If a word of one of @lists is at *@at, step over it and its '-', and return its list. */
static const char *take_word(const char *const *lists, const char **at, const char *end)
{
	for (; *lists; lists++) {
		const char *word = *lists;

		for (size_t size = 0; (size = pmc__next_alias(&word, size));) {
			size_t left = end - *at;

			if (size > left || !is_spelling(word, *at, size) ||
			    (size < left && ((*at)[size] != '-' || size + 1 == left)))
				continue;
			*at += size + (size < left);
			return *lists;
		}
	}
	return NULL;
}

static int first_length(const char *list)
{
	return strcspn(list, ALIAS_SEPARATOR);
}

static const struct pmc_event_info *find_cache_spelling(const char *name, size_t length)
{
	const char *end = name + length, *cache = take_word(cache_words, &name, end);
	const char *operation, *ending;
	char usual[64];

	if (!cache || name == end)
		return NULL;
	operation = take_word(operation_words, &name, end) ?: operation_words[0];
	ending = *operation == 'p' ? "es" : "s";
	if (take_word(miss_words, &name, end))
		ending = "-misses";
	else
		take_word(access_words, &name, end);
	length = snprintf(usual, sizeof(usual), "%.*s-%.*s%s", first_length(cache), cache,
			  first_length(operation), operation, ending);
	return name == end ? find_named(usual, length) : NULL;
}

const struct pmc_event_info *pmc__find_known(const char *name, size_t length)
{
	static const char papi[] = "PAPI_";
	size_t skip = sizeof(papi) - 1;

	if (length > skip && pmc__fold(*name) == 'p' && !strncasecmp(name, papi, skip)) {
		name += skip;
		length -= skip;
	}
	if (!length)
		return NULL;
	return find_named(name, length) ?: find_papi_name(name, length) ?:
	       find_cache_spelling(name, length);
}

const struct pmc_event_info *pmc__preset(unsigned int preset)
{
	return &common_events[preset];
}

int pmc__list_known_events(struct pmc_events *events)
{
	const struct pmc_event_info *common = common_events, *cache = cache_events;
	int error = 0;

	while (!error && common->kind == PMC_KIND_PRESET)
		error = pmc__append(events, common++);
	while (!error && cache->name)
		error = pmc__append(events, cache++);
	while (!error && common->name)
		error = pmc__append(events, common++);
	return error;
}

/* As perf does, ignore the mode and enable bits of a whole select value. */
int pmc__make_raw(uint64_t select, uint64_t extra, const char *text, struct parsed_event *parsed)
{
	select &= ~SELECT_CONTROL;
	if (select & ~ALLOWED_BITS)
		return pmc__fail(EINVAL, PMC_REASON_SELECT_BITS,
				 "'%s' sets bits beyond event, umask, edge, inv, cmask and eq; write r%llx",
				 text, select & ALLOWED_BITS);
	if (extra)
		snprintf(parsed->canonical, sizeof(parsed->canonical),
			 "cpu/config=%#" PRIx64 ",config1=%#" PRIx64 "/", select, extra);
	else
		snprintf(parsed->canonical, sizeof(parsed->canonical), "r%" PRIx64, select);
	parsed->select = select;
	parsed->info = (struct pmc_event_info){
		.canonical = parsed->canonical,
		.aliases = "",
		.description = "",
		.unit = "",
		.kind = PMC_KIND_RAW,
		.config = select & SELECT_BITS,
		.hardware = 1,
		.absent = select & SELECT_ANY_THREAD ? PMC_REASON_NOT_PER_CORE : 0,
		.extra = extra,
	};
	return 0;
}
