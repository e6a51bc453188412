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
	assert_string_equal("LLC-load-misses!no-such-event", parsed("LLC-load-misses"));
}

static void presets_are_listed_by_their_numbers(void **state)
{
	struct pmc_events *events = pmc_events_find(NULL, 0);

	for (int preset = 0; preset <= PMC_PRESET_L1I_MISSES; preset++) {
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
	assert_string_equal("r1b7!extra-msr", parsed("cpu/event=0xb7,umask=1,offcore_rsp=1/"));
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
		{ "cycles:G", "the modifier 'G'" },
		{ "cycles:h", "the modifier 'h'" },
		{ "page-faults:k", "has no mode" },
		{ "{cycles", "lacks its closing '}'" },
		{ "cycles}", "has no '{'" },
		{ "{}", "is empty" },
		{ "{cycles,{r1}}", "cannot hold another" },
		{ "{cycles}u", "'u' follows a group" },
		{ "r5300c0", "select-bits: 'r5300c0' sets bits beyond" },
		{ "r10000000000000000", "wider than" },
		{ "cpu/event=1", "lacks its closing '/'" },
		{ "cpu/umask=1/", "names no event" },
		{ "cpu/event=0x1000/", "does not fit in 12 bits" },
		{ "cpu/event=1,umask=256/", "does not fit in 8 bits" },
		{ "cpu/event=-1/", "is not a number" },
		{ "cpu/event=c0/", "put hex after 0x" },
		{ "cpu/event=1,event=2/", "twice" },
		{ "cpu/event/", "needs a value" },
		{ "cpu/event=1,colour=2/", "'colour=2' in" },
		{ "cpu/cycles,cmask=1/", "adds terms to a portable name" },
		{ "cpu/event=1,name='x/", "never closed" },
		{ "msr/tsc/", "not an event of cpu" },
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
	return run_unit_tests(tests);
}
