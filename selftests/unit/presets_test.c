// SPDX-License-Identifier: GPL-2.0-only
/* The presets' names, and their selects against libpfm4's tables, by the vendors' names. */
#include <linux/kernel.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "chips.h"
#include "unit.h"

static const struct {
	const char *pmu, *chip;
} chips[] = {
	{ "core", "core2-penryn" }, { "atom", "atom-diamondville" },
	{ "slm", "atom-silvermont" }, { "glm", "atom-goldmont" }, { "tmt", "lakefield-e" },
	{ "nhm", "nehalem-lynnfield" }, { "wsm", "westmere-gulftown" },
	{ "snb", "sandybridge-4gp" }, { "ivb", "ivybridge" }, { "hsw", "haswell" },
	{ "bdw", "broadwell" }, { "skl", "skylake-tfa" }, { "icl", "icelake-sp" },
	{ "spr", "sapphirerapids" },
	{ "amd64_k8_revg", "k8-clawhammer" }, { "amd64_fam10h_shanghai", "k10-deneb" },
	{ "amd64_fam15h_interlagos", "bulldozer-zambezi" }, { "amd64_fam16h", "jaguar-kabini" },
	{ "amd64_fam17h_zen1", "zen1" }, { "amd64_fam17h_zen2", "zen2-matisse" },
	{ "amd64_fam19h_zen3", "zen3-vermeer" }, { "amd64_fam19h_zen4", "zen4-raphael" },
};

/* @pmus holds a word from the name of each PMU that the row is for. */
static const struct meaning {
	const char *preset, *pmus, *event;
} meanings[] = {
	{ "branches-taken", "core atom", "BR_INST_RETIRED:TAKEN" },
	{ "branches-taken", "slm glm", "BR_INST_RETIRED:ALL_TAKEN_BRANCHES" },
	{ "branches-taken", "snb ivb hsw bdw skl icl spr", "BR_INST_RETIRED:NEAR_TAKEN" },
	{ "branches-taken", "amd64", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS" },
	{ "branches-not-taken", "core atom", "BR_INST_RETIRED:PRED_NOT_TAKEN:MISPRED_NOT_TAKEN" },
	{ "branches-not-taken", "snb ivb hsw bdw skl", "BR_INST_RETIRED:NOT_TAKEN" },
	{ "branches-not-taken", "icl spr", "BR_INST_RETIRED:COND_NTAKEN" },
	{ "branch-misses-taken", "core atom", "BR_INST_RETIRED:MISPRED_TAKEN" },
	{ "branch-misses-taken", "snb", "BR_MISP_RETIRED:TAKEN" },
	{ "branch-misses-taken", "ivb hsw bdw skl icl spr", "BR_MISP_RETIRED:NEAR_TAKEN" },
	{ "branch-misses-taken", "amd64", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED" },
	{ "branch-misses-not-taken", "core atom", "BR_INST_RETIRED:MISPRED_NOT_TAKEN" },
	{ "branch-misses-not-taken", "snb", "BR_MISP_RETIRED:NOT_TAKEN" },
	{ "branch-misses-not-taken", "icl spr", "BR_MISP_RETIRED:COND_NTAKEN" },
	{ "instructions", "amd64", "RETIRED_INSTRUCTIONS" },
	{ "branches", "amd64", "RETIRED_BRANCH_INSTRUCTIONS" },
	{ "ref-cycles", "zen4", "P0_FREQ_CYCLES_NOT_IN_HALT" },
	{ "stalled-cycles-frontend", "snb ivb", "UOPS_ISSUED:STALL_CYCLES" },
	{ "stalled-cycles-frontend", "k8 10h 15h", "DECODER_EMPTY" },
	{ "stalled-cycles-frontend", "zen1", "INSTRUCTION_PIPE_STALL:IC_STALL_DQ_EMPTY" },
	{ "stalled-cycles-frontend", "zen2 zen3", "UOPS_QUEUE_EMPTY" },
	{ "stalled-cycles-frontend", "zen4", "OPS_QUEUE_EMPTY" },
	{ "stalled-cycles-backend", "snb", "UOPS_EXECUTED:STALL_CYCLES" },
	{ "stalled-cycles-backend", "k8 10h 15h", "DISPATCH_STALLS" },
	{ "fp-instructions", "k8 10h 16h", "RETIRED_MMX_AND_FP_INSTRUCTIONS:ALL" },
	{ "fp-instructions", "15h", "RETIRED_MMX_FP_INSTRUCTIONS:ALL" },
	{ "fp-instructions", "zen", "RETIRED_MMX_FP_INSTRUCTIONS:SSE_INSTR:MMX_INSTR:X87_INSTR" },
	{ "dTLB-load-misses", "core", "DTLB_MISSES:MISS_LD" },
	{ "dTLB-load-misses", "atom", "DATA_TLB_MISSES:DTLB_MISS_LD" },
	{ "dTLB-load-misses", "slm", "PAGE_WALKS:D_SIDE_WALKS" },
	{ "dTLB-load-misses", "nhm wsm snb ivb hsw bdw skl icl spr",
	  "DTLB_LOAD_MISSES:WALK_COMPLETED" },
	{ "dTLB-load-misses", "k8 10h", "L1_DTLB_AND_L2_DTLB_MISS" },
	{ "dTLB-load-misses", "15h", "UNIFIED_TLB_MISS:4K_DATA:2M_DATA:1GB_DATA" },
	{ "dTLB-load-misses", "16h", "DTLB_MISS:LOADS_L2TLB" },
	{ "iTLB-load-misses", "core atom", "ITLB:MISSES" },
	{ "iTLB-load-misses", "slm", "PAGE_WALKS:I_SIDE_WALKS" },
	{ "iTLB-load-misses", "glm", "ITLB:MISS" },
	{ "iTLB-load-misses", "nhm wsm snb ivb hsw bdw skl icl spr", "ITLB_MISSES:WALK_COMPLETED" },
	{ "iTLB-load-misses", "k8 10h 15h", "L1_ITLB_MISS_AND_L2_ITLB_MISS" },
	{ "iTLB-load-misses", "16h", "ITLB_MISS" },
	{ "iTLB-load-misses", "zen4", "L1_ITLB_MISS_L2_ITLB_MISS:COALESCED4K:IF1G:IF2M:IF4K" },
	{ "L1-dcache-loads", "core", "L1D_CACHE_LD:MESI" },
	{ "L1-dcache-loads", "nhm wsm", "MEM_INST_RETIRED:LOADS" },
	{ "L1-dcache-loads", "glm tmt snb ivb hsw bdw", "MEM_UOPS_RETIRED:ALL_LOADS" },
	{ "L1-dcache-loads", "skl icl spr", "MEM_INST_RETIRED:ALL_LOADS" },
	{ "L1-dcache-loads", "k8 10h 15h 16h zen1", "DATA_CACHE_ACCESSES" },
	{ "L1-dcache-load-misses", "core", "L1D_CACHE_LD:I_STATE" },
	{ "L1-dcache-load-misses", "glm tmt", "MEM_LOAD_UOPS_RETIRED:L1_MISS" },
	{ "L1-dcache-load-misses", "nhm wsm", "L1D:REPL" },
	{ "L1-dcache-load-misses", "snb ivb hsw bdw skl icl", "L1D:REPLACEMENT" },
	{ "L1-dcache-load-misses", "spr", "L2_RQSTS:ALL_DEMAND_DATA_RD" },
	{ "L1-dcache-load-misses", "k8 10h 16h", "DATA_CACHE_MISSES" },
	{ "L1-dcache-stores", "core", "L1D_CACHE_ST:MESI" },
	{ "L1-dcache-stores", "nhm wsm", "MEM_INST_RETIRED:STORES" },
	{ "L1-dcache-stores", "glm tmt snb ivb hsw bdw", "MEM_UOPS_RETIRED:ALL_STORES" },
	{ "L1-dcache-stores", "skl icl spr", "MEM_INST_RETIRED:ALL_STORES" },
	{ "L1-icache-load-misses", "core", "L1I_MISSES" },
	{ "L1-icache-load-misses", "nhm wsm", "L1I:MISSES" },
	{ "L1-icache-load-misses", "atom slm glm tmt snb ivb hsw bdw", "ICACHE:MISSES" },
	{ "L1-icache-load-misses", "skl icl", "ICACHE_64B:IFTAG_MISS" },
	{ "L1-icache-load-misses", "spr", "L2_RQSTS:ALL_CODE_RD" },
	{ "L1-icache-load-misses", "k8 10h 15h 16h", "INSTRUCTION_CACHE_MISSES" },
};

static void names_are_in_abi_order(void **state)
{
	static const char *const names[] = {
		"cycles", "instructions", "cache-references", "cache-misses", "branches",
		"branch-misses", "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend",
		"ref-cycles", "branches-taken", "branches-not-taken", "branch-misses-taken",
		"branch-misses-not-taken", "fp-instructions", "dTLB-load-misses",
		"iTLB-load-misses", "tlb-misses", "L1-dcache-loads", "L1-dcache-load-misses",
		"L1-dcache-stores", "L1-icache-load-misses", "L1-dcache-store-misses",
		"L1-dcache-prefetches", "L1-dcache-prefetch-misses", "L1-icache-loads",
		"L1-icache-prefetches", "LLC-loads", "LLC-load-misses", "LLC-stores",
		"LLC-store-misses", "LLC-prefetches", "LLC-prefetch-misses", "dTLB-loads",
		"dTLB-stores", "dTLB-store-misses", "iTLB-loads", "node-loads", "node-load-misses",
		"node-stores", "node-store-misses", "node-prefetches", "node-prefetch-misses",
	};
	unsigned int preset;

	for (preset = 0; preset < ARRAY_SIZE(names); preset++)
		assert_string_equal(pmc_preset_name(preset), names[preset]);
	assert_null(pmc_preset_name(preset));
}

static u64 our_select(const char *chip, const char *preset)
{
	struct pmc_event event = { .kind = PMC_KIND_PRESET };
	struct pmc_pmu pmu = detect_known(chip);
	struct pmc_encoding encoding;

	while (strcmp(pmc_preset_name(event.config), preset))
		event.config++;
	pmc_encode(&pmu, &event, PMC_EVENT_USER, false, &encoding);
	return encoding.terms[0].select[0];
}

static u64 libpfm_select(const char *pmu, const char *event)
{
	pfm_pmu_encode_arg_t arg = { .size = sizeof(arg) };
	char name[128];
	int error;
	u64 code;

	snprintf(name, sizeof(name), "%s::%s", pmu, event);
	error = pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &arg);
	if (error)
		fail_msg("%s: %s", name, pfm_strerror(error));
	code = arg.codes[0];
	free(arg.codes);

	/* libpfm4 asks for an interrupt on overflow. */
	return code & ~BIT_ULL(20);
}

static void check_meaning(const struct meaning *meaning, const char *word)
{
	size_t n, compared = 0;

	for (n = 0; n < ARRAY_SIZE(chips); n++) {
		u64 ours, theirs;

		if (!strstr(chips[n].pmu, word))
			continue;
		ours = our_select(chips[n].chip, meaning->preset);
		theirs = libpfm_select(chips[n].pmu, meaning->event);
		if (ours != theirs)
			fail_msg("%s on %s is %#llx, but %s is %#llx", meaning->preset,
				 chips[n].chip, ours, meaning->event, theirs);
		compared++;
	}
	assert_true(compared);
}

static void selects_agree_with_libpfm(void **state)
{
	const struct meaning *meaning;
	char words[64], *rest;

	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	assert_int_equal(pfm_initialize(), PFM_SUCCESS);
	for (meaning = meanings; meaning < meanings + ARRAY_SIZE(meanings); meaning++) {
		snprintf(words, sizeof(words), "%s", meaning->pmus);
		for (rest = words; rest;)
			check_meaning(meaning, strsep(&rest, " "));
	}
	pfm_terminate();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_in_abi_order),
		cmocka_unit_test(selects_agree_with_libpfm),
	};

	return run_unit_tests(tests);
}
