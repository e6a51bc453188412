// SPDX-License-Identifier: GPL-2.0-only
/* Model-specific names, and each way in which libpfm4's answer could mislead. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "events/events.h"
#include "events/libpfm.h"
#include "parsed.h"

#define THIS_MACHINE	NULL
#define K10		"amd64_fam10h_barcelona"
#define ZEN4		"amd64_fam19h_zen4"

static bool libpfm_is_missing;

void *__real_dlopen(const char *path, int flags);

void *__wrap_dlopen(const char *path, int flags)
{
	return libpfm_is_missing ? NULL : __real_dlopen(path, flags);
}

/* libpfm4 chooses its tables once in a process, so each lookup runs in a new process. */
static const char *ask(const char *table, const char *(*question)(const char *), const char *text)
{
	static char *answer;
	int status;
	pid_t pid;

	answer = answer ?: mmap(NULL, PARSED_SIZE, PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid = fork();
	if (!pid) {
		if (table)
			setenv("LIBPFM_FORCE_PMU", table, true);
		snprintf(answer, PARSED_SIZE, "%s", question(text));
		_exit(0);
	}
	assert_int_equal(pid, waitpid(pid, &status, 0));
	assert_int_equal(0, status);
	return answer;
}

static const char *on(const char *table, const char *list)
{
	return ask(table, parsed, list);
}

static void enable_interrupt_and_mode_bits_are_taken_out(void **state)
{
	assert_string_equal("r10e r10e:u", on("skl", "UOPS_ISSUED.ANY,UOPS_ISSUED.ANY:u"));
	assert_string_equal("r10e:k r10e:uk", on("skl", "UOPS_ISSUED:ANY:k,UOPS_ISSUED.ANY:uk"));
	assert_string_equal("r18020c4:k", on("skl", "BR_INST_RETIRED.NEAR_TAKEN:k=1:c=1:i"));
	assert_string_equal("r20c4:uk", on("skl", "BR_INST_RETIRED.NEAR_TAKEN:u:k"));
	assert_string_equal("rc8 r1000000c1", on(ZEN4, "RETIRED_NEAR_RETURNS,cpu/event=0x1c1/"));
	assert_string_equal("r20020c4", on("skl", "cpu/BR_INST_RETIRED.NEAR_TAKEN,cmask=2/"));
	assert_holds(on("skl", "BR_INST_RETIRED.NEAR_TAKEN:u=0:k=0"), "syntax: ");
}

/* Unless a table is forced, libpfm4 accepts perf's names and returns perf's codes for them. */
static void perfs_own_numbers_are_no_selects(void **state)
{
	assert_string_equal("cycles instructions", on(THIS_MACHINE, "cycles,instructions"));
	assert_holds(on(THIS_MACHINE, "PERF_COUNT_HW_INSTRUCTIONS"), "unknown-event: ");
	assert_holds(on(THIS_MACHINE, "perf::cycles"), "unknown-event: ");
	assert_holds(on(THIS_MACHINE, "perf_raw::r00c0"), "unknown-event: ");
}

static void vendors_names_are_not_taken_for_perfs(void **state)
{
	assert_string_equal("r412e r185 iTLB-load-misses",
			    on("nhm", "LLC_MISSES,ITLB_MISSES:ANY,itlb-misses"));
}

static void a_second_msr_gets_its_value(void **state)
{
	assert_string_equal("cpu/config=0x1b7,config1=0x10001/",
			    on("skl", "OFFCORE_RESPONSE_0:DMND_DATA_RD"));
	assert_holds(on("skl", "MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=4"), "!extra-msr");
	assert_string_equal("cpu/config=0x1c6,config1=0x11/",
			    on("skl", "FRONTEND_RETIRED.DSB_MISS"));
	assert_string_equal("cpu/config=0x12a,config1=0x10001/",
			    on("spr", "OCR.DEMAND_DATA_RD_ANY_RESPONSE"));
	assert_holds(on("spr", "UOPS_RETIRED.MS"), "!extra-msr");
}

static void fixed_counters_events_become_presets(void **state)
{
	static const char *const tables[] = { "wsm", "skl", "icl", "spr", "glm" };

	for (size_t i = 0; i < sizeof(tables) / sizeof(tables[0]); i++) {
		assert_string_equal("instructions:u", on(tables[i], "INST_RETIRED:ANY:u"));
		assert_string_equal("cycles", on(tables[i], "cpu_clk_unhalted.thread"));
		assert_string_equal("ref-cycles", on(tables[i], "CPU_CLK_UNHALTED.REF_TSC"));
		assert_string_equal("ref-cycles:k", on(tables[i], "UNHALTED_REFERENCE_CYCLES:k=1"));
	}
	assert_string_equal("instructions", on("icl", "icl::INST_RETIRED.ANY"));
	assert_string_equal("rc0 r1a4", on("icl", "INST_RETIRED.PREC_DIST,TOPDOWN.SLOTS"));
	assert_holds(on(ZEN4, "INST_RETIRED.ANY"), "unknown-event: ");
}

static void event_code_0_is_an_event_on_amd(void **state)
{
	assert_string_equal("r200", on(K10, "DISPATCHED_FPU.OPS_MULTIPLY"));
}

static void wrong_codes_are_corrected_by_name(void **state)
{
	assert_string_equal("r4a4 r1a4", on("spr", "TOPDOWN.BAD_SPEC_SLOTS,TOPDOWN.SLOTS"));
	assert_string_equal("r2a4", on("spr", "TOPDOWN.BACKEND_BOUND_SLOTS"));
	assert_string_equal("r8a4", on("spr", "TOPDOWN.BR_MISPREDICT_SLOTS"));
	assert_string_equal("r10a4", on("spr", "TOPDOWN.MEMORY_BOUND_SLOTS"));
	assert_string_equal("r13c r3c", on("glm", "CPU_CLK_UNHALTED.REF,CPU_CLK_UNHALTED.CORE_P"));
	assert_string_equal("r4d4", on("icx", "MEM_LOAD_MISC_RETIRED.UC"));
	assert_string_equal("r158", on("ivb", "MOVE_ELIMINATION.INT_ELIMINATED"));
	assert_string_equal("r458", on("ivb", "MOVE_ELIMINATION.INT_NOT_ELIMINATED"));
	assert_string_equal("r1a6", on("nhm", "MACRO_INSTS.FUSIONS_DECODED"));
	assert_string_equal("r2cd", on("spr", "MEM_TRANS_RETIRED.STORE_SAMPLE"));
	assert_holds(on("spr", "INT_MISC.UNKNOWN_BRANCH_CYCLES"), "!extra-msr");
}

/* No fixed counter has a counter mask. */
static void a_fixed_counters_event_with_a_mask_gets_its_general_code(void **state)
{
	assert_string_equal("r100003c", on("spr", "CPU_CLK_UNHALTED.THREAD:c=1"));
	assert_string_equal("r100003c", on("glm", "CPU_CLK_UNHALTED.CORE:c=1"));
}

static void other_threads_and_transactions_are_not_counted(void **state)
{
	assert_string_equal("r20010d!not-per-core", on("skl", "INT_MISC.RECOVERY_CYCLES_ANY"));
	assert_holds(on("skl", "UOPS_ISSUED.ANY:intx"), "!no-such-event");
}

/* libpfm4 claims 16 counters for one of these and none for the other. */
static void the_choice_of_counter_stays_the_drivers(void **state)
{
	assert_string_equal("rc4", on("icl", "BR_INST_RETIRED.ALL_BRANCHES"));
	assert_string_equal("rc4", on("ix86arch", "BRANCH_INSTRUCTIONS_RETIRED"));
}

static void another_processors_table_is_not_used(void **state)
{
	setenv("LIBPFM_ENCODE_INACTIVE", "1", true);
	assert_holds(on(THIS_MACHINE, "amd64_k7::RETIRED_INSTRUCTIONS"), "unknown-event: ");
	unsetenv("LIBPFM_ENCODE_INACTIVE");
	assert_string_equal("r10e", on("skl", "SKL::UOPS_ISSUED.ANY"));
	assert_holds(on("no-such-table", "UOPS_ISSUED.ANY"), "unknown-event: ");
	assert_string_equal("cycles", on("no-such-table", "cycles"));
}

static void mistakes_get_a_way_on(void **state)
{
	assert_holds(on("skl", "br_inst_retired:near_takn"), "try 'BR_INST_RETIRED.NEAR_TAKEN'");
	assert_holds(on("skl", "MEM_LOAD_RETIRED"), "'pmcctl list MEM_LOAD_RETIRED' shows");
	libpfm_is_missing = true;
	assert_holds(on("skl", "UOPS_ISSUED.ANY"), "install libpfm4");
	libpfm_is_missing = false;
}

static const char *loads_libpfm(const char *list)
{
	parsed(list);
	return dlopen("libpfm.so.4", RTLD_LAZY | RTLD_NOLOAD) ? "yes" : "no";
}

static void libpfm_is_loaded_only_for_its_names(void **state)
{
	assert_string_equal("no", ask("skl", loads_libpfm, "TOT_CYC,r1a8,cpu/event=1/,app:x,cs"));
	assert_string_equal("yes", ask("skl", loads_libpfm, "UOPS_ISSUED.ANY"));
}

/* The first listed name that parses to another event, or would put code 0 on an Intel counter. */
static const char *first_bad_name(const char *vendor)
{
	struct pmc_events *all = pmc_events_find(NULL, PMC_FIND_MODEL);
	const struct pmc_event_info *info;

	for (size_t i = 0; (info = pmc_events_get(all, i)); i++) {
		struct pmc_events *one = pmc_events_new();
		char listed[PARSED_SIZE];

		pmc_events_copy(one, all, i);
		describe_events(one, listed);
		pmc_events_free(one);
		if (strcmp(listed, parsed(info->name)))
			return info->name;
		if (!strcmp(vendor, "intel") && info->kind == PMC_KIND_RAW && !info->absent &&
		    !(info->config & PMC_SELECT_EVENT))
			return info->name;
	}
	return pmc_events_count(all) > 100 ? "" : "too few";
}

static void every_listed_name_parses_to_itself(void **state)
{
	static const char *const intel[] = { "core", "nhm", "hsw", "skl", "icx", "spr", "glm" };

	for (size_t i = 0; i < sizeof(intel) / sizeof(intel[0]); i++)
		assert_string_equal("", ask(intel[i], first_bad_name, "intel"));
	assert_string_equal("", ask(K10, first_bad_name, "amd"));
	assert_string_equal("", ask(ZEN4, first_bad_name, "amd"));
}

static const char *parsed_after_terminate(const char *list)
{
	parsed(list);
	((void (*)(void))dlsym(dlopen("libpfm.so.4", RTLD_LAZY), "pfm_terminate"))();
	return parsed(list);
}

static void the_program_may_terminate_libpfm(void **state)
{
	assert_string_equal("r10e", ask("skl", parsed_after_terminate, "UOPS_ISSUED.ANY"));
}

static bool encoders_agree(const char *name)
{
	uint64_t ours = 0, theirs = 0;
	char *full;
	pfm_pmu_encode_arg_t result = {
		.codes = &ours, .count = 1, .fstr = &full, .size = sizeof(result),
	};
	int error = pmc__encode_zen4(&pmc__libpfm.tables[0], name, &result);

	result.codes = &theirs;
	result.fstr = NULL;
	if (error != pmc__libpfm.get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE,
						       &result))
		return false;
	return error || !((ours ^ theirs) & (ALLOWED_BITS | SELECT_USER | SELECT_KERNEL));
}

/* Try each name bare, with modifiers, and with each other unit mask of its event. */
static const char *first_disagreement(const char *unused)
{
	static const char *const endings[] = {
		"", ":u", ":K", ":k=0", ":u=y:k=n", ":c=0x10:i:e", ":c=256", ":c", ":e=2", ":u:u=0",
		":c=1:c=1", ":g", ":nonsense",
	};
	struct pmc_events *all = pmc_events_find(NULL, PMC_FIND_MODEL);
	const struct pmc_event_info *info, *other;
	static char name[PARSED_SIZE];
	size_t tried = 0;

	for (size_t i = 0; (info = pmc_events_get(all, i)); i++) {
		int length = strcspn(info->name, ".");

		if (info->kind != PMC_KIND_RAW)
			continue;
		tried++;
		snprintf(name, sizeof(name), "%.*s", length, info->name);
		if (!encoders_agree(name))
			return name;
		for (size_t j = 0; j < ARRAY_SIZE(endings); j++) {
			snprintf(name, sizeof(name), "%s%s", info->name, endings[j]);
			if (!encoders_agree(name))
				return name;
		}
		for (size_t j = 0; j < i; j++) {
			other = pmc_events_get(all, j);
			if (strncmp(info->name, other->name, length + 1))
				continue;
			snprintf(name, sizeof(name), "%s%s", info->name, other->name + length);
			if (!encoders_agree(name))
				return name;
		}
	}
	return tried > 100 ? "" : "too few";
}

static void zen4s_names_encode_as_in_libpfm(void **state)
{
	assert_string_equal("", ask(ZEN4, first_disagreement, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(enable_interrupt_and_mode_bits_are_taken_out),
		cmocka_unit_test(perfs_own_numbers_are_no_selects),
		cmocka_unit_test(vendors_names_are_not_taken_for_perfs),
		cmocka_unit_test(a_second_msr_gets_its_value),
		cmocka_unit_test(fixed_counters_events_become_presets),
		cmocka_unit_test(event_code_0_is_an_event_on_amd),
		cmocka_unit_test(wrong_codes_are_corrected_by_name),
		cmocka_unit_test(a_fixed_counters_event_with_a_mask_gets_its_general_code),
		cmocka_unit_test(other_threads_and_transactions_are_not_counted),
		cmocka_unit_test(the_choice_of_counter_stays_the_drivers),
		cmocka_unit_test(another_processors_table_is_not_used),
		cmocka_unit_test(mistakes_get_a_way_on),
		cmocka_unit_test(libpfm_is_loaded_only_for_its_names),
		cmocka_unit_test(every_listed_name_parses_to_itself),
		cmocka_unit_test(the_program_may_terminate_libpfm),
		cmocka_unit_test(zen4s_names_encode_as_in_libpfm),
	};

	unsetenv("LIBPFM_FORCE_PMU");
	setenv("PMC_EVENT_DATA", "/no/such/file", true);
	return run_unit_tests(tests);
}
