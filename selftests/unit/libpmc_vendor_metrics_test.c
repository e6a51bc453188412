// SPDX-License-Identifier: GPL-2.0-only
/* The metrics of every list in the event data, and the built-in shares against them. */
#include "metric/vendor.h"
#include "metric_machine.h"

#define HYBRID(...)	.types = { __VA_ARGS__ }

/* One processor for each list that has metrics. */
static const struct cpu cpus[] = {
	{ "sandybridge", INTEL, 6, 0x2a },	{ "jaketown", INTEL, 6, 0x2d },
	{ "ivybridge", INTEL, 6, 0x3a },	{ "ivytown", INTEL, 6, 0x3e },
	{ "haswell", INTEL, 6, 0x3c },		{ "haswellx", INTEL, 6, 0x3f },
	{ "broadwell", INTEL, 6, 0x3d },	{ "broadwellx", INTEL, 6, 0x4f },
	{ "broadwellde", INTEL, 6, 0x56 },	{ "skylake", INTEL, 6, 0x5e },
	{ "skylakex", INTEL, 6, 0x55, 4 },	{ "cascadelakex", INTEL, 6, 0x55, 7 },
	{ "icelake", INTEL, 6, 0x7e },		{ "icelakex", INTEL, 6, 0x6a },
	{ "tigerlake", INTEL, 6, 0x8c },	{ "rocketlake", INTEL, 6, 0xa7 },
	{ "sapphirerapids", INTEL, 6, 0x8f },	{ "emeraldrapids", INTEL, 6, 0xcf },
	{ "graniterapids", INTEL, 6, 0xad },	{ "elkhartlake", INTEL, 6, 0x96 },
	{ "snowridgex", INTEL, 6, 0x86 },	{ "alderlaken", INTEL, 6, 0xbe },
	{ "sierraforest", INTEL, 6, 0xaf },	{ "grandridge", INTEL, 6, 0xb6 },
	{ "clearwaterforest", INTEL, 6, 0xdd },
	{ "alderlake", INTEL, 6, 0x97, HYBRID(P_TYPE(1), E_TYPE(1)) },
	{ "meteorlake", INTEL, 6, 0xaa, HYBRID(P_TYPE(2), E_TYPE(2)) },
	{ "lunarlake", INTEL, 6, 0xbd, HYBRID(P_TYPE(3), E_TYPE(3)) },
	{ "arrowlake", INTEL, 6, 0xc5, HYBRID(P_TYPE(3), E_TYPE(3), E_TYPE(2)) },
	{ "amdzen1", AMD, 0x17, 0x01 },		{ "amdzen2", AMD, 0x17, 0x71 },
	{ "amdzen3", AMD, 0x19, 0x21 },		{ "amdzen4", AMD, 0x19, 0x61 },
	{ "amdzen5", AMD, 0x1a, 0x44 },		{ "amdzen6", AMD, 0x1a, 0x50 },
};

/* What the lists call the shares, in the order of shares[]. Zen 4 has other words than Zen 5. */
static const char *const listed_names[][4] = {
	{ "tma_retiring", "retiring" },
	{ "tma_light_operations", "retiring_fastpath", "retiring_from_fastpath" },
	{ "tma_heavy_operations", "retiring_microcode", "retiring_from_microcode" },
	{ "tma_bad_speculation", "bad_speculation" },
	{ "tma_branch_mispredicts", "bad_speculation_mispredicts",
	  "bad_speculation_from_mispredicts" },
	{ "tma_machine_clears", "bad_speculation_pipeline_restarts",
	  "bad_speculation_from_pipeline_restarts" },
	{ "tma_frontend_bound", "frontend_bound" },
	{ "tma_fetch_latency", "tma_ifetch_latency", "frontend_bound_latency",
	  "frontend_bound_by_latency" },
	{ "tma_fetch_bandwidth", "frontend_bound_bandwidth", "frontend_bound_by_bandwidth" },
	{ "tma_backend_bound", "backend_bound" },
	{ "tma_memory_bound", "backend_bound_memory", "backend_bound_by_memory" },
	{ "tma_resource_bound" },
	{ "tma_core_bound", "backend_bound_cpu", "backend_bound_by_cpu" },
	{ "smt_contention" },
};

static uint64_t seed;

/* Each select has a count of its own, so that a wrong code changes the answer. */
static double count_of(uint64_t select)
{
	double fraction = mix(mix(seed, select), 1) % 1000000 / 1e6;

	if (select == 0x400 || select == 0x1a4)
		return 6e6;
	if (select == 0x3c || select == 0x76)
		return 1e6;
	/* The bubbles' counter masks, which count cycles. */
	if (select >> 24 & 0xff)
		return 1e4 + 2e5 * fraction;
	return (select == 0xc0 ? 3e6 : 9e5) * fraction + 1e3;
}

struct tally {
	size_t all, valued, beyond_core, any_thread, pebs, other;
};

static struct tally tally_metrics(void)
{
	const struct pmc_metric_info *info;
	struct tally tally = {};

	while ((info = pmc_vendor_metric(tally.all))) {
		struct metric metric = vendor_metric(info);
		unsigned int reason = formula_absence(&metric.formula);

		tally.all++;
		demand(reason != PMC_REASON_SYNTAX, "%s does not parse", metric.name);
		if (reason == REASON_NOT_CORE_EVENT)
			tally.beyond_core++;
		else if (reason == PMC_REASON_NOT_PER_CORE)
			tally.any_thread++;
		else if (reason == REASON_NEEDS_PEBS)
			tally.pebs++;
		else if (reason)
			tally.other++;
		else
			tally.valued++;
		formula_free(&metric.formula);
	}
	return tally;
}

static void print_tally(const struct cpu *cpu, struct tally tally)
{
	printf("# %s%s: %zu metrics, %zu available; %zu uncore, %zu shared, %zu PEBS, %zu other\n",
	       cpu->name, cpu->smt ? " with SMT" : "", tally.all, tally.valued, tally.beyond_core,
	       tally.any_thread, tally.pebs, tally.other);
}

static void check_parsing(const void *cpu)
{
	struct tally tally = tally_metrics();

	print_tally(cpu, tally);
	demand(tally.all, "there are no metrics: %s", pmc_event_data_advice());
}

static void every_metric_of_every_list_parses(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
		run_on(&cpus[i], check_parsing, &cpus[i]);
}

struct reach {
	struct cpu cpu;
	size_t least;
};

static void check_reach(const void *argument)
{
	const struct reach *reach = argument;
	const struct pmc_metric_info *info;
	size_t valued = 0;

	for (size_t i = 0; (info = pmc_vendor_metric(i)); i++) {
		struct count count = evaluate(vendor_metric(info), count_of);

		valued += has_value(&count);
	}
	printf("# %s: %zu metrics have a value\n", reach->cpu.name, valued);
	demand(valued >= reach->least, "only %zu metrics have a value", valued);
}

static void most_metrics_have_a_value(void **state)
{
	static const struct reach reaches[] = {
		{ { "Skylake", INTEL, 6, 0x5e }, 196 },
		{ { "Skylake with SMT", INTEL, 6, 0x5e, .smt = true }, 124 },
		{ { "Sapphire Rapids", INTEL, 6, 0x8f, .smt = true }, 227 },
		{ { "Emerald Rapids", INTEL, 6, 0xcf, .smt = true }, 227 },
		{ { "Zen 4", AMD, 0x19, 0x61 }, 48 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(reaches); i++)
		run_on(&reaches[i].cpu, check_reach, &reaches[i]);
}

static const struct pmc_metric_info *find_listed(const struct core *core, size_t share)
{
	const struct pmc_metric_info *info;

	for (size_t i = 0; (info = pmc_vendor_metric(i)); i++)
		for (size_t n = 0; n < ARRAY_SIZE(*listed_names) && listed_names[share][n]; n++)
			if (!strcmp(vendor_name(info), core_qualify(core, listed_names[share][n])))
				return info;
	return NULL;
}

/* A list has these from events of their own, and we as what is left of their parent. */
static bool is_derived_otherwise(const struct core *core, const struct share *share)
{
	if (strstr(core->name, "mont"))
		return !strcmp(share->name, "machine-clears");
	return false;
}

static void compare_share(const struct core *core, size_t share)
{
	const struct pmc_metric_info *info = find_listed(core, share);

	if (!info || is_derived_otherwise(core, &shares[share]))
		return;
	for (seed = 0; seed < 6; seed++) {
		struct count listed = evaluate(vendor_metric(info), count_of);
		struct count ours = evaluate(share_metric(&shares[share], core), count_of);

		demand(has_value(&listed) && has_value(&ours) && listed.marks == ours.marks &&
		       fabsl(ours.value - fmaxl(listed.value, 0)) < 0.000001,
		       "%s is %Lg (%s), but %s is %Lg (%s)", shares[share].name, ours.value,
		       reason_name(ours.reason), vendor_name(info), listed.value,
		       reason_name(listed.reason));
	}
}

/* An event that we give by its code must have that code under its name in the list. */
static void compare_codes(const struct core *core, const struct share *share)
{
	struct metric metric = share_metric(share, core);
	struct pmc_events *events = events_new();
	size_t count;

	metrics_bind(&(struct metrics){ &metric, 1 }, events, false);
	count = pmc_events_count(events);
	for (size_t i = 0; i < count; i++) {
		const char *name = pmc_events_get(events, i)->name;

		if (strchr(name, ':') || !strcmp(name, core_qualify(core, "slots")))
			continue;
		demand(!pmc_events_add(events, name), "%s", pmc_error());
		demand(select_of(events, i) == select_of(events, pmc_events_count(events) - 1),
		       "the list has another code for %s", name);
	}
}

static void check_shares(const void *argument)
{
	for (size_t type = 0; core_at(type); type++) {
		for (size_t i = 0; shares[i].name; i++) {
			compare_share(core_at(type), i);
			compare_codes(core_at(type), &shares[i]);
		}
	}
}

static void our_shares_equal_the_lists(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
		run_on(&cpus[i], check_shares, NULL);
}

static void they_do_with_smt_too(void **state)
{
	run_on(&(struct cpu){ "Haswell", INTEL, 6, 0x3c, .smt = true }, check_shares, NULL);
	run_on(&(struct cpu){ "Skylake", INTEL, 6, 0x5e, .smt = true }, check_shares, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_metric_of_every_list_parses),
		cmocka_unit_test(most_metrics_have_a_value),
		cmocka_unit_test(our_shares_equal_the_lists),
		cmocka_unit_test(they_do_with_smt_too),
	};

	setenv("PMC_EVENT_DATA", intern_format("%s/events.dat", getenv("PMC_BUILD")), 1);
	return run_unit_tests(tests);
}
