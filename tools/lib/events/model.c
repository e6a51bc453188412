// SPDX-License-Identifier: MIT
/*
 * Model-specific events. libpfm4 knows their names, but its codes must be checked:
 * some are not select values, some stand for fixed counters, and a few are wrong.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "events.h"
#include "libpfm.h"

#define MAX_CODES	8
#define CODE_BITS	(PMC_SELECT_EVENT | PMC_SELECT_UMASK)
/* libpfm4 uses the select's highest bits for AMD's guest and host modes, which pmc lacks. */
#define LIBPFM_BITS	(ALLOWED_BITS & ~(PMC_SELECT_EQ | PMC_SELECT_UMASK2))

static const struct libpfm *const pfm = &pmc__libpfm;

/* libpfm4's encoding of a name. */
struct encoding {
	uint64_t select;
	uint64_t extra;
	bool latency;			/* @extra is a load-latency threshold */
	pfm_event_info_t event;
	char name[EVENT_TEXT_SIZE];	/* EVENT.UMASK, as in the vendors' manuals */
	const char *description;
};

/*
 * Intel's names for the events of fixed counters. libpfm4 gives them event code 0,
 * which does not identify an event: 0x0200 is both cycles and back-end slots, and
 * 0x0100 is instructions but bus cycles on Goldmont. On some models it rejects them.
 * So this table and the next are searched by name.
 */
static const struct {
	const char *name;
	unsigned int preset;
} fixed_events[] = {
	{ "INST_RETIRED.ANY", PMC_PRESET_INSTRUCTIONS },
	{ "CPU_CLK_UNHALTED.THREAD", PMC_PRESET_CYCLES },
	{ "CPU_CLK_UNHALTED.CORE", PMC_PRESET_CYCLES },
	{ "CPU_CLK_UNHALTED.REF_TSC", PMC_PRESET_REF_CYCLES },
	{ "UNHALTED_REFERENCE_CYCLES", PMC_PRESET_REF_CYCLES },
};

/*
 * Codes in which libpfm4 4.13 differs from Intel's lists. Only the known wrong code
 * is replaced, so a later libpfm4 that has been fixed is not overridden.
 */
static const struct correction {
	const char *name;
	uint16_t wrong;
	uint16_t right;		/* on a general counter; 0 if it needs a second MSR */
} corrections[] = {
	{ "INST_RETIRED.PREC_DIST", 0x0100, 0x00c0 },
	{ "CPU_CLK_UNHALTED.THREAD", 0x0200, 0x003c },
	{ "CPU_CLK_UNHALTED.CORE", 0x0200, 0x003c },
	{ "CPU_CLK_UNHALTED.CORE_P", 0x0000, 0x003c },
	{ "CPU_CLK_UNHALTED.REF", 0x0100, 0x013c },
	{ "TOPDOWN.SLOTS", 0x0400, 0x01a4 },
	{ "TOPDOWN.BACKEND_BOUND_SLOTS", 0x0200, 0x02a4 },
	{ "TOPDOWN.BAD_SPEC_SLOTS", 0x0400, 0x04a4 },
	{ "TOPDOWN.BR_MISPREDICT_SLOTS", 0x0800, 0x08a4 },
	{ "TOPDOWN.MEMORY_BOUND_SLOTS", 0x1000, 0x10a4 },
	/* Nehalem */
	{ "MACRO_INSTS.FUSIONS_DECODED", 0x01d0, 0x01a6 },
	/* Ivy Bridge */
	{ "MOVE_ELIMINATION.INT_ELIMINATED", 0x0458, 0x0158 },
	{ "MOVE_ELIMINATION.INT_NOT_ELIMINATED", 0x0158, 0x0458 },
	/* Ice Lake server */
	{ "MEM_LOAD_MISC_RETIRED.UC", 0x04c4, 0x04d4 },
	/* Sapphire Rapids */
	{ "MEM_TRANS_RETIRED.STORE_SAMPLE", 0x03cd, 0x02cd },
	{ "INT_MISC.UNKNOWN_BRANCH_CYCLES", 0x07ad, 0 },
	{ "UOPS_RETIRED.MS", 0x08c2, 0 },
};

/* The preset, if @name is one of Intel's for the event of a fixed counter. */
static const struct pmc_event_info *fixed_event(const char *name)
{
	for (size_t i = 0; pfm->intel && i < ARRAY_SIZE(fixed_events); i++)
		if (pmc__is_named(fixed_events[i].name, name))
			return pmc__preset(fixed_events[i].preset);
	return NULL;
}

/* Correct @select, which libpfm4 gave for an Intel event. Returns why it is absent, or 0. */
static unsigned int correct_select(const char *name, uint64_t *select)
{
	for (size_t i = 0; i < ARRAY_SIZE(corrections); i++) {
		const struct correction *correction = &corrections[i];

		if ((*select & CODE_BITS) != correction->wrong ||
		    !pmc__is_named(correction->name, name))
			continue;
		if (!correction->right)
			return PMC_REASON_EXTRA_MSR;
		*select = (*select & ~CODE_BITS) | correction->right;
		break;
	}

	/* Code 0 selects nothing, and Intel's bits from 32 up are TSX filters, which pmc lacks. */
	return !(*select & PMC_SELECT_EVENT) || *select >> 32 ? PMC_REASON_NO_SUCH_EVENT : 0;
}

static const char *unit_mask(const pfm_event_info_t *event, int index, const char **description)
{
	pfm_event_attr_info_t attribute = { .size = sizeof(attribute) };

	if (pfm->get_event_attr_info(event->idx, index, PFM_OS_NONE, &attribute) ||
	    attribute.type != PFM_ATTR_UMASK)
		return NULL;
	*description = attribute.desc;
	return attribute.name;
}

/* @full is "table::EVENT:UMASK:k=1:u=1:...", and is modified. */
static void name_encoding(struct encoding *encoding, char *full)
{
	char *rest = strstr(full, "::") + 2, *part;
	size_t length = snprintf(encoding->name, EVENT_TEXT_SIZE, "%s", strsep(&rest, ":"));

	encoding->description = encoding->event.desc ?: "";
	while ((part = strsep(&rest, ":")) && length < EVENT_TEXT_SIZE) {
		if (strchr(part, '='))
			continue;
		length += snprintf(encoding->name + length, EVENT_TEXT_SIZE - length, ".%s", part);
		for (int i = 0; i < encoding->event.nattrs; i++) {
			const char *description, *name;

			name = unit_mask(&encoding->event, i, &description);
			if (name && description && !strcmp(name, part))
				encoding->description = description;
		}
	}
}

/* On Nehalem, the later big cores, and the Atoms. */
static bool is_load_latency(uint64_t select)
{
	uint64_t code = select & CODE_BITS;

	return code == 0x100b || code == 0x01cd || code == 0x05d0;
}

/* Returns a PFM_ERR_*, or 0. Naming the table excludes perf's generic events and the uncore's. */
static int encode_in(const pfm_pmu_info_t *table, const char *name, struct encoding *encoding)
{
	const char *qualifier = strstr(name, "::");
	char qualified[2 * EVENT_TEXT_SIZE], *full = NULL;
	uint64_t codes[MAX_CODES];
	pfm_pmu_encode_arg_t argument = {
		.codes = codes, .count = MAX_CODES, .fstr = &full, .size = sizeof(argument),
	};
	int error;

	snprintf(qualified, sizeof(qualified), "%s::%s", table->name,
		 qualifier ? qualifier + 2 : name);
	if (qualifier && strcasecmp(qualified, name))
		return PFM_ERR_NOTFOUND;
	if (table->is_present)
		error = pfm->get_os_event_encoding(qualified, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE,
						   &argument);
	else
		error = pmc__encode_zen4(table, strstr(qualified, "::") + 2, &argument);
	encoding->event = (pfm_event_info_t){ .size = sizeof(encoding->event) };
	error = error ?: pfm->get_event_info(argument.idx, PFM_OS_NONE, &encoding->event);
	if (!error) {
		encoding->select = codes[0];
		encoding->extra = argument.count > 1 ? codes[1] : 0;
		encoding->latency = argument.count > 1 && is_load_latency(codes[0]);
		name_encoding(encoding, full);
	}
	free(full);
	return error;
}

/* On a hybrid, a table is only for its own core type. With @core_type 0, any table will do. */
static bool suits(const pfm_pmu_info_t *table, unsigned int core_type)
{
	unsigned int its_type = pmc__table_core_type(table);

	return !pfm->hybrid || !core_type || !its_type || its_type == core_type;
}

static bool is_unknown(int error)
{
	return error == PFM_ERR_NOTFOUND || error == PFM_ERR_ATTR;
}

/* Search the model's own tables first, then the architectural one. */
static int encode(const char *name, unsigned int core_type, struct encoding *encoding)
{
	int error = PFM_ERR_NOTFOUND;

	for (size_t i = pfm->nr_tables; i-- && error == PFM_ERR_NOTFOUND;)
		if (strcmp(pfm->tables[i].name, ARCHITECTURAL_TABLE) &&
		    suits(&pfm->tables[i], core_type))
			error = encode_in(&pfm->tables[i], name, encoding);
	for (size_t i = 0; i < pfm->nr_tables && error == PFM_ERR_NOTFOUND; i++)
		if (!strcmp(pfm->tables[i].name, ARCHITECTURAL_TABLE))
			error = encode_in(&pfm->tables[i], name, encoding);
	return error;
}

static enum core_pmu pmu_of(unsigned int core_type)
{
	return core_type == CORE_TYPE_CORE ? PMU_CORE : core_type ? PMU_ATOM : PMU_CPU;
}

/* Refuse a name that only the other core type has, or that needs a core type and has none. */
static int check_core_type(const char *name, unsigned int core_type)
{
	struct encoding on_core = {}, on_atom = {};
	bool core = !is_unknown(encode(name, CORE_TYPE_CORE, &on_core));
	bool atom = !is_unknown(encode(name, CORE_TYPE_ATOM, &on_atom));
	unsigned int owner = core ? CORE_TYPE_CORE : CORE_TYPE_ATOM;

	if (core != atom && core_type != owner)
		return pmc__fail(EINVAL, PMC_REASON_NEEDS_CORE_TYPE,
				 "only one core type has '%s'; write %s/%s/", name,
				 pmc__pmu_names[pmu_of(owner)], name);
	if (core && atom && !core_type &&
	    (on_core.select != on_atom.select || on_core.extra != on_atom.extra))
		return pmc__fail(EINVAL, PMC_REASON_NEEDS_CORE_TYPE,
				 "'%s' differs by core type; write cpu_core/%s/ or cpu_atom/%s/",
				 name, name, name);
	return 0;
}

static uint32_t mode_of(uint64_t select)
{
	uint32_t mode = (select & SELECT_USER ? PMC_EVENT_USER : 0) |
			(select & SELECT_KERNEL ? PMC_EVENT_KERNEL : 0);

	return mode == BOTH_MODES ? 0 : mode;
}

static void translate(const struct encoding *encoding, struct parsed_event *parsed)
{
	uint64_t select = encoding->select & ~SELECT_CONTROL;
	const struct pmc_event_info *fixed = fixed_event(encoding->name);
	unsigned int absent = pfm->intel ? correct_select(encoding->name, &select) : 0;

	if (fixed && !(select & ~CODE_BITS)) {
		parsed->info = *fixed;
	} else {
		pmc__make_raw(select & LIBPFM_BITS, encoding->extra, encoding->name, parsed);
		parsed->info.description = encoding->description;
		if (encoding->latency)
			parsed->info.absent = PMC_REASON_EXTRA_MSR;
		else if (absent || select & ~LIBPFM_BITS)
			parsed->info.absent = absent ?: PMC_REASON_NO_SUCH_EVENT;
	}
	parsed->info.mode = mode_of(encoding->select);
}

static bool take_fixed_event(const char *name, struct parsed_event *parsed)
{
	const struct pmc_event_info *fixed = fixed_event(name);

	if (fixed)
		parsed->info = *fixed;
	return fixed;
}

int pmc__find_model_event(const char *name, struct parsed_event *parsed)
{
	unsigned int core_type = pmc__pmu_core_type(parsed->pmu);
	struct encoding encoding;
	int error;

	if (!pmc__have_libpfm())
		return 0;
	if (take_fixed_event(name, parsed))
		return 1;
	if (pfm->hybrid && check_core_type(name, core_type))
		return -1;
	error = encode(name, core_type, &encoding);
	if (is_unknown(error))
		return 0;
	if (error == PFM_ERR_NOMEM)
		return no_memory();
	if (error)
		return syntax_error("'%s': %s; 'pmcctl list %.*s' shows its forms", name,
				    pfm->strerror(error), (int)strcspn(name, ".:"), name);
	if (!(encoding.select & (SELECT_USER | SELECT_KERNEL)))
		return syntax_error("'%s' counts in neither mode; end it with :u or :k", name);
	translate(&encoding, parsed);
	return 1;
}

static int list_name(struct pmc_events *events, const pfm_pmu_info_t *table, const char *name)
{
	unsigned int core_type = pfm->hybrid ? pmc__table_core_type(table) : 0;
	struct encoding encoding;
	struct parsed_event parsed = { .pmu = pmu_of(core_type) };

	if (pmc__find_vendor_event(name, &parsed))
		return 0;

	/* Some unit masks are valid only beside others, and some names are in an earlier table. */
	if (encode(name, core_type, &encoding) || encoding.event.pmu != table->pmu)
		return 0;
	if (!take_fixed_event(name, &parsed))
		translate(&encoding, &parsed);
	parsed.info.name = name;
	parsed.info.aliases = "";
	if (core_type) {
		snprintf(parsed.label, sizeof(parsed.label), "%s/%s/", pmc__pmu_names[parsed.pmu],
			 name);
		parsed.info.name = parsed.label;
		/* This fails without the driver, when the event can still be listed. */
		pmc__set_core_type(&parsed.info, parsed.pmu);
	}
	return pmc__append(events, &parsed.info);
}

static int list_event(struct pmc_events *events, const pfm_pmu_info_t *table, int index)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_masks = false;

	if (pfm->get_event_info(index, PFM_OS_NONE, &event))
		return 0;
	for (int i = 0; i < event.nattrs; i++) {
		const char *description, *mask = unit_mask(&event, i, &description);
		char name[EVENT_TEXT_SIZE];

		if (!mask)
			continue;
		has_masks = true;
		snprintf(name, sizeof(name), "%s.%s", event.name, mask);
		if (list_name(events, table, name))
			return -1;
	}
	return has_masks ? 0 : list_name(events, table, event.name);
}

int pmc__list_model_events(struct pmc_events *events)
{
	if (!pmc__have_libpfm())
		return 0;
	for (size_t i = 0; i < pfm->nr_tables; i++)
		for (int at = pfm->tables[i].first_event; at >= 0; at = pfm->get_event_next(at))
			if (list_event(events, &pfm->tables[i], at))
				return -1;
	return 0;
}
