// SPDX-License-Identifier: GPL-2.0-or-later
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "monitor/description.h"
#include "monitor/named.h"
#include "output/table.h"
#include "util/lookup.h"
#include "util/options.h"
#include "util/replace.h"
#include "util/text.h"

enum { OPTION_PROMETHEUS = OPTION_OWN };

static const struct syntax syntax = {
	.help = "Usage: pmcctl show [OPTION]... [NAME]...\n"
		"Print named sets, by default all that you may read, and leave them counting.\n\n"
		"      --prometheus           write Prometheus's text format\n"
		OUTPUT_HELP,
	.letters = OUTPUT_LETTERS,
	.options = (const struct option[]){
		{ "prometheus", no_argument, NULL, OPTION_PROMETHEUS },
		OUTPUT_OPTIONS,
		{}
	},
};

struct job {
	struct output output;
	bool prometheus;
	struct named_set *sets;
	size_t nr_sets;
	size_t nr_denied;
	struct hash seen;	/* by interned name */
	int status;
};

/* Returns how many sets go by that name, which is more than one if it has several cgroups. */
static size_t read_one(struct job *job, const char *name, bool asked_for)
{
	struct named_set set;
	int error;

	name = intern(name);
	if (hash_get(&job->seen, KEY(name, 0)))
		return 0;
	hash_put(&job->seen, KEY(name, 0), job);
	error = -named_set_read(&set, name);
	job->nr_denied += error == EACCES;
	if (!error)
		*APPEND(job->sets, job->nr_sets) = set;
	if (!error || (!asked_for && (error == ENOENT || error == EACCES)))
		return set.nr_sets;
	job->status = EXIT_TROUBLE;
	if (error == ENOENT)
		warnx("there is no set '%s'; 'pmcctl show' lists those that exist",
		      printable(name));
	else if (error == EACCES)
		warnx("the set '%s' is another user's, who can share it with 'start --readable-by'",
		      name);
	else
		warnx("cannot read the set '%s': %s", printable(name), strerror(error));
	return 0;
}

static void read_named(struct job *job, const char *name)
{
	size_t count = read_one(job, name, true);

	for (size_t i = 1; i < count; i++)
		read_one(job, name_of_set(name, i), false);
}

static void read_all(struct job *job)
{
	struct dirent **names;
	int count = scandir(SYSFS "/sets", &names, NULL, alphasort);

	if (count < 0)
		fail(EXIT_TROUBLE, "cannot list " SYSFS "/sets: %m");
	for (int i = 0; i < count; i++) {
		read_one(job, names[i]->d_name, false);
		free(names[i]);
	}
	free(names);
}

enum {
	COL_SET, COL_SCOPE, COL_CGROUP, COL_STATE, COL_TARGETS, COL_KIND, COL_NAME, COL_VALUE,
	COL_SHOWN_VALUE, COL_UNIT, COL_SHOWN_NAME, COL_MODE, COL_ENABLED, COL_RUNNING, COL_STATUS,
	COL_REASON, COL_MARKS, COL_REMARK,
};

static const struct column columns[] = {
	[COL_SET] = { .key = "set", .flags = CSV_ONLY },
	[COL_SCOPE] = { .key = "scope", .flags = CSV_ONLY },
	[COL_CGROUP] = { .key = "cgroup", .flags = CSV_ONLY },
	[COL_STATE] = { .key = "state", .flags = CSV_ONLY },
	[COL_TARGETS] = { .key = "targets", .type = COLUMN_NUMBER, .flags = CSV_ONLY },
	[COL_KIND] = { .key = "kind" },
	[COL_NAME] = { .key = "name" },
	[COL_VALUE] = { .key = "value", .type = COLUMN_NUMBER },
	[COL_SHOWN_VALUE] = { .heading = "", .type = COLUMN_NUMBER, .min_width = 18 },
	[COL_UNIT] = { .key = "unit", .heading = "" },
	[COL_SHOWN_NAME] = { .heading = "" },
	[COL_MODE] = { .key = "mode", .heading = "" },
	[COL_ENABLED] = { .key = "enabled-ns", .type = COLUMN_NUMBER },
	[COL_RUNNING] = { .key = "running-ns", .type = COLUMN_NUMBER },
	[COL_STATUS] = { .key = "status" },
	[COL_REASON] = { .key = "reason" },
	[COL_MARKS] = { .key = "marks", .type = COLUMN_JSON, .flags = JSON_ONLY | OPTIONAL },
	[COL_REMARK] = { .heading = "" },
};

static void set_cells(struct table *table, const struct set_entry *entry)
{
	const struct count *count = &entry->count;
	bool is_metric = entry->kind == ENTRY_METRIC;
	char *remark = describe_marks(count);

	table_text(table, COL_KIND, is_metric ? "metric" : count->is_level ? "level" : "event");
	table_text(table, COL_NAME, entry->name);
	table_text(table, COL_SHOWN_NAME, entry->name);
	table_number(table, COL_VALUE, count->value, is_metric ? 6 : 0);
	if (has_value(count))
		table_number(table, COL_SHOWN_VALUE, count->value, is_metric ? 3 : 0);
	else
		table_placeholder(table, COL_SHOWN_VALUE, missing_value(count->status));
	table_text(table, COL_UNIT, entry->unit);
	table_text(table, COL_MODE, mode_name(entry->mode));
	table_number(table, COL_ENABLED, is_metric ? NAN : (long double)count->enabled_ns, 0);
	table_number(table, COL_RUNNING, is_metric ? NAN : (long double)count->running_ns, 0);
	table_text(table, COL_STATUS, pmc_status_name(count->status));
	table_text(table, COL_REASON, reason_or_null(count->reason));
	table_marks(table, COL_MARKS, count->marks);
	if (remark) {
		table_printf(table, COL_REMARK, "# %s", remark);
		table_colour(table, COL_REMARK, "brown");
	}
	free(remark);
}

static void print_title(struct output *output, const struct named_set *set)
{
	output_prose(output, " %s, %s: ", set->name, set->state);
	if (set->cgroup)
		output_prose(output, "the cgroup %s%s", printable(set->cgroup),
			     set->nr_targets ? "" : ", which has gone");
	else if (set->nr_targets)
		output_prose(output, "%u %s%s", set->nr_targets,
			     strcmp(set->scope, "cpus") ? "thread" : "CPU",
			     plural(set->nr_targets));
	else
		output_prose(output, "all its targets have gone");
	output_prose(output, "\n\n");
}

static void print_set(struct output *output, const struct named_set *set, json_object *object)
{
	struct table *table;

	json_put_text(object, "set", set->name);
	json_put_text(object, "scope", set->scope);
	json_put_text(object, "cgroup", set->cgroup);
	json_put_text(object, "state", set->state);
	json_put_count(object, "targets", set->nr_targets);
	print_title(output, set);
	table = table_new(output, columns, ARRAY_SIZE(columns), json_put_array(object, "results"));
	for (size_t i = 0; i < set->nr_entries; i++) {
		table_text(table, COL_SET, set->name);
		table_text(table, COL_SCOPE, set->scope);
		table_text(table, COL_CGROUP, set->cgroup);
		table_text(table, COL_STATE, set->state);
		table_number(table, COL_TARGETS, set->nr_targets, 0);
		set_cells(table, &set->entries[i]);
		table_end_row(table);
	}
	table_end(table);
	output_prose(output, "\n");
}

static void print_tables(struct job *job)
{
	struct output *output = &job->output;
	json_object *sets = json_put_array(output_document(output), "sets");
	struct table *header = table_new(output, columns, ARRAY_SIZE(columns), sets);

	table_csv_header(header);
	table_end(header);
	for (size_t i = 0; i < job->nr_sets; i++)
		print_set(output, &job->sets[i], json_put_object(sets, NULL));
	if (!job->status && job->nr_denied)
		output_prose(output, " Left out: %zu set%s of other users.\n", job->nr_denied,
			     plural(job->nr_denied));
	else if (!job->status && !job->nr_sets)
		output_prose(output, " There is no named set; 'pmcctl start NAME' makes one.\n");
}

static void print(struct job *job)
{
	if (job->prometheus)
		prometheus_print(job->output.file, job->sets, job->nr_sets);
	else
		print_tables(job);
	output_flush(&job->output);
}

/* A collector may read the file at any moment. */
static void print_by_replacing(struct job *job)
{
	size_t size;
	char *text;

	job->output.file = allocated(open_memstream(&text, &size));
	print(job);
	fclose(job->output.file);
	if (!replace_file(job->output.path, text, size))
		fail(EXIT_TROUBLE, "cannot replace %s: %m", job->output.path);
	free(text);
}

int show_main(int argc, char **argv)
{
	struct job job = {};
	const char *path;
	int option;

	while ((option = next_option(argc, argv, &syntax)) != -1)
		job.prometheus |= !output_option(&job.output, option, optarg);
	if (job.prometheus && job.output.form != FORM_PEOPLE)
		fail(EXIT_USAGE, "choose one of --prometheus, -x and -j");
	if (access(SYSFS, F_OK))
		fail(EXIT_TROUBLE, "the pmc module is not loaded; run 'modprobe pmc' as root");
	if (optind == argc)
		read_all(&job);
	for (int i = optind; i < argc; i++)
		read_named(&job, trim(argv[i]));

	path = job.output.path;
	if (path && strcmp(path, "-") && !job.output.append && is_replaceable(path)) {
		print_by_replacing(&job);
	} else {
		output_open(&job.output, STDOUT_FILENO);
		print(&job);
	}
	return job.status;
}
