// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "metric/cores.h"
#include "metric/definitions.h"
#include "metric/vendor.h"

#define PMEM_TABLE "/sys/firmware/acpi/tables/NFIT"

/* An event in a list is EVENT[:MODIFIERS], PMU@EVENT[,TERMS]@[MODIFIERS] or EVENT@TERMS@. */
struct reference {
	const char *pmu;	/* NULL if it names none */
	const char *body;	/* the event, with any terms */
	const char *modifiers;
};

static size_t resolve(struct compiler *compiler, const char *name);

/* A metric that is for no one type of core, or is listed without the module, gets a blank core. */
static const struct core *core_of(const struct pmc_metric_info *info)
{
	static const struct core blank = { .name = "" };

	for (size_t i = 0; core_at(i); i++)
		if (!core_at(i)->pmu || core_at(i)->id == info->core_type)
			return core_at(i);
	return &blank;
}

static const struct pmc_metric_info *find_metric(const struct core *core, const char *name)
{
	const struct pmc_metric_info *info;

	for (size_t i = 0; (info = pmc_vendor_metric(i)); i++)
		if (!strcasecmp(info->name, name) && !info->absent &&
		    (!info->core_type || core_of(info) == core))
			break;
	return info;
}

static size_t tsc_rate(struct compiler *compiler)
{
	static uint64_t rate;

	if (!rate) {
		struct pmc_clock *clock = checked_object(pmc_clock_open(PMC_CLOCK_TSC));

		rate = pmc_clock_rate(clock);
		pmc_clock_close(clock);
	}
	return formula_constant(&compiler->formula, count_mark(count_exact(rate),
							       PMC_STATUS_ESTIMATED,
							       REASON_TSC_RATE));
}

/* @event is a time in nanoseconds, or NULL for the elapsed time. */
static size_t seconds(struct compiler *compiler, const char *event)
{
	struct formula *formula = &compiler->formula;
	size_t nanoseconds = formula_input(formula, event);

	return formula_operate(formula, nanoseconds, COUNT_DIVIDED_BY,
			       formula_number(formula, NSEC_PER_SEC));
}

/* perf counts the time-stamp counter while its target runs. */
static size_t tsc_ticks(struct compiler *compiler)
{
	size_t running = seconds(compiler, "task-clock");

	return formula_operate(&compiler->formula, running, COUNT_TIMES, tsc_rate(compiler));
}

static size_t resolve_constant(struct compiler *compiler, const char *name)
{
	struct formula *formula = &compiler->formula;

	if (!strcasecmp(name, "#SMT_on") || !strcasecmp(name, "#core_wide"))
		return compile_name(compiler, name, core_resolve);
	if (!strcasecmp(name, "#SYSTEM_TSC_FREQ"))
		return tsc_rate(compiler);
	if (!strcasecmp(name, "#num_cpus_online"))
		return formula_number(formula, sysconf(_SC_NPROCESSORS_ONLN));
	if (!strcasecmp(name, "#has_pmem"))
		return formula_number(formula, !access(PMEM_TABLE, F_OK));
	/* The numbers of cores, dies and packages serve only to scale uncore events. */
	return formula_unsupported(formula, REASON_NOT_CORE_EVENT);
}

static struct reference split_reference(const char *name)
{
	char *copy = format("%s", name), *rest = copy;
	const char *first = intern(strsep(&rest, strchr(name, '@') ? "@" : ":"));
	struct reference reference = { .body = first };

	if (strchr(name, '@')) {
		const char *inside = intern(strsep(&rest, "@"));

		if (strchr(first, '.'))
			reference.body = intern_format("%s,%s", first, inside);
		else
			reference = (struct reference){ .pmu = first, .body = inside };
	}
	reference.modifiers = intern(rest ?: "");
	free(copy);
	return reference;
}

static bool starts_with(const char *text, const char *start)
{
	return !strncasecmp(text, start, strlen(start));
}

static const char *event_text(const struct core *core, struct reference reference)
{
	const char *pmu = reference.pmu ?: core->pmu;

	if (strchr(reference.body, ',') || (pmu && strcmp(pmu, "cpu")))
		return intern_format("%s/%s/%s", pmu ?: "cpu", reference.body, reference.modifiers);
	return intern_format("%s%s%s", reference.body, *reference.modifiers ? ":" : "",
			     reference.modifiers);
}

static size_t resolve_event(struct compiler *compiler, struct reference reference)
{
	const struct core *core = compiler->context;
	const struct definition *stand_in = find_definition(core->name, reference.body);

	if (reference.pmu && !strcmp(reference.pmu, "msr") && starts_with(reference.body, "tsc"))
		return tsc_ticks(compiler);
	if ((reference.pmu && !starts_with(reference.pmu, "cpu")) ||
	    starts_with(reference.body, "UNC_"))
		return formula_unsupported(&compiler->formula, REASON_NOT_CORE_EVENT);
	if (strchr(reference.modifiers, 'R'))
		return formula_unsupported(&compiler->formula, REASON_NEEDS_PEBS);
	if (stand_in && !defines_event(stand_in) && !*reference.modifiers)
		return compile_name(compiler, reference.body, core_resolve);
	return compile_event(compiler, event_text(core, reference));
}

static size_t resolve(struct compiler *compiler, const char *name)
{
	const struct pmc_metric_info *metric = find_metric(compiler->context, name);

	if (metric)
		return compile(compiler, metric->expression, resolve);
	if (*name == '#')
		return resolve_constant(compiler, name);
	if (!strcmp(name, "duration_time"))
		return seconds(compiler, NULL);
	if (!strcmp(name, "TSC"))
		return tsc_ticks(compiler);
	return resolve_event(compiler, split_reference(name));
}

const char *vendor_name(const struct pmc_metric_info *info)
{
	return core_qualify(core_of(info), info->name);
}

struct metric vendor_metric(const struct pmc_metric_info *info)
{
	struct compiler compiler = { .perf_grammar = true, .context = core_of(info) };
	struct formula *formula = &compiler.formula;
	size_t root = compile(&compiler, info->expression, resolve);

	/* A list gives 0 where has_event() fails, but the CPU may have an event that pmc lacks. */
	if (formula->nodes[root].kind == NODE_CONSTANT && !node_absence(&formula->nodes[root]) &&
	    strstr(info->expression, "has_event"))
		root = formula_unsupported(formula, PMC_REASON_NO_SUCH_EVENT);
	root = formula_operate(formula, root, COUNT_TIMES, formula_number(formula, info->scale));
	return (struct metric){
		.name = vendor_name(info),
		.unit = *info->unit == '%' ? "%" : info->unit,
		.item = vendor_name(info),
		.formula = compiler_finish(&compiler, root),
		.model_specific = true,
	};
}

bool vendor_in_group(const struct pmc_metric_info *info, const char *group)
{
	for (const char *next = info->groups; *next; next += *next == ';') {
		size_t length = strcspn(next, ";");

		if (length && length == strlen(group) && starts_with(next, group))
			return true;
		next += length;
	}
	return false;
}

bool vendor_add(struct metrics *metrics, const char *name)
{
	const struct pmc_metric_info *info;
	bool found = false;

	for (size_t i = 0; (info = pmc_vendor_metric(i)); i++) {
		if (info->absent || (strcasecmp(info->name, name) && !vendor_in_group(info, name) &&
				     strcasecmp(vendor_name(info), name)))
			continue;
		metrics_append(metrics, vendor_metric(info));
		found = true;
	}
	return found;
}
