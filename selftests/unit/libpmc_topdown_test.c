// SPDX-License-Identifier: GPL-2.0-only
/* Each core's built-in top-down shares, against answers worked out from the vendors' formulas. */
#include "metric_machine.h"

#define NONE	(-1)

struct example {
	struct cpu cpu;
	struct { uint64_t select; double count; } counts[24];
	/* In percent, and in the order of shares[]. */
	double shares[14];
};

#define SHARES(retiring, heavy, bad, mispredicts, frontend, latency, backend, memory) {	\
	retiring, REST(retiring, heavy), heavy, bad, mispredicts, REST(bad, mispredicts),	\
	frontend, latency, REST(frontend, latency), backend, memory, NONE,			\
	REST(backend, memory), NONE }
#define REST(whole, part)	((part) == NONE ? NONE : (whole) - (part))
#define E_SHARES(retiring, bad, mispredicts, frontend, latency, backend, core) {		\
	retiring, NONE, NONE, bad, mispredicts, REST(bad, mispredicts),			\
	frontend, latency, REST(frontend, latency), backend, NONE, REST(backend, core), core, NONE }
#define ZEN_SHARES { 30, 27, 3, 10, 8, 2, 20, 15, 5, 35, 28, NONE, 7, 5 }

/* 4,000 slots. Of 1,200 retired operations and 1,440 issued, 144 came from microcode. */
#define FOUR_WIDE	{ 0x3c, 1000 }, { 0x2c2, 1200 }, { 0x10e, 1440 }, { 0x19c, 800 },	\
			{ 0x400019c, 150 }, { 0xc5, 30 }, { 0x10401c3, 10 }, { 0x3079, 144 }
/* The memory's part is (250 + 50) / (300 + 500 - 200 - 50 + 50), at an IPC below 1.8. */
#define BRIDGE(umask)	FOUR_WIDE, { 0xc0, 1100 }, { 0x100030d, 40 }, { 0x60006a3, 250 },	\
			{ 0x8a2, 50 }, { 0x40004a3, 300 }, { 0x15e, 50 },			\
			{ 0x10000b1 | (umask) << 8, 500 }, { 0x20000b1 | (umask) << 8, 200 },	\
			{ 0x30000b1 | (umask) << 8, 100 }
#define BRIDGE_SHARES	SHARES(30, 3, 10, 7.5, 20, 15, 40, 20)
/* Here it is (250 + 50) / (300 + 190 + 0.3 * 200 + 50). */
#define SKYLAKE_STALLS	{ 0x140014a3, 250 }, { 0x40004a3, 300 }, { 0x2a6, 190 }, { 0x4a6, 200 }
#define SKYLAKE		FOUR_WIDE, SKYLAKE_STALLS, { 0x10d, 40 }, { 0x4c2, 60 }, { 0xc0, 1100 }, \
			{ 0x40a6, 50 }
#define GOLDEN_COVE	{ 0x400, 6000 }, { 0x2c2, 1800 }, { 0x19c, 1260 }, { 0x10ad, 60 },	\
			{ 0x2a4, 2400 }, { 0x1c2, 300 }, { 0x8a4, 480 }, { 0x600019c, 160 },	\
			{ 0x10a4, 1500 }
/* A hybrid counts the slots on a general counter. */
#define LION_COVE	{ 0x1a4, 8000 }, { 0x3c, 1000 }, { 0x2c2, 2400 }, { 0x19c, 1600 },	\
			{ 0x2a4, 3200 }, { 0x1c2, 400 }, { 0x8a4, 640 }, { 0x49c, 150 },	\
			{ 0x10a4, 2000 }
#define COVE_SHARES	SHARES(30, 5, 10, 8, 20, 15, 40, 25)
#define GOLDMONT(w)	{ 0x3c, 1000 }, { 0xc2, 300 * (w) }, { 0xe, 360 * (w) },		\
			{ 0x2ca, 40 * (w) }, { 0x9c, 200 * (w) }, { 0x1ca, 350 * (w) }
#define MONT(w, retiring, bad, frontend, backend)						\
			{ 0x3c, 1000 }, { retiring, 300 * (w) }, { bad, 90 * (w) },		\
			{ frontend, 200 * (w) }, { backend, 400 * (w) }, { 0x473, 80 * (w) },	\
			{ 0x7271, 150 * (w) }, { 0x174, 50 * (w) }
#define ZEN(w, restarts) { 0x76, 1000 }, { 0xc1, 300 * (w) }, { 0x7aa, 400 * (w) },		\
			{ 0x1000001a0, 200 * (w) }, { 0x100001ea0, 350 * (w) },			\
			{ 0x1000060a0, 50 * (w) }, { 0x1000000c2, 30 * (w) }, { 0xc3, 40 },	\
			{ restarts, 10 }, { 0x1000001a0 | (w) << 24, 150 }, { 0xa2d6, 400 },	\
			{ 0x2d6, 500 }

/* On a hybrid, the example is for the first type of core. */
static const struct example examples[] = {
	{ { "Sandy Bridge", INTEL, 6, 0x2a }, { BRIDGE(1) }, BRIDGE_SHARES },
	{ { "Ivy Bridge", INTEL, 6, 0x3a }, { BRIDGE(1) }, BRIDGE_SHARES },
	{ { "Haswell", INTEL, 6, 0x3c }, { BRIDGE(2) }, BRIDGE_SHARES },
	{ { "Broadwell", INTEL, 6, 0x3d }, { BRIDGE(1) }, BRIDGE_SHARES },
	{ { "Skylake", INTEL, 6, 0x5e }, { SKYLAKE }, SHARES(30, 4, 10, 7.5, 20, 15, 40, 20) },
	/* The sibling ran for 3/4 of the time, which leaves 2 * 1,600 * 1.25 slots. */
	{ { "Skylake with SMT", INTEL, 6, 0x5e, .smt = true },
	  { { 0x3c, 1600 }, { 0x23c, 10 }, { 0x13c, 40 }, SKYLAKE },
	  SHARES(30, 4, 10, 7.5, 20, 15, 40, 20) },
	{ { "Sunny Cove", INTEL, 6, 0x6a },
	  { { 0x400, 5000 }, { 0x2c2, 1500 }, { 0x19c, 1050 }, { 0x100d, 50 }, { 0x2a4, 1900 },
	    { 0x104010d, 20 }, { 0xc5, 30 }, { 0x10401c3, 10 }, { 0x500019c, 160 },
	    { 0x3079, 180 }, { 0x10e, 1800 }, { 0x156, 300 }, { 0x1000156, 200 }, { 0x479, 1000 },
	    SKYLAKE_STALLS, { 0x20040a6, 50 } },
	  SHARES(30, 6, 10, 7.5, 20, 15, 40, 20) },
	{ { "Golden Cove", INTEL, 6, 0xcf, .smt = true }, { GOLDEN_COVE }, COVE_SHARES },
	{ { "Redwood Cove", INTEL, 6, 0xad }, { GOLDEN_COVE }, COVE_SHARES },
	{ { "Lion Cove", INTEL, 6, 0xbd, .types = { P_TYPE(3), E_TYPE(3) } }, { LION_COVE },
	  COVE_SHARES },
	{ { "Cougar Cove", INTEL, 6, 0xcc, .types = { P_TYPE(4), E_TYPE(4) } }, { LION_COVE },
	  COVE_SHARES },
	{ { "Goldmont", INTEL, 6, 0x5c }, { GOLDMONT(3) },
	  E_SHARES(30, 10, NONE, 20, NONE, 35, NONE) },
	{ { "Goldmont Plus", INTEL, 6, 0x7a }, { GOLDMONT(4) },
	  E_SHARES(30, 10, NONE, 20, NONE, 35, NONE) },
	{ { "Tremont", INTEL, 6, 0x96 }, { MONT(4, 0xc2, 0x673, 0x71, 0x74) },
	  E_SHARES(30, 9, 8, 20, NONE, 40, 5) },
	/* Its bad speculation is what is left, not what its event counts. */
	{ { "Gracemont", INTEL, 6, 0x97, .types = { E_TYPE(1), P_TYPE(1) } },
	  { MONT(5, 0xc2, 0x73, 0x71, 0x74) }, E_SHARES(30, 10, 8, 20, 15, 40, 5) },
	{ { "Crestmont", INTEL, 6, 0xaf }, { MONT(6, 0x72, 0x73, 0x71, 0x74) },
	  E_SHARES(30, 9, 8, 20, 15, 40, 5) },
	{ { "Crestmont beside Skymont", INTEL, 6, 0xc5,
	    .types = { E_TYPE(2), E_TYPE(3), P_TYPE(3) } },
	  { MONT(6, 0x72, 0x73, 0x71, 0x74) }, E_SHARES(30, 9, 8, 20, 15, 40, 5) },
	{ { "Skymont", INTEL, 6, 0xbd, .types = { E_TYPE(3), P_TYPE(3) } },
	  { MONT(8, 0x2c2, 0x73, 0x19c, 0x2a4) }, E_SHARES(30, 9, 8, 20, 15, 40, 5) },
	{ { "Darkmont", INTEL, 6, 0xdd }, { { 0x73, 700 }, MONT(7, 0x2c2, 0x73, 0x19c, 0x2a4) },
	  E_SHARES(30, 10, 8, 20, 15, 40, 5) },
	{ { "Zen 4", AMD, 0x19, 0x61, .smt = true }, { ZEN(6, 0x96) }, ZEN_SHARES },
	{ { "Zen 5", AMD, 0x1a, 0x44 }, { ZEN(8, 0x19f) }, ZEN_SHARES },
	{ { "Zen 6", AMD, 0x1a, 0x50 }, { ZEN(8, 0x19f) }, ZEN_SHARES },
	{ { "Zen 3", AMD, 0x19, 0x21 }, {},
	  SHARES(NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE) },
	{ { "Nehalem", INTEL, 6, 0x1a, 5 }, {},
	  SHARES(NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE) },
};

static const struct example *example;

static double count_of(uint64_t select)
{
	for (size_t i = 0; example->counts[i].select; i++)
		if (example->counts[i].select == select)
			return example->counts[i].count;
	errx(1, "the example has no event %#lx", select);
}

static void check_example(const void *argument)
{
	bool guessed;

	example = argument;
	guessed = example->cpu.smt && !strcmp(core_at(0)->name, "Skylake");
	for (size_t i = 0; shares[i].name; i++) {
		struct count share = evaluate(share_metric(&shares[i], core_at(0)), count_of);
		double expected = example->shares[i];

		if (expected == NONE)
			demand(share.reason == REASON_NO_TOPDOWN, "there is %s", shares[i].name);
		else
			demand(fabsl(share.value - expected) < 0.000000001 &&
			       share.reason == (guessed ? REASON_SMT : 0) &&
			       share.marks == (guessed ? PMC_MARK_ESTIMATED : 0),
			       "%s is %Lg (%s), not %g", shares[i].name, share.value,
			       reason_name(share.reason), expected);
	}
}

static void every_core_gives_the_known_shares(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		run_on(&examples[i].cpu, check_example, &examples[i]);
}

static void check_culprits(const void *argument)
{
	for (const struct share *share = shares; share->name; share++) {
		struct culprit culprit;

		if (!share->is_loss || share->level == 1 || !core_has_share(core_at(0), share))
			continue;
		culprit = share_culprit(share, core_at(0));
		demand(!event_absence(culprit.event), "cannot count %s", culprit.event);
		demand(!strstr(culprit.event, "cycles") || !strcmp(share->name, "core-bound") ||
		       !strcmp(share->name, "machine-clears") ||
		       !strcmp(share->name, "fetch-bandwidth"),
		       "%s has no event of its own", share->name);
	}
}

static void every_loss_has_an_event_to_sample(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		run_on(&examples[i].cpu, check_culprits, NULL);
}

static double too_few_issued(uint64_t select)
{
	return select == 0x10e ? 0 : select == 0x10d ? 1 : 1000;
}

static void check_not_negative(const void *argument)
{
	struct metrics metrics = {};

	metrics_parse(&metrics, "Bad-Speculation");
	demand(evaluate(metrics.list[0], too_few_issued).value == 0, "it is not 0");
}

static void a_share_is_never_negative(void **state)
{
	run_on(&(struct cpu){ "Skylake", INTEL, 6, 0x5e }, check_not_negative, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_core_gives_the_known_shares),
		cmocka_unit_test(every_loss_has_an_event_to_sample),
		cmocka_unit_test(a_share_is_never_negative),
	};

	/* The breakdown must not need the event data. */
	setenv("PMC_EVENT_DATA", "/nonexistent", 1);
	return run_unit_tests(tests);
}
