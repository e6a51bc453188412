// SPDX-License-Identifier: GPL-2.0-only
/*
 * Detection of each known chip. If PMC_CPUID_DUMPS names a file, each chip is
 * also detected from the registers recorded there. Its lines read
 * "id leaf subleaf eax ebx ecx edx", the numbers in hex, after one of headings.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "chips.h"
#include "unit.h"

struct dump_line {
	char id[64];
	u32 leaf, subleaf;
	struct pmc_cpuid_regs regs;
};

static FILE *dumps;

static void rewind_dumps(void)
{
	rewind(dumps);
	assert_int_equal(fscanf(dumps, "%*[^\n]"), 0);
}

static bool next_line(struct dump_line *line)
{
	return fscanf(dumps, "%63s %x %x %x %x %x %x%*[^\n]", line->id, &line->leaf, &line->subleaf,
		      &line->regs.eax, &line->regs.ebx, &line->regs.ecx, &line->regs.edx) == 7;
}

static struct pmc_cpuid_regs dump_cpuid(u32 leaf, u32 subleaf, const void *id)
{
	struct dump_line line;

	for (rewind_dumps(); next_line(&line);)
		if (!strcmp(line.id, id) && line.leaf == leaf && line.subleaf == subleaf)
			return line.regs;
	fail_msg("the dump of %s lacks leaf %#x", (const char *)id, leaf);
	return line.regs;
}

static u8 vendor_of(const struct chip *chip)
{
	if (!strcmp(chip->vendor, INTEL))
		return PMC_VENDOR_INTEL;
	if (!strcmp(chip->vendor, AMD))
		return PMC_VENDOR_AMD;
	return strcmp(chip->vendor, HYGON) ? PMC_VENDOR_ZHAOXIN : PMC_VENDOR_HYGON;
}

static void check_identity(const struct pmc_pmu *pmu, const struct chip *chip)
{
	assert_int_equal(pmu->vendor, vendor_of(chip));
	assert_int_equal(pmu->family, chip->family);
	assert_int_equal(pmu->model, chip->model);
	assert_int_equal(pmu->stepping, chip->stepping);
	assert_int_equal(pmu->hybrid, chip->hybrid);
	assert_int_equal(pmu->hypervisor, chip->hypervisor);
	assert_int_equal(pmu->nr_cores, 1);
	assert_int_equal(pmu->cores[0].id, chip->hybrid ? chip->core_type : 0);
}

static void check_registers(const struct pmc_pmu *pmu, const struct chip *chip)
{
	bool intel = pmu->vendor == PMC_VENDOR_INTEL;

	assert_int_equal(pmu->version, chip->version);
	assert_int_equal(pmu->global_control, chip->version >= 2);
	assert_int_equal(pmu->general_width, intel ? chip->width : 48);
	assert_int_equal(pmu->fixed_width, intel && chip->version >= 2 ? chip->width : 0);
	assert_int_equal(pmu->cores[0].arch_events_length, chip->nr_events);
}

static void check(const struct known_chip *known, const struct pmc_pmu *pmu)
{
	const struct finding *finding = &known->finding;

	check_identity(pmu, &known->chip);
	assert_string_equal(pmu->name, finding->name);
	assert_string_equal(pmu->cores[0].name, finding->core);
	assert_int_equal(pmu->reason, finding->reason);
	assert_int_equal(pmc_counters_to_abi(pmu->counters), finding->counters);
	assert_int_equal(pmu->cores[0].arch_events, finding->arch_events);
	assert_int_equal(pmu->errata, finding->errata);
	if (!finding->reason)
		check_registers(pmu, &known->chip);
}

static void chip_is_detected(void **state)
{
	const struct known_chip *known = *state;
	struct pmc_pmu pmu = detect_chip(&known->chip);

	check(known, &pmu);
	if (dumps) {
		pmc_detect(&pmu, dump_cpuid, known->id);
		check(known, &pmu);
	}
}

static void every_dump_is_known(void **state)
{
	struct dump_line line;

	for (rewind_dumps(); next_line(&line);)
		find_chip(line.id);
	assert_true(feof(dumps));
}

int main(void)
{
	const char *path = getenv("PMC_CPUID_DUMPS");
	struct CMUnitTest tests[nr_known_chips + !!path];
	size_t n;

	for (n = 0; n < nr_known_chips; n++)
		tests[n] = (struct CMUnitTest){ known_chips[n].id, chip_is_detected,
						.initial_state = (void *)&known_chips[n] };
	if (path) {
		dumps = fopen(path, "r");
		if (!dumps)
			err(1, "%s", path);
		tests[n] = (struct CMUnitTest)cmocka_unit_test(every_dump_is_known);
	}
	return run_unit_tests(tests);
}
