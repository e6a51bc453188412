/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What stat and start are asked to count. */
#ifndef PMCCTL_REQUEST_H
#define PMCCTL_REQUEST_H

#include "count/regions.h"
#include "count/targets.h"
#include "output/output.h"

struct request {
	struct pmc_events *events;
	struct metrics metrics;
	struct targets targets;
	enum split split;
	bool rotate;
	bool in_passes;
	bool no_defaults;	/* with no events, measure only the time */
	bool metric_only;
	unsigned int detail;	/* how often -d was given */
	int topdown_level;	/* 0 without --topdown */
	unsigned int mode;	/* of the events that name none; 0 for the usual */
	const char *name;	/* in sysfs, or NULL */
	bool has_readers;
	gid_t readers;		/* the group that may read it there */
	struct regions *regions;	/* NULL unless they are collected */

	char *typed_metrics;	/* the arguments of -M, or NULL */
	size_t nr_listed;	/* the events that -e gave, which come first */
	char *left_out;		/* the default events for which no counter was free, or NULL */
};

enum { OPTION_ROTATE = OPTION_APPEND + 1 };
#define REQUEST_LETTERS "e:M:A" TARGET_LETTERS
#define REQUEST_OPTIONS						\
	{ "event", required_argument, NULL, 'e' },		\
	{ "metrics", required_argument, NULL, 'M' },		\
	{ "rotate", no_argument, NULL, OPTION_ROTATE },		\
	{ "no-aggr", no_argument, NULL, 'A' },			\
	TARGET_OPTIONS
#define REQUEST_HELP									\
	"  -e, --event EVENT,...      events, in perf's syntax, or @FILE\n"		\
	"  -M, --metrics METRIC,...   metrics, groups, NAME=EXPRESSION or @FILE\n"	\
	"      --rotate               share the counters over time, and estimate\n"	\
	TARGET_HELP									\
	"  -A, --no-aggr              a row for each CPU\n"

/* Returns false for an option that is not one of these. */
bool request_option(struct request *request, int option, const char *argument);
void request_split(struct request *request, enum split split);
/*
 * After the options. With neither a command nor a target, every CPU is counted. Events that pmcctl
 * chose, for -d or for model-specific metrics, rotate unless the request has passes or regions.
 */
void request_complete(struct request *request, bool has_command);
/* Adds perf's default events, less those that this CPU lacks or has no free counter for. */
void request_add_defaults(struct request *request);
/* For people: the event's name as it was typed, or else as perf has it. */
const char *request_shown_name(const struct request *request, size_t event);
/* People see top-down shares without the many events that they are made from. */
bool request_shows_event(const struct request *request, size_t event, const struct output *output);
/* Those of a set without a name. */
struct pmc_options request_set_options(const struct request *request);

#endif
