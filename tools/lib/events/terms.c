// SPDX-License-Identifier: MIT
/*
 * Parsing an event in perf's long forms: PMU/TERM,.../MODIFIERS, as in
 * cpu/event=0xa8,umask=1,name=X/u, one of whose terms may be a plain event; and
 * EVENT/TERM,.../MODIFIERS, as in instructions/period=100003/u.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "events.h"

enum term_type {
	TERM_SELECT,
	TERM_EXTRA,		/* the value of the second register */
	TERM_ABSENT,		/* unless it is 0, it asks for what pmc does not count */
	TERM_IGNORED,		/* it is about sampling or perf's output, and changes no count */
};

#define SELECT(its_name, its_bits)	{ .name = its_name, .type = TERM_SELECT, .bits = its_bits }
#define EXTRA(its_name)			{ .name = its_name, .type = TERM_EXTRA, .bits = UINT64_MAX }
#define IGNORED(its_name)		{ .name = its_name, .type = TERM_IGNORED }
#define ABSENT(its_name, why) \
	{ .name = its_name, .type = TERM_ABSENT, .reason = PMC_REASON_##why }

static const struct field {
	const char *name;
	enum term_type type;
	unsigned int reason;
	uint64_t bits;
} fields[] = {
	SELECT("event", PMC_SELECT_EVENT | PMC_SELECT_EVENT_HIGH),
	SELECT("umask", PMC_SELECT_UMASK | PMC_SELECT_UMASK2),
	SELECT("edge", PMC_SELECT_EDGE),
	SELECT("any", SELECT_ANY_THREAD),
	SELECT("inv", PMC_SELECT_INVERT),
	SELECT("cmask", PMC_SELECT_CMASK),
	SELECT("eq", PMC_SELECT_EQ),
	SELECT("config", UINT64_MAX),
	EXTRA("config1"),
	EXTRA("offcore_rsp"),
	EXTRA("frontend"),
	ABSENT("ldlat", EXTRA_MSR),
	ABSENT("in_tx", NO_SUCH_EVENT),
	ABSENT("in_tx_cp", NO_SUCH_EVENT),
	ABSENT("config2", PERF_ONLY),
	ABSENT("no-inherit", PERF_ONLY),
	ABSENT("percore", PERF_ONLY),
	IGNORED("period"),
	IGNORED("freq"),
	IGNORED("time"),
	IGNORED("call-graph"),
	IGNORED("stack-size"),
	IGNORED("max-stack"),
	IGNORED("branch_type"),
	IGNORED("nr"),
	IGNORED("overwrite"),
	IGNORED("no-overwrite"),
	IGNORED("aux-output"),
	IGNORED("aux-action"),
	IGNORED("aux-sample-size"),
	IGNORED("ratio-to-prev"),
	IGNORED("metric-id"),
	IGNORED("pc"),
};

struct terms {
	const char *text;	/* the whole event, for messages */
	const char *base;	/* a term, or what precedes the terms, that is itself an event */
	uint64_t select;
	uint64_t given;		/* the bits of @select that a term has set */
	uint64_t extra;
	bool has_extra;
	unsigned int absent;
};

static int parse_number(const struct terms *terms, const char *value, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(value, &end, strncasecmp(value, "0x", 2) ? 10 : 16);
	if (*value < '0' || *value > '9' || *end || errno)
		return syntax_error("'%s' in '%s' is not a number; put hex after 0x",
				    value, terms->text);
	return 0;
}

static int set_select(struct terms *terms, const struct field *field, const char *value,
		      uint64_t number)
{
	if (terms->given & field->bits)
		return syntax_error("'%s' sets %s twice", terms->text, field->name);
	terms->given |= field->bits;
	for (uint64_t bits = field->bits; bits; bits &= bits - 1, number >>= 1)
		terms->select |= number & 1 ? bits & -bits : 0;
	if (number)
		return syntax_error("%s=%s in '%s' does not fit in %d bits", field->name, value,
				    terms->text, __builtin_popcountll(field->bits));
	return 0;
}

static int set_extra(struct terms *terms, uint64_t number)
{
	if (terms->has_extra)
		return syntax_error("'%s' sets the second register twice", terms->text);
	terms->has_extra = true;
	terms->extra = number;
	return 0;
}

static int set_field(struct terms *terms, const struct field *field, const char *value)
{
	uint64_t number = 1;

	if (field->type == TERM_IGNORED)
		return 0;
	if (value && parse_number(terms, value, &number))
		return -1;
	if (!value && field->bits & (field->bits - 1))
		return syntax_error("%s in '%s' needs a value, as in %s=0x1", field->name,
				    terms->text, field->name);
	if (field->type == TERM_SELECT)
		return set_select(terms, field, value, number);
	if (field->type == TERM_EXTRA)
		return set_extra(terms, number);
	if (number)
		terms->absent = field->reason;
	return 0;
}

static int set_label(const struct terms *terms, const char *value, struct parsed_event *parsed)
{
	int length = strlen(value);

	if (length >= 2 && strchr("'\"", *value) && value[length - 1] == *value) {
		value++;
		length -= 2;
	}
	if (!length)
		return syntax_error("the name in '%s' is empty", terms->text);
	snprintf(parsed->label, sizeof(parsed->label), "%.*s", length, value);
	return 0;
}

static bool is_term(const char *name, const char *term, size_t length)
{
	return length == strlen(name) && !strncasecmp(term, name, length);
}

/* Returns 1 if @term is none that is known, else 0 or -1. */
static int parse_known_term(struct terms *terms, const char *term, struct parsed_event *parsed)
{
	size_t length = strcspn(term, "=");
	const char *value = term[length] ? term + length + 1 : NULL;

	if (value && is_term("name", term, length))
		return set_label(terms, value, parsed);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (is_term(fields[i].name, term, length))
			return set_field(terms, &fields[i], value);
	return 1;
}

static int parse_term(struct terms *terms, const char *term, struct parsed_event *parsed)
{
	size_t length = strcspn(term, "=");
	int result = parse_known_term(terms, term, parsed);

	if (result <= 0)
		return result;
	if (!*term || terms->base || (term[length] && !memchr(term, ':', length)))
		return syntax_error("'%s' in '%s' is not a term; see libpmc(3)",
				    term, terms->text);
	terms->base = term;
	return 0;
}

/* Another PMU has terms of its own, of which only the name matters here. */
static int parse_foreign_term(struct terms *terms, const char *term, struct parsed_event *parsed)
{
	return strncasecmp(term, "name=", strlen("name=")) ? 0 :
	       parse_known_term(terms, term, parsed);
}

/* The next ',' or '/' outside quotes, or the end. */
static char *end_of_term(char *at)
{
	for (char quote = 0; *at && (quote || !strchr(",/", *at)); at++) {
		if (*at == quote)
			quote = 0;
		else if (!quote && strchr("'\"", *at))
			quote = *at;
	}
	return at;
}

/* Cuts up the text at *@at, and leaves *@at after the closing '/'. */
static int parse_each(struct terms *terms, char **at, struct parsed_event *parsed,
		      int (*parse)(struct terms *, const char *, struct parsed_event *))
{
	char separator = **at;

	if (separator == '/')
		++*at;
	while (separator != '/') {
		char *term = *at, *end = end_of_term(term);

		separator = *end;
		if (!separator)
			return syntax_error("'%s' lacks its closing '/'", terms->text);
		*end = '\0';
		*at = end + 1;
		if (parse(terms, term, parsed))
			return -1;
	}
	return 0;
}

/* Only the driver knows a preset's code. One that is not a single select can take no terms. */
static int find_presets_select(struct parsed_event *parsed)
{
	struct pmc_event_info *info = &parsed->info;
	struct pmc_events alone = { .items = &info, .count = 1 };
	struct pmc_query query;

	if (parsed->pmu != PMU_CPU && pmc__set_core_type(info, parsed->pmu))
		return -1;
	if (pmc_events_query(&alone, 0, &query, sizeof(query)))
		return -1;
	if (query.reason || query.nr_terms != 1)
		info->absent = query.reason ?: PMC_REASON_NO_SUCH_EVENT;
	else
		parsed->select = query.select[0][__builtin_ctz(query.core_types)];
	return 0;
}

static int build_on_base(const struct terms *terms, struct parsed_event *parsed)
{
	struct pmc_event_info base;
	uint64_t select;

	if (pmc__parse_plain(terms->base, parsed))
		return -1;
	if ((!terms->given && !terms->has_extra) || parsed->info.absent)
		return 0;
	if (!parsed->info.hardware)
		return syntax_error("'%s' uses no counter, so it has no code for '%s' to change",
				    terms->base, terms->text);
	if (parsed->info.kind == PMC_KIND_PRESET && !parsed->select && find_presets_select(parsed))
		return -1;
	base = parsed->info;
	if (base.absent)
		return 0;
	select = (parsed->select & ~terms->given) | terms->select;
	if (pmc__make_raw(select, terms->has_extra ? terms->extra : base.extra, terms->text,
			  parsed))
		return -1;
	parsed->info.mode = base.mode;
	parsed->info.core_type = base.core_type;
	if (!(terms->given & PMC_SELECT_EVENT))
		parsed->info.counters = base.counters;
	return 0;
}

static int build_event(const struct terms *terms, struct parsed_event *parsed)
{
	if (!terms->base && !(terms->given & PMC_SELECT_EVENT))
		return syntax_error("'%s' names no event; add event=NUMBER", terms->text);
	if (terms->base ? build_on_base(terms, parsed) :
			  pmc__make_raw(terms->select, terms->extra, terms->text, parsed))
		return -1;
	parsed->info.absent = parsed->info.absent ?: terms->absent;
	if (parsed->pmu == PMU_CPU)
		return 0;
	if (!parsed->info.hardware)
		return syntax_error("'%s' uses no counter, so it has no core type; write it alone",
				    terms->base);
	return pmc__set_core_type(&parsed->info, parsed->pmu);
}

/* perf's tool/duration_time/ and the like are found by name here, as cpu's events are. */
static bool find_pmu(const char *name, enum core_pmu *pmu)
{
	for (*pmu = 0; *pmu < NR_PMUS; ++*pmu)
		if (!strcasecmp(name, pmc__pmu_names[*pmu]))
			return true;
	*pmu = PMU_CPU;
	return !strcasecmp(name, "tool");
}

static int parse_terms(const char *text, struct parsed_event *parsed)
{
	char copy[EVENT_TEXT_SIZE], *at = copy;
	struct terms terms = { .text = text };
	unsigned int foreign = 0;

	snprintf(copy, sizeof(copy), "%s", text);
	strsep(&at, "/");
	if (!find_pmu(copy, &parsed->pmu)) {
		foreign = pmc__foreign_pmu(copy);
		terms.base = copy;
		parsed->named_first = true;
	}
	if (parse_each(&terms, &at, parsed, foreign ? parse_foreign_term : parse_term))
		return -1;
	if (foreign)
		pmc__make_absent(text, foreign, true, parsed);
	else if (build_event(&terms, parsed))
		return -1;
	return *at ? pmc__parse_modifiers(at + (*at == ':'), text, &parsed->info) : 0;
}

/* The page faults of kernel mode cannot be told apart. Other software events have no mode. */
static void drop_mode(struct pmc_event_info *info)
{
	if (info->mode == PMC_EVENT_KERNEL && info->kind == PMC_KIND_SOFTWARE &&
	    info->config >= PMC_SOFTWARE_PAGE_FAULTS && info->config <= PMC_SOFTWARE_MAJOR_FAULTS)
		info->absent = PMC_REASON_PERF_ONLY;
	info->mode = 0;
}

int pmc__parse_event(const char *text, bool suggest, struct parsed_event *parsed)
{
	struct pmc_event_info *info = &parsed->info;

	parsed->label[0] = '\0';
	parsed->pmu = PMU_CPU;
	parsed->select = 0;
	parsed->split = 0;
	parsed->named_first = false;
	parsed->suggest = suggest;
	if (pmc__is_breakpoint(text))
		pmc__make_absent(text, PMC_REASON_PERF_ONLY, false, parsed);
	else if (strchr(text, '/') ? parse_terms(text, parsed) : pmc__parse_plain(text, parsed))
		return -1;
	info->name = parsed->label[0] ? parsed->label : text;
	if (!info->hardware)
		drop_mode(info);
	return 0;
}

int pmc__name_on_pmu(const char *text, const struct parsed_event *parsed, enum core_pmu pmu,
		     char *result)
{
	const char *slash = strchr(text, '/'), *name = pmc__pmu_names[pmu];
	const char *end = slash ?: text + parsed->name_length;
	int length;

	if (slash && !parsed->named_first)
		length = snprintf(result, EVENT_TEXT_SIZE, "%s%s", name, slash);
	else
		length = snprintf(result, EVENT_TEXT_SIZE, "%s/%.*s%s%s", name, (int)(end - text),
				  text, !slash ? "/" : slash[1] == '/' ? "" : ",", end + !!*end);
	if (length >= EVENT_TEXT_SIZE)
		return syntax_error("the event '%.24s...' is longer than %d bytes", result,
				    EVENT_TEXT_SIZE - 1);
	return 0;
}
