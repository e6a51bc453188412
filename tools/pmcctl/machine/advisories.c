// SPDX-License-Identifier: GPL-2.0-or-later
#include <emmintrin.h>
#include <libpmc_profile.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "machine/advisories.h"

#define PERIOD		2000000
#define RING_SIZE	0x8000
#define TRIALS		5
#define LOOP_BYTES	16

/* In instructions. rr allows Intel about 100, and AMD 10,000 or more. */
#define SMALL_SKID	1000
#define USABLE_SKID	100000

#define AREA_BYTES	0x100000
#define LINE_BYTES	64

#define FIRST_ZEN_FAMILY	0x17
/* Locked instructions that retired through SpecLockMap. */
#define SPEC_LOCK_MAP_COMMITS	"r825"

/* The instructions from the overflow to the end of each of run_loops()'s loops. */
static const unsigned int skid_limits[] = { 100, 100, 1000, 10000, 100000, 1000000 };

/*
 * The first loop lasts one period, and the rest are ever longer, so the loop that the sample
 * falls in gives the size of the skid. Each has LOOP_BYTES. Returns the address of the first.
 */
static uintptr_t run_loops(void)
{
	uintptr_t first;

	asm volatile("	.balign	%c[bytes]\n"
		     "2:\n"
		     "	.irp	turns, %c[half], 50, 450, 4500, 45000, 450000\n"
		     "	mov	$\\turns, %%ecx\n"
		     "1:	dec	%%ecx\n"
		     "	jnz	1b\n"
		     "	.balign	%c[bytes]\n"
		     "	.endr\n"
		     "	lea	2b(%%rip), %[first]"
		     : [first] "=r"(first) : [half] "i"(PERIOD / 2), [bytes] "i"(LOOP_BYTES)
		     : "rcx", "cc", "memory");
	return first;
}

/* The index of the loop that the one sample fell in, or ARRAY_SIZE(skid_limits) for none. */
static size_t sampled_loop(struct pmc_set *set, struct pmc_rings *rings)
{
	size_t loop = ARRAY_SIZE(skid_limits);
	const struct pmc_record *record;
	uintptr_t first;

	checked(pmc_add_target(set, PMC_TARGET_THREAD, 0, 0));
	checked(pmc_start(set));
	first = run_loops();
	checked(pmc_stop(set));
	while (checked(pmc_rings_next(rings, &record)))
		if (record->tag == PMC_TAG_SAMPLE && (record->site - first) / LOOP_BYTES < loop)
			loop = (record->site - first) / LOOP_BYTES;
	return loop;
}

/* Raises @latest to the loop of one more sample. Returns false if libpmc cannot sample. */
static bool try_overflow(size_t *latest)
{
	const struct pmc_options options = { .sample_period = PERIOD, .ring_size = RING_SIZE };
	struct pmc_events *events = events_new();
	struct pmc_rings *rings;
	struct pmc_set *set;

	checked(pmc_events_add(events, "instructions"));
	set = pmc_open_with(events, &options, sizeof(options));
	rings = set ? pmc_rings_open_with(set, &options, sizeof(options)) : NULL;
	if (rings) {
		size_t loop = sampled_loop(set, rings);

		if (loop > *latest)
			*latest = loop;
		pmc_rings_close(rings);
	}
	pmc_close(set);
	pmc_events_free(events);
	return rings;
}

static void check_sampling(struct findings *advisories, const char *core)
{
	static const char cure[] = "do not record here; counting needs no interrupt";
	size_t latest = 0;
	unsigned int skid;

	for (int trial = 0; trial < TRIALS; trial++) {
		if (!try_overflow(&latest)) {
			findings_add(advisories, "sampling", SEVERITY_NOTE, NULL,
				     "%s: not tested: %s", core, pmc_error());
			return;
		}
	}
	if (latest == ARRAY_SIZE(skid_limits)) {
		findings_add(advisories, "sampling", SEVERITY_PROBLEM, cure,
			     "%s: an overflow gave no interrupt in %u instructions", core,
			     skid_limits[latest - 1]);
		return;
	}

	skid = skid_limits[latest];
	findings_add(advisories, "sampling",
		     skid <= SMALL_SKID ? SEVERITY_OK :
		     skid <= USABLE_SKID ? SEVERITY_NOTE : SEVERITY_PROBLEM,
		     skid <= SMALL_SKID ? NULL :
		     skid <= USABLE_SKID ? "do not trust a profile's shares of shorter code" : cure,
		     "%s: overflows interrupt within %u instructions", core, skid);
}

/* Whether @event is counted during @work, exactly and so on this type of core. */
static bool count_during(const char *event, void (*work)(void), uint64_t *count)
{
	struct pmc_set *set = pmc_open(event);
	struct pmc_reading reading;
	bool counted = false;

	if (set && !pmc_start(set)) {
		work();
		checked(pmc_stop(set));
		checked(pmc_read_full(set, &reading, 1, sizeof(reading)));
		counted = is_exact(&reading);
		*count = reading.value;
	}
	pmc_close(set);
	return counted;
}

/* The presets that cause_events() cannot fail to cause. */
static const char *const certain_events[] = {
	"cycles", "ref-cycles", "bus-cycles", "cache-references", "cache-misses", "branch-misses",
	"branches-taken", "branches-not-taken", "stalled-cycles-frontend", "stalled-cycles-backend",
	"fp-instructions", "dTLB-load-misses", "iTLB-load-misses", "L1-dcache-loads",
	"L1-dcache-load-misses", "L1-dcache-stores", "L1-icache-load-misses",
};

/* Loads lines that no cache holds, branches at random, and has the kernel flush the TLBs. */
static void cause_events(void)
{
	char *area = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	double sum = 0;

	if (area == MAP_FAILED)
		fail(EXIT_TROUBLE, "cannot map memory: %m");
	memset(area, 1, AREA_BYTES);
	mprotect(area, AREA_BYTES, PROT_READ);
	for (size_t at = 0; at < AREA_BYTES; at += LINE_BYTES) {
		_mm_clflush(area + at);
		_mm_clflush(cause_events);
		_mm_mfence();
		sum += area[at];
		if (random() & 1)
			asm volatile("" : "+x"(sum));
	}
	munmap(area, AREA_BYTES);
}

static void check_events(struct findings *advisories, const struct pmc_info *info, const char *core)
{
	size_t nr_counting = 0;
	char *silent = NULL;
	uint64_t count;

	for (size_t i = 0; i < ARRAY_SIZE(certain_events); i++) {
		if (!count_during(certain_events[i], cause_events, &count))
			continue;
		if (count)
			nr_counting++;
		else
			append_item(&silent, ", ", certain_events[i]);
	}
	if (silent)
		findings_add(advisories, "events", SEVERITY_PROBLEM,
			     info->flags & PMC_INFO_HYPERVISOR ?
			     "the hypervisor filters events: trust no 0, nor a raw event's" :
			     "do not use them, and report a bug with 'pmcctl check -j'",
			     "%s: these stay at 0: %s", core, silent);
	else
		findings_add(advisories, "events", SEVERITY_OK, NULL,
			     "%s: %zu more presets count something", core, nr_counting);
	free(silent);
}

/* The driver does nothing about these, so they have no PMC_ERRATUM_* bit. */
static const struct {
	const char *core, *name, *fault;
} errata[] = {
	{ "Haswell", "hsd140", "retired instructions may be miscounted" },
	{ "Broadwell", "bdm61", "retired instructions may be miscounted" },
	{ "Skylake", "skl091", "retired instructions and branches may be miscounted" },
	{ "Zen 1", "amd-990", "some retired events may be overcounted" },
	{ "Zen 2", "amd-1291", "some retired events may be overcounted" },
	{ "Zen 3", "amd-1292", "retired instructions and branches may be overcounted" },
};

static void check_errata(struct findings *advisories, const char *core)
{
	for (size_t i = 0; i < ARRAY_SIZE(errata); i++)
		if (!strcmp(errata[i].core, core))
			findings_add(advisories, "errata", SEVERITY_NOTE, "leave gates a margin",
				     "%s: %s", errata[i].name, errata[i].fault);
}

static void add_atomically(void)
{
	int word = 0;

	for (int i = 0; i < 1000; i++)
		asm volatile("lock addl $1, %0" : "+m"(word));
}

/* Only the kernel can read the bit that switches SpecLockMap off, so count its work, as rr does. */
static void check_spec_lock_map(struct findings *advisories)
{
	uint64_t commits;

	if (count_during(SPEC_LOCK_MAP_COMMITS, add_atomically, &commits) && commits)
		findings_add(advisories, "errata", SEVERITY_NOTE,
			     "set bit 54 of MSR 0xc0011020 on every CPU, as for rr",
			     "spec-lock-map: on, so instructions after atomic ones may count twice");
}

void advisories_collect(struct findings *advisories, const struct pmc_info *info, const char *core)
{
	check_errata(advisories, core);
	if (info->vendor != PMC_VENDOR_INTEL && info->family >= FIRST_ZEN_FAMILY)
		check_spec_lock_map(advisories);
	check_events(advisories, info, core);
	check_sampling(advisories, core);
}
