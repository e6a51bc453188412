// SPDX-License-Identifier: GPL-2.0-only
/* Names from what make event-data built, on CPUs that the driver is made to report. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "events/datafile.h"
#include "parsed.h"

#define CPU(maker, its_family, its_model, ...) \
	{ .vendor = PMC_VENDOR_##maker, .family = (its_family), .model = (its_model), __VA_ARGS__ }
#define CORES(p, e)	.nr_core_types = 2, .core_types = { { .id = (p) }, { .id = (e) } }

static const struct pmc_info skylake = CPU(INTEL, 6, 0x5e);
static const struct pmc_info skylake_server = CPU(INTEL, 6, 0x55, .stepping = 4);
static const struct pmc_info cascade_lake = CPU(INTEL, 6, 0x55, .stepping = 5);
static const struct pmc_info lunar_lake = CPU(INTEL, 6, 0xbd, CORES(0x40000003, 0x20000003));
static const struct pmc_info unlisted = CPU(INTEL, 6, 0xfe);
static const struct pmc_info zen5 = CPU(AMD, 0x1a, 0x44);

static const struct pmc_info *machine;
static char *built;

int __wrap_pmc_get_info(struct pmc_info *info, size_t size);

int __wrap_pmc_get_info(struct pmc_info *info, size_t size)
{
	*info = *machine;
	return 0;
}

/* libpmc keeps the list that it has read, so each parse needs its own process. */
static const char *parsed_with(const char *path, const struct pmc_info *cpu, const char *list)
{
	char *text =
		mmap(NULL, PARSED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status;

	if (!fork()) {
		machine = cpu;
		setenv("PMC_EVENT_DATA", path, true);
		strcpy(text, parsed(list));
		_exit(0);
	}
	assert_true(wait(&status) > 0 && !status);
	return text;
}

static const char *on(const struct pmc_info *cpu, const char *list)
{
	return parsed_with(built, cpu, list);
}

static void names_have_the_vendors_codes_and_counters(void **state)
{
	assert_string_equal(on(&skylake,
			       "uops_issued.any,UOPS_ISSUED:STALL_CYCLES:k,INST_RETIRED.ANY"),
			    "r10e r180010e:k instructions");
	assert_string_equal(on(&skylake, "frontend_retired.l2_miss,cpu/lsd.uops,cmask=4/"),
			    "cpu/config=0x1c6,config1=0x13/ r40001a8");
	assert_string_equal(on(&lunar_lake, "topdown.memory_bound_slots"), "r10a4@8");
	assert_string_equal(on(&zen5, "de_no_dispatch_per_slot.backend_stalls"), "r100001ea0");
}

static void the_stepping_chooses_between_two_lists(void **state)
{
	const char *name = "ocr.demand_data_rd.any_response";

	assert_string_equal(on(&cascade_lake, name), "cpu/config=0x1b7,config1=0x10001/");
	assert_holds(on(&skylake_server, name), "(it is not in this CPU's event list)");
}

static void each_core_type_has_its_own_code(void **state)
{
	assert_string_equal(on(&lunar_lake, "br_inst_retired.cond:u"), "r100000011c4:u r7ec4:u");
	assert_string_equal(on(&lunar_lake, "cpu_atom/br_inst_retired.cond/"), "r7ec4");
	assert_string_equal(on(&lunar_lake, "br_inst_retired.all_branches"), "rc4");
	assert_holds(on(&lunar_lake, "cpu_atom/lsd.uops/"), "write cpu_core/lsd.uops/");
}

static void what_needs_pebs_or_the_uncore_is_absent(void **state)
{
	assert_holds(on(&skylake, "mem_trans_retired.load_latency_gt_4"), "!extra-msr");
	assert_holds(on(&skylake, "cpu_clk_unhalted.thread_any"), "!not-per-core");
	assert_holds(on(&skylake, "unc_arb_trk_requests.all"), "!not-per-core");
}

static void an_unknown_name_says_whether_there_is_a_list(void **state)
{
	assert_holds(on(&zen5, "ex_ret_brn_mips"), "try 'ex_ret_brn_misp'");
	assert_holds(on(&unlisted, "nonsense"),
		     "has no event list for this CPU; run 'make event-data");
	assert_holds(parsed_with("/no/such/file", &zen5, "nonsense"),
		     "/no/such/file is missing; install the package pmc-event-data");
	assert_holds(parsed_with("/", &zen5, "nonsense"), "cannot read the event lists in /:");
}

/* Parse on a Skylake, with a copy of the data that has @value at @offset and ends at @end. */
static const char *parsed_after_change(off_t offset, uint32_t value, off_t end)
{
	int original = open(built, O_RDONLY), copy = memfd_create("events", 0);
	const char *text;
	char path[32];

	assert_true(sendfile(copy, original, NULL, end) > 0);
	assert_int_equal(pwrite(copy, &value, sizeof(value), offset), sizeof(value));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", copy);
	text = parsed_with(path, &skylake, "nonsense");
	close(copy);
	close(original);
	return text;
}

static void bad_data_is_named_and_not_used(void **state)
{
	const off_t version = offsetof(struct data_header, version), whole = INT32_MAX;
	const off_t size = offsetof(struct data_header, cpus.size);

	assert_holds(parsed_after_change(version, DATA_VERSION, whole),
		     "not in this CPU's event list");
	assert_holds(parsed_after_change(version, DATA_VERSION + 1, whole),
		     "another version of pmc");
	assert_holds(parsed_after_change(version, DATA_VERSION, 100000), "is damaged");
	assert_holds(parsed_after_change(0, 0, whole), "is damaged");
	assert_holds(parsed_after_change(offsetof(struct data_header, cpus.checksum), 0, whole),
		     "is damaged");
	assert_holds(parsed_after_change(size, MAX_PART_SIZE + 8, whole), "is over 16 MiB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_have_the_vendors_codes_and_counters),
		cmocka_unit_test(the_stepping_chooses_between_two_lists),
		cmocka_unit_test(each_core_type_has_its_own_code),
		cmocka_unit_test(what_needs_pebs_or_the_uncore_is_absent),
		cmocka_unit_test(an_unknown_name_says_whether_there_is_a_list),
		cmocka_unit_test(bad_data_is_named_and_not_used),
	};

	/* The host's own processor must not answer through libpfm4. */
	setenv("LIBPFM_FORCE_PMU", "ix86arch", true);
	if (asprintf(&built, "%s/events.dat", getenv("PMC_BUILD") ?: "build") < 0)
		return EXIT_FAILURE;
	return run_unit_tests(tests);
}
