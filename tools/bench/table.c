// SPDX-License-Identifier: GPL-2.0-or-later
/* The report for people. */
#include <libsmartcols.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "report.h"

static const enum peer_id columns[] = { PMC, PERF, PAPI };

static const struct {
	enum quantity quantity;
	const char *heading;
} details[] = {
	{ RDMSR, "rdmsr" }, { WRMSR, "wrmsr" }, { RDPMC, "rdpmc" }, { SYSTEM_CALLS, "syscalls" },
	{ MODELLED_CYCLES, "modelled cycles" }, { IPIS, "IPIs" },
	{ GRACE_PERIODS, "RCU waits" }, { CORE_SYNCS, "core syncs" },
};

static struct libscols_table *new_table(void)
{
	struct libscols_table *table = scols_new_table();

	must(table ? scols_table_set_column_separator(table, "  ") : -1, "make a table");
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_new_column(table, "row", 0, 0);
	return table;
}

static __attribute__((__format__(__printf__, 3, 4)))
void put(struct libscols_line *line, size_t column, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	must(vasprintf(&text, format, arguments), "make a table");
	va_end(arguments);
	must(scols_line_refer_data(line, column, text), "make a table");
}

static struct libscols_line *new_line(struct libscols_table *table, const struct row *row)
{
	struct libscols_line *line = scols_table_new_line(table, NULL);

	put(line, 0, "%s", row->name);
	return line;
}

static void finish(struct libscols_table *table)
{
	if (scols_table_get_nlines(table)) {
		putchar('\n');
		must(scols_print_table(table), "print a table");
	}
	scols_unref_table(table);
}

static void put_target(struct libscols_line *line, size_t column, const struct result *result)
{
	enum verdict verdict = result_verdict(result);
	const char *word = verdict == MET ? "met" : "MISSED";
	const struct row *row = result->row;

	if (verdict == NO_VERDICT)
		return;
	if (row->most)
		put(line, column, "%s: at most %g", word, row->most);
	else if (row->most_rdpmc)
		put(line, column, "%s: %gx, %g wrmsr, %g rdpmc", word, row->least_ratio,
		    row->most_wrmsr, row->most_rdpmc);
	else
		put(line, column, "%s: %gx", word, row->least_ratio);
}

static void add_figures(struct libscols_table *table, const struct result *result)
{
	struct libscols_line *line = new_line(table, result->row);
	double ratio = result_ratio(result);
	size_t column = 1;

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++, column++) {
		double figure = result->costs[columns[i]].of[result->row->figure];

		if (!isnan(figure))
			put(line, column, "%ld", lround(figure));
	}
	put(line, column++, "%s", row_unit(result->row));
	if (!isnan(ratio))
		put(line, column, "%.1fx %-4s", ratio, peers[row_rival(result->row)]->name);
	put_target(line, column + 1, result);
}

static void print_figures(const struct report *report)
{
	struct libscols_table *table = new_table();

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		scols_table_new_column(table, peers[columns[i]]->name, 0, SCOLS_FL_RIGHT);
	scols_table_new_column(table, "unit", 0, 0);
	scols_table_new_column(table, "fewer than", 0, SCOLS_FL_RIGHT);
	scols_table_new_column(table, "target", 0, 0);
	for (size_t i = 0; i < report->count; i++)
		add_figures(table, &report->results[i]);
	finish(table);
}

static void add_details(struct libscols_table *table, const struct result *result)
{
	struct libscols_line *line = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
		double ours = result->costs[PMC].of[details[i].quantity];
		double theirs = result->costs[row_rival(result->row)].of[details[i].quantity];

		if (isnan(ours) || isnan(theirs))
			continue;
		line = line ?: new_line(table, result->row);
		put(line, 1 + i, "%ld/%ld", lround(ours), lround(theirs));
	}
}

static void print_details(const struct report *report)
{
	struct libscols_table *table = new_table();

	scols_cell_set_data(scols_column_get_header(scols_table_get_column(table, 0)), "pmc/rival");
	for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
		bool measured = false;

		for (size_t j = 0; j < report->count; j++)
			measured |= !isnan(report->results[j].costs[PMC].of[details[i].quantity]);
		scols_table_new_column(table, details[i].heading, 0,
				       measured ? SCOLS_FL_RIGHT : SCOLS_FL_HIDDEN);
	}
	for (size_t i = 0; i < report->count; i++)
		add_details(table, &report->results[i]);
	finish(table);
}

void print_tables(const struct report *report)
{
	printf("%s, Linux %s, %u CPU%s\n", report->cpu, report->kernel, report->nr_cpus,
	       report->nr_cpus == 1 ? "" : "s");
	if (in_test_machine())
		puts("An emulator: these are neither cycles nor times on silicon.\n"
		     "Modelled cycles assume 1.5 instructions a cycle, and 120 cycles for a wrmsr,\n"
		     "70 for an rdmsr, 30 for an rdpmc and 150 for a system call.");
	if (report->module_first)
		puts("The module was loaded throughout: what that alone costs is in no figure.");
	print_figures(report);
	print_details(report);
	putchar('\n');
}
