// SPDX-License-Identifier: GPL-2.0-only
/* Which core type each of perf's names for a hybrid's PMUs stands for. */
#include "parsed.h"

#define REDWOOD_COVE	0x40000002
#define LION_COVE	0x40000003
#define CRESTMONT	0x20000002
#define SKYMONT		0x20000003

static struct pmc_info machine;

int __wrap_pmc_get_info(struct pmc_info *info, size_t size);

int __wrap_pmc_get_info(struct pmc_info *info, size_t size)
{
	*info = machine;
	return 0;
}

/* The ids are in the order in which the driver met them, and end with 0. */
static void set_machine(unsigned int model, const uint32_t *ids)
{
	machine = (struct pmc_info){ .vendor = PMC_VENDOR_INTEL, .family = 6, .model = model };
	while (*ids)
		machine.core_types[machine.nr_core_types++].id = *ids++;
}

/* 0 if the event is absent. */
static uint32_t core_type_of(const char *event)
{
	struct pmc_events *events = pmc_events_new();
	const struct pmc_event_info *info;
	uint32_t id;

	assert_int_equal(pmc_events_add(events, event), 0);
	info = pmc_events_get(events, 0);
	id = info->core_type;
	assert_int_equal(info->absent, id ? 0 : PMC_REASON_NO_SUCH_CORE_TYPE);
	pmc_events_free(events);
	return id;
}

static void check_names(uint32_t core, uint32_t atom, uint32_t low_power)
{
	assert_int_equal(core_type_of("cpu_core/event=0xc4/"), core);
	assert_int_equal(core_type_of("cpu_atom/event=0xc4/"), atom);
	assert_int_equal(core_type_of("cpu_lowpower/event=0xc4/"), low_power);
}

static void arrow_lake_h_in_any_order(void **state)
{
	set_machine(0xc5, (uint32_t[]){ LION_COVE, SKYMONT, CRESTMONT, 0 });
	check_names(LION_COVE, SKYMONT, CRESTMONT);
	set_machine(0xc5, (uint32_t[]){ CRESTMONT, LION_COVE, SKYMONT, 0 });
	check_names(LION_COVE, SKYMONT, CRESTMONT);
}

static void arrow_lake_h_with_its_skymonts_offline(void **state)
{
	set_machine(0xc5, (uint32_t[]){ LION_COVE, CRESTMONT, 0 });
	check_names(LION_COVE, 0, CRESTMONT);
}

static void meteor_lakes_crestmonts_are_atoms(void **state)
{
	set_machine(0xaa, (uint32_t[]){ REDWOOD_COVE, CRESTMONT, 0 });
	check_names(REDWOOD_COVE, CRESTMONT, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arrow_lake_h_in_any_order),
		cmocka_unit_test(arrow_lake_h_with_its_skymonts_offline),
		cmocka_unit_test(meteor_lakes_crestmonts_are_atoms),
	};

	return run_unit_tests(tests);
}
