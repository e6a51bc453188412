// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "metric/catalogue.h"
#include "metric/topdown.h"
#include "metric/vendor.h"

struct search {
	struct catalogue found;
	char *pattern;
};

static bool matches(const struct search *search, const char *text)
{
	return !fnmatch(search->pattern, text, FNM_CASEFOLD);
}

static bool wants_metric(const struct search *search, const char *name, const char *description)
{
	return matches(search, name) || matches(search, description) || matches(search, "metrics");
}

static void add_entry(struct search *search, struct catalogue_entry entry)
{
	*APPEND(search->found.entries, search->found.count) = entry;
}

/* Frees the metric's formula. */
static void add_metric(struct search *search, struct metric metric, const char *description)
{
	unsigned int reason = formula_absence(&metric.formula);

	for (size_t i = 0; i < metric.formula.count && !reason; i++)
		if (metric.formula.nodes[i].event)
			reason = event_absence(metric.formula.nodes[i].event);
	add_entry(search, (struct catalogue_entry){ metric.name, "metric", description, reason });
	formula_free(&metric.formula);
}

static void add_ratios(struct search *search)
{
	for (const struct ratio *ratio = ratios; ratio->scale; ratio++)
		if (ratio->name && wants_metric(search, ratio->name, ratio->description))
			add_metric(search, ratio_metric(ratio),
				   intern_format("%s: %s", ratio->description,
						 ratio_expression(ratio)));
}

static void add_share(struct search *search, const struct share *share)
{
	const char *description = intern_format("Topdown level %d: percentage of slots %s",
						share->level, share->description);

	if (!wants_metric(search, share->name, description))
		return;
	if (!core_at(0))
		add_entry(search,
			  (struct catalogue_entry){ share->name, "metric", description, 0 });
	for (size_t i = 0; core_at(i); i++)
		add_metric(search, share_metric(share, core_at(i)), description);
}

static void add_vendor_metrics(struct search *search)
{
	const struct pmc_metric_info *info;

	for (size_t i = 0; (info = pmc_vendor_metric(i)); i++)
		if (!info->absent && (wants_metric(search, info->name, info->description) ||
				      matches(search, info->groups)))
			add_metric(search, vendor_metric(info), info->description);
}

/* A group is described by its metrics. */
static void add_group(struct search *search, const char *group)
{
	const struct pmc_metric_info *info;
	char *members = NULL;

	for (size_t i = 0; (info = pmc_vendor_metric(i)); i++)
		if (!info->absent && vendor_in_group(info, group))
			append_item(&members, ", ", vendor_name(info));
	if (members)
		add_entry(search, (struct catalogue_entry){ group, "metric-group", members, 0 });
}

static void add_groups(struct search *search)
{
	const struct pmc_metric_info *info;
	struct hash seen = {};

	for (size_t i = 0; (info = pmc_vendor_metric(i)); i++) {
		char *groups = format("%s", info->groups);

		for (char *rest = groups; rest;) {
			const char *group = intern(strsep(&rest, ";"));

			if (hash_get(&seen, KEY(group, 0)))
				continue;
			hash_put(&seen, KEY(group, 0), search);
			if (matches(search, group) || matches(search, "metricgroups"))
				add_group(search, group);
		}
		free(groups);
	}
}

struct catalogue metrics_catalogue(const char *pattern, bool with_vendors)
{
	struct search search = { .pattern = format("*%s*", pattern ?: "") };

	add_ratios(&search);
	for (const struct share *share = shares; share->name; share++)
		add_share(&search, share);
	if (with_vendors) {
		add_vendor_metrics(&search);
		add_groups(&search);
	}
	free(search.pattern);
	return search.found;
}
