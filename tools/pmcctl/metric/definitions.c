// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Top-down analysis sorts a core's issue slots by what became of them. Each share is a fraction
 * of "slots". The codes and the formulas are those of Intel's TMA and of AMD's pipeline
 * utilization metrics, but use only counters that one thread can have to itself.
 */
#include <string.h>

#include "metric/definitions.h"

#define MAX_PARTS 5

/* Level 2 splits each share in two. A core defines one half, and the other is what is left. */
static const struct definition halves[] = {
	{ "light_operations", "retiring - heavy_operations" },
	{ "machine_clears", "bad_speculation - branch_mispredicts" },
	{ "fetch_bandwidth", "frontend_bound - fetch_latency" },
	{ "core_bound", "backend_bound - memory_bound" },
	{}
};

/* P-cores up to Skylake */

/* Also for Sunny Cove. */
static const struct definition sandy_bridge_on[] = {
	{ "BR_MISP_RETIRED.ALL_BRANCHES", "rc5" },
	{ "IDQ.MS_UOPS", "r3079" },
	{ "IDQ_UOPS_NOT_DELIVERED.CORE", "r19c" },
	{ "MACHINE_CLEARS.COUNT", "r10401c3" },
	{ "UOPS_ISSUED.ANY", "r10e" },

	{ "branch_mispredicts",
	  "bad_speculation * d_ratio(BR_MISP_RETIRED.ALL_BRANCHES, BR_MISP_RETIRED.ALL_BRANCHES + MACHINE_CLEARS.COUNT)"
	},
	{ "microcode", "retiring * d_ratio(IDQ.MS_UOPS, UOPS_ISSUED.ANY)" },
	{}
};

static const struct definition four_wide[] = {
	{ "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE", "r23c" },
	{ "CPU_CLK_UNHALTED.REF_XCLK", "r13c" },
	{ "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", "r400019c" },
	{ "UOPS_RETIRED.RETIRE_SLOTS", "r2c2" },

	/* A thread has all four slots while its sibling is halted, and otherwise two on average. */
	{ "slots",
	  "4 * cycles if #core_wide else 2 * cycles * (1 + CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE / CPU_CLK_UNHALTED.REF_XCLK)"
	},
	/* The lists halve this event, which counts both threads. Assume that they are alike. */
	{ "INT_MISC.RECOVERY_CYCLES_ANY", "INT_MISC.RECOVERY_CYCLES * (1 if #core_wide else 2)" },

	{ "retiring", "UOPS_RETIRED.RETIRE_SLOTS / slots" },
	{ "bad_speculation",
	  "(UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS + 4 * INT_MISC.RECOVERY_CYCLES) / slots" },
	{ "frontend_bound", "IDQ_UOPS_NOT_DELIVERED.CORE / slots" },
	{ "backend_bound", "1 - retiring - bad_speculation - frontend_bound" },
	{ "fetch_latency", "4 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE / slots" },
	{}
};

/* What holds from Sandy Bridge to Broadwell, unless one of the next two tables differs. */
static const struct definition ivy_bridge[] = {
	{ "CYCLE_ACTIVITY.CYCLES_NO_EXECUTE", "r40004a3" },
	{ "CYCLE_ACTIVITY.STALLS_LDM_PENDING", "r60006a3" },
	{ "INT_MISC.RECOVERY_CYCLES", "r100030d" },
	{ "RESOURCE_STALLS.SB", "r8a2" },
	{ "RS_EVENTS.EMPTY_CYCLES", "r15e" },
	{ "UOPS_EXECUTED.CYCLES_GE_1_UOP_EXEC", "r10001b1" },
	{ "UOPS_EXECUTED.CYCLES_GE_2_UOPS_EXEC", "r20001b1" },
	{ "UOPS_EXECUTED.CYCLES_GE_3_UOPS_EXEC", "r30001b1" },

	{ "stalls", "min(cycles, CYCLE_ACTIVITY.CYCLES_NO_EXECUTE)" },
	{ "load_stalls", "min(cycles, CYCLE_ACTIVITY.STALLS_LDM_PENDING)" },
	{ "high_ipc", "instructions / cycles > 1.8" },
	{ "few_executed",
	  "UOPS_EXECUTED.CYCLES_GE_1_UOP_EXEC - (UOPS_EXECUTED.CYCLES_GE_3_UOPS_EXEC if high_ipc else UOPS_EXECUTED.CYCLES_GE_2_UOPS_EXEC)"
	},
	{ "starved", "RS_EVENTS.EMPTY_CYCLES if fetch_latency > 0.1 else 0" },

	{ "heavy_operations", "microcode" },
	{ "memory_bound",
	  "backend_bound * d_ratio(load_stalls + RESOURCE_STALLS.SB, stalls + few_executed - starved + RESOURCE_STALLS.SB)"
	},
	{}
};

static const struct definition sandy_bridge[] = {
	{ "CYCLE_ACTIVITY.CYCLES_NO_DISPATCH", "r40004a3" },
	{ "CYCLE_ACTIVITY.STALLS_L1D_PENDING", "r60006a3" },
	{ "UOPS_DISPATCHED.THREAD:c1", "r10001b1" },
	{ "UOPS_DISPATCHED.THREAD:c2", "r20001b1" },
	{ "UOPS_DISPATCHED.THREAD:c3", "r30001b1" },

	{ "stalls", "min(cycles, CYCLE_ACTIVITY.CYCLES_NO_DISPATCH)" },
	{ "load_stalls", "min(cycles, CYCLE_ACTIVITY.STALLS_L1D_PENDING)" },
	{ "few_executed",
	  "UOPS_DISPATCHED.THREAD:c1 - (UOPS_DISPATCHED.THREAD:c3 if high_ipc else UOPS_DISPATCHED.THREAD:c2)"
	},
	{}
};

/* Haswell counts executed operations only for the whole core. */
static const struct definition haswell[] = {
	{ "UOPS_EXECUTED.CORE:c1", "r10002b1" },
	{ "UOPS_EXECUTED.CORE:c2", "r20002b1" },
	{ "UOPS_EXECUTED.CORE:c3", "r30002b1" },

	{ "few_executed",
	  "(UOPS_EXECUTED.CORE:c1 - (UOPS_EXECUTED.CORE:c3 if high_ipc else UOPS_EXECUTED.CORE:c2)) / (1 if #core_wide else 2)"
	},
	{}
};

/* Also for Sunny Cove. */
static const struct definition skylake[] = {
	{ "CYCLE_ACTIVITY.STALLS_MEM_ANY", "r140014a3" },
	{ "CYCLE_ACTIVITY.STALLS_TOTAL", "r40004a3" },
	{ "EXE_ACTIVITY.1_PORTS_UTIL", "r2a6" },
	{ "EXE_ACTIVITY.2_PORTS_UTIL", "r4a6" },
	{ "EXE_ACTIVITY.BOUND_ON_STORES", "r40a6" },
	{ "INT_MISC.RECOVERY_CYCLES", "r10d" },
	{ "UOPS_RETIRED.MACRO_FUSED", "r4c2" },

	{ "heavy_operations",
	  "(UOPS_RETIRED.RETIRE_SLOTS + UOPS_RETIRED.MACRO_FUSED - instructions) / slots" },
	{ "memory_bound",
	  "backend_bound * d_ratio(CYCLE_ACTIVITY.STALLS_MEM_ANY + EXE_ACTIVITY.BOUND_ON_STORES, CYCLE_ACTIVITY.STALLS_TOTAL + EXE_ACTIVITY.1_PORTS_UTIL + retiring * EXE_ACTIVITY.2_PORTS_UTIL + EXE_ACTIVITY.BOUND_ON_STORES)"
	},
	{}
};

/* P-cores from Ice Lake on */

/*
 * perf reads its topdown-* events from the register PERF_METRICS, which pmc does not drive. These
 * are the same numbers of slots from ordinary counters, for the lists' formulas as well as ours.
 */
static const struct definition coves[] = {
	{ "IDQ_UOPS_NOT_DELIVERED.CORE", "r19c" },
	{ "TOPDOWN.BACKEND_BOUND_SLOTS", "r2a4" },
	{ "UOPS_RETIRED.SLOTS", "r2c2" },
	/* The driver takes fixed counter 3 for this, and a general one where there is none. */
	{ "slots", "r400" },

	{ "TOPDOWN.SLOTS", "slots" },
	{ "topdown-retiring", "UOPS_RETIRED.SLOTS" },
	{ "topdown-fe-bound", "IDQ_UOPS_NOT_DELIVERED.CORE" },
	{ "topdown-be-bound", "TOPDOWN.BACKEND_BOUND_SLOTS" },
	{ "topdown-bad-spec",
	  "slots - topdown\\-retiring - topdown\\-fe\\-bound - topdown\\-be\\-bound" },

	{ "retiring", "topdown\\-retiring / slots" },
	{ "bad_speculation", "1 - retiring - frontend_bound - backend_bound" },
	{ "frontend_bound", "(topdown\\-fe\\-bound - dropped) / slots" },
	{ "backend_bound", "topdown\\-be\\-bound / slots" },
	{}
};

static const struct definition sunny_cove[] = {
	{ "EXE_ACTIVITY.BOUND_ON_STORES", "r20040a6" },
	{ "IDQ.MITE_UOPS", "r479" },
	{ "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", "r500019c" },
	{ "INT_MISC.CLEARS_COUNT", "r104010d" },
	{ "INT_MISC.UOP_DROPPING", "r100d" },
	{ "UOPS_DECODED.DEC0", "r156" },
	{ "UOPS_DECODED.DEC0:c1", "r1000156" },

	{ "dropped", "INT_MISC.UOP_DROPPING" },
	{ "backend_bound", "(topdown\\-be\\-bound + 5 * INT_MISC.CLEARS_COUNT) / slots" },
	{ "heavy_operations",
	  "microcode + retiring * d_ratio(UOPS_DECODED.DEC0 - UOPS_DECODED.DEC0:c1, IDQ.MITE_UOPS)"
	},
	{ "fetch_latency",
	  "(5 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE - dropped) / slots" },
	{}
};

static const struct definition golden_cove[] = {
	{ "IDQ_BUBBLES.CORE", "r19c" },
	{ "IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE", "r600019c" },
	{ "INT_MISC.UOP_DROPPING", "r10ad" },
	{ "TOPDOWN.BR_MISPREDICT_SLOTS", "r8a4" },
	{ "TOPDOWN.MEMORY_BOUND_SLOTS", "r10a4" },
	{ "UOPS_RETIRED.HEAVY", "r1c2" },

	{ "dropped", "INT_MISC.UOP_DROPPING" },
	{ "topdown-fe-bound", "IDQ_BUBBLES.CORE" },
	{ "topdown-heavy-ops", "UOPS_RETIRED.HEAVY" },
	{ "topdown-br-mispredict", "TOPDOWN.BR_MISPREDICT_SLOTS" },
	{ "topdown-fetch-lat", "6 * IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE" },
	{ "topdown-mem-bound", "TOPDOWN.MEMORY_BOUND_SLOTS" },

	{ "heavy_operations", "topdown\\-heavy\\-ops / slots" },
	{ "branch_mispredicts", "topdown\\-br\\-mispredict / slots" },
	{ "fetch_latency", "(topdown\\-fetch\\-lat - dropped) / slots" },
	{ "memory_bound", "topdown\\-mem\\-bound / slots" },
	{}
};

static const struct definition lion_cove[] = {
	{ "IDQ_BUBBLES.FETCH_LATENCY", "r49c" },

	{ "dropped", "0" },
	{ "topdown-fetch-lat", "slots * IDQ_BUBBLES.FETCH_LATENCY / cycles" },
	{}
};

/* E-cores */

static const struct definition goldmont[] = {
	{ "ISSUE_SLOTS_NOT_CONSUMED.RECOVERY", "r2ca" },
	{ "ISSUE_SLOTS_NOT_CONSUMED.RESOURCE_FULL", "r1ca" },
	{ "UOPS_ISSUED.ANY", "re" },
	{ "UOPS_NOT_DELIVERED.ANY", "r9c" },
	{ "UOPS_RETIRED.ANY", "rc2" },

	{ "slots", "3 * cycles" },
	{ "retiring", "UOPS_RETIRED.ANY / slots" },
	{ "bad_speculation",
	  "(UOPS_ISSUED.ANY - UOPS_RETIRED.ANY + ISSUE_SLOTS_NOT_CONSUMED.RECOVERY) / slots" },
	{ "frontend_bound", "UOPS_NOT_DELIVERED.ANY / slots" },
	{ "backend_bound", "ISSUE_SLOTS_NOT_CONSUMED.RESOURCE_FULL / slots" },
	{}
};

static const struct definition goldmont_plus[] = {
	{ "slots", "4 * cycles" },
	{}
};

/* These cannot tell memory from the other resources that the back end runs out of. */
static const struct definition tremont[] = {
	{ "TOPDOWN_BAD_SPECULATION.ALL", "r673" },
	{ "TOPDOWN_BAD_SPECULATION.MISPREDICT", "r473" },
	{ "TOPDOWN_BE_BOUND.ALL", "r74" },
	{ "TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS", "r174" },
	{ "TOPDOWN_FE_BOUND.ALL", "r71" },
	{ "TOPDOWN_RETIRING.ALL", "rc2" },

	{ "slots", "4 * cycles" },
	{ "retiring", "TOPDOWN_RETIRING.ALL / slots" },
	{ "bad_speculation", "TOPDOWN_BAD_SPECULATION.ALL / slots" },
	{ "frontend_bound", "TOPDOWN_FE_BOUND.ALL / slots" },
	{ "backend_bound", "TOPDOWN_BE_BOUND.ALL / slots" },
	{ "branch_mispredicts", "TOPDOWN_BAD_SPECULATION.MISPREDICT / slots" },
	{ "core_bound", "TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS / slots" },
	{ "resource_bound", "backend_bound - core_bound" },
	{}
};

static const struct definition gracemont[] = {
	{ "TOPDOWN_FE_BOUND.FRONTEND_LATENCY", "r7271" },

	{ "slots", "5 * cycles" },
	{ "bad_speculation", "1 - retiring - frontend_bound - backend_bound" },
	{ "fetch_latency", "TOPDOWN_FE_BOUND.FRONTEND_LATENCY / slots" },
	{}
};

static const struct definition crestmont[] = {
	{ "TOPDOWN_BAD_SPECULATION.ALL_P", "r73" },
	{ "TOPDOWN_BE_BOUND.ALL_P", "r74" },
	{ "TOPDOWN_FE_BOUND.ALL_P", "r71" },
	{ "TOPDOWN_RETIRING.ALL_P", "r72" },

	/* From Skymont on, the lists mean fixed counters 4 to 6 by these names. */
	{ "TOPDOWN_BAD_SPECULATION.ALL", "TOPDOWN_BAD_SPECULATION.ALL_P" },
	{ "TOPDOWN_BE_BOUND.ALL", "TOPDOWN_BE_BOUND.ALL_P" },
	{ "TOPDOWN_FE_BOUND.ALL", "TOPDOWN_FE_BOUND.ALL_P" },
	{ "TOPDOWN_RETIRING.ALL", "TOPDOWN_RETIRING.ALL_P" },

	{ "slots", "6 * cycles" },
	{ "bad_speculation", "TOPDOWN_BAD_SPECULATION.ALL / slots" },
	{}
};

static const struct definition skymont[] = {
	{ "TOPDOWN_BE_BOUND.ALL_P", "r2a4" },
	{ "TOPDOWN_FE_BOUND.ALL_P", "r19c" },
	{ "TOPDOWN_RETIRING.ALL_P", "r2c2" },

	{ "slots", "8 * cycles" },
	{}
};

static const struct definition darkmont[] = {
	{ "slots",
	  "TOPDOWN_RETIRING.ALL + TOPDOWN_BAD_SPECULATION.ALL + TOPDOWN_FE_BOUND.ALL + TOPDOWN_BE_BOUND.ALL"
	},
	{}
};

/* AMD */

static const struct definition zen4[] = {
	{ "de_no_dispatch_per_slot.backend_stalls", "r100001ea0" },
	{ "de_no_dispatch_per_slot.no_ops_from_frontend", "r1000001a0" },
	{ "de_no_dispatch_per_slot.no_ops_from_frontend:c6", "r1060001a0" },
	{ "de_no_dispatch_per_slot.smt_contention", "r1000060a0" },
	{ "de_src_op_disp.all", "r7aa" },
	{ "ex_no_retire.load_not_complete", "ra2d6" },
	{ "ex_no_retire.not_complete", "r2d6" },
	{ "ex_ret_brn_misp", "rc3" },
	{ "ex_ret_ops", "rc1" },
	{ "ex_ret_ucode_ops", "r1000000c2" },
	{ "resyncs_or_nc_redirects", "r96" },

	{ "slots", "6 * cycles" },
	{ "restarts", "resyncs_or_nc_redirects" },
	{ "retiring", "ex_ret_ops / slots" },
	{ "bad_speculation", "(de_src_op_disp.all - ex_ret_ops) / slots" },
	{ "frontend_bound", "de_no_dispatch_per_slot.no_ops_from_frontend / slots" },
	{ "backend_bound", "de_no_dispatch_per_slot.backend_stalls / slots" },
	{ "smt_contention", "de_no_dispatch_per_slot.smt_contention / slots" },
	{ "heavy_operations", "ex_ret_ucode_ops / slots" },
	{ "branch_mispredicts",
	  "bad_speculation * d_ratio(ex_ret_brn_misp, ex_ret_brn_misp + restarts)" },
	{ "fetch_latency", "de_no_dispatch_per_slot.no_ops_from_frontend:c6 / cycles" },
	{ "memory_bound",
	  "backend_bound * d_ratio(ex_no_retire.load_not_complete, ex_no_retire.not_complete)" },
	{}
};

static const struct definition zen5[] = {
	{ "bp_redirects.resync", "r19f" },
	{ "de_no_dispatch_per_slot.no_ops_from_frontend:c8", "r1080001a0" },

	{ "slots", "8 * cycles" },
	{ "restarts", "bp_redirects.resync" },
	{ "fetch_latency", "de_no_dispatch_per_slot.no_ops_from_frontend:c8 / cycles" },
	{}
};

static const struct definition zen6[] = {
	{ "bp_fe_redir.resync", "r19f" },

	{ "restarts", "bp_fe_redir.resync" },
	{}
};

/* A name means what the first of the parts says. */
static const struct {
	const char *core;
	const struct definition *parts[MAX_PARTS];
} breakdowns[] = {
	{ "Sandy Bridge", { sandy_bridge, ivy_bridge, four_wide, sandy_bridge_on } },
	{ "Ivy Bridge", { ivy_bridge, four_wide, sandy_bridge_on } },
	{ "Haswell", { haswell, ivy_bridge, four_wide, sandy_bridge_on } },
	{ "Broadwell", { ivy_bridge, four_wide, sandy_bridge_on } },
	{ "Skylake", { skylake, four_wide, sandy_bridge_on } },
	{ "Sunny Cove", { sunny_cove, coves, skylake, sandy_bridge_on } },
	{ "Golden Cove", { golden_cove, coves } },
	{ "Redwood Cove", { golden_cove, coves } },
	{ "Lion Cove", { lion_cove, golden_cove, coves } },
	{ "Cougar Cove", { lion_cove, golden_cove, coves } },
	{ "Goldmont", { goldmont } },
	{ "Goldmont Plus", { goldmont_plus, goldmont } },
	{ "Tremont", { tremont } },
	{ "Gracemont", { gracemont, tremont } },
	{ "Crestmont", { crestmont, gracemont, tremont } },
	{ "Skymont", { skymont, crestmont, gracemont, tremont } },
	{ "Darkmont", { darkmont, skymont, crestmont, gracemont, tremont } },
	{ "Zen 4", { zen4 } },
	{ "Zen 5", { zen5, zen4 } },
	{ "Zen 6", { zen6, zen5, zen4 } },
};

static const struct definition *find_in(const struct definition *part, const char *name)
{
	for (; part && part->name; part++)
		if (!strcasecmp(part->name, name))
			return part;
	return NULL;
}

const struct definition *find_definition(const char *core, const char *name)
{
	const struct definition *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(breakdowns); i++) {
		if (strcmp(breakdowns[i].core, core))
			continue;
		for (size_t part = 0; part < MAX_PARTS && !found; part++)
			found = find_in(breakdowns[i].parts[part], name);
		return found ?: find_in(halves, name);
	}
	return NULL;
}

bool defines_event(const struct definition *definition)
{
	const char *text = definition->text;

	return *text == 'r' && !text[1 + strspn(text + 1, "0123456789abcdef")];
}
