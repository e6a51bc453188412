// SPDX-License-Identifier: MIT
/* One event as text: a name, rHEX or app:NAME, and its modifiers. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "events.h"
#include "model.h"

#define HEX_DIGITS	"0123456789abcdefABCDEF"
#define NAME_CHARACTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

/* In perf these tune sampling and scheduling. They change no count. */
#define IDLE_MODIFIERS	"pPSDW"

int pmc__parse_modifiers(const char *modifiers, const char *event, uint32_t *mode)
{
	if (!*modifiers)
		return syntax_error("'%s' ends with ':'; add u or k, or remove it", event);
	for (const char *at = modifiers; *at; at++) {
		if (pmc__fold(*at) == 'u')
			*mode |= PMC_EVENT_USER;
		else if (pmc__fold(*at) == 'k')
			*mode |= PMC_EVENT_KERNEL;
		else if (!strchr(IDLE_MODIFIERS, *at) && !(*at == 'h' && *mode))
			return syntax_error("'%s' has the modifier '%s'; use u or k",
					    event, at);
	}
	return 0;
}

int pmc__make_raw(uint64_t select, const char *text, struct draft *draft)
{
	if (select & ~ALLOWED_BITS)
		return pmc__fail(EINVAL, PMC_REASON_SELECT_BITS,
				 "'%s' sets bits beyond event, umask, edge, inv and cmask; write r%llx, with :u or :k for the mode",
				 text, select & ALLOWED_BITS);
	snprintf(draft->canonical, sizeof(draft->canonical), "r%" PRIx64, select);
	draft->info = (struct pmc_event_info){
		.canonical = draft->canonical,
		.aliases = "",
		.description = "",
		.unit = "",
		.kind = PMC_KIND_RAW,
		.config = select & SELECT_BITS,
		.hardware = 1,
		.absent = select & SELECT_ANY_THREAD ? PMC_REASON_NOT_PER_CORE : 0,
	};
	return 0;
}

static bool is_raw(const char *text, size_t length)
{
	size_t start = strncasecmp(text, "r0x", 3) ? 1 : 3;

	return pmc__fold(*text) == 'r' && length > start &&
	       strspn(text + start, HEX_DIGITS) == length - start;
}

static int parse_raw(const char *text, struct draft *draft)
{
	uint64_t select;

	errno = 0;
	select = strtoull(text + 1, NULL, 16);
	if (errno)
		return syntax_error("'%s' is wider than a select register's 64 bits", text);
	return pmc__make_raw(select, text, draft);
}

static int parse_app(const char *text, struct draft *draft)
{
	const char *name = text + APP_PREFIX_LENGTH;
	size_t length = strspn(name, NAME_CHARACTERS);
	const struct pmc_event_info *standard;

	if (!length || name[length] || length >= PMC_APP_NAME_SIZE || strchr("-.", *name))
		return pmc__fail(EINVAL, PMC_REASON_SYNTAX,
				 "'%s' names no published counter; use up to %d letters, digits and \"_-.\", and no modifier",
				 text, PMC_APP_NAME_SIZE - 1);
	for (size_t i = 0; i <= APP_PREFIX_LENGTH + length; i++)
		draft->canonical[i] = pmc__fold(text[i]);
	standard = pmc__find_known(text, APP_PREFIX_LENGTH + length);
	draft->info = (struct pmc_event_info){
		.canonical = draft->canonical,
		.aliases = "",
		.description = standard ? standard->description : "",
		.unit = "",
		.kind = PMC_KIND_APP,
	};
	return 0;
}

/* libpfm4 also puts ':' before a unit mask, so only what looks like modifiers is taken off. */
static int parse_model(const char *text, struct draft *draft)
{
	const char *last = strrchr(text, ':');
	bool modified = last && !last[1 + strspn(last + 1, "ukUKp")];
	char name[EVENT_TEXT_SIZE];

	snprintf(name, sizeof(name), "%.*s", modified ? (int)(last - text) : -1, text);
	if (pmc__find_model_event(name, draft))
		return -1;
	return modified ? pmc__parse_modifiers(last + 1, text, &draft->info.mode) : 0;
}

int pmc__parse_plain(const char *text, struct draft *draft)
{
	const char *end = strchrnul(text, ':');
	size_t length = end - text;
	const struct pmc_event_info *known;

	if (length == APP_PREFIX_LENGTH - 1 && !strncasecmp(text, APP_PREFIX, APP_PREFIX_LENGTH))
		return parse_app(text, draft);

	/* These come first: libpfm4 answers to perf's names, with numbers that are no selects. */
	known = pmc__find_known(text, length);
	if (known)
		draft->info = *known;
	else if (!is_raw(text, length))
		return parse_model(text, draft);
	else if (parse_raw(text, draft))
		return -1;
	return *end ? pmc__parse_modifiers(end + 1, text, &draft->info.mode) : 0;
}

int pmc__parse_event(const char *text, struct draft *draft)
{
	struct pmc_event_info *info = &draft->info;

	draft->label[0] = '\0';
	if (strchr(text, '/') ? pmc__parse_terms(text, draft) : pmc__parse_plain(text, draft))
		return -1;
	info->name = draft->label[0] ? draft->label : text;
	if (info->hardware)
		return 0;
	if (info->mode == PMC_EVENT_KERNEL)
		return syntax_error("'%s' is a software event, which has no mode; remove the k",
				    text);
	info->mode = 0;
	return 0;
}
