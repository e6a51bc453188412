// SPDX-License-Identifier: GPL-2.0-only
/*
 * Detection of each known chip. If PMC_CPUID_DUMPS names a file, each chip
 * recorded there is also detected from those registers. After a line of
 * headings, its lines read "id leaf subleaf eax ebx ecx edx", in hex.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "chips.h"
#include "unit.h"

#define MAX_LINES	4096

static struct dump_line {
	char id[64];
	u32 leaf, subleaf;
	struct pmc_cpuid_regs regs;
} lines[MAX_LINES];

static size_t nr_lines;

static bool read_line(FILE *file, struct dump_line *line)
{
	return fscanf(file, "%63s %x %x %x %x %x %x%*[^\n]", line->id, &line->leaf, &line->subleaf,
		      &line->regs.eax, &line->regs.ebx, &line->regs.ecx, &line->regs.edx) == 7;
}

static void read_dumps(const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file || fscanf(file, "%*[^\n]"))
		fail_msg("cannot read %s", path);
	while (nr_lines < MAX_LINES && read_line(file, &lines[nr_lines]))
		nr_lines++;
	if (!nr_lines || !feof(file))
		fail_msg("%s: cannot read record %zu", path, nr_lines + 1);
	fclose(file);
}

static struct pmc_cpuid_regs dump_cpuid(u32 leaf, u32 subleaf, const void *id)
{
	const struct dump_line *line;

	for (line = lines; line < lines + nr_lines; line++)
		if (!strcmp(line->id, id) && line->leaf == leaf && line->subleaf == subleaf)
			return line->regs;
	fail_msg("the dump of %s lacks leaf %#x", (const char *)id, leaf);
	return (struct pmc_cpuid_regs){};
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
	assert_int_equal(pmu->cores[0].select_bits,
			 chip->select_bits ? PMC_SELECT_UMASK2 | PMC_SELECT_EQ : 0);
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
}

static void dumps_are_detected(void **state)
{
	struct pmc_pmu pmu;
	size_t n;

	read_dumps(*state);
	for (n = 0; n < nr_lines; n++) {
		if (lines[n].leaf)
			continue;
		print_message("# %s\n", lines[n].id);
		pmc_detect(&pmu, dump_cpuid, lines[n].id);
		check(find_chip(lines[n].id), &pmu);
	}
}

int main(void)
{
	char *path = getenv("PMC_CPUID_DUMPS");
	struct CMUnitTest tests[nr_known_chips + !!path];
	size_t n;

	for (n = 0; n < nr_known_chips; n++)
		tests[n] = (struct CMUnitTest){ known_chips[n].id, chip_is_detected,
						.initial_state = (void *)&known_chips[n] };
	if (path)
		tests[n] = (struct CMUnitTest)cmocka_unit_test_prestate(dumps_are_detected, path);
	else
		puts("# PMC_CPUID_DUMPS is not set, so no recorded registers are tried");
	return run_unit_tests(tests);
}
