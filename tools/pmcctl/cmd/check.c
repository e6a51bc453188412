// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "machine/advisories.h"
#include "machine/machine.h"
#include "machine/probes.h"
#include "output/table.h"
#include "util/options.h"

struct verdict {
	const char *name;
	int status;
	const char *sentence;
};

static const struct verdict correct = {
	"correct", EXIT_SUCCESS, "This machine counts instructions and branches correctly."
};

static const struct verdict wrong = {
	"wrong", EXIT_VERDICT, "Do not trust this machine's counters: they count wrongly."
};

static const struct verdict untested = {
	"untested", EXIT_TROUBLE, "This machine's counters could not be tested."
};

struct report {
	json_object *machine;		/* NULL without the module */
	struct findings findings;
	struct findings advisories;	/* these do not bear on the verdict */
	struct probes probes;
	const struct verdict *verdict;
};

static const char *const severity_names[] = {
	[SEVERITY_OK] = "ok",
	[SEVERITY_NOTE] = "note",
	[SEVERITY_PROBLEM] = "problem",
};

static const char *const result_names[] = {
	[PROBE_CORRECT] = "correct",
	[PROBE_WRONG] = "wrong",
	[PROBE_NOT_JUDGED] = "not-judged",
	[PROBE_ABSENT] = "absent",
};

static const struct syntax syntax = {
	.help = "Usage: pmcctl check [OPTION]...\n"
		"Test every counter with loops of known length, then other events and sampling.\n\n"
		"  -j, --json                 write JSON, as for a bug report\n"
		"  -o, --output FILE          write to FILE\n"
		"\nExit status: 1 if counts are wrong, 4 if they could not be tested.\n",
	.letters = "jo:",
	.options = (const struct option[]){
		{ "json", no_argument, NULL, 'j' },
		{ "output", required_argument, NULL, 'o' },
		{}
	},
};

static size_t count_results(const struct probes *probes, enum probe_result result)
{
	size_t count = 0;

	for (size_t i = 0; i < probes->count; i++)
		count += probes->list[i].result == result;
	return count;
}

static const struct verdict *refused(struct report *report, unsigned int reason, const char *text)
{
	findings_add(&report->findings, "counters", SEVERITY_PROBLEM, NULL, "%s", text);
	return reason == PMC_REASON_PMU_UNRESPONSIVE ? &wrong : &untested;
}

static const struct verdict *judge(struct report *report, const struct pmc_info *info)
{
	const struct probes *probes = &report->probes;
	size_t failures = count_results(probes, PROBE_WRONG);
	size_t successes = count_results(probes, PROBE_CORRECT);

	for (size_t i = 0; i < info->nr_core_types; i++)
		if (probes->cpus[i] < 0)
			findings_add(&report->findings, "counters", SEVERITY_NOTE,
				     "run check where it may use every CPU",
				     "no %s core could be tested", info->core_types[i].name);
	if (failures) {
		findings_add(&report->findings, "counters", SEVERITY_PROBLEM,
			     "use bare metal or a hypervisor that passes the PMU through; on bare metal, report a bug with 'pmcctl check -j'",
			     "%zu of %zu counts are wrong", failures, failures + successes);
		return &wrong;
	}
	if (probes->refusal)
		return refused(report, probes->refusal, probes->refusal_text);
	if (!successes)
		return refused(report, PMC_REASON_NONE, "this CPU has neither event");
	findings_add(&report->findings, "counters", SEVERITY_OK, NULL,
		     "all %zu counts are within %g%%", successes, PROBE_TOLERANCE_PERCENT);
	return &correct;
}

static void advise(struct report *report, const struct pmc_info *info)
{
	for (size_t i = 0; i < info->nr_core_types; i++) {
		if (report->probes.cpus[i] < 0)
			continue;
		move_to_cpu(report->probes.cpus[i]);
		advisories_collect(&report->advisories, info, info->core_types[i].name);
	}
}

static const struct verdict *examine(struct report *report, struct pmc_info *info)
{
	if (pmc_get_info(info, sizeof(*info))) {
		findings_collect(&report->findings, NULL);
		return refused(report, pmc_error_reason(), pmc_error());
	}
	report->machine = machine_describe(info);
	findings_collect(&report->findings, info);
	if (info->reason)
		return refused(report, info->reason, reason_text(info->reason));
	probes_run(&report->probes, info);
	return judge(report, info);
}

enum {
	COL_CPU_LABEL, COL_TEST_LABEL, COL_TEST, COL_CORE_TYPE, COL_CPU, COL_COUNTER, COL_EVENT,
	COL_EXPECTED, COL_COUNTED, COL_STATUS, COL_RESULT, COL_MARKS,
};

static const struct column probe_columns[] = {
	[COL_CPU_LABEL] = { .heading = "CPU" },
	[COL_TEST_LABEL] = { .heading = "TEST" },
	[COL_TEST] = { .key = "test" },
	[COL_CORE_TYPE] = { .key = "core-type" },
	[COL_CPU] = { .key = "cpu", .type = COLUMN_ID },
	[COL_COUNTER] = { .key = "counter" },
	[COL_EVENT] = { .key = "event", .heading = "EVENT" },
	[COL_EXPECTED] = { .key = "expected", .heading = "EXPECTED", .type = COLUMN_NUMBER },
	[COL_COUNTED] = { .key = "counted", .heading = "COUNTED", .type = COLUMN_NUMBER },
	[COL_STATUS] = { .key = "status" },
	[COL_RESULT] = { .key = "result", .heading = "RESULT" },
	[COL_MARKS] = { .key = "marks", .type = COLUMN_JSON, .flags = JSON_ONLY | OPTIONAL },
};

static void add_probe(struct table *table, const struct probe *probe)
{
	char *counter = counter_name(probe->counter);

	table_printf(table, COL_CPU_LABEL, "%d (%s)", probe->cpu, probe->core_type);
	table_text(table, COL_TEST_LABEL, counter ? counter : probe->test);
	table_text(table, COL_TEST, probe->test);
	table_text(table, COL_CORE_TYPE, probe->core_type);
	table_number(table, COL_CPU, probe->cpu, 0);
	table_text(table, COL_COUNTER, counter);
	table_text(table, COL_EVENT, probe->event);
	if (probe->expected)
		table_number(table, COL_EXPECTED, probe->expected, 0);
	if (has_value(&probe->count))
		table_number(table, COL_COUNTED, probe->count.value, 0);
	table_text(table, COL_STATUS, pmc_status_name(probe->count.status));
	table_text(table, COL_RESULT, result_names[probe->result]);
	table_marks(table, COL_MARKS, probe->count.marks);
	if (probe->result == PROBE_CORRECT || probe->result == PROBE_WRONG)
		table_colour(table, COL_RESULT, probe->result == PROBE_CORRECT ? "green" : "red");
	table_end_row(table);
	free(counter);
}

static void print_probes(const struct probes *probes, struct output *output, json_object *array)
{
	struct table *table = table_new(output, probe_columns, ARRAY_SIZE(probe_columns), array);

	for (size_t i = 0; i < probes->count; i++)
		add_probe(table, &probes->list[i]);
	table_end(table);
	if (probes->count)
		output_prose(output, "\n");
}

enum { COL_TOPIC, COL_SEVERITY, COL_DETAIL, COL_CURE, COL_SENTENCE };

static const struct column finding_columns[] = {
	[COL_TOPIC] = { .key = "topic", .heading = "" },
	[COL_SEVERITY] = { .key = "severity", .heading = "" },
	[COL_DETAIL] = { .key = "detail" },
	[COL_CURE] = { .key = "cure" },
	[COL_SENTENCE] = { .heading = "" },
};

static void add_finding(struct table *table, const struct finding *finding)
{
	static const char *const colours[] = { "green", "brown", "red" };

	table_text(table, COL_TOPIC, finding->topic);
	table_text(table, COL_SEVERITY, severity_names[finding->severity]);
	table_colour(table, COL_SEVERITY, colours[finding->severity]);
	table_text(table, COL_DETAIL, finding->detail);
	table_text(table, COL_CURE, finding->cure);
	table_text(table, COL_SENTENCE, finding->detail);
	table_end_row(table);
	if (finding->cure) {
		table_printf(table, COL_SENTENCE, "cure: %s", finding->cure);
		table_end_row(table);
	}
}

static bool has_topic(const struct findings *findings, const char *topic)
{
	for (size_t i = 0; i < findings->count; i++)
		if (!strcmp(findings->list[i].topic, topic))
			return true;
	return false;
}

static bool has_problem(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->list[i].severity == SEVERITY_PROBLEM)
			return true;
	return false;
}

static void put_findings(const struct findings *findings, struct output *output, json_object *array)
{
	struct table *table;

	table = table_new(output, finding_columns, ARRAY_SIZE(finding_columns), array);
	for (size_t i = 0; i < findings->count; i++)
		add_finding(table, &findings->list[i]);
	table_end(table);
}

/* People get one list, which does not call a topic ok if there is an advisory about it. */
static struct findings merge_findings(const struct report *report)
{
	struct findings all = {};

	for (size_t i = 0; i < report->findings.count; i++) {
		const struct finding *finding = &report->findings.list[i];

		if (finding->severity != SEVERITY_OK ||
		    !has_topic(&report->advisories, finding->topic))
			*APPEND(all.list, all.count) = *finding;
	}
	for (size_t i = 0; i < report->advisories.count; i++)
		*APPEND(all.list, all.count) = report->advisories.list[i];
	return all;
}

static void print_report(const struct report *report, struct output *output)
{
	json_object *document = output_document(output), *findings;

	json_put_text(document, "verdict", report->verdict->name);
	json_put(document, "machine", report->machine);
	findings = json_put_array(document, "findings");
	print_probes(&report->probes, output, json_put_array(document, "probes"));
	if (output->form == FORM_JSON) {
		put_findings(&report->findings, output, findings);
		put_findings(&report->advisories, output, json_put_array(document, "advisories"));
	} else {
		struct findings all = merge_findings(report);

		put_findings(&all, output, NULL);
		free(all.list);
	}
	output_prose(output, "\n%s\n", report->verdict->sentence);
	if (has_problem(&report->advisories))
		output_prose(output, "Not everything else works: see the problems above.\n");
}

int check_main(int argc, char **argv)
{
	struct output output = {};
	struct report report = {};
	struct pmc_info info;
	int option;

	while ((option = next_option(argc, argv, &syntax)) != -1)
		output_option(&output, option, optarg);
	limit_operands(argc, argv, 0);
	output_open(&output, STDOUT_FILENO);
	report.verdict = examine(&report, &info);
	if (report.verdict == &correct)
		advise(&report, &info);
	print_report(&report, &output);
	output_flush(&output);
	return report.verdict->status;
}
