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
	checked(pmc_get_info(&info, sizeof(info)));
	facts = machine_describe(&info);
	state = read_line(SYSFS "/pmu/state");
	json_put_text(facts, "state", state);
	json_put_text(facts, "reason", reason_or_null(info.reason));
	free(state);

	output_open(&output, STDOUT_FILENO);
	print_facts(facts, &output);
	json_object_put(facts);
	if (info.reason)
		output_prose(&output, "\nOnly software events count here: %s.\n",
			     reason_text(info.reason));
	output_flush(&output);
	return EXIT_SUCCESS;
}
