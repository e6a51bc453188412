// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "metric/cores.h"
#include "metric/definitions.h"
#include "util/events.h"

/* libpmc knows which type each name stands for, also where there are two kinds of E-core. */
static const char *find_pmu(uint32_t id)
{
	static const char *const pmus[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };
	struct pmc_events *events = events_new();
	const char *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(pmus) && !found; i++) {
		checked(pmc_events_add(events, intern_format("%s/cycles/", pmus[i])));
		if (pmc_events_get(events, i)->core_type == id)
			found = pmus[i];
	}
	pmc_events_free(events);
	return found;
}

static bool smt_is_active(void)
{
	char *active = read_line("/sys/devices/system/cpu/smt/active");
	bool smt = active && !strcmp(active, "1");

	free(active);
	return smt;
}

static size_t detect_cores(struct core *cores)
{
	struct pmc_info info;

	if (pmc_get_info(&info, sizeof(info)))
		return 0;
	for (size_t i = 0; i < info.nr_core_types; i++)
		cores[i] = (struct core){
			.name = intern(info.core_types[i].name),
			.pmu = info.nr_core_types > 1 ? find_pmu(info.core_types[i].id) : NULL,
			.id = info.core_types[i].id,
			.smt = smt_is_active(),
		};
	return info.nr_core_types;
}

const struct core *core_at(size_t index)
{
	static struct core cores[PMC_MAX_CORE_TYPES];
	static size_t count;

	if (!count)
		count = detect_cores(cores);
	return index < count ? &cores[index] : NULL;
}

const char *core_qualify(const struct core *core, const char *name)
{
	return core->pmu ? intern_format("%s/%s/", core->pmu, name) : name;
}

static unsigned int ask_absence(const char *event)
{
	struct pmc_events *events = events_new();
	struct pmc_query query;
	unsigned int reason;

	/* pmc_is_event() spares an unknown name the search for similar ones. */
	if (!pmc_is_event(event) || pmc_events_add(events, event) || pmc_events_count(events) != 1)
		reason = PMC_REASON_NO_SUCH_EVENT;
	else if (pmc_events_query(events, 0, &query, sizeof(query)))
		reason = pmc_events_get(events, 0)->absent;
	else
		reason = query.reason;
	pmc_events_free(events);
	return reason;
}

unsigned int event_absence(const char *event)
{
	static struct hash answers;
	struct key key = KEY(intern(event), 0);
	unsigned int *reason = hash_get(&answers, key);

	if (!reason) {
		reason = hash_obtain(&answers, key, sizeof(*reason));
		*reason = ask_absence(event);
	}
	return *reason;
}

size_t compile_event(struct compiler *compiler, const char *event)
{
	unsigned int reason = event_absence(event);

	if (reason)
		return formula_unsupported(&compiler->formula, reason);
	return formula_input(&compiler->formula, event);
}

/* A raw event that shows under its vendor's name. */
static const char *labelled_event(const struct core *core, const struct definition *definition)
{
	return intern_format("%s/%s,name='%s'/", core->pmu ?: "cpu", definition->text,
			     core_qualify(core, definition->name));
}

/*
 * Formulas ask whether the counts cover the whole core. Where they do not, the vendor's formula
 * guesses the thread's part of it.
 */
static struct count core_wide(const struct core *core)
{
	if (core->smt)
		return count_mark(count_exact(0), PMC_STATUS_ESTIMATED, REASON_SMT);
	return count_exact(1);
}

size_t core_resolve(struct compiler *compiler, const char *name)
{
	const struct core *core = compiler->context;
	const struct definition *definition = find_definition(core->name, name);

	if (!strcasecmp(name, "#SMT_on"))
		return formula_number(&compiler->formula, core->smt);
	if (!strcasecmp(name, "#core_wide"))
		return formula_constant(&compiler->formula, core_wide(core));
	if (!strcmp(name, "cycles") || !strcmp(name, "instructions"))
		return compile_event(compiler, core_qualify(core, name));
	if (!definition)
		return formula_unsupported(&compiler->formula, REASON_NO_TOPDOWN);
	if (defines_event(definition))
		return compile_event(compiler, labelled_event(core, definition));
	return compile(compiler, definition->text, core_resolve);
}
