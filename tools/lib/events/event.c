// SPDX-License-Identifier: MIT
/* Parsing an event in the plain form: a name, rHEX or app:NAME, then :MODIFIERS. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../error.h"
#include "events.h"

#define HEX_DIGITS	"0123456789abcdefABCDEF"
#define NAME_CHARACTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

/* perf's modifiers for sampling and scheduling, and I, which x86 ignores. They change no count. */
#define IGNORED_MODIFIERS	"pPSDWebXI"
#define MODIFIERS		"ukUKhGHR" IGNORED_MODIFIERS

/* Those that libpfm4 does not give a meaning of its own. */
#define COMMON_MODIFIERS	"ukUKp"

/*
 * R asks for a latency from PEBS, and h alone for a mode that x86 lacks. pmc counts a guest's
 * work with its host's, so H alone is honoured only where there can be no guest.
 */
static bool changes_the_count(const char *modifiers, uint32_t mode)
{
	bool guest = strchr(modifiers, 'G'), host = strchr(modifiers, 'H');

	return strchr(modifiers, 'R') || (strchr(modifiers, 'h') && !mode) || (guest && !host) ||
	       (host && !guest && !access("/sys/module/kvm", F_OK));
}

int pmc__parse_modifiers(const char *modifiers, const char *event, struct pmc_event_info *info)
{
	bool only_modes = true;

	if (!*modifiers)
		return syntax_error("'%s' ends with ':'; add u or k, or remove it", event);
	for (const char *at = modifiers; *at; at++) {
		if (pmc__fold(*at) == 'u')
			info->mode |= PMC_EVENT_USER;
		else if (pmc__fold(*at) == 'k')
			info->mode |= PMC_EVENT_KERNEL;
		else if (strchr(MODIFIERS, *at))
			only_modes = false;
		else
			return syntax_error("'%s' has the modifier '%s'; use u or k", event, at);
	}
	if (!only_modes && !info->absent && changes_the_count(modifiers, info->mode))
		info->absent = PMC_REASON_PERF_ONLY;
	return 0;
}

static bool is_raw(const char *text, size_t length)
{
	size_t start;

	if (pmc__fold(*text) != 'r')
		return false;
	start = text[1] == '0' && pmc__fold(text[2]) == 'x' ? 3 : 1;
	return length > start && strspn(text + start, HEX_DIGITS) == length - start;
}

static int parse_raw(const char *text, struct parsed_event *parsed)
{
	uint64_t select;

	errno = 0;
	select = strtoull(text + 1, NULL, 16);
	if (errno)
		return syntax_error("'%s' is wider than a select register's 64 bits", text);
	return pmc__make_raw(select, 0, text, parsed);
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

static int find_other_types_event(const char *name, struct parsed_event *parsed)
{
	enum core_pmu owner = pmc__pmu_that_has(name);

	if (owner == PMU_CPU)
		return 0;
	if (parsed->pmu != PMU_CPU)
		return pmc__fail(EINVAL, PMC_REASON_NEEDS_CORE_TYPE,
				 "%s lacks '%s'; write %s/%s/", pmc__pmu_names[parsed->pmu], name,
				 pmc__pmu_names[owner], name);
	pmc__make_absent(name, PMC_REASON_NO_SUCH_CORE_TYPE, true, parsed);
	return 1;
}

/* perf's name for the top-down slots. */
static bool find_slots(const char *name, struct parsed_event *parsed)
{
	if (strcasecmp(name, "slots"))
		return false;
	if (!pmc__find_vendor_event("TOPDOWN.SLOTS", parsed))
		pmc__make_absent(name, PMC_REASON_NO_SUCH_EVENT, true, parsed);
	return true;
}

/* Returns 1 if the name is known, 0 if it is not, or -1. */
static int find_name(const char *name, struct parsed_event *parsed)
{
	if (pmc__find_vendor_event(name, parsed) || find_slots(name, parsed))
		return 1;
	return pmc__find_model_event(name, parsed) ?: find_other_types_event(name, parsed) ?:
	       pmc__find_foreign_event(name, parsed);
}

/* The last ':' of @text, if only @letters follow it; otherwise its end. */
static const char *before_modifiers(const char *text, const char *letters)
{
	const char *last = strrchr(text, ':');

	return last && !last[1 + strspn(last + 1, letters)] ? last : text + strlen(text);
}

/*
 * In libpfm4's names ':' also precedes a unit mask or one of its own modifiers, such as e for
 * edge. So perf's other modifiers are taken for such only if the name makes no sense with them.
 */
static int parse_name(const char *text, struct parsed_event *parsed)
{
	const char *end = before_modifiers(text, COMMON_MODIFIERS);
	const char *perfs_end = before_modifiers(text, MODIFIERS);
	char name[EVENT_TEXT_SIZE];
	int found;

	snprintf(name, sizeof(name), "%.*s", (int)(end - text), text);
	found = find_name(name, parsed);
	if (perfs_end != end && (found <= 0 || parsed->info.absent)) {
		end = perfs_end;
		name[end - text] = '\0';
		found = find_name(name, parsed);
	}
	if (!found && parsed->suggest)
		return pmc__unknown_event(name);
	if (found <= 0)
		return found ?:
		       pmc__fail(EINVAL, PMC_REASON_UNKNOWN_EVENT, "unknown event '%s'", name);
	parsed->name_length = end - text;
	return *end ? pmc__parse_modifiers(end + 1, text, &parsed->info) : 0;
}

int pmc__parse_plain(const char *text, struct parsed_event *parsed)
{
	const char *end = strchrnul(text, ':');
	size_t length = end - text;

	if (length == APP_PREFIX_LENGTH - 1 && !strncasecmp(text, APP_PREFIX, APP_PREFIX_LENGTH))
		return parse_app(text, parsed);

	if (is_raw(text, length)) {
		if (parse_raw(text, parsed))
			return -1;
	} else {
		/* These first: libpfm4 accepts perf's names, but returns perf's codes for them. */
		const struct pmc_event_info *known = pmc__find_known(text, length);

		if (!known)
			return parse_name(text, parsed);
		parsed->info = *known;
	}
	return *end ? pmc__parse_modifiers(end + 1, text, &parsed->info) : 0;
}
