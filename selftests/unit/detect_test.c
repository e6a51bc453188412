// SPDX-License-Identifier: GPL-2.0-only
/* Detection of CPUs that no table knows, of odd guests, and of unlike cores. */
#include <stdlib.h>

#include "chips.h"
#include "unit.h"

static struct chip chip_like(const char *id)
{
	return find_chip(id)->chip;
}

static u64 counters_of(const struct chip *chip)
{
	return pmc_counters_to_abi(detect_chip(chip).counters);
}

static void unknown_models_keep_their_counters(void **state)
{
	struct chip intel = chip_like("lunarlake-p"), amd = chip_like("zen5-graniteridge");

	/* The same model number, in another family, is another chip. */
	intel.family = 0x13;
	assert_int_equal(detect_chip(&intel).family, 0x13);
	assert_string_equal(detect_chip(&intel).name, "unknown");
	assert_string_equal(detect_chip(&intel).cores[0].name, "unknown");
	assert_int_equal(counters_of(&intel), 0x7000000ff);

	amd.family = 0x10e;
	assert_string_equal(detect_chip(&amd).name, "unknown");
	assert_int_equal(counters_of(&amd), 0x3f);
}

static void unknown_core_type_is_not_guessed(void **state)
{
	struct chip chip = chip_like("alderlake-e");

	chip.core_type = 0x20000077;
	assert_string_equal(detect_chip(&chip).cores[0].name, "unknown");
}

static void other_vendors_are_refused(void **state)
{
	struct chip chip = chip_like("haswell");

	chip.vendor = "  Shanghai  ";
	assert_string_equal(detect_chip(&chip).name, "Zhaoxin");
	assert_int_equal(detect_chip(&chip).reason, PMC_REASON_UNSUPPORTED_CPU);

	chip.vendor = "GenuineTMx86";
	assert_int_equal(detect_chip(&chip).vendor, PMC_VENDOR_UNKNOWN);
	assert_int_equal(detect_chip(&chip).reason, PMC_REASON_UNSUPPORTED_CPU);
}

static void leaf_past_the_highest_is_not_read(void **state)
{
	struct chip chip = chip_like("haswell");

	chip.highest_leaf = 9;
	assert_int_equal(detect_chip(&chip).reason, PMC_REASON_NO_PMU);
}

static void huge_counts_are_capped(void **state)
{
	struct chip chip = chip_like("lunarlake-p");

	chip.general = 255;
	chip.fixed = 31;
	chip.nr_events = 255;
	assert_int_equal(counters_of(&chip), 0xf00000fff);
	assert_int_equal(detect_chip(&chip).cores[0].arch_events, ~0x280U);

	chip.version = 5;
	assert_int_equal(counters_of(&chip), 0xf000000ff);
}

static void fixed_bitmap_counts_from_version_5(void **state)
{
	struct chip chip = chip_like("rocketlake-hypervisor");

	chip.fixed = 1;
	chip.fixed_bitmap = 0x74;
	assert_int_equal(counters_of(&chip), 0x5000000ff);
	chip.version = 4;
	assert_int_equal(counters_of(&chip), 0x1000000ff);
}

static void guest_gets_no_assumed_fixed_counters(void **state)
{
	struct chip chip = chip_like("core2-conroe-b2");

	chip.hypervisor = true;
	assert_int_equal(counters_of(&chip), 0x3);
	assert_int_equal(detect_chip(&chip).errata, 0);
}

static void widths_are_checked(void **state)
{
	struct chip chip = chip_like("broadwell");

	chip.width = 32;
	chip.fixed_width = 65;
	assert_int_equal(counters_of(&chip), 0xf);
	chip.width = 31;
	assert_int_equal(detect_chip(&chip).reason, PMC_REASON_UNSUPPORTED_CPU);
}

static void counter_3_is_safe_without_tsx(void **state)
{
	struct chip chip = chip_like("skylake-tfa");

	chip.rtm_always_aborts = true;
	assert_int_equal(counters_of(&chip), 0x70000000f);
	chip.rtm_always_aborts = false;
	chip.tsx_force_abort = false;
	assert_int_equal(counters_of(&chip), 0x70000000f);
}

static void reset_sequence_needs_four_counters(void **state)
{
	struct chip chip = chip_like("westmere-gulftown");

	chip.general = 3;
	assert_int_equal(detect_chip(&chip).errata, 0);
}

static void perfmon_v2_gives_the_count(void **state)
{
	struct chip chip = chip_like("zen4-raphael");

	chip.general = 2;
	assert_int_equal(counters_of(&chip), 0x3);
	chip.general = 0;
	assert_int_equal(detect_chip(&chip).reason, PMC_REASON_NO_PMU);
}

static void some_cores_need_a_longer_preload(void **state)
{
	assert_int_equal(detect_known("nehalem-lynnfield").min_preload, 32);
	assert_int_equal(detect_known("haswell").min_preload, 128);
	assert_int_equal(detect_known("broadwell").min_preload, 128);
	assert_int_equal(detect_known("skylake-tfa").min_preload, 2);
	assert_int_equal(detect_known("zen2-matisse").min_preload, 2);
}

static int add(struct pmc_pmu *pmu, struct chip chip)
{
	struct pmc_pmu cpu = detect_chip(&chip);

	return pmc_add_core(pmu, &cpu);
}

static void core_types_are_listed_once(void **state)
{
	struct pmc_pmu pmu = detect_known("arrowlake-h-p");
	struct chip novel = chip_like("arrowlake-h-e");

	assert_int_equal(add(&pmu, chip_like("arrowlake-h-p")), 0);
	assert_int_equal(add(&pmu, chip_like("arrowlake-h-e")), 1);
	assert_int_equal(add(&pmu, chip_like("arrowlake-h-lpe")), 2);
	assert_int_equal(add(&pmu, chip_like("arrowlake-h-e")), 1);
	assert_string_equal(pmu.cores[2].name, "Crestmont");

	novel.core_type = 0x20000010;
	assert_int_equal(add(&pmu, novel), 3);
	novel.core_type++;
	assert_int_equal(add(&pmu, novel), -1);
	assert_int_equal(pmu.nr_cores, PMC_MAX_CORE_TYPES);
}

static void unlike_cpus_are_left_out(void **state)
{
	struct pmc_pmu few = detect_known("sandybridge-4gp");
	struct pmc_pmu many = detect_known("sandybridge-8gp");
	struct chip lacking = chip_like("sandybridge-4gp"), narrow = lacking;

	lacking.events_missing = 0x08;
	narrow.width = 40;
	assert_int_equal(add(&few, chip_like("sandybridge-8gp")), 0);
	assert_int_equal(add(&many, chip_like("sandybridge-4gp")), -1);
	assert_int_equal(add(&few, chip_like("ivybridge")), -1);
	assert_int_equal(add(&few, lacking), -1);
	assert_int_equal(add(&few, narrow), -1);
	assert_int_equal(few.nr_cores, 1);
}

/* Keeps the vendor and the highest leaves, and scrambles the rest. */
static struct pmc_cpuid_regs random_cpuid(u32 leaf, u32 subleaf, const void *chip)
{
	if (!(leaf << 1))
		return chip_cpuid(leaf, subleaf, chip);
	return (struct pmc_cpuid_regs){ mrand48(), mrand48(), mrand48(), mrand48() };
}

static void any_registers_give_a_sound_description(void **state)
{
	struct pmc_pmu pmu;
	size_t round;

	srand48(1);
	for (round = 0; round < 100000; round++) {
		pmc_detect(&pmu, random_cpuid, &known_chips[round % nr_known_chips].chip);
		assert_non_null(pmu.name);
		assert_non_null(pmu.cores[0].name);
		assert_int_equal(!pmu.reason, !!pmu.counters);
		if (pmu.counters)
			assert_in_range(pmu.general_width, 32, 64);
		if (pmu.counters & ~PMC_GENERAL_MASK)
			assert_in_range(pmu.fixed_width, 32, 64);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unknown_models_keep_their_counters),
		cmocka_unit_test(unknown_core_type_is_not_guessed),
		cmocka_unit_test(other_vendors_are_refused),
		cmocka_unit_test(leaf_past_the_highest_is_not_read),
		cmocka_unit_test(huge_counts_are_capped),
		cmocka_unit_test(fixed_bitmap_counts_from_version_5),
		cmocka_unit_test(guest_gets_no_assumed_fixed_counters),
		cmocka_unit_test(widths_are_checked),
		cmocka_unit_test(counter_3_is_safe_without_tsx),
		cmocka_unit_test(reset_sequence_needs_four_counters),
		cmocka_unit_test(perfmon_v2_gives_the_count),
		cmocka_unit_test(some_cores_need_a_longer_preload),
		cmocka_unit_test(core_types_are_listed_once),
		cmocka_unit_test(unlike_cpus_are_left_out),
		cmocka_unit_test(any_registers_give_a_sound_description),
	};

	return run_unit_tests(tests);
}
