// SPDX-License-Identifier: MIT
/*
 * Parsing one event. The plain form is a name, rHEX or app:NAME, then :MODIFIERS.
 * perf's long form is PMU/TERM,.../MODIFIERS, as in cpu/event=0xa8,umask=1,name=X/u,
 * and one of its terms may be a plain event.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "events.h"

#define HEX_DIGITS	"0123456789abcdefABCDEF"
#define NAME_CHARACTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

/* perf's modifiers for sampling and scheduling. They change no count, so pmc ignores them. */
#define IGNORED_MODIFIERS	"pPSDW"

static const struct pmu {
	const char *name;
	unsigned int core_type;
	bool low_power;
} pmus[] = {
	{ "cpu", 0, false },
	{ "cpu_core", CORE_TYPE_CORE, false },
	{ "cpu_atom", CORE_TYPE_ATOM, false },
	{ "cpu_lowpower", CORE_TYPE_ATOM, true },
};

static const struct field {
	const char *name;
	uint64_t bits;		/* its bits in the select; 0 if it belongs in a second MSR */
} fields[] = {
	{ "event", PMC_SELECT_EVENT | PMC_SELECT_EVENT_HIGH },
	{ "umask", PMC_SELECT_UMASK },
	{ "edge", PMC_SELECT_EDGE },
	{ "any", SELECT_ANY_THREAD },
	{ "inv", PMC_SELECT_INVERT },
	{ "cmask", PMC_SELECT_CMASK },
	{ "config", UINT64_MAX },
	{ "config1", 0 },
	{ "offcore_rsp", 0 },
	{ "ldlat", 0 },
	{ "frontend", 0 },
};

struct terms {
	const char *text;	/* the whole event, for messages */
	const char *base;	/* a term that is itself an event */
	uint64_t select;
	uint64_t given;		/* the bits of @select that a term has set */
	bool extra_msr;
};

int pmc__parse_modifiers(const char *modifiers, const char *event, uint32_t *mode)
{
	if (!*modifiers)
		return syntax_error("'%s' ends with ':'; add u or k, or remove it", event);
	for (const char *at = modifiers; *at; at++) {
		if (pmc__fold(*at) == 'u')
			*mode |= PMC_EVENT_USER;
		else if (pmc__fold(*at) == 'k')
			*mode |= PMC_EVENT_KERNEL;
		else if (!strchr(IGNORED_MODIFIERS, *at) && !(*at == 'h' && *mode))
			return syntax_error("'%s' has the modifier '%s'; use u or k",
					    event, at);
	}
	return 0;
}

static bool is_raw(const char *text, size_t length)
{
	size_t start = strncasecmp(text, "r0x", 3) ? 1 : 3;

	return pmc__fold(*text) == 'r' && length > start &&
	       strspn(text + start, HEX_DIGITS) == length - start;
}

static int parse_raw(const char *text, struct parsed_event *parsed)
{
	uint64_t select;

	errno = 0;
	select = strtoull(text + 1, NULL, 16);
	if (errno)
		return syntax_error("'%s' is wider than a select register's 64 bits", text);
	return pmc__make_raw(select, text, parsed);
}

static int parse_app(const char *text, struct parsed_event *parsed)
{
	const char *name = text + APP_PREFIX_LENGTH;
	size_t length = strspn(name, NAME_CHARACTERS);
	const struct pmc_event_info *standard;

	if (!length || name[length] || length >= PMC_APP_NAME_SIZE || strchr("-.", *name))
		return pmc__fail(EINVAL, PMC_REASON_SYNTAX,
				 "'%s' names no published counter; use up to %d letters, digits and \"_-.\", and no modifier",
				 text, PMC_APP_NAME_SIZE - 1);
	for (size_t i = 0; i <= APP_PREFIX_LENGTH + length; i++)
		parsed->canonical[i] = pmc__fold(text[i]);
	standard = pmc__find_known(text, APP_PREFIX_LENGTH + length);
	parsed->info = (struct pmc_event_info){
		.canonical = parsed->canonical,
		.aliases = "",
		.description = standard ? standard->description : "",
		.unit = "",
		.kind = PMC_KIND_APP,
	};
	return 0;
}

/* In libpfm4's names ':' also precedes a unit mask, so strip only a suffix of mode letters. */
static int parse_model(const char *text, struct parsed_event *parsed)
{
	const char *last = strrchr(text, ':');
	bool modified = last && !last[1 + strspn(last + 1, "ukUKp")];
	char name[EVENT_TEXT_SIZE];
	int found;

	snprintf(name, sizeof(name), "%.*s", modified ? (int)(last - text) : -1, text);
	found = pmc__find_model_event(name, parsed);
	if (found <= 0)
		return found ?: pmc__unknown_event(name);
	return modified ? pmc__parse_modifiers(last + 1, text, &parsed->info.mode) : 0;
}

static int parse_plain(const char *text, struct parsed_event *parsed)
{
	const char *end = strchrnul(text, ':');
	size_t length = end - text;
	const struct pmc_event_info *known;

	if (length == APP_PREFIX_LENGTH - 1 && !strncasecmp(text, APP_PREFIX, APP_PREFIX_LENGTH))
		return parse_app(text, parsed);

	/* Built-in names first: libpfm4 accepts perf's names, but returns perf's codes for them. */
	known = pmc__find_known(text, length);
	if (known)
		parsed->info = *known;
	else if (!is_raw(text, length))
		return parse_model(text, parsed);
	else if (parse_raw(text, parsed))
		return -1;
	return *end ? pmc__parse_modifiers(end + 1, text, &parsed->info.mode) : 0;
}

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

static int set_field(struct terms *terms, const struct field *field, const char *value)
{
	uint64_t number = 1;

	if (value && parse_number(terms, value, &number))
		return -1;
	if (!value && __builtin_popcountll(field->bits) != 1)
		return syntax_error("%s in '%s' needs a value, as in %s=0x1", field->name,
				    terms->text, field->name);
	if (!field->bits) {
		terms->extra_msr = true;
		return 0;
	}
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

static int parse_term(struct terms *terms, char *term, struct parsed_event *parsed)
{
	size_t length = strcspn(term, "=");
	const char *value = term[length] ? term + length + 1 : NULL;

	if (value && length == strlen("name") && !strncasecmp(term, "name", length))
		return set_label(terms, value, parsed);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (length == strlen(fields[i].name) && !strncasecmp(term, fields[i].name, length))
			return set_field(terms, &fields[i], value);
	if (!*term || terms->base || (value && !memchr(term, ':', length)))
		return syntax_error("'%s' in '%s' is not a term; see libpmc(3)",
				    term, terms->text);
	terms->base = term;
	return 0;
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

static int build_on_base(const struct terms *terms, struct parsed_event *parsed)
{
	struct pmc_event_info base;

	if (parse_plain(terms->base, parsed))
		return -1;
	base = parsed->info;
	if (!terms->given || base.absent)
		return 0;
	if (base.kind != PMC_KIND_RAW)
		return syntax_error("'%s' adds terms to a portable name; use event= instead",
				    terms->text);
	if (pmc__make_raw((base.config & ~terms->given) | terms->select, terms->text, parsed))
		return -1;
	parsed->info.mode = base.mode;
	return 0;
}

static int build_event(const struct terms *terms, struct parsed_event *parsed)
{
	if (!terms->base && !(terms->given & PMC_SELECT_EVENT))
		return syntax_error("'%s' names no event; add event=NUMBER", terms->text);
	if (terms->base ? build_on_base(terms, parsed) :
			  pmc__make_raw(terms->select, terms->text, parsed))
		return -1;
	if (terms->extra_msr)
		parsed->info.absent = PMC_REASON_EXTRA_MSR;
	return 0;
}

static int set_core_type(const struct pmu *pmu, const struct terms *terms,
			 struct pmc_event_info *event)
{
	if (!pmu->core_type)
		return 0;
	if (!event->hardware)
		return syntax_error("'%s' uses no counter, so it has no core type; write it alone",
				    terms->base);
	return pmc__set_core_type(event, pmu->core_type, pmu->low_power);
}

static const struct pmu *find_pmu(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(pmus); i++)
		if (!strcasecmp(name, pmus[i].name))
			return &pmus[i];
	return NULL;
}

static int parse_terms(const char *text, struct parsed_event *parsed)
{
	struct terms terms = { .text = text };
	char copy[EVENT_TEXT_SIZE], *at = copy;
	const struct pmu *pmu;
	char separator;

	snprintf(copy, sizeof(copy), "%s", text);
	pmu = find_pmu(strsep(&at, "/"));
	if (!pmu)
		return syntax_error("'%s' is not an event of cpu, cpu_core or cpu_atom",
				    text);
	parsed->core_type = pmu->core_type;
	do {
		char *term = at;

		at = end_of_term(term);
		separator = *at;
		if (!separator)
			return syntax_error("'%s' lacks its closing '/'", text);
		*at++ = '\0';
		if (parse_term(&terms, term, parsed))
			return -1;
	} while (separator == ',');
	if (build_event(&terms, parsed) || set_core_type(pmu, &terms, &parsed->info))
		return -1;
	return *at ? pmc__parse_modifiers(at + (*at == ':'), text, &parsed->info.mode) : 0;
}

int pmc__parse_event(const char *text, struct parsed_event *parsed)
{
	struct pmc_event_info *info = &parsed->info;

	parsed->label[0] = '\0';
	parsed->core_type = 0;
	if (strchr(text, '/') ? parse_terms(text, parsed) : parse_plain(text, parsed))
		return -1;
	info->name = parsed->label[0] ? parsed->label : text;
	if (info->hardware)
		return 0;
	if (info->mode == PMC_EVENT_KERNEL)
		return syntax_error("'%s' is a software event, which has no mode; remove the k",
				    text);
	info->mode = 0;
	return 0;
}
