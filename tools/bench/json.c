// SPDX-License-Identifier: GPL-2.0-or-later
/* The report for programs. What was not measured has no key. */
#include <json.h>
#include <math.h>
#include <stdio.h>

#include "report.h"

static void put_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_object_new_string(text));
}

static void put_flag(struct json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, json_object_new_boolean(flag));
}

static void put_number(struct json_object *object, const char *key, double number)
{
	char text[32];

	if (isnan(number))
		return;
	snprintf(text, sizeof(text), "%.2f", number);
	json_object_object_add(object, key, json_object_new_double_s(number, text));
}

static struct json_object *cost_object(const struct cost *cost)
{
	const char *const keys[NR_QUANTITIES] = {
		[WORK] = in_test_machine() ? "instructions" : "ticks",
		[MEAN_WORK] = in_test_machine() ? "mean_instructions" : "mean_ticks",
		[NANOSECONDS] = "ns", [RDMSR] = "rdmsr", [WRMSR] = "wrmsr", [RDPMC] = "rdpmc",
		[SYSTEM_CALLS] = "system_calls", [MODELLED_CYCLES] = "modelled_cycles",
		[BYTES] = "bytes", [IPIS] = "ipis",
		[GRACE_PERIODS] = "grace_periods", [CORE_SYNCS] = "core_syncs",
	};
	struct json_object *object = json_object_new_object();

	for (enum quantity i = 0; i < NR_QUANTITIES; i++)
		put_number(object, keys[i], cost->of[i]);
	return object;
}

static struct json_object *target_object(const struct result *result)
{
	struct json_object *object = json_object_new_object();

	put_number(object, "least_ratio", result->row->least_ratio ?: NAN);
	put_number(object, "most", result->row->most ?: NAN);
	if (result->row->most_rdpmc) {
		put_number(object, "most_wrmsr", result->row->most_wrmsr);
		put_number(object, "most_rdpmc", result->row->most_rdpmc);
	}
	put_flag(object, "met", result_verdict(result) == MET);
	return object;
}

static struct json_object *row_object(const struct result *result)
{
	struct json_object *object = json_object_new_object();
	const struct row *row = result->row;

	put_text(object, "name", row->name);
	put_text(object, "description", row->text);
	put_text(object, "unit", row_unit(row));
	put_text(object, "rival", peers[row_rival(row)]->name);
	put_number(object, "ratio", result_ratio(result));
	if (result_verdict(result) != NO_VERDICT)
		json_object_object_add(object, "target", target_object(result));
	for (enum peer_id peer = NOBODY; peer < NR_PEERS; peer++)
		if (!isnan(result->costs[peer].of[row->figure]))
			json_object_object_add(object, peers[peer]->name,
					       cost_object(&result->costs[peer]));
	return object;
}

void write_json(const struct report *report, const char *path)
{
	struct json_object *root = json_object_new_object(), *list = json_object_new_array();

	put_text(root, "cpu", report->cpu);
	json_object_object_add(root, "cpus", json_object_new_int(report->nr_cpus));
	put_flag(root, "emulated", in_test_machine());
	put_text(root, "kernel", report->kernel);
	put_text(root, "command_line", report->command_line);
	put_flag(root, "module_in_baseline", report->module_first);
	for (size_t i = 0; i < report->count; i++)
		json_object_array_add(list, row_object(&report->results[i]));
	json_object_object_add(root, "rows", list);
	must(json_object_to_file_ext(path, root, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
				     JSON_C_TO_STRING_NOSLASHESCAPE), "write the JSON file");
	json_object_put(root);
}
