// SPDX-License-Identifier: GPL-2.0-only
/* Lists of events: perf's syntax, files, searching, and random lists from a fixed seed. */
#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "parsed.h"

#define SEED	20011
#define ROUNDS	3000

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define PICK(array)		((array)[random() % ARRAY_SIZE(array)])
#define FILE_OF(text)		parsed_file(text, sizeof(text) - 1)

static const char *parsed_file(const char *text, size_t size)
{
	int fd = memfd_create("events", 0);
	const char *result;
	char list[32];

	assert_int_equal(size, write(fd, text, size));
	snprintf(list, sizeof(list), "@/proc/self/fd/%d", fd);
	result = parsed(list);
	close(fd);
	return result;
}

static void perfs_names_and_the_twelve(void **state)
{
	assert_string_equal("cycles branches context-switches L1-dcache-load-misses",
			    parsed("cpu-cycles,branch-instructions,cs,l1-DCACHE-load-misses"));
	assert_string_equal("cycles instructions branches branch-misses",
			    parsed("TOT_CYC,TOT_INS,BR_INS,BR_MIS"));
	assert_string_equal("branches-taken branches-not-taken", parsed("BR_TKN,BR_NTK"));
	assert_string_equal("branch-misses-taken branch-misses-not-taken fp-instructions",
			    parsed("BR_TKN_MIS,BR_NTK_MIS,FP_INS"));
	assert_string_equal("dTLB-load-misses iTLB-load-misses tlb-misses instructions",
			    parsed("TLB_DM,tlb_im,TLB_TL,PAPI_TOT_INS"));
	assert_string_equal("branch-misses L1-dcache-load-misses L1-icache-load-misses ref-cycles",
			    parsed("PAPI_BR_MSP,PAPI_L1_DCM,papi_l1_icm,PAPI_REF_CYC"));
}

static void every_spelling_of_a_cache_name(void **state)
{
	static const char *const spellings[][2] = {
		{ "l1d-read-miss", "L1-dcache-load-misses" },
		{ "L1-data-write", "L1-dcache-stores" },
		{ "l1-i-misses", "L1-icache-load-misses" }, { "LLC-refs", "LLC-loads" },
		{ "L2-stores-misses", "LLC-store-misses" }, { "bpu-load-access", "branches" },
		{ "node-speculative-read", "node-prefetches" },
		{ "Data-TLB-prefetches-miss", "dTLB-prefetch-misses" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		const char *text = parsed(spellings[i][0]);

		assert_int_equal(strlen(spellings[i][1]), strcspn(text, "!"));
		assert_holds(text, spellings[i][1]);
	}
}

static void terms_and_modifiers_that_change_no_count(void **state)
{
	assert_string_equal("r1a8:u",
			    parsed("cpu/event=0xa8,umask=0x01,period=2000003,name='LSD.UOPS'/u"));
	assert_string_equal("instructions:u cycles:k",
			    parsed("instructions/period=100003/u,cycles//k"));
	assert_string_equal("cycles",
			    parsed("cycles/freq=99,call-graph=dwarf,no-overwrite,percore=0/"));
	assert_string_equal("cycles:u cycles cycles:k context-switches task-clock",
			    parsed("cycles:huI,cycles:GHe,cycles:kbX,cs:k,cpu-clock/freq=1/k"));
}

static void perfs_other_events_are_absent(void **state)
{
	static const char *const events[][2] = {
		{ "cycles:G", "cycles!perf-only" },
		{ "cycles:h", "cycles!perf-only" },
		{ "{cycles}:G", "cycles#1!perf-only" },
		{ "r1c4:R", "r1c4!perf-only" },
		{ "cycles/no-inherit/", "cycles!perf-only" },
		{ "page-faults:k", "page-faults!perf-only" },
		{ "alignment-faults:u", "alignment-faults!perf-only" },
		{ "sched:sched_switch", "sched:sched_switch!perf-only" },
		{ "syscalls:sys_enter_*:u", "syscalls:sys_enter_*!perf-only" },
		{ "mem:0x1000/8:w,cs", "mem:0x1000/8:w!perf-only context-switches" },
		{ "msr/tsc/", "msr/tsc/!perf-only" },
		{ "cpu/mem-loads,ldlat=30/P", "mem-loads!perf-only" },
		{ "power/energy-pkg/", "power/energy-pkg/!not-per-core" },
		{ "uncore_imc_0/event=4,ch_mask=1/",
		  "uncore_imc_0/event=4,ch_mask=1/!not-per-core" },
		{ "UNC_M_CAS_COUNT.RD", "UNC_M_CAS_COUNT.RD!not-per-core" },
		{ "cpu/event=0x3c,in_tx/", "r3c!no-such-event" },
		{ "dTLB-prefetches", "dTLB-prefetches!no-such-event" },
		{ "duration_time:u,tool/user_time/",
		  "duration_time!perf-only user_time!perf-only" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		assert_string_equal(events[i][1], parsed(events[i][0]));
}

static void a_mode_can_be_set_later(void **state)
{
	struct pmc_events *events = pmc_events_new();
	char text[PARSED_SIZE];

	assert_int_equal(0, pmc_events_add(events, "cycles:u,cs"));
	assert_int_equal(0, pmc_events_set_mode(events, 0, PMC_EVENT_KERNEL));
	assert_int_equal(-1, pmc_events_set_mode(events, 0, 4));
	assert_int_equal(-1, pmc_events_set_mode(events, 1, PMC_EVENT_USER));
	describe_events(events, text);
	assert_string_equal("cycles:k context-switches", text);
	pmc_events_free(events);
}

static void presets_are_listed_by_their_numbers(void **state)
{
	struct pmc_events *events = pmc_events_find(NULL, 0);

	for (int preset = 0; preset <= PMC_PRESET_NODE_PREFETCH_MISSES; preset++) {
		const struct pmc_event_info *info = pmc_events_get(events, preset);

		assert_int_equal(PMC_KIND_PRESET, info->kind);
		assert_int_equal(preset, info->config);
	}
	pmc_events_free(events);
}

static void modifiers_and_groups(void **state)
{
	assert_string_equal("cycles:u cycles:k cycles:uk cycles:u cycles page-faults",
			    parsed("cycles:u,cycles:K,cycles:kuh,cycles:upp,cycles:D,faults:u"));
	assert_string_equal("cycles:uk#1 branches:k#1 task-clock#1 r1 instructions#2",
			    parsed("{cycles:u,branches,task-clock}:k,r1,{instructions}"));
}

static void raw_events_and_terms(void **state)
{
	assert_string_equal("r1a8 r1a8:u r20000038f r1a8",
			    parsed("r1a8,R0x01A8:u,r20000038f,cpu/r0x1a8/"));
	assert_string_equal("r18401a8:u", parsed("cpu/event=0xa8,umask=1,cmask=1,inv,edge/u"));
	assert_string_equal("r20000038f:k", parsed("cpu/event=0x28F,umask=3,name=X/:k"));
	assert_string_equal("ra instructions", parsed("cpu/event=010/,cpu/instructions/"));
	assert_string_equal("cpu/config=0x1b7,config1=0x10001/",
			    parsed("cpu/event=0xb7,umask=1,offcore_rsp=0x10001/"));
	assert_string_equal("cpu/config=0x1c6,config1=0x11/",
			    parsed("cpu/config=0x1c6,frontend=17/"));
	assert_string_equal("r1cd!extra-msr", parsed("cpu/event=0xcd,umask=1,ldlat=3/"));
	assert_string_equal("r110020011c4", parsed("cpu/event=0xc4,umask=0x111,cmask=2,eq/"));
	assert_string_equal("rc0 rc0:k rc4", parsed("r5300c0,r4100c0:k,cpu/config=0x4300c4/"));
	assert_string_equal("r20003c!not-per-core", parsed("cpu/event=0x3c,any/"));
	assert_string_equal("app:gc-runs app:my_own.1", parsed("APP:GC-runs,app:My_Own.1"));
}

static void names_are_kept_as_typed(void **state)
{
	static const char *const names[] = {
		"CS", "TOT_INS:u", "cpu/event=1,inv/", "=a, \"b\" #/",
	};
	struct pmc_events *events = pmc_events_new();

	assert_int_equal(0, pmc_events_add(events, "{ CS, TOT_INS : u }:k, cpu/ event=1, inv /"));
	assert_int_equal(0, pmc_events_add(events, "{cpu/cycles,name='=a, \"b\" #/'/}"));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_string_equal(names[i], pmc_events_get(events, i)->name);
	assert_int_equal(2, pmc_events_get(events, 3)->group);
	assert_null(pmc_events_get(events, 4));
	pmc_events_free(events);
}

static void each_mistake_is_named(void **state)
{
	static const struct { const char *list, *words; } mistakes[] = {
		{ "", "syntax: the list names no event" },
		{ "cycles instructions", "separate events with commas" },
		{ "cycles;instructions", "separate events with commas" },
		{ "cycles:", "ends with ':'" },
		{ "cycles:z", "the modifier 'z'" },
		{ "{cycles", "lacks its closing '}'" },
		{ "cycles}", "has no '{'" },
		{ "{}", "is empty" },
		{ "{cycles,{r1}}", "cannot hold another" },
		{ "{cycles}u", "'u' follows a group" },
		{ "r20000000c0", "select-bits: 'r20000000c0' sets bits beyond" },
		{ "r10000000000000000", "wider than" },
		{ "cpu/event=1", "lacks its closing '/'" },
		{ "cpu/umask=1/", "names no event" },
		{ "cpu/event=0x1000/", "does not fit in 12 bits" },
		{ "cpu/event=1,umask=65536/", "does not fit in 16 bits" },
		{ "cpu/event=-1/", "is not a number" },
		{ "cpu/event=c0/", "put hex after 0x" },
		{ "cpu/event=1,event=2/", "twice" },
		{ "cpu/event/", "needs a value" },
		{ "cpu/event=1,colour=2/", "'colour=2' in" },
		{ "cpu/cs,cmask=1/", "uses no counter" },
		{ "cpu/event=1,config1=1,frontend=1/", "the second register twice" },
		{ "cpu/event=1,name='x/", "never closed" },
		{ "cpuu/event=1/", "unknown event 'cpuu'" },
		{ "cycles/perod=1/", "'perod=1' in" },
		{ "cylces:u", "unknown event 'cylces'" },
		{ "shed:sched_switch", "unknown event" },
		{ "topdown-retirng", "unknown event" },
		{ "LLC-", "unknown event" },
		{ "LLC-loads-", "unknown event" },
		{ "LLC-load-mises", "try 'LLC-load-misses'" },
		{ "iTLB-stores", "unknown event" },
		{ "PAPI_", "unknown event" },
		{ "app:", "names no published counter" },
		{ "app:gc-runs:u", "no modifier" },
		{ "@/no/such/file", "system: cannot read events from '/no/such/file'" },
		{ "@/dev/zero", "limit: '/dev/zero' is larger" },
		{ "{@file}", "inside a group" },
		{ "zzzzzz\033[0m", "unknown-event: unknown event 'zzzzzz?[0m'; 'pmcctl list'" },
		{ "instrucitons", "try 'instructions'" },
		{ "TOT_CY:u", "unknown event 'TOT_CY'; try 'cycles'" },
		{ "cache_misses", "try 'cache-misses'" },
		{ "branch-mises", "try 'branch-misses'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
		assert_holds(parsed(mistakes[i].list), mistakes[i].words);
}

static void files_as_people_save_them(void **state)
{
	static const char expected[] = "cycles:u branches#1 r1a8#1";
	static const char windows[] =
		"\xef\xbb\xbf# it's\r\n\r\n CYCLES:U\t#,\r\n{\r\nBranches,\r\n R1A8\xc2\xa0\r\n}";

	assert_string_equal(expected, FILE_OF("cycles:u\n{branches,cpu/event=0xa8,umask=1/}\n"));
	assert_string_equal(expected, FILE_OF(windows));
	assert_string_equal(expected, FILE_OF("cycles:u\r{branches\rr1a8}\r"));
	assert_holds(FILE_OF("cycles\r\n\r\ncylces\r\n"), ":3: unknown event 'cylces'");
	assert_holds(FILE_OF("\377\376c\0s\0"), "UTF-16");
	assert_holds(FILE_OF("# nothing\n"), "names no event");
	assert_holds(FILE_OF("@other\n"), "inside a file");
}

static void limits_are_refused(void **state)
{
	size_t size = 3 * 4097;
	char *text = malloc(size + 1);

	memset(text, 'x', size);
	text[size] = '\0';
	assert_holds(parsed(text), "longer than 511 bytes");
	for (size_t i = 0; i < size; i += 3)
		memcpy(text + i, "cs,", 3);
	assert_holds(parsed(text), "limit: a list holds at most 4096");
	free(text);
}

static void assert_found(const char *expected, struct pmc_events *events)
{
	char text[PARSED_SIZE];

	describe_events(events, text);
	assert_string_equal(expected, text);
	pmc_events_free(events);
}

static void searching(void **state)
{
	assert_found("branches-taken branch-misses-taken", pmc_events_find("br_tkn", 0));
	assert_found("branch-misses", pmc_events_find("PAPI_BR_MSP", 0));
	assert_found("major-faults", pmc_events_find("STORAGE", 0));
	assert_found("minor-faults major-faults", pmc_events_find("m??or-*", 0));
	assert_found("", pmc_events_find("zzzzzz", PMC_FIND_MODEL));
	assert_found("", pmc_events_nearest("zzzzzz"));
	assert_found("minor-faults major-faults", pmc_events_nearest("minor-fault"));
	assert_null(pmc_events_find(NULL, 2));
}

/* A random list as someone might type it, beside what it must come to. */
struct sample {
	FILE *typed, *meant;
	unsigned int groups;
};

static void type(struct sample *sample, const char *word)
{
	static const char *const blanks[] = { "", "", "", " ", "\t", "  " };

	fputs(PICK(blanks), sample->typed);
	for (; *word; word++)
		fputc(random() % 3 ? *word : toupper(*word), sample->typed);
	fputs(PICK(blanks), sample->typed);
}

static void type_raw_event(struct sample *sample, bool in_terms)
{
	unsigned int event = random() % 0x1000, umask = random() % 256, cmask = random() % 256;
	unsigned int inv = random() % 2;
	uint64_t select = (uint64_t)(event >> 8) << 32 | cmask << 24 | inv << 23 | umask << 8 |
			  (event & 0xff);
	char text[80];

	if (in_terms)
		snprintf(text, sizeof(text), "cpu/umask=%u, inv=%u,event = %#x,cmask=%u/", umask,
			 inv, event, cmask);
	else
		snprintf(text, sizeof(text), "r%lx", select);
	type(sample, text);
	fprintf(sample->meant, "r%lx", select);
}

static void type_event(struct sample *sample, unsigned int group)
{
	static const char *const names[][2] = {
		{ "cycles", "cycles" }, { "tot_ins", "instructions" },
		{ "br_mis", "branch-misses" }, { "itlb-load-misses", "iTLB-load-misses" },
	};
	static const char *const modes[] = { "", ":u", ":k", ":uk" };
	const char *const *name = PICK(names), *mode = PICK(modes);

	if (random() % 2) {
		type_raw_event(sample, random() % 2);
	} else {
		type(sample, name[0]);
		fputs(name[1], sample->meant);
	}
	type(sample, mode);
	fputs(mode, sample->meant);
	if (group)
		fprintf(sample->meant, "#%u", group);
	fputc(' ', sample->meant);
}

static void type_list(char *typed, char *meant)
{
	static const char *const separators[] = { ",", "\n", "\r\n", ",\n\n", "# {a, b\n" };
	struct sample sample = {
		.typed = fmemopen(typed, PARSED_SIZE, "w"),
		.meant = fmemopen(meant, PARSED_SIZE, "w"),
	};

	for (int items = 1 + random() % 5; items--;) {
		unsigned int group = random() % 3 ? 0 : ++sample.groups;

		type(&sample, group ? "{" : "");
		for (int members = group ? 1 + random() % 3 : 1; members--;) {
			type_event(&sample, group);
			type(&sample, members ? PICK(separators) : "");
		}
		type(&sample, group ? "}" : "");
		type(&sample, PICK(separators));
	}
	fclose(sample.typed);
	fclose(sample.meant);
	meant[strlen(meant) - 1] = '\0';
}

static void any_spelling_gives_the_same_events(void **state)
{
	char typed[PARSED_SIZE], meant[PARSED_SIZE];

	srandom(SEED);
	for (int round = 0; round < ROUNDS; round++) {
		type_list(typed, meant);
		if (strcmp(meant, parsed(typed)))
			fail_msg("\"%s\" gave \"%s\", not \"%s\"", typed, parsed(typed), meant);
	}
}

static void a_damaged_list_is_taken_whole_or_not_at_all(void **state)
{
	static const char damage[] = "{}/,:='\" #\n\x01\xc2\xffr0u";
	char typed[PARSED_SIZE], meant[PARSED_SIZE];
	int refused = 0;

	srandom(SEED);
	for (int round = 0; round < ROUNDS; round++) {
		struct pmc_events *events = pmc_events_new();

		type_list(typed, meant);
		typed[random() % strlen(typed)] = PICK(damage);
		assert_int_equal(0, pmc_events_add(events, "{cs}"));
		if (pmc_events_add(events, typed)) {
			refused++;
			assert_int_equal(EINVAL, errno);
			assert_null(strchr(pmc_error(), '\n'));
			assert_int_equal(0, pmc_events_add(events, "{cs}"));
			assert_found("context-switches#1 context-switches#2", events);
		} else {
			assert_in_range(pmc_events_count(events), 2, 20);
			pmc_events_free(events);
		}
	}
	assert_in_range(refused, ROUNDS / 2, ROUNDS - ROUNDS / 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(perfs_names_and_the_twelve),
		cmocka_unit_test(every_spelling_of_a_cache_name),
		cmocka_unit_test(terms_and_modifiers_that_change_no_count),
		cmocka_unit_test(perfs_other_events_are_absent),
		cmocka_unit_test(a_mode_can_be_set_later),
		cmocka_unit_test(presets_are_listed_by_their_numbers),
		cmocka_unit_test(modifiers_and_groups),
		cmocka_unit_test(raw_events_and_terms),
		cmocka_unit_test(names_are_kept_as_typed),
		cmocka_unit_test(each_mistake_is_named),
		cmocka_unit_test(files_as_people_save_them),
		cmocka_unit_test(limits_are_refused),
		cmocka_unit_test(searching),
		cmocka_unit_test(any_spelling_gives_the_same_events),
		cmocka_unit_test(a_damaged_list_is_taken_whole_or_not_at_all),
	};

	/* The smallest table, so that this machine's own names are not offered. */
	setenv("LIBPFM_FORCE_PMU", "ix86arch", true);
	setenv("PMC_EVENT_DATA", "/no/such/file", true);
	return run_unit_tests(tests);
}
