// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "count/counts.h"
#include "machine/findings.h"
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
		"Test every counter with loops of known length.\n\n"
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
		if (probes->missed_core_types >> i & 1)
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

static const struct verdict *examine(struct report *report, struct pmc_info *info)
{
	if (pmc_get_info(info, sizeof(*info))) {
		findings_survey(&report->findings, NULL);
		return refused(report, pmc_error_reason(), pmc_error());
	}
	report->machine = machine_describe(info);
	findings_survey(&report->findings, info);
	if (info->reason)
		return refused(report, info->reason, reason_text(info->reason));
	probes_run(&report->probes, info);
	return judge(report, info);
}

static char *counter_name(int counter)
{
	if (counter < 0)
		return NULL;
	return format("%s%d", counter < PMC_FIRST_FIXED_BIT ? "general" : "fixed",
		      counter % PMC_FIRST_FIXED_BIT);
}

static double counted(const struct probe *probe)
{
	return has_value(&probe->reading) ? (double)probe->reading.value : NAN;
}

static double expected(const struct probe *probe)
{
	return probe->expected ? (double)probe->expected : NAN;
}

static void put_probe(json_object *object, const struct probe *probe)
{
	char *counter = counter_name(probe->counter);

	json_put_text(object, "test", probe->test);
	json_put_text(object, "core-type", probe->core_type);
	json_put_count(object, "cpu", probe->cpu);
	json_put_text(object, "counter", counter);
	json_put_text(object, "event", probe->event);
	json_put_real(object, "expected", expected(probe), 0);
	json_put_real(object, "counted", counted(probe), 0);
	json_put_text(object, "status", pmc_status_name(probe->reading.status));
	json_put_text(object, "result", result_names[probe->result]);
	free(counter);
}

static void put_finding(json_object *object, const struct finding *finding)
{
	json_put_text(object, "topic", finding->topic);
	json_put_text(object, "severity", severity_names[finding->severity]);
	json_put_text(object, "detail", finding->detail);
	json_put_text(object, "cure", finding->cure);
}

static void print_json(const struct report *report, FILE *file)
{
	json_object *document = json_new(), *list;

	json_put_text(document, "verdict", report->verdict->name);
	json_put(document, "machine", report->machine);
	list = json_put_array(document, "findings");
	for (size_t i = 0; i < report->findings.count; i++)
		put_finding(json_put_object(list, NULL), &report->findings.list[i]);
	list = json_put_array(document, "probes");
	for (size_t i = 0; i < report->probes.count; i++)
		put_probe(json_put_object(list, NULL), &report->probes.list[i]);
	json_print_document(file, document);
}

static void probe_row(struct table *table, const struct probe *probe)
{
	char *counter = counter_name(probe->counter);

	table_row(table);
	table_cell(table, "%d (%s)", probe->cpu, probe->core_type);
	table_text(table, counter ? counter : probe->test);
	table_text(table, probe->event);
	table_number(table, expected(probe), 0);
	table_number(table, counted(probe), 0);
	table_text(table, result_names[probe->result]);
	if (probe->result == PROBE_CORRECT || probe->result == PROBE_WRONG)
		table_colour(table, probe->result == PROBE_CORRECT ? "green" : "red");
	free(counter);
}

static void print_probes(const struct probes *probes, FILE *file)
{
	struct table *table = table_new(file);

	table_column(table, "CPU", ALIGN_LEFT, 0);
	table_column(table, "TEST", ALIGN_LEFT, 0);
	table_column(table, "EVENT", ALIGN_LEFT, 0);
	table_column(table, "EXPECTED", ALIGN_RIGHT, 0);
	table_column(table, "COUNTED", ALIGN_RIGHT, 0);
	table_column(table, "RESULT", ALIGN_LEFT, 0);
	for (size_t i = 0; i < probes->count; i++)
		probe_row(table, &probes->list[i]);
	table_print(table);
	if (probes->count)
		fputc('\n', file);
}

static void finding_rows(struct table *table, const struct finding *finding)
{
	static const char *const colours[] = { "green", "brown", "red" };

	table_row(table);
	table_text(table, finding->topic);
	table_text(table, severity_names[finding->severity]);
	table_colour(table, colours[finding->severity]);
	table_text(table, finding->detail);
	if (!finding->cure)
		return;
	table_row(table);
	table_skip(table);
	table_skip(table);
	table_cell(table, "cure: %s", finding->cure);
}

static void print_text(const struct report *report, FILE *file)
{
	struct table *table = table_new(file);

	print_probes(&report->probes, file);
	for (int column = 0; column < 3; column++)
		table_column(table, NULL, ALIGN_LEFT, 0);
	for (size_t i = 0; i < report->findings.count; i++)
		finding_rows(table, &report->findings.list[i]);
	table_print(table);
	fprintf(file, "\n%s\n", report->verdict->sentence);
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
	if (output.form == FORM_JSON)
		print_json(&report, output.file);
	else
		print_text(&report, output.file);
	output_flush(&output);
	return report.verdict->status;
}
