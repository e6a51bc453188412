// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "metric/definitions.h"
#include "metric/topdown.h"

/* Misses are some hundred times rarer than cycles. */
#define MISS_PERIOD 10007

const struct share shares[] = {
	{ "retiring", 1, false, "that did useful work" },
	{ "light-operations", 2, false, "retiring instructions of one operation" },
	{ "heavy-operations", 2, false,
	  "retiring microcode and instructions of several operations" },
	{ "bad-speculation", 1, true, "lost to work that was thrown away" },
	{ "branch-mispredicts", 2, true, "lost to mispredicted branches" },
	{ "machine-clears", 2, true, "lost to other restarts of the pipeline" },
	{ "frontend-bound", 1, true, "for which no instruction was ready" },
	{ "fetch-latency", 2, true, "lost while the front end delivered nothing" },
	{ "fetch-bandwidth", 2, true, "lost while the front end delivered too little" },
	{ "backend-bound", 1, true, "lost because the back end could take no more" },
	{ "memory-bound", 2, true, "lost waiting for loads and stores" },
	{ "resource-bound", 2, true, "lost to an E-core's full queues, mostly behind memory" },
	{ "core-bound", 2, true, "lost waiting for execution units and their results" },
	{ "smt-contention", 1, false, "that the sibling thread took, on Zen" },
	{}
};

/* For each share, the first of its events that the machine has is sampled; else cycles. */
static const struct {
	const char *share;
	const char *event;
	unsigned int period;
} culprits[] = {
	{ "bad-speculation", "branch-misses", MISS_PERIOD },
	{ "branch-mispredicts", "branch-misses", MISS_PERIOD },
	{ "machine-clears", "MACHINE_CLEARS.COUNT", PMC_MIN_PERIOD },
	{ "frontend-bound", "UOPS_NOT_DELIVERED.ANY", 0 },
	{ "frontend-bound", "TOPDOWN_FE_BOUND.ALL", 0 },
	{ "fetch-latency", "IDQ_BUBBLES.FETCH_LATENCY", 0 },
	{ "fetch-latency", "IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE", 0 },
	{ "fetch-latency", "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", 0 },
	{ "fetch-latency", "TOPDOWN_FE_BOUND.FRONTEND_LATENCY", 0 },
	{ "fetch-latency", "de_no_dispatch_per_slot.no_ops_from_frontend", 0 },
	{ "fetch-bandwidth", "IDQ_BUBBLES.CORE", 0 },
	{ "fetch-bandwidth", "IDQ_UOPS_NOT_DELIVERED.CORE", 0 },
	{ "fetch-bandwidth", "de_no_dispatch_per_slot.no_ops_from_frontend", 0 },
	{ "memory-bound", "TOPDOWN.MEMORY_BOUND_SLOTS", 0 },
	{ "memory-bound", "CYCLE_ACTIVITY.STALLS_MEM_ANY", 0 },
	{ "memory-bound", "CYCLE_ACTIVITY.STALLS_L1D_PENDING", 0 },
	{ "memory-bound", "CYCLE_ACTIVITY.STALLS_LDM_PENDING", 0 },
	{ "memory-bound", "ex_no_retire.load_not_complete", 0 },
	{ "backend-bound", "ISSUE_SLOTS_NOT_CONSUMED.RESOURCE_FULL", 0 },
	{ "resource-bound", "L1-dcache-load-misses", MISS_PERIOD },
};

const struct share *share_parent(const struct share *share)
{
	if (share->level == 1)
		return NULL;
	while (share->level > 1)
		share--;
	return share;
}

struct metric share_metric(const struct share *share, const struct core *core)
{
	struct compiler compiler = { .perf_grammar = true, .context = core };
	/* Counters are not read at the same instant, so a difference can come out just below 0. */
	char *expression = format("100 * max(0, %s)", share->name);
	struct metric metric = {
		.name = core_qualify(core, share->name),
		.unit = "%",
		.item = core_qualify(core, share->name),
		.model_specific = true,
		.share = share,
		.core = core,
	};

	for (char *hyphen; (hyphen = strchr(expression, '-'));)
		*hyphen = '_';
	metric.formula = compiler_finish(&compiler, compile(&compiler, expression, core_resolve));
	free(expression);
	return metric;
}

bool core_has_share(const struct core *core, const struct share *share)
{
	struct metric metric = share_metric(share, core);
	bool has = formula_absence(&metric.formula) != REASON_NO_TOPDOWN;

	formula_free(&metric.formula);
	return has;
}

bool share_has_parts(const struct share *share, const struct core *core)
{
	for (const struct share *part = share + 1; part->level > share->level; part++)
		if (core_has_share(core, part))
			return true;
	return false;
}

static struct count input_of(const struct metric *metric, const char *event,
			     const struct count *counts)
{
	const size_t *input = metric->inputs;

	for (size_t i = 0; i < metric->formula.count; i++) {
		const struct node *node = &metric->formula.nodes[i];

		if (node->event && !strcmp(node->event, event))
			return counts[*input];
		input += node->kind == NODE_INPUT;
	}
	return count_absent(REASON_MISSING_INPUT);
}

double share_slots(const struct metric *metric, const struct count *counts)
{
	struct compiler compiler = { .perf_grammar = true, .context = metric->core };
	size_t root = compile(&compiler, "slots", core_resolve), nr_inputs = 0;
	struct formula slots = compiler_finish(&compiler, root);
	struct count *inputs = NULL, result;

	for (size_t i = 0; i < slots.count; i++)
		if (slots.nodes[i].event)
			*APPEND(inputs, nr_inputs) = input_of(metric, slots.nodes[i].event, counts);
	result = formula_evaluate(&slots, inputs);
	formula_free(&slots);
	free(inputs);
	return result.value;
}

static const struct core *first_core(void)
{
	return checked_object((void *)core_at(0));
}

static void add_levels(struct metrics *metrics, const struct core *core, int least, int most)
{
	bool has_breakdown = core_has_share(core, shares);

	/* Without a breakdown, the first share stands for all and says so. */
	if (!has_breakdown)
		metrics_append(metrics, share_metric(shares, core));
	for (const struct share *share = shares; has_breakdown && share->name; share++)
		if (share->level >= least && share->level <= most && core_has_share(core, share))
			metrics_append(metrics, share_metric(share, core));
}

static bool core_has_level(const struct core *core, int level)
{
	for (const struct share *share = shares; share->name; share++)
		if (share->level == level && core_has_share(core, share))
			return true;
	return false;
}

static void add_breakdown(struct metrics *metrics, int least, int most)
{
	const struct core *core = first_core();
	bool any = false;

	for (size_t i = 0; core_at(i); i++)
		any |= core_has_level(core_at(i), 1);
	if (!any)
		fail(EXIT_TROUBLE,
		     "this CPU's cores (%s) have no top-down breakdown, which takes Sandy Bridge, Goldmont, Zen 4 or a later core that pmc knows; try 'pmcctl stat -d' instead",
		     core->name);
	for (size_t i = 0; (core = core_at(i)); i++) {
		bool too_deep = core_has_level(core, 1) && !core_has_level(core, most);

		if (too_deep)
			warnx("%s cores have only level 1 of the top-down breakdown", core->name);
		add_levels(metrics, core, too_deep ? 1 : least, most);
	}
}

void topdown_add(struct metrics *metrics, int level)
{
	add_breakdown(metrics, 1, level);
}

bool topdown_add_share(struct metrics *metrics, const char *name)
{
	bool found = false;

	for (const struct share *share = shares; share->name; share++) {
		bool for_all = !strcasecmp(name, share->name);

		if (!for_all && !strchr(name, '/'))
			continue;
		first_core();
		for (size_t i = 0; core_at(i); i++) {
			if (!for_all && strcasecmp(name, core_qualify(core_at(i), share->name)))
				continue;
			metrics_append(metrics, share_metric(share, core_at(i)));
			found = true;
		}
	}
	return found;
}

/* Where no list has perf's groups TopdownL1 and TopdownL2, they stand for our shares. */
bool topdown_add_group(struct metrics *metrics, const char *name)
{
	for (int level = 1; level <= TOPDOWN_LEVELS; level++) {
		if (!strcasecmp(name, intern_format("TopdownL%d", level))) {
			add_breakdown(metrics, level, level);
			return true;
		}
	}
	return false;
}

/* One of the core's own events goes by its name if libpmc knows that, or else by its code. */
static const char *spell_event(const struct core *core, const char *name)
{
	const struct definition *definition = find_definition(core->name, name);
	const char *event = core_qualify(core, name);

	if (!definition)
		return strchr(name, '.') ? NULL : event;
	if (!event_absence(event))
		return event;
	return defines_event(definition) ? core_qualify(core, definition->text) : NULL;
}

struct culprit share_culprit(const struct share *share, const struct core *core)
{
	for (size_t i = 0; i < ARRAY_SIZE(culprits); i++) {
		const char *event;

		if (strcmp(culprits[i].share, share->name))
			continue;
		event = spell_event(core, culprits[i].event);
		if (event && !event_absence(event))
			return (struct culprit){ event, culprits[i].period };
	}
	return (struct culprit){ .event = core_qualify(core, "cycles") };
}
