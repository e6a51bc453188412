// SPDX-License-Identifier: GPL-2.0-or-later
#include <json-c/json.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "machine/machine.h"
#include "output/table.h"
#include "util/options.h"

static const struct syntax syntax = {
	.help = "Usage: pmcctl info [OPTION]...\n"
		"Describe this machine's counters.\n\n"
		OUTPUT_HELP,
	.letters = OUTPUT_LETTERS,
	.options = (const struct option[]){ OUTPUT_OPTIONS, {} },
};

static char *plain_text(json_object *value)
{
	char *text = NULL;

	if (json_object_is_type(value, json_type_boolean))
		return format("%s", json_object_get_boolean(value) ? "yes" : "no");
	if (!json_object_is_type(value, json_type_array))
		return format("%s", value ? json_object_get_string(value) : "none");
	for (size_t i = 0; i < json_object_array_length(value); i++)
		append_item(&text, ", ",
			    json_object_get_string(json_object_array_get_idx(value, i)));
	return text ? text : format("none");
}

/* JSON has the facts as the members of its document, so it has neither column. */
static void print_facts(json_object *facts, struct output *output)
{
	enum { COL_KEY, COL_VALUE };
	static const struct column columns[] = {
		[COL_KEY] = { .key = "key", .heading = "", .flags = CSV_ONLY },
		[COL_VALUE] = { .key = "value", .heading = "", .flags = CSV_ONLY },
	};
	struct table *table = table_new(output, columns, ARRAY_SIZE(columns), NULL);

	json_object_object_foreach(facts, key, value) {
		char *text = plain_text(value);

		json_put(output_document(output), key, json_object_get(value));
		table_text(table, COL_KEY, key);
		table_text(table, COL_VALUE, text);
		table_end_row(table);
		free(text);
	}
	table_end(table);
}

/* These facts appear only on the machines that have such counters. */
static void put_withheld(json_object *facts, const char *key, uint64_t counters)
{
	json_object *list = counters ? json_put_array(facts, key) : NULL;

	for (; counters; counters &= counters - 1) {
		char *name = counter_name(__builtin_ctzll(counters));

		json_put_text(list, NULL, name);
		free(name);
	}
}

static void explain(struct output *output, const struct pmc_info *info)
{
	unsigned int reason = info->reason;

	if (info->failed_counters & info->counters)
		reason = PMC_REASON_PMU_UNRESPONSIVE;
	else if (info->failed_counters)
		output_prose(output,
			     "\nThe hypervisor does not run all counters at once; pmc uses those that count.\n");
	if (info->firmware_counters)
		output_prose(output, "\nFirmware has some counters; pmc counts on the rest.\n");
	if (reason)
		output_prose(output, "\nOnly software events count here: %s.\n",
			     reason_text(reason));
}

int info_main(int argc, char **argv)
{
	struct output output = {};
	struct pmc_info info;
	json_object *facts;
	char *state;
	int option;

	while ((option = next_option(argc, argv, &syntax)) != -1)
		output_option(&output, option, optarg);
	limit_operands(argc, argv, 0);
	/* Reading the state makes the driver look for the firmware's counters again. */
	state = read_line(SYSFS "/pmu/state");
	checked(pmc_get_info(&info, sizeof(info)));
	facts = machine_describe(&info);
	json_put_text(facts, "state", state);
	json_put_text(facts, "reason", reason_or_null(info.reason));
	put_withheld(facts, "firmware-counters", info.firmware_counters);
	put_withheld(facts, "failed-counters", info.failed_counters);
	free(state);

	output_open(&output, STDOUT_FILENO);
	print_facts(facts, &output);
	json_object_put(facts);
	explain(&output, &info);
	output_flush(&output);
	return EXIT_SUCCESS;
}
